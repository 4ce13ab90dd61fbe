//! The lists that bun prints, and `node --test` from version 23.

use super::{Groups, Status, Test, indented};
use crate::evidence::results::MOST_TESTS;

#[derive(Default)]
pub struct Reader {
    /// Many programs print ticks, so they count only once the runner has shown what it is.
    is_runner: bool,
    groups: Groups,
    tests: Vec<Test>,
    /// After its totals node lists each failure again, with its output.
    is_repeating: bool,
    /// The place in `tests` of the failure whose output is being printed.
    printing: Option<usize>,
}

impl Reader {
    pub fn read(&mut self, line: &str) {
        let (indent, line) = indented(line);
        if line.starts_with("ℹ duration_ms ") || line.starts_with("bun test v") {
            self.is_runner = true;
        } else if line == "✖ failing tests:" {
            self.is_repeating = true;
        } else if let Some((status, name)) = node_line(line).or_else(|| bun_line(line)) {
            self.add(indent, status, name);
        } else if let Some(name) = line.strip_prefix("▶ ") {
            self.is_repeating = false;
            self.groups.open(indent, name);
        } else if let Some(test) = self.printing.and_then(|at| self.tests.get_mut(at))
            && indent > 0
        {
            test.add_output(line);
        }
    }

    pub fn finish(self) -> Vec<Test> {
        if self.is_runner { self.tests } else { Vec::new() }
    }

    fn add(&mut self, indent: usize, status: Status, name: &str) {
        self.is_repeating &= status.is_red();
        if self.is_repeating {
            let is_it = |test: &Test| test.status.is_red() && test.output.is_empty() && test.name.ends_with(name);
            self.printing = self.tests.iter().position(is_it);
            return;
        }
        self.printing = None;
        let name = self.groups.name(indent, name);
        let children = format!("{name} > ");
        let is_group = self.tests.last().is_some_and(|last| last.name.starts_with(&children));
        if !is_group && self.tests.len() < MOST_TESTS {
            self.tests.push(Test::new(name, status));
        }
    }
}

/// As in `✔ ranks by date (1.2ms)`.
fn node_line(line: &str) -> Option<(Status, &str)> {
    let (mark, rest) = line.split_once(' ')?;
    let status = match mark {
        "✔" => Status::Passed,
        "✖" => Status::Failed,
        "﹣" | "⚠" => Status::Skipped,
        _ => return None,
    };
    let (timed, directive) = rest.rsplit_once("ms)")?;
    let status = if directive.is_empty() { status } else { Status::Skipped };
    Some((status, timed.rsplit_once(" (")?.0))
}

/// As in `(pass) ranks by date [0.12ms]`.
fn bun_line(line: &str) -> Option<(Status, &str)> {
    let (mark, rest) = line.split_once(' ')?;
    let status = match mark {
        "(pass)" => Status::Passed,
        "(fail)" => Status::Failed,
        "(skip)" | "(todo)" => Status::Skipped,
        _ => return None,
    };
    let untimed = rest.strip_suffix("s]").and_then(|rest| rest.rsplit_once(" ["));
    Some((status, untimed.map_or(rest, |(name, _)| name)))
}
