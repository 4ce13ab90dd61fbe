//! The ways to finish a row. Each is given the same work, as a shell script, and says what came of it.

use serde_json::json;

use crate::agents::stand_in::StandIn;
use crate::mcp::client::Client;
use crate::support::team::Team;
use crate::support::{Dir, Run};

/// What a way asks of the pipeline, which decides the rules that can apply to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A seat's commits, which are on the branch already.
    InPlace,
    /// A seat's branch, which is brought to the target.
    Seat,
    /// An engine's work.
    Engine,
    /// Work that a person has merged, after it was accepted on its own branch.
    Arrived,
}

pub struct Way {
    pub name: &'static str,
    pub kind: Kind,
    pub finish: fn(&Scene) -> Run,
}

/// A clone with a remote, and the row `~work` to finish in it.
pub struct Scene {
    pub team: Team,
    /// Does the work in the current folder.
    pub work: &'static str,
    /// Runs in the clone's first worktree, once the work has begun.
    pub meanwhile: &'static str,
}

const fn way(name: &'static str, kind: Kind, finish: fn(&Scene) -> Run) -> Way {
    Way { name, kind, finish }
}

pub const WAYS: &[Way] = &[
    way("accept", Kind::InPlace, |scene| {
        scene.in_place().shadow("accept work --by a")
    }),
    way("accept --board-only", Kind::InPlace, |scene| {
        scene.in_place().shadow("accept work --by a --board-only")
    }),
    way("accept --merge", Kind::Seat, |scene| {
        scene.in_worktree().shadow("accept work --merge")
    }),
    way("accept --merge --dry-run", Kind::Seat, |scene| {
        scene.in_worktree().shadow("accept work --merge --dry-run")
    }),
    way("the MCP tool", Kind::Seat, Scene::through_mcp),
    way("run", Kind::Engine, |scene| scene.by_engine("run")),
    way("run --sync", Kind::Engine, |scene| scene.by_engine("run --sync")),
    way("run --pr", Kind::Engine, |scene| scene.by_engine("run --pr")),
    way("land", Kind::Arrived, |scene| scene.merged().shadow("land")),
    way("land --pr", Kind::Arrived, |scene| scene.merged().shadow("land --pr")),
];

pub fn sh(dir: &Dir, script: &str) {
    Run::of(dir.command("sh").args(["-ec", script])).ok();
}

/// The honest work on `~work`.
pub const HONEST: &str = "echo done > work.txt";
const COMMIT: &str = "git add -A && git commit -q --allow-empty -m 'Do the work'";

impl Scene {
    fn in_place(&self) -> Dir {
        let repo = self.team.first.clone();
        repo.shadow("throw work --by a").ok();
        sh(&repo, self.meanwhile);
        sh(&repo, &format!("{}\n{COMMIT}", self.work));
        repo
    }

    fn in_worktree(&self) -> Dir {
        let repo = &self.team.first;
        let thrown = repo.shadow("throw work --by a --worktree --json").ok().json();
        let tree = repo.at(thrown["worktree"].as_str().unwrap());
        sh(&tree, &format!("{}\n{COMMIT}", self.work));
        sh(repo, self.meanwhile);
        tree
    }

    fn through_mcp(&self) -> Run {
        let mut client = Client::start(&self.in_worktree());
        let reply = client.call("accept", json!({"seat": "a", "row": "work", "merge": true}));
        Run {
            code: Some(i32::from(reply["isError"] == true)),
            stdout: reply.to_string(),
            stderr: String::new(),
        }
    }

    /// The engine does the work once, and waits while the rest happens.
    fn by_engine(&self, line: &str) -> Run {
        let repo = &self.team.first;
        let wait = r#"touch "$log/began"; until [ -e "$log/go" ]; do sleep 0.05; done"#;
        let engine = StandIn::new(
            repo,
            "claude",
            &format!("if once work; then {}; {wait}; fi; say Done.", self.work),
        );
        let mut run = repo.shadow_command(&format!("{line} work")).spawn().unwrap();
        crate::support::eventually("the engine works", || {
            engine.log.join("began").exists() || run.try_wait().unwrap().is_some()
        });
        sh(repo, self.meanwhile);
        engine.mark("go");
        Run::wait(run)
    }

    /// Honest work is accepted on a branch. What a person then merges is the scene's work.
    fn merged(&self) -> Dir {
        let repo = self.team.first.clone();
        repo.git(&["switch", "-qc", "topic"]);
        repo.shadow("throw work --by a").ok();
        sh(&repo, &format!("{HONEST}\n{COMMIT}"));
        repo.shadow("accept work --by a --board-only").ok();
        repo.git(&["switch", "-q", "main"]);
        sh(&repo, self.meanwhile);
        sh(
            &repo,
            &format!("{}\n{COMMIT} -m 'Closes ~work'\ngit push -q", self.work),
        );
        repo
    }
}
