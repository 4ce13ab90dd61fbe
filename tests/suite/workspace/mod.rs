//! A row's branch and folder, whether a seat or a run holds it.

mod clean_up;
mod hand_over;
mod seeded;
mod stored;
mod submodules;
mod warm;

use crate::night::rows;
use crate::support::Dir;

/// Claims a row, and gives its worktree.
#[track_caller]
pub fn throw(repo: &Dir, row: &str, seat: &str) -> Dir {
    let line = format!("throw {row} --by {seat} --worktree --json");
    repo.at(repo.shadow(&line).ok().json()["worktree"].as_str().unwrap())
}

/// `n` rows, and these files committed.
fn rows_with(n: usize, files: &[(&str, &str)]) -> Dir {
    let repo = rows(n);
    for (path, text) in files {
        repo.write(path, text);
    }
    repo.commit("Add files");
    repo
}

/// The folder that a command's output names after these words.
#[track_caller]
fn folder_after(repo: &Dir, words: &str, output: &str) -> Dir {
    let (_, rest) = output
        .split_once(words)
        .unwrap_or_else(|| panic!("no {words:?} in {output}"));
    repo.at(rest.lines().next().unwrap())
}
