//! `hookhost undo` and `hookhost redo`

mod apply;
mod list;
mod select;
mod show;
mod words;

use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::Context;
use bytesize::ByteSize;
use hookhost_base::Deadline;
use hookhost_policy::Policies;
use hookhost_repo::Places;
use hookhost_sandbox::{Sandbox, may_keep};
use hookhost_store::logs::Logs;
use hookhost_timeline::{self as timeline, Store};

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

/// What each of these commands works with.
struct Setting<'a> {
    places: &'a Places,
    sandbox: Arc<Sandbox>,
    may_keep: Box<dyn Fn(&Path) -> bool + Sync>,
}

pub fn run(args: &Args, places: &Places) -> anyhow::Result<ExitCode> {
    match &args.command {
        Some(Command::Clear { yes }) => clear(*yes, places)?,
        Some(Command::List(args)) => list::run(args, &Setting::of(places)?)?,
        Some(Command::Show(selection)) => show::run(selection, &Setting::of(places)?)?,
        None => {
            return apply::run(&args.selection, args.everything, args.yes, &Setting::of(places)?);
        }
    }
    Ok(ExitCode::SUCCESS)
}

pub fn redo(args: &RedoArgs, places: &Places) -> anyhow::Result<ExitCode> {
    apply::run(&Selection::of_redo(), args.everything, args.yes, &Setting::of(places)?)
}

impl<'a> Setting<'a> {
    fn of(places: &'a Places) -> anyhow::Result<Self> {
        timeline::migrate(&Store::of(places), &places.digest(), &Deadline::default())
            .context("cannot convert the snapshots of release 1.1")?;
        let sandbox = Arc::new(Sandbox::new(places, Policies::load(places, None), Logs::kept()));
        let hooks = sandbox.keeping_hooks();
        // With checkpoints switched off, an undo must still save what it overwrites.
        let (is_off, grants) = (hooks.is_empty(), may_keep(&hooks, places));
        Ok(Self { places, sandbox, may_keep: Box::new(move |file| is_off || grants(file)) })
    }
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
