//! Edits: text in, text out. Each changes its own bytes only, and refuses to add a blocking finding.

mod draft;
mod state;

use snafu::{OptionExt, Snafu, ensure};
pub use state::{block, complete, unblock};

use super::{Finding, Plan, Row, State, words};
use crate::error::{Advice, Advise, Exit};
use crate::id::RowId;
use crate::text;

#[derive(Debug, Snafu)]
pub enum Error {
    #[snafu(display("the plan has no row {id}"))]
    NoRow { id: RowId, nearest: Option<RowId> },
    #[snafu(display("{id} is {state}, not {wanted}"))]
    WrongState { id: RowId, state: State, wanted: &'static str },
    #[snafu(display("the {what} is empty"))]
    Empty { what: &'static str },
    #[snafu(display("the plan cannot be edited: {finding}"))]
    Unreadable { finding: Finding },
    #[snafu(display("the edit was not made, since it would add {}: {}", finding.code, finding.message))]
    WouldBreak { finding: Finding },
    #[snafu(display("the edit was not made, since the plan would be larger than 16 MiB"))]
    TooLarge,
}

impl Advise for Error {
    fn advice(&self) -> Advice {
        match self {
            Self::NoRow { nearest: Some(id), .. } => Exit::Refused.advise("no-row", format!("did you mean {id}?")),
            Self::NoRow { .. } => Exit::Refused.advise("no-row", "`git shadow status` lists the ids"),
            Self::WrongState { .. } => Exit::Refused.advise("wrong-state", "run `git shadow status`"),
            Self::Empty { what } => Exit::Usage.advise("usage", format!("give the {what} in words")),
            Self::Unreadable { finding } => {
                Exit::Refused.advise("plan-unclean", format!("{}, then run `git shadow lint`", finding.code.fix()))
            }
            Self::WouldBreak { finding } => Exit::Refused.advise("edit-refused", finding.code.fix()),
            Self::TooLarge => Exit::Refused.advise("too-large", "make room with `git shadow archive`"),
        }
    }
}

type Result<T, E = Error> = std::result::Result<T, E>;

fn find<'p, 'a>(plan: &'p Plan<'a>, id: RowId) -> Result<&'p Row<'a>> {
    plan.row(id).with_context(|| {
        let nearest = text::nearest(id.bare(), plan.rows.iter().map(|row| row.id.bare()));
        NoRowSnafu { id, nearest: nearest.and_then(|id| id.parse::<RowId>().ok()) }
    })
}

/// Given text as one line of single-spaced words.
fn one_line(given: &str, what: &'static str) -> Result<String> {
    let line = words::spaced(&text::clean(&words::spaced(given))).into_owned();
    ensure!(!line.is_empty(), EmptySnafu { what });
    Ok(line)
}

/// Text that cannot start a field, because each `|` that might is written `\|`, as Markdown reads it.
fn without_fields(text: &str) -> String {
    let mut parts = text.split('|');
    let mut escaped = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let after_key = words::trim_start(part).trim_start_matches(|c: char| c.is_ascii_alphabetic());
        if words::trim_start(after_key).starts_with(':') && !escaped.ends_with('\\') {
            escaped.push('\\');
        }
        escaped.extend(["|", part]);
    }
    escaped
}
