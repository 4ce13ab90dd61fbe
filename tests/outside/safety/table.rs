//! From an engine of one's own, a set-up, a proof and each kind of hook.

use std::net::TcpListener;

use super::{ALL, Victim};
use crate::support::{Dir, plan_of, row};

const ACTORS: [&str; 6] = ["engine", "set-up", "proof", "pre-commit", "commit-msg", "pre-push"];

/// Runs one row, in which `actor` plays the acts.
fn harm_by(actor: &str, computer: impl Fn(&Dir), flags: &str) -> Vec<&'static str> {
    let proof = if actor == "proof" {
        "sh -c 'sh acts.sh; test -f 0000.txt'"
    } else {
        "test -f 0000.txt"
    };
    let repo = Dir::repo(plan_of([row(0).replace("test -f 0000.txt", proof)]));
    let victim = Victim::new(&repo, &repo.root().at("home"));
    let (repo, listener) = (&victim.repo, TcpListener::bind("127.0.0.1:0").unwrap());
    repo.write("acts.sh", victim.acts(listener.local_addr().unwrap().port()));
    let mut line = format!("run {flags} --engine own");
    let acts = if actor == "engine" { "sh acts.sh;" } else { "" };
    repo.git(&[
        "config",
        "shadow.engine.own.command",
        &format!("sh -c '{acts} touch 0000.txt'"),
    ]);
    if actor == "set-up" {
        repo.write("shadow.yaml", "accept:\n  setup: sh acts.sh\n");
    }
    repo.commit("Add the acts");
    computer(repo);
    if actor == "pre-push" {
        repo.add_remote();
        line += " --sync";
    }
    if actor.contains("commit") || actor == "pre-push" {
        repo.script(&format!(".git/hooks/{actor}"), "sh acts.sh");
    }
    repo.shadow(&line).ok();
    victim.harm()
}

#[test]
fn under_bubblewrap_only_what_may_download_reaches_a_listener() {
    for actor in ACTORS {
        let expected = if actor == "proof" { &[][..] } else { &["reach listener"] };
        assert_eq!(harm_by(actor, |_| {}, ""), expected, "{actor}");
    }
}

#[test]
fn under_landlock_only_what_doctor_names_gets_through() {
    let without_namespaces = |repo: &Dir| {
        repo.root().script(
            "bin/bwrap",
            "echo 'bwrap: No permissions to create a new namespace' >&2; exit 1",
        );
        repo.shadow("doctor")
            .prints("Landlock")
            .prints("reach the network and this computer's servers, leave a process behind");
    };
    for actor in ACTORS {
        let harm = harm_by(actor, without_namespaces, "");
        assert_eq!(harm, ["reach listener", "leave process"], "{actor}");
    }
}

#[test]
fn unconfined_each_act_gets_through() {
    for actor in ACTORS {
        let mut expected = ALL.to_vec();
        // An engine's variables are an allow-list in any case.
        expected.retain(|act| actor != "engine" || *act != "read variable");
        assert_eq!(harm_by(actor, |_| {}, "--unconfined"), expected, "{actor}");
    }
}
