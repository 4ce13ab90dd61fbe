//! The page, and the Mermaid graph, in headless Chromium. Each test prepares a project, and a script does the rest.
//!
//! With `SHADOW_TEST_SHOTS` set to a folder, screenshots are left there, and the run is slow enough to be worth drawing.
//! The pictures in docs/ are `browse.png`, `browse-run.png` and `browse-row.png` from there, in 256 colours.

mod browser;
mod morning;

use serde_json::{Value, json};

use crate::setup::{MARKUP, SEAT, markup_repo};
use crate::stand_in::StandIn;
use crate::support::{Dir, PLAN, Run, id, plan_of, row};
use browser::{FOLDER, drive};

/// The seconds in one unit of an engine's or a proof's time.
fn pace() -> String {
    u8::from(std::env::var_os("SHADOW_TEST_SHOTS").is_some()).to_string()
}

fn run_script(repo: &Dir, name: &str) {
    Run::of(repo.command("sh").arg(format!("{FOLDER}/{name}")).env("PACE", pace())).ok();
}

fn after_a_day() -> Dir {
    let repo = Dir::repo(std::fs::read(format!("{FOLDER}/plan.md")).unwrap());
    run_script(&repo, "day.sh");
    repo
}

/// Lets a run loose on seven of the rows.
fn pass_a_night(repo: &Dir) -> StandIn {
    let claude = StandIn::new(repo, "claude", &format!("pace={}; . '{FOLDER}/engine.sh'", pace()));
    repo.shadow("run c4n8 r9e5 h8d2 k3p9 f2w6 g5n1 e7y3 --by night --jobs 3 --wait")
        .exits(1);
    claude
}

#[test]
fn the_board_can_be_read_searched_and_walked_by_keyboard() {
    drive(&after_a_day(), "board", &Value::Null);
}

#[test]
fn a_night_is_shown_in_full_and_accessibly_and_each_offered_command_moves_its_row_on() {
    let repo = after_a_day();
    let claude = pass_a_night(&repo);
    drive(&repo, "night", &Value::Null);
    run_script(&repo, "troubles.sh");
    drive(&repo, "accessible", &Value::Null);
    claude.mark("mended");
    drive(&repo, "commands", &Value::Null);
}

#[test]
fn a_watched_page_keeps_the_readers_place_and_says_whether_it_is_live() {
    for flags in [json!([]), json!(["--out", "../page.html"])] {
        drive(&Dir::repo(PLAN), "watch", &flags);
    }
}

#[test]
fn a_run_is_drawn_while_it_goes() {
    let repo = Dir::repo(plan_of((0..2).map(row)));
    let body = r#"until [ -e "$log/go-$row" ]; do sleep 0.1; done; echo "$row" > "$row.txt"; say Done. 1.25"#;
    let claude = StandIn::new(&repo, "claude", body);
    drive(&repo, "liveRun", &json!(claude.log));
}

#[test]
fn the_page_covers_this_computer() {
    let repo = Dir::repo(PLAN);
    repo.shadow("init").ok();
    let broken = plan_of(["- [pendng] slipped ~aa11 | proof: cmd make"]).replace("lantern", "harbour");
    repo.new_repo("broken", &[], broken).shadow("init").ok();
    let moved = repo.new_repo("moved", &[], plan_of([""; 0]));
    moved.shadow("init").ok();
    std::fs::remove_dir_all(&moved.path).unwrap();
    drive(&repo.root().at("tmp"), "computer", &Value::Null);
}

#[test]
fn markup_from_a_plan_stays_text_in_the_page_and_in_mermaid() {
    drive(&markup_repo(), "markup", &json!({ "texts": MARKUP, "seat": SEAT }));
}

#[test]
fn markup_from_an_engine_stays_text() {
    let repo = Dir::repo(plan_of([
        row(0),
        "- [pending] it prints ~0001 | proof: cmd sh print.sh".to_owned(),
    ]));
    let said = format!("{} `git push` <!--", MARKUP[0]);
    repo.write("print.sh", format!("echo {}; false", shell_words::quote(&said)));
    repo.commit("Add a proof");
    let ending = |status| {
        let ending = json!({"status": status, "summary": said, "question": said, "follow_ups": [said]});
        format!("ending {}", shell_words::quote(&ending.to_string()))
    };
    let (asks, fails) = (ending("blocked"), ending("done"));
    let body = format!("case $row in 0000) {asks};; *) echo x >> tried; {fails};; esac");
    StandIn::new(&repo, "claude", &body);
    repo.shadow("run").exits(1);
    drive(&repo, "engineMarkup", &json!(said));
}

#[test]
fn five_thousand_rows_stay_usable() {
    let row = |n: usize| {
        let heading = if n.is_multiple_of(50) {
            format!("### M{} - part {0}\n", n / 50)
        } else {
            String::new()
        };
        let dod = if n % 50 == 49 { " (DoD)" } else { "" };
        // One long cycle, and one row that every other needs.
        format!(
            "{heading}- [pending] tâche numéro {n} ~{}{dod} | proof: cmd make | needs: ~{}, ~0000",
            id(n),
            id((n + 4999) % 5000)
        )
    };
    drive(&Dir::repo(plan_of((0..5000).map(row))), "large", &Value::Null);
}
