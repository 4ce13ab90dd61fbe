//! The MCP server: a second front end, which calls the same operations as the command line.
//!
//! It is a program of its own, `git-shadow-mcp`, so that its async runtime costs the other commands nothing.
//! `git shadow mcp` becomes that program. Starting it reads and writes nothing, since clients start spare copies.

mod commentary;
mod error;
mod server;
mod stdio;
mod tools;

use std::process::ExitCode;

use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;

use crate::base::context::{Context, Locator};
use server::Server;
use stdio::Stdio;

/// Serves the repository of the current folder until stdin ends. The one argument, if any, is the plan's path.
pub fn main() -> ExitCode {
    let plan = std::env::args_os().nth(1).map(Into::into);
    let context = Context::of_process().serving_agent().with_locator(Locator {
        plan,
        ..Locator::default()
    });
    match serve(context) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            stdio::log(&format!("error: the MCP server stopped: {error}"));
            ExitCode::FAILURE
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
