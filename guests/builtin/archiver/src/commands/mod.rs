//! `hookhost archive ...` and `hookhost report`

mod calls;
mod conversation;
mod counts;
mod edits;
mod html;
mod import;
mod list;
mod maintain;
mod markup;
mod output;
mod report;
mod restore;
mod search;
mod show;
mod stats;
mod stores;
mod touched;

use clap::{Parser, Subcommand};
use hookhost_sdk::{Result, cli};
use hookhost_transcript::damage;

use self::output::Output;
pub use self::report::run as report;
use self::stores::Stores;
use crate::store::Store;

/// Search, read and maintain the archived sessions
#[derive(Parser)]
#[command(bin_name = "hookhost archive")]
struct Args {
    #[command(subcommand)]
    command: Command,
    /// Cover every project that hookhost has seen
    // The host handles this flag, and removes it from the arguments.
    #[arg(long, global = true)]
    all: bool,
}

#[derive(Subcommand)]
enum Command {
    /// List sessions and subagents, newest first
    List(list::Args),
    /// Find text in what was said and done
    Search(search::Args),
    /// Print one conversation
    Show(show::Args),
    /// Print each tool call as a line of JSON, oldest session first
    Calls(calls::Args),
    /// Give a session back to its client, so that it can be resumed
    Restore(restore::Args),
    /// Archive the transcripts that the clients already have
    Import(import::Args),
    /// Count sessions, tool calls, tokens and their cost
    Stats(stats::Args),
    /// Check every archive against its hash, and the indexes against the archives
    Verify(Output),
    /// Rebuild the metadata and the indexes from the archives
    Reindex {
        /// Also take archives that no longer match their hash as they now are
        #[arg(long)]
        accept_changes: bool,
        #[command(flatten)]
        output: Output,
    },
    /// Compress and remove the archives that are due
    Prune {
        /// Only list them
        #[arg(long)]
        dry_run: bool,
        #[command(flatten)]
        output: Output,
    },
    /// Remove a session with its subagents, or one subagent
    Remove {
        /// The whole id
        id: String,
        #[command(flatten)]
        output: Output,
    },
    /// Redact the archives and the skills' arguments again, with today's rules
    Resanitize(Output),
}

pub fn run(arguments: &[String]) -> Result<u8> {
    damage::end_command(cli::run("hookhost archive", arguments, |args: Args| {
        let (store, stores) = (&Store::open()?, &Stores::open()?);
        match args.command {
            Command::List(args) => list::run(stores, &args),
            Command::Search(args) => search::run(stores, &args),
            Command::Show(args) => show::run(stores, &args),
            Command::Calls(args) => calls::run(stores, &args),
            Command::Restore(args) => restore::run(stores, &args),
            Command::Import(args) => return import::run(store, &args),
            Command::Stats(args) => stats::run(stores, &args),
            Command::Verify(output) => return maintain::verify(store, &output),
            Command::Reindex { accept_changes, output } => {
                return maintain::reindex(store, accept_changes, &output);
            }
            Command::Prune { dry_run, output } => maintain::prune(store, dry_run, &output),
            Command::Remove { id, output } if stores.are_several() => {
                maintain::remove(stores.enter(list::find(&stores.entries(), &id)?), &id, &output)
            }
            Command::Remove { id, output } => maintain::remove(store, &id, &output),
            Command::Resanitize(output) => maintain::resanitize(store, &output),
        }
        .map(|()| 0)
    }))
}
