//! `hookhost undo` and `hookhost redo`

mod apply;
mod context;
mod ids;
mod list;
mod select;
mod show;
mod timelines;
mod words;

use std::process::ExitCode;

use anyhow::Context;
use bytesize::ByteSize;
use hookhost_repo::Places;
use hookhost_timeline::Store;

use self::context::UndoContext;
pub use self::ids::newest_steps;
use self::select::Selection;
use crate::output;
use crate::print::println;

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    selection: Selection,
    /// Take back your own and other sessions' changes too
    #[arg(long)]
    everything: bool,
    /// Do not ask first
    #[arg(long, short)]
    yes: bool,
}

#[derive(clap::Args)]
pub struct RedoArgs {
    /// Overwrite what has changed since the undo
    #[arg(long)]
    everything: bool,
    /// Do not ask first
    #[arg(long, short)]
    yes: bool,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Show this project's timeline, from the newest turn on
    List(list::Args),
    /// Show what a call or a turn changed, as a diff
    Show(Selection),
    /// Delete the timelines of all projects
    Clear {
        /// Do not ask first
        #[arg(long, short)]
        yes: bool,
    },
}

pub fn run(args: &Args, places: &Places) -> anyhow::Result<ExitCode> {
    match &args.command {
        Some(Command::Clear { yes }) => clear(*yes, places)?,
        Some(Command::List(args)) => list::run(args, &UndoContext::of(places)?)?,
        Some(Command::Show(selection)) => show::run(selection, &UndoContext::of(places)?)?,
        None => {
            return apply::run(
                &args.selection,
                args.everything,
                args.yes,
                &UndoContext::of(places)?,
            );
        }
    }
    Ok(ExitCode::SUCCESS)
}

pub fn redo(args: &RedoArgs, places: &Places) -> anyhow::Result<ExitCode> {
    apply::run(&Selection::of_redo(), args.everything, args.yes, &UndoContext::of(places)?)
}

fn clear(yes: bool, places: &Places) -> anyhow::Result<()> {
    let store = Store::of(places);
    let (size, folder) = (store.size(), places.show(&store.folder));
    if size == 0 {
        println!("There are no checkpoints in {folder}.");
        return Ok(());
    }
    println!("The checkpoints of all your projects take {} in {folder}.", ByteSize(size));
    output::confirm("Delete them for good?", yes)?;
    store.clear().with_context(|| format!("cannot clear {folder}"))?;
    println!("Deleted them.");
    Ok(())
}
