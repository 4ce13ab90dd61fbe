//! How a project is installed and tested, as its committed files say.
//!
//! [`detect`] is pure. Each ecosystem is one entry of [`ECOSYSTEMS`]: a function that looks at one folder.

mod cargo;
mod files;
mod go;
mod javascript;
mod python;
mod settings;
#[cfg(test)]
mod tests;

use crate::base::error::Result;
use crate::base::text;
use crate::git::{Oid, Repo};
pub use files::Files;
use files::Folder;
pub use python::ENVIRONMENT as PYTHON_ENVIRONMENT;

/// Says what package a folder holds. It is also given the packages of its ecosystem in the folders above.
type Ecosystem = fn(&Folder<'_>, &[&Package]) -> Option<Package>;

const ECOSYSTEMS: [(Language, Ecosystem); 4] = [
    (Language::Python, python::detect),
    (Language::JavaScript, javascript::detect),
    (Language::Rust, cargo::detect),
    (Language::Go, go::detect),
];

/// How far below the root a package may lie.
const DEEPEST: usize = 3;
/// Folders whose manifests describe something other than the project.
const NOT_THE_PROJECT: &str = "bench benches benchmark benchmarks demo demos doc docs e2e example examples fixtures \
    fuzz node_modules playground sample samples site spec template templates test testdata tests third_party vendor \
    website";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Python,
    JavaScript,
    Rust,
    Go,
}

/// A program and its arguments.
pub type Command = Vec<String>;

/// What one tool installs and tests: a lone package, or a whole workspace. Paths are from the repository's root.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Package {
    pub tool: &'static str,
    /// Empty for the root.
    pub folder: String,
    /// The file that gave the tool away.
    pub marker: String,
    /// Commands to run one after another, in `folder`.
    setup: Vec<Command>,
    /// Each with the folder in which it runs.
    suites: Vec<(String, Command)>,
    /// The files that the set-up is known to read.
    pub inputs: Vec<String>,
    /// Whether the set-up also builds or copies sources, and so may read any file.
    pub reads_sources: bool,
    /// Committed or not.
    pub locks: Vec<String>,
    /// The folders that the set-up fills.
    pub installs: Vec<String>,
    /// The folders in which the tool builds, and which it keeps current by itself.
    pub builds: Vec<String>,
    /// Dependencies that are folders outside the repository, as the manifests spell them.
    pub outside: Vec<String>,
}

/// Every package of one commit, the outer ones first.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Stack {
    packages: Vec<(Language, Package)>,
}

pub fn detect(files: &Files) -> Stack {
    let mut stack = Stack::default();
    for folder in files.folders_with_manifests().filter(may_hold_package) {
        for (language, ecosystem) in ECOSYSTEMS {
            let above: Vec<_> = stack.of(language).filter(|outer| folder.is_in(&outer.folder)).collect();
            let Some(package) = ecosystem(&folder, &above) else {
                continue;
            };
            // A stray manifest far from the root must not stop every proof with a set-up that fails.
            let is_locked = package.locks.iter().any(|lock| files.has(lock));
            if package.folder.is_empty() || is_locked || !package.suites.is_empty() {
                stack.packages.push((language, package));
            }
        }
    }
    stack
}

fn may_hold_package(folder: &Folder<'_>) -> bool {
    let is_other =
        |name: &str| name.starts_with(['.', '_', '-']) || NOT_THE_PROJECT.split_whitespace().any(|other| other == name);
    let names: Vec<_> = folder.path.split('/').collect();
    names.len() <= DEEPEST && text::is_clean(folder.path) && !names.into_iter().any(is_other)
}

impl Package {
    /// The program that must be installed on the computer.
    pub fn program(&self) -> &'static str {
        if self.tool == "pip" { "python3" } else { self.tool }
    }
}

impl Stack {
    pub fn at(repo: &Repo, commit: Oid) -> Result<Self> {
        Ok(detect(&Files::read(repo, &repo.files_at(commit)?)?))
    }

    /// Empty before the first commit.
    pub fn at_head(repo: &Repo) -> Result<Self> {
        match repo.head()?.commit {
            Some(head) => Self::at(repo, head),
            None => Ok(Self::default()),
        }
    }

    pub fn packages(&self) -> impl Iterator<Item = &Package> {
        self.packages.iter().map(|(_, package)| package)
    }

    pub fn of(&self, language: Language) -> impl Iterator<Item = &Package> {
        let found = self.packages.iter().filter(move |(own, _)| *own == language);
        found.map(|(_, package)| package)
    }

    /// One command, to run at the root, that installs every package.
    pub fn setup(&self) -> Option<Command> {
        let installed = self.packages().filter(|package| !package.setup.is_empty());
        in_turn(installed.map(|package| in_folder(&package.folder, &package.setup)))
    }

    /// The commands that test the packages, each to run at the root.
    pub fn suites(&self) -> Vec<Command> {
        let suites = self.packages().flat_map(|package| &package.suites);
        suites
            .map(|(folder, suite)| in_folder(folder, std::slice::from_ref(suite)))
            .collect()
    }

    pub fn locks(&self) -> impl Iterator<Item = &String> {
        self.packages().flat_map(|package| &package.locks)
    }

    pub fn installs(&self) -> impl Iterator<Item = &String> {
        self.packages().flat_map(|package| &package.installs)
    }

    pub fn builds(&self) -> impl Iterator<Item = &String> {
        self.packages().flat_map(|package| &package.builds)
    }

    /// Such as `npm, from package-lock.json`.
    pub fn origin(&self) -> String {
        let origins: Vec<_> = self
            .packages()
            .map(|package| format!("{}, from {}", package.tool, package.marker))
            .collect();
        origins.join("; ")
    }
}

/// One command that runs these in turn, and stops at the first that fails. `None` if there is none.
pub fn in_turn(commands: impl IntoIterator<Item = Command>) -> Option<Command> {
    let mut commands: Vec<_> = commands.into_iter().collect();
    if commands.len() < 2 {
        return commands.pop();
    }
    let line = |command: &Command| match command.as_slice() {
        [sh, flag, script] if sh == "sh" && flag == "-c" => format!("({script})"),
        _ => script_line(command),
    };
    Some(shell(commands.iter().map(line)))
}

fn in_folder(folder: &str, commands: &[Command]) -> Command {
    if let ("", [only]) = (folder, commands) {
        return only.clone();
    }
    let enter = Some(folder).filter(|folder| !folder.is_empty());
    let enter = enter.map(|folder| script_line(&["cd".into(), folder.into()]));
    shell(
        enter
            .into_iter()
            .chain(commands.iter().map(|command| script_line(command))),
    )
}

/// Double quotes where they will do, since people read the script inside single ones.
fn script_line(command: &[String]) -> String {
    let word = |word: &String| match shell_words::quote(word) {
        quoted if quoted == *word || word.contains(['"', '$', '`', '\\']) => quoted.into_owned(),
        _ => format!("\"{word}\""),
    };
    command.iter().map(word).collect::<Vec<_>>().join(" ")
}

fn shell(lines: impl Iterator<Item = String>) -> Command {
    vec!["sh".into(), "-c".into(), lines.collect::<Vec<_>>().join(" && ")]
}

/// A command whose words have no spaces in them.
fn words(line: &str) -> Command {
    line.split_whitespace().map(str::to_owned).collect()
}
