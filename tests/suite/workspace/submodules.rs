//! Submodules in a row's worktree.

use super::throw;
use crate::agents::stand_in::{DO_THE_ROW, StandIn};
use crate::night::rows;
use crate::support::Dir;

/// A pushed repository with `n` rows and a submodule, and that submodule's remote.
fn with_library(n: usize, settings: &str) -> (Dir, Dir) {
    let repo = rows(n);
    repo.git(&["config", "--global", "protocol.file.allow", "always"]);
    let source = repo.root().new_repo("source", &[], "");
    repo.root()
        .git(&["clone", "-q", "--bare", source.text(), "library.git"]);
    let library = repo.root().at("library.git");
    repo.git(&["submodule", "add", "-q", library.text(), "library"]);
    repo.write("shadow.yaml", settings);
    repo.commit("Add a library");
    repo.add_remote();
    (repo, library)
}

#[test]
fn a_seats_submodule_pushes_to_its_real_remote_and_a_pointer_waits_for_that() {
    let (repo, library) = with_library(3, "");
    let work = throw(&repo, "0000", "a");
    work.at("library").work("mine");
    work.write("0000.txt", "");
    work.commit("Use the new library");
    work.shadow("accept --merge --push").exits(1).says("no remote has");
    work.shadow("return").ok();
    let untouched = throw(&repo, "0001", "a");
    untouched.shadow("return").ok();
    assert!(work.has("library/mine"), "only this worktree has that commit");
    work.at("library").git(&["push", "-q", "origin", "HEAD:main"]);
    assert_eq!(library.git(&["show", "main:mine"]), "mine");
    throw(&repo, "0000", "a").shadow("accept --merge --push").ok();
    repo.root()
        .git(&["clone", "-q", "--recurse-submodules", "remote.git", "fresh"]);
    assert!(repo.root().has("fresh/library/mine"));

    throw(&repo, "0002", "a");
    assert!(!work.has("") && !untouched.has(""));
}

#[test]
fn a_pointer_to_a_commit_that_only_the_users_copy_has_is_not_pushed() {
    let (repo, _) = with_library(1, "");
    let pushed = repo.git(&["rev-parse", "origin/main"]);
    repo.at("library").work("mine");
    repo.commit("Use the new library");
    let work = throw(&repo, "0000", "a");
    work.work("0000.txt");
    let refused = work.shadow("accept --merge --push").says("no remote has");
    assert_ne!(refused.code, Some(0));
    assert_eq!(repo.git(&["rev-parse", "origin/main"]), pushed);
    repo.at("library").git(&["push", "-q"]);
    work.shadow("accept --merge --push").ok();
}

#[test]
fn only_what_the_work_itself_changed_in_a_submodule_counts() {
    let settings = "accept:\n  setup: sh -c 'touch library/generated.h; echo patched > library/PLAN.md'\n";
    let (repo, _) = with_library(2, settings);
    let body = format!("mkdir -p library/__pycache__; touch library/__pycache__/x.pyc; {DO_THE_ROW}; say Done.");
    StandIn::new(&repo, "claude", &body);
    repo.shadow("run").ok();

    for file in ["new.py", "PLAN.md"] {
        let (repo, _) = with_library(2, settings);
        let body = format!(r#"{DO_THE_ROW}; once a && pwd > "$log/where" && echo mine > library/{file}; say Done."#);
        StandIn::new(&repo, "claude", &body);
        repo.shadow("run").exits(1).says("changes a submodule");
        let folder = repo.at(repo.root().read("claude-calls/where").trim());
        assert_eq!(folder.read(&format!("library/{file}")), "mine\n");
        assert!(repo.has("0001.txt"), "the next row has another folder");
    }
}
