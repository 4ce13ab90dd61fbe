//! The findings that stop nothing.

use std::collections::HashSet;

use super::finding::{MOST_FINDINGS, quote};
use super::grammar::{Reader, Section, Setting};
use super::progress::Meaning;
use super::proof::Class;
use super::{Code, Doubt, Finding, Plan, Proof, Row, code_span, glob, style, words};
use crate::base::id::Priority;

/// In characters.
pub const LONGEST_LINE: usize = 2000;

/// What a `cmd` proof could name that is not there yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Wanted {
    Program,
    Script,
}

impl Plan<'_> {
    /// Unsorted. `exists` looks for a program or a script as a proof would find it.
    pub fn warnings(&self, mut exists: impl FnMut(Wanted, &str) -> bool) -> Vec<Finding> {
        let mut found = Vec::new();
        self.warn_of_sections(&mut found);
        self.warn_of_lines(&mut found);
        self.warn_of_progress(&mut found);
        self.warn_of_deadlocks(&mut found);
        self.warn_of_wraps(&mut found);
        for row in &self.rows {
            if found.len() >= MOST_FINDINGS {
                break;
            }
            warn_of_fields(row, &mut found);
            let Some(Proof::Cmd(argv)) = row.proof() else { continue };
            let mut add = |code, what: String| {
                found.push(Finding::new(row.line, code, format!("the proof of {} {what}", row.id)))
            };
            if is_trivial(&argv, true) {
                add(Code::ProofTrivial, "cannot fail".to_owned());
            } else if row.is_completed() {
                // Its proof will not run again, so what it ran may since have gone.
            } else if !exists(Wanted::Program, &argv[0]) {
                add(
                    Code::ProofArgv0,
                    format!("runs {}, which is not there yet", quote(&argv[0])),
                );
            } else if let Some(script) = script(&argv).filter(|script| !exists(Wanted::Script, script)) {
                add(
                    Code::ProofScript,
                    format!("runs the script {}, which is not there yet", quote(script)),
                );
            }
        }
        found.truncate(MOST_FINDINGS);
        found
    }

    /// A line straight below a row that ends in a command, or in a comma, may be the rest of it.
    fn warn_of_wraps(&self, found: &mut Vec<Finding>) {
        for wrap in self.wraps.iter().filter(|wrap| !wrap.has_field).take(MOST_FINDINGS) {
            let row = &self.rows[wrap.row];
            let Some(last) = row.fields().last().filter(|_| wrap.line == row.line + 1) else {
                continue;
            };
            let is_command = last.is("proof") && matches!(Class::split(last.value), Some((Class::Cmd, _)));
            if is_command || last.value.ends_with(',') {
                let what = if is_command { "command" } else { "last field" };
                let message = format!("this line is read as a note, not as more of the {what} of {}", row.id);
                found.push(Finding::new(wrap.line, Code::RowContinued, message));
            }
        }
    }

    fn warn_of_sections(&self, found: &mut Vec<Finding>) {
        for section in [Section::Brief, Section::Tasks, Section::Progress] {
            if self.part(section).is_none() && self.unclosed.is_none() {
                found.push(Finding::new(
                    0,
                    Code::SectionMissing,
                    format!("there is no `## {}` section", section.name()),
                ));
            }
        }
        if !self.parts.iter().filter_map(|part| part.section).is_sorted() {
            let message = "the sections are not in the order Brief, Tasks, Deferred, Contradictions, Progress";
            found.push(Finding::new(0, Code::SectionOrder, message));
        }
        if let Some((value, line)) = self.brief.written(Setting::Priority)
            && value.parse::<Priority>().is_err()
        {
            let message = format!(
                "Priority is {}, not 1 to 5, so {} applies",
                quote(value),
                Priority::default()
            );
            found.push(Finding::new(line, Code::PriorityRange, message));
        }
    }

    fn warn_of_lines(&self, found: &mut Vec<Finding>) {
        for (line, kind) in Reader::new(self.text) {
            if line.text.len() > LONGEST_LINE && line.text.chars().count() > LONGEST_LINE {
                found.push(Finding::new(
                    line.number,
                    Code::ReadFit,
                    "this line is longer than 2,000 characters",
                ));
            }
            if style::mended(&line, &kind).is_some() {
                let message = "this line is understood, but its bullet, spacing or spelling is unusual";
                found.push(Finding::new(line.number, Code::RowStyle, message));
            }
        }
    }

    fn warn_of_progress(&self, found: &mut Vec<Finding>) {
        for pair in self.progress.windows(2).filter(|pair| pair[1].stamp < pair[0].stamp) {
            let message = format!("this stamp is earlier than the one at line {}", pair[0].line);
            found.push(Finding::new(pair[1].line, Code::TsOrder, message));
        }
        let spikes = self
            .progress
            .iter()
            .filter(|entry| matches!(entry.meaning, Meaning::Spike(_)));
        let spiked: HashSet<_> = spikes.filter_map(|entry| entry.row()).collect();
        for entry in &self.progress {
            if let Meaning::Decision(Some(id)) = entry.meaning
                && !spiked.contains(&id)
            {
                found.push(Finding::new(
                    entry.line,
                    Code::OrphanDecision,
                    format!("{id} has a DECISION but no SPIKE"),
                ));
            }
        }
    }

    fn warn_of_deadlocks(&self, found: &mut Vec<Finding>) {
        for milestone in &self.milestones {
            let Some(dod) = self.dod_of(milestone).map(|dod| dod.id) else {
                continue;
            };
            for row in self
                .rows_of(milestone)
                .iter()
                .filter(|row| row.id != dod && row.needs().any(|id| id == dod))
            {
                let message = format!("{} needs {dod}, the DoD row, which waits for it", row.id);
                found.push(Finding::new(row.line, Code::DodDeadlock, message));
            }
        }
    }
}

fn warn_of_fields(row: &Row<'_>, found: &mut Vec<Finding>) {
    let lacks_comma = |glob: &&str| {
        let is_quoted = code_span::unwrapped(glob) != *glob || glob.starts_with('"') && glob.matches('"').count() == 2;
        glob.contains(words::is_space) && !is_quoted
    };
    let paths = row.field("paths").map_or("", |field| field.value);
    if let Some(glob) = glob::split(paths).map(words::trim).find(lacks_comma) {
        let message = format!(
            "{} has no comma, so it is one glob in the paths of {}",
            quote(glob),
            row.id
        );
        found.push(Finding::new(row.line, Code::PathsNoComma, message));
    }
    if let Some(word) = row.allow_words().find(|word| word.parse::<Doubt>().is_err()) {
        let message = format!("{} allows {}, which is no doubt", row.id, quote(word));
        found.push(Finding::new(row.line, Code::AllowUnknown, message));
    }
}

fn name(program: &str) -> &str {
    program.rsplit('/').next().unwrap_or(program)
}

fn is_shell(program: &str) -> bool {
    matches!(name(program), "sh" | "bash" | "dash" | "zsh" | "ksh")
}

fn is_trivial(argv: &[String], may_be_shell: bool) -> bool {
    match argv {
        [program, ..] if matches!(name(program), "true" | ":" | "echo" | "printf" | "pwd" | "sleep") => true,
        [program] => program == "exit",
        [program, code] => program == "exit" && code == "0",
        [shell, flag, script, ..] if may_be_shell && is_shell(shell) && matches!(flag.as_str(), "-c" | "-lc") => {
            let is_simple = |part: &str| {
                !part.contains(['|', '&', '<', '>', '`', '$'])
                    && shell_words::split(part).is_ok_and(|argv| argv.is_empty() || is_trivial(&argv, false))
            };
            let forgives = script
                .rsplit_once("||")
                .is_some_and(|(tried, last)| !tried.contains(';') && is_simple(last));
            forgives || script.split("&&").flat_map(|list| list.split(';')).all(is_simple)
        }
        _ => false,
    }
}

/// The file that an interpreter is told to run.
fn script(argv: &[String]) -> Option<&str> {
    let program = name(&argv[0]).trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    let interprets = is_shell(program) || matches!(program, "python" | "node" | "ruby" | "perl" | "php" | "lua");
    // After any other flag, the next word may be code or a module.
    let is_plain_flag = |word: &&String| matches!(word.as_str(), "-u" | "-B" | "-x" | "-eu" | "--" | "--test");
    argv[1..]
        .iter()
        .find(|word| !is_plain_flag(word))
        .filter(|word| interprets && !word.starts_with('-'))
        .map(String::as_str)
}
