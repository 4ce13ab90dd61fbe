//! A proof tests the commit, and nothing of the user's worktree.

use std::os::unix::fs::symlink;

use super::{npm_project, set, start};
use crate::support::Dir;

fn proven_by(proof: &str) -> Dir {
    let repo = npm_project([format!("- [pending] it is done ~0000 | proof: cmd {proof}")]);
    set(&repo, "accept:\n  suite: none\n");
    start(&repo, 0);
    repo
}

#[test]
fn a_variable_that_names_the_users_worktree_names_the_checkout() {
    for (name, proof) in [
        ("PATH", "judge"),
        ("MY_PATH", "sh -c '$MY_PATH/judge'"),
        ("TOOLS", "sh -c '$TOOLS/judge'"),
    ] {
        let repo = proven_by(proof);
        repo.script("tools/judge", "test -f 0000.txt && test -f $(dirname $0)/fix");
        repo.commit("Do half of the work");
        repo.write("tools/fix", "");
        let (_, path) = repo.vars().iter().find(|(name, _)| name == "PATH").unwrap();
        let rest = if name == "PATH" {
            format!(":{}", path.display())
        } else {
            String::new()
        };
        let repo = repo.with(name, format!("{}/tools{rest}", repo.text()));
        repo.shadow("accept 0000 --by a").exits(1).says("the proof failed");
        repo.commit("Commit the fix");
        repo.shadow("accept 0000 --by a").ok();
    }
}

#[test]
fn a_link_to_the_users_sources_is_refused_by_name() {
    let repo = proven_by("judge");
    symlink(repo.script("tools/judge", "true"), repo.root().path.join("bin/judge")).unwrap();
    repo.commit("Do the work");
    repo.shadow("accept 0000 --by a")
        .exits(1)
        .says("the program judge is a link to");

    let repo = proven_by("test -f node_modules/own/fix");
    repo.write(".gitignore", "node_modules\n");
    repo.write("own/index.js", "");
    repo.write("node_modules/dep", "");
    symlink("../own", repo.path.join("node_modules/own")).unwrap();
    set(
        &repo,
        &format!("accept:\n  suite: none\n  setup: ln -s {}/node_modules\n", repo.text()),
    );
    repo.write("own/fix", "");
    repo.shadow("accept 0000 --by a")
        .exits(1)
        .says("node_modules in the checkout leads to");
}

#[test]
fn build_tools_are_told_to_replay_nothing_and_to_share_no_target_folder() {
    let repo =
        proven_by(r#"sh -c 'test -f 0000.txt && echo "[$TURBO_FORCE $NX_SKIP_NX_CACHE $GOFLAGS $CARGO_TARGET_DIR"'"#);
    repo.write("go.mod", "module a\n");
    repo.write("vendor/modules.txt", "");
    repo.commit("Do the work");
    repo.root().write("home/go-settings", "GOFLAGS=-tags=ours\n");
    let repo = repo.with("GOENV", repo.root().path.join("home/go-settings"));
    let shared = repo.root().path.join("shared");
    let run = repo.with("CARGO_TARGET_DIR", &shared).shadow("accept 0000 --by a").ok();
    run.says("[true true ")
        .says("-tags=ours -count=1")
        .says(&format!("{}/git-shadow/", shared.display()));
}
