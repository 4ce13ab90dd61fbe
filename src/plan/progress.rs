//! The stamped lines under Progress.

use super::{proof, words};
use crate::base::id::RowId;
use crate::base::time::Stamp;

/// `- <stamp> <text>`.
#[derive(Clone, Copy, Debug)]
pub struct Entry<'a> {
    pub stamp: Stamp,
    pub line: usize,
    pub(super) meaning: Meaning,
    /// What follows the keyword, or the stamp when there is none. A receipt's is `<check> -> <result>`.
    pub text: &'a str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Meaning {
    Receipt(RowId),
    BrokenReceipt(RowId),
    Lesson,
    /// With the row whose spike it settles, if it says keep, kill or promote.
    Decision(Option<RowId>),
    Spike(RowId),
    Remark,
}

impl<'a> Entry<'a> {
    /// Reads what follows a bullet. A keyword in another letter case counts only on a well-formed
    /// line, so that a remark such as `~ab12 proof was flaky` stays one.
    pub(super) fn read(line: usize, item: &'a str) -> Option<Self> {
        let (stamp, all) = item.split_at_checked(20)?;
        let stamp = Stamp::read(stamp).filter(|_| all.chars().next().is_none_or(words::is_space))?;
        let all = words::trim_start(all);
        let (first, rest) = words::first(all);
        let (second, after_second) = words::first(rest);
        let is =
            |word: &str, keyword, well_formed| word == keyword || well_formed && word.eq_ignore_ascii_case(keyword);
        let (meaning, text) = match (words::id(first), words::id(second)) {
            (Some(id), _) if is(second, "PROOF", true) && proof::split_arrow(after_second).is_some() => {
                (Meaning::Receipt(id), after_second)
            }
            (Some(id), _) if second == "PROOF" => (Meaning::BrokenReceipt(id), after_second),
            (_, Some(id)) if is(first, "SPIKE", words::last_field(rest, "ends").is_some()) => {
                (Meaning::Spike(id), rest)
            }
            (_, Some(id)) if is(first, "DECISION", true) && is_verdict(after_second) => {
                (Meaning::Decision(Some(id)), rest)
            }
            _ if first == "DECISION" => (Meaning::Decision(None), rest),
            _ if is(first, "LESSON", true) && !rest.is_empty() => (Meaning::Lesson, rest),
            _ => (Meaning::Remark, all),
        };
        Some(Self {
            stamp,
            line,
            meaning,
            text,
        })
    }

    pub fn is_lesson(&self) -> bool {
        self.meaning == Meaning::Lesson
    }

    pub fn mentions(&self, id: RowId) -> bool {
        self.row() == Some(id) || words::ids(self.text).any(|mentioned| mentioned == id)
    }

    /// The id in a remark that starts `<keyword> <id>`.
    pub(super) fn marks(&self, keyword: &str) -> Option<RowId> {
        let rest = self
            .text
            .strip_prefix(keyword)
            .filter(|_| self.meaning == Meaning::Remark)?;
        words::id(words::first(words::trim_start(rest)).0)
    }

    /// The last second of a spike's end date.
    pub(super) fn ends(&self) -> Option<Stamp> {
        Stamp::read(&format!(
            "{}T23:59:59Z",
            words::first(words::last_field(self.text, "ends")?).0
        ))
    }

    /// The row that this line is about.
    pub(super) fn row(&self) -> Option<RowId> {
        match self.meaning {
            Meaning::Receipt(id) | Meaning::BrokenReceipt(id) | Meaning::Spike(id) => Some(id),
            Meaning::Decision(id) => id,
            Meaning::Lesson | Meaning::Remark => None,
        }
    }
}

fn is_verdict(text: &str) -> bool {
    let word = text.split(|c: char| !c.is_alphanumeric()).next().unwrap_or_default();
    ["keep", "kill", "promote"]
        .iter()
        .any(|verdict| word.eq_ignore_ascii_case(verdict))
}
