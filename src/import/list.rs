//! The tasks of a list or a tracker, whatever its format.

use std::fmt;

use serde::Serialize;
use unicode_normalization::UnicodeNormalization;

use crate::plan::{Glob, State};

/// What a list was read as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(test, schemars(rename = "ListFormat"))]
pub enum Format {
    /// Markdown checkboxes with no labels.
    Checkboxes,
    /// Numbered steps with no checkboxes.
    Steps,
    /// Checkboxes labelled `T001`.
    SpecKit,
    /// Checkboxes labelled `1.` and `1.1`.
    Kiro,
    /// Checkboxes labelled `1.1`.
    Openspec,
    /// Headings such as `Task 1`.
    Superpowers,
    /// What `bd export` writes.
    Beads,
    /// Task Master's `tasks.json`.
    TaskMaster,
    /// A Backlog.md folder, or one of its files.
    Backlog,
    /// What `gh issue list --json` prints.
    Github,
}

impl Format {
    /// Whether its tasks have ids of their own, and may have been written by anyone.
    pub fn is_tracker(self) -> bool {
        matches!(self, Self::Beads | Self::TaskMaster | Self::Backlog | Self::Github)
    }

    /// Whether a tool writes one such list for each feature, with much the same headings in all.
    pub fn is_per_feature(self) -> bool {
        matches!(self, Self::SpecKit | Self::Kiro | Self::Openspec | Self::Superpowers)
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Checkboxes => "a checkbox list",
            Self::Steps => "numbered steps",
            Self::SpecKit => "spec-kit",
            Self::Kiro => "Kiro",
            Self::Openspec => "OpenSpec",
            Self::Superpowers => "Superpowers",
            Self::Beads => "Beads",
            Self::TaskMaster => "Task Master",
            Self::Backlog => "Backlog.md",
            Self::Github => "GitHub",
        })
    }
}

/// What a task waits for besides its sub-tasks and its stated dependencies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, schemars(rename = "ListOrder"))]
pub enum Order {
    /// The task above it, and the milestone above its own
    Listed,
    /// The milestone above its own
    Phases,
    /// Nothing
    None,
}

/// A file to import.
#[derive(Debug)]
pub struct File {
    /// As rows and messages name it.
    pub name: String,
    pub text: String,
}

#[derive(Debug)]
pub struct List {
    pub format: Format,
    /// The order that the format means.
    pub order: Order,
    /// What the whole list is about, if its title or its folder says.
    pub feature: Option<String>,
    pub headings: Vec<String>,
    pub tasks: Vec<Task>,
    /// One sentence for each thing that was left out or changed.
    pub warnings: Vec<String>,
}

#[derive(Debug)]
pub struct Task {
    /// How a message names it: its label, its id or its first words.
    pub name: String,
    pub text: String,
    pub state: State,
    /// What a later import knows it by.
    pub key: String,
    /// Its key in a row that has no `from` field, which takes no account of the list's title.
    pub untitled_key: String,
    /// The file that it is in, where a list has several.
    pub file: Option<String>,
    /// The place in [`List::headings`] of its milestone.
    pub heading: Option<usize>,
    /// Differs between tasks that any heading separates.
    pub section: usize,
    /// The task that it is a part of.
    pub parent: Option<usize>,
    /// The tasks that it is said to depend on.
    pub needs: Vec<usize>,
    /// Whether it may run beside the task above it.
    pub is_parallel: bool,
    pub is_optional: bool,
    pub notes: Vec<Note>,
    pub proof: Option<String>,
    pub paths: Vec<Glob>,
}

impl Task {
    pub fn new(text: &str, state: State) -> Self {
        Self {
            name: String::new(),
            text: text.to_owned(),
            state,
            key: String::new(),
            untitled_key: String::new(),
            file: None,
            heading: None,
            section: 0,
            parent: None,
            needs: Vec::new(),
            is_parallel: false,
            is_optional: false,
            notes: Vec::new(),
            proof: None,
            paths: Vec::new(),
        }
    }
}

#[derive(Debug)]
pub enum Note {
    /// `depth` counts from 0.
    Line {
        depth: usize,
        text: String,
    },
    Code(String),
}

impl Note {
    pub fn line(depth: usize, text: impl Into<String>) -> Self {
        let text = text.into();
        Self::Line { depth, text }
    }

    pub fn text(&self) -> &str {
        match self {
            Self::Line { text, .. } | Self::Code(text) => text,
        }
    }
}

/// A key made of these parts, however their accents are composed. Plans store keys, so this never changes.
pub fn key_of(parts: &[&str]) -> String {
    let joined: String = parts.join("\0").nfc().collect();
    blake3::hash(joined.as_bytes()).to_hex()[..10].to_owned()
}
