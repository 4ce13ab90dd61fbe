//! Runs a model's commands on a copy of HEAD, inside our sandbox and with no network. Without one, none is run.

use std::collections::HashMap;

use super::proposal::{DraftedRow, ProofVerdict};
use crate::base::error::{Code, Result};
use crate::base::id::RowId;
use crate::config::Settings;
use crate::engine::calls::copy::ConfinedCopy;
use crate::engine::{Backend, Confinement, Network};
use crate::evidence::proof::{Conditions, Outcome, Ran, TrialCopy};
use crate::plan::{self, Proof};
use crate::project::Project;

pub struct Trials<'a> {
    project: &'a Project,
    settings: Settings,
    /// Made for the first command. The error says why none can be run.
    copy: Option<Result<TrialCopy<'a>, String>>,
    results: HashMap<Vec<String>, Ran>,
}

impl<'a> Trials<'a> {
    pub fn new(project: &'a Project) -> Result<Self> {
        Ok(Self {
            project,
            settings: project.settings()?,
            copy: None,
            results: HashMap::new(),
        })
    }

    /// Gives the row its verdict, unless its command is weak already.
    pub fn test(&mut self, row: &mut DraftedRow) -> Result<()> {
        let Some(Proof::Cmd(argv)) = row.proof().and_then(|proof| plan::parse_proof(&proof)) else {
            return Ok(());
        };
        if self.copy.is_none() {
            self.copy = Some(match self.prepare(row.row) {
                Err(failure) if failure.code == Code::Interrupted => return Err(failure),
                made => made.map_err(|failure| failure.message),
            });
        }
        // The row's work may add a script, but installs no program.
        if !argv[0].contains('/') && !self.has_program(&argv[0], row.row) {
            row.mark_weak("its program is not installed");
            return Ok(());
        }
        match &self.copy {
            Some(Ok(copy)) if !self.results.contains_key(&argv) => {
                // A new plan's folder is not in HEAD.
                let _ = std::fs::create_dir_all(copy.root().join(self.project.plan.folder()));
                let ran = copy.prove(row.row, &argv)?;
                copy.checkout().tidy()?;
                self.results.insert(argv.clone(), ran);
            }
            Some(Err(why)) => row.why = Some(why.clone()),
            _ => {}
        }
        if let Some(ran) = self.results.get(&argv) {
            judge(row, ran);
        }
        Ok(())
    }

    fn has_program(&self, name: &str, row: RowId) -> bool {
        match &self.copy {
            Some(Ok(copy)) => copy.find(row, name).is_some(),
            _ => crate::base::process::find(self.project.context(), name).is_some(),
        }
    }

    /// The set-up runs first, as it does before any proof.
    fn prepare(&self, row: RowId) -> Result<TrialCopy<'a>> {
        let context = self.project.context();
        Backend::require(context)?;
        let copy = ConfinedCopy::of_head(self.project)?;
        // Nobody has read these commands yet, so they get no network, whatever the settings say.
        let confinement = Confinement {
            network: Network::Closed,
            ..Confinement::opened_by(context, &self.settings)
        };
        let conditions = Conditions {
            confinement: Some(confinement),
            ..Conditions::of(context, &self.settings)
        };
        let commit = copy.commit;
        let copy = TrialCopy::new(self.project, copy, conditions)?;
        match copy.set_up(row)? {
            Some(failed) => Err(failed.failure(commit).into()),
            None => Ok(copy),
        }
    }
}

/// The command's output is not passed on: the command could read files that the engine may not.
fn judge(row: &mut DraftedRow, ran: &Ran) {
    match &ran.outcome {
        _ if ran.ran_no_test => row.verdict = ProofVerdict::NoTest,
        Outcome::Passed => row.mark_weak("it passes already"),
        Outcome::TimedOut(_) | Outcome::Outgrew | Outcome::NotStarted(_) => {
            row.mark_weak(format!("it {}", ran.outcome))
        }
        Outcome::NotFound | Outcome::Code(_) | Outcome::Signal(_) => row.verdict = ProofVerdict::Fails,
    }
}
