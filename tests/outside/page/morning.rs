//! The morning after a night that leaves one of each thing to decide.

use serde_json::{Value, json};

use super::browser::{FOLDER, drive};
use crate::stand_in::StandIn;
use crate::support::{Dir, Run, plan_of, row};

/// What the Chromium scenario decides, as commands.
const DECISIONS: [&str; 5] = [
    "unblock r9e5 --note 'Yes: <b>ß</b> is ss.'",
    "reject h8d2 --why 'It only <i>gutted</i> the test.'",
    "approve k3p9",
    "redo f2w6 --note 'Swapped letters are <script>one</script> edit.'",
    "reject e7y3 --why 'Nobody uses tags.'",
];

fn after_the_night() -> (Dir, StandIn) {
    let repo = Dir::repo(std::fs::read(format!("{FOLDER}/morning/plan.md")).unwrap());
    Run::of(repo.command("sh").arg(format!("{FOLDER}/morning/project.sh"))).ok();
    let claude = StandIn::new(&repo, "claude", &format!(". '{FOLDER}/morning/engine.sh'"));
    repo.shadow("run --by night").exits(1);
    (repo, claude)
}

/// Every subject and every file, less the times and the commit ids.
fn main_of(repo: &Dir) -> String {
    let all = repo.git(&["log", "--format=%s", "main"]) + &repo.git(&["grep", "", "main"]);
    let varying = regex_lite::Regex::new(r"\d{4}-\d\d-\d\dT[\d:]+Z|\b[0-9a-f]{7,40}\b").unwrap();
    varying.replace_all(&all, "_").into_owned()
}

#[test]
fn needs_you_is_cleared_from_the_page_alone_and_main_ends_as_it_does_from_the_terminal() {
    let (by_page, claude) = after_the_night();
    drive(&by_page, "savedMorning", &Value::Null);
    drive(&by_page, "morning", &Value::Null);
    assert_eq!(by_page.entity()["attention"], json!([]));

    let (by_terminal, _) = after_the_night();
    for line in DECISIONS {
        by_terminal.shadow(line).ok();
    }
    assert_eq!(main_of(&by_page), main_of(&by_terminal));
    assert!(by_page.read("search.py").contains("def rank") && !by_page.has("tags.py"));

    let calls = claude.calls().len();
    by_page.shadow("run r9e5 f2w6");
    let prompts: String = claude.calls()[calls..].iter().map(|call| call.stdin.as_str()).collect();
    assert!(prompts.contains("<b>ß</b> is ss") && prompts.contains("<script>one</script> edit"));
}

#[test]
fn a_job_and_then_its_run_are_stopped_from_the_page_and_a_dead_run_says_how_to_go_on() {
    let repo = Dir::repo(plan_of((0..2).map(row)));
    StandIn::new(&repo, "claude", r#"echo "half of $row" > half.txt; sleep 600"#);
    drive(&repo, "stopping", &Value::Null);
}
