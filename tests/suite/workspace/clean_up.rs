//! Clean-up removes only what is committed, or can be made again.

use super::{folder_after, rows_with, throw};
use crate::agents::stand_in::{DO_THE_ROW, StandIn};
use crate::support::Dir;

const IGNORED: &str = "lib/\nout/\n.env\nnode_modules/\n.claude/\n";
const SETTINGS: &str = "accept:\n  copy: .env\n  setup: sh -c 'mkdir -p out; touch out/made'\n";

fn project() -> Dir {
    let repo = rows_with(
        2,
        &[(".gitignore", IGNORED), ("shadow.yaml", SETTINGS), ("config", "shared")],
    );
    repo.write(".env", "KEY=1");
    repo
}

/// Finishes the first row, does `before_clean_up` in its worktree, and claims the next. Gives that worktree, and what the
/// claim said.
fn clean_up_after(before_clean_up: impl FnOnce(&Dir)) -> (Dir, String) {
    let repo = project();
    let work = throw(&repo, "0000", "a");
    work.work("0000.txt");
    work.shadow("accept --merge").ok();
    before_clean_up(&work);
    (work, repo.shadow("throw 0001 --by a --worktree").ok().stderr)
}

#[test]
fn what_set_up_or_a_build_made_goes_without_a_word() {
    let (work, said) = clean_up_after(|work| {
        work.write("node_modules/a/index.js", "");
        work.write("lib/CACHEDIR.TAG", "");
    });
    assert!(!work.has("") && !said.contains("kept"), "{said}");
}

#[test]
fn a_seats_ignored_files_are_kept_and_named_once_its_row_has_landed() {
    let files = ["src/lib/x.py", "out/mine", "out/made", ".env"];
    let (work, said) = clean_up_after(|work| files.iter().for_each(|file| drop(work.write(file, "mine"))));
    assert!(!work.has("") && said.contains("src/lib/"), "{said}");
    let kept = folder_after(&work, "kept in ", &said);
    assert_eq!(files.map(|file| kept.read(file)), ["mine"; 4]);
}

#[test]
fn a_returned_rows_ignored_file_stays_where_it_is_through_any_number_of_owners() {
    let repo = project();
    for _ in 0..2 {
        let work = throw(&repo, "0000", "a");
        if !work.has("src/lib/x.py") {
            assert_eq!(repo.shadow("log").stdout.matches("return").count(), 0);
            work.write("src/lib/x.py", "mine");
        }
        work.shadow("return").ok();
        throw(&repo, "0001", "a").shadow("return").ok();
        assert_eq!(work.read("src/lib/x.py"), "mine");
    }
}

#[test]
fn a_worktree_stays_for_what_git_status_does_not_show() {
    let hide = |work: &Dir, flag| {
        work.git(&["update-index", flag, "config"]);
        work.write("config", "mine");
    };
    let nest = |work: &Dir, folder: &str| {
        work.git(&["worktree", "add", "-q", "--detach", folder]);
        work.write(&format!("{folder}/config"), "mine");
    };
    let (work, _) = clean_up_after(|work| hide(work, "--assume-unchanged"));
    assert_eq!(work.read("config"), "mine");
    let (work, _) = clean_up_after(|work| hide(work, "--skip-worktree"));
    assert_eq!(work.read("config"), "mine");
    for folder in ["lib/other", "node_modules/other"] {
        let (work, _) = clean_up_after(|work| nest(work, folder));
        assert_eq!(work.at(folder).git(&["status", "-s"]), " M config");
    }
}

#[test]
fn an_engines_ignored_files_are_kept_and_named_when_its_row_lands() {
    let repo = project();
    let body = format!(
        "test ! -e src/lib && test $(cat .env) = KEY=1 || exit 7
mkdir -p src/lib .claude/.cc-writes; echo $row | tee src/lib/x.py > .env; touch .claude/.cc-writes/a; {DO_THE_ROW}; say Done."
    );
    StandIn::new(&repo, "claude", &body);
    let ran = repo.shadow("run").ok().prints("src/lib/").omits(".claude");
    assert!(!ran.stdout.contains("out/"), "{}", ran.stdout);
    let kept = folder_after(&repo, "the ignored files, in ", &ran.stdout);
    assert_eq!([kept.read("src/lib/x.py"), kept.read(".env")], ["0000\n"; 2]);
}

#[test]
fn an_engines_edit_that_git_was_told_to_overlook_lands() {
    let repo = project();
    let body = format!("git update-index --assume-unchanged config; echo $row > config; {DO_THE_ROW}; say Done.");
    StandIn::new(&repo, "claude", &body);
    repo.shadow("run 0000").ok();
    assert_eq!(repo.read("config"), "0000\n");
}

#[test]
fn a_file_that_git_would_convert_is_not_work_until_it_is_changed() {
    for attributes in ["*.bat text\n", "*.bat text eol=crlf\n"] {
        let repo = rows_with(1, &[("a.bat", "one\r\ntwo\n"), ("b.bat", "one\r\n")]);
        repo.write(".gitattributes", attributes);
        repo.git(&["add", ".gitattributes"]);
        repo.git(&["commit", "-qm", "Add attributes"]);
        StandIn::new(&repo, "claude", "touch a.bat b.bat; say Done.");
        repo.shadow("run").exits(1).omits("kept: the branch");

        StandIn::new(&repo, "claude", "touch a.bat; echo one > b.bat; say Done.");
        repo.shadow("run 0000").exits(1);
        assert_eq!(repo.git(&["diff", "--name-only", "main", "shadow-run/0000"]), "b.bat");
    }
}

#[test]
fn a_seats_worktree_is_outside_the_users_and_has_its_sparse_cone() {
    let repo = rows_with(1, &[("web/a", "a"), ("huge/b", "b")]);
    repo.git(&["sparse-checkout", "set", "web"]);
    let work = throw(&repo, "0000", "a");
    assert!(!work.path.starts_with(&repo.path));
    assert!(work.has("web/a") && !work.has("huge"));
    assert_eq!(work.git(&["status", "-s"]), "");
    work.work("0000.txt");
    work.shadow("accept --merge").ok();
    assert_eq!(repo.git(&["show", "main:huge/b"]), "b");
}

#[test]
fn a_worktree_that_was_deleted_by_hand_is_made_again_from_its_branch() {
    let repo = project();
    // Git must find another name for the record of the seat's.
    repo.git(&["worktree", "add", "-q", "../row-0000"]);
    let work = throw(&repo, "0000", "a");
    work.work("half.txt");
    work.shadow("return").ok();
    std::fs::remove_dir_all(&work.path).unwrap();
    assert!(throw(&repo, "0000", "b").has("half.txt"));
    assert_eq!(repo.at("../row-0000").git(&["status", "-sb"]), "## row-0000");
}

#[test]
fn cancel_keeps_the_notes_that_no_commit_has() {
    let repo = rows_with(2, &[("a", "")]);
    let add_note = |note: &str| {
        repo.write(
            "PLAN.md",
            repo.read("PLAN.md")
                .replace("0000.txt\n", &format!("0000.txt\n{note}\n")),
        )
    };
    add_note("  - an old note");
    repo.commit("Add a note");
    add_note("  - try the heap\n  - 2026-01-01T00:00:00Z ~0001 PROOF true -> pass");
    repo.shadow("cancel 0000 --why unwanted").ok();
    let plan = repo.read("PLAN.md");
    assert!(
        plan.contains("why: unwanted\n  > - try the heap\n") && !plan.contains("old note"),
        "{plan}"
    );
    repo.shadow("lint").ok();
}
