//! Splits a row's work into its tests and the rest, so that a proof can be tried on each without the other.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use super::manifest::{Manifest, package_script};
use super::test_files::{Named, Role, TestFiles};
use crate::base::error::Result;
use crate::base::text;
use crate::config::Settings;
use crate::evidence::proof::Conditions;
use crate::git::trees::{Change, TreePath, Version};
use crate::git::{Oid, Repo};

/// A larger manifest is taken for work, whole.
const MANIFEST_BYTES: u64 = 1 << 20;
/// How many scripts of `package.json` are followed from one proof.
const MOST_PACKAGE_SCRIPTS: usize = 16;

const PLAIN_FILE: u32 = 0o100_644;

type Files = Vec<(TreePath, Option<Version>)>;

#[derive(Debug, Default)]
pub struct Split {
    /// What turns the base's test files into the work's.
    pub new_tests: Files,
    /// What turns the work's test files back into the base's.
    pub old_tests: Files,
    /// Test files that the base has otherwise, and new runner settings.
    pub changed: Vec<String>,
    /// Those of `changed` that are gone, and have not just moved.
    pub deleted: Vec<String>,
    /// Test files that the base lacks.
    pub added: BTreeSet<String>,
    /// The base's settings, if the work changes `accept.setup`, which can make any proof pass.
    old_settings: Option<Settings>,
}

impl Split {
    /// `package_scripts` are the scripts of `package.json` that proofs run.
    pub fn of(repo: &Repo, changes: &[Change], tests: &TestFiles<'_>, package_scripts: &[String]) -> Result<Self> {
        let mut split = Self::default();
        let is_new_test = |change: &&Change| change.old.is_none() && tests.role(&change.path.text()) == Role::Test;
        let added: HashSet<_> = changes
            .iter()
            .filter(is_new_test)
            .filter_map(|change| Some(change.new?.id))
            .collect();
        for change in changes {
            let file = change.path.text();
            match (tests.role(&file), change.old, change.new) {
                (Role::Work, ..) => {
                    // A source file is the row's work in any case, and the tests inside it are still tests.
                    let is_source = file.ends_with(".rs") && !tests.is_test(&file);
                    if tests.rules.has_usual_tests() && (is_source || !tests.is_claimed_as_work(&file)) {
                        split.add_manifest(repo, change, package_scripts)?;
                    }
                    continue;
                }
                (Role::Test, None, _) => _ = split.added.insert(file),
                (_, Some(old), None) if !added.contains(&old.id) => {
                    split.deleted.push(file.clone());
                    split.changed.push(file);
                }
                _ => split.changed.push(file),
            }
            split.new_tests.push((change.path.clone(), change.new));
            split.old_tests.push((change.path.clone(), change.old));
        }
        Ok(split)
    }

    fn add_manifest(&mut self, repo: &Repo, change: &Change, package_scripts: &[String]) -> Result<()> {
        let file = change.path.text();
        let Some(manifest) = Manifest::named(&file) else {
            return Ok(());
        };
        let old_text = read(repo, change.old, &file)?;
        let new_text = read(repo, change.new, &file)?;
        let Some((old_text, new_text)) = old_text.zip(new_text) else {
            return Ok(());
        };
        let with_new_settings = manifest.graft(&old_text, &new_text, package_scripts);
        let with_old_settings = manifest.graft(&new_text, &old_text, package_scripts);
        let write = |text: String| -> Result<_> {
            let id = repo.write_blob(text.as_bytes())?;
            Ok((change.path.clone(), Some(Version { mode: PLAIN_FILE, id })))
        };
        if with_new_settings.is_some() || with_old_settings.is_some() {
            self.changed.push(file);
        }
        self.new_tests.extend(with_new_settings.map(write).transpose()?);
        self.old_tests.extend(with_old_settings.map(write).transpose()?);
        Ok(())
    }

    /// Counts a change of `accept.setup` as a changed test.
    pub fn add_settings(&mut self, old: Option<Settings>, new: Option<Settings>) {
        let old = old.unwrap_or_default();
        if old.accept_setup() != new.unwrap_or_default().accept_setup() {
            self.changed.push("accept.setup".to_owned());
            self.old_settings = Some(old);
        }
    }

    /// The set-up that goes with the old tests.
    pub fn old_setup(&self, in_use: &Conditions) -> Option<Vec<String>> {
        match &self.old_settings {
            Some(old) => old.accept_setup().map(<[String]>::to_vec),
            None => in_use.setup.clone(),
        }
    }

    /// [`Split::old_tests`], but for the added test files, which stay.
    pub fn old_tests_beside_added(&self) -> Files {
        let stays = |path: &TreePath| self.added.contains(&path.text());
        let files = self.old_tests.iter().filter(|(path, _)| !stays(path));
        files.cloned().collect()
    }

    /// Whether a proof names a test file that the base lacks, or a folder of nothing else.
    pub fn is_new_test_named(&self, repo: &Repo, old_tests: Oid, named: &Named) -> Result<bool> {
        for path in named.paths.iter().chain(&named.scripts) {
            let has_new_test = self.added.iter().any(|file| Path::new(file).starts_with(path));
            if has_new_test && !repo.has_path(old_tests, path)? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// A manifest's text. `None` for a link, or a file that is too large.
fn read(repo: &Repo, version: Option<Version>, file: &str) -> Result<Option<String>> {
    let Some(version) = version else {
        return Ok(Manifest::blank(file).map(str::to_owned));
    };
    if !version.is_file() {
        return Ok(None);
    }
    let bytes = repo.blob(version.id, MANIFEST_BYTES)?;
    Ok(bytes.map(|bytes| text::from_bytes(&bytes).into_owned()))
}

/// What a proof names, on its command line and in the scripts of `package.json` that it runs at `commit`.
pub fn named_by(repo: &Repo, commit: Oid, argv: &[String], folder: &str) -> Result<Named> {
    let mut named = Named::of(argv, folder);
    if named.package_scripts.is_empty() {
        return Ok(named);
    }
    let file = format!("{folder}/package.json");
    let package = repo.text_at(commit, file.trim_start_matches('/'), MANIFEST_BYTES)?;
    for at in 0..MOST_PACKAGE_SCRIPTS {
        let script = named.package_scripts.get(at);
        if let Some(line) = script.and_then(|script| package_script(&package, script)) {
            named.add_line(&line, folder);
        }
    }
    Ok(named)
}
