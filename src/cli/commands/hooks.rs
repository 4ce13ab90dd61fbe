//! `hooks`.

use clap::{Args, Subcommand};

use super::init::warn_if_not_on_path;
use crate::base::context::Context;
use crate::base::error::{Exit, Result};
use crate::cli::ui::Ui;
use crate::ops::hooks as ops;

#[derive(Debug, Args)]
pub struct Hooks {
    #[command(subcommand)]
    action: Action,
}

#[derive(Clone, Copy, Debug, Subcommand)]
enum Action {
    /// Add both hooks, beside any of your own
    Install,
    /// Remove both hooks, and put your own back byte for byte
    Uninstall,
    /// Say how each hook stands
    Status,
}

impl Hooks {
    pub fn run(&self, context: &Context, ui: &Ui) -> Result<Exit> {
        let action = match self.action {
            Action::Install => ops::Action::Install,
            Action::Uninstall => ops::Action::Uninstall,
            Action::Status => ops::Action::Status,
        };
        let setup = ops::hooks(context, action)?;
        if action == ops::Action::Install {
            warn_if_not_on_path(context);
        }
        ui.show(&setup)
    }
}
