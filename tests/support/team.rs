//! Clones of one remote, and what must hold between them whatever kind of server that is.

use super::{Dir, PLAN, Run, id, plan_of, row};

/// A remote with a plan on `main`, and the repository that pushed it.
pub struct Team {
    pub first: Dir,
    pub url: String,
}

impl Team {
    /// Pushes `repo` to the empty remote at `url`.
    pub fn at(repo: Dir, url: &str) -> Self {
        repo.git(&["remote", "add", "origin", url]);
        repo.git(&["push", "-q", "-u", "origin", "main"]);
        Self {
            first: repo,
            url: url.to_owned(),
        }
    }

    /// With a bare repository on disk, `remote.git`.
    pub fn on_disk(plan: &str) -> Self {
        let first = Dir::repo(plan);
        Self {
            url: first.add_remote().text().to_owned(),
            first,
        }
    }

    pub fn remote(&self) -> Dir {
        self.first.root().at("remote.git")
    }

    pub fn join(&self, name: &str) -> Dir {
        self.join_with(name, &[])
    }

    pub fn join_with(&self, name: &str, flags: &[&str]) -> Dir {
        self.first
            .root()
            .git(&[&["clone", "-q", "--template="], flags, &[&self.url, name]].concat());
        self.first.root().at(name)
    }

    pub fn crowd(&self, size: usize) -> Vec<Dir> {
        (0..size).map(|n| self.join(&format!("clone-{n}"))).collect()
    }
}

/// Makes a team on some server for a plan.
pub type Server<'a> = &'a dyn Fn(&str) -> Team;

impl Dir {
    /// The `status --json` of the one entity here.
    #[track_caller]
    pub fn entity(&self) -> serde_json::Value {
        self.shadow("status --json").ok().json()["entities"][0].take()
    }

    /// The held rows as `~row seat`, with a `?` after those that are unconfirmed, in the order of their ids.
    #[track_caller]
    pub fn claims(&self) -> Vec<String> {
        let line = |claim: &serde_json::Value| {
            let mark = if claim["confirmed"] == true { "" } else { "?" };
            format!(
                "{} {}{mark}",
                claim["row"].as_str().unwrap(),
                claim["seat"].as_str().unwrap()
            )
        };
        let mut claims: Vec<_> = self.entity()["claims"].as_array().unwrap().iter().map(line).collect();
        claims.sort();
        claims
    }

    /// Every ref of the board, with its value.
    pub fn board(&self) -> String {
        self.git(&["for-each-ref", "--format=%(refname) %(objectname)", "refs/shadow/board"])
    }

    /// Has doubts stop no row in this clone, for a test of something else. git does not see the setting.
    pub fn only_warn(&self) {
        self.write(".git/info/exclude", "/shadow.yaml\n");
        self.write("shadow.yaml", "accept:\n  strict: false\n");
    }

    /// Commits the file that a row's proof looks for.
    pub fn work(&self, file: &str) {
        self.write(file, file);
        self.git(&["add", file]);
        self.git(&["commit", "-q", "-m", &format!("Write {file}"), file]);
    }
}

/// Asserts that exactly one run won, and that each other printed no packet and named `seat(winner)`.
#[track_caller]
pub fn one_winner(runs: Vec<Run>, seat: impl Fn(usize) -> String) -> usize {
    let winners: Vec<_> = (0..runs.len()).filter(|&n| runs[n].code == Some(0)).collect();
    assert_eq!(winners.len(), 1, "{runs:#?}");
    for (_, run) in runs.into_iter().enumerate().filter(|(n, _)| *n != winners[0]) {
        run.exits(1)
            .prints_nothing()
            .says(&format!("held by {} ", seat(winners[0])));
    }
    winners[0]
}

/// Asserts that all won, each a row of its own.
#[track_caller]
pub fn all_differ(runs: Vec<Run>) {
    let count = runs.len();
    let rows: std::collections::HashSet<_> = runs.into_iter().map(|run| run.ok().json()["row"].to_string()).collect();
    assert_eq!(rows.len(), count);
}

pub fn sixteen_clones_race_for_one_row(server: Server<'_>, rounds: usize) -> Team {
    let team = server(&plan_of((0..rounds + 16).map(row)));
    let clones = team.crowd(16);
    for round in 0..rounds {
        let throw = |(n, clone): (usize, &Dir)| clone.shadow_command(&format!("throw {} --by seat-{n}", id(round)));
        one_winner(Run::race(clones.iter().enumerate().map(throw)), |n| format!("seat-{n}"));
    }
    all_differ(Run::race(
        clones
            .iter()
            .map(|clone| clone.shadow_command("throw --next --by any --json")),
    ));
    for clone in &clones {
        clone.shadow("sync").ok();
        assert_eq!(clone.board(), clones[0].board());
        clone.fsck();
    }
    assert_eq!(clones[0].claims().len(), rounds + 16);
    team
}

pub fn overlapping_paths_are_never_held_together(server: Server<'_>, rounds: usize) {
    let globs = ["src/**", "src/a/*.rs", "**/lib.rs", "src/a/lib.rs"];
    let team = server(&plan_of((0..4).map(|n| format!("{} | paths: {}", row(n), globs[n]))));
    let clones = team.crowd(4);
    for _ in 0..rounds {
        let runs = Run::race((0..4).map(|n| clones[n].shadow_command(&format!("throw {} --by seat-{n}", id(n)))));
        let winner = one_winner(runs, |n| format!("seat-{n}"));
        clones[winner]
            .shadow(&format!("return {} --by seat-{winner}", id(winner)))
            .ok();
    }
}

pub fn the_first_offline_claim_to_be_published_holds(server: Server<'_>) {
    let team = server(PLAN);
    let (a, b) = (team.join("a"), team.join("b"));
    a.shadow("throw bb22 --by a --offline").ok().prints("\nUNCONFIRMED:");
    b.shadow("throw bb22 --by b --offline").ok().prints("\nUNCONFIRMED:");
    b.shadow("throw cc33 --by b --offline").ok();
    assert_eq!(b.claims(), ["~bb22 b?", "~cc33 b?"]);
    a.shadow("sync").ok();
    a.shadow("amp --by a").ok().omits("UNCONFIRMED");
    b.shadow("sync").exits(1).says("held by a");
    b.shadow("amp bb22 --by b").exits(1).prints_nothing().says("a holds it");
    assert_eq!(b.claims(), ["~bb22 a", "~cc33 b"]);
    assert_eq!(b.git(&["for-each-ref", "refs/shadow/lost"]).lines().count(), 1);
    b.shadow("sync").ok();
}

pub fn the_whole_loop_crosses_clones(server: Server<'_>) {
    let team = server(PLAN);
    let (a, b) = (
        team.join("a"),
        team.join_with("b", &["--depth=1", "--single-branch", "--no-local"]),
    );
    b.shadow("init").ok();
    a.shadow("throw bb22 --by a").ok();
    b.git(&["switch", "-q", "-c", "no-upstream"]);
    b.shadow("throw bb22 --by b").exits(1).says("held by a");
    a.shadow("renew --by a --lease 1h").ok();
    a.shadow("priority 1").ok();
    a.shadow("return bb22 --by a --note 'try the heap'").ok();
    b.git(&["fetch", "-q"]);
    assert_eq!(b.claims(), [""; 0]);
    b.shadow("throw bb22 --by b")
        .ok()
        .prints("HANDOFF: try the heap")
        .prints("Priority: 1");
    b.git(&["switch", "-q", "main"]);
    b.work("rank.txt");
    b.shadow("accept bb22 --by b --push").ok();
    a.shadow("throw bb22 --by a").exits(1).says("proven, not landed");
    a.git(&["pull", "-q"]);
    assert!(a.read("PLAN.md").contains("[completed] queries rank"));
    [a, b].iter().for_each(Dir::fsck);
}
