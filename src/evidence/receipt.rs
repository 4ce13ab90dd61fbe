//! The result in a receipt, which follows `CHECK ->` on a `PROOF` line: how it is written, and how it is read.
//!
//! `pass (accept, COMMIT, SEAT)` comes first, then the notes and the evidence, each after `; `. What a person
//! observed comes last, so that their words are never read as ours.

use std::fmt;

use super::judge::{Doubted, Evidence};
use crate::base::id::{RowId, Seat};
use crate::base::text;
use crate::git::Oid;
use crate::plan::{Doubt, Plan};

const ACCEPT: &str = "pass (accept";
const VERIFY: &str = "pass (verify";
const RETIRED: &str = "retired (verify): ";
const DOUBTS: &str = "; doubts: ";
const ALLOWED: &str = " (allowed)";
const NOT_FOUND: &str = "landed by name, and the work was not found";
const SUITE_FAILED: &str = "accept.suite fails, as it did before the work";
const OBSERVED: &str = " observed: ";
const SHOWN: &str = "; failed without the work";
const CHORE: &str = "; a chore";
const BY_EXIT_CODE: &str = "; judged by exit code";
const COULD_NOT_TELL: &str = "; could not tell ";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReceiptKind {
    Accept,
    Verify,
    /// `verify --retire` took the proof out of later checks.
    Retired,
    /// An import or a person wrote it, so no proof is known to have passed.
    Other,
}

/// Something unusual about how a row was completed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReceiptNote {
    ProofChanged,
    ScopeChanged,
    UncommittedSetup,
    BaseGiven(Oid),
    SuiteFailedBefore,
    WorkNotFound,
    /// A `read` row was accepted with no work.
    NothingChanged,
}

/// A receipt as a plan has it. Anyone can write one, so it is a claim and no more.
#[derive(Clone, Debug)]
pub struct Receipt<'a> {
    pub kind: ReceiptKind,
    /// What was checked: the part before the arrow.
    pub check: &'a str,
    /// The part after the arrow. Empty unless we wrote it.
    pub result: &'a str,
    /// The first digits of the commit on which the proof passed.
    pub commit: Option<&'a str>,
    pub seat: Option<&'a str>,
    /// Allowed ones too.
    pub doubts: Vec<Doubt>,
    pub failed_without_work: bool,
    /// Whether the suite had tests that failed before the work, and after it.
    pub suite_failed_before: bool,
    is_chore: bool,
    /// False where no proof or observation stands behind it.
    pub is_proven: bool,
    /// The doubts as they are written, which a later receipt repeats.
    written_doubts: &'a str,
}

impl<'a> Receipt<'a> {
    /// `text` is all that follows `PROOF`.
    pub fn read(text: &'a str) -> Self {
        let kinds = [
            (ReceiptKind::Accept, ACCEPT),
            (ReceiptKind::Verify, VERIFY),
            (ReceiptKind::Retired, RETIRED),
        ];
        let known = text.match_indices(" -> ").find_map(|(at, arrow)| {
            let result = &text[at + arrow.len()..];
            let starts = |(kind, start)| Some((kind, &text[..at], result.strip_prefix(start)?));
            kinds.into_iter().find_map(starts)
        });
        let (kind, check, rest) = known.unwrap_or((ReceiptKind::Other, text, ""));
        let ours = match kind {
            ReceiptKind::Accept | ReceiptKind::Verify => rest.split(OBSERVED).next().unwrap_or_default(),
            ReceiptKind::Retired | ReceiptKind::Other => "",
        };
        let mut names = ours
            .split_once(')')
            .into_iter()
            .flat_map(|(names, _)| names.splitn(3, ", ").skip(1));
        let after_doubts = ours.split_once(DOUBTS).map_or("", |(_, rest)| rest);
        let written_doubts = after_doubts.split(';').next().unwrap_or_default();
        Self {
            kind,
            check,
            result: text[check.len()..].trim_start_matches(" -> "),
            commit: names.next(),
            seat: names.next(),
            doubts: written_doubts
                .split([',', ' '])
                .filter(|word| word.contains('-'))
                .filter_map(|word| word.parse().ok())
                .collect(),
            failed_without_work: ours.contains(SHOWN),
            suite_failed_before: ours.contains(SUITE_FAILED),
            is_chore: ours.contains(CHORE),
            is_proven: kind != ReceiptKind::Other && !ours.contains(NOT_FOUND),
            written_doubts,
        }
    }

    /// The row's newest receipt.
    pub fn newest(plan: &Plan<'a>, row: RowId) -> Option<Self> {
        let newest = plan.receipts(row).max_by_key(|entry| (entry.stamp, entry.line))?;
        Some(Self::read(newest.text))
    }

    /// The evidence that a recorded result names.
    pub fn evidence_in(result: &str) -> Evidence {
        let text = format!(" -> {result}");
        let receipt = Receipt::read(&text);
        let doubted = |&doubt| Doubted {
            doubt,
            why: "the receipt says so".to_owned(),
            findings: Vec::new(),
            allowed: receipt.written_doubts.contains(&format!("{doubt}{ALLOWED}")),
            refuses: false,
        };
        Evidence {
            doubts: receipt.doubts.iter().map(doubted).collect(),
            failed_without_work: receipt.failed_without_work,
            chore: receipt.is_chore,
            ..Evidence::default()
        }
    }

    /// The result that `accept` records.
    pub fn of_accept(
        commit: Oid,
        seat: &Seat,
        notes: &[ReceiptNote],
        evidence: &Evidence,
        observed: Option<&str>,
    ) -> String {
        let mut result = format!("{ACCEPT}, {}, {seat})", commit.short());
        result.extend(notes.iter().map(ReceiptNote::written));
        let name = |doubted: &Doubted| match doubted.allowed {
            true => format!("{}{ALLOWED}", doubted.doubt),
            false => doubted.doubt.to_string(),
        };
        let doubts: Vec<_> = evidence.doubts.iter().map(name).collect();
        if !doubts.is_empty() {
            result += &format!("{DOUBTS}{}", doubts.join(", "));
        }
        if evidence.by_exit_code {
            result += BY_EXIT_CODE;
        }
        if evidence.chore {
            result += CHORE;
        }
        if evidence.failed_without_work {
            result += SHOWN;
        }
        if !evidence.could_not_tell.is_empty() {
            result += &format!("{COULD_NOT_TELL}{}", evidence.could_not_tell.join(", or "));
        }
        // A test's name is the work's own text, so it stays out of the plan.
        let mut flaky: Vec<_> = evidence.flaky.iter().map(ToString::to_string).collect();
        if !evidence.flaky_tests.is_empty() {
            flaky.push("accept.suite".to_owned());
        }
        if !flaky.is_empty() {
            result += &format!("; flaky: {}", text::list(&flaky, 3));
        }
        result.extend(observed.map(|observed| format!("{OBSERVED}{observed}")));
        result
    }

    /// The result for a completed row that passed again. It repeats the doubts of the receipt that it follows.
    pub fn of_verify(commit: Oid, notes: &[ReceiptNote], earlier: Option<&Receipt<'_>>) -> String {
        let mut result = format!("{VERIFY}, {})", commit.short());
        result.extend(notes.iter().map(ReceiptNote::written));
        if earlier.is_some_and(|earlier| earlier.suite_failed_before) {
            result += &ReceiptNote::SuiteFailedBefore.written();
        }
        let doubts = earlier.map(|earlier| earlier.written_doubts);
        result.extend(
            doubts
                .filter(|doubts| !doubts.is_empty())
                .map(|doubts| format!("{DOUBTS}{doubts}")),
        );
        result
    }

    pub fn of_retirement(why: &str) -> String {
        format!("{RETIRED}{why}")
    }

    /// A result with words about who else had a say in it. They cannot pass for a doubt or an observation.
    pub fn with_remark(result: &str, remark: &str) -> String {
        let (ours, observed) = result.split_at(result.find(OBSERVED).unwrap_or(result.len()));
        let remark = text::bounded(remark, 300).replace(';', ",").replace(": ", " ");
        format!("{ours}; {remark}{observed}")
    }

    /// A recorded result with one more note, unless it has that one.
    pub fn with_note(result: &str, note: ReceiptNote) -> String {
        let (ours, observed) = result.split_at(result.find(OBSERVED).unwrap_or(result.len()));
        if ours.contains(&note.written()) {
            return result.to_owned();
        }
        let (start, evidence) = ours.split_at(ours.find(';').unwrap_or(ours.len()));
        format!("{start}{}{evidence}{observed}", note.written())
    }
}

impl ReceiptNote {
    fn written(&self) -> String {
        match self {
            Self::ProofChanged | Self::ScopeChanged | Self::UncommittedSetup => format!(" {self}"),
            Self::BaseGiven(_) | Self::SuiteFailedBefore | Self::WorkNotFound | Self::NothingChanged => {
                format!("; {self}")
            }
        }
    }
}

impl fmt::Display for ReceiptNote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ProofChanged => write!(f, "with the proof changed since the claim"),
            Self::ScopeChanged => write!(f, "with allow or paths changed since the first claim"),
            Self::UncommittedSetup => write!(f, "after an uncommitted accept.setup"),
            Self::BaseGiven(base) => write!(f, "the base {} was given by hand", base.short()),
            Self::SuiteFailedBefore => f.write_str(SUITE_FAILED),
            Self::NothingChanged => write!(f, "nothing changed"),
            Self::WorkNotFound => f.write_str(NOT_FOUND),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_receipt_reads_back_whatever_the_check_and_the_observation_say() {
        let doubted = |doubt, allowed| Doubted {
            doubt,
            why: String::new(),
            findings: Vec::new(),
            allowed,
            refuses: false,
        };
        let evidence = Evidence {
            doubts: vec![doubted(Doubt::OutsidePaths, true), doubted(Doubt::TestsChanged, false)],
            ..Evidence::default()
        };
        let commit = "ab".repeat(20).parse().unwrap();
        let observed = Some("fine; doubts: no-tests; failed without the work");
        let result = Receipt::of_accept(commit, &"pi1".parse().unwrap(), &[], &evidence, observed);
        let text = format!(
            "echo 'a -> b' -> {}",
            Receipt::with_note(&result, ReceiptNote::UncommittedSetup)
        );
        let read = Receipt::read(&text);
        assert_eq!(
            (read.check, read.commit, read.seat),
            ("echo 'a -> b'", Some("abababa"), Some("pi1"))
        );
        assert_eq!(read.doubts, [Doubt::OutsidePaths, Doubt::TestsChanged]);
        assert!(!read.failed_without_work);
        assert_eq!(
            Receipt::of_verify(commit, &[], Some(&read)),
            "pass (verify, abababa); doubts: outside-paths (allowed), tests-changed"
        );
        let imported = Receipt::read("its box in a.md -> ticked (imported, not proven)");
        assert_eq!(imported.kind, ReceiptKind::Other);
    }
}
