//! `diff`.

use clap::Args;

use crate::base::context::Context;
use crate::base::error::{Exit, Result};
use crate::cli::args::NoRow;
use crate::cli::ui::{Report, Ui};
use crate::ops::diff::{self as ops, Difference};

#[derive(Debug, Args)]
pub struct Diff {
    /// The row
    #[arg(value_name = "ID", allow_hyphen_values = true)]
    first: String,
    /// Options for `git diff`, such as --stat, and paths from the repository's root
    #[arg(value_name = "GIT-ARGS", allow_hyphen_values = true)]
    rest: Vec<String>,
}

impl Diff {
    pub fn run(self, context: &Context, ui: &Ui) -> Result<Exit> {
        let (options, names) = split([vec![self.first], self.rest].concat());
        let (row, paths) = names.split_first().ok_or(NoRow)?;
        let difference = ops::diff(context, row.parse()?)?;
        if ui.is_json() {
            return ui.show(&difference);
        }
        Err(difference.show_in_git(&options, paths))
    }
}

/// The options, and the other words. Git itself would take a path for a commit if only the work has that file.
fn split(words: Vec<String>) -> (Vec<String>, Vec<String>) {
    let (mut options, mut names) = (Vec::new(), Vec::new());
    let mut words = words.into_iter();
    while let Some(word) = words.next() {
        match word.as_str() {
            "--" => names.extend(&mut words),
            // These take the next word as their value. A long option has its value after `=`.
            "-S" | "-G" | "-I" | "-O" | "-l" => options.extend([word].into_iter().chain(words.next())),
            _ if word.starts_with('-') => options.push(word),
            _ => names.push(word),
        }
    }
    (options, names)
}

impl Report for Difference {
    /// Git does that.
    fn render(&self, _: &mut Vec<String>, _: &Ui) {}
}
