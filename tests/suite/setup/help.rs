//! Help, the reference, and the completion scripts.

use crate::support::{Dir, Run};

/// The commands that a completion script knows, which come straight from the parser.
fn commands(computer: &Dir) -> Vec<String> {
    let script = computer.shadow("completions fish").ok().stdout;
    let names = script.lines().filter(|line| line.contains("needs_command\" -f -a \""));
    names
        .map(|line| {
            line.split("-a \"")
                .nth(1)
                .unwrap()
                .split('"')
                .next()
                .unwrap()
                .to_owned()
        })
        .collect()
}

/// On a line of its own, or in one of the lines of rarely used commands.
fn is_listed(overview: &str, command: &str) -> bool {
    let mut rare = overview
        .lines()
        .filter_map(|line| line.split_once(": "))
        .flat_map(|(_, names)| names.split(", "));
    overview.contains(&format!("\n  {command} ")) || rare.any(|name| name == command)
}

#[test]
fn everyday_commands_come_first_and_the_rest_share_lines() {
    let overview = Dir::computer().shadow("-h").ok().stdout;
    let (everyday, rare) = overview.split_once("\nGet started: ").unwrap();
    assert!(everyday.contains("\n  import ") && !everyday.contains("merge-driver") && rare.contains("merge-driver"));
    assert!(overview.lines().count() <= 36, "{overview}");
}

#[test]
fn every_command_is_in_a_group_and_has_examples_that_parse() {
    let computer = Dir::computer();
    let overview = computer.shadow("-h").ok().stdout;
    assert_eq!(computer.shadow("").ok().stdout, overview);
    let commands = commands(&computer);
    assert!(commands.len() > 20, "{commands:?}");
    for command in commands {
        assert!(
            is_listed(&overview, &command),
            "add `{command}` to GROUPS in src/cli/help.rs"
        );
        let help = computer
            .shadow(&format!("{command} -h"))
            .ok()
            .prints("Examples:\n")
            .stdout;
        for example in help.split("Examples:\n").nth(1).unwrap().lines() {
            // A last flag that the parser refuses shows that all before it was taken, and runs nothing.
            let words = example.strip_prefix("  git shadow ").unwrap();
            computer
                .shadow(&format!("{words} --no-such-flag"))
                // To an agent program, a hook's exit 2 means "block the agent".
                .exits(if command == "hook" { 1 } else { 2 })
                // `diff` leaves the flags that it does not know to git.
                .says(if command == "diff" {
                    "not in a git repository"
                } else {
                    "'--no-such-flag'"
                });
        }
    }
    assert!(overview.lines().all(|line| line.chars().count() <= 110), "{overview}");
}

#[test]
fn the_reference_is_current() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/commands.md");
    let generated = Dir::computer().shadow("man --markdown").ok().stdout;
    let is_current = std::fs::read_to_string(path).is_ok_and(|saved| saved.replace("\r\n", "\n") == generated);
    assert!(
        is_current,
        "docs/commands.md is out of date; run: cargo run -q -- man --markdown > docs/commands.md"
    );
}

#[test]
fn a_slip_or_another_tools_word_gets_a_suggestion() {
    let computer = Dir::computer();
    for (typed, meant) in [
        ("thorw", "throw"),
        ("stauts", "status"),
        ("take", "throw"),
        ("done", "accept"),
        ("hooks instal", "install"),
    ] {
        computer
            .shadow(typed)
            .exits(2)
            .prints_nothing()
            .says(&format!("'{meant}'"));
    }
    assert_eq!(
        computer.shadow("thorw --json").exits(2).json()["error"]["code"],
        "usage"
    );
}

#[test]
fn help_names_the_program_that_was_typed() {
    let computer = Dir::computer();
    Run::of(computer.command("shadow").args(["hooks", "install", "-h"]))
        .ok()
        .prints("\n  shadow hooks install")
        .omits("git shadow");
    computer.try_git(&["shadow", "-h"]).ok().prints("Usage: git shadow");
}

#[test]
fn a_closed_pipe_is_no_failure() {
    for line in ["man", "completions bash", "goal", "-h"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        Run::wait(
            Dir::computer()
                .at("/")
                .shadow_command(line)
                .stdout(writer)
                .spawn()
                .unwrap(),
        )
        .ok();
    }
}
