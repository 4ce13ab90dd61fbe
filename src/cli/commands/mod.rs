//! One file for each command: its arguments, and how its report reads.

mod accept;
mod add;
mod amp;
mod approve;
mod archive;
mod block;
mod browse;
mod cancel;
mod check;
mod completions;
mod config;
mod demo;
mod diff;
mod doctor;
mod draft;
mod edit;
mod eval;
mod goal;
mod graph;
mod hook;
mod hooks;
mod host;
mod import;
mod init;
mod land;
mod learn;
mod lint;
mod list;
mod log;
mod man;
mod mcp;
mod merge_driver;
mod note;
mod priority;
mod renew;
mod reopen;
mod report;
mod r#return;
mod review;
mod run;
mod send_back;
mod show;
mod slots;
mod status;
mod stop;
mod sync;
mod throw;
mod unblock;
mod verify;

use clap::Subcommand;

use super::ui::Ui;
use crate::base::context::Context;
use crate::base::error::{Exit, Result};
use crate::ops::sync::Direction;

#[derive(Debug, Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Run the proofs of completed rows again, on HEAD
    Verify(verify::Verify),
    /// Give the verdict on the current branch, with no plan
    Check(check::Check),
    /// Show everything about one row
    Show(show::Show),
    /// List the rows, one a line
    List(list::List),
    /// Change a row's text, proof, needs, paths, milestone or notes
    Edit(edit::Edit),
    /// Make a completed row pending again
    Reopen(reopen::Reopen),
    /// Park a row that nobody holds until something happens
    Block(block::Block),
    /// Take a row out of the plan, and say why
    Cancel(cancel::Cancel),
    /// Have an agent propose rows for a goal, or proofs for rows, and test them
    Draft(draft::Draft),
    /// Show what the last run did, and what needs you
    Report(report::Report),
    /// Show a row's work, whether under way, waiting or landed
    Diff(diff::Diff),
    /// Land work that waits for you, once it has been proven again
    Approve(approve::Approve),
    /// Send waiting or landed work back to an engine, with a note
    Redo(send_back::Redo),
    /// Drop waiting work, or revert landed work, and say why
    Reject(send_back::Reject),
    /// End one job, or the whole run, and keep the work
    Stop(stop::Stop),
    /// Serve the commands to an agent over MCP, on stdin and stdout
    Mcp(mcp::Mcp),
    /// Answer a hook of Claude Code, Codex or Cursor; `init --agents` sets it up
    Hook(hook::Hook),
    /// Show who is working on what, what is ready, and what needs you
    Status(status::Status),
    /// Claim a ready row and print its packet; `claim` does the same
    #[command(alias = "claim")]
    Throw(throw::Throw),
    /// Print the packet that resumes a claim
    Amp(amp::Amp),
    /// Run a row's proof on a clean checkout, and complete the row if it passes
    Accept(accept::Accept),
    /// Complete the proven rows whose work has been merged into this branch
    Land(land::Land),
    /// Start a new lease on a claim
    Renew(renew::Renew),
    /// Give a claim back
    Return(r#return::Return),
    /// Rank this plan's work among all on the computer
    Priority(priority::Prioritize),
    /// Show the history of claims
    Log(log::Log),
    /// Fetch the remote's claims, then publish those made offline
    Sync(sync::Sync),
    /// Fetch the remote's claims
    Fetch,
    /// Publish the claims made offline
    Push(sync::Push),
    /// Check plans, and say how to fix each finding
    Lint(lint::Lint),
    /// Add a task to the plan, or start a plan with it
    Add(add::Add),
    /// Append a stamped line to the plan's Progress
    Note(note::Note),
    /// Make a blocked row pending again
    Unblock(unblock::Unblock),
    /// Move finished milestones and their receipts out of the plan
    Archive(archive::Archive),
    /// Bring a checklist, or another tracker's tasks, into the plan
    Import(import::Import),
    /// Merge three versions of a plan; git runs this once `init` has set it up
    MergeDriver(merge_driver::MergeDriver),
    /// Have coding agents work through the plan, and merge what passes its tests
    Run(run::Run),
    /// Have a model review a row's changes
    Review(review::Review),
    /// Draw one-line lessons from completed rows
    Learn(learn::Learn),
    /// Compare engines on a row that you hold, in confined copies
    Eval(eval::Eval),
    /// List, probe or call the coding agents on this computer
    Host(host::Host),
    /// Watch the whole loop run on a sample, in a temporary repository
    Demo(demo::Demo),
    /// Set up this clone: an empty plan, hooks, refspec and merge driver
    ///
    /// Running it again changes only what is missing or out of date. It commits nothing, and every other command works without it.
    Init(init::Init),
    /// Install, remove or inspect the pre-commit and pre-push hooks
    ///
    /// Your own hooks keep running. Where hooks are global or belong to a manager, it prints the line to add instead.
    Hooks(hooks::Hooks),
    /// Print the standing instruction that teaches an agent the loop
    Goal(goal::Goal),
    /// Write the board as one self-contained web page, and open it
    Browse(browse::Browse),
    /// Print the rows, with their needs, states and owners, as a graph
    Graph(graph::Graph),
    /// Check the set-up, the remote and the engines, and give each problem its fix
    ///
    /// It changes nothing. Exit 1 means that there is a problem; warnings alone exit 0.
    Doctor(doctor::Doctor),
    /// Show every setting and its value
    Config(config::Config),
    /// Show how the memory and taste slots resolve on this computer
    Slots,
    /// Print the completion script for bash, zsh or fish
    Completions(completions::Completions),
    /// Print the manual page
    Man(man::Man),
}

impl Command {
    pub fn run(self, context: &Context, ui: &Ui) -> Result<Exit> {
        match self {
            Self::Check(command) => command.run(context, ui),
            Self::Verify(command) => command.run(context, ui),
            Self::Show(command) => command.run(context, ui),
            Self::List(command) => command.run(context, ui),
            Self::Edit(command) => command.run(context, ui),
            Self::Reopen(command) => command.run(context, ui),
            Self::Block(command) => command.run(context, ui),
            Self::Cancel(command) => command.run(context, ui),
            Self::Draft(command) => command.run(context, ui),
            Self::Report(command) => command.run(context, ui),
            Self::Diff(command) => command.run(context, ui),
            Self::Approve(command) => command.run(context, ui),
            Self::Redo(command) => command.run(context, ui),
            Self::Reject(command) => command.run(context, ui),
            Self::Stop(command) => command.run(context, ui),
            Self::Mcp(command) => command.run(context, ui),
            Self::Hook(command) => command.run(context, ui),
            Self::Status(command) => command.run(context, ui),
            Self::Throw(command) => command.run(context, ui),
            Self::Amp(command) => command.run(context, ui),
            Self::Accept(command) => command.run(context, ui),
            Self::Land(command) => command.run(context, ui),
            Self::Renew(command) => command.run(context, ui),
            Self::Return(command) => command.run(context, ui),
            Self::Priority(command) => command.run(context, ui),
            Self::Log(command) => command.run(context, ui),
            Self::Sync(command) => sync::run(
                Direction::Both {
                    restore: command.restore,
                },
                context,
                ui,
            ),
            Self::Fetch => sync::run(Direction::Fetch, context, ui),
            Self::Push(command) => command.run(context, ui),
            Self::Lint(command) => command.run(context, ui),
            Self::Add(command) => command.run(context, ui),
            Self::Note(command) => command.run(context, ui),
            Self::Unblock(command) => command.run(context, ui),
            Self::Archive(command) => command.run(context, ui),
            Self::Import(command) => command.run(context, ui),
            Self::MergeDriver(command) => command.run(context, ui),
            Self::Run(command) => command.run(context, ui),
            Self::Review(command) => command.run(context, ui),
            Self::Learn(command) => command.run(context, ui),
            Self::Eval(command) => command.run(context, ui),
            Self::Host(command) => command.run(context, ui),
            Self::Demo(demo) => demo.run(context, ui),
            Self::Init(init) => init.run(context, ui),
            Self::Hooks(hooks) => hooks.run(context, ui),
            Self::Goal(goal) => goal.run(context, ui),
            Self::Browse(browse) => browse.run(context, ui),
            Self::Graph(graph) => graph.run(context, ui),
            Self::Doctor(doctor) => doctor.run(context, ui),
            Self::Config(config) => config.run(context, ui),
            Self::Slots => slots::run(context, ui),
            Self::Completions(completions) => completions.run(ui),
            Self::Man(man) => man.run(ui),
        }
    }
}
