//! The user's own environment and build folder never decide a proof, and a set-up never changes them.

use super::projects::Tool;
use super::{repository, sh};
use crate::stand_in::StandIn;
use crate::support::{Dir, plan_of};

/// The row is claimed, and its test is committed. Its code is written, but not committed.
fn with_uncommitted_fix(repo: &Dir, tool: Tool, proof: &str) {
    repo.write(
        "PLAN.md",
        plan_of([format!("- [pending] add triple ~aaaa | proof: cmd {proof}")]),
    );
    repo.commit("Start the project");
    repo.shadow("throw aaaa --by a").ok();
    tool.write_code(repo, &[("double", 2), ("triple", 1)]);
    tool.write_test(repo, "triple", 30);
    repo.commit("Add triple, wrongly");
    tool.write_code(repo, &[("double", 2), ("triple", 3)]);
}

/// The same folder with `.venv` active, in which the project is installed as editable.
fn with_editable_install(repo: &Dir) -> Dir {
    sh(repo, "uv venv -q; uv pip install -q -e . pytest pip");
    let (_, path) = repo.vars().iter().rfind(|(name, _)| name == "PATH").unwrap();
    repo.with("PATH", format!("{}/.venv/bin:{}", repo.text(), path.display()))
        .with("VIRTUAL_ENV", repo.path.join(".venv"))
}

#[test]
fn a_proof_imports_the_commit_and_the_users_install_stays_as_it_was() {
    for setup in ["", "none", "pip install -e ."] {
        let repo = repository();
        Tool::Pip.start(&repo);
        repo.write("shadow.yaml", format!("accept:\n  setup: {setup}\n"));
        let repo = with_editable_install(&repo);
        let installed = || {
            sh(
                &repo,
                "ls -d .venv/lib/*/site-packages/*-info; cat .venv/lib/*/site-packages/*.pth",
            )
            .stdout
        };
        let before = installed();
        with_uncommitted_fix(&repo, Tool::Pip, "pytest -q tests/test_triple.py");
        sh(&repo, "pytest -q");

        repo.shadow("accept aaaa --by a").exits(1).says("assert 10 == 30");
        repo.commit("Mend triple");
        repo.shadow("accept aaaa --by a").ok();
        assert_eq!(installed(), before, "{setup}");
    }
}

#[test]
fn a_confined_proof_and_an_engine_borrow_the_users_packages() {
    let repo = repository();
    Tool::Pip.start(&repo);
    repo.write("shadow.yaml", "accept:\n  setup: none\n");
    repo.write(
        "PLAN.md",
        plan_of(["- [pending] add triple ~aaaa | proof: cmd pytest -q"]),
    );
    let repo = with_editable_install(&repo);
    repo.commit("Start the project");
    let work = repo.root().at("work");
    Tool::Pip.write_code(&work, &[("double", 2), ("triple", 3)]);
    Tool::Pip.write_test(&work, "triple", 30);
    let script = format!(
        ". $CLAUDE_ENV_FILE; cp -R {}/. .; pytest -q > $call/tested; say Done.",
        work.text()
    );
    let engine = StandIn::new(&repo, "claude", &script);
    repo.shadow("run").ok().prints("Landed 1 of 1");
    assert!(engine.only_call().file("tested").contains("2 passed"));
}

#[test]
fn a_copy_of_the_users_environment_is_refused_by_name() {
    let repo = repository();
    Tool::Pip.start(&repo);
    repo.write("shadow.yaml", "accept:\n  setup: none\n  copy: .venv\n");
    repo.write(".gitignore", ".venv\n*.egg-info\n");
    with_editable_install(&repo);
    with_uncommitted_fix(&repo, Tool::Pip, ".venv/bin/pytest");
    repo.shadow("accept aaaa --by a")
        .exits(1)
        .says(&format!(".venv in the checkout leads to {}", repo.text()));
}

#[test]
fn a_proof_never_runs_the_binary_of_another_checkout() {
    let repo = repository();
    let repo = repo.with("CARGO_TARGET_DIR", repo.root().path.join("shared"));
    Tool::Cargo.start(&repo);
    // The user's worktree is built just before the proof, and after its checkout was made.
    let build = format!(
        "cd {}; touch src/lib.rs; unset CARGO_BUILD_BUILD_DIR; CARGO_TARGET_DIR=../shared cargo test",
        repo.text()
    );
    with_uncommitted_fix(&repo, Tool::Cargo, &format!("sh -c '({build}) && cargo test'"));
    repo.shadow("accept aaaa --by a").exits(1).says("Error: 10");
}
