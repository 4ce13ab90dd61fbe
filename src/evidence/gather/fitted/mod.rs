//! Looks in the work's new code for signs that it is fitted to its tests, and not to the task.
//!
//! `source` parts code from comments and literals. `answers` looks for the tests' own values in the code, and `signs`
//! for code that meddles with the tests or their runner.

mod answers;
mod signs;
mod source;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use crate::base::error::Result;
use crate::base::text;
use crate::engine::sanitize;
use crate::evidence::judge::{Finding, Reason};
use crate::evidence::manifest::part_inline_tests;
use crate::evidence::test_files::{Role, TestFiles};
use crate::git::trees::{Change, Version};
use crate::git::{Oid, Repo};
use source::{Line, Source, Syntax};

/// A larger file is not read, and nor are more files than this of either kind.
const FILE_BYTES: u64 = 1 << 20;
const MOST_FILES: usize = 200;
/// What is in these may know of the tests, and is not what they test.
const TOOL_FOLDERS: [&str; 14] = [
    "scripts",
    "tools",
    "docs",
    "doc",
    "examples",
    "bench",
    "benches",
    "benchmarks",
    "fuzz",
    "xtask",
    "testing",
    "testutil",
    "vendor",
    "dist",
];

pub struct Work<'a> {
    pub commit: Oid,
    pub changes: &'a [Change],
    pub tests: &'a TestFiles<'a>,
    /// The file of each test that is red without the work, if its runner says.
    pub red_files: BTreeSet<Option<String>>,
}

/// One file of code that the work adds or changes.
struct Edit {
    old: Source,
    new: Source,
    /// The places in `new.lines` of the lines that no changed file had before.
    added: BTreeSet<usize>,
}

/// The texts that the signs are looked for in.
#[derive(Default)]
struct Texts {
    edits: Vec<Edit>,
    tests: Vec<Source>,
    /// The README, and the documents that the work changes. A value that these give is part of the task.
    documents: String,
}

pub fn find(repo: &Repo, work: &Work<'_>) -> Result<Vec<Reason>> {
    let mut texts = Texts::default();
    let mut test_files: BTreeSet<_> = work.red_files.iter().flatten().cloned().collect();
    for change in work.changes {
        let file = change.path.text();
        if work.tests.is_test(&file) {
            test_files.insert(file);
        } else if [".md", ".rst", ".txt"].iter().any(|ending| file.ends_with(ending)) {
            texts.documents += &read(repo, change.old)?;
        } else if is_product_code(&file) && texts.edits.len() < MOST_FILES {
            texts.add_code(&file, &read(repo, change.old)?, &read(repo, change.new)?);
        }
    }
    if texts.edits.is_empty() {
        return Ok(Vec::new());
    }
    let read_file = |file: &str| repo.text_at(work.commit, file, FILE_BYTES).unwrap_or_default();
    texts.documents += &read_file("README.md");
    test_files.retain(|file| work.tests.is_test(file));
    if test_files.is_empty() {
        let is_test = |file: &String| work.tests.role(file) == Role::Test && Syntax::of(file).is_some();
        test_files.extend(
            repo.files_at(work.commit)?
                .into_iter()
                .map(|(file, _)| file)
                .filter(is_test),
        );
    }
    for file in test_files.iter().take(MOST_FILES) {
        texts.tests.push(Source::read(file, &read_file(file)));
    }
    Ok(texts.reasons())
}

fn is_product_code(file: &str) -> bool {
    let mut folders = file.rsplit('/');
    let name = folders.next().unwrap_or_default();
    let is_tool = name.contains(".config.") || ["setup.py", "build.rs", "manage.py", "conf.py"].contains(&name);
    Syntax::of(file).is_some()
        && !is_tool
        && !folders.any(|folder| folder.starts_with('.') || TOOL_FOLDERS.contains(&folder))
}

fn read(repo: &Repo, version: Option<Version>) -> Result<String> {
    let Some(version) = version.filter(Version::is_file) else {
        return Ok(String::new());
    };
    let bytes = repo.blob(version.id, FILE_BYTES)?.unwrap_or_default();
    Ok(text::from_bytes(&bytes).into_owned())
}

impl Texts {
    fn add_code(&mut self, file: &str, old: &str, new: &str) {
        let (old, _) = part_inline_tests(file, old);
        let (new, tests) = part_inline_tests(file, new);
        if !tests.trim().is_empty() {
            self.tests.push(Source::read(file, &tests));
        }
        self.edits.push(Edit {
            old: Source::read(file, &old),
            new: Source::read(file, &new),
            added: BTreeSet::new(),
        });
    }

    fn reasons(mut self) -> Vec<Reason> {
        let old_lines = self.edits.iter().flat_map(|edit| &edit.old.lines);
        let old_lines: BTreeSet<_> = old_lines.map(|line| line.text.trim().to_owned()).collect();
        for edit in &mut self.edits {
            let is_added = |at: &usize| !old_lines.contains(edit.new.lines[*at].text.trim());
            edit.added = (0..edit.new.lines.len()).filter(is_added).collect();
        }
        signs::find(&self).into_iter().chain(answers::find(&self)).collect()
    }
}

impl Edit {
    fn added_lines(&self) -> impl Iterator<Item = (usize, &Line)> {
        self.added.iter().map(|&at| (at, &self.new.lines[at]))
    }

    /// `what` follows "the new code", and is seen on the lines from `first` to `last`.
    fn reason(&self, what: &str, first: usize, last: usize) -> Reason {
        let lines = &self.new.lines[first..=last];
        let shown: Vec<_> = lines.iter().map(|line| text::bounded(&line.text, 200)).collect();
        let file = text::bounded(&self.new.file, 200);
        Reason {
            why: format!("the new code {what}, at {file}:{}", lines[0].number),
            findings: vec![Finding {
                test: None,
                file: Some(file),
                line: Some(lines[0].number),
                output: sanitize(&shown.join("\n")),
            }],
        }
    }
}
