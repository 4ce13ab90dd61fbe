//! Random work by seats, runs and a person on the target, with kills and races.
//! Every piece of work is a file with a name of its own.

use std::collections::BTreeMap;
use std::time::Duration;

use fastrand::Rng;

use crate::agents::stand_in::StandIn;
use crate::night::rows;
use crate::support::{Dir, Run, eventually, id, rounds};

/// Only the first two that are open are worked on, so that each changes hands often.
const ROWS: usize = 5;
/// It logs each file once that is written. `$log/mode` says whether it does the row, or also kills the run.
const ENGINE: &str = r#"name="e-$(basename "$call")"; echo $row >> "$log/rows"; mkdir -p lib
touch "$name" "lib/$name-ignored"; printf '%s\n' "$name" "$name-ignored" >> "$log/written"
case $(cat "$log/mode") in good) touch $row.txt;; killed) echo $$ > "$log/pids"; sleep 600;; esac; say Done."#;

struct World {
    repo: Dir,
    remote: Dir,
    engine: StandIn,
    random: Rng,
    /// The rows that seats hold, each with its seat and worktree.
    held: BTreeMap<String, (String, Dir)>,
    /// What seats wrote.
    written: Vec<String>,
    /// The files of the person's commits on main that are not pushed, and of those that were dropped.
    unpushed: Vec<String>,
    dropped: Vec<String>,
    names: usize,
}

impl World {
    fn new(seed: u64) -> Self {
        let repo = rows(ROWS);
        repo.write(".gitignore", "lib/\n");
        repo.shadow("init").ok();
        repo.commit("Ignore lib");
        let (remote, engine) = (repo.add_remote(), StandIn::new(&repo, "claude", ENGINE));
        engine.mark("rows");
        engine.mark("written");
        Self {
            repo,
            remote,
            engine,
            random: Rng::with_seed(seed),
            held: BTreeMap::new(),
            written: Vec::new(),
            unpushed: Vec::new(),
            dropped: Vec::new(),
            names: 0,
        }
    }

    fn name(&mut self, start: &str) -> String {
        self.names += 1;
        format!("{start}-{}", self.names)
    }

    fn log(&self, name: &str) -> Vec<String> {
        let text = self.repo.at(&self.engine.log).read(name);
        text.lines().map(str::to_owned).collect()
    }

    fn step(&mut self) {
        let plan = self.repo.read("PLAN.md");
        let is_open = |n: &usize| !plan.contains(&format!("[completed] task number {n} "));
        let open: Vec<_> = (0..ROWS).filter(is_open).take(2).collect();
        let row = id(self.random.choice(open).unwrap_or_default());
        match (self.random.usize(..11), self.held.get(&row).cloned()) {
            (0..=1, _) => self.person(),
            (2..=3, _) => self.run(&row),
            (10, _) => self.race(&row),
            (4, _) | (_, None) => self.throw(&row),
            (_, Some((_, work))) => self.seat(&row, &work),
        }
    }

    fn person(&mut self) {
        let (name, repo) = (self.name("p"), self.repo.clone());
        let last = self.unpushed.last();
        let is_last_mine = last.is_some_and(|last| repo.git(&["log", "-1", "--format=%s"]).ends_with(last));
        match self.random.usize(..6) {
            0..=2 if is_last_mine => {
                println!("the person drops or amends a commit");
                let old = self.unpushed.pop().unwrap();
                if self.random.bool() {
                    repo.git(&["reset", "-q", "--hard", "HEAD~1"]);
                } else {
                    repo.git(&["mv", &old, &name]);
                    repo.git(&["commit", "-q", "--amend", "-m", &name]);
                    self.unpushed.push(name);
                }
                self.dropped.push(old);
            }
            3 => self.pull_and_push(),
            _ => {
                println!("the person commits {name}");
                repo.work(&name);
                self.unpushed.push(name);
            }
        }
    }

    fn pull_and_push(&mut self) {
        println!("the person rebases and pushes");
        self.repo.git(&["pull", "-q", "--rebase"]);
        self.repo.git(&["push", "-q"]);
        self.unpushed.clear();
    }

    fn throw(&mut self, row: &str) {
        let seat = self.name("seat");
        if !self.held.contains_key(row) && self.random.bool() {
            // A killed run may hold it.
            self.repo
                .shadow(&format!("return {row} --by {seat} --force --note dead"));
        }
        let thrown = self.repo.shadow(&format!("throw {row} --by {seat} --worktree --json"));
        println!("{seat} throws {row}: {:?} {}", thrown.code, thrown.stderr);
        if let Some(work) = self.note_claim(row, seat, &thrown) {
            self.seat(row, &work);
        }
    }

    fn note_claim(&mut self, row: &str, seat: String, thrown: &Run) -> Option<Dir> {
        if thrown.code != Some(0) {
            return None;
        }
        let work = self.repo.at(thrown.json()["worktree"].as_str().unwrap());
        let owner = self.held.insert(row.to_owned(), (seat, work.clone()));
        assert!(owner.is_none(), "{row} has two owners");
        Some(work)
    }

    /// At once: a run and two seats go for the row, the other rows' seats merge, and the person commits.
    fn race(&mut self, row: &str) {
        let (seats, name) = ([self.name("seat"), self.name("seat")], self.name("p"));
        println!("a race for {row}, while the person commits {name}");
        self.repo.at(&self.engine.log).write("mode", "good");
        let mut commands = vec![self.repo.shadow_command(&format!("run {row} --by night"))];
        for seat in &seats {
            commands.push(
                self.repo
                    .shadow_command(&format!("throw {row} --by {seat} --worktree --json")),
            );
        }
        let mut merging = self.held.clone();
        merging.remove(row);
        for (other, (_, work)) in &merging {
            commit_the_row(work, other);
            commands.push(work.shadow_command("accept --merge"));
        }
        let (repo, delay) = (self.repo.clone(), Duration::from_millis(self.random.u64(..400)));
        let ran = std::thread::scope(|scope| {
            let racing = scope.spawn(|| Run::race(commands));
            std::thread::sleep(delay);
            repo.write(&name, "");
            // A landing has the index for a moment.
            for step in [&["add", &name][..], &["commit", "-q", "-m", &name, &name]] {
                eventually("the person commits", || repo.try_git(step).code == Some(0));
            }
            racing.join().unwrap()
        });
        ran.iter().for_each(|one| println!("{:?} {}", one.code, one.stderr));
        self.unpushed.push(name);
        for (seat, thrown) in seats.into_iter().zip(&ran[1..]) {
            self.note_claim(row, seat, thrown);
        }
        let has_landed = ran[0].stdout.contains("Landed 1");
        assert!(
            !(has_landed && self.held.contains_key(row)),
            "a run landed a seat's row"
        );
        for (other, merged) in merging.keys().zip(&ran[3..]) {
            if merged.code == Some(0) {
                self.held.remove(other);
            }
        }
        assert_eq!(self.repo.git(&["status", "--porcelain"]), "");
    }

    fn seat(&mut self, row: &str, work: &Dir) {
        let (name, act) = (self.name("s"), self.random.usize(..8));
        println!("the seat on {row} does {act} with {name}");
        let is_last_mine = work.git(&["log", "-1", "--format=%s"]).starts_with("Write s-")
            && !work.git(&["branch", "--contains", "HEAD"]).contains("main");
        match act {
            0 => drop(work.write(&format!("lib/{name}"), "")),
            1 => drop(work.write(&name, "")),
            2 if is_last_mine => {
                work.write(&name, "");
                work.git(&["add", &name]);
                work.git(&["commit", "-q", "--amend", "--no-edit"]);
            }
            _ => work.work(&name),
        }
        self.written.push(name);
        let ended = match act {
            3 => return drop(work.git(&["rebase", "-q", "--fork-point", "main"])),
            4 | 5 => work.shadow("return").ok(),
            6 | 7 => {
                commit_the_row(work, row);
                work.shadow("accept --merge")
            }
            _ => return,
        };
        println!("{:?} {}", ended.code, ended.stderr);
        if ended.code == Some(0) {
            self.held.remove(row);
        }
    }

    fn run(&mut self, row: &str) {
        let line = format!(
            "run {row} --by night{}",
            if self.random.bool() { " --sync" } else { "" }
        );
        let mode = self.random.choice(["good", "idle", "idle", "killed"]).unwrap();
        let point = self.random.usize(1..120).to_string();
        println!("{line}: {mode}, killed at point {point}");
        let log = self.repo.at(&self.engine.log);
        log.write("mode", mode);
        log.write("pids", "");
        let calls = self.log("rows").len();
        let mut run = self
            .repo
            .with("SHADOW_TEST_KILL", point)
            .shadow_command(&line)
            .spawn()
            .unwrap();
        eventually("the run ends", || {
            run.try_wait().unwrap().is_some() || !log.read("pids").is_empty()
        });
        run.kill().unwrap();
        let ran = Run::wait(run);
        println!("{:?} {}{}", ran.code, ran.stdout, ran.stderr);
        if !log.read("pids").is_empty() {
            self.engine.assert_no_process_is_left();
        }
        let called = &self.log("rows")[calls..];
        assert!(
            !called.iter().any(|row| self.held.contains_key(row)),
            "a run took a seat's row"
        );
    }

    /// Neither target has a dropped commit, and no branch of the remote has one that the person did not push.
    fn check_targets(&self) {
        let history = |repo: &Dir, refs| repo.git(&["log", "--format=", "--name-only", "--no-renames", refs]);
        let (here, there) = (history(&self.repo, "main"), history(&self.remote, "--branches"));
        for file in here.lines() {
            assert!(!self.dropped.iter().any(|name| name == file), "{file} is back on main");
        }
        for file in there.lines() {
            let mut private = self.dropped.iter().chain(&self.unpushed);
            assert!(!private.any(|name| name == file), "{file} is published");
        }
    }

    /// Each file is at the tip of a branch, or on the disk.
    fn check_nothing_is_gone(&self) {
        let mut found = Run::of(self.repo.root().command("find").args(["repo", "home", "-type", "f"])).stdout;
        for tip in self.repo.git(&["rev-parse", "--branches", "--remotes"]).lines() {
            found += &(self.repo.git(&["ls-tree", "-r", "--name-only", tip]) + "\n");
        }
        let found: Vec<_> = found.lines().filter_map(|path| path.rsplit('/').next()).collect();
        for name in self.written.iter().chain(&self.unpushed).chain(&self.log("written")) {
            assert!(found.contains(&name.as_str()), "{name} is gone");
        }
    }

    /// The seats give up, and one run finishes every row with all that was committed for it.
    fn finish(&mut self) {
        for (_, work) in std::mem::take(&mut self.held).into_values() {
            work.shadow("return").ok();
        }
        self.pull_and_push();
        self.repo.at(&self.engine.log).write("mode", "good");
        for row in (0..ROWS).map(id) {
            let line = format!("run {row} --by night");
            let ran = self.repo.shadow(&line);
            println!("{}{}", ran.stdout, ran.stderr);
            // A person's commits on top of a dropped one are theirs to move.
            if let Some(rebase) = ran.stderr.split('`').find(|span| span.starts_with("git rebase --onto")) {
                self.repo.git(&rebase.split(' ').skip(1).collect::<Vec<_>>());
                self.repo.git(&["switch", "-q", "main"]);
                self.repo.shadow(&line).ok();
            }
            let plan = self.repo.read("PLAN.md");
            assert_eq!(plan.matches(&format!("~{row} PROOF")).count(), 1, "{plan}");
        }
        for name in self.log("written").iter().filter(|name| !name.ends_with("ignored")) {
            assert!(self.repo.has(name), "{name} did not land");
        }
    }
}

fn commit_the_row(work: &Dir, row: &str) {
    work.write(&format!("{row}.txt"), "");
    work.git(&["add", "-A"]);
    work.git(&["commit", "-q", "--allow-empty", "-m", "Finish"]);
}

#[test]
#[cfg_attr(not(debug_assertions), ignore = "needs a debug build")]
fn each_row_has_one_owner_no_work_is_lost_and_nothing_private_lands() {
    let first = std::env::var("SHADOW_TEST_SEED").map_or(0, |seed| seed.parse().unwrap());
    for seed in (first..).take(rounds(3, 40)) {
        println!("seed {seed}");
        let mut world = World::new(seed);
        for _ in 0..30 {
            world.step();
            world.check_targets();
        }
        world.check_nothing_is_gone();
        world.finish();
        world.check_targets();
        world.check_nothing_is_gone();
        world.repo.fsck();
    }
}
