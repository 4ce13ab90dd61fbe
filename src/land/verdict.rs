//! What came of proving a row, in the words for a receipt, a person and an engine.

use super::error::{Error, remedy};
use crate::base::error::Failure;
use crate::base::id::{RowId, Seat};
use crate::base::text;
use crate::board::claim::Proven;
use crate::config::Detectable;
use crate::evidence::proof::{self, Ran};
use crate::evidence::{Receipt, ReceiptNote, Weighed};
use crate::git::Oid;
use crate::git::trees::ContentId;
use crate::plan::Doubt;
use crate::project::Project;
use crate::project::stack::Stack;

/// Ignored files that no proof needs to be given.
const CACHES: [&str; 7] = [
    "__pycache__",
    ".pytest_cache",
    ".mypy_cache",
    ".ruff_cache",
    ".DS_Store",
    ".idea",
    "target",
];

#[derive(Clone, Debug)]
pub struct Verdict {
    pub row: RowId,
    pub seat: Seat,
    /// The commit that was proven.
    pub commit: Oid,
    /// Its files, plans aside. The verdict holds for any commit that has the same.
    pub content: ContentId,
    pub weighed: Weighed,
    pub notes: Vec<ReceiptNote>,
    pub(super) observed: Option<String>,
}

impl Verdict {
    /// Whether a doubt is why it may not. A failed proof comes before every doubt but `outside-paths`, and a failed
    /// suite before those that do not say what broke.
    pub fn is_doubted(&self) -> bool {
        let has_failed = self.weighed.failed_run().is_some();
        let comes_first =
            |doubt| doubt == Doubt::OutsidePaths || (doubt == Doubt::BreaksEarlier && self.weighed.is_proven);
        self.weighed
            .evidence
            .refusals()
            .any(|doubted| !has_failed || comes_first(doubted.doubt))
    }

    /// Why the row may not complete.
    pub fn failure(&self) -> Option<Failure> {
        if self.is_doubted() {
            let doubts = self.weighed.evidence.refusals().cloned().collect();
            return Some(Error::Doubted { row: self.row, doubts }.into());
        }
        let broken = self
            .weighed
            .evidence
            .doubts
            .iter()
            .filter(|doubted| doubted.doubt == Doubt::BreaksEarlier);
        let failed = self.weighed.failed_run()?.failure(self.commit);
        Some(failed.with_lines(broken).into())
    }

    /// What an engine is told, so that it can mend the work. Empty if the row may complete.
    pub fn complaint(&self) -> String {
        let mut lines = Vec::new();
        for doubted in self.weighed.evidence.refusals() {
            lines.push(format!(
                "It was refused because {}: {}.{}",
                doubted.why,
                remedy(doubted.doubt),
                doubted.details(5, 30)
            ));
        }
        if let Some(ran) = self.weighed.failed_run() {
            let failure = ran.failure(self.commit);
            lines.push(format!(
                "But {failure}\nThe end of its output:\n{}",
                ran.last_lines(200)
            ));
        }
        lines.join("\n")
    }

    /// One line for each thing that a reviewer should know beyond the pass.
    pub fn warnings(&self) -> Vec<String> {
        let mut lines: Vec<_> = self.weighed.evidence.doubts.iter().map(ToString::to_string).collect();
        lines.extend(self.weighed.evidence.remarks());
        let suite = self
            .notes
            .iter()
            .filter(|note| **note == ReceiptNote::SuiteFailedBefore);
        lines.extend(suite.map(ToString::to_string));
        lines
    }

    /// The evidence in a few lines, as for a pull request.
    pub fn summary(&self) -> Vec<String> {
        let ran = |ran: &Ran| format!("{} {} in {:.1} s: {}", ran.step, ran.outcome, ran.seconds, ran.command);
        let mut lines: Vec<_> = self
            .weighed
            .ran
            .iter()
            .chain(&self.weighed.failed_suite)
            .map(ran)
            .collect();
        if !self.weighed.evidence.red_to_green.is_empty() {
            let tests = text::list(&self.weighed.evidence.red_to_green, 5);
            lines.push(format!("went from red to green: {tests}"));
        } else if self.weighed.evidence.failed_without_work {
            lines.push("the proof failed without the work".to_owned());
        }
        lines.extend(self.warnings());
        lines
    }

    /// The pass as the board records it. `commit` must have the content that was proven.
    pub fn proven(&self, commit: Oid, branch: Option<&str>) -> Proven {
        Proven {
            commit,
            branch: branch.map(|branch| text::bounded(branch, 200)),
            receipt: Receipt::of_accept(
                commit,
                &self.seat,
                &self.notes,
                &self.weighed.evidence,
                self.observed.as_deref(),
            ),
        }
    }
}

/// The failure of a command, with the files that this worktree has and the command's checkout lacked.
/// Any other failure stays as it is.
pub fn with_missing_files(failure: Failure, project: &Project) -> Failure {
    let Some(failed) = failure.cause::<proof::Failed>() else {
        return failure;
    };
    let settings = project.settings().unwrap_or_default();
    let is_needless = |file: &str| {
        let path = std::path::Path::new(file);
        file.split('/').any(|name| CACHES.contains(&name))
            || settings.accept_copy().iter().any(|copied| path.starts_with(copied))
    };
    let mut failed = failed.clone();
    // These lists only add to an error, so they are left out if they cannot be read.
    failed.uncommitted = project.repo.uncommitted_files().unwrap_or_default();
    failed.ignored = project.repo.ignored_files().unwrap_or_default();
    failed.ignored.retain(|file| !is_needless(file));
    let stack = Stack::at_head(&project.repo).unwrap_or_default();
    let is_installed = |file: &String| {
        stack
            .installs()
            .any(|folder| std::path::Path::new(file).starts_with(folder))
    };
    if settings.detects(Detectable::Setup) {
        failed.ignored.retain(|file| !is_installed(file));
    } else if failed.ignored.iter().any(is_installed) {
        failed.detected_setup = stack.value_of(Detectable::Setup);
    }
    failed.into()
}
