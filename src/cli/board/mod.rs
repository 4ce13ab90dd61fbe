//! Commands that read and write the board.

mod accept;
mod hold;
mod log;
mod status;
mod sync;
mod throw;

use clap::{Args, Subcommand};

use super::ui::Ui;
use crate::board::Mode;
use crate::error::{Exit, Result};
use crate::ops::board::Direction;
use crate::project::Locator;

#[derive(Debug, Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Show who holds what, what is ready, and what to run next
    Status(status::Status),
    /// Claim a ready row and print its packet
    Throw(throw::Throw),
    /// Print the packet that resumes a claim
    Amp(throw::Amp),
    /// Run a row's proof on a clean checkout, and complete the row if it passes
    Accept(accept::Accept),
    /// Complete the proven rows whose work has been merged into this branch
    Land(accept::Land),
    /// Start a new lease on a claim
    Renew(hold::Renew),
    /// Give a claim back
    Return(hold::Return),
    /// Rank this plan's work among all on the computer
    Priority(hold::Prioritize),
    /// Show the history of claims
    Log(log::Log),
    /// Fetch the remote's claims, then publish those made offline
    Sync(sync::Sync),
    /// Fetch the remote's claims
    Fetch,
    /// Publish the claims made offline
    Push(sync::Push),
}

impl Command {
    pub fn run(self, at: &Locator, ui: &Ui) -> Result<Exit> {
        match self {
            Self::Status(command) => command.run(at, ui),
            Self::Throw(command) => command.run(at, ui),
            Self::Amp(command) => command.run(at, ui),
            Self::Accept(command) => command.run(at, ui),
            Self::Land(command) => command.run(at, ui),
            Self::Renew(command) => command.run(at, ui),
            Self::Return(command) => command.run(at, ui),
            Self::Priority(command) => command.run(at, ui),
            Self::Log(command) => command.run(at, ui),
            Self::Sync(command) => sync::run(Direction::Both { restore: command.restore }, at, ui),
            Self::Fetch => sync::run(Direction::Fetch, at, ui),
            Self::Push(command) => command.run(at, ui),
        }
    }
}

#[derive(Debug, Args)]
struct Offline {
    /// Do not ask the remote; what is written stays unconfirmed until the next sync
    #[arg(long)]
    offline: bool,
}

impl Offline {
    fn mode(&self) -> Mode {
        if self.offline { Mode::Offline } else { Mode::Online }
    }
}

/// What follows a result that the remote has yet to confirm.
fn unconfirmed(confirmed: bool, ui: &Ui) -> String {
    if confirmed { String::new() } else { ui.spell(" (unconfirmed until `git shadow sync`)") }
}
