//! Runs a model's commands on a copy of HEAD, inside our sandbox and with no network. Without one, none is run.

use std::collections::HashMap;

use super::proposal::{DraftedRow, ProofVerdict};
use crate::base::error::{Code, Result};
use crate::base::id::RowId;
use crate::config::Settings;
use crate::engine::calls::copy::ConfinedCopy;
use crate::engine::{Backend, Confinement, Network};
use crate::evidence::proof::{self, Conditions, Outcome, Output, Ran, Site, Step};
use crate::plan::{self, Proof};
use crate::project::Project;

pub struct Trials<'a> {
    project: &'a Project,
    settings: Settings,
    /// Made for the first command. The error says why none can be run.
    place: Option<Result<Place, String>>,
    results: HashMap<Vec<String>, Ran>,
}

/// Where commands are tried.
struct Place {
    copy: ConfinedCopy,
    conditions: Conditions,
}

impl<'a> Trials<'a> {
    pub fn new(project: &'a Project) -> Result<Self> {
        Ok(Self {
            project,
            settings: project.settings()?,
            place: None,
            results: HashMap::new(),
        })
    }

    /// Gives the row its verdict, unless its command is weak already.
    pub fn test(&mut self, row: &mut DraftedRow) -> Result<()> {
        let Some(Proof::Cmd(argv)) = row.proof().and_then(|proof| plan::parse_proof(&proof)) else {
            return Ok(());
        };
        if self.place.is_none() {
            self.place = Some(match self.prepare(row.row) {
                Err(failure) if failure.code == Code::Interrupted => return Err(failure),
                made => made.map_err(|failure| failure.message),
            });
        }
        // The row's work may add a script, but installs no program.
        if !argv[0].contains('/') && !self.has_program(&argv[0], row.row) {
            row.mark_weak("its program is not installed");
            return Ok(());
        }
        match &self.place {
            Some(Ok(place)) if !self.results.contains_key(&argv) => {
                let folder = self.project.plan.folder();
                // A new plan's folder is not in HEAD.
                let _ = std::fs::create_dir_all(place.copy.root().join(folder));
                let ran = self.site(place, row.row).run(Step::Proof, &argv, folder)?;
                place.copy.checkout.tidy()?;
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
        match &self.place {
            Some(Ok(place)) => self.site(place, row).find(name, self.project.plan.folder()).is_some(),
            _ => crate::base::process::find(self.project.context(), name).is_some(),
        }
    }

    /// The set-up runs first, as it does before any proof. No ignored file is copied in, since
    /// those hold secrets.
    fn prepare(&self, row: RowId) -> Result<Place> {
        let context = self.project.context();
        Backend::require(context)?;
        let copy = ConfinedCopy::of_head(self.project)?;
        // Nobody has read these commands yet, so they get no network, whatever the settings say.
        let confinement = Confinement {
            network: Network::Closed,
            ..Confinement::opened_by(context, &self.settings)
        };
        let conditions = Conditions {
            confinement: Some(copy.confine(confinement, self.project)),
            ..Conditions::of(context, &self.settings)
        };
        let conditions = conditions.at(&self.project.repo, copy.commit)?;
        let place = Place { copy, conditions };
        if let Some(ran) = proof::set_up(&self.site(&place, row))?.filter(|ran| !ran.passed()) {
            return Err(ran.failure(place.copy.commit).into());
        }
        Ok(place)
    }

    fn site<'s>(&'s self, place: &'s Place, row: RowId) -> Site<'s> {
        Site {
            context: self.project.context(),
            root: place.copy.root(),
            git_dir: self.project.repo.common_dir(),
            conditions: &place.conditions,
            row,
            job: 1,
            output: Output::Hidden,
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
