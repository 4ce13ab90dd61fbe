//! `run --dry-run`: what a run would take, and why it would leave the rest. It claims nothing and calls no engine.

use std::collections::HashSet;

use serde::Serialize;

use super::choice::{Chooser, title};
use super::claims::Identity;
use super::{Request, open_queue};
use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::id::RowId;
use crate::project::Project;
use crate::run_log::{PassedOver, Records};
use crate::status::Snapshot;

/// What a run would do.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Preview {
    /// The branch that work would land on.
    pub target: String,
    /// The rows that it would take if each of them landed, in an order in which it could.
    pub rows: Vec<Foreseen>,
    /// The other open rows that it is aimed at. A long list is cut short.
    pub passed_over: Vec<PassedOver>,
}

/// A row that a run would take.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Foreseen {
    /// Its id.
    pub row: RowId,
    /// Its text.
    pub text: String,
    /// The rows that must land first.
    pub after: Vec<RowId>,
}

pub fn preview(context: &Context, request: &Request) -> Result<Preview> {
    let project = Project::open(context)?;
    let queue = open_queue(&project, request, &project.settings()?)?;
    let (_, text) = queue.plan(&project)?;
    let snapshot = Snapshot::new(&project, &text);
    let identity = Identity::of(&project, &request.name)?;
    let troubles = Records::of(&project.repo, &project.plan).troubles()?;
    let chooser = Chooser::new(&snapshot, request, &identity, &troubles, queue.destination())?;
    let mut order = chooser.foresee()?;
    order.truncate(request.max_tasks.unwrap_or(usize::MAX));
    let taken: HashSet<_> = order.iter().map(|row| row.id).collect();
    let rows = order.into_iter().map(|row| Foreseen {
        row: row.id,
        text: title(row),
        after: snapshot.plan.waits_for(row),
    });
    Ok(Preview {
        target: queue.target().to_owned(),
        rows: rows.collect(),
        passed_over: chooser.passed_over(&taken)?,
    })
}
