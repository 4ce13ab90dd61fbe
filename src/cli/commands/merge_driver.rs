//! `merge-driver`.

use std::path::PathBuf;

use clap::Args;

use crate::base::context::Context;
use crate::base::error::{Exit, Result};
use crate::base::id::PlanPath;
use crate::cli::ui::Ui;
use crate::ops::merge_driver::{self, Merge, Merged};

#[derive(Debug, Args)]
pub struct MergeDriver {
    /// The common ancestor (git's %O)
    base: PathBuf,
    /// Our version, which the result replaces (%A)
    ours: PathBuf,
    /// Their version (%B)
    theirs: PathBuf,
    /// The length of conflict markers (%L)
    #[arg(default_value_t = 7, value_parser = clap::value_parser!(u16).range(1..))]
    marker_size: u16,
    /// The plan's path, for messages (%P)
    #[arg(default_value = PlanPath::FILE_NAME, allow_hyphen_values = true)]
    name: PathBuf,
}

impl MergeDriver {
    pub fn run(self, context: &Context, _ui: &Ui) -> Result<Exit> {
        let request = Merge {
            files: [self.base, self.ours, self.theirs],
            marker: self.marker_size.into(),
            name: self.name.to_string_lossy().into_owned(),
        };
        Ok(match merge_driver::merge(context, request)? {
            Merged::Clean => Exit::Done,
            Merged::Conflicted => Exit::Refused,
        })
    }
}
