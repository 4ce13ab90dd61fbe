//! What each release left on a computer opens whole, and its work goes on.
//!
//! A fixture is a list of files, each under a line `-- PATH --`. A repository's objects and refs are in
//! `NAME.fast-export`, and its index is made again. `{COMPUTER}`, `{CLONE}` and `{PLAN}` stand for what depends on where
//! the files lie.

use std::os::unix::fs::MetadataExt;

use serde_json::Value;

use crate::agents::stand_in::StandIn;
use crate::support::{Dir, Run};

const RELEASES: [&str; 2] = ["ab0dad8", "07b4b21"];

/// Gives the repository.
fn restore(release: &str, name: &str) -> Dir {
    let path = format!(
        "{}/tests/fixtures/stored/{release}-{name}.txt",
        env!("CARGO_MANIFEST_DIR")
    );
    let (computer, fixture) = (Dir::computer(), std::fs::read_to_string(path).unwrap());
    computer.git(&["init", "-q", "--template=", "repo"]);
    computer.git(&["init", "-q", "--template=", "--bare", "remote.git"]);
    let repo = computer.at("repo");
    let git_dir = repo.at(".git");
    let made = git_dir.path.metadata().unwrap();
    let id = |rest: &str| {
        format!(
            "{:.12}",
            blake3::hash(format!("{}\0{rest}", git_dir.text()).as_bytes()).to_hex()
        )
    };
    let fixture = fixture
        .replace("{COMPUTER}", computer.text())
        .replace("{CLONE}", &id(&format!("{} {:?}", made.ino(), made.created().ok())))
        .replace("{PLAN}", &id("PLAN.md"));

    let mut files: Vec<(&str, String)> = Vec::new();
    for line in fixture.split_inclusive('\n').skip(1) {
        match line.strip_prefix("-- ").and_then(|rest| rest.strip_suffix(" --\n")) {
            Some(path) => files.push((path, String::new())),
            None => files.last_mut().unwrap().1 += line.strip_suffix("{NO NEWLINE}\n").unwrap_or(line),
        }
    }
    for (path, text) in &files {
        match path.strip_suffix(".fast-export") {
            Some(name) => drop(Run::fed(computer.at(name).command("git").args(["fast-import", "--quiet"]), text).ok()),
            None => drop(computer.write(path, text)),
        }
    }
    let worktrees = files.iter().filter_map(|(path, _)| path.strip_suffix("/.git"));
    for worktree in worktrees.chain(["repo"]) {
        computer.at(worktree).git(&["read-tree", "HEAD"]);
        computer.at(worktree).git(&["status"]);
    }
    repo
}

/// Whether `new` has every value that `old` has, in the same place.
fn has_all_of(new: &Value, old: &Value) -> bool {
    match (new, old) {
        (Value::Object(new), Value::Object(old)) => old
            .iter()
            .all(|(key, old)| new.get(key).is_some_and(|new| has_all_of(new, old))),
        (Value::Array(new), Value::Array(old)) => {
            new.len() == old.len() && new.iter().zip(old).all(|(new, old)| has_all_of(new, old))
        }
        _ => new == old,
    }
}

#[test]
fn a_board_plan_settings_and_pointer_read_the_same_and_their_claims_can_be_finished() {
    for release in RELEASES {
        let repo = restore(release, "team");
        let old: Value = serde_json::from_str(&repo.root().read("log.json")).unwrap();
        let new = repo.shadow("log --json").ok().json();
        assert!(has_all_of(&new["events"], &old["events"]), "{release}\n{old}\n{new}");
        let everywhere = repo.root().shadow("status --all --json").ok().json();
        assert_eq!(everywhere["entities"][0]["project"], "lantern");
        assert_eq!(repo.shadow("import TODO.md --json").ok().json()["present"], 1);

        repo.shadow("sync").ok();
        repo.shadow("land").ok().prints("landed ~0001");
        repo.shadow("throw 0002 --by f").ok().prints("try the heap");
        repo.shadow("amp --by d").ok().prints("RESUME: [pending] task number 3");
        repo.work("0003.txt");
        repo.shadow("accept 0003 --by d --strict").ok();
        repo.shadow("verify").ok();
        assert_eq!(repo.claims(), ["~0002 f", "~0004 e"]);
        repo.fsck();
    }
}

/// The first row failed and kept a branch. The run was killed during the second, which kept a worktree.
#[test]
fn a_run_that_was_left_half_done_goes_on_with_its_work() {
    for release in RELEASES {
        let repo = restore(release, "night");
        StandIn::worker(&repo);
        let ran = repo.shadow("run 0000 0001 --by night --json").ok().json();
        assert_eq!([repo.read("draft-0000"), repo.read("draft-0001")], ["half\n"; 2]);
        assert_eq!(repo.read("PLAN.md").matches("[completed]").count(), 2);
        assert!(!repo.git(&["log", "--format=%s"]).contains("ork on"), "{release}");
        assert_eq!(repo.git(&["branch", "--list", "shadow-run/*"]), "");
        assert!(!repo.git(&["worktree", "list"]).contains("shadow-run"));
        // The first release deleted the ignored files of a row that failed.
        let rows = ran["rows"].as_array().unwrap().iter();
        for row in rows.filter(|row| release != "ab0dad8" || row["row"] == "~0001") {
            let kept = repo.at(row["ignored_kept_in"].as_str().unwrap());
            assert_eq!(format!("~{}", kept.read("lib/x.py").trim()), row["row"]);
        }
        repo.fsck();
    }
}

#[test]
fn a_runs_record_is_read() {
    let repo = restore("07b4b21", "night");
    let report = repo.shadow("report 0000");
    report
        .prints("Wrote a draft.")
        .prints("the proof failed with exit code 1");
}

#[test]
fn a_seats_worktree_inside_the_repository_is_used_and_then_cleared() {
    let repo = restore("07b4b21", "night");
    let work = repo.at(".shadow/worktrees/row-0002");
    work.shadow("return").ok();
    assert_eq!(super::throw(&repo, "0002", "ada").path, work.path);
    work.write("0002.txt", "");
    work.commit("Finish");
    work.shadow("accept --merge").ok();
    assert!(repo.has("committed.txt") && repo.has("draft-0002"));

    let next = super::throw(&repo, "0000", "ada");
    assert!(!work.has(""));
    assert_eq!([next.read("draft-0000"), next.read("lib/x.py")], ["half\n", "0000\n"]);
}
