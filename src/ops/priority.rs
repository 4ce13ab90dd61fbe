//! `priority`: ranks a plan among those on this computer.

use serde::Serialize;

use super::board_write::with_writer;
use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::id::{EntityId, Priority};
use crate::board::Mode;
use crate::plan::Plan;
use crate::project::Project;

#[derive(Clone, Copy, Debug)]
pub struct Prioritize {
    pub priority: Priority,
    pub mode: Mode,
}

/// A plan's new rank.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Prioritized {
    /// The plan's id.
    pub entity: EntityId,
    /// Its project's name.
    pub project: String,
    /// From 1, the highest, to 5.
    pub priority: Priority,
    /// False until the remote has confirmed it.
    pub confirmed: bool,
}

pub fn prioritize(context: &Context, Prioritize { priority, mode }: Prioritize) -> Result<Prioritized> {
    let project = Project::open(context)?;
    let name = project.name(Some(&Plan::parse(&project.read()?)));
    let (_, confirmed) = with_writer(&project, mode, |_, writer| {
        Ok(writer.write(&project.plan, priority, context.now())?)
    })?;
    Ok(Prioritized {
        entity: project.entity(),
        project: name,
        priority,
        confirmed,
    })
}
