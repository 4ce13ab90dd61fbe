//! The one list of what needs a person, and going on from a night.

use rustix::process::Signal;
use serde_json::{Value, json};

use super::{CHECKED_ROW, add_check, rows};
use crate::agents::stand_in::{DO_THE_ROW, StandIn, signal};
use crate::support::{Dir, Run, plan_of, row};

/// Each item's kind and row.
fn listed(repo: &Dir) -> Value {
    let status = repo.entity();
    let items = status["attention"].as_array().unwrap().iter();
    items.map(|item| json!([item["kind"], item["row"]])).collect()
}

/// The first item's command of this verb, as a line for `Dir::shadow`.
fn offered(repo: &Dir, verb: &str) -> String {
    let status = repo.entity();
    let commands = status["attention"][0]["commands"].as_array().unwrap().iter();
    let mut lines = commands.filter_map(|command| command.as_str()?.strip_prefix("git shadow "));
    lines.find(|line| line.starts_with(verb)).unwrap().to_owned()
}

#[test]
fn a_blocked_row_and_one_handed_back_with_a_note_are_listed_until_they_move() {
    let repo = rows(3);
    repo.shadow("block 0000 --wake 'the key arrives' --commit").ok();
    for line in [
        "throw 0001 --by a",
        "return 0001 --by a --note 'stuck on ties'",
        "throw 0002 --by a",
        "return 0002 --by a",
    ] {
        repo.shadow(line).ok();
    }
    assert_eq!(listed(&repo), json!([["handed_back", "~0001"], ["blocked", "~0000"]]));
    repo.shadow("list").ok().prints("~0001  needs you: handed back");
    repo.shadow(&offered(&repo, "throw").replace("NAME", "b")).ok();
    repo.shadow(&offered(&repo, "unblock")).ok();
    assert_eq!(listed(&repo), json!([]));
}

#[test]
fn a_seat_is_not_offered_a_persons_decisions_and_an_allowed_doubt_needs_nobody() {
    let repo = Dir::repo(plan_of([CHECKED_ROW]));
    add_check(&repo);
    StandIn::new(&repo, "claude", "echo true > check.sh; touch other; say Done.");
    repo.shadow("run").exits(1);
    assert_eq!(listed(&repo), json!([["refused", "~chck"]]));
    assert_eq!(offered(&repo, "approve"), "approve chck");
    repo.shadow("status --json --by agent")
        .ok()
        .prints("refused")
        .omits("approve");

    repo.shadow("run chck --allow test-gamed,tests-changed").ok();
    assert_eq!(listed(&repo), json!([]));
    repo.shadow("report").ok().omits("Needs you");
}

#[test]
fn the_command_to_try_a_row_again_works_as_pasted_and_the_night_stays_in_view() {
    let repo = rows(2);
    let body = format!(r#"if [ $row = 0000 ] || [ -e "$log/mended" ]; then {DO_THE_ROW}; fi; say Done."#);
    let claude = StandIn::new(&repo, "claude", &body);
    repo.shadow("run --by night --engine claude:haiku").exits(1);
    assert_eq!(offered(&repo, "run"), "run 0001 --by night --engine claude:haiku");
    claude.mark("mended");
    repo.shadow(&offered(&repo, "run")).ok();
    assert_eq!(claude.calls().pop().unwrap().value("--model"), Some("haiku"));

    repo.shadow("report")
        .ok()
        .prints("Finished 1 of the 2 rows")
        .prints("## Tried again since (1)")
        .prints("Run 2: Landed")
        .omits("Needs you");
    repo.shadow("report --run 2").ok().prints("Finished 1 of the 1 row");
    repo.shadow("report --run 3").exits(1).says("report --list");
    let runs = repo.shadow("report --list --json").ok().json()["runs"].take();
    let brief = |at: usize| json!([runs[at]["number"], runs[at]["finished"], runs[at]["taken"]]);
    assert_eq!([brief(0), brief(1)], [json!([2, 1, 1]), json!([1, 1, 2])]);
}

#[test]
fn a_run_that_is_cut_short_says_how_to_go_on_and_keeps_what_it_spent() {
    for cut in [Signal::KILL, Signal::TERM] {
        let repo = rows(4);
        let hang = r#"if [ $row = 0001 ] && once hang; then echo $$ >> "$log/pids"; sleep 600; fi"#;
        let claude = StandIn::new(&repo, "claude", &format!("{hang}; {DO_THE_ROW}; say Done. 1"));
        let line = "run --by night --max-usd 3";
        let run = repo.shadow_command(line).spawn().unwrap();
        claude.pids();
        assert_eq!(listed(&repo), json!([]));
        signal(&run, cut);
        Run::wait(run);
        claude.assert_no_process_is_left();
        if cut == Signal::KILL {
            assert_eq!(listed(&repo), json!([["killed", "~0001"]]));
            assert_eq!(offered(&repo, "run"), line);
        }
        repo.shadow(line)
            .says("had spent $1.00 of $3")
            .prints("Landed 2 of 2 rows")
            .prints("the budget is spent");
        repo.shadow(line).ok().prints("Landed 1 of 1 row").omits("had spent");
    }
}

#[test]
fn notify_hears_of_whatever_joins_the_list_and_of_nothing_that_was_there() {
    let repo = Dir::repo(plan_of([
        &row(0),
        "- [pending] it is signed ~late | proof: gate editor | needs: ~0000",
        "- [pending] it is cleared ~erly | proof: gate legal",
    ]));
    StandIn::worker(&repo);
    repo.git(&["config", "shadow.notify", "sh -c 'cat >> ../heard'"]);
    repo.shadow("run").ok();
    let heard = repo.read("../heard");
    let heard: Vec<Value> = heard.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(heard.len(), 2, "{heard:?}");
    let item = &repo.entity()["attention"][0];
    assert_eq!(
        json!([heard[0]["kind"], heard[0]["row"], heard[0]["why"], heard[0]["commands"]]),
        json!(["gate", "~late", item["reason"], item["commands"]])
    );
}
