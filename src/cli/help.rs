//! The definition of the command line, as it is parsed and as help shows it.
//!
//! Groups and examples are added only once parsing has ended in help or an error, so an ordinary
//! command never pays for them.

use std::ffi::OsString;
use std::fmt::Write;

use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{Args, Command, CommandFactory};

use super::args::Global;
use super::ui::BOLD;

/// A command's name, and its examples without the program's name.
type Entry = (&'static str, &'static [&'static str]);

/// The commands that `-h` lists first and in full. It names the rest of each group in a line.
const EVERYDAY: [&str; 8] = ["check", "import", "add", "run", "report", "status", "diff", "approve"];

/// Every command, in the order of the help and the reference.
pub const GROUPS: &[(&str, &[Entry])] = &[
    (
        "Get started",
        &[
            ("demo", &["demo"]),
            (
                "check",
                &[
                    "check",
                    "check --base HEAD~1 --proof 'cargo test rank'",
                    "check --chore --markdown",
                ],
            ),
            ("init", &["init", "init --agents", "init --strict", "init --uninstall"]),
            ("doctor", &["doctor", "doctor --offline"]),
        ],
    ),
    (
        "Plan",
        &[
            ("draft", &["draft 'search works offline' --write", "draft --proofs"]),
            ("import", &["import TODO.md --commit", "import tasks.md --dry-run"]),
            (
                "add",
                &[
                    "add 'typos are forgiven' --commit",
                    "add 'upgrade the linter' --chore --first",
                    "add 'queries rank by recency' --proof 'cmd cargo test rank' --needs aa11",
                ],
            ),
            ("edit", &["edit ab12 --proof 'cmd cargo test rank' --needs aa11,bb22"]),
            ("list", &["list", "list --state ready", "list --milestone M1 rank"]),
            ("show", &["show ab12"]),
        ],
    ),
    (
        "Work on a task",
        &[
            (
                "status",
                &["status", "status --all --in-flight", "status --fetch --by codex"],
            ),
            (
                "throw",
                &["throw --next --by codex --worktree", "throw ab12 --by codex --lease 2h"],
            ),
            (
                "amp",
                &["amp --by codex", "amp --task ab12 --by codex --max-chars 2000"],
            ),
            (
                "accept",
                &[
                    "accept ab12 --by codex",
                    "accept --merge",
                    "accept cc33 --by editor --observed 'the copy reads well'",
                ],
            ),
            (
                "return",
                &[
                    "return ab12 --by codex --note 'the parser is done'",
                    "return ab12 --by codex --blocked --wake 'v2 ships'",
                ],
            ),
        ],
    ),
    (
        "Let agents work, and check on them",
        &[
            (
                "run",
                &[
                    "run --by night --jobs 3 --max-usd 20 --wait --until 07:00",
                    "run --by night --engine claude:haiku --engine claude:opus --sync",
                    "run ab12 --by night --dry-run",
                ],
            ),
            ("report", &["report", "report ab12 --transcript", "report --list"]),
            ("diff", &["diff ab12", "diff ab12 --stat"]),
            ("approve", &["approve ab12 cd34"]),
            ("redo", &["redo ab12 --note 'keep the old flag working'"]),
            ("reject", &["reject ab12 --why 'we no longer want this'"]),
            ("stop", &["stop", "stop ab12"]),
            ("browse", &["browse", "browse --all --watch", "browse --out board.html"]),
            (
                "verify",
                &[
                    "verify",
                    "verify --blame",
                    "verify ab12 --retire 'the feature was removed'",
                ],
            ),
        ],
    ),
    (
        "More on the plan",
        &[
            ("note", &["note --lesson 'build the index in a temporary folder'"]),
            ("block", &["block ab12 --wake 'v2 ships'"]),
            (
                "unblock",
                &["unblock ab12", "unblock ab12 --note 'use the v2 endpoint'"],
            ),
            ("reopen", &["reopen ab12"]),
            ("cancel", &["cancel ab12 --why 'the API does this already'"]),
            ("archive", &["archive --dry-run"]),
            ("lint", &["lint", "lint --staged", "lint --fix"]),
            ("graph", &["graph", "graph --open --format dot"]),
        ],
    ),
    (
        "More on claims",
        &[
            ("renew", &["renew --by codex --note 'the parser is done'"]),
            ("land", &["land", "land --pr"]),
            ("log", &["log", "log ab12"]),
            ("sync", &["sync", "sync --restore"]),
            ("fetch", &["fetch"]),
            ("push", &["push"]),
            ("priority", &["priority 1"]),
        ],
    ),
    (
        "More with models",
        &[
            ("review", &["review ab12"]),
            ("learn", &["learn --write"]),
            ("eval", &["eval ab12 --by me --engine claude --engine codex"]),
            (
                "host",
                &["host list", "host probe codex", "host run --purpose review --dry-run"],
            ),
        ],
    ),
    (
        "More set-up",
        &[
            ("config", &["config --explain"]),
            ("goal", &["goal", "goal --install", "goal --remove CLAUDE.md"]),
            ("hooks", &["hooks status", "hooks install", "hooks uninstall"]),
            ("slots", &["slots"]),
            ("completions", &["completions bash"]),
            ("man", &["man"]),
        ],
    ),
    (
        "Run by other programs",
        &[
            ("mcp", &["mcp"]),
            ("hook", &["hook stop"]),
            ("merge-driver", &["merge-driver base.md ours.md theirs.md"]),
        ],
    ),
];

pub const EXIT_CODES: [(u8, &str); 4] = [
    (0, "Done."),
    (1, "Refused, or the check failed."),
    (2, "Bad usage, or no such plan or entity."),
    (
        3,
        "The remote's answer is unknown, a publish is pending, or other writers kept winning. Running the command again is safe.",
    ),
];

/// What other tools call our commands.
const OTHER_NAMES: [(&str, &[&str]); 11] = [
    ("list", &["ls"]),
    ("cancel", &["delete", "remove", "rm"]),
    ("throw", &["take", "start", "next", "assign"]),
    ("accept", &["done", "close", "complete", "finish"]),
    ("return", &["release", "unclaim", "drop"]),
    ("amp", &["resume", "packet", "prime"]),
    ("status", &["ready", "board", "st"]),
    ("add", &["new", "create"]),
    ("lint", &["check", "validate"]),
    ("sync", &["pull"]),
    ("init", &["setup", "install", "uninstall"]),
];

/// Parses the arguments of the program that the user calls `program`.
/// `named` is the command that they seem to name, which is tried alone first.
pub fn parse(
    words: &[OsString],
    program: &'static str,
    named: Option<Command>,
) -> Result<clap::ArgMatches, clap::Error> {
    let first_try = match named {
        Some(named) => Global::augment_args(Command::new("git-shadow")).subcommand(named),
        None => super::Cli::command(),
    };
    first_try.bin_name(program).try_get_matches_from(words).or_else(|_| {
        // With nothing to do and no repository, the help is what was asked for.
        let words = words.iter().cloned().chain((words.len() == 1).then(|| "-h".into()));
        with_help(program).try_get_matches_from(words).map_err(with_other_name)
    })
}

/// The whole definition, with every command's arguments filled in.
pub fn definition(program: &'static str) -> Command {
    let mut root = super::Cli::command().bin_name(program).disable_help_subcommand(true);
    root.build();
    root
}

/// The examples of a command such as `hooks` or `hooks install`.
pub fn examples(path: &str) -> impl Iterator<Item = &'static str> {
    let is_of = move |example: &&str| {
        example
            .strip_prefix(path)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
    };
    GROUPS
        .iter()
        .flat_map(|(_, entries)| *entries)
        .flat_map(|(_, examples)| *examples)
        .copied()
        .filter(is_of)
}

fn with_help(program: &'static str) -> Command {
    let mut root = super::Cli::command().bin_name(program);
    root.build();
    let mut template = "{about}\n\n{usage-heading} {usage}\n".to_owned();
    let _ = writeln!(template, "\n{BOLD}Every day:{BOLD:#}");
    for command in EVERYDAY.iter().filter_map(|name| root.find_subcommand(name)) {
        let about = command.get_about().unwrap_or_default();
        let _ = writeln!(template, "  {BOLD}{:<8}{BOLD:#} {about}", command.get_name());
    }
    template.push('\n');
    for (title, entries) in GROUPS {
        let names = entries.iter().map(|(name, _)| *name);
        let names: Vec<_> = names.filter(|name| !EVERYDAY.contains(name)).collect();
        let _ = writeln!(template, "{BOLD}{title}:{BOLD:#} {}", names.join(", "));
    }
    let _ = write!(
        template,
        "\n{BOLD}Options:{BOLD:#}\n{{options}}\n\nNew here? Run `{program} demo`. `{program} COMMAND -h` has each command's options and examples.\n"
    );
    root.help_template(template)
        .mut_subcommands(|command| with_examples(command, "", program))
}

fn with_examples(command: Command, parent: &str, program: &str) -> Command {
    let path = format!("{parent}{}", command.get_name());
    let lines: String = examples(&path)
        .map(|example| format!("\n  {program} {example}"))
        .collect();
    let command = command.mut_subcommands(|inner| with_examples(inner, &format!("{path} "), program));
    if lines.is_empty() {
        command
    } else {
        command.after_help(format!("{BOLD}Examples:{BOLD:#}{lines}"))
    }
}

fn with_other_name(mut error: clap::Error) -> clap::Error {
    if let (ErrorKind::InvalidSubcommand, Some(ContextValue::String(typed))) =
        (error.kind(), error.get(ContextKind::InvalidSubcommand))
    {
        let typed = typed.to_lowercase();
        let is_top_level = error
            .get(ContextKind::Usage)
            .is_some_and(|usage| usage.to_string().contains("shadow ["));
        let names = GROUPS.iter().flat_map(|(_, entries)| *entries).map(|(name, _)| *name);
        let meant = OTHER_NAMES
            .iter()
            .find(|(_, others)| others.contains(&&*typed))
            .map(|(name, _)| *name);
        if let Some(meant) = meant
            .or_else(|| crate::base::text::nearest(&typed, names))
            .filter(|_| is_top_level)
        {
            error.insert(ContextKind::SuggestedSubcommand, ContextValue::String(meant.to_owned()));
        }
    }
    error
}
