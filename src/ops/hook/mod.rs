//! `hook`: answers an agent program at the start of a conversation and at a stop. It uses no network.

mod protocol;
mod start;
mod stop;

pub use protocol::{Input, Moment, Reply};

use crate::base::context::Context;
use crate::base::error::Result;
use crate::install::agents;
use crate::project::Project;
use crate::workspace::seats::{Agent, Mark};

#[derive(Debug)]
pub struct Hook {
    pub moment: Moment,
    /// The program whose settings have this hook. `None` takes Cursor's word for it, and else Claude Code.
    pub agent: Option<Agent>,
    pub input: Input,
}

/// `None` lets the agent go on undisturbed.
pub fn hook(context: &Context, Hook { moment, agent, input }: Hook) -> Result<Option<Reply>> {
    let Some(conversation) = input.conversation() else {
        return Ok(None);
    };
    let project = match input.folder() {
        Some(folder) => Project::open(&context.with_folder(folder))?,
        None => Project::open(context)?,
    };
    let caller = if input.is_from_cursor() {
        Agent::Cursor
    } else {
        agent.unwrap_or(Agent::Claude)
    };
    let agent = agent.unwrap_or(caller);
    // Cursor runs Claude Code's hooks beside its own.
    if caller != agent && agents::has_cursor_hooks(project.repo.root()) {
        return Ok(None);
    }
    let greet = || start::greeting(&project, caller, &conversation, &input);
    let text = match moment {
        Moment::Start => greet()?,
        Moment::Stop if input.may_turn_back() => stop::reminder(&project, &conversation)?,
        Moment::Compact => {
            Mark::Compacted(&conversation).set(&project.repo)?;
            None
        }
        Moment::Tool if Mark::Compacted(&conversation).take(&project.repo)? => greet()?,
        Moment::Stop | Moment::Tool => None,
    };
    Ok(text.map(|text| Reply::new(agent, moment, text)))
}
