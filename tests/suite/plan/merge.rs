//! The merge driver under real git.

use super::{rows, sample};
use crate::support::{Dir, PLAN};

/// `main` is checked out and has accepted `~bb22`; `side` has accepted its neighbour.
fn diverged() -> Dir {
    let repo = Dir::repo(PLAN);
    repo.only_warn();
    repo.shadow("init").ok();
    repo.write("rank.txt", "");
    repo.write("page.txt", "");
    repo.commit("Work");
    repo.git(&["branch", "side"]);
    for (branch, row) in [("side", "cc33"), ("main", "bb22")] {
        repo.git(&["checkout", "-q", branch]);
        repo.shadow(&format!("throw {row} --by a")).ok();
        repo.shadow(&format!("accept {row} --by a")).ok();
    }
    repo
}

#[test]
fn neighbouring_accepts_merge_rebase_and_cherry_pick() {
    let repo = diverged();
    let start = repo.git(&["rev-parse", "HEAD"]);
    for command in [
        &["merge", "-q", "--no-edit", "side"][..],
        &["rebase", "-q", "side"],
        &["cherry-pick", "side"],
    ] {
        repo.git(command);
        let plan = repo.read("PLAN.md");
        assert_eq!(
            (plan.matches("[completed]").count(), plan.matches(" PROOF ").count()),
            (3, 3),
            "{command:?}"
        );
        repo.shadow("lint").ok();
        repo.git(&["reset", "-q", "--hard", &start]);
    }
}

#[test]
fn two_edits_of_one_field_conflict_at_that_row() {
    let repo = diverged();
    for (branch, text) in [("side", "search is instant"), ("main", "search is exact")] {
        repo.git(&["checkout", "-q", branch]);
        repo.write(
            "PLAN.md",
            repo.read("PLAN.md").replace("search answers with no network", text),
        );
        repo.commit("Reword");
    }
    repo.try_git(&["merge", "side"]).exits(1);
    let plan = repo.read("PLAN.md");
    let marked: Vec<_> = plan
        .lines()
        .skip_while(|line| *line != "<<<<<<< ours")
        .take(5)
        .collect();
    assert!(
        marked[1].contains("exact") && marked[3].contains("instant") && marked[4] == ">>>>>>> theirs",
        "{plan}"
    );
    assert_eq!(plan.matches(" PROOF ").count(), 3);
    repo.shadow("note x").exits(1).says("CONFLICT-MARKER");
}

#[test]
fn rows_added_offline_in_two_clones_merge() {
    let first = Dir::repo(PLAN);
    let second = first.clone_to("second");
    second.shadow("init").ok();
    for (clone, name) in [(&first, "first"), (&second, "second")] {
        for n in 0..3 {
            clone
                .shadow(&format!("add '{name} {n}' --proof 'cmd false' --commit"))
                .ok();
        }
    }
    second.git(&["pull", "-q", "--rebase"]);
    assert_eq!(rows(&second.read("PLAN.md")).len(), 10);
    second.shadow("lint").ok().prints("clean");
}

#[test]
fn a_version_that_is_not_utf8_gets_gits_text_merge() {
    let (dir, latin) = (Dir::computer(), sample("typed/latin-1.md"));
    dir.write("base", &latin);
    dir.write("ours", [b"top\n", &latin[..]].concat());
    dir.write("theirs", [&latin[..], b"end\n"].concat());
    dir.shadow("merge-driver base ours theirs 7 PLAN.md")
        .ok()
        .says("plain text");
    assert_eq!(
        std::fs::read(dir.path.join("ours")).unwrap(),
        [b"top\n", &latin[..], b"end\n"].concat()
    );
    dir.shadow("merge-driver base ours missing").exits(2);
}

#[test]
fn a_proof_that_changed_under_a_completion_is_a_conflict() {
    let repo = diverged();
    repo.write(
        "PLAN.md",
        repo.read("PLAN.md").replace("test -f page.txt", "test -s page.txt"),
    );
    repo.commit("Ask for more");
    repo.try_git(&["merge", "--no-edit", "side"]).exits(1);
    let plan = repo.read("PLAN.md");
    assert_eq!(plan.matches("<<<<<<< ").count(), 1, "{plan}");
    assert!(
        !plan
            .lines()
            .any(|line| line.contains("[completed]") && line.contains("test -s")),
        "{plan}"
    );
}

#[test]
fn a_clean_merge_that_breaks_the_plan_says_so() {
    let dir = Dir::computer();
    let base = PLAN.replace(", ~cc33", "");
    dir.write("base", &base);
    dir.write("ours", PLAN);
    dir.write(
        "theirs",
        base.replace(
            "- [pending] results page in ten at a time ~cc33 | proof: cmd test -f page.txt\n",
            "",
        ),
    );
    dir.shadow("merge-driver base ours theirs").ok().says("git shadow lint");
}
