//! Servers with rules of their own, and the proxies of cloud sandboxes.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};

use super::set;
use crate::board::journal;
use crate::support::team::Team;
use crate::support::{Dir, PLAN, Run, plan_of, row};

/// Serves the team's remote over HTTP on loopback, and gives its URL. A push of any ref that does not start with
/// `allowed` is answered with 403.
fn proxy(team: &Team, allowed: &'static str) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/lantern.git", listener.local_addr().unwrap());
    let remote = team.remote();
    std::thread::spawn(move || {
        for client in listener.incoming().flatten() {
            answer(&remote, allowed, client);
        }
    });
    url
}

fn answer(remote: &Dir, allowed: &str, mut client: TcpStream) {
    let mut reader = BufReader::new(&client);
    let lines = reader.by_ref().lines().map_while(Result::ok);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let length = head.iter().find_map(|line| line.strip_prefix("Content-Length: "));
    let mut sent = vec![0; length.map_or(0, |length| length.parse().unwrap())];
    reader.read_exact(&mut sent).unwrap();

    let is_push = head[0].contains("receive-pack");
    let service = if is_push { "receive-pack" } else { "upload-pack" };
    let text = String::from_utf8_lossy(&sent).into_owned();
    let mut refs = text.split(' ').filter(|word| word.starts_with("refs/"));
    if is_push && refs.any(|name| !name.starts_with(allowed)) {
        return client.write_all(b"HTTP/1.0 403 Forbidden\r\n\r\n").unwrap();
    }
    let mut git = remote.command("git");
    git.args([service, "--stateless-rpc", "."]);
    let (kind, opening) = if head[0].starts_with("GET") {
        git.arg("--advertise-refs");
        let line = format!("# service=git-{service}\n");
        ("advertisement", format!("{:04x}{line}0000", line.len() + 4))
    } else {
        ("result", String::new())
    };
    let mut git = git.stdin(std::process::Stdio::piped()).spawn().unwrap();
    git.stdin.take().unwrap().write_all(&sent).unwrap();
    let head = format!("HTTP/1.0 200 OK\r\nContent-Type: application/x-git-{service}-{kind}\r\n\r\n{opening}");
    let _ = client.write_all(&[head.into_bytes(), git.wait_with_output().unwrap().stdout].concat());
}

fn behind_proxy(team: &Team, allowed: &'static str) -> Dir {
    let sandbox = team.join("sandbox");
    sandbox.git(&["remote", "set-url", "origin", &proxy(team, allowed)]);
    sandbox
}

#[test]
fn a_403_for_a_ref_that_is_no_branch_is_a_refusal_whose_advice_works() {
    let team = Team::on_disk(PLAN);
    let sandbox = behind_proxy(&team, "refs/heads/");
    sandbox
        .shadow("throw bb22 --by a")
        .exits(1)
        .says("403")
        .says("remote-prefix");
    assert_eq!(sandbox.git(&["for-each-ref", "refs/shadow/attempts"]), "");
    set(&team.first, "remote-prefix: refs/heads/shadow-board\n");
    team.first.git(&["push", "-q"]);
    sandbox.shadow("throw bb22 --by a").ok().says("confirmed by origin");
    team.first.shadow("throw bb22 --by b").exits(1).says("held by a");
}

/// The steps for a cloud sandbox in docs/sync.md.
#[test]
fn a_sandbox_that_may_push_only_its_branch_works_on_a_row_that_was_claimed_for_it() {
    let team = Team::on_disk(PLAN);
    let (laptop, sandbox) = (&team.first, behind_proxy(&team, "refs/heads/work"));
    laptop.shadow("throw bb22 --by cloud").ok();
    sandbox.shadow("throw cc33 --by cloud").exits(1).prints_nothing();
    sandbox.shadow("fetch").ok();
    sandbox
        .shadow("amp --by cloud")
        .ok()
        .prints("~bb22")
        .omits("UNCONFIRMED");
    sandbox.work("rank.txt");
    sandbox.git(&["push", "-q", "origin", "HEAD:refs/heads/work"]);
    laptop.git(&["pull", "-q", "origin", "work"]);
    laptop.shadow("accept bb22 --by cloud --base ORIG_HEAD").ok();
}

#[test]
fn a_server_without_atomic_pushes_takes_plain_claims_and_is_named_as_the_cause_for_paths() {
    let team = Team::on_disk(&plan_of([row(0), row(1), format!("{} | paths: src/**", row(2))]));
    team.remote().git(&["config", "receive.advertiseAtomic", "false"]);
    let clone = team.join("b");
    clone.shadow("throw 0000 --by a").ok();
    clone.shadow("renew --by a").ok();
    let refused = clone.shadow("throw 0002 --by a").exits(1);
    refused.says("does not support atomic pushes").omits("remote-prefix");
    set(&team.first, "remote-prefix: refs/heads/shadow-board\n");
    team.first.git(&["push", "-q"]);
    team.first.shadow("throw 0001 --by b").ok();
    clone.shadow("throw 0001 --by a").exits(1).says("held by b");
}

#[test]
fn a_rule_on_committers_and_signatures_can_be_met() {
    let team = Team::on_disk(PLAN);
    let rule = r#"while read old new ref; do
    git log -1 --format=%ce $new | grep -q @example.invalid || { echo 'unknown committer' >&2; exit 1; }
    git cat-file commit $new | grep -q ^gpgsig || { echo 'commits must be signed' >&2; exit 1; }
done"#;
    team.remote().script("hooks/pre-receive", rule);
    let repo = &team.first;
    repo.shadow("throw bb22 --by a").exits(1).says("shadow.identity user");
    repo.git(&["config", "shadow.identity", "user"]);
    repo.shadow("throw bb22 --by a")
        .exits(1)
        .says("must be signed")
        .says("shadow.sign true");

    let signer = "cat >/dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2
        printf -- '-----BEGIN PGP SIGNATURE-----\\n\\nabc\\n-----END PGP SIGNATURE-----\\n'";
    repo.root().script("bin/gpg", signer);
    repo.git(&["config", "shadow.sign", "true"]);
    repo.shadow("throw bb22 --by a").ok();
    repo.shadow("throw cc33 --by a --offline").ok();
    repo.shadow("sync").ok();
    Run::of(
        team.remote()
            .command("git")
            .args(["cat-file", "commit", &journal("cc33")]),
    )
    .prints("gpgsig");
    team.join("b").shadow("throw bb22 --by b").exits(1).says("held by a");
}
