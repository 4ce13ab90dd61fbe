//! Commands that read and write the board.

use clap::Subcommand;

use super::ui::Ui;
use crate::error::{Exit, Result};
use crate::project::Locator;

#[derive(Debug, Subcommand)]
pub enum Command {}

impl Command {
    pub fn run(self, _at: &Locator, _ui: &Ui) -> Result<Exit> {
        match self {}
    }
}
