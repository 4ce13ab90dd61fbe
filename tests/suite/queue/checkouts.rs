//! What a proof sees.

use crate::agents::stand_in::StandIn;
use crate::support::{Dir, id, plan_of};

/// Each row's proof is the script, once the row's file is there.
fn repo_with(rows: usize, script: &str, settings: &str) -> Dir {
    let line = |n| format!("- [pending] task {n} is done ~{0} | proof: cmd judge {0}", id(n));
    let repo = Dir::repo(plan_of((0..rows).map(line)));
    repo.root()
        .script("bin/judge", &format!("set -ex; test -f $1.txt\n{script}"));
    repo.write("shadow.yaml", settings);
    repo.write(".gitignore", "target/\nbuild/\n.env\ncerts/\n");
    repo.write("src/a", "a\n");
    repo.write("src/b", "b\n");
    repo.commit("Add files");
    StandIn::new(&repo, "claude", "echo $row > $row.txt; say Done.");
    repo
}

fn accept_by_hand(repo: &Dir) -> crate::support::Run {
    repo.shadow("throw 0000 --by a").ok();
    repo.work("0000.txt");
    repo.shadow("accept 0000 --by a")
}

#[test]
fn a_warm_checkout_is_exactly_the_commit_whatever_the_last_proof_did() {
    let script = r#"test "$(cat src/a src/b | tr -d '\n')" = ab
test -z "$(git status --porcelain --ignored -- . ':!target')$(git ls-files -v | grep -v '^H')"
test "$(git rev-parse --show-toplevel)" = "$(pwd -P)"
test ! -e nested
echo "$PWD $(ls target 2>/dev/null | wc -l | tr -d ' ')" >> "$HOME/seen"
mkdir -p target build; touch target/$1 build/$1 litter
git update-index --skip-worktree src/a; echo x > src/a; rm src/b
git init -q nested; git -c user.name=x -c user.email=x@example.invalid commit -q --allow-empty -m moved
rm .git"#;
    let repo = repo_with(3, script, "accept:\n  keep: [target]\n");
    repo.shadow("run --by bot --unconfined").ok();
    let seen = repo.root().read("home/seen");
    let (folders, kept): (std::collections::BTreeSet<_>, Vec<_>) =
        seen.lines().filter_map(|line| line.rsplit_once(' ')).unzip();
    assert_eq!(folders.len(), 1, "{seen}");
    assert_eq!(kept[..3], ["0", "1", "2"]);
}

#[test]
fn a_folder_that_a_proof_locked_does_not_stop_the_next() {
    let repo = repo_with(
        2,
        "test ! -e build; mkdir -p build/x; touch build/x/y; chmod 500 build/x build",
        "",
    );
    repo.shadow("run --by bot").ok();
}

#[test]
fn copied_files_reach_engines_and_proofs_and_are_never_committed() {
    let settings = "accept:\n  copy: [.env, certs, absent]\n";
    let repo = repo_with(
        2,
        r#"test "$(cat .env certs/a/key)" = secretkey; echo spoilt > .env"#,
        settings,
    );
    repo.write(".env", "secret");
    repo.write("certs/a/key", "key");
    StandIn::new(&repo, "claude", "grep -q secret .env && touch $row.txt; say Done.");
    repo.shadow("run --by bot").ok();
    assert_eq!(repo.git(&["log", "--all", "--format=%h", "--", ".env", "certs"]), "");
    assert_eq!(repo.read(".env"), "secret");
}

#[test]
fn nothing_is_copied_from_outside_or_that_git_does_not_ignore() {
    let repo = repo_with(1, "", "accept:\n  copy: [.env]\n");
    std::os::unix::fs::symlink(repo.root().write("home/keys", "x"), repo.path.join(".env")).unwrap();
    accept_by_hand(&repo).exits(2).says("leads outside the repository");

    let repo = repo_with(1, "", "accept:\n  copy: [draft.py]\n");
    repo.write("0000.txt", "");
    repo.shadow("throw 0000 --by a").ok();
    repo.commit("Work");
    repo.write("draft.py", "");
    repo.shadow("accept 0000 --by a").exits(2).says("does not ignore");
}

#[test]
fn a_submodule_follows_the_commit_in_a_warm_checkout() {
    let repo = repo_with(
        2,
        r#"test "$(cat lib/PLAN.md)" = library; test ! -e lib/litter; touch lib/litter; echo x > lib/PLAN.md"#,
        "",
    );
    let library = repo.root().new_repo("library", &[], "library");
    repo.git(&[
        "-c",
        "protocol.file.allow=always",
        "submodule",
        "add",
        "-q",
        library.text(),
        "lib",
    ]);
    repo.commit("Add the library");
    repo.shadow("run --by bot").ok();
}

#[test]
fn new_attributes_reach_files_that_did_not_change() {
    let script = r#"if [ -e .gitattributes ]; then want=3; else want=2; fi; test $(wc -c < src/a) = $want"#;
    let repo = repo_with(2, script, "");
    let work = "touch $row.txt; [ $row = 0000 ] || echo 'src/* text eol=crlf' > .gitattributes; say Done.";
    let claude = StandIn::new(&repo, "claude", work);
    repo.shadow("run --by bot").ok();
    assert_eq!(claude.calls().len(), 2);
}
