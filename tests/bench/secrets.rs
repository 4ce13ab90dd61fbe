//! What the search for secrets adds to a landing.

use std::time::Instant;

use crate::measure::{Table, git, medians, time};
use crate::support::{Dir, plan_of, row};

const FILES: usize = 50;
const LINES_IN_EACH: usize = 200;

pub fn secrets(table: &mut Table) {
    let repo = Dir::repo(plan_of([row(0), row(1)]));
    repo.write(".gitignore", ".env\n");
    repo.write("shadow.yaml", "accept:\n  copy: .env\n");
    let values: String = (0..20)
        .map(|n| format!("SERVICE_{n}_TOKEN=value-number-{n}\n"))
        .collect();
    repo.write(".env", values);
    repo.commit("Add the settings");
    let large = work(&repo, "0000", LINES_IN_EACH);
    let small = work(&repo, "0001", 0);

    // Both are refused for `.envrc` as soon as the search is over, so they differ only in what is searched.
    let refusal = |tree: &Dir| {
        let started = Instant::now();
        tree.shadow("accept --merge").exits(1).says("will run by itself");
        started.elapsed()
    };
    // That difference lacks the one git that any search starts.
    let listing = || time(git(&small, &["rev-list", "--objects", "main..HEAD"]));
    let search = |_| (refusal(&large) + listing()).saturating_sub(refusal(&small));
    table.ratio(
        "The search for secrets in a patch of 10,000 lines, with 20 known values",
        "`git diff`",
        medians(41, search, |_| time(git(&large, &["diff", "main", "HEAD"]))),
        2.0,
    );
}

/// A row's worktree, with a commit that adds this many lines to each file.
fn work(repo: &Dir, row: &str, lines: usize) -> Dir {
    let thrown = repo.shadow(&format!("throw {row} --by seat-{row}a --worktree --json"));
    let tree = repo.at(thrown.ok().json()["worktree"].as_str().unwrap());
    for file in (0..FILES).filter(|_| lines > 0) {
        let line = |n| format!("    let item_{n} = Batch::from_parts(API_BASE, {file}, &rows[{n}..]);\n");
        tree.write(&format!("src/{file}.rs"), (0..lines).map(line).collect::<String>());
    }
    tree.write(".envrc", "");
    tree.commit("Work");
    tree
}
