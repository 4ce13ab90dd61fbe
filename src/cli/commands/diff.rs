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
        // As with git, options may come before the id.
        let mut words = [vec![self.first], self.rest].concat();
        let at = words.iter().position(|word| !word.starts_with('-')).ok_or(NoRow)?;
        let difference = ops::diff(context, words.remove(at).parse()?)?;
        if ui.is_json() {
            return ui.show(&difference);
        }
        Err(difference.show_in_git(&words))
    }
}

impl Report for Difference {
    /// Git does that.
    fn render(&self, _: &mut Vec<String>, _: &Ui) {}
}
