//! `init` and `init --uninstall`.

use super::{broken, files, hide_program, killed_everywhere};
use crate::support::{Dir, PLAN, Run};

fn with_remote() -> Dir {
    let repo = Dir::repo(PLAN);
    repo.add_remote();
    repo
}

fn states(run: &Run) -> Vec<String> {
    let steps = run.json()["steps"].as_array().unwrap().clone();
    steps
        .iter()
        .map(|step| format!("{} {}", step["name"].as_str().unwrap(), step["state"].as_str().unwrap()))
        .collect()
}

#[test]
fn a_new_repository_works_with_no_other_set_up() {
    let computer = Dir::computer();
    computer.git(&["init", "-q", "My App"]);
    let repo = computer.at("My App");
    repo.git(&["shadow", "init"]);
    assert!(repo.read("PLAN.md").contains("- Project: my-app\n"));
    repo.shadow("lint").ok().prints("clean");
    repo.shadow("add 'it builds'").ok();
    repo.shadow("throw --next --by a").ok();
    repo.shadow("amp --by a").ok().prints("main@unborn +UNCOMMITTED");
    computer.shadow("status").ok().prints("my-app");
    repo.commit("Start");
    repo.write("PLAN.md", broken());
    repo.try_git(&["commit", "-am", "Break"]).exits(1).says("NEEDS-DANGLE");
}

#[test]
fn it_is_idempotent_and_uninstall_leaves_no_trace() {
    let repo = with_remote();
    repo.write(".git/info/attributes", "*.png binary\r\n*.md text");
    let before = files(&repo.root());
    let added = [
        "plan present",
        "pre-commit added",
        "pre-push added",
        "refspec added",
        "merge-driver added",
        "pointer added",
        "project absent",
    ];
    assert_eq!(states(&repo.shadow("init --json").ok()), added);
    let installed = files(&repo.root());
    assert_eq!(
        states(&repo.shadow("init --json").ok()),
        added.map(|step| step.replace("added", "present"))
    );
    assert_eq!(files(&repo.root()), installed);
    repo.shadow("init --uninstall").ok().prints("removed");
    assert_eq!(files(&repo.root()), before);
    repo.shadow("init --uninstall").ok().omits("removed");
}

#[test]
fn a_sha256_repository_and_a_submodule_are_set_up_too() {
    let outer = Dir::repo(PLAN);
    let inner = outer.new_repo("inner", &[], PLAN);
    outer.git(&[
        "-c",
        "protocol.file.allow=always",
        "submodule",
        "-q",
        "add",
        inner.text(),
        "sub",
    ]);
    for repo in [
        outer.new_repo("sha", &["--object-format=sha256"], PLAN),
        outer.at("sub"),
    ] {
        repo.shadow("init").ok();
        repo.shadow("doctor").ok();
        repo.write("PLAN.md", broken());
        repo.try_git(&["commit", "-am", "Break"]).exits(1).says("NEEDS-DANGLE");
    }
    assert!(!outer.has(".git/hooks"));
}

#[test]
fn uninstall_keeps_the_plan_and_the_claims() {
    let repo = with_remote();
    repo.shadow("init").ok();
    repo.shadow("throw bb22 --by a --offline").ok();
    repo.write("shadow.yaml", "broken: [");
    repo.shadow("init --uninstall").ok();
    repo.write("shadow.yaml", "");
    repo.shadow("amp --by a").ok().prints("~bb22");
}

#[test]
fn a_plain_fetch_brings_claims_under_either_prefix() {
    let repo = Dir::repo(PLAN);
    let other = repo.add_remote().clone_to("other");
    for (settings, row) in [("", "bb22"), ("remote-prefix: refs/heads/shadow-board\n", "cc33")] {
        for clone in [&repo, &other] {
            clone.write("shadow.yaml", settings);
            clone.shadow("init").ok();
        }
        other.shadow(&format!("throw {row} --by far-{row}")).ok();
        repo.git(&["fetch", "-q"]);
        repo.shadow("status").ok().prints(&format!("far-{row}"));
        assert_eq!(
            repo.git(&["config", "--get-all", "remote.origin.fetch"])
                .lines()
                .count(),
            2
        );
    }
}

#[test]
fn a_local_or_unclear_board_gets_no_refspec() {
    let repo = with_remote();
    repo.git(&["config", "shadow.remote", "none"]);
    repo.shadow("init").ok().prints("skipped  refspec");
    repo.git(&["config", "shadow.remote", "gone"]);
    repo.shadow("init")
        .ok()
        .prints("manual   refspec")
        .prints("git config shadow.remote NAME");
    assert!(!repo.read(".git/config").contains("refs/shadow"));
}

/// Two branches that each change a neighbouring row, which git's text merge cannot join.
fn diverged(path: &str) -> Dir {
    let repo = Dir::repo(PLAN.replace("- Mode: ship", "- Mode: ship\n- Plans: plans/*.md"));
    repo.write(path, PLAN);
    repo.commit("Add another plan");
    repo.shadow("init").ok();
    repo.git(&["branch", "side"]);
    for (branch, row) in [("side", "queries rank"), ("main", "results page")] {
        repo.git(&["switch", "-q", branch]);
        repo.write(
            path,
            PLAN.replace(&format!("[pending] {row}"), &format!("[in_progress] {row}")),
        );
        repo.commit("Start a row");
    }
    repo
}

#[test]
fn the_driver_serves_merge_rebase_and_cherry_pick() {
    for (verb, path) in [
        ("merge", "PLAN.md"),
        ("rebase", "app/PLAN.md"),
        ("cherry-pick", "plans/it's \"é\" [1].md"),
    ] {
        let repo = diverged(path);
        repo.git(&[verb, "side"]);
        assert_eq!(repo.read(path).matches("[in_progress]").count(), 2, "{verb}");
    }
}

#[test]
fn without_the_program_git_merges_as_text() {
    let repo = diverged("PLAN.md");
    hide_program(&repo);
    repo.try_git(&["merge", "side"]).exits(1).prints("CONFLICT");
    assert!(repo.read("PLAN.md").contains("<<<<<<< ours"));
    repo.git(&["merge", "--abort"]);

    repo.git(&["switch", "-q", "-c", "far", "main~"]);
    repo.write("PLAN.md", repo.read("PLAN.md").replace("# Lantern", "# Torch"));
    repo.commit("Rename");
    repo.git(&["merge", "-q", "main"]);
    assert!(repo.read("PLAN.md").contains("# Torch") && repo.read("PLAN.md").contains("[in_progress]"));
}

#[test]
fn a_plan_is_written_only_where_a_plan_is_wanted() {
    let repo = Dir::repo(PLAN);
    repo.write("app/keep", "");
    repo.git(&["mv", "PLAN.md", "app"]);
    repo.shadow("init").ok().prints("app/PLAN.md, with 4 rows");
    assert!(!repo.has("PLAN.md"));
    repo.shadow("init --plan web/PLAN.md")
        .ok()
        .prints("web/PLAN.md, with no rows");
    repo.write("PLAN.md", broken());
    repo.shadow("init")
        .ok()
        .prints("does not read clean")
        .prints("git shadow lint");
    assert_eq!(repo.read("PLAN.md"), broken());
}

#[test]
fn bad_input_changes_nothing() {
    Dir::computer()
        .shadow("init")
        .exits(2)
        .says("not in a git repository")
        .says("git init");
    let cases: [(&str, &[u8], i32, &str); 3] = [
        ("shadow.yaml", b"laese: 2h\n", 2, "`lease`"),
        ("PLAN.md", b"\xff\xfe#\0 \0", 2, "UTF-16"),
        (
            ".git/info/attributes",
            b"# >>> git shadow >>>\nmine\n",
            1,
            "# <<< git shadow <<<",
        ),
    ];
    for (path, bytes, code, cause) in cases {
        let repo = with_remote();
        repo.write(path, bytes);
        let before = files(&repo.root());
        repo.shadow("init").exits(code).says(cause).says("next:");
        assert_eq!(files(&repo.root()), before);
    }
}

#[test]
fn an_unwritable_state_folder_is_no_failure() {
    let repo = Dir::repo(PLAN);
    repo.with("XDG_STATE_HOME", repo.path.join("PLAN.md"))
        .shadow("init")
        .ok()
        .prints("skipped  pointer");
}

#[test]
fn many_at_once_install_everything_once() {
    let repo = with_remote();
    for run in Run::race((0..8).map(|_| repo.shadow_command("init"))) {
        run.ok();
    }
    for path in [".git/config", ".git/info/attributes", ".git/hooks/pre-commit"] {
        let text = repo.read(path);
        assert_eq!(
            text.matches("refs/shadow/remotes").count() + text.matches(">>> git shadow").count(),
            1,
            "{text}"
        );
    }
}

#[test]
#[cfg_attr(not(debug_assertions), ignore = "needs a debug build")]
fn after_a_kill_git_works_and_the_same_command_finishes() {
    let prepare = |first: &str| {
        let repo = Dir::repo(PLAN);
        repo.git(&["remote", "add", "origin", "../remote.git"]);
        repo.git(&["rm", "-q", "PLAN.md"]);
        repo.shadow(first).ok();
        repo
    };
    let set_up = |repo: &Dir| {
        let mut all = files(repo);
        all.retain(|path, _| {
            !["objects", "refs", "logs", "index"]
                .iter()
                .any(|part| path.starts_with(format!(".git/{part}")))
        });
        all
    };
    for (first, killed) in [("hooks status", "init"), ("init", "init --uninstall")] {
        let whole = prepare(first);
        whole.shadow(killed).ok();
        killed_everywhere(
            || prepare(first),
            killed,
            |repo| {
                repo.git(&["hook", "run", "--ignore-missing", "pre-commit"]);
                repo.shadow(killed).ok();
                assert_eq!(set_up(repo), set_up(&whole));
            },
        );
    }
}
