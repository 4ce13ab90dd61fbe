//! `slots`: how the memory and taste slots resolve here.

use serde::Serialize;

use crate::base::context::Context;
use crate::base::error::{Code, Result};
use crate::packet::capability::{Mounts, PackState, Resolution, Slot};
use crate::project::Project;

/// What a packet can point an agent to on this computer.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Slots {
    /// Memory, then taste.
    pub slots: [ResolvedSlot; 2],
    /// The pack of skills.
    pub pack: PackState,
}

/// One slot, and what fills it.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ResolvedSlot {
    /// `memory` or `taste`.
    pub name: &'static str,
    /// The environment variable that sets it.
    pub variable: &'static str,
    #[serde(flatten)]
    pub resolution: Resolution,
}

/// It also works outside a repository.
pub fn slots(context: &Context) -> Result<Slots> {
    let project = match Project::open(context) {
        Err(failure) if failure.code == Code::NoRepository && context.locator.flags().is_empty() => None,
        opened => Some(opened?),
    };
    let mounts = Mounts::here(context, project.as_ref().map(|project| project.repo.root()));
    Ok(Slots {
        slots: Slot::ALL.map(|slot| ResolvedSlot {
            name: slot.name(),
            variable: slot.variable(),
            resolution: mounts.slot(slot),
        }),
        pack: mounts.pack(),
    })
}
