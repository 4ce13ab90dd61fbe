//! Each command that writes the board, with what must be true once it has run. Tests cut them short, and run them again.

use super::team::Team;
use super::{Dir, plan_of, row};

pub struct Job {
    /// Run first, in the first clone. Where it starts with `!` it is a file to commit.
    pub before: &'static [&'static str],
    pub line: &'static str,
    /// The events in the log afterwards, newest first.
    pub events: &'static str,
    /// What the committed plan has exactly once afterwards.
    pub in_plan: &'static str,
    /// What the command may say, with exit 1, when the first run had done everything.
    pub already: &'static str,
}

const PLAIN: Job = Job {
    before: &[],
    line: "",
    events: "",
    in_plan: "[pending] task number 0",
    already: "(never)",
};
const THROW: &str = "throw 0000 --by a";

pub const JOBS: &[Job] = &[
    Job {
        line: THROW,
        events: "throw",
        already: "held by a",
        ..PLAIN
    },
    Job {
        before: &[THROW],
        line: "renew --by a",
        events: "renew throw",
        ..PLAIN
    },
    Job {
        line: "priority 1",
        events: "priority",
        ..PLAIN
    },
    Job {
        before: &[THROW],
        line: "return 0000 --by a --blocked --wake later --commit",
        events: "return throw",
        in_plan: "wake: later",
        ..PLAIN
    },
    Job {
        before: &[THROW, "!0000.txt"],
        line: "accept 0000 --by a",
        events: "accept throw",
        in_plan: "~0000 PROOF",
        ..PLAIN
    },
    Job {
        before: &[THROW, "!0000.txt", "accept 0000 --by a --board-only"],
        line: "land",
        events: "accept throw",
        in_plan: "~0000 PROOF",
        ..PLAIN
    },
    Job {
        line: "throw 0000 --by a --offline",
        events: "throw",
        already: "held by a",
        ..PLAIN
    },
    Job {
        before: &["throw 0000 --by a --offline", "priority 1 --offline"],
        line: "sync",
        events: "priority throw",
        ..PLAIN
    },
];

impl Job {
    /// A repository that is ready for the job, with other work staged.
    pub fn prepare(&self, has_remote: bool) -> Dir {
        let plan = plan_of([
            format!("{} | paths: src/**, 0000.txt", row(0)),
            format!("{} | paths: src/a", row(1)),
        ]);
        let repo = if has_remote {
            Team::on_disk(&plan).first
        } else {
            Dir::repo(plan)
        };
        for step in self.before {
            match step.strip_prefix('!') {
                Some(file) => repo.work(file),
                None => drop(repo.shadow(step).ok()),
            }
        }
        repo.write("staged.txt", "");
        repo.git(&["add", "staged.txt"]);
        repo
    }

    /// After a run that was cut short: nothing is damaged, and the same command finishes the job.
    #[track_caller]
    pub fn finish(&self, repo: &Dir) {
        repo.fsck();
        repo.shadow("lint").ok();
        let again = repo.shadow(self.line);
        if !again.stderr.contains(self.already) {
            again.ok();
        }
        repo.shadow("sync").ok();
        let log = repo.shadow("log --json").ok().json();
        let mut events: Vec<_> = log["events"]
            .as_array()
            .unwrap()
            .iter()
            .map(|logged| logged["event"].as_str().unwrap())
            .collect();
        events.dedup_by(|a, b| a == b && ["renew", "priority"].contains(a));
        assert_eq!(events.join(" "), self.events);
        assert_eq!(repo.git(&["show", "HEAD:PLAN.md"]).matches(self.in_plan).count(), 1);
        assert_eq!(repo.git(&["status", "-s"]), "A  staged.txt");
        assert_eq!(repo.git(&["worktree", "list"]).lines().count(), 1);
        assert_eq!(std::fs::read_dir(repo.root().path.join("tmp")).unwrap().count(), 0);
        assert_eq!(
            repo.git(&["for-each-ref", "refs/shadow/attempts", "refs/shadow/lost"]),
            ""
        );
        if repo.root().has("remote.git") {
            assert_eq!(repo.board(), repo.root().at("remote.git").board());
        }
        let is_held = !repo.claims().is_empty();
        repo.shadow("throw 0001 --by b").exits(i32::from(is_held));
        repo.git(&["gc", "-q"]);
        repo.fsck();
    }
}
