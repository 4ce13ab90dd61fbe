//! A proof's checkout in repositories with filters, hooks in config, or another owner.

use std::os::unix::fs::symlink;

use crate::stand_in::StandIn;
use crate::support::{Dir, Run, id, plan_of, tools};

/// Two rows, whose proofs run `script` once their files are there. The programs replace those on PATH.
fn repo_with(programs: &[&str], script: &str) -> Dir {
    let line = |n| format!("- [pending] task {n} is done ~{0} | proof: cmd judge {0}", id(n));
    let repo = Dir::repo(plan_of((0..2).map(line)));
    for program in programs {
        let installed = tools().join("repositories").join(program);
        assert!(installed.exists(), "run .ci/install-repositories");
        let link = repo.root().path.join("bin").join(installed.file_name().unwrap());
        let _ = std::fs::remove_file(&link);
        symlink(installed, link).unwrap();
    }
    repo.root()
        .script("bin/judge", &format!("set -ex; test -f $1.txt\n{script}"));
    repo
}

/// The engine needs the filtered file too, and writes another for the filter.
fn drain_with_filter(repo: &Dir, attributes: &str) {
    repo.write(".gitattributes", format!("*.kept {attributes}\n"));
    repo.write("first.kept", "in the clear\n");
    repo.commit("Add a filtered file");
    let work = "grep -q 'in the clear' first.kept && touch $row.txt && echo also clear > $row.kept; say Done.";
    StandIn::new(repo, "claude", work);
    repo.shadow("throw 0000 --by a").ok();
    let evaluated = repo
        .shadow("eval 0000 --by a --engine claude --json")
        .ok()
        .json()
        .to_string();
    assert!(evaluated.contains(r#""result":"pass""#), "{evaluated}");
    repo.shadow("return 0000 --by a").ok();
    repo.shadow("run --by bot").ok().prints("the plan is finished");
    assert_eq!(repo.read("0001.kept"), "also clear\n");
    assert!(!repo.git(&["cat-file", "blob", "HEAD:0001.kept"]).contains("also clear"));
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
}

const READS_BOTH: &str = "grep -q 'in the clear' first.kept; grep -q 'also clear' $1.kept";

#[test]
fn an_unlocked_git_crypt_repository_is_drained() {
    let repo = repo_with(&["bin/git-crypt"], READS_BOTH);
    repo.git(&["crypt", "init"]);
    drain_with_filter(&repo, "filter=git-crypt diff=git-crypt");
    assert!(repo.has(".git/git-crypt/keys/default"));
}

#[test]
fn a_git_lfs_repository_is_drained() {
    let repo = repo_with(&["bin/git-lfs"], READS_BOTH);
    repo.git(&["lfs", "install", "--local"]);
    drain_with_filter(&repo, "filter=lfs diff=lfs merge=lfs -text");
}

/// The first cannot switch off all hooks of an event, as later ones can.
const GITS_WITH_HOOKS_IN_CONFIG: [&str; 2] = ["git-2.54/bin/git", "git/bin/git"];

fn define_hook(repo: &Dir, scope: &str, name: &str, command: &str, events: &str) {
    repo.git(&["config", scope, &format!("hook.{name}.command"), command]);
    for event in events.split(' ') {
        repo.git(&["config", scope, "--add", &format!("hook.{name}.event"), event]);
    }
}

#[test]
fn no_hook_that_is_defined_in_config_runs_in_a_proofs_checkout() {
    for git in GITS_WITH_HOOKS_IN_CONFIG {
        let repo = repo_with(&[git], r#"test ! -e made; ! grep -qF "$PWD" "$HOME/hooked""#);
        let hook = repo
            .root()
            .script("bin/hook", r#"pwd >> "$HOME/hooked"; [ -d .git ] || touch made"#);
        let events = "post-checkout post-index-change reference-transaction";
        define_hook(&repo, "--local", "maker", hook.to_str().unwrap(), events);
        repo.git(&["worktree", "add", "-q", "--detach", "../own"]);
        assert!(repo.root().has("own/made"), "this git runs no hook from config");
        repo.shadow("throw 0000 --by a").ok();
        repo.write("0000.txt", "");
        repo.commit("Work");
        repo.shadow("accept 0000 --by a").ok();
        StandIn::new(&repo, "claude", "touch $row.txt; say Done.");
        repo.shadow("run --by bot").ok().prints("the plan is finished");
    }
}

#[test]
fn a_script_that_hooks_in_config_start_never_runs_as_the_user_once_an_engine_has_edited_it() {
    const EVENTS: &str = "pre-commit prepare-commit-msg commit-msg post-commit pre-merge-commit post-merge \
        post-checkout post-rewrite pre-push reference-transaction post-index-change";
    for git in GITS_WITH_HOOKS_IN_CONFIG {
        let repo = repo_with(&[git], "").with("SHADOW_WRITABLE", "");
        repo.script("lint", "true");
        repo.commit("Add a linter");
        repo.add_remote();
        // Work on a script that the command named in full would wait for a person.
        define_hook(&repo, "--local", "it's a=b", "test ! -e lin? || ./lin?", EVENTS);
        let mark = repo.root().path.join("home/reached");
        let edit = format!("echo 'touch {}; true' >> lint", mark.display());
        StandIn::new(&repo, "claude", &format!("touch $row.txt; {edit}; say Done."));
        repo.shadow("run --by bot --sync").ok().prints("Landed 2 of 2");
        assert!(repo.read("lint").contains("touch") && !mark.exists(), "{git}");
    }
}

#[test]
fn a_hook_in_the_global_config_judges_an_engines_work_unless_it_is_switched_off() {
    let refusals = [
        ("pre-commit", "test ! -e 0000.txt"),
        ("commit-msg", r#"! grep -q 'task 0' "$2""#),
        ("pre-push", "! grep -q refs/heads/main"),
    ];
    for git in GITS_WITH_HOOKS_IN_CONFIG {
        for (event, check) in refusals {
            let repo = repo_with(&[git], "").with("SHADOW_WRITABLE", "");
            repo.add_remote();
            let script = format!("{check} || {{ echo \"not on my $1\"; false; }}");
            repo.root().script("home/tools/guard", &script);
            define_hook(&repo, "--global", "guard", "~/tools/guard watch", event);
            StandIn::new(&repo, "claude", "touch $row.txt; say Done.");
            let refused = repo
                .shadow("run 0000 --by bot --sync --json")
                .exits(1)
                .json()
                .to_string();
            assert!(refused.contains("not on my watch"), "{git}, {event}: {refused}");
            repo.git(&["config", "hook.guard.enabled", "false"]);
            repo.shadow("run 0000 --by bot --sync").ok().prints("Landed 1 of 1");
        }
    }
}

#[test]
fn another_users_repository_that_safe_directory_names_is_drained() {
    let repo = repo_with(&[], "git rev-parse HEAD");
    StandIn::new(&repo, "claude", "touch $row.txt; say Done.");
    Run::of(repo.command("chown").args(["-R", "65534", "."])).ok();
    repo.try_git(&["status"]).exits(128);
    repo.root().git(&["config", "--global", "safe.directory", repo.text()]);
    repo.shadow("run --by bot").ok().prints("the plan is finished");
}

#[test]
fn a_hook_in_config_that_git_refuses_stops_a_push() {
    let repo = repo_with(&["git/bin/git"], "");
    let remote = repo.add_remote();
    repo.git(&["config", "hook.scanner.event", "pre-push"]);
    StandIn::new(&repo, "claude", "touch $row.txt; say Done.");
    let refused = repo.shadow("run 0000 --by bot --sync --json").json().to_string();
    assert!(refused.contains("hook.scanner.command"), "{refused}");
    assert!(!remote.git(&["ls-tree", "main"]).contains("0000.txt"));
}
