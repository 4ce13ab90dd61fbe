//! Claims, sync and accept, with real processes.

mod accept;
mod claims;
mod computer;
mod crashes;
mod drain;
mod faults;
mod land;
mod model;
mod paths;
mod pointer;
mod private;
mod records;
mod repositories;
mod status;
mod sync;

use crate::support::Dir;

/// The ref of a journal of the root plan.
pub fn journal(slot: &str) -> String {
    format!("refs/shadow/board/{}/{slot}", &blake3::hash(b"PLAN.md").to_hex()[..12])
}

/// The same folder with the clock at this time of one day.
fn at(dir: &Dir, time: &str) -> Dir {
    dir.with("SHADOW_TEST_NOW", format!("2026-12-02T{time}Z"))
}

/// Changes the plan by hand, without committing.
#[track_caller]
fn edit(repo: &Dir, from: &str, to: &str) {
    let plan = repo.read("PLAN.md");
    assert!(plan.contains(from), "{from:?} is not in\n{plan}");
    repo.write("PLAN.md", plan.replacen(from, to, 1));
}

/// Puts a `git` on the PATH that runs `script` first. `$REAL` is the real one.
pub fn wrap_git(dir: &Dir, script: &str) -> Dir {
    let root = dir.root();
    let real = root.path.join("bin/git").canonicalize().unwrap();
    let folder = tempfile::tempdir_in(&root.path).unwrap().keep();
    dir.at(&folder).script(
        "git",
        &format!("REAL={}\n{script}\nexec \"$REAL\" \"$@\"", real.display()),
    );
    let (_, path) = dir.vars().iter().rfind(|(name, _)| name == "PATH").unwrap();
    dir.with("PATH", format!("{}:{}", folder.display(), path.display()))
}
