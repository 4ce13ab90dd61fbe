//! The server of `browse --watch`.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use serde_json::{Value, json};

use super::{Watcher, data, embedded};
use crate::agents::stand_in::{DO_THE_ROW, StandIn};
use crate::night::rows;
use crate::support::{Dir, PLAN, eventually};

struct Server {
    watcher: Watcher,
    address: SocketAddr,
    token: String,
}

impl Server {
    fn start(repo: &Dir) -> Self {
        let watcher = Watcher::start(repo, "");
        let (address, token) = watcher.place.strip_prefix("http://").unwrap().split_once('/').unwrap();
        Self {
            address: address.parse().unwrap(),
            token: token.to_owned(),
            watcher,
        }
    }

    /// The whole answer to these bytes.
    fn send(&self, request: &str) -> String {
        let mut stream = TcpStream::connect(self.address).unwrap();
        stream.write_all(request.as_bytes()).unwrap();
        let mut answer = String::new();
        stream.read_to_string(&mut answer).unwrap();
        answer
    }

    fn ask(&self, method: &str, path: &str, host: &str) -> String {
        self.send(&format!("{method} /{path} HTTP/1.1\r\nHost: {host}\r\n\r\n"))
    }

    #[track_caller]
    fn page(&self) -> String {
        let answer = self.ask("GET", &self.token, &self.address.to_string());
        assert!(answer.starts_with("HTTP/1.1 200 "), "{answer}");
        answer
    }

    /// `headers` are whole lines.
    fn post(&self, path: &str, headers: &str, wish: &Value) -> String {
        let (host, body) = (self.address, wish.to_string());
        let length = body.len();
        self.send(&format!(
            "POST /{path} HTTP/1.1\r\nHost: {host}\r\n{headers}Content-Length: {length}\r\n\r\n{body}"
        ))
    }

    fn origin(&self) -> String {
        format!("Origin: http://{}\r\n", self.address)
    }

    /// Sends a decision as the page does, and gives how it ended, or why it was not begun.
    fn decide(&self, wish: &Value) -> Value {
        let answer = body_of(&self.post(&self.token, &self.origin(), wish));
        if !answer["problem"].is_null() {
            return answer;
        }
        let act = || {
            let acts = embedded(&self.page(), "freshness")["acts"].take();
            let mut acts = acts.as_array().unwrap().iter();
            acts.find(|act| act["key"] == wish["key"]).unwrap().clone()
        };
        eventually("the decision is carried out", || act()["state"] != "running");
        act()
    }

    /// A decision about the work on the first row, as it is now.
    fn wish(&self, key: &str, decision: &str) -> Value {
        let entity = data(&self.page())["entities"][0]["id"].take();
        let path = format!("{}?work={}~0000", self.token, entity.as_str().unwrap());
        let commit = body_of(&self.ask("GET", &path, "localhost"))["work"]["commit"].take();
        json!({"key": key, "entity": entity, "row": "~0000", "decision": decision, "commit": commit, "text": "Because."})
    }
}

fn body_of(answer: &str) -> Value {
    serde_json::from_str(answer.split_once("\r\n\r\n").unwrap().1).unwrap()
}

#[track_caller]
fn assert_refused(answer: &str, status: u16) {
    assert!(answer.starts_with(&format!("HTTP/1.1 {status} ")), "{answer}");
    assert!(!answer.contains("lantern"), "{answer}");
}

#[test]
fn it_listens_on_loopback_and_answers_with_the_board_as_it_is_now() {
    let repo = Dir::repo(PLAN);
    let server = Server::start(&repo);
    assert!(server.address.ip().is_loopback());
    let status = || data(&server.page())["entities"][0]["rows"][1]["status"].clone();
    assert_eq!(status(), "ready");
    repo.shadow("throw bb22 --by codex").ok();
    repo.shadow("browse").ok();
    assert_eq!(status(), "held");
    for header in ["Cache-Control: no-store", "Referrer-Policy: no-referrer"] {
        assert!(server.page().contains(header), "{header}");
    }
    server.watcher.interrupt().ok();
}

#[test]
fn a_request_without_this_watchers_token_is_refused() {
    let repo = Dir::repo(PLAN);
    let [server, other] = [(); 2].map(|()| Server::start(&repo));
    let token = &server.token;
    assert_eq!(token.len(), 32);
    for path in ["", "PLAN.md", &token[..31], &format!("{token}/PLAN.md"), &other.token] {
        assert_refused(&server.ask("GET", path, "127.0.0.1"), 403);
    }
}

#[test]
fn a_request_for_a_foreign_host_is_refused_and_one_through_a_tunnel_is_not() {
    let repo = Dir::repo(PLAN);
    let server = Server::start(&repo);
    for host in ["board.example", "localhost.example", "127.0.0.1.example:80", ""] {
        assert_refused(&server.ask("GET", &server.token, host), 403);
    }
    for headers in ["", "Host: localhost\r\nHost: board.example\r\n"] {
        let request = format!("GET /{} HTTP/1.1\r\n{headers}\r\n", server.token);
        assert_refused(&server.send(&request), 403);
    }
    assert!(server.ask("GET", &server.token, "localhost:8080").contains("lantern"));
}

#[test]
fn it_takes_no_other_method_and_outlasts_idle_and_malformed_requests() {
    let repo = Dir::repo(PLAN);
    let server = Server::start(&repo);
    let _idle = TcpStream::connect(server.address).unwrap();
    for method in ["PUT", "DELETE", "OPTIONS"] {
        assert_refused(&server.ask(method, &server.token, "127.0.0.1"), 405);
    }
    assert_refused(&server.send("no request at all\r\n\r\n"), 400);
    server.page();
    assert_eq!(repo.git(&["status", "--porcelain"]) + &repo.board(), "");
}

#[test]
fn a_plan_or_repository_that_is_gone_for_a_while_leaves_the_last_page_with_the_reason() {
    let repo = Dir::repo(PLAN);
    let server = Server::start(&repo);
    let before = data(&server.page());
    let aside = repo.root().path.join("aside");
    for (gone, reason) in [("PLAN.md", "PLAN.md"), (".git", "repository")] {
        std::fs::rename(repo.path.join(gone), &aside).unwrap();
        let during = server.page();
        assert_eq!(data(&during), before);
        let problem = embedded(&during, "freshness")["problem"].to_string();
        assert!(problem.contains(reason), "{problem}");
        std::fs::rename(&aside, repo.path.join(gone)).unwrap();
        assert!(embedded(&server.page(), "freshness")["problem"].is_null());
    }
}

#[test]
fn the_browser_gets_the_token_from_a_private_file_that_goes_once_it_is_used() {
    let repo = Dir::repo(PLAN);
    let computer = repo.root();
    computer.script("bin/viewer", r#"echo "$1" > "$HOME/opened""#);
    let server = Server::start(&repo.with("BROWSER", "viewer"));
    eventually("the browser starts", || {
        computer.has("home/opened") && computer.read("home/opened").ends_with('\n')
    });
    let opened = computer.read("home/opened");
    let file = opened.trim_end();
    assert!(!file.contains(&server.token));
    assert!(computer.read(file).contains(&server.watcher.place));
    assert_eq!(Path::new(file).metadata().unwrap().permissions().mode() & 0o077, 0);
    server.page();
    assert!(!computer.has(file));
}

#[test]
fn a_decision_from_another_origin_or_without_the_token_changes_nothing() {
    let repo = rows(1);
    StandIn::worker(&repo);
    repo.shadow("run --hold");
    let server = Server::start(&repo);
    let (before, wish) = (repo.git(&["for-each-ref"]), server.wish("one", "approve"));
    let own = server.origin();
    for origin in [
        "",
        "Origin: null\r\n",
        "Origin: https://board.example\r\n",
        "Origin: http://127.0.0.1:1\r\n",
        &format!("Origin: https://board.example\r\n{own}"),
    ] {
        assert_refused(&server.post(&server.token, origin, &wish), 403);
    }
    for path in ["", &server.token[..31]] {
        assert_refused(&server.post(path, &own, &wish), 403);
    }
    assert_eq!(embedded(&server.page(), "freshness")["acts"], json!([]));
    assert_eq!(repo.git(&["for-each-ref"]), before);
    assert_eq!(server.decide(&wish)["state"], "done");
    assert!(repo.has("0000.txt"));
}

#[test]
fn a_decision_is_about_the_commit_that_was_seen_and_is_carried_out_once() {
    let repo = rows(1);
    StandIn::new(&repo, "claude", &format!("{DO_THE_ROW}; say Done."));
    repo.shadow("run --hold");
    let server = Server::start(&repo);
    let stale = server.wish("one", "approve");
    let kept = repo.git(&["rev-parse", "shadow-run/0000"]);
    let more = repo.git(&["commit-tree", "-p", &kept, "-m", "More", &format!("{kept}^{{tree}}")]);
    repo.git(&["branch", "-f", "shadow-run/0000", &more]);
    assert!(server.decide(&stale)["problem"].to_string().contains("has changed"));
    repo.git(&["branch", "-f", "shadow-run/0000", &kept]);

    let redo = server.wish("two", "redo");
    for _ in 0..2 {
        assert_eq!(server.decide(&redo)["state"], "done");
    }
    let from_another_tab = server.wish("three", "redo");
    assert!(server.decide(&from_another_tab)["problem"].is_string());
    assert_eq!(repo.shadow("log 0000").ok().stdout.matches("return").count(), 2);
}

#[test]
fn keeping_landed_work_allows_its_doubts_and_so_ends_the_need() {
    let repo = rows(1);
    repo.write("shadow.yaml", "accept:\n  strict: false\n");
    repo.shadow("edit 0000 --paths 0000.txt").ok();
    repo.commit("Only warn of doubts");
    StandIn::new(&repo, "claude", &format!("{DO_THE_ROW}; touch other.txt; say Done."));
    repo.shadow("run").ok();
    repo.shadow("status").ok().prints("Needs a person");
    let server = Server::start(&repo);
    assert_eq!(server.decide(&server.wish("one", "keep"))["state"], "done");
    assert!(repo.git(&["show", "HEAD:PLAN.md"]).contains("| allow: outside-paths"));
    assert!(!repo.shadow("status").ok().stdout.contains("Needs a person"));
}

#[test]
fn it_fetches_the_claims_of_other_clones_and_a_saved_page_says_how_old_they_are() {
    let repo = Dir::repo(PLAN);
    let other = repo.add_remote().clone_to("other");
    other.shadow("throw bb22 --by codex").ok();
    let saved = data(&repo.shadow("browse --out -").ok().stdout)["entities"][0].take();
    assert_eq!(json!([saved["has_remote"], saved["fetched"]]), json!([true, null]));
    let server = Server::start(&repo);
    eventually("the claim shows", || {
        let entity = data(&server.page())["entities"][0].take();
        entity["rows"][1]["owner"] == "codex" && entity["fetched"].is_string()
    });
}
