//! `lint`.

use std::path::PathBuf;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use clap::Args;

use crate::base::context::Context;
use crate::base::error::{Exit, Result};
use crate::base::{secret, text};
use crate::cli::ui::{GOOD, Report, Ui};
use crate::ops::lint::{self, Checked, Linted, Mode};
use crate::plan::{self, Finding};

#[derive(Debug, Args)]
pub struct Lint {
    /// The plans to check; by default, the repository's
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Check the plans that the next commit changes, as it would commit them
    #[arg(long, conflicts_with = "fix")]
    staged: bool,
    /// Mend every ROW-STYLE warning, and join wrapped rows
    #[arg(long)]
    fix: bool,
}

impl Lint {
    pub fn run(self, context: &Context, ui: &Ui) -> Result<Exit> {
        let mode = match (self.staged, self.fix) {
            (true, _) => Mode::Staged,
            (_, true) => Mode::Fix,
            _ => Mode::Check,
        };
        let mut linted = lint::lint(
            context,
            lint::Lint {
                paths: self.paths,
                mode,
            },
        )?;
        for plan in linted.plans.iter().filter(|plan| plan.fixed > 0) {
            context.note(format!("mended {} of {}", text::count(plan.fixed, "line"), plan.path));
        }
        let Some(failure) = linted.failures.pop() else {
            return ui.show(&linted);
        };
        if !ui.is_json() {
            ui.show(&linted)?;
        }
        linted
            .failures
            .iter()
            .for_each(|other| context.warn(other.message.as_str()));
        Err(failure)
    }
}

impl Report for Linted {
    fn render(&self, out: &mut Vec<String>, ui: &Ui) {
        for plan in &self.plans {
            let path = text::clean(&plan.path);
            if plan.findings.is_empty() {
                out.push(format!("{path}: {}", ui.paint(GOOD, "clean")));
            } else if ui.is_terminal() {
                annotate(plan, &path, out, ui);
            } else {
                for Finding {
                    line,
                    code,
                    severity,
                    message,
                } in &plan.findings
                {
                    out.push(format!("{path}:{line}: {code} [{severity}] {message}"));
                }
            }
        }
    }

    fn exit(&self) -> Exit {
        Exit::done_if(self.is_clean())
    }
}

/// Each finding with its source line and its fix, then the counts.
fn annotate(plan: &Checked, path: &str, out: &mut Vec<String>, ui: &Ui) {
    let renderer = if ui.has_colour() {
        Renderer::styled()
    } else {
        Renderer::plain()
    };
    let lines: Vec<_> = plan::lines(&plan.text).collect();
    for finding in &plan.findings {
        let line = finding.line.checked_sub(1).and_then(|at| lines.get(at));
        let source = line
            .filter(|line| secret::find(line).is_none())
            .map(|line| text::bounded(line, 2000));
        let level = if finding.is_blocking() {
            Level::ERROR.with_name("blocking")
        } else {
            Level::WARNING
        };
        let title = Group::with_title(level.primary_title(&*finding.message).id(finding.code.as_str()));
        let group = match &source {
            Some(source) => {
                let whole = AnnotationKind::Primary.span(0..source.len());
                title.element(
                    Snippet::source(source)
                        .path(path)
                        .line_start(finding.line)
                        .annotation(whole),
                )
            }
            None if finding.line == 0 => title.element(Origin::path(path)),
            None => title.element(Origin::path(path).line(finding.line)),
        };
        out.push(
            renderer.render(&[group.element(Level::HELP.with_name("fix").message(ui.spell(finding.code.fix())))])
                + "\n",
        );
    }
    let blocking = plan.findings.iter().filter(|finding| finding.is_blocking()).count();
    let warnings = text::count(plan.findings.len() - blocking, "warning");
    out.push(format!(
        "{path}: {}, {warnings}",
        text::count(blocking, "blocking finding")
    ));
}
