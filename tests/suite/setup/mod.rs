//! The packet, set-up, views and help.

mod capabilities;
mod demo;
mod doctor;
mod first_day;
mod goal;
mod help;
mod hooks;
mod init;
mod packet;
mod views;

use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::support::{Dir, PLAN, Run};

/// A plan with one blocking finding, NEEDS-DANGLE.
fn broken() -> String {
    PLAN.replace("needs: ~aa11", "needs: ~zz99")
}

/// Every file below the folder: its mode, and its bytes or what it links to.
fn files(dir: &Dir) -> BTreeMap<PathBuf, (u32, String)> {
    fn walk(path: &Path, found: &mut Vec<PathBuf>) {
        match path.symlink_metadata() {
            Ok(entry) if entry.is_dir() => path
                .read_dir()
                .unwrap()
                .for_each(|entry| walk(&entry.unwrap().path(), found)),
            Ok(_) => found.push(path.to_owned()),
            Err(_) => {}
        }
    }
    let mut found = Vec::new();
    walk(&dir.path, &mut found);
    let describe = |path: PathBuf| {
        let bytes = path.read_link().map_or_else(
            |_| std::fs::read(&path).unwrap().escape_ascii().to_string(),
            |to| format!("-> {to:?}"),
        );
        (
            path.strip_prefix(&dir.path).unwrap().to_owned(),
            (path.symlink_metadata().unwrap().permissions().mode(), bytes),
        )
    };
    found.into_iter().map(describe).collect()
}

/// Kills `line` at each fault point in turn, in a folder that `prepare` makes, and hands that to `check`.
fn killed_everywhere(prepare: impl Fn() -> Dir, line: &str, check: impl Fn(&Dir)) {
    for point in 1.. {
        let dir = prepare();
        let run: Run = dir.with("SHADOW_TEST_KILL", point.to_string()).shadow(line);
        if run.code.is_some() {
            run.ok();
            return assert!(point > 1, "`{line}` has no fault point");
        }
        check(&dir);
    }
}

/// Takes the program off the computer's PATH.
fn hide_program(dir: &Dir) {
    std::fs::remove_file(dir.root().path.join("bin/git-shadow")).unwrap();
}
