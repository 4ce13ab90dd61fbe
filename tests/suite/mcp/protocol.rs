//! Both kinds of session, bad requests, progress and cancelling.

use serde_json::{Value, json};

use super::client::Client;
use crate::support::{Dir, PLAN, eventually, is_running, plan_of};

#[test]
fn it_serves_the_old_handshake_and_the_revision_without_one() {
    let repo = Dir::repo(PLAN);
    let mut old = Client::silent(&repo);
    let hello = old.shake_hands();
    assert_eq!(hello["result"]["protocolVersion"], "2025-06-18");
    assert!(
        hello["result"]["instructions"]
            .as_str()
            .unwrap()
            .contains("a sandbox of their own")
    );
    let tools = old.ask("tools/list", json!({}))["result"]["tools"].take();

    let meta = |version| json!({ "io.modelcontextprotocol/protocolVersion": version, "io.modelcontextprotocol/clientCapabilities": {} });
    let mut new = Client::silent(&repo);
    let found = new.ask("server/discover", json!({ "_meta": meta("2026-07-28") }));
    assert!(
        found["result"]["supportedVersions"]
            .as_array()
            .unwrap()
            .contains(&json!("2026-07-28"))
    );
    assert_eq!(
        new.ask("tools/list", json!({ "_meta": meta("2099-01-01") }))["error"]["code"],
        -32022
    );
    let listed = new.ask("tools/list", json!({ "_meta": meta("2026-07-28") }));
    assert_eq!(
        (&listed["result"]["resultType"], &listed["result"]["tools"]),
        (&json!("complete"), &tools)
    );
    let status = new.ask("tools/call", json!({ "name": "status", "_meta": meta("2026-07-28") }));
    assert_eq!(
        status["result"]["structuredContent"]["entities"][0]["project"],
        "lantern"
    );
    assert_eq!([old.finish().len(), new.finish().len()], [0, 0]);
}

#[test]
fn starting_and_stopping_changes_nothing_and_needs_no_repository() {
    let computer = Dir::computer();
    assert_eq!(Client::silent(&computer).finish().len(), 0);
    let mut client = Client::start(&computer);
    assert_eq!(
        client.refused("show", json!({ "row": "bb22" }))["code"],
        "no-repository"
    );
    client.finish();
    assert!(!computer.has("home/.local"));
}

#[test]
fn a_bad_request_gets_a_protocol_error_and_the_server_goes_on() {
    let repo = Dir::repo(PLAN);
    let mut client = Client::silent(&repo);
    let huge = json!({ "jsonrpc": "2.0", "id": 7, "method": "ping", "params": { "x": "x".repeat(3 << 20) } });
    let bad: [(Vec<u8>, i32); 7] = [
        (b"not json".into(), -32700),
        (b"\xff\xfe{".into(), -32700),
        ("[".repeat(100_000).into(), -32700),
        (b"[]".into(), -32600),
        (br#"{"jsonrpc":"2.0","id":"x"}"#.into(), -32600),
        (br#"{"jsonrpc":"2.0","id":{},"method":"ping"}"#.into(), -32600),
        (huge.to_string().into(), -32600),
    ];
    for is_open in [false, true] {
        client.write(r#"{"jsonrpc":"2.0","id":99,"result":{}}"#);
        for (line, code) in &bad {
            client.write(line);
            assert_eq!(
                client.read()["error"]["code"],
                *code,
                "{:.60}",
                String::from_utf8_lossy(line)
            );
        }
        if !is_open {
            client.shake_hands();
        }
    }
    assert_eq!(client.ask("no/such/method", json!({}))["error"]["code"], -32601);
    assert_eq!(
        client.ask("tools/call", json!({ "name": "run" }))["error"]["code"],
        -32602
    );
    assert!(client.ask("tools/call", json!({ "arguments": 3 }))["error"].is_object());
    assert_eq!(client.refused("show", json!({ "row": "not an id" }))["code"], "usage");
    client.ok("status", json!({}));
    assert_eq!(client.finish().len(), 0);
}

/// Two claimed rows, whose proofs each note their process id and then wait for a file outside the repository.
fn waiting_proofs() -> Dir {
    let row = |id| format!("- [pending] wait for {id} ~{id} | proof: cmd sh wait.sh {id}");
    let repo = Dir::repo(plan_of(["aa11", "bb22"].map(row)));
    let root = repo.root();
    let wait = format!(
        "test -f done.txt || exit 1; cd '{}'; echo $$ > $1.pid; until [ -f $1.go ]; do sleep 0.05; done",
        root.text()
    );
    repo.write("wait.sh", wait);
    repo.commit("Add the proof");
    repo.shadow("throw aa11 --by a").ok();
    repo.shadow("throw bb22 --by b").ok();
    repo.work("done.txt");
    repo
}

fn start_accept(client: &mut Client, repo: &Dir, row: &str) -> (u64, String) {
    let arguments = json!({ "row": row, "seat": &row[..1] });
    let id = client.send(
        "tools/call",
        json!({ "name": "accept", "arguments": arguments, "_meta": { "progressToken": row } }),
    );
    let pid = || std::fs::read_to_string(repo.root().path.join(format!("{row}.pid"))).unwrap_or_default();
    eventually("the proof starts", || pid().ends_with('\n'));
    // A confined proof may have process ids of its own, so where the system lists processes it is looked for there.
    let is_proof = |process: &std::fs::DirEntry| {
        let words = std::fs::read_to_string(process.path().join("cmdline")).unwrap_or_default();
        let folder = process.path().join("cwd").read_link().unwrap_or_default();
        words == format!("sh\0wait.sh\0{row}\0") && folder == repo.root().path
    };
    let listed = std::fs::read_dir("/proc")
        .into_iter()
        .flatten()
        .flatten()
        .find(is_proof);
    (
        id,
        listed.map_or_else(pid, |process| process.file_name().display().to_string()),
    )
}

#[test]
fn a_long_proof_sends_progress_and_can_be_cancelled_alone() {
    let repo = waiting_proofs();
    let mut client = Client::start(&repo);
    let (cancelled, pid) = start_accept(&mut client, &repo, "aa11");
    let (other, other_pid) = start_accept(&mut client, &repo, "bb22");
    let mut counts = Vec::new();
    while counts.len() < 2 {
        let progress = client.read()["params"].take();
        if progress["progressToken"] == "bb22" && progress["message"].as_str().unwrap().contains("wait.sh") {
            counts.push(progress["progress"].as_f64().unwrap());
        }
    }
    assert!(counts[0] < counts[1]);

    client.notify("notifications/cancelled", json!({ "requestId": cancelled }));
    eventually("the cancelled proof ends", || !is_running(&pid));
    assert!(is_running(&other_pid));
    repo.root().write("bb22.go", "");
    assert_eq!(client.answer_to(other)["result"]["structuredContent"]["landed"], true);
    assert_eq!(repo.claims(), ["~aa11 a"]);
    let unasked: Vec<Value> = client.finish();
    assert!(unasked.iter().all(|message| message["id"] != cancelled), "{unasked:?}");
}

#[test]
fn when_stdin_ends_a_running_proof_ends_too() {
    let repo = waiting_proofs();
    let mut client = Client::start(&repo);
    let (_, pid) = start_accept(&mut client, &repo, "aa11");
    client.finish();
    eventually("the proof ends", || !is_running(&pid));
    assert_eq!(repo.git(&["worktree", "list"]).lines().count(), 1);
    assert!(!repo.read("PLAN.md").contains("[completed]"));
}
