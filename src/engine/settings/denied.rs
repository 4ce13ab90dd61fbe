//! The files that deny rules keep from an engine, whatever the syntax of the rules was.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::base::fs;
use crate::plan::Glob;

/// Each entry is a folder, and a glob of paths below it.
#[derive(Clone, Debug, Default)]
pub struct DeniedReads(BTreeSet<(PathBuf, String)>);

impl DeniedReads {
    pub(super) fn add(&mut self, folder: &Path, glob: &str) {
        self.0.insert((folder.to_owned(), glob.to_owned()));
    }

    /// Whether a rule covers this absolute path.
    pub fn covers(&self, path: &Path) -> bool {
        self.0.iter().any(|(folder, glob)| {
            let Ok(below) = path.strip_prefix(folder) else {
                return false;
            };
            // A rule that matches a folder covers all that is in it.
            let matches = |glob: Glob| below.ancestors().any(|part| glob.matches(&part.to_string_lossy()));
            widened(glob).is_none_or(matches)
        })
    }

    /// Each rule as an absolute path, which may have wildcards.
    pub(in crate::engine) fn patterns(&self) -> impl Iterator<Item = String> {
        self.0
            .iter()
            .map(|(folder, glob)| folder.join(glob).to_string_lossy().into_owned())
    }

    /// The rules inside `dir`, and the files there that a rule from outside it covers.
    pub(in crate::engine) fn patterns_touching(&self, dir: &Path) -> impl Iterator<Item = String> {
        let is_inside = |(folder, glob): &(PathBuf, String)| folder.join(glob).starts_with(dir);
        let (inside, outside) = self.0.iter().cloned().partition(is_inside);
        let mut patterns: Vec<_> = Self(inside).patterns().collect();
        let covered = Self(outside).found_in(dir);
        patterns.extend(covered.iter().map(|path| path.to_string_lossy().into_owned()));
        patterns.into_iter()
    }

    /// The denied paths that exist: all in `dir`, and elsewhere those that a rule names outright.
    pub(in crate::engine) fn existing(&self, dir: &Path) -> Vec<PathBuf> {
        let named = self
            .0
            .iter()
            .map(|(folder, glob)| folder.join(glob.trim_end_matches("/**")));
        let mut paths: Vec<_> = named.filter(|path| path.exists() && !dir.starts_with(path)).collect();
        paths.extend(self.found_in(dir));
        paths
    }

    fn found_in(&self, dir: &Path) -> Vec<PathBuf> {
        let mut found = Vec::new();
        let mut folders = Vec::from_iter((!self.0.is_empty()).then(|| dir.to_owned()));
        while let Some(folder) = folders.pop() {
            for entry in fs::entries(&folder).filter(|entry| entry.file_name() != ".git") {
                if self.covers(&entry.path()) {
                    found.push(entry.path());
                } else if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    folders.push(entry.path());
                }
            }
        }
        found
    }
}

/// The rule as a glob of ours that matches at least what it does, or `None` if it is taken to cover its whole folder. In a rule a backslash
/// makes the next character literal, and in our globs it separates names, so the pair becomes `?`.
fn widened(rule: &str) -> Option<Glob> {
    let mut glob = String::new();
    let mut chars = rule.chars();
    while let Some(c) = chars.next() {
        let is_escape = c == '\\' && chars.next().is_some();
        glob.push(if is_escape { '?' } else { c });
    }
    if glob.matches('{').count() != glob.matches('}').count() {
        glob = glob.replace(['{', '}'], "?");
    }
    glob.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_covers_its_files_however_it_is_spelled() {
        for (rule, denied) in [
            ("**/.env", "web/.env"),
            ("keys/", "keys/a/b.pem"),
            ("**/*.{pem,key}", "a/b.key"),
            (r"app/\[id\]/secret", "app/[id]/secret"),
            (r"my\ keys/**", "my keys/one"),
            ("odd{name", "odd{name"),
        ] {
            let mut rules = DeniedReads::default();
            rules.add(Path::new("/repo"), rule);
            assert!(rules.covers(&Path::new("/repo").join(denied)), "{rule}");
            assert!(!rules.covers(Path::new("/repo/src/main.rs")), "{rule}");
        }
    }
}
