//! A job keeps its folder from row to row.

use std::collections::HashSet;

use super::rows_with;
use crate::agents::stand_in::{DO_THE_ROW, StandIn};

#[test]
fn the_next_row_finds_the_last_ones_caches_and_nothing_of_its_work() {
    let repo = rows_with(3, &[(".gitignore", "node_modules/\nnotes/\n"), ("shared", "as it was")]);
    let body = format!(
        r#"pwd >> "$log/where"
test $row = 0000 || test -f node_modules/built || exit 7
test ! -e draft && test ! -e notes && test "$(cat shared)" = 'as it was' || exit 7
mkdir -p node_modules; touch node_modules/built
if test $row = 0001; then mkdir notes; touch draft notes/a; echo changed > shared; exit 7; fi
{DO_THE_ROW}; say Done."#
    );
    StandIn::new(&repo, "claude", &body);
    repo.shadow("run").exits(1);
    assert!(repo.has("0000.txt") && repo.has("0002.txt") && !repo.has("draft"));
    assert_eq!(repo.git(&["show", "shadow-run/0001:shared"]), "changed");
    let folders = repo.root().read("claude-calls/where");
    assert_eq!(folders.lines().collect::<HashSet<_>>().len(), 1);
    assert!(!repo.at(folders.lines().next().unwrap()).has(""));
    assert_eq!(repo.git(&["worktree", "list"]).lines().count(), 1);
}

#[test]
fn set_up_runs_again_only_when_its_inputs_or_what_it_made_have_changed() {
    // It fails unless it starts afresh, and notes the row that it ran for.
    let setup = "setup: sh -c 'mkdir installed && cp lock installed/lock && echo $SHADOW_ROW > installed/by'";
    for (inputs, expected) in [("setup-inputs: lock", "00224"), ("", "01234")] {
        let settings = format!("accept:\n  {setup}\n  {inputs}\n");
        let repo = rows_with(
            5,
            &[
                (".gitignore", "installed/\n"),
                ("lock", "1"),
                ("shadow.yaml", &settings),
            ],
        );
        let body = format!(
            r#"cmp lock installed/lock || exit 7; cat installed/by >> "$log/seen"
case $row in 0001) echo 2 > lock;; 0003) rm installed/lock;; esac; {DO_THE_ROW}; say Done."#
        );
        StandIn::new(&repo, "claude", &body);
        repo.shadow("run").ok();
        let seen = repo.root().read("claude-calls/seen");
        assert_eq!(seen.lines().map(|row| &row[3..]).collect::<String>(), expected);
    }
}
