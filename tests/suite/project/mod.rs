//! A project that is known by its files: its set-up, its suite and its environment. A script plays npm.

mod detection;
mod isolation;
mod rehearsal;
mod setups;

use crate::support::{Dir, id, plan_of, row};

const PACKAGE: &str = r#"{"scripts": {"test": "sh tests/all.sh"}}"#;

/// `npm ci` installs the lock file's text as `node_modules/dep`, and a program `dep`. `npm test` runs `tests/*.sh`.
fn npm_project(rows: impl IntoIterator<Item = impl AsRef<str>>) -> Dir {
    let repo = Dir::repo(plan_of(rows));
    let log = repo.root().path.join("npm.log");
    repo.root().script(
        "bin/npm",
        &format!(
            r#"echo "$1" >> '{}'
case $1 in
ci) mkdir -p node_modules/.bin && cp package-lock.json node_modules/dep && ln -s /bin/cat node_modules/.bin/dep;;
test) for test in tests/*.sh; do sh "$test" || {{ echo "$test failed"; exit 1; }}; done;;
esac"#,
            log.display()
        ),
    );
    repo.write("package.json", PACKAGE);
    repo.write("package-lock.json", "one\n");
    repo.write("tests/dep.sh", "cmp package-lock.json node_modules/dep\n");
    repo.write("tests/old.sh", "test -f old.txt\n");
    repo.write("old.txt", "");
    repo.commit("Start the project");
    repo
}

fn plain_rows(n: usize) -> impl Iterator<Item = String> {
    (0..n).map(row)
}

/// How often npm was run with this command.
fn npm_runs(repo: &Dir, command: &str) -> usize {
    let log = std::fs::read_to_string(repo.root().path.join("npm.log")).unwrap_or_default();
    log.lines().filter(|line| *line == command).count()
}

fn set(repo: &Dir, settings: &str) {
    repo.write("shadow.yaml", settings);
    repo.commit("Change the settings");
}

/// Claims row `n`, and writes the file that proves it. The caller commits.
fn start(repo: &Dir, n: usize) {
    repo.shadow(&format!("throw {} --by a", id(n))).ok();
    repo.write(&format!("{}.txt", id(n)), "");
}
