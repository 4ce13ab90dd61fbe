//! `demo`.

use super::files;
use crate::support::{Dir, PLAN};

#[test]
fn it_needs_only_git_and_touches_nothing_of_the_users() {
    let repo = Dir::repo(PLAN);
    let root = repo.root();
    // No identity, and settings that would each break the story.
    root.script("home/hooks/pre-commit", "exit 1");
    let hostile = "[commit]\ngpgSign = true\n[core]\nhooksPath = ~/hooks\n[shadow]\nremote = none\n[user]\nuseConfigOnly = true\n";
    let config = root.write("home/.gitconfig", hostile);
    root.write("xdg/git/config", hostile);
    for name in ["bin/git-shadow", "bin/shadow"] {
        std::fs::remove_file(root.path.join(name)).unwrap();
    }
    let user = repo
        .with("PATH", root.path.join("bin"))
        .with("GIT_CONFIG_GLOBAL", config)
        .with("GIT_DIR", repo.path.join(".git"))
        .with("XDG_CONFIG_HOME", root.path.join("xdg"))
        .with("XDG_STATE_HOME", root.path.join("xdg"))
        .with("SHADOW_SEAT", " no seat ");
    let before = files(&root);
    user.shadow("demo")
        .ok()
        .prints("RESUME: [pending] results rank by recency ~aa11")
        .omits("warning");
    assert_eq!(files(&root), before);
}

#[test]
fn it_shows_three_refusals_and_then_a_run_with_its_report() {
    let played = Dir::computer().shadow("demo --json").ok().json();
    let scenes = played["scenes"].as_array().unwrap();
    let refused: Vec<_> = scenes.iter().filter(|scene| scene["exit"] == 1).collect();
    let causes = [
        ("laptop", "held by claude"),
        ("cloud", "held by claude"),
        ("laptop", "proof"),
        ("laptop", "test-gamed"),
    ];
    assert_eq!(refused.len(), causes.len());
    for (scene, (clone, cause)) in refused.iter().zip(causes) {
        assert!(
            scene["clone"] == clone && scene["stderr"].as_str().unwrap().contains(cause),
            "{scene}"
        );
    }
    let said = |command: &str| {
        let is_it = |scene: &&serde_json::Value| scene["command"].as_str().is_some_and(|line| line.contains(command));
        scenes.iter().find(is_it).unwrap()["stdout"].as_str().unwrap()
    };
    assert!(said("--examiner").contains("1 caught a fault") && said("pages.sh").contains("$1 + 9"));
    let report = said("shadow report");
    for line in [
        "## Needs you (3)",
        "Question: How long",
        "test-gamed",
        "## Landed (1)",
        "Total: 4 calls, with no cost reported.",
        "stand-in",
    ] {
        assert!(report.contains(line), "{line}\n{report}");
    }
}

#[test]
fn what_it_keeps_is_a_real_repository() {
    let computer = Dir::computer();
    let laptop = computer
        .at(computer.shadow("demo --json --keep").ok().json()["kept"]
            .as_str()
            .unwrap())
        .at("laptop");
    assert!(
        laptop
            .git(&["show", "HEAD:PLAN.md"])
            .contains("[completed] results rank by recency")
    );
    laptop.shadow("throw --next --by me").ok().prints("~ee55");
}

#[test]
fn without_git_it_says_so_and_cleans_up() {
    let computer = Dir::computer();
    computer
        .with("PATH", computer.path.join("home"))
        .shadow("demo")
        .exits(1)
        .says("cannot run git");
    assert_eq!(computer.path.join("tmp").read_dir().unwrap().count(), 0);
}
