//! `mcp`.

use std::path::PathBuf;

use clap::Args;

use crate::base::context::Context;
use crate::base::error::{Exit, Failure, Result};
use crate::base::process::Child;
use crate::cli::ui::Ui;
use crate::project::Project;

/// Installed beside this program.
const SERVER: &str = "git-shadow-mcp";

#[derive(Debug, Args)]
pub struct Mcp {}

impl Mcp {
    /// Becomes the server, and so returns only if that cannot start.
    pub fn run(self, context: &Context, _: &Ui) -> Result<Exit> {
        let this = std::env::current_exe().and_then(|path| path.canonicalize());
        let mut server = Child::new(
            context,
            this.map_or(PathBuf::from(SERVER), |this| this.with_file_name(SERVER)),
        );
        if !context.locator.flags().is_empty() {
            let project = Project::open(context)?;
            server = server.dir(project.repo.root()).arg(project.plan.as_str());
        }
        let failure = Failure::from(server.replace_this_process());
        Err(failure.with_hint(format!(
            "install the package again: {SERVER} belongs beside this program"
        )))
    }
}
