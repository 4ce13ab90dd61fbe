//! `throw --worktree`, and keeping the thread of a row.

use crate::support::team::Team;
use crate::support::{Dir, PLAN};
use crate::workspace::throw;

/// Puts a file where the worktree of `~bb22` is to be.
fn obstruct(repo: &Dir) -> Dir {
    let other = throw(repo, "cc33", "other");
    other.shadow("return").ok();
    let folder = repo.at(other.path.with_file_name("row-bb22"));
    folder.write("mine.txt", "mine");
    folder
}

#[test]
fn the_worktree_is_set_up_and_names_the_seat_and_the_row() {
    let repo = Dir::repo(PLAN);
    repo.write(".gitignore", ".env\nbuilt\n");
    repo.write(
        "shadow.yaml",
        "accept:\n  copy: .env\n  setup: sh -c 'echo $SHADOW_ROW > built'\n",
    );
    repo.commit("Add settings");
    repo.write(".env", "KEY=1");
    let work = throw(&repo, "bb22", "a");
    assert_eq!([work.read(".env"), work.read("built")], ["KEY=1", "bb22\n"]);
    assert_eq!([repo.git(&["status", "-s"]), work.git(&["status", "-s"])], ["", ""]);

    work.shadow("renew --note 'the heap is in'").ok();
    let packet = work.shadow("amp").ok().prints("CHECKPOINT: the heap is in");
    packet
        .prints("the branch shadow-work/bb22")
        .prints("accept bb22 --by a --merge");
    repo.shadow("status").ok().prints("shadow-work/bb22");
    repo.shadow("amp").exits(2).says("a claimed ~bb22");

    work.work("rank.txt");
    work.shadow("accept --merge")
        .ok()
        .prints("throw --next --by a --worktree");
    assert!(repo.has("rank.txt") && repo.read("PLAN.md").contains("[completed] queries rank"));
}

#[test]
fn status_shows_this_worktrees_claims_first() {
    let repo = Dir::repo(PLAN);
    let works = [("bb22", "a"), ("cc33", "b")].map(|(row, seat)| {
        repo.git(&["worktree", "add", "-q", &format!("../{seat}")]);
        let work = repo.root().at(seat);
        work.shadow(&format!("throw {row} --by {seat}")).ok();
        work
    });
    for (work, first, second) in [(&works[0], "~bb22", "~cc33"), (&works[1], "~cc33", "~bb22")] {
        let shown = work.shadow("status").ok().stdout;
        assert!(shown.find(first).unwrap() < shown.find(second).unwrap(), "{shown}");
    }
}

#[test]
fn after_a_hand_over_the_next_owner_starts_from_the_last_ones_branch() {
    let team = Team::on_disk(PLAN);
    let work = throw(&team.first, "bb22", "a");
    work.work("half.txt");
    work.git(&["push", "-q", "origin", "HEAD"]);
    work.shadow("return --note 'half is done'").ok();

    let other = team.join("other");
    let resumed = throw(&other, "bb22", "b");
    assert!(resumed.has("half.txt"));
    resumed.shadow("amp").ok().prints("HANDOFF: half is done");
    resumed.work("rank.txt");
    resumed.shadow("accept --merge --push").ok();
    assert_eq!(team.remote().git(&["show", "main:half.txt"]), "half.txt");
}

#[test]
fn a_merged_worktree_is_cleared_unless_it_has_unsaved_work() {
    let repo = Dir::repo(PLAN);
    let [clean, unsaved] = ["bb22", "cc33"].map(|row| throw(&repo, row, "a"));
    clean.work("rank.txt");
    unsaved.work("page.txt");
    unsaved.shadow("accept --merge").ok();
    unsaved.write("thoughts.txt", "not committed");
    clean.shadow("accept --merge").ok();
    assert!(clean.has("rank.txt"), "the command that merged it was running there");

    throw(&repo, "dd44", "a");
    assert!(!clean.has(""));
    assert_eq!(repo.git(&["branch", "--list", "shadow-work/bb22"]), "");
    assert_eq!(unsaved.read("thoughts.txt"), "not committed");
}

#[test]
fn a_row_that_cannot_have_a_worktree_is_not_claimed() {
    let repo = Dir::repo(PLAN);
    repo.git(&["switch", "-q", "--detach"]);
    repo.shadow("throw bb22 --by a --worktree").exits(1).says("git switch");
    repo.git(&["switch", "-q", "main"]);
    assert_eq!(repo.claims(), [""; 0]);

    let folder = obstruct(&repo);
    repo.shadow("throw bb22 --by a --worktree").exits(1).says("in the way");
    assert_eq!(folder.read("mine.txt"), "mine");
    std::fs::remove_dir_all(folder.path).unwrap();
    assert!(throw(&repo, "bb22", "a").has("PLAN.md"));
}

#[test]
fn a_throw_that_fails_to_make_its_worktree_leaves_the_last_owners_branch_named() {
    let repo = Dir::repo(PLAN);
    repo.git(&["switch", "-qc", "feature"]);
    repo.shadow("throw bb22 --by a").ok();
    repo.work("half.txt");
    repo.shadow("return bb22 --by a").ok();
    repo.git(&["switch", "-q", "main"]);

    let folder = obstruct(&repo);
    repo.shadow("throw bb22 --by b --worktree").exits(1).says("in the way");
    std::fs::remove_dir_all(folder.path).unwrap();
    assert!(throw(&repo, "bb22", "b").has("half.txt"));
}

#[test]
fn a_return_from_the_default_branch_leaves_the_works_branch_named() {
    let repo = Dir::repo(PLAN);
    repo.git(&["branch", "-m", "dev"]);
    repo.git(&["remote", "add", "origin", "../remote.git"]);
    repo.git(&["init", "-q", "--bare", "../remote.git"]);
    repo.git(&["push", "-qu", "origin", "dev"]);
    repo.git(&["remote", "set-head", "origin", "dev"]);
    repo.git(&["switch", "-qc", "feature"]);
    repo.shadow("throw bb22 --by a").ok();
    repo.work("half.txt");
    repo.git(&["switch", "-q", "dev"]);
    repo.work("other.txt");
    assert_eq!(
        repo.shadow("return bb22 --by a --json").ok().json()["branch"],
        "feature"
    );
}

#[test]
fn catching_up_with_the_last_owner_overwrites_no_ignored_file() {
    let team = Team::on_disk(PLAN);
    let work = throw(&team.first, "bb22", "a");
    team.first.write(".git/info/exclude", ".env\n");
    work.work("half.txt");
    work.git(&["push", "-q", "origin", "HEAD"]);
    work.write(".env", "mine");
    work.shadow("return").ok();

    let theirs = throw(&team.join("other"), "bb22", "b");
    theirs.work(".env");
    theirs.git(&["push", "-q", "origin", "HEAD"]);
    theirs.shadow("return").ok();
    team.first.shadow("sync").ok();
    team.first
        .shadow("throw bb22 --by a --worktree")
        .ok()
        .says("the worktree is behind");
    assert_eq!(work.read(".env"), "mine");
}
