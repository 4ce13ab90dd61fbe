//! `mcp`.

use clap::Args;

use crate::base::context::Context;
use crate::base::error::{Exit, Result};
use crate::cli::ui::Ui;
use crate::project::Project;

#[derive(Debug, Args)]
pub struct Mcp {}

impl Mcp {
    pub fn run(self, context: &Context, _: &Ui) -> Result<Exit> {
        let is_aimed = !context.locator.flags().is_empty();
        let project = is_aimed.then(|| Project::open(context)).transpose()?;
        Ok(crate::mcp::main(project.as_ref()))
    }
}
