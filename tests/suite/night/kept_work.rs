//! Work that did not land is never lost: not to a person's commits, an ignore rule or a move.

use rustix::process::Signal;

use super::{assert_all_landed_once, rows};
use crate::agents::stand_in::{DO_THE_ROW, StandIn, signal};
use crate::support::{Dir, Run, plan_of, row};

/// A run whose engine has written `draft`, and is killed before it ends.
pub fn kill_during_work(repo: &Dir) {
    let claude = StandIn::new(
        repo,
        "claude",
        r#"echo half > draft; echo $$ >> "$log/pids"; sleep 600"#,
    );
    let run = repo.shadow_command("run --by bot").spawn().unwrap();
    claude.pids();
    signal(&run, Signal::KILL);
    Run::wait(run);
    claude.assert_no_process_is_left();
    StandIn::worker(repo);
}

#[test]
fn unsaved_work_is_found_after_the_repository_is_renamed() {
    for has_remote in [false, true] {
        let repo = rows(1);
        has_remote.then(|| repo.add_remote());
        kill_during_work(&repo);
        let renamed = repo.root().at("renamed");
        std::fs::rename(&repo.path, &renamed.path).unwrap();
        renamed.shadow("run --by bot").ok().says("resumed");
        assert_all_landed_once(&renamed, 1);
        assert_eq!(renamed.read("draft"), "half\n");
    }
}

#[test]
fn a_copy_of_the_repository_leaves_the_originals_work_alone() {
    let repo = rows(1);
    kill_during_work(&repo);
    Run::of(repo.root().command("cp").args(["-R", repo.text(), "copy"])).ok();
    repo.root().at("copy").shadow("run --by bot").ok();
    repo.shadow("run --by bot").ok();
    assert_eq!(repo.read("draft"), "half\n");
}

#[test]
fn a_persons_commits_and_plan_edits_land_as_they_are_unless_they_complete_a_row() {
    for ticks in [false, true] {
        let repo = rows(2);
        let claude = StandIn::new(&repo, "claude", "echo try > try; say Done.");
        repo.shadow("run 0000").exits(1);
        repo.git(&["switch", "-q", "shadow-run/0000"]);
        repo.shadow("add 'a later row' --proof 'cmd false' --commit").ok();
        repo.write("0000.txt", "mine");
        if ticks {
            repo.write(
                "PLAN.md",
                repo.read("PLAN.md")
                    .replace("[pending] task number 1", "[completed] task number 1"),
            );
        }
        repo.commit("Mend it");
        let mended = repo.git(&["rev-parse", "HEAD"]);
        repo.git(&["switch", "-q", "main"]);
        repo.shadow("run 0000").exits(ticks.into());
        let holder = if ticks { "shadow-run/0000" } else { "main" };
        repo.git(&["merge-base", "--is-ancestor", &mended, holder]);
        assert_eq!(repo.read("PLAN.md").contains("a later row"), !ticks);
        assert_eq!(claude.calls().len(), 2);
    }
}

#[test]
fn ignored_files_are_named_and_a_failed_rows_are_kept() {
    let repo = Dir::repo(plan_of([
        "- [pending] it works ~aaaa | proof: cmd test -f src/lib/x.py",
    ]));
    repo.write(".gitignore", "lib/\n__pycache__/\n");
    repo.commit("Ignore lib");
    let body = "mkdir -p src/lib __pycache__; echo mine > src/lib/x.py; touch __pycache__/x; say Done.";
    let claude = StandIn::new(&repo, "claude", body);
    repo.shadow("run")
        .exits(1)
        .prints("ignored by git, so left out: src/lib/\n")
        .prints("kept: the ignored files");
    assert!(claude.calls()[1].stdin.contains("cannot land:\n  src/lib/\n"));
    StandIn::new(&repo, "claude", "echo '!src/lib/' >> .gitignore; say Done.");
    repo.shadow("run").ok();
    assert_eq!(repo.read("src/lib/x.py"), "mine\n");
    assert!(
        !repo.root().has("home/.local/state/shadow/worktrees")
            || repo
                .root()
                .path
                .join("home/.local/state/shadow/worktrees")
                .read_dir()
                .unwrap()
                .next()
                .is_none()
    );
}

#[test]
fn a_plan_that_is_a_link_is_guarded_under_both_its_names() {
    for file in ["PLAN.md", "docs/tasks.md"] {
        let repo = rows(0);
        repo.write("docs/tasks.md", plan_of((0..2).map(row)));
        std::fs::remove_file(repo.path.join("PLAN.md")).unwrap();
        std::os::unix::fs::symlink("docs/tasks.md", repo.path.join("PLAN.md")).unwrap();
        repo.commit("Link the plan");
        let body = format!("{DO_THE_ROW}; sed s/pending/completed/ {file} > new; mv new {file}; say Done.");
        StandIn::new(&repo, "claude", &body);
        let ran = repo.shadow("run 0000 --json").exits(1).json();
        assert_eq!(ran["rows"][0]["error"]["code"], "plan-edited", "{file}");
        assert!(repo.path.join("PLAN.md").is_symlink() && !repo.read("PLAN.md").contains("completed"));
    }
}

#[test]
fn kept_work_stays_when_a_seat_that_is_named_like_a_job_completes_the_row_another_way() {
    let repo = rows(2);
    StandIn::new(&repo, "claude", "echo try > try; say Done.");
    repo.shadow("run 0000").exits(1);
    repo.shadow("throw 0000 --by claude-1").ok();
    repo.work("0000.txt");
    repo.shadow("accept 0000 --by claude-1").ok();
    StandIn::worker(&repo);
    repo.shadow("run").ok();
    assert_eq!(repo.git(&["show", "shadow-run/0000:try"]), "try");
}

#[test]
fn a_commit_in_a_submodule_that_is_set_to_be_ignored_stays_in_the_worktree() {
    let repo = rows(1);
    let library = repo.root().new_repo("library", &[], "");
    let allow = "protocol.file.allow=always";
    repo.git(&["-c", allow, "submodule", "add", "-q", library.text(), "library"]);
    repo.git(&["config", "-f", ".gitmodules", "submodule.library.ignore", "all"]);
    repo.commit("Add a library");
    let body = format!(
        r#"{DO_THE_ROW}; pwd > "$log/where"; git -c {allow} submodule -q update --init
cd library; echo mine > mine; git add mine; git -c user.name=A -c user.email=a@example.invalid commit -qm Mine; say Done."#
    );
    StandIn::new(&repo, "claude", &body);
    repo.shadow("run").exits(1);
    let worktree = repo.at(repo.root().read("claude-calls/where").trim());
    assert_eq!(worktree.read("library/mine"), "mine\n");
}
