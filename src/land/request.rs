//! What a command asks of the pipeline.

use super::build::Shape;
use crate::base::id::{Nonce, RowId, Seat};
use crate::base::time::Span;
use crate::board::Mode;
use crate::config::Strictness;
use crate::git::Oid;
use crate::plan::Doubt;

#[derive(Clone, Debug)]
pub struct Request {
    pub row: RowId,
    pub seat: Seat,
    pub work: Work,
    /// The claim under which the work was done, since two clones may share a seat's name.
    pub claim: Option<Nonce>,
    /// What was seen, for a `read` or `gate` row.
    pub observed: Option<String>,
    /// Takes the row's proof, paths and allowed doubts as the plan has them now, and not as they were claimed.
    pub proof_changed: bool,
    /// The commit that the work starts from, as a person typed it.
    pub given_base: Option<String>,
    /// The least strictness. The settings can ask for more.
    pub strictness: Strictness,
    /// Doubts to allow beside the row's own.
    pub allow: Vec<Doubt>,
    /// The person who has approved the work, whom the receipt names.
    pub approved_by: Option<String>,
    /// The last commit of the work that they were shown, if that is to be taken as it is.
    pub shown: Option<Oid>,
    /// What the receipt says of an examiner.
    pub examined: Option<String>,
    /// The examiner's tests, which land with the work wherever the row's paths end.
    pub examiners_files: Vec<String>,
    /// Whether a person has let through what the screen leaves to a person.
    pub passes_screen: bool,
    /// Weighs every doubt, and neither records nor moves anything.
    pub dry_run: bool,
    /// For each command. `None` leaves it to the settings.
    pub timeout: Option<Span>,
    pub mode: Mode,
}

/// Where a row's work is.
#[derive(Clone, Debug)]
pub enum Work {
    /// In what this worktree has committed since the row's first claim.
    Head,
    /// On a branch, from which it has yet to be brought to the target.
    Branch(Box<BranchWork>),
    /// On the target already. It was judged elsewhere, so it is proven again but not compared with its base.
    Arrived {
        /// False if only a person says that it is there.
        is_found: bool,
        /// Whether the target has since undone all of it.
        is_reverted: bool,
    },
}

#[derive(Clone, Debug)]
pub struct BranchWork {
    pub name: String,
    pub tip: Oid,
    pub shape: Shape,
    /// Where the branch's own commits begin, if the caller has found that out.
    pub base: Option<Oid>,
    /// The commit from which on only engines have worked. `None` for a seat's branch.
    pub engines_base: Option<Oid>,
    /// The engine's own words, for a pull request.
    pub summary: String,
}

/// What a row in the pipeline is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Waiting,
    Proving,
}

impl Request {
    pub fn new(row: RowId, seat: Seat, work: Work) -> Self {
        Self {
            row,
            seat,
            work,
            claim: None,
            observed: None,
            proof_changed: false,
            given_base: None,
            strictness: Strictness::Off,
            allow: Vec::new(),
            approved_by: None,
            shown: None,
            examined: None,
            examiners_files: Vec::new(),
            passes_screen: false,
            dry_run: false,
            timeout: None,
            mode: Mode::Online,
        }
    }

    pub fn branch(&self) -> Option<&BranchWork> {
        match &self.work {
            Work::Branch(branch) => Some(branch),
            Work::Head | Work::Arrived { .. } => None,
        }
    }
}
