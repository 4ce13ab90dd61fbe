//! Each real test runner names its tests, from a command that knows nothing of us.

use std::os::unix::fs::symlink;
use std::path::Path;

use serde_json::Value;

use crate::support::{Dir, tools};

/// A project whose code holds `ANSWER`, and whose test `new_test` wants that to be 2. `old_test` wants it below 3.
/// `SKIP` is where `new_test` can be skipped.
struct Runner {
    command: &'static str,
    files: &'static [(&'static str, &'static str)],
    skip: &'static str,
    /// Added to the code, this ends the runner with exit code 0.
    exit: Option<&'static str>,
}

const PYTHON_CODE: (&str, &str) = ("sums.py", "def answer():\n    return ANSWER\nEXIT\n");
const PYTHON_TEST: (&str, &str) = (
    "test_sums.py",
    "import unittest\nfrom sums import answer\nclass Sums(unittest.TestCase):\n    SKIP\n    def test_new_test(self):\n        \
     self.assertEqual(answer(), 2)\n    def test_old_test(self):\n        self.assertLess(answer(), 3)\n",
);
const NODE_CODE: (&str, &str) = ("sums.js", "exports.answer = () => ANSWER;\nEXIT\n");
const NODE_TEST: (&str, &str) = (
    "test/sums.test.js",
    "const assert = require('assert');\nconst { answer } = require('../sums.js');\n\
     const { describe, it } = globalThis.it ? globalThis : require('node:test');\ndescribe('sums', () => {\n\
     itSKIP('new_test', () => assert.equal(answer(), 2));\nit('old_test', () => assert.ok(answer() < 3));\n});\n",
);
const CARGO_FILES: &[(&str, &str)] = &[
    (
        "Cargo.toml",
        "[package]\nname = 'sums'\nedition = '2024'\n[lib]\ndoctest = false\n",
    ),
    (
        "src/lib.rs",
        "pub fn answer() -> u32 {\n    ANSWER\n}\n\n#[cfg(test)]\nmod tests {\n    #[test] SKIP\n    \
         fn new_test() { assert_eq!(crate::answer(), 2); }\n    #[test]\n    fn old_test() { assert!(crate::answer() < 3); }\n}\n",
    ),
];

const fn python(command: &'static str) -> Runner {
    Runner {
        command,
        files: &[PYTHON_CODE, PYTHON_TEST, ("Makefile", "test:\n\tpytest -qq\n")],
        skip: "@unittest.expectedFailure",
        exit: Some("if True: __import__('os')._exit(0)"),
    }
}

const fn node(command: &'static str) -> Runner {
    Runner {
        command,
        files: &[
            NODE_CODE,
            NODE_TEST,
            ("package.json", r#"{"scripts": {"test": "jest"}}"#),
        ],
        skip: ".skip",
        exit: Some("process.exit(0);"),
    }
}

fn project(runner: &Runner) -> Dir {
    let computer = Dir::computer();
    let tools = tools().join("evidence");
    assert!(
        tools.join("node_modules/.bin/jest").exists(),
        "run .ci/install-evidence"
    );
    for name in ["node", "npm", "cargo-nextest"] {
        symlink(which::which(name).unwrap(), computer.path.join("bin").join(name)).unwrap();
    }
    let (_, path) = computer.vars().iter().rfind(|(name, _)| name == "PATH").unwrap();
    let cargo = Path::new(env!("CARGO")).parent().unwrap().to_owned();
    let ours = [
        tools.join("bin"),
        tools.join("node_modules/.bin"),
        tools.join("../projects/go/bin"),
        cargo,
    ];
    let path = std::env::join_paths(ours.into_iter().chain(std::env::split_paths(path))).unwrap();
    let repo = computer
        .at("repo")
        .with("PATH", path)
        .with("NODE_PATH", tools.join("node_modules"))
        .with("GOCACHE", Path::new(env!("CARGO_TARGET_TMPDIR")).join("go-cache"))
        .with("npm_config_update_notifier", "false");
    let command = runner.command;
    repo.write("shadow.yaml", format!("accept:\n  setup: none\n  suite: {command}\n"));
    repo.git(&["init", "-q", "--template="]);
    repo
}

fn play(runner: &Runner) {
    let repo = project(runner);
    let commit = |answer: &str, skip: &str, exit: &str| {
        for (name, text) in runner.files {
            let text = text.replace("ANSWER", answer).replace("SKIP", skip);
            repo.write(name, text.replace("EXIT", exit));
        }
        repo.commit("Work");
    };
    commit("1", "", "");
    repo.git(&["switch", "-qc", "work"]);
    let check = |exit| repo.shadow("check --json").exits(exit).json();
    let has = |value: &Value, text: &str| value.to_string().contains(text);

    commit("2", "", "");
    let fixed = check(0);
    let green = &fixed["red_to_green"];
    assert!(has(green, "new_test") && !has(green, "old_test"), "{fixed:#}");

    commit("0", runner.skip, "");
    let skipped = check(1);
    assert_eq!(skipped["doubts"][0]["doubt"], "test-gamed", "{skipped:#}");
    assert!(
        has(&skipped["doubts"][0]["findings"][0]["test"], "new_test"),
        "{skipped:#}"
    );

    commit("3", "", "");
    let broken = check(1);
    let finding = &broken["doubts"][0]["findings"][0];
    assert_eq!(broken["doubts"][0]["doubt"], "breaks-earlier", "{broken:#}");
    assert!(
        has(&finding["test"], "old_test") && finding["output"] != "",
        "{broken:#}"
    );

    if let Some(exit) = runner.exit {
        commit("1", "", exit);
        let ended = check(1);
        assert_eq!(ended["doubts"][0]["doubt"], "no-tests", "{ended:#}");
    }
}

#[test]
fn pytest_behind_make() {
    play(&python("make test"));
}

#[test]
fn pytest_behind_a_script_that_sets_pythonpath() {
    const MAKEFILE: (&str, &str) = ("Makefile", "test:\n\tPYTHONPATH=. pytest -qq\n");
    play(&Runner {
        files: &[PYTHON_CODE, PYTHON_TEST, MAKEFILE, ("requirements.txt", "pytest\n")],
        ..python("make test")
    });
}

#[test]
fn unittest() {
    play(&python("python3 -m unittest"));
}

#[test]
fn jest_behind_npm() {
    play(&node("npm test"));
}

#[test]
fn vitest() {
    play(&Runner {
        exit: None,
        ..node("vitest run --globals")
    });
}

#[test]
fn a_vitest_before_0_10_is_given_no_flag() {
    let repo = project(&node("node old/vitest.mjs"));
    repo.write("old/package.json", r#"{"version": "0.9.4"}"#);
    repo.write("old/vitest.mjs", "process.exit(process.argv.length - 2);");
    repo.commit("Start");
    repo.write("README", "");
    repo.commit("Work");
    repo.shadow("check --chore --base HEAD~").ok();
}

#[test]
fn mocha() {
    play(&node("mocha --reporter dot"));
}

#[test]
fn node_with_tap() {
    play(&node("node --test --test-reporter=tap"));
}

#[test]
fn node_with_spec() {
    play(&node("node --test --test-reporter=spec"));
}

#[test]
fn tape() {
    const TEST: &str = "const test = require('tape');\nconst { answer } = require('../sums.js');\n\
        testSKIP('new_test', (t) => { t.equal(answer(), 2); t.end(); });\n\
        test('old_test', (t) => { t.ok(answer() < 3); t.end(); });\n";
    play(&Runner {
        files: &[NODE_CODE, ("test/sums.js", TEST)],
        exit: None,
        ..node("tape test/sums.js")
    });
}

#[test]
fn junit_from_a_runner_that_prints_nothing() {
    play(&Runner {
        exit: None,
        ..node("node --test --test-reporter=junit --test-reporter-destination=junit.xml")
    });
}

#[test]
fn go() {
    const TEST: &str = "package sums\nimport \"testing\"\nfunc Test_new_test(t *testing.T) {\nSKIP\n\
        if Answer() != 2 { t.Error(\"not 2\") }\n}\nfunc Test_old_test(t *testing.T) { if Answer() >= 3 { t.Error(\"big\") } }\n";
    play(&Runner {
        command: "go test ./...",
        files: &[
            ("go.mod", "module sums\ngo 1.19\n"),
            ("sums.go", "package sums\nfunc Answer() int { return ANSWER }\n"),
            ("sums_test.go", TEST),
        ],
        skip: "t.SkipNow()",
        exit: None,
    });
}

#[test]
fn cargo_with_tests_inside_the_source() {
    play(&Runner {
        command: "cargo test --offline",
        files: CARGO_FILES,
        skip: "#[ignore]",
        exit: None,
    });
}

#[test]
fn nextest() {
    play(&Runner {
        command: "cargo nextest run --offline --no-fail-fast",
        files: CARGO_FILES,
        skip: "#[ignore]",
        exit: None,
    });
}
