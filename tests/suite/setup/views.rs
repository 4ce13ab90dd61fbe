//! `graph` and `browse`. The second suite draws them in Graphviz and Chromium.

use serde_json::Value;

use super::{broken, files, killed_everywhere};
use crate::page::data;
use crate::support::{Dir, PLAN, eventually, id, plan_of, row};

#[test]
fn a_graph_has_each_row_and_need_and_writes_nothing() {
    let repo = Dir::repo(PLAN);
    repo.shadow("throw bb22 --by codex").ok();
    let before = files(&repo.root());
    for (flags, arrow) in [("", " --> "), ("--format dot", " -> ")] {
        let graph = repo
            .shadow(&format!("graph {flags}"))
            .ok()
            .prints("~bb22 held by codex")
            .prints("~cc33 ready")
            .stdout;
        let edges: Vec<_> = graph.lines().filter_map(|line| line.trim().split_once(arrow)).collect();
        assert_eq!(
            edges,
            [("r_aa11", "r_bb22"), ("r_bb22", "r_dd44"), ("r_cc33", "r_dd44")]
        );
        assert_eq!(
            repo.shadow(&format!("graph {flags} --json")).ok().json()["graph"],
            graph
        );
        repo.shadow(&format!("graph {flags} --open")).ok().omits("aa11");
    }
    assert_eq!(files(&repo.root()), before);
}

#[test]
fn a_broken_plan_is_drawn_and_said_to_be_broken() {
    let repo = Dir::repo(broken());
    repo.shadow("graph")
        .ok()
        .says("does not read clean")
        .prints("%% The plan does not read clean")
        .omits("r_zz99");
    let entity = &data(&repo.shadow("browse --out -").ok().stdout)["entities"][0];
    assert!(
        entity["clean"] == false && entity["findings"][0]["code"] == "NEEDS-DANGLE",
        "{entity}"
    );
}

#[test]
fn the_page_holds_every_row_and_an_orphan() {
    let repo = Dir::repo(plan_of((0..5000).map(row)));
    for n in [0, 1] {
        repo.shadow(&format!("throw {} --by seat{n}", id(n))).ok();
    }
    repo.write("PLAN.md", plan_of((1..5000).map(row)));
    repo.shadow("browse --out out/page.html")
        .ok()
        .prints("Wrote out/page.html");
    let entity = &data(&repo.read("out/page.html"))["entities"][0];
    assert_eq!(entity["rows"].as_array().unwrap().len(), 4999);
    assert!(entity["rows"][0]["claim"]["seat"] == "seat1" && entity["orphans"][0]["seat"] == "seat0");
    assert_eq!(entity["history"].as_array().unwrap().len(), 2);
}

#[test]
#[cfg_attr(not(debug_assertions), ignore = "needs a debug build")]
fn history_is_newest_first_and_keeps_rows_that_are_completed() {
    let repo = Dir::repo(PLAN.replace("test -f rank.txt", "test -d ."));
    let lines = [
        "throw bb22 --by a",
        "throw cc33 --by b",
        "accept bb22 --by a --allow no-change",
        "renew --by b",
        "return cc33 --by c --force --note gone",
    ];
    for (minute, line) in lines.into_iter().enumerate() {
        repo.with("SHADOW_TEST_NOW", format!("2026-12-02T09:0{minute}:00Z"))
            .shadow(line)
            .ok();
    }
    let page = data(&repo.shadow("browse --out -").ok().stdout);
    let said = |event: &Value| {
        ["seat", "what", "row"]
            .map(|field| event[field].as_str().unwrap())
            .join(" ")
    };
    let history: Vec<_> = page["entities"][0]["history"]
        .as_array()
        .unwrap()
        .iter()
        .map(said)
        .collect();
    assert_eq!(
        history,
        [
            "c returned ~cc33",
            "a proved ~bb22",
            "b claimed ~cc33",
            "a claimed ~bb22"
        ]
    );
}

#[test]
fn nothing_in_a_plan_adds_a_tag_to_the_page() {
    let tags = |text: &str| {
        let plan = PLAN
            .replace("lantern", text)
            .replace("search", text)
            .replace("rank", text);
        Dir::repo(plan)
            .shadow("browse --out -")
            .ok()
            .stdout
            .matches('<')
            .count()
    };
    assert_eq!(tags("'</script></title><script>'"), tags("plain"));
}

#[test]
fn a_secret_in_the_plan_does_not_reach_a_page_or_a_graph() {
    let key = format!("ghp_{}", "a1B2".repeat(9));
    let repo = Dir::repo(
        PLAN.replace("rank.txt", &key)
            .replace("results page in ten at a time", &key),
    );
    for line in ["browse --out -", "graph"] {
        repo.shadow(line).ok().omits(&key[..20]);
    }
}

#[test]
fn it_opens_the_page_unless_a_file_is_named() {
    let repo = Dir::repo(PLAN);
    repo.shadow("browse")
        .ok()
        .says("set BROWSER")
        .prints(".local/state/shadow/pages/");
    repo.root().script("bin/viewer", "echo \"$@\" >> \"$HOME/opened\"");
    let repo = repo.with("BROWSER", "missing:viewer --tab");
    assert_eq!(
        repo.shadow("browse --out ../page.html --json").ok().json()["opened"],
        false
    );
    let written = repo.shadow("browse --json").ok().json();
    let expected = format!("--tab {}\n", written["path"].as_str().unwrap());
    eventually("the browser starts", || {
        repo.root().has("home/opened") && repo.root().read("home/opened") == expected
    });
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
}

#[test]
fn bad_input_changes_nothing() {
    let repo = Dir::repo(PLAN);
    let before = files(&repo.root());
    for out in ["PLAN.md", ".git/config", "."] {
        repo.shadow(&format!("browse --out {out}"))
            .exits(2)
            .says("not a web page");
    }
    repo.shadow("browse --out PLAN.md/page.html")
        .exits(1)
        .says("cannot write");
    repo.shadow("graph --format svg").exits(2).says("mermaid, dot");
    for command in ["graph", "browse"] {
        repo.shadow(&format!("{command} --plan none.md"))
            .exits(2)
            .prints_nothing()
            .says("none.md");
    }
    assert_eq!(files(&repo.root()), before);
}

#[test]
#[cfg_attr(not(debug_assertions), ignore = "needs a debug build")]
fn a_kill_leaves_the_old_page_whole() {
    let old = Dir::repo(plan_of([row(0)])).shadow("browse --out -").ok().stdout;
    let prepare = || {
        let repo = Dir::repo(PLAN);
        repo.write("page.html", &old);
        repo
    };
    killed_everywhere(prepare, "browse --out page.html", |repo| {
        assert_eq!(repo.read("page.html"), old);
        repo.shadow("browse --out page.html").ok();
        assert_eq!(repo.git(&["status", "--porcelain"]), "?? page.html");
    });
}
