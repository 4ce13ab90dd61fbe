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

use clap::{Args, Subcommand};

use super::ui::Ui;
use crate::base::context::Context;
use crate::base::error::{Exit, Result};

/// Declares each command once: its help, the word that names it, and the type that has its arguments and runs it.
macro_rules! commands {
    ($($(#[$help:meta])* $word:literal => $variant:ident($arguments:ty),)+) => {
        #[derive(Debug, Subcommand)]
        #[command(defer = true)]
        pub enum Command {
            $($(#[$help])* #[command(name = $word)] $variant($arguments),)+
        }

        impl Command {
            pub fn run(self, context: &Context, ui: &Ui) -> Result<Exit> {
                match self {
                    $(Self::$variant(command) => command.run(context, ui),)+
                }
            }

            /// The arguments of one command, which cost far less to define than all commands do.
            pub fn arguments_of(word: &str) -> Option<clap::Command> {
                match word {
                    $($word => Some(<$arguments>::augment_args(clap::Command::new($word))),)+
                    _ => None,
                }
            }
        }
    };
}

commands! {
    /// Run the proofs of completed rows again, on HEAD
    "verify" => Verify(verify::Verify),
    /// Give the verdict on the current branch, with no plan
    "check" => Check(check::Check),
    /// Show everything about one row
    "show" => Show(show::Show),
    /// List the rows, one a line
    "list" => List(list::List),
    /// Change a row's text, proof, needs, paths, milestone or notes
    "edit" => Edit(edit::Edit),
    /// Make a completed row pending again
    "reopen" => Reopen(reopen::Reopen),
    /// Park a row that nobody holds until something happens
    "block" => Block(block::Block),
    /// Take a row out of the plan, and say why
    "cancel" => Cancel(cancel::Cancel),
    /// Have an agent propose rows for a goal, or proofs for rows, and test them
    "draft" => Draft(draft::Draft),
    /// Show what the last run did, and what needs you
    "report" => Report(report::Report),
    /// Show a row's work, whether under way, waiting or landed
    "diff" => Diff(diff::Diff),
    /// Land work that waits for you, once it has been proven again
    "approve" => Approve(approve::Approve),
    /// Send waiting or landed work back to an engine, with a note
    "redo" => Redo(send_back::Redo),
    /// Drop waiting work, or revert landed work, and say why
    "reject" => Reject(send_back::Reject),
    /// End one job, or the whole run, and keep the work
    "stop" => Stop(stop::Stop),
    /// Serve the commands to an agent over MCP, on stdin and stdout
    "mcp" => Mcp(mcp::Mcp),
    /// Answer a hook of Claude Code, Codex or Cursor; `init --agents` sets it up
    "hook" => Hook(hook::Hook),
    /// Show who is working on what, what is ready, and what needs you
    "status" => Status(status::Status),
    /// Claim a ready row and print its packet; `claim` does the same
    #[command(alias = "claim")]
    "throw" => Throw(throw::Throw),
    /// Print the packet that resumes a claim
    "amp" => Amp(amp::Amp),
    /// Run a row's proof on a clean checkout, and complete the row if it passes
    "accept" => Accept(accept::Accept),
    /// Complete the proven rows whose work has been merged into this branch
    "land" => Land(land::Land),
    /// Start a new lease on a claim
    "renew" => Renew(renew::Renew),
    /// Give a claim back
    "return" => Return(r#return::Return),
    /// Rank this plan's work among all on the computer
    "priority" => Priority(priority::Prioritize),
    /// Show the history of claims
    "log" => Log(log::Log),
    /// Fetch the remote's claims, then publish those made offline
    "sync" => Sync(sync::Sync),
    /// Fetch the remote's claims
    "fetch" => Fetch(sync::Fetch),
    /// Publish the claims made offline
    "push" => Push(sync::Push),
    /// Check plans, and say how to fix each finding
    "lint" => Lint(lint::Lint),
    /// Add a task to the plan, or start a plan with it
    "add" => Add(add::Add),
    /// Append a stamped line to the plan's Progress
    "note" => Note(note::Note),
    /// Make a blocked row pending again
    "unblock" => Unblock(unblock::Unblock),
    /// Move finished milestones and their receipts out of the plan
    "archive" => Archive(archive::Archive),
    /// Bring a checklist, or another tracker's tasks, into the plan
    "import" => Import(import::Import),
    /// Merge three versions of a plan; git runs this once `init` has set it up
    "merge-driver" => MergeDriver(merge_driver::MergeDriver),
    /// Have coding agents work through the plan, and merge what passes its tests
    "run" => Run(run::Run),
    /// Have a model review a row's changes
    "review" => Review(review::Review),
    /// Draw one-line lessons from completed rows
    "learn" => Learn(learn::Learn),
    /// Compare engines on a row that you hold, in confined copies
    "eval" => Eval(eval::Eval),
    /// List, probe or call the coding agents on this computer
    "host" => Host(host::Host),
    /// Watch the whole loop run on a sample, in a temporary repository
    "demo" => Demo(demo::Demo),
    /// Set up this clone: an empty plan, hooks, refspec and merge driver
    ///
    /// Running it again changes only what is missing or out of date. It commits nothing, and every other command works without it.
    "init" => Init(init::Init),
    /// Install, remove or inspect the pre-commit and pre-push hooks
    ///
    /// Your own hooks keep running. Where hooks are global or belong to a manager, it prints the line to add instead.
    "hooks" => Hooks(hooks::Hooks),
    /// Print the standing instruction that teaches an agent the loop
    "goal" => Goal(goal::Goal),
    /// Write the board as one self-contained web page, and open it
    "browse" => Browse(browse::Browse),
    /// Print the rows, with their needs, states and owners, as a graph
    "graph" => Graph(graph::Graph),
    /// Check the set-up, the remote and the engines, and give each problem its fix
    ///
    /// It changes nothing. Exit 1 means that there is a problem; warnings alone exit 0.
    "doctor" => Doctor(doctor::Doctor),
    /// Show every setting and its value
    "config" => Config(config::Config),
    /// Show how the memory and taste slots resolve on this computer
    "slots" => Slots(slots::Slots),
    /// Print the completion script for bash, zsh or fish
    "completions" => Completions(completions::Completions),
    /// Print the manual page
    "man" => Man(man::Man),
}
