//! A row as an engine's task: what it is told, and what it may change.

use snafu::Snafu;

use super::Error;
use crate::base::error::{Advice, Advise, Code, Result};
use crate::base::id::{PlanPath, RowId};
use crate::base::text;
use crate::config;
use crate::plan::{Glob, Plan, Proof, Row};
use crate::project::PlanFiles;

#[derive(Clone, Debug)]
pub struct Task {
    pub row: RowId,
    pub text: String,
    pub proof_text: String,
    /// The proof's command, if it is one.
    pub command: Option<Vec<String>>,
    pub plan: PlanPath,
    paths: Vec<Glob>,
}

impl Task {
    pub fn of(row: &Row<'_>, plan: &PlanPath) -> Self {
        let command = if let Some(Proof::Cmd(words)) = row.proof() {
            Some(words)
        } else {
            None
        };
        let (text, proof_text) = (row.text().into_owned(), row.proof_text().into_owned());
        Self {
            row: row.id,
            text,
            proof_text,
            command,
            plan: plan.clone(),
            paths: row.paths(),
        }
    }

    pub fn find(plan: &Plan<'_>, path: &PlanPath, row: RowId) -> Result<Self, Error> {
        plan.row(row)
            .map(|row| Self::of(row, path))
            .ok_or_else(|| Error::NoRow {
                plan: path.clone(),
                row,
            })
    }

    /// The packet was written for an agent that claims and accepts by itself, which this one does not.
    pub fn prompt(&self, packet: &str) -> String {
        let paths = match self.paths.as_slice() {
            [] => format!("- Do not change {}.\n", config::FILE_NAME),
            paths => format!("- Change only files that match: {}\n", text::list(paths, usize::MAX)),
        };
        format!(
            "Do the one task on the RESUME line of this packet, in the current folder, so that its PROOF passes.\n\n\
             {packet}\n\
             These rules replace what the packet says about fetching, committing, accepting and going on:\n\
             - Edit files, and stop when the task is done. The caller commits them and runs the proof.\n\
             - Do not edit {plan} or any other plan. Do not run `git shadow`, commit, push or switch branches.\n\
             - Do the task itself: do not weaken the proof, or a test that it runs.\n\
             {paths}",
            plan = self.plan,
        )
    }

    /// Refuses a change to any of `plans`, or outside the row's paths.
    pub fn check_changes(&self, files: &[String], plans: &PlanFiles) -> Result<()> {
        if let Some(forbidden) = forbidden_change(files, plans, &self.paths) {
            return Err(forbidden.into());
        }
        let is_outside = |file: &&String| !self.paths.is_empty() && !self.paths.iter().any(|glob| glob.matches(file));
        let outside: Vec<_> = files
            .iter()
            .filter(is_outside)
            .map(|file| text::bounded(file, 200))
            .collect();
        if outside.is_empty() {
            Ok(())
        } else {
            Err(Error::OutsidePaths { files: outside }.into())
        }
    }
}

/// What an engine may never change, whatever doubts are allowed.
#[derive(Clone, Debug, Snafu)]
pub enum Forbidden {
    #[snafu(display("the work changes {plan}, which only the proof may do"))]
    Plan { plan: String },
    #[snafu(display("the work changes files outside the row's paths: {}", config::FILE_NAME))]
    Settings,
}

impl Advise for Forbidden {
    fn advice(&self) -> Advice {
        match self {
            Self::Plan { .. } => Code::PlanEdited.advise("undo that change"),
            Self::Settings => Code::OutsidePaths.advise("undo that change"),
        }
    }
}

/// The first rule that an engine breaks by changing `files`, for a row with these `paths`.
pub fn forbidden_change(files: &[String], plans: &PlanFiles, paths: &[Glob]) -> Option<Forbidden> {
    if let Some(plan) = files.iter().find(|file| plans.is_reached_by(file)) {
        let plan = text::bounded(plan, 200);
        return Some(Forbidden::Plan { plan });
    }
    // The settings say how later proofs are run, so only a row whose paths cover them may change them.
    let changes_settings = files.iter().any(|file| file.eq_ignore_ascii_case(config::FILE_NAME));
    let may_change_them = paths.iter().any(|glob| glob.matches(config::FILE_NAME));
    if changes_settings && !may_change_them {
        return Some(Forbidden::Settings);
    }
    None
}
