//! `check`.

use clap::Args;

use crate::base::context::Context;
use crate::base::error::{Exit, Result};
use crate::base::text;
use crate::base::time::Span;
use crate::cli::ui::{BAD, GOOD, Report, Ui};
use crate::engine::EngineChoice;
use crate::evidence::Doubted;
use crate::evidence::proof::Ran;
use crate::ops::check::{self as ops, CheckBranch, CheckedBranch};
use crate::plan::Doubt;

/// How many tests a list names.
const MOST_TESTS: usize = 20;
/// How many findings of a doubt are shown, and how many lines of each.
const MOST_FINDINGS: usize = 5;
const MOST_LINES: usize = 12;

#[derive(Debug, Args)]
pub struct Check {
    /// The work is what HEAD has and this lacks [default: the default branch]
    #[arg(long, value_name = "COMMIT")]
    base: Option<String>,
    /// The command that shows the work [default: the project's suite]
    #[arg(long, value_name = "CMD")]
    proof: Option<String>,
    /// The work need not turn a test green, as for docs or a refactoring
    #[arg(long)]
    chore: bool,
    /// Report this doubt, but do not fail for it
    #[arg(long, value_name = "DOUBT", value_delimiter = ',')]
    allow: Vec<Doubt>,
    /// Have this engine write tests to break the work; those that fail are given as a patch
    #[arg(long, value_name = "ENGINE")]
    examiner: Option<EngineChoice>,
    /// The task that the examiner holds the work to [default: the commits' messages]
    #[arg(long, value_name = "TEXT", requires = "examiner")]
    about: Option<String>,
    /// Print Markdown, as for the summary of a CI job
    #[arg(long)]
    markdown: bool,
    /// How long each command may run [default: 900, or as shadow.yaml says]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    timeout_seconds: Option<u32>,
}

impl Check {
    pub fn run(self, context: &Context, ui: &Ui) -> Result<Exit> {
        let request = CheckBranch {
            base: self.base,
            proof: self.proof,
            chore: self.chore,
            allow: self.allow,
            examiner: self.examiner,
            about: self.about,
            timeout: self.timeout_seconds.map(Span::seconds),
        };
        crate::cli::signals::cancel_on_signal(context);
        let checked = ops::check(context, &request)?;
        match self.markdown {
            true => ui.show(&Markdown(checked)),
            false => ui.show(&checked),
        }
    }
}

impl Report for CheckedBranch {
    fn render(&self, out: &mut Vec<String>, ui: &Ui) {
        for (heading, tests) in self.lists() {
            out.push(format!("{heading}:"));
            out.extend(first_tests(tests).map(|test| format!("  {test}")));
        }
        for doubted in &self.evidence.doubts {
            out.push(format!(
                "{} {}",
                ui.paint(BAD, format!("{}:", label(doubted))),
                doubted.why
            ));
            out.extend(
                doubted
                    .details(MOST_FINDINGS, MOST_LINES)
                    .lines()
                    .skip(1)
                    .map(str::to_owned),
            );
        }
        out.extend(self.failed.as_ref().map(failure));
        out.extend(self.catches());
        out.extend(self.remarks());
        let style = if self.passes { GOOD } else { BAD };
        out.push(format!(
            "{} {}",
            ui.paint(style, format!("{}:", self.word())),
            self.range()
        ));
    }

    fn exit(&self) -> Exit {
        Exit::done_if(self.passes)
    }
}

/// All that comes from the work or its tests stands in code blocks, so that it stays text.
#[derive(serde::Serialize)]
struct Markdown(CheckedBranch);

impl Report for Markdown {
    fn render(&self, out: &mut Vec<String>, _: &Ui) {
        let checked = &self.0;
        out.push(format!("## git shadow check: {}", checked.word()));
        out.extend([String::new(), format!("`{}`", checked.range())]);
        let mut section = |heading: &str, lines: Vec<String>| {
            out.extend([String::new(), format!("### {heading}"), String::new()]);
            out.extend(
                lines
                    .iter()
                    .flat_map(|line| line.lines())
                    .map(|line| format!("    {line}")),
            );
        };
        for doubted in &checked.evidence.doubts {
            let details = doubted.details(MOST_FINDINGS, MOST_LINES);
            section(&label(doubted), vec![format!("{}{details}", doubted.why)]);
        }
        if let Some(ran) = &checked.failed {
            section("Failed", vec![failure(ran), ran.last_lines(40)]);
        }
        if checked.patch.is_some() {
            section("Caught by the examiner", checked.catches());
        }
        for (heading, tests) in checked.lists() {
            section(&heading, first_tests(tests).collect());
        }
        if !checked.remarks().is_empty() {
            section("Notes", checked.remarks());
        }
    }

    fn exit(&self) -> Exit {
        self.0.exit()
    }
}

impl CheckedBranch {
    fn word(&self) -> &'static str {
        if self.passes { "passed" } else { "stopped" }
    }

    fn range(&self) -> String {
        format!("{}..{}", self.base.short(), self.commit.short())
    }

    fn lists(&self) -> impl Iterator<Item = (String, &[String])> {
        let lists = [
            ("went from red to green", &self.evidence.red_to_green),
            ("failed before the work too", &self.evidence.already_failing),
        ];
        let filled = lists.into_iter().filter(|(_, tests)| !tests.is_empty());
        filled.map(|(what, tests)| (format!("{} {what}", text::count(tests.len(), "test")), tests.as_slice()))
    }

    /// The examiner's failing tests with their output, and then the patch, which `git apply` finds in all that is printed.
    fn catches(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for catch in self.examined.iter().flat_map(|examined| &examined.caught) {
            lines.push(format!("caught: {}", text::bounded(&catch.test, 200)));
            let output = catch.output.lines().take(MOST_LINES);
            lines.extend(output.map(|line| format!("  {}", text::bounded(line, 200))));
        }
        let printable = |line: &str| line.replace(|c| c != '\t' && text::is_control(c), "?");
        lines.extend(self.patch.iter().flat_map(|patch| patch.lines()).map(printable));
        lines
    }

    fn remarks(&self) -> Vec<String> {
        let evidence = &self.evidence;
        let facts = [
            (
                evidence.failed_without_work && evidence.red_to_green.is_empty(),
                "the proof fails without the work",
            ),
            (
                evidence.by_exit_code,
                "the proof names no test, so it was judged by exit code",
            ),
            (evidence.chore, "no test went from red to green, as expected of a chore"),
        ];
        let true_ones = facts.into_iter().filter(|(is_so, _)| *is_so);
        true_ones
            .map(|(_, fact)| fact.to_owned())
            .chain(evidence.remarks())
            .chain(self.examined.iter().map(ToString::to_string))
            .collect()
    }
}

fn label(doubted: &Doubted) -> String {
    format!("{}{}", doubted.doubt, if doubted.allowed { " (allowed)" } else { "" })
}

fn failure(ran: &Ran) -> String {
    format!("{} {}: {}", ran.step, ran.outcome, ran.command)
}

fn first_tests(tests: &[String]) -> impl Iterator<Item = String> {
    let more = tests.len().checked_sub(MOST_TESTS).filter(|more| *more > 0);
    let first = tests.iter().take(MOST_TESTS).cloned();
    first.chain(more.map(|more| format!("and {more} more")))
}
