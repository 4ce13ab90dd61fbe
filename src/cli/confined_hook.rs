//! What git starts in place of the user's hook during a confining operation. It is no command of the user's.

use std::ffi::OsString;
use std::io::Read;

use super::ui::Ui;
use crate::base::context::Context;
use crate::base::error::{Exit, Result};
use crate::git::Repo;
use crate::install::hooks::confined::Call;

/// `words` follow [`crate::git::GUARD_VERB`]: who called the operation, the worktree, the hook, and its arguments.
pub fn run(process: &Context, ui: &Ui, words: &[OsString]) -> Result<Exit> {
    let words: Vec<_> = words.iter().map(|word| word.to_string_lossy().into_owned()).collect();
    let [caller, root, name, args @ ..] = words.as_slice() else {
        return Ok(Exit::Usage);
    };
    let mut stdin = Vec::new();
    if name == "pre-push" && std::io::stdin().read_to_end(&mut stdin).is_err() {
        return Ok(Exit::Refused);
    }
    let call = Call {
        repo: &Repo::at(process, root.as_ref())?,
        context: &if caller == "agent" {
            process.serving_agent()
        } else {
            process.confining()
        },
        name,
        args,
        stdin: &stdin,
    };
    let Some(said) = call.refusal()? else {
        return Ok(Exit::Done);
    };
    ui.relay(format!("{said}\n").as_bytes());
    Ok(Exit::Refused)
}
