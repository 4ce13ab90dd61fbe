//! `accept` on real Cargo, npm and Python projects, as docs/accept.md describes them.

use crate::support::{Dir, Run, plan_of};

/// The proof fails on `wrong` and passes once `file` holds `right`. The user's tree gets no build output.
fn fails_then_passes(repo: &Dir, proof: &str, file: &str, [wrong, right]: [&str; 2]) -> Run {
    repo.write(
        "PLAN.md",
        plan_of([format!("- [pending] two and two is four ~aaaa | proof: cmd {proof}")]),
    );
    repo.write(file, wrong);
    repo.commit("Start the project");
    repo.shadow("throw aaaa --by a").ok();
    repo.shadow("accept aaaa --by a")
        .exits(1)
        .says("the proof failed with exit code");
    repo.write(file, right);
    repo.commit("Fix the sum");
    let run = repo.shadow("accept aaaa --by a").ok();
    assert_eq!(repo.git(&["status", "-s", "--ignored"]), "");
    run
}

/// A sealed repository whose PATH also has the folder of this program.
fn with_program(program: &std::path::Path) -> Dir {
    let repo = Dir::repo("");
    let (_, path) = repo.vars().iter().rfind(|(name, _)| name == "PATH").unwrap();
    repo.with(
        "PATH",
        format!("{}:{}", path.display(), program.parent().unwrap().display()),
    )
}

#[test]
fn cargo_reuses_its_dependencies_from_a_target_folder_outside_the_checkout() {
    let repo = with_program(env!("CARGO").as_ref());
    let repo = repo.with("CARGO_TARGET_DIR", repo.root().path.join("cache"));
    let dependency = repo.root().at("dependency");
    dependency.write("Cargo.toml", "[package]\nname = 'dependency'\nedition = '2024'\n");
    dependency.write("src/lib.rs", "pub const TWO: u8 = 2;");
    repo.write(
        "Cargo.toml",
        format!(
            "[package]\nname = 'sum'\nedition = '2024'\n[dependencies]\ndependency.path = '{}'\n",
            dependency.text()
        ),
    );
    let test = |sum| {
        format!("#[test] fn sum() -> Result<(), ()> {{ (dependency::TWO + 2 == {sum}).then_some(()).ok_or(()) }}")
    };
    let run = fails_then_passes(&repo, "cargo test --offline --lib", "src/lib.rs", [&test(5), &test(4)]);
    run.says("Compiling sum").omits("Compiling dependency");
}

#[test]
fn npm_installs_in_the_setup() {
    let repo = Dir::repo("");
    for program in ["node", "npm"] {
        std::os::unix::fs::symlink(
            which::which(program).unwrap(),
            repo.root().path.join("bin").join(program),
        )
        .unwrap();
    }
    repo.write("two/package.json", r#"{"name": "two", "version": "1.0.0"}"#);
    repo.write("two/index.js", "module.exports = 2;");
    repo.write(
        "package.json",
        r#"{"dependencies": {"two": "file:two"}, "scripts": {"test": "node sum.js"}}"#,
    );
    repo.write(
        ".npmrc",
        "offline=true\naudit=false\nfund=false\nupdate-notifier=false\n",
    );
    Run::of(repo.command("npm").args(["install", "--package-lock-only"])).ok();
    repo.write("shadow.yaml", "accept:\n  setup: npm ci\n");
    repo.write("sum.js", "require('assert').equal(require('./code.js'), 4);");
    let code = |more| format!("module.exports = require('two') + {more};");
    fails_then_passes(&repo, "npm test", "code.js", [&code(3), &code(2)]);
}

#[test]
fn python_runs_from_a_virtual_environment_that_the_setup_makes() {
    let repo = Dir::repo("");
    repo.write("shadow.yaml", "accept:\n  setup: python3 -m venv --without-pip .venv\n");
    repo.write(
        "test_sum.py",
        "import unittest, sums\nclass T(unittest.TestCase):\n    def test(self): self.assertEqual(sums.SUM, 4)\n",
    );
    let code = ["SUM = 2 + 3\n", "SUM = 2 + 2\n"];
    fails_then_passes(&repo, ".venv/bin/python -m unittest", "sums.py", code).says("Ran 1 test");
}
