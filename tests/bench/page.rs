//! What `diff` costs, and the page in Chromium, which `.ci/install-page` installs.

#[path = "../outside/page/browser.rs"]
mod browser;

use std::time::Duration;

use serde_json::{Value, json};

use crate::measure::{Table, git, medians, time};
use crate::reading::realistic;
use crate::stand_in::{DO_THE_ROW, StandIn};
use crate::support::{Dir, tools};
use browser::drive;

/// Has a run finish this many rows, each with 3 new files of 60 lines. They are held, so the plan stays as it is.
fn with_diffs(repo: &Dir, rows: usize) {
    let files = r#"for n in 1 2 3; do seq -f "let value_%g = rank(note, query, $n);" 60 > "$row-$n.rs"; done"#;
    StandIn::new(repo, "claude", &format!("{DO_THE_ROW}; {files}; say Done."));
    repo.shadow(&format!("run --hold --jobs 2 --max-tasks {rows}"));
    assert_eq!(repo.git(&["branch", "--list", "shadow-run/*"]).lines().count(), rows);
}

pub fn diff(table: &mut Table) {
    let repo = Dir::repo(realistic(100, 1));
    with_diffs(&repo, 1);
    let tip = repo.git(&["rev-parse", "shadow-run/0000"]);
    let mut compare = |state: &str| {
        let times = medians(
            100,
            |_| time(repo.shadow_command("diff 0000")),
            |_| time(git(&repo, &["diff", &format!("{tip}~"), &tip])),
        );
        table.ratio(&format!("`diff` of {state} work"), "`git diff`", times, 2.0);
    };
    compare("waiting");
    repo.shadow("approve 0000").ok();
    compare("landed");
}

pub fn page(table: &mut Table) {
    if !tools().join("page").exists() {
        return println!("| SKIPPED the page in Chromium: run .ci/install-page | | | | | | |");
    }
    let seconds = |measured: &Value| measured.as_f64().unwrap() / 1000.0;
    let repos = [5000, 100].map(|rows| Dir::repo(realistic(rows, 1)));
    with_diffs(&repos[0], 200);
    let loads = drive(&repos[0], "loadTimes", &json!(repos.each_ref().map(Dir::text)));
    let times = [0, 1].map(|at| Duration::from_secs_f64(seconds(&loads[at])));
    table.ratio(
        "The page in Chromium, 5,000 rows with 200 diffs",
        "itself with 100 rows",
        times,
        3.0,
    );

    for (how, flags) in [("served", json!([])), ("as a file", json!(["--out", "../page.html"]))] {
        let slowest = seconds(&drive(&repos[0], "slowestUpdate", &flags));
        let work = format!("A claim reaches a watched page of 5,000 rows, {how}");
        table.figure(&work, slowest, Some(3.0), " s");
    }
}
