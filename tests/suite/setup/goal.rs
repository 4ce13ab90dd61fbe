//! `goal`.

use std::os::unix::fs::symlink;

use super::{files, killed_everywhere};
use crate::support::{Dir, PLAN};

const BEGIN: &str = "<!-- git shadow goal: begin -->";

#[test]
fn the_commands_that_it_teaches_work_in_its_order() {
    let repo = Dir::repo(PLAN);
    repo.only_warn();
    repo.write("rank.txt", "");
    repo.commit("Do the work");
    let goal = repo.root().shadow("goal").ok().stdout;
    let mut taught: Vec<_> = goal
        .split('`')
        .filter_map(|code| code.strip_prefix("git shadow "))
        .collect();
    // `amp` and `return` are for a seat that holds a row.
    taught.swap(1, 2);
    taught.splice(4..4, ["throw ID --by SEAT"]);
    for (step, command) in taught.into_iter().enumerate() {
        repo.shadow(&command.replace(" ID", if step < 4 { " bb22" } else { " cc33" }))
            .ok();
    }
    assert!(repo.read("PLAN.md").contains("[completed] queries rank"));
}

#[test]
fn the_rest_of_the_file_is_untouched() {
    let saved: [&[u8]; 5] = [
        b"# Ours\n",
        b"# Ours",
        b"\xef\xbb\xbf# Ours\r\n\r\nmore\r\n",
        b"caf\xe9\n\n\n",
        b"",
    ];
    for bytes in saved {
        let repo = Dir::repo(PLAN);
        let path = repo.write("CLAUDE.md", bytes);
        repo.shadow("goal --install").ok().prints("CLAUDE.md");
        let installed = std::fs::read(&path).unwrap();
        assert!(installed.starts_with(bytes) && !repo.has("AGENTS.md"));
        assert_eq!(
            String::from_utf8_lossy(&installed).contains("ready.\r\n"),
            bytes.contains(&b'\r')
        );
        repo.shadow("goal --install").ok().prints("already");
        repo.shadow("goal --remove").ok().prints("Removed");
        assert_eq!(std::fs::read(&path).unwrap(), bytes);
    }
}

#[test]
fn an_old_block_is_replaced_where_it_stands() {
    let repo = Dir::repo(PLAN);
    repo.write("AGENTS.md", "# Ours\n");
    repo.write(
        "CLAUDE.md",
        format!("above\n{BEGIN}\nold words\n<!-- git shadow goal: end -->\nbelow\n"),
    );
    repo.shadow("goal --install").ok();
    let text = repo.read("CLAUDE.md");
    assert!(
        text.starts_with("above\n") && text.ends_with("-->\nbelow\n") && !text.contains("old words"),
        "{text}"
    );
    assert_eq!(repo.read("AGENTS.md"), "# Ours\n");
    repo.shadow("goal --remove").ok();
    assert_eq!(repo.read("CLAUDE.md"), "above\nbelow\n");
}

#[test]
fn a_file_that_it_made_goes_again() {
    let repo = Dir::repo(PLAN);
    repo.write("deep/keep", "");
    let before = files(&repo);
    for (name, path) in [("", "AGENTS.md"), ("rules.md", "deep/rules.md")] {
        assert_eq!(
            repo.at("deep")
                .shadow(&format!("goal --json --install {name}"))
                .ok()
                .json()["files"][0]["file"],
            path
        );
        assert!(repo.read(path).starts_with(BEGIN));
        repo.at("deep").shadow(&format!("goal --remove {name}")).ok();
        repo.at("deep")
            .shadow(&format!("goal --remove {name}"))
            .ok()
            .prints("not installed");
        assert_eq!(files(&repo), before);
    }
}

#[test]
fn a_link_is_followed_only_inside_the_repository() {
    let repo = Dir::repo(PLAN);
    repo.write("CLAUDE.md", "# Ours\n");
    symlink("CLAUDE.md", repo.path.join("AGENTS.md")).unwrap();
    repo.shadow("goal --install").ok();
    assert!(repo.path.join("AGENTS.md").is_symlink() && repo.read("CLAUDE.md").matches(BEGIN).count() == 1);

    let repo = Dir::repo(PLAN);
    symlink("../home/.gitconfig", repo.path.join("AGENTS.md")).unwrap();
    let before = files(&repo.root());
    repo.shadow("goal --install").exits(1).says("outside the repository");
    assert_eq!(files(&repo.root()), before);
}

#[test]
fn bad_input_changes_nothing() {
    for (bytes, code, cause) in [
        (format!("{BEGIN}\nmine\n").into_bytes(), 1, "goal: end"),
        (b"\xff\xfea\0".to_vec(), 2, "UTF-16"),
    ] {
        let repo = Dir::repo(PLAN);
        repo.write("AGENTS.md", bytes);
        let before = files(&repo);
        for line in ["goal --install", "goal --remove"] {
            repo.shadow(line).exits(code).says(cause);
            assert_eq!(files(&repo), before);
        }
    }
    Dir::repo(PLAN)
        .shadow("goal --install .git")
        .exits(2)
        .says("cannot read");
}

#[test]
#[cfg_attr(not(debug_assertions), ignore = "needs a debug build")]
fn a_kill_leaves_the_file_whole() {
    let prepare = || {
        let repo = Dir::repo(PLAN);
        repo.write("AGENTS.md", "# Ours\n");
        repo
    };
    killed_everywhere(prepare, "goal --install", |repo| {
        assert_eq!(repo.read("AGENTS.md"), "# Ours\n");
        repo.shadow("goal --install").ok();
        assert_eq!(repo.git(&["status", "--porcelain"]), "?? AGENTS.md");
    });
}
