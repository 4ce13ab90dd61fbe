//! Runs every `console` block of the stories in `trycmd/` and the docs.
//!
//! Each file gets a fresh repository with `support::PLAN` committed, and a pinned clock.
//! `TRYCMD=overwrite cargo test stories` rewrites the expected output.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::{Dir, PLAN};

const NOW: &str = "2026-12-02T09:00:00Z";
const COMMANDS: [&str; 9] = ["git", "shadow", "sh", "cat", "touch", "grep", "tail", "head", "mkdir"];
/// These start with an `origin`, which has this URL and is a bare repository on disk.
const SHARED: [&str; 2] = ["two-machines", "pull-requests"];
const URL: &str = "https://example.com/team/lantern.git";

fn run(story: &Path) {
    let name = story.file_stem().unwrap().to_str().unwrap();
    let computer = Dir::computer().with("SHADOW_TEST_NOW", NOW);
    let computer = computer.with("GIT_AUTHOR_DATE", NOW).with("GIT_COMMITTER_DATE", NOW);
    let repo = computer.new_repo("lantern", &[], PLAN);
    if SHARED.contains(&name) {
        let remote = repo.add_remote();
        repo.git(&["config", "--global", &format!("url.{}.insteadOf", remote.text()), URL]);
        repo.git(&["remote", "set-url", "origin", URL]);
    }
    // trycmd runs `x.md` in the folder `x.in`, and cannot empty the environment itself.
    std::os::unix::fs::symlink(&repo.path, computer.path.join("story.in")).unwrap();
    let copy = computer.write("story.md", fs::read(story).unwrap());
    let inherited = std::env::vars_os().flat_map(|(name, _)| ["-u".to_owned(), name.display().to_string()]);
    let sealed = repo
        .vars()
        .iter()
        .map(|(name, value)| format!("{}={}", name.display(), value.display()));
    let env = shell_words::join(inherited.chain(sealed));
    let cases = trycmd::TestCases::new();
    for command in COMMANDS {
        cases.register_bin(
            command,
            computer.script(
                &format!("sealed/{command}"),
                &format!("exec env {env} {command} \"$@\""),
            ),
        );
    }
    let text = fs::read_to_string(story).unwrap();
    for line in text.lines().filter_map(|line| line.strip_prefix("$ ")) {
        let command = line.split(' ').find(|word| !word.contains('=')).unwrap();
        assert!(
            COMMANDS.contains(&command),
            "trycmd would skip `{line}` in {}",
            story.display()
        );
    }
    println!("story.md is {}", story.display());
    cases.case(&copy).run();
    if std::env::var("TRYCMD").is_ok_and(|mode| mode == "overwrite") {
        fs::copy(&copy, story).unwrap();
    }
}

fn run_all(files: impl Iterator<Item = PathBuf>) {
    let has_story = |file: &PathBuf| fs::read_to_string(file).is_ok_and(|text| text.contains("```console"));
    let stories: Vec<_> = files.filter(has_story).collect();
    assert!(!stories.is_empty());
    let failed: Vec<_> = stories
        .iter()
        .filter(|story| std::panic::catch_unwind(|| run(story)).is_err())
        .collect();
    assert!(failed.is_empty(), "{failed:?}");
}

fn files_in(folder: &str) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder))
        .unwrap()
        .map(|entry| entry.unwrap().path())
}

#[test]
#[cfg_attr(not(debug_assertions), ignore = "needs a debug build")]
fn the_user_stories_hold() {
    run_all(files_in("trycmd"));
}

#[test]
#[cfg_attr(not(debug_assertions), ignore = "needs a debug build")]
fn the_manual_shows_real_output() {
    run_all(files_in("docs"));
}

#[test]
fn the_readme_leads_a_newcomer_from_no_plan_to_an_accepted_task() {
    let readme = include_str!("../../README.md");
    let steps = readme
        .split("```sh\n")
        .find(|block| block.contains("shadow accept"))
        .unwrap()
        .split("```")
        .next()
        .unwrap();
    let steps = steps.replace(" ID ", " \"$(sed -n 's/.* ~\\(....\\) .*/\\1/p' PLAN.md)\" ");
    let computer = Dir::computer();
    computer.git(&["init", "-q", "new"]);
    crate::support::Run::of(computer.at("new").command("sh").args(["-ec", &steps])).ok();
    computer
        .at("new")
        .shadow("status")
        .ok()
        .prints("every task is complete (1)");
}
