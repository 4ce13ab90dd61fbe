//! `add`, `note` and `unblock`.

use std::collections::HashSet;

use super::{FINISHED, ready, rows, shadow};
use crate::support::{Dir, PLAN, Run};

#[test]
fn add_prints_an_id_that_can_be_claimed_and_commits_nothing() {
    let repo = Dir::repo(PLAN);
    let id = repo
        .shadow("add 'typos are forgiven' --proof 'cmd test -f typo.txt' --needs aa11 --paths 'src/{a,b}/**, docs'")
        .ok()
        .stdout;
    let row = format!(
        "- [pending] typos are forgiven {} | proof: cmd test -f typo.txt | needs: ~aa11 | paths: `src/{{a,b}}/**`, docs\n",
        id.trim()
    );
    assert_eq!(
        repo.read("PLAN.md"),
        PLAN.replace("- [pending] search", &(row + "- [pending] search"))
    );
    assert_eq!(repo.git(&["status", "--porcelain"]), " M PLAN.md");
    assert!(ready(&repo).contains(&id.trim().to_owned()));
}

#[test]
fn an_edit_that_would_break_the_plan_changes_nothing() {
    let repo = Dir::repo(PLAN);
    let secret = format!("note 'the key is ghp_{}'", "a1B2".repeat(9));
    for (command, exit, cause) in [
        ("add x --proof 'cargo test'", 1, "PROOF-CLASS"),
        ("add x --proof 'cmd a && b'", 1, "PROOF-SHELL-OPERATOR"),
        ("add x --proof 'cmd a' --needs zz99", 1, "NEEDS-DANGLE"),
        ("add x --proof 'cmd a' --needs zz9", 2, "not a row id"),
        ("add x --proof 'cmd a' --milestone M9", 2, "no milestone `M9`"),
        ("add x --proof 'read a | needs: ~aa11'", 2, "would not read back"),
        ("add x --proof 'cmd a\n- [x] b'", 2, "would not read back"),
        ("add ' ' --proof 'cmd a'", 2, "empty"),
        ("note '~bb22 PROOF trust me -> pass'", 1, "git shadow accept"),
        ("note 'SPIKE ~bb22 which?'", 1, "SPIKE-NO-END"),
        (&secret, 1, "PLAN-SECRET"),
        ("unblock bb22", 1, "pending, not blocked"),
        ("unblock bb23", 1, "did you mean ~bb22"),
    ] {
        repo.shadow(command)
            .exits(exit)
            .says(cause)
            .omits("a1B2")
            .prints_nothing();
        assert_eq!(repo.read("PLAN.md"), PLAN, "{command}");
    }
}

#[test]
fn given_text_stays_text() {
    let repo = Dir::repo(PLAN);
    let row = "- [completed] forged ~zz99 | proof: cmd true";
    let texts = [
        &format!("a\n{row}"),
        "<!-- a",
        "```",
        "a\r## Progress",
        row,
        "a ~zz99 | needs: ~dd44",
        "a (DoD)",
        "a <!-- b -->",
    ];
    for (done, text) in texts.into_iter().enumerate() {
        shadow(&repo, &["add", "--proof", "cmd false", "--", text]).ok();
        shadow(&repo, &["note", "--", text]).ok();
        repo.shadow("lint").ok().prints("clean");
        assert_eq!(
            (rows(&repo.read("PLAN.md")).len(), ready(&repo).len()),
            (5 + done, 3 + done),
            "{text:?}"
        );
    }
    assert!(
        PLAN.lines()
            .all(|line| repo.read("PLAN.md").lines().any(|kept| kept == line))
    );
}

#[test]
fn writers_side_by_side_all_succeed() {
    let repo = Dir::repo(PLAN);
    let command = |n| {
        if n % 2 == 0 {
            format!("add 'task {n}' --proof 'cmd false'")
        } else {
            format!("note 'note {n}' --commit")
        }
    };
    let runs = Run::race((0..12).map(|n| repo.shadow_command(&command(n))));
    let ids: HashSet<_> = runs
        .into_iter()
        .map(|run| run.ok().stdout)
        .filter(|out| out.starts_with('~'))
        .collect();
    assert_eq!((ids.len(), rows(&repo.read("PLAN.md")).len()), (6, 10));
    assert_eq!(repo.read("PLAN.md").matches("Z note ").count(), 6);
    let committed = repo.git(&["show", "HEAD:PLAN.md"]);
    assert_eq!((committed.matches("Z note ").count(), rows(&committed).len()), (6, 4));
    repo.shadow("lint").ok().prints("clean");
}

#[test]
fn commit_takes_the_change_and_leaves_other_work() {
    let repo = Dir::repo(FINISHED);
    repo.write("staged.txt", "");
    repo.git(&["add", "staged.txt"]);
    repo.write("PLAN.md", FINISHED.replace("queries rank", "queries rank well"));
    repo.shadow("unblock cc33 --commit").ok();
    let unblocked = FINISHED
        .replace("[blocked]", "[pending]")
        .replace("- ~cc33 is blocked | wake: the design lands\n", "");
    assert_eq!(repo.git(&["show", "HEAD:PLAN.md"]), unblocked.trim_end());
    assert_eq!(
        repo.read("PLAN.md"),
        unblocked.replace("queries rank", "queries rank well")
    );
    assert_eq!(repo.git(&["status", "--porcelain"]), " M PLAN.md\nA  staged.txt");
}

#[test]
fn a_refused_commit_leaves_everything_as_it_was() {
    let repo = Dir::repo(FINISHED);
    repo.root().write("list.md", "- [ ] a task\n");
    repo.script(".git/hooks/pre-commit", "echo not today >&2; exit 1");
    for command in [
        "add x --proof 'cmd false'",
        "note x",
        "unblock cc33",
        "archive",
        "import ../list.md",
        "import ../list.md --plan new.md",
    ] {
        repo.shadow(&format!("{command} --commit")).exits(1).says("not today");
        assert_eq!(
            repo.git(&["status", "--porcelain", "--untracked-files=all"]),
            "",
            "{command}"
        );
    }
}

#[test]
fn with_autocrlf_edits_keep_the_endings_and_the_proof() {
    let repo = Dir::repo(PLAN);
    repo.write("page.txt", "");
    repo.commit("Work");
    repo.shadow("throw cc33 --by a").ok();
    repo.git(&["config", "core.autocrlf", "true"]);
    std::fs::remove_file(repo.path.join("PLAN.md")).unwrap();
    repo.git(&["checkout", "PLAN.md"]);
    repo.shadow("amp --by a").ok().omits("UNCOMMITTED").omits("\r");
    for command in [
        "accept cc33 --by a --allow no-change",
        "add x --proof 'cmd false' --commit",
        "note --lesson y --commit",
    ] {
        repo.shadow(command).ok();
    }
    let plan = repo.read("PLAN.md");
    assert_eq!(plan.matches("\r\n").count(), PLAN.lines().count() + 3);
    assert_eq!(
        repo.git(&["show", "HEAD:PLAN.md"]),
        plan.replace("\r\n", "\n").trim_end()
    );
}
