//! What a conversation is told when it would stop with a row in hand.

use crate::base::error::Result;
use crate::base::hint::hint;
use crate::plan::{Plan, State};
use crate::project::Project;
use crate::workspace::seats::{Conversation, Mark, Origin};

/// A conversation gets this once for each claim, so a person can talk to an agent in the middle of a row.
pub fn reminder(project: &Project, conversation: &Conversation) -> Result<Option<String>> {
    let mut lines = Vec::new();
    for origin in Origin::held(&project.repo, |origin| origin.belongs_to(conversation))? {
        if can_go_on(project, &origin)? && Mark::Stopped(conversation, origin.claim).set(&project.repo)? {
            let line = hint![
                format!(
                    "git shadow: you still hold the task {}. If it is done, commit it and accept it: ",
                    origin.row
                ),
                origin.command("amp"),
                " gives the command on its NEXT line. If not, go on, or hand it back with ",
                origin
                    .command("return")
                    .flag("note")
                    .blank("WHAT IS DONE, AND WHAT IS LEFT"),
                ". If you are waiting for the user, say so and stop."
            ];
            lines.push(line.to_string());
        }
    }
    Ok((!lines.is_empty()).then(|| lines.join("\n")))
}

/// False if the plan is broken, or has closed the row. A row that it lacks may be on the claim's own branch.
fn can_go_on(project: &Project, origin: &Origin) -> Result<bool> {
    let text = project.with_plan(origin.plan.clone()).read()?;
    let plan = Plan::parse(&text);
    let is_closed = plan
        .row(origin.row)
        .is_some_and(|row| matches!(row.state, State::Completed | State::Blocked));
    Ok(!is_closed && !plan.is_foreign() && plan.health(project.context().now()).is_clean())
}
