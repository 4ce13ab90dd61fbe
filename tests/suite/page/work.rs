//! A row's work, as `diff` shows it and as the page holds it.

use serde_json::{Value, json};

use super::embedded;
use crate::agents::stand_in::{DO_THE_ROW, StandIn};
use crate::night::rows;
use crate::support::{Dir, Run};

/// What a saved page has of a row's work.
fn work_on_page(repo: &Dir, row: &str) -> Value {
    let all = embedded(&repo.shadow("browse --out -").ok().stdout, "work");
    let mut works = all.as_object().unwrap().iter();
    let (_, text) = works.find(|(key, _)| key.ends_with(row)).unwrap();
    serde_json::from_str(text.as_str().unwrap()).unwrap()
}

#[test]
fn diff_shows_work_that_is_under_way_waiting_or_landed_and_never_the_plan() {
    let repo = rows(3);
    let pause = r#"echo $$ >> "$log/pids"; until [ -e "$log/go" ]; do sleep 0.05; done"#;
    let body = format!("case $row in 0000) {DO_THE_ROW}; {pause};; *) echo half > half.txt;; esac; say Done.");
    let claude = StandIn::new(&repo, "claude", &body);
    repo.shadow("diff 0000").exits(1).says("no work on ~0000");
    let run = repo.shadow_command("run 0000 0001").spawn().unwrap();
    claude.pids();
    let names = |line: &str| repo.shadow(&format!("diff {line}")).ok().stdout;
    assert_eq!(names("0000 --name-status"), "A\t0000.txt\n");
    claude.mark("go");
    Run::wait(run).exits(1);
    repo.work("later");
    assert_eq!(names("--name-status 0000"), "A\t0000.txt\n");
    assert_eq!(names("0001 --name-status"), "A\thalf.txt\n");
    assert_eq!(names("0001 --name-status -- 0000.txt"), "");
    // Only the work has this file.
    for words in [
        "0001 half.txt --name-only",
        "0001 --name-only -- half.txt",
        "-S half --name-only 0001",
    ] {
        assert_eq!(names(words), "half.txt\n");
    }
    assert!(names("0001 -- half.txt").contains("+half"));
    repo.shadow("diff 0001 --color").ok().prints("\u{1b}[32mhalf");
    let found = repo.shadow("diff 0001 --json").ok().json();
    assert_eq!(found["tip"], repo.git(&["rev-parse", "shadow-run/0001"]));

    repo.shadow("throw 0002 --by me").ok();
    repo.work("first");
    repo.write("0002.txt", "");
    assert_eq!(names("0002 --name-only"), "0002.txt\nfirst\n");
    assert_eq!(repo.git(&["status", "--porcelain"]), "?? 0002.txt");
    repo.commit("Finish");
    repo.shadow("accept 0002 --by me").ok();
    assert_eq!(names("0002 --name-only"), "0002.txt\nfirst\n");
}

#[test]
fn the_page_has_each_file_with_tests_apart_and_says_what_it_leaves_out() {
    let repo = rows(1);
    repo.write("old name.txt", "one\ntwo\nthree\nfour\n");
    repo.write("becomes-link", "text\n");
    repo.write("gone", "diff --git a/x b/x\n");
    repo.commit("Add files");
    let secret = format!("ghp_{}", "a1B2".repeat(9));
    let body = format!(
        r#"once work || {{ say Done.; exit; }}
        mv 'old name.txt' né.txt; echo five >> né.txt; rm gone becomes-link; ln -s né.txt becomes-link
        printf 'a\0b' > picture.png; seq 400000 > huge.txt; mkdir tests; printf 'if \342\200\256x\n' > tests/a.sh
        echo 'key {secret}' > key.txt; say Done."#
    );
    StandIn::new(&repo, "claude", &body);
    repo.shadow("run").exits(1);
    repo.shadow("browse --out -").ok().omits(&secret);
    let work = work_on_page(&repo, "~0000");
    let files = work["files"].as_array().unwrap();
    let brief = |file: &Value| {
        let facts = ["path", "change", "added", "removed", "left_out", "is_test", "masked"];
        facts.map(|fact| file[fact].clone()).into()
    };
    assert_eq!(
        files.iter().map(brief).collect::<Vec<Value>>(),
        [
            json!(["becomes-link", "mode 100644 → 120000", 1, 1, null, false, false]),
            json!(["gone", "deleted", 0, 1, null, false, false]),
            json!(["huge.txt", "new", 0, 0, "too_large", false, false]),
            json!(["key.txt", "new", 1, 0, null, false, true]),
            json!(["né.txt", null, 1, 0, null, false, false]),
            json!(["picture.png", "new", 0, 0, "binary", false, false]),
            json!(["tests/a.sh", "new", 1, 0, null, true, false]),
        ]
    );
    assert_eq!(files[4]["old_path"], "old name.txt");
    assert_eq!(files[6]["hunks"], "@@ -0,0 +1 @@\n+if ⟦U+202E⟧x\n");
}
