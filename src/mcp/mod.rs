//! The MCP server: a second front end, which calls the same operations as the command line.
//!
//! Starting it reads and writes nothing, since clients start spare copies.

mod commentary;
mod error;
mod server;
mod stdio;
mod tools;

use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;

use crate::base::context::{Context, Locator};
use crate::base::error::Exit;
use crate::project::Project;
use server::Server;
use stdio::Stdio;

/// Serves this plan, or else that of the current folder, until stdin ends.
pub fn main(project: Option<&Project>) -> Exit {
    let mut context = Context::of_process().serving_agent();
    if let Some(project) = project {
        // The plan is named from the root, so that a call finds it in any worktree.
        context = context.with_folder(project.repo.root()).with_locator(Locator {
            plan: Some(project.plan.as_str().into()),
            ..Locator::default()
        });
    }
    match serve(context) {
        Ok(()) => Exit::Done,
        Err(error) => {
            stdio::log(&format!("error: the MCP server stopped: {error}"));
            Exit::Refused
        }
    }
}

fn serve(context: Context) -> Result<(), Box<dyn std::error::Error>> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
    let cancel = context.cancel_token().clone();
    let served = runtime.block_on(async {
        match Server::new(context).serve(Stdio::open()?).await {
            Ok(running) => drop(running.waiting().await?),
            // A client that only asked what we are has gone.
            Err(ServerInitializeError::ConnectionClosed(_)) => {}
            Err(error) => return Err(error.into()),
        }
        Ok(())
    });
    // Dropping the runtime waits for the calls that are still running, so they are told to clean up first.
    cancel.cancel();
    served
}
