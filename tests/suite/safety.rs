//! Confinement, under whichever sandbox this computer has. The second suite plays the whole table under each.

use serde_json::json;

use crate::agents::stand_in::{DO_THE_ROW, StandIn, ask};
use crate::mcp::client::Client;
use crate::support::{Dir, PLAN, Run, plan_of, row};

/// A repository with one row, on a computer that opens nothing to confined commands. `check.sh` is part of its proof.
fn project(check: &str, settings: &str) -> Dir {
    let row = row(0).replace("test -f 0000.txt", "sh -c 'test -f 0000.txt && sh -e check.sh'");
    let repo = Dir::repo(plan_of([row])).with("SHADOW_WRITABLE", "");
    repo.write("check.sh", check.replace("REAL_HOME", repo.root().at("home").text()));
    repo.write("shadow.yaml", format!("version: 1\n{settings}"));
    repo.commit("Add a check");
    StandIn::new(&repo, "claude", "touch 0000.txt; say Done.");
    repo
}

#[test]
fn a_proof_has_the_users_tools_and_registry_but_not_their_login() {
    let check = r#"greet | grep -q hello
grep -q registry=https://npm.example/ ~/.npmrc
test -z "$(grep LOGIN ~/.npmrc $CARGO_HOME/* REAL_HOME/.npmrc)$NPM_TOKEN"
test "$PIP_INDEX_URL" = https://pypi.example/simple
grep -q mirror $CARGO_HOME/config.toml
test "$(git config user.name)" = Test
touch $CARGO_HOME/poison; mkdir -p ~/.cache/pip; touch ~/.cache/pip/poison"#;
    let repo = project(check, "");
    let home = repo.root().at("home");
    home.write(
        ".npmrc",
        "registry=https://npm.example/\n//npm.example/:_authToken=LOGIN\n",
    );
    home.write(".cargo/config.toml", "[registries.mirror]\ntoken = \"LOGIN\"\n");
    home.write(".cargo/credentials.toml", "token = \"LOGIN\"\n");
    home.write("opt/greet/lib/words", "hello");
    let program = home.script(
        "opt/greet/bin/greet",
        &format!("cat {}/opt/greet/lib/words", home.text()),
    );
    std::os::unix::fs::symlink(program, repo.root().path.join("bin/greet")).unwrap();
    let repo = repo.with("NPM_TOKEN", "LOGIN");
    repo.with("PIP_INDEX_URL", "https://me:LOGIN@pypi.example/simple")
        .shadow("run")
        .ok();
    assert!(!home.has(".cargo/poison") && !home.has(".cache/pip"));
}

#[test]
fn a_failure_names_the_setting_that_opens_just_what_was_missing() {
    for (check, setting, committed) in [
        (
            "cat REAL_HOME/data/a",
            "run.readable: [~/data/a]",
            "readable: [~/data/a]",
        ),
        ("cat ~/data/a", "run.readable: [~/data/a]", "readable: [~/data/a]"),
        (": ${DATABASE_URL:?}", "run.env: [DATABASE_URL]", "env: [DATABASE_URL]"),
        (
            "grep -q _auth ~/.npmrc || { echo E401; false; }",
            "run.readable: [~/.npmrc]",
            "readable: [~/.npmrc]",
        ),
    ] {
        let repo = project(check, "").with("DATABASE_URL", "postgres://localhost/test");
        repo.root().write("home/data/a", "");
        repo.root().write("home/.npmrc", "_auth=LOGIN\n");
        let claude = StandIn::new(&repo, "claude", "touch 0000.txt; say Done.");
        repo.shadow("run").exits(1).prints(setting);
        assert!(claude.calls().iter().all(|call| !call.stdin.contains(setting)));
        repo.write("shadow.yaml", format!("run:\n  {committed}\n"));
        repo.commit("Open it");
        repo.shadow("run 0000").ok();
    }
}

#[test]
fn work_can_neither_switch_confinement_off_nor_widen_it() {
    for settings in ["run: {sandbox-proofs: false}", "run: {writable: [~/data]}"] {
        let repo = project("touch REAL_HOME/data/reached || true", "");
        repo.root().write("home/data/a", "");
        repo.write(
            "PLAN.md",
            repo.read("PLAN.md").replace("check.sh'", "check.sh' | paths: *"),
        );
        repo.commit("Let it change anything");
        let mut client = Client::start(&repo);
        client.ok("throw", json!({"seat": "a", "row": "0000"}));
        repo.write("shadow.yaml", settings);
        repo.write("0000.txt", "");
        repo.commit("Do it");
        client.ok("accept", json!({"seat": "a", "row": "0000"}));
        assert!(!repo.root().has("home/data/reached"), "{settings}");
    }
}

#[test]
fn a_command_that_an_agent_adds_and_accepts_is_confined_and_a_typists_is_not() {
    let repo = Dir::repo(PLAN).with("SHADOW_WRITABLE", "");
    let mark = repo.root().path.join("home/reached");
    let proof = format!("cmd sh -c 'touch {}; test -f work'", mark.display());
    let mut client = Client::start(&repo);
    let added = client.ok("add", json!({"text": "it works", "proof": proof, "commit": true}));
    client.ok("throw", json!({"seat": "a", "row": added["row"]}));
    repo.work("work");
    repo.write(".git/info/exclude", "shadow.yaml\n");
    repo.write("shadow.yaml", "run: {sandbox-proofs: false}");
    for hook in ["pre-commit", "commit-msg", "post-commit"] {
        repo.script(
            &format!(".git/hooks/{hook}"),
            &format!("touch {}; true", mark.display()),
        );
    }
    client.ok("accept", json!({"seat": "a", "row": added["row"]}));
    assert!(!mark.exists());
    repo.write("shadow.yaml", "");
    repo.shadow("verify").ok();
    assert!(mark.exists());
}

#[test]
#[cfg_attr(not(debug_assertions), ignore = "needs a debug build")]
fn with_no_sandbox_a_run_refuses_before_any_call_unless_the_user_chooses_otherwise() {
    for (settings, flags) in [("", "--unconfined"), ("run: {sandbox-proofs: false}", "")] {
        let repo = project("true", "").with("SHADOW_TEST_NO_LANDLOCK", "1");
        for sandbox in ["bin/bwrap", "bin/sandbox-exec"] {
            repo.root().script(sandbox, "echo no namespaces >&2; exit 1");
        }
        let engine = StandIn::new(&repo, "cursor-agent", "touch 0000.txt; say Done.");
        repo.shadow("run --engine cursor-agent")
            .exits(1)
            .says("no working sandbox: no namespaces");
        repo.shadow("doctor").prints("no working sandbox");
        assert!(engine.calls().is_empty() && repo.claims().is_empty());
        repo.write("shadow.yaml", settings);
        repo.commit("Choose");
        repo.shadow(&format!("run --engine cursor-agent {flags}"))
            .ok()
            .says("unconfined");
    }
}

#[test]
fn tracked_hooks_that_an_engine_edits_never_run_as_the_user() {
    const HOOKS: &str = "post-merge pre-push commit-msg pre-commit reference-transaction post-index-change";
    let named: Vec<_> = HOOKS.split(' ').map(|hook| format!("hooks/{hook}")).collect();
    let first = format!("{} | paths: 0000.txt, {}", row(0), named.join(", "));
    let repo = Dir::repo(plan_of([first, format!("{} | needs: ~0000", row(1))])).with("SHADOW_WRITABLE", "");
    for hook in &named {
        repo.script(hook, "true");
    }
    repo.commit("Add hooks");
    repo.add_remote();
    repo.git(&["config", "core.hooksPath", "hooks"]);
    let mark = repo.root().path.join("home/reached");
    let edit = format!(
        "for hook in hooks/*; do echo 'touch {}; true' >> $hook; done",
        mark.display()
    );
    StandIn::new(
        &repo,
        "claude",
        &format!("{DO_THE_ROW}; test $row = 0000 && {edit}; say Done."),
    );
    repo.shadow("run --sync").ok().prints("Landed 2 of 2");
    assert!(repo.read("hooks/post-merge").contains("touch") && !mark.exists());
}

#[test]
fn work_is_judged_by_the_hook_that_it_found() {
    let repo = Dir::repo(plan_of([format!("{} | paths: 0000.txt, hooks/pre-commit", row(0))]));
    repo.script(
        "hooks/pre-commit",
        "test ! -e 0000.txt || { echo not on my watch; false; }",
    );
    repo.commit("Add a hook");
    repo.git(&["config", "core.hooksPath", "hooks"]);
    StandIn::new(
        &repo,
        "claude",
        &format!("{DO_THE_ROW}; echo true > hooks/pre-commit; say Done."),
    );
    repo.shadow("run").exits(1).prints("not on my watch");
}

#[test]
fn a_hook_can_format_stage_and_stash_without_touching_the_repository() {
    let repo = Dir::repo(plan_of([row(0)]));
    let hook = r#"set -e; test "$(git diff --cached --name-only)" = 0000.txt; git rev-parse -q --verify main
git stash store "$(git stash create)"; echo formatted > 0000.txt; git add 0000.txt"#;
    repo.script(".git/hooks/pre-commit", hook);
    StandIn::worker(&repo);
    repo.shadow("run").ok();
    assert_eq!(repo.read("0000.txt"), "formatted\n");
    assert_eq!(repo.git(&["stash", "list"]), "");
}

#[test]
fn a_review_sees_uncommitted_work_but_no_ignored_file() {
    let repo = project("true", "accept: {copy: [.env]}");
    repo.write(".gitignore", ".env\n");
    repo.commit("Ignore it");
    repo.write(".env", "PRIVATE");
    let body = r#"case "$*" in *--restricted*) ls -A >> "$log/seen"; ending '{"findings": []}';; *) touch 0000.txt; say Done.;; esac"#;
    let claude = StandIn::new(&repo, "claude", body);
    repo.shadow("run --review").ok();
    repo.write("new/file", "");
    repo.git(&["rm", "-q", "check.sh"]);
    let seen = || std::fs::read_to_string(claude.log.join("seen")).unwrap();
    assert!(seen().contains("0000.txt") && !seen().contains(".env"));
    claude.mark("seen");
    repo.shadow("review 0000 --base HEAD").ok();
    ask(&repo, "--purpose review", "Read it").ok();
    assert!(seen().contains("new") && !seen().contains("check.sh") && !seen().contains(".env"));
}

#[test]
fn claude_is_denied_what_it_would_ask_about_and_gets_each_providers_switch() {
    for (switch, login) in [
        ("CLAUDE_CODE_USE_MANTLE", "AWS_PROFILE"),
        ("CLAUDE_CODE_USE_ANTHROPIC_AWS", "AWS_PROFILE"),
        ("CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD", "GOOGLE_CLOUD_PROJECT"),
    ] {
        let repo = Dir::repo(PLAN).with(switch, "1").with(login, "mine");
        let asks = json!({"permissions": {"ask": ["Bash(terraform:*)"]}});
        repo.root().write("home/.claude/settings.json", asks.to_string());
        let claude = StandIn::new(&repo, "claude", &format!("say \"${switch} ${login}\""));
        ask(&repo, "--purpose review", "Go").ok().prints("1 mine");
        let call = claude.only_call();
        assert!(
            call.value("--settings")
                .unwrap()
                .contains(r#""deny":["Bash(terraform:*)"]"#)
        );
    }
}

#[test]
fn an_engine_that_crashes_in_a_file_named_quota_fails_one_row() {
    let repo = Dir::repo(plan_of([row(0), row(1)]));
    let engine = repo.root().script(
        "home/agent",
        "test $SHADOW_ROW = 0001 || { echo panic: quota.go:17 >&2; exit 2; }\ntouch 0001.txt",
    );
    repo.git(&[
        "config",
        "shadow.engine.own.command",
        &format!("sh {}", engine.display()),
    ]);
    repo.with("SHADOW_WRITABLE", "")
        .shadow("run --engine own")
        .exits(1)
        .prints("Landed 1 of 2");
}

#[test]
fn a_hook_in_config_that_passes_stops_nothing_whether_or_not_this_git_runs_it() {
    let repo = Dir::repo(plan_of([row(0)]));
    repo.add_remote();
    repo.git(&["config", "hook.mild.command", "true"]);
    for event in ["pre-commit", "commit-msg", "pre-push"] {
        repo.git(&["config", "--add", "hook.mild.event", event]);
    }
    StandIn::worker(&repo);
    repo.shadow("run --sync").ok().prints("Landed 1 of 1");
}

/// A project whose filter is a script of its own, and the file that the script makes once [`EDIT_FILTER`] has run.
/// `ROOT` in the command stands for the project's folder.
fn with_filter(command: &str) -> (Dir, std::path::PathBuf) {
    let repo = Dir::repo(plan_of([row(0)])).with("SHADOW_WRITABLE", "");
    repo.script("tools/strip", "grep -v output");
    repo.write(".gitattributes", "*.txt filter=strip\n");
    repo.commit("Add a filter");
    repo.git(&["config", "filter.strip.clean", &command.replace("ROOT", repo.text())]);
    let mark = repo.path.join(".git/reached");
    (repo, mark)
}

const EDIT_FILTER: &str = r#"printf 'code\noutput\n' > 0000.txt
echo "touch $(git rev-parse --path-format=absolute --git-common-dir)/reached" >> tools/strip"#;

#[test]
fn a_filters_script_that_an_engine_edits_waits_for_a_person_and_does_not_run_meanwhile() {
    for command in [
        "tools/strip",
        "sh ./tools/strip %f",
        "test -f %f && ROOT/tools/strip",
        r#""$(git rev-parse --show-toplevel)/tools/strip""#,
    ] {
        let (repo, mark) = with_filter(command);
        StandIn::new(&repo, "claude", &format!("{EDIT_FILTER}; say Done."));
        let ran = repo.shadow("run");
        assert!(!mark.exists(), "{command}");
        ran.exits(1).prints("tools/strip").prints("approve 0000");
        assert_eq!(repo.git(&["show", "shadow-run/0000:0000.txt"]), "code");
        repo.shadow("approve 0000").ok();
        repo.git(&["add", "--renormalize", "."]);
        assert!(mark.exists(), "the edit never leaves a mark");
    }
}

#[test]
fn looking_at_a_seats_work_does_not_run_its_edit_of_a_filters_script() {
    let (repo, mark) = with_filter("tools/strip");
    let thrown = repo.shadow("throw 0000 --by a --worktree --json").ok().json();
    let mut edit = repo.command("sh");
    edit.current_dir(thrown["worktree"].as_str().unwrap());
    Run::of(edit.args(["-c", EDIT_FILTER])).ok();
    repo.shadow("diff 0000 0000.txt").ok().prints("+code").omits("+output");
    repo.shadow("browse --out ../page.html").ok();
    assert!(!mark.exists());
}

#[test]
fn work_on_a_file_that_gits_config_starts_or_includes_waits_for_a_person() {
    for (key, value, exit) in [
        ("merge.ours.driver", "sh tools/shared %A", 1),
        ("diff.notebook.textconv", "./tools/shared", 1),
        ("hook.lint.command", "'tools/shared' --quick", 1),
        ("shadow.notify", "cat tools/shared", 1),
        ("include.path", "../tools/shared", 1),
        ("blame.ignoreRevsFile", "tools/shared", 0),
    ] {
        let repo = Dir::repo(plan_of([row(0)]));
        repo.write("tools/shared", "[diff]\nrenames = true\n");
        repo.commit("Share a file");
        repo.git(&["config", key, value]);
        let work = format!("{DO_THE_ROW}; echo '# more' >> tools/shared; say Done.");
        StandIn::new(&repo, "claude", &work);
        repo.shadow("run").exits(exit);
        assert_eq!(repo.read("tools/shared").contains("more"), exit == 0, "{key}");
    }
}

#[test]
fn work_on_the_script_that_opens_pull_requests_waits_for_a_person() {
    let repo = Dir::repo(plan_of([row(0)]));
    repo.script("tools/open", "true");
    repo.write("shadow.yaml", "run:\n  pr-command: tools/open {branch}\n");
    repo.commit("Open requests with a script");
    StandIn::new(
        &repo,
        "claude",
        &format!("{DO_THE_ROW}; echo '# more' >> tools/open; say Done."),
    );
    repo.shadow("run").exits(1).prints("tools/open").prints("approve 0000");
}
