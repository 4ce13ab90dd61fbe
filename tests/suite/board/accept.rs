//! Only a passing proof closes a row.

use super::{at, edit};
use crate::support::team::Team;
use crate::support::{Dir, PLAN, Run, eventually, id, is_running, plan_of, row};

/// A repository whose one row, `~aaaa`, has this proof and is held by `a`.
fn proving(proof: &str) -> Dir {
    let repo = Dir::repo(plan_of([format!("- [pending] it works ~aaaa | proof: {proof}")]));
    repo.only_warn();
    repo.shadow("throw aaaa --by a").ok();
    repo
}

/// All that an accept might change or leave behind.
fn snapshot(repo: &Dir) -> [String; 7] {
    let temp = std::fs::read_dir(repo.root().path.join("tmp"))
        .unwrap()
        .count()
        .to_string();
    let git = |args| repo.git(args);
    let worktrees = git(&["worktree", "list"]);
    [
        git(&["rev-parse", "HEAD"]),
        git(&["ls-files", "-s"]),
        git(&["status", "-s"]),
        repo.read("PLAN.md"),
        repo.board(),
        worktrees,
        temp,
    ]
}

#[track_caller]
fn refused(repo: &Dir, line: &str) -> Run {
    let before = snapshot(repo);
    let run = repo.shadow(line).exits(1).prints_nothing();
    assert_eq!(snapshot(repo), before);
    run
}

#[test]
#[cfg_attr(not(debug_assertions), ignore = "needs a debug build")]
fn one_commit_of_the_plan_alone_carries_the_flip_and_the_receipt() {
    let repo = at(
        &proving("cmd sh -c 'mkdir target; echo built | tee target/out'"),
        "09:00:00",
    );
    repo.write("staged.txt", "");
    repo.git(&["add", "staged.txt"]);
    let proven = repo.git(&["rev-parse", "--short=7", "HEAD"]);
    let run = repo.shadow("accept aaaa --by a").ok().says("built\n");
    assert!(!run.stdout.contains("built"));
    let receipt = format!(
        "- 2026-12-02T09:00:00Z ~aaaa PROOF sh -c 'mkdir target; echo built | tee target/out' -> pass (accept, {proven}, a); doubts: no-change\n"
    );
    assert!(repo.read("PLAN.md").ends_with(&receipt), "{}", repo.read("PLAN.md"));
    assert_eq!(
        repo.git(&["show", "--format=%an", "--numstat"]),
        "Test\n\n2\t1\tPLAN.md"
    );
    assert_eq!(repo.git(&["status", "-s"]), "A  staged.txt");
    repo.shadow("lint").ok();
    let after = snapshot(&repo);
    assert_eq!((after[5].lines().count(), after[6].as_str()), (1, "0"));
    repo.shadow("accept aaaa --by a").ok().prints("already");
    assert_eq!(snapshot(&repo), after);
    refused(&repo, "accept aaaa --by b").says("already completed");
}

#[test]
fn each_kind_of_failure_is_named_and_changes_nothing() {
    refused(&proving("cmd sh -c 'exit 7'"), "accept aaaa --by a").says("exit code 7");
    refused(&proving("cmd no-such-program"), "accept aaaa --by a").says("not found");
    refused(&proving("cmd ./PLAN.md"), "accept aaaa --by a").says("could not be started");
    refused(&proving("cmd sh -c 'kill -9 $$'"), "accept aaaa --by a").says("signal 9");
    refused(&proving("cmd sh -c 'read line'"), "accept aaaa --by a").says("exit code 1");
    let repo = proving("cmd test -f new.txt");
    repo.write("new.txt", "");
    refused(&repo, "accept aaaa --by a")
        .says("not committed")
        .says("checkout: new.txt");
    repo.write("shadow.yaml", "accept:\n  setup: sh -c 'exit 4'\n");
    refused(&repo, "accept aaaa --by a").says("accept.setup failed with exit code 4");
    repo.write("shadow.yaml", "accept:\n  setup: touch new.txt\n  strict: false\n");
    repo.shadow("accept aaaa --by a").ok();
    assert!(
        repo.read("PLAN.md")
            .ends_with("after an uncommitted accept.setup; doubts: no-change\n")
    );
}

#[test]
fn a_proof_that_hangs_or_forks_leaves_no_process() {
    let repo =
        proving("cmd sh -c 'sleep 600 & echo $! > $HOME/pid; mkdir -p a/b; chmod 0 a; test -f $HOME/go || wait'");
    let ended = || eventually("the proof's child ends", || !is_running(&repo.root().read("home/pid")));
    refused(&repo, "accept aaaa --by a --timeout-seconds 1").says("timed out after 1s");
    ended();

    for signal in ["-INT", "-KILL"] {
        let before = snapshot(&repo);
        repo.root().write("home/pid", "");
        let accept = repo.shadow_command("accept aaaa --by a").spawn().unwrap();
        eventually("the proof starts", || repo.root().read("home/pid").ends_with('\n'));
        Run::of(
            repo.command("sh")
                .args(["-c", &format!("kill {signal} {}", accept.id())]),
        )
        .ok();
        assert_ne!(Run::wait(accept).code, Some(0));
        ended();
        assert!(signal == "-KILL" || snapshot(&repo) == before);
    }
    repo.root().write("home/go", "");
    repo.shadow("accept aaaa --by a").ok();
    ended();
    assert_eq!(
        (snapshot(&repo)[5].lines().count(), snapshot(&repo)[6].as_str()),
        (1, "0")
    );
}

#[test]
fn the_proof_is_the_one_that_was_claimed() {
    for (weaker, flags) in [
        ("cmd true", ""),
        ("read it -> fine", " --observed fine"),
        ("gate a", " --observed fine"),
    ] {
        let repo = proving("cmd test -f never.txt");
        edit(&repo, "cmd test -f never.txt", weaker);
        refused(&repo, &format!("accept aaaa --by a{flags}")).says("not committed");
        repo.commit("Weaken the proof");
        refused(&repo, &format!("accept aaaa --by a{flags}")).says("not the one that was claimed");
        repo.shadow(&format!("accept aaaa --by a{flags} --proof-changed")).ok();
        assert!(repo.read("PLAN.md").contains("proof changed"));
    }
}

#[test]
fn read_and_gate_proofs_take_an_observation() {
    let repo = proving("read docs/a.md -> the steps work");
    repo.shadow("accept aaaa --by a")
        .exits(2)
        .says("--observed 'WHAT YOU SAW'`");
    repo.shadow("accept aaaa --by a --observed ''").exits(2);
    repo.shadow("accept aaaa --by a --observed 'they do\n- [pending] x ~zzzz | proof: cmd y <!--'")
        .ok();
    repo.shadow("status").ok().prints("every task is complete (1)");

    proving("cmd test -d .")
        .shadow("accept aaaa --by a --observed fine")
        .exits(2);

    let repo = Dir::repo(plan_of([
        "- [pending] signed ~aaaa | proof: gate editor resume: editor signs",
    ]));
    refused(&repo, "accept aaaa --by agent --observed signed").says("only editor");
    repo.shadow("accept aaaa --by editor --observed signed").ok();
    assert!(
        repo.git(&["show", "HEAD:PLAN.md"])
            .contains(", editor) observed: signed")
    );
}

#[test]
fn what_stands_in_the_way_is_found_before_the_proof_runs() {
    let plan = PLAN.replace("test -f rank.txt", "sh -c 'echo ran-it >&2'");
    let ready = || {
        let repo = Dir::repo(&plan);
        repo.shadow("throw bb22 --by a").ok();
        repo
    };
    let check = |repo: &Dir, says: &str| drop(refused(repo, "accept bb22 --by a").says(says).omits("running"));

    check(&Dir::repo(&plan), "nobody holds");
    let repo = ready();
    repo.root().write("home/.gitconfig", "[user]\nuseConfigOnly = true\n");
    check(&repo, "git config user.name");
    let repo = ready();
    edit(
        &repo,
        "## Progress",
        "## Contradictions\n- ~aa11 disk or memory | open\n\n## Progress",
    );
    repo.commit("Doubt a need");
    check(&repo, "contradiction");
    let repo = ready();
    edit(&repo, "needs: ~aa11", "needs: ~cc33");
    repo.commit("Add a need");
    check(&repo, "waits for ~cc33");
    for verb in ["merge", "rebase", "cherry-pick"] {
        let repo = ready();
        for branch in ["one", "two"] {
            repo.git(&["switch", "-q", "-c", branch, "main"]);
            repo.write("file", branch);
            repo.commit("Write the file");
        }
        repo.try_git(&[verb, "one"]).exits(1);
        check(&repo, &format!("a {verb} is under way"));
    }
}

#[test]
fn a_refusing_hook_leaves_the_files_as_they_were_and_the_same_command_finishes() {
    let repo = proving("cmd sh -c 'echo x >> $HOME/runs'");
    repo.script(".git/hooks/pre-commit", "echo not today >&2; exit 1");
    let before = snapshot(&repo);
    repo.shadow("accept aaaa --by a")
        .exits(1)
        .says("not today")
        .says("same command");
    assert_eq!(snapshot(&repo)[..4], before[..4]);
    repo.shadow("status").ok().prints("Proven, not landed");
    repo.script(".git/hooks/pre-commit", "");
    repo.shadow("accept aaaa --by a").ok();
    assert_eq!(repo.root().read("home/runs"), "x\n");
}

#[test]
fn eight_accepts_at_once_in_one_checkout_all_survive() {
    let repo = Dir::repo(plan_of((0..8).map(row)));
    repo.only_warn();
    for n in 0..8 {
        repo.work(&format!("{}.txt", id(n)));
        repo.shadow(&format!("throw {} --by s{n}", id(n))).ok();
    }
    let twice = (0..8)
        .chain([0])
        .map(|n| repo.shadow_command(&format!("accept {} --by s{n}", id(n))));
    Run::race(twice).into_iter().for_each(|run| drop(run.ok()));
    let plan = repo.git(&["show", "HEAD:PLAN.md"]);
    assert_eq!(
        (plan.matches("[completed]").count(), plan.matches(" PROOF ").count()),
        (8, 8)
    );
    assert_eq!(repo.git(&["status", "-s"]), "");
}

/// A repository whose proof runs `script` in the user's own worktree.
fn meddling(script: &str) -> Dir {
    let repo = proving("cmd meddle");
    repo.root()
        .script("bin/meddle", &format!("cd {}\n{script}", repo.text()));
    repo
}

#[test]
fn a_hand_edit_and_a_commit_during_the_proof_survive_and_stay_apart() {
    let repo = meddling(
        "touch new; git add new; git commit -qm Meanwhile; printf '\\n## Staged\\n' >> PLAN.md; git add PLAN.md; echo prose >> PLAN.md",
    );
    repo.shadow("accept aaaa --by a").ok();
    assert_eq!(
        repo.git(&["log", "-2", "--format=%s"]),
        "Accept ~aaaa: it works\nMeanwhile"
    );
    let changes = |args: &[&str]| {
        let diff = repo.git(&[&["diff", "-U0"], args].concat());
        diff.lines()
            .skip(4)
            .filter(|line| line.starts_with(['+', '-']))
            .collect::<Vec<_>>()
            .join("|")
    };
    assert_eq!(
        (changes(&["--cached"]), changes(&[])),
        ("+|+## Staged".to_owned(), "+prose".to_owned())
    );
    assert!(repo.read("PLAN.md").contains("[completed]"));
}

#[test]
fn a_row_is_not_flipped_where_its_proof_did_not_run() {
    let repo = meddling("git commit -q --amend -m Rewritten");
    repo.shadow("accept aaaa --by a")
        .exits(1)
        .says("HEAD no longer contains");
    assert_eq!(repo.claims(), ["~aaaa a"]);
    let repo = meddling("sed s/meddle/harder/ PLAN.md > new; mv new PLAN.md; git commit -qam Harder");
    repo.shadow("accept aaaa --by a")
        .exits(1)
        .says("edited after it passed");
    assert_eq!(repo.claims(), ["~aaaa a"]);
    let repo = meddling("git-shadow return aaaa --by b --force --note mine; git-shadow throw aaaa --by a");
    repo.shadow("accept aaaa --by a").exits(1).says("claimed anew");
    assert!(!repo.read("PLAN.md").contains("[completed]"));
}

#[test]
fn from_inside_a_hook_the_callers_index_is_untouched() {
    let repo = proving("cmd sh -c 'touch junk; git add -A; git commit -qm junk'");
    repo.write("staged.txt", "");
    repo.git(&["add", "staged.txt"]);
    let hooked = repo
        .with("GIT_DIR", ".git")
        .with("GIT_INDEX_FILE", ".git/index")
        .with("GIT_WORK_TREE", ".");
    hooked.shadow("accept aaaa --by a").ok();
    assert_eq!(repo.git(&["status", "-s"]), "A  staged.txt");
    assert_eq!(
        repo.git(&["log", "--format=%s"]),
        "Accept ~aaaa: it works\nAdd the plan"
    );
}

#[test]
fn the_checkout_has_submodules_and_is_not_sparse() {
    let repo = proving("cmd sh -c 'test -f lib/inner/PLAN.md -a -f hidden/file'");
    let (library, _inner) = (
        repo.new_repo("library", &[], "outer"),
        repo.new_repo("inner", &[], "inner"),
    );
    let submodule =
        |dir: &Dir, args: &[&str]| dir.git(&[&["-c", "protocol.file.allow=always", "submodule", "-q"], args].concat());
    submodule(&library, &["add", "../inner", "inner"]);
    library.commit("Add the inner library");
    submodule(&repo, &["add", "../library", "lib"]);
    submodule(&repo, &["update", "--init", "--recursive"]);
    repo.write("hidden/file", "");
    repo.commit("Add the library");
    repo.git(&["sparse-checkout", "set", "--no-cone", "/*", "!/hidden/"]);
    let config = repo.read(".git/config");
    repo.shadow("accept aaaa --by a").ok();
    assert_eq!(repo.read(".git/config"), config);
    assert_eq!(repo.at("lib").git(&["status", "-s"]), "");
}

#[test]
fn code_is_pushed_only_when_asked_and_a_rejected_push_is_pending() {
    let team = Team::on_disk(&plan_of((0..3).map(row)));
    let (a, b) = (&team.first, team.join("b"));
    let pushed = || team.remote().git(&["rev-parse", "main"]) == a.git(&["rev-parse", "HEAD"]);
    for n in 0..3 {
        a.work(&format!("{}.txt", id(n)));
        a.only_warn();
        a.shadow(&format!("throw {} --by a", id(n))).ok();
    }
    a.shadow("accept 0000 --by a").ok();
    a.write("shadow.yaml", "accept:\n  push: true\n  strict: false\n");
    a.shadow("accept 0001 --by a --no-push").ok();
    assert!(!pushed());
    b.work("other.txt");
    b.git(&["push", "-q"]);
    a.shadow("accept 0002 --by a").exits(3).says("git pull --rebase");
    a.git(&["pull", "-q", "--rebase"]);
    a.shadow("accept 0002 --by a").ok();
    assert!(pushed());
}

#[test]
fn a_row_reopened_by_hand_needs_a_new_claim_and_a_new_proof() {
    let repo = at(&proving("cmd sh -c 'echo x >> $HOME/runs'"), "09:00:00");
    repo.shadow("accept aaaa --by a").ok();
    edit(&repo, "[completed]", "[pending]");
    repo.commit("Reopen");
    refused(&repo, "accept aaaa --by a");
    repo.git(&["branch", "stale"]);
    repo.shadow("throw --next --by a").ok();
    repo.shadow("accept aaaa --by a").ok();
    assert_eq!(
        (
            repo.root().read("home/runs").as_str(),
            repo.read("PLAN.md").matches(" PROOF ").count()
        ),
        ("x\nx\n", 2)
    );
    repo.git(&["switch", "-q", "stale"]);
    repo.shadow("throw aaaa --by b").exits(1).says("not landed");
}

#[test]
fn a_hook_of_the_plans_commit_may_call_us() {
    let repo = proving("cmd test -d .");
    repo.script(".git/hooks/pre-commit", "git-shadow lint --fix");
    repo.script(
        ".git/hooks/post-commit",
        "git-shadow accept aaaa --by a && git-shadow note 'from the hook'",
    );
    repo.git(&["commit", "-q", "--allow-empty", "-m", "Finish the work"]);
    assert_eq!(repo.git(&["show", "HEAD:PLAN.md"]).matches(" PROOF ").count(), 1);
    assert!(repo.read("PLAN.md").contains("from the hook"));
}

#[test]
fn a_row_that_is_not_committed_yet_is_not_called_gone() {
    let repo = Dir::repo(plan_of([row(0)]));
    edit(&repo, &row(0), &[row(0), row(1)].join("\n"));
    repo.shadow("throw 0001 --by a").ok();
    refused(&repo, "accept 0001 --by a")
        .says("not committed")
        .says("git commit");
}
