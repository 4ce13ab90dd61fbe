//! How the project is set up and tested, and on request whether that works.

use super::check::Check;
use crate::base::error::Result;
use crate::base::hint::{Command, hint};
use crate::evidence::proof::Provers;
use crate::install::preflight;
use crate::plan::Plan;
use crate::project::Project;
use crate::project::stack::Stack;

pub(super) fn detected(name: &'static str, project: &Project) -> Result<Check> {
    let stack = Stack::at_head(&project.repo)?;
    Ok(Check::ok(name, stack.describe(&project.settings()?)))
}

/// The trial that `run` makes before its first call, on HEAD.
pub(super) fn rehearsed(name: &'static str, project: &Project) -> Result<Vec<Check>> {
    let project = project.within(&project.context().confining());
    let Some(head) = project.repo.head()?.commit else {
        let fix = hint!["commit the project, then run ", Command::new("doctor").flag("project")];
        return Ok(vec![Check::problem(name, "there is no commit to set up", fix)]);
    };
    let text = project.try_read()?.unwrap_or_default();
    let plan = Plan::parse(&text);
    let open: Vec<_> = plan.rows().iter().filter(|row| !row.is_completed()).collect();
    let rehearsed = preflight::rehearse(&project, &Provers::new(&project, 1)?, head, &open)?;

    let mut checks = vec![Check::ok(
        name,
        "the project can be set up, and each proof's program is found",
    )];
    for ran in rehearsed.suites.iter().filter(|ran| ran.passed()) {
        checks.push(Check::ok(
            name,
            format!("`{}` passes, in {:.1}s", ran.command, ran.seconds),
        ));
    }
    let fix = "mend those tests, or set another `accept.suite` in shadow.yaml";
    checks.extend(rehearsed.warnings().map(|warning| Check::warning(name, warning, fix)));
    Ok(checks)
}
