//! `status`, `show`, `list`, `graph`, `throw` and the page give one status and one next step for a row.

use serde_json::{Value, json};

use super::data;
use crate::agents::stand_in::StandIn;
use crate::board::journal;
use crate::support::{Dir, plan_of};

/// Each row with its status, and that status as a graph words it.
const STATUSES: [(&str, &str, &str); 12] = [
    ("~done", "completed", "completed"),
    ("~redy", "ready", "ready"),
    ("~held", "held", "held by a"),
    ("~late", "held", "held by b"),
    ("~prov", "not_landed", "proven, not landed"),
    ("~asks", "needs_person", "waiting for an answer"),
    ("~crwd", "crowded", "waiting for held paths"),
    ("~gate", "gated", "gated"),
    ("~wait", "waiting", "waiting"),
    ("~park", "blocked", "blocked"),
    ("~brok", "broken", "stopped by lint"),
    ("~unkn", "unknown", "unknown"),
];

fn every_status() -> Dir {
    let rows = plan_of([
        "- [completed] it is done ~done | proof: cmd test -d .",
        "- [pending] it is ready ~redy | proof: cmd test -f redy",
        "- [pending] it is held ~held | proof: cmd test -f held | paths: src/**",
        "- [pending] its lease has ended ~late | proof: cmd test -f late",
        "- [pending] it is proven ~prov | proof: cmd test -f prov",
        "- [pending] it asks ~asks | proof: cmd test -f asks",
        "- [pending] it shares paths ~crwd | proof: cmd test -f crwd | paths: src/a",
        "- [pending] a gate that is due ~gate | proof: gate editor signs | needs: ~done",
        "- [pending] a gate that is not ~wait | proof: gate editor signs | needs: ~redy",
        "- [blocked] it is parked ~park | proof: cmd test -f park",
        "- [pending] it is broken ~brok | proof: cmd test -f brok",
        "- [pending] it is unknown ~unkn | proof: cmd test -f unkn",
        "\n## Deferred\n- ~park it is parked | no key | wake: the key arrives",
    ]);
    let repo = Dir::repo(rows + "- 2020-01-01T10:00:00Z ~done PROOF test -d . -> pass (accept)\n");
    let ending = json!({"status": "blocked", "summary": "", "question": "Which colour?", "follow_ups": []});
    StandIn::new(&repo, "claude", &format!("ending '{ending}'"));
    repo.shadow("run asks").exits(1);
    repo.shadow("throw held --by a").ok();
    let long_ago = repo.with("SHADOW_TEST_NOW", "2020-01-02T00:00:00Z");
    long_ago.shadow("throw late --by b").ok();
    repo.shadow("throw prov --by c").ok();
    repo.git(&["switch", "-qc", "proven"]);
    repo.work("prov");
    repo.shadow("accept prov --by c --board-only").ok();
    repo.git(&["switch", "-q", "main"]);
    repo.write(&format!(".git/{}", journal("unkn")), "nonsense\n");
    repo.write(
        "PLAN.md",
        repo.read("PLAN.md").replace("-f brok", "-f brok | needs: ~none"),
    );
    repo
}

/// A next step of the page's, as the command line words it.
fn worded(pieces: &Value) -> Value {
    let word = |word: &Value| word.as_str().or(word["blank"].as_str()).unwrap().to_owned();
    let piece = |piece: &Value| match piece.as_array() {
        Some(command) => format!("`{}`", command.iter().map(word).collect::<String>()),
        None => word(piece),
    };
    let whole = pieces.as_array().map(|all| all.iter().map(piece).collect::<String>());
    json!(whole)
}

fn page_of(repo: &Dir, flags: &str) -> Value {
    data(&repo.shadow(&format!("browse --out - {flags}")).ok().stdout)["entities"][0].take()
}

#[test]
#[cfg_attr(not(debug_assertions), ignore = "needs a debug build")]
fn every_view_gives_the_same_status_and_the_same_next_step() {
    let repo = every_status();
    let page = page_of(&repo, "");
    let listed = repo.shadow("list --json").ok().json();
    let graph = repo.shadow("graph --format dot").ok().stdout;
    for (at, (row, status, label)) in STATUSES.into_iter().enumerate() {
        let shown = repo.shadow(&format!("show {row} --json")).ok().json();
        let on_page = &page["rows"][at];
        for view in [&shown, &listed["rows"][at], on_page] {
            assert_eq!(
                json!([view["row"], view["status"], view["why"]]),
                json!([row, status, shown["why"]])
            );
        }
        assert_eq!(shown["next"].is_null(), status == "completed", "{row}");
        assert_eq!(listed["rows"][at]["next"], shown["next"]);
        assert_eq!(worded(&on_page["next"]), shown["next"]);
        assert!(graph.contains(&format!("{row} {label}\\n")), "{row}\n{graph}");
    }

    let status = repo.entity();
    assert_eq!(page["counts"], status["counts"]);
    let needs = |entity: &Value| {
        let needs = entity["attention"].as_array().unwrap().iter();
        let said = needs.map(|need| json!([need["kind"], need["row"], need["reason"]]));
        said.collect::<Vec<_>>()
    };
    assert_eq!(needs(&page), needs(&status));
    let report = repo.shadow("report --json").ok().json();
    let reported = report["needs_person"].as_array().unwrap();
    assert_eq!(reported.len(), needs(&status).len());
    for (at, need) in reported.iter().enumerate() {
        let item = &status["attention"][at];
        assert_eq!(json!([need["kind"], need["row"], need["why"]]), needs(&status)[at]);
        assert_eq!([&need["next"], &need["commands"]], [&item["next"], &item["commands"]]);
        assert_eq!(worded(&page["attention"][at]["next"]), item["next"]);
    }
    for row in listed["rows"].as_array().unwrap() {
        let own = needs(&status).into_iter().filter(|need| need[1] == row["row"]);
        assert_eq!(row["concerns"], own.map(|need| need[0].clone()).collect::<Value>());
    }
    let kinds: Vec<_> = needs(&page).iter().map(|need| need[0].clone()).collect();
    assert_eq!(
        kinds,
        [
            "question",
            "gate",
            "expired",
            "not_landed",
            "unknown",
            "lint",
            "blocked"
        ]
    );
}

#[test]
fn status_throw_and_the_page_agree_on_what_to_do_when_nothing_is_ready() {
    let repo = Dir::repo(plan_of(["- [pending] it is signed ~gate | proof: gate editor signs"]));
    let next = worded(&page_of(&repo, "")["attention"][0]["next"]);
    let next = next.as_str().unwrap();
    assert!(next.contains("accept gate --by editor --observed"), "{next}");
    assert_eq!(repo.shadow("status --json").ok().json()["next"], next);
    repo.shadow("throw --next --by editor").exits(1).says(next);
}

#[test]
fn a_command_on_the_page_finds_its_plan_as_browse_did() {
    let repo = Dir::repo(plan_of(["- [pending] it is ready ~redy | proof: cmd test -f redy"]));
    repo.write("sub/PLAN.md", repo.read("PLAN.md").replace("redy", "subr"));
    repo.commit("Add a second plan");
    let computer = repo.root();
    for (from, flags, seat) in [(&repo, "--plan sub/PLAN.md", "a"), (&computer, "--repo repo", "b")] {
        let next = worded(&page_of(from, flags)["rows"][0]["next"]);
        let line = next.as_str().unwrap().trim_matches('`').replace("NAME", seat);
        from.shadow(line.strip_prefix("git shadow ").unwrap()).ok();
        assert_eq!(page_of(from, flags)["rows"][0]["owner"], seat);
    }
}

#[test]
fn on_a_page_of_several_projects_every_command_is_aimed_and_a_missing_plan_is_named() {
    let repo = Dir::repo(plan_of(["- [pending] it is proven ~prov | proof: cmd test -f prov"]));
    repo.shadow("throw prov --by c").ok();
    repo.git(&["switch", "-qc", "proven"]);
    repo.work("prov");
    repo.shadow("accept prov --by c --board-only").ok();
    repo.git(&["switch", "-q", "main"]);
    let [held, idle] = ["held", "idle"].map(|name| repo.new_repo(name, &[], crate::support::PLAN));
    for other in [&held, &idle] {
        other.shadow("throw bb22 --by a").ok();
    }
    idle.shadow("return bb22 --by a").ok();
    for other in [&held, &idle] {
        std::fs::remove_file(other.path.join("PLAN.md")).unwrap();
    }

    let elsewhere = repo.root().at("tmp");
    let page = data(&elsewhere.shadow("browse --all --out -").ok().stdout);
    let entities = page["entities"].as_array().unwrap();
    let (whole, missing): (Vec<_>, Vec<_>) = entities.iter().partition(|entity| entity["missing"].is_null());
    assert_eq!([whole.len(), missing.len()], [1, 1]);
    assert!(
        page["problems"][0]
            .to_string()
            .contains("idle: this branch has no PLAN.md")
    );
    let next = worded(&whole[0]["attention"][0]["next"]);
    for command in next.as_str().unwrap().split('`').skip(1).step_by(2) {
        crate::support::Run::of(elsewhere.command("sh").args(["-c", command])).ok();
    }
    repo.shadow("show prov").ok().prints("completed");
}
