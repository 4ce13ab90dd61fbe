//! What a first edit fills in: a plan where there is none, and a proof for a task that has none.

use std::cell::OnceCell;

use crate::base::error::Result;
use crate::base::{fault, fs};
use crate::plan::{self, Plan};
use crate::project::Project;
use crate::project::commit_message::CommitMessage;
use crate::project::stack::Stack;

/// [`Project::edit`] for a change that does nothing a second time. Says whether there was no plan.
pub fn edit_or_create(
    project: &Project,
    commit: Option<&CommitMessage>,
    change: impl Fn(&str) -> Result<String>,
) -> Result<bool> {
    let empty = plan::empty(&project.name(None));
    let made = create(project, || change(&empty))?;
    let working = OnceCell::new();
    let edited = project.edit(commit, |text| {
        // HEAD may still have someone else's document, which has been moved away to make room for the plan.
        let working: &String = working.get_or_init(|| text.to_owned());
        let was_moved = !working.starts_with(text.trim_end()) && Plan::parse(text).is_foreign();
        change(if was_moved { &empty } else { text })
    });
    if edited.is_err() && made.is_some() && project.try_read()? == made {
        fs::remove(&project.file())?;
    }
    edited?;
    Ok(made.is_some())
}

/// The project's suite, as the proof of a task that has none. `None` if no suite is known, or if the plan is in a
/// folder, since its proofs run there and the suite runs at the root.
pub fn suite_as_proof(project: &Project) -> Result<Option<String>> {
    let suite = Stack::at_head(&project.repo)?.suite_under(&project.settings()?);
    let suite = suite.filter(|_| project.plan.folder().is_empty());
    let proof = suite.map(|suite| format!("cmd {}", shell_words::join(suite)));
    Ok(proof.filter(|proof| plan::edit::proof_fault(proof).is_none()))
}

/// Writes a first plan and gives its text, unless there is one.
fn create(project: &Project, text: impl Fn() -> Result<String>) -> Result<Option<String>> {
    let _lock = project.lock()?;
    if project.try_read()?.is_some() {
        return Ok(None);
    }
    let text = text()?;
    fs::replace(&project.file(), text.as_bytes())?;
    fault::point("plan-created");
    Ok(Some(text))
}
