//! One checkout that moves from commit to commit, and keeps its set-up for as long as that is right.

use std::path::PathBuf;

use super::command::Conditions;
use super::install::{Install, is_within};
use super::installed::{Installed, forget_programs};
use crate::base::error::Result;
use crate::git::checkout::{Checkout, JobNumber};
use crate::git::trees::ContentId;
use crate::git::{Oid, Repo};

#[derive(Debug)]
pub struct Prover {
    pub checkout: Checkout,
    pub job: JobNumber,
    /// For the commit that it holds.
    install: Install,
    /// What a set-up for that commit depends on. `None` if one cannot serve twice.
    inputs: Option<String>,
    installed: Option<Installed>,
}

impl Prover {
    /// Makes a prover's checkout exactly `commit`, or makes a new prover.
    pub fn holding(
        prover: Option<Self>,
        repo: &Repo,
        commit: Oid,
        content: ContentId,
        conditions: &Conditions,
    ) -> Result<Self> {
        let conditions = conditions.clone().at(repo, commit)?;
        let mut inputs = conditions.setup_fingerprint();
        // A move empties the submodules, with whatever a set-up built there.
        if inputs.is_none() && !repo.has_path(commit, ".gitmodules")? {
            inputs = Some(format!("{content:?} {:?}", conditions.setup_command()));
        }
        let mut prover = match prover {
            Some(mut prover) => {
                prover
                    .installed
                    .take_if(|installed| !installed.is_for(inputs.as_deref()));
                prover.move_to(repo, commit, &conditions)?;
                prover
            }
            // The number comes first, so that the files are newer than any build by its last holder.
            None => Self {
                job: repo.take_job_number()?,
                checkout: repo.checkout(commit)?,
                install: Install::default(),
                inputs: None,
                installed: None,
            },
        };
        let copy: Vec<_> = conditions.copy.iter().map(String::as_str).collect();
        repo.copy_ignored(&copy, prover.checkout.root())?;
        prover.inputs = inputs;
        prover.install = conditions.install;
        if conditions.confinement.is_none() {
            prover.install.cargo_target = prover.lasting_cargo_target(repo);
        }
        let builds = prover.install.builds.iter();
        let builds = builds.map(|folder| prover.checkout.root().join(folder));
        for target in builds.chain(prover.install.cargo_target.clone()) {
            forget_programs(&target);
        }
        Ok(prover)
    }

    fn move_to(&mut self, repo: &Repo, commit: Oid, conditions: &Conditions) -> Result<()> {
        let keep = conditions.build_folders();
        if let Some(installed) = &self.installed {
            self.checkout.move_to(repo, commit, &keep, &installed.paths)?;
            if installed.is_intact(self.checkout.root()) {
                return Ok(());
            }
            self.installed = None;
        }
        Ok(self.checkout.move_to(repo, commit, &keep, &[])?)
    }

    /// Cargo can run another checkout's binary from a target folder that they share. Someone who keeps one still gets
    /// dependencies that are built once, in a part of it that only this job number uses.
    fn lasting_cargo_target(&self, repo: &Repo) -> Option<PathBuf> {
        let shared = PathBuf::from(repo.context().var_os("CARGO_TARGET_DIR")?);
        let clone = blake3::hash(repo.common_dir().as_os_str().as_encoded_bytes()).to_hex();
        let own = format!("git-shadow/{clone:.12}-{}", self.job.get());
        shared.is_absolute().then(|| shared.join(own))
    }

    /// The conditions, for the commit that it holds.
    pub fn fit(&self, conditions: &Conditions) -> Conditions {
        Conditions {
            install: self.install.clone(),
            ..conditions.clone()
        }
    }

    pub fn is_set_up(&self) -> bool {
        self.installed.is_some()
    }

    /// Remembers what the set-up has just made. One that changed a committed file cannot serve twice.
    pub fn note_set_up(&mut self, conditions: &Conditions) -> Result<()> {
        if conditions.keeps_nothing() || conditions.setup_command().is_none() {
            return Ok(());
        }
        let Some(mut paths) = self.checkout.additions()? else {
            return Ok(());
        };
        let installs = &self.install.installs;
        let apart = [&conditions.build_folders()[..], &conditions.copy, installs].concat();
        // Python trusts a compiled module whose source has the same size and was written in the same second.
        paths.retain(|path| !apart.iter().any(|folder| is_within(path, folder)) && !path.contains("__pycache__"));
        paths.extend_from_slice(installs);
        self.installed = Some(Installed::new(
            self.inputs.clone().unwrap_or_default(),
            self.checkout.root(),
            paths,
        ));
        Ok(())
    }
}
