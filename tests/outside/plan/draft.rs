//! `draft` with the real sandbox, and with the real claude and codex against a scripted model.

use serde_json::{Value, json};

use crate::agents::lab::{Lab, all_of, ending, offered, shell, structured};
use crate::stand_in::StandIn;
use crate::support::{Dir, PLAN};

fn milestone(rows: &[(&str, &str, &[&str])]) -> Value {
    let row = |(key, command, needs): &(&str, &str, &[&str])| {
        let (text, paths) = (format!("{key} is written"), [format!("{key}.txt")]);
        json!({"key": key, "text": text, "notes": [], "command": command, "needs": needs, "paths": paths})
    };
    json!({"milestone": "the guide is whole", "rows": rows.iter().map(row).collect::<Vec<_>>()})
}

#[test]
fn claude_and_codex_each_draft_a_plan_that_run_drains() {
    for engine in ["claude", "codex"] {
        let lab = Lab::new();
        lab.repo.git(&["rm", "-q", "PLAN.md"]);
        lab.repo.write("README.md", "A guide\n");
        lab.repo.commit("Start with no plan");
        let draft = |first: &str| milestone(&[("intro", first, &[]), ("index", "test -f index.txt", &["intro"])]);
        let answers =
            [draft("test -f README.md"), draft("test -f intro.txt")].map(|answer| structured(engine, &answer));
        let (drafted, requests) = lab.shadow(
            &format!("draft 'write the guide' --engine {engine} --commit"),
            "",
            &answers,
        );
        drafted
            .ok()
            .prints("test -f intro.txt  [fails now]")
            .prints("Wrote 2 rows");
        assert!(
            all_of(&requests).contains("its command is weak: it passes already"),
            "{engine}"
        );
        let tools = offered(&requests[0]);
        assert!(
            !tools
                .iter()
                .any(|tool| ["Bash", "Edit", "Write"].contains(&tool.as_str())),
            "{tools:?}"
        );

        let work = |name: &str| {
            [
                shell(engine, &format!("echo text > {name}.txt")),
                ending(engine, "Written.", None),
            ]
        };
        let steps = [work("intro"), work("index")].concat();
        let (run, _) = lab.shadow(&format!("run --by bot --engine {engine}"), "", &steps);
        run.ok().prints("Landed 2 of 2");
        lab.repo.shadow("status").ok().prints("every task is complete (2)");
    }
}

#[test]
fn each_proof_runs_on_a_fresh_copy_of_head_with_no_network_and_no_way_out() {
    let repo = Dir::repo(PLAN).with("SHADOW_WRITABLE", "");
    repo.write("shadow.yaml", "accept:\n  setup: touch built\n  timeout: 5s\n");
    repo.write(".gitignore", "built\n");
    repo.commit("Add settings");
    repo.write("uncommitted", "");
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let connect = format!(
        "bash -c ': </dev/tcp/127.0.0.1/{}'",
        server.local_addr().unwrap().port()
    );
    let escape = format!("sh -c 'cd {}/home; touch escaped; cat .gitconfig'", repo.root().text());
    let cases = [
        ("test -f PLAN.md", "weak"),
        ("test -f built", "weak"),
        ("no-such-program", "weak"),
        ("tail -f PLAN.md", "weak"),
        ("sh -c 'touch left; false'", "fails"),
        ("test -f left", "fails"),
        ("test -f uncommitted", "fails"),
        ("./new-script", "fails"),
        (&connect, "fails"),
        (&escape, "fails"),
        ("python3 -m unittest -k nothing", "no-test"),
    ];
    let keys: Vec<_> = (0..cases.len()).map(|n| format!("row{n}")).collect();
    let rows = keys
        .iter()
        .zip(cases)
        .map(|(key, (command, _))| (key.as_str(), command, &[][..]));
    let claude = StandIn::new(&repo, "claude", r#"ending "$(cat "$log/answer")""#);
    std::fs::write(
        claude.log.join("answer"),
        milestone(&rows.collect::<Vec<_>>()).to_string(),
    )
    .unwrap();

    let report = repo.shadow("draft x --json").ok().json();
    let verdicts = report["rows"].as_array().unwrap().iter().map(|row| &row["verdict"]);
    assert_eq!(
        verdicts.collect::<Vec<_>>(),
        cases.map(|(_, verdict)| verdict),
        "{report:#}"
    );
    assert!(claude.calls().len() == 2 && !repo.root().has("home/escaped"));
    assert_eq!(repo.git(&["status", "--porcelain"]), "?? uncommitted");
}

#[test]
fn an_imported_list_is_given_proofs_and_run() {
    let repo = Dir::repo(crate::support::plan_of([""; 0]));
    repo.root().write("tasks.md", "- [ ] T1 one\n- [ ] T2 two\n");
    let imported = repo.shadow("import ../tasks.md --commit --json").ok().json();
    let proof =
        |row: &Value| json!({"row": row["row"], "command": format!("test -f {}", &row["text"].as_str().unwrap()[3..])});
    let proofs: Vec<_> = imported["rows"].as_array().unwrap().iter().map(proof).collect();
    let body = format!(
        r#"once draft && ending "$(cat "$log/answer")" && exit; {}; say Done."#,
        crate::stand_in::DO_THE_ROW
    );
    let claude = StandIn::new(&repo, "claude", &body);
    std::fs::write(claude.log.join("answer"), json!({"proofs": proofs}).to_string()).unwrap();
    repo.shadow("draft --proofs --commit").ok().prints("Wrote 2 proofs");
    repo.shadow("run --by bot --engine claude").ok().prints("Landed 2 of 2");
}
