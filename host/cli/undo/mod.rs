//! `hookhost undo`

mod choose;
mod list;
mod show;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use bytesize::ByteSize;
use hookhost_base::text::{counted, one_line};
use hookhost_repo::Places;
use hookhost_store::snapshots::{self, Difference, Store};

use crate::output;
use crate::print::println;

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    /// A snapshot, files or folders, or both [default: the newest call that lost something]
    #[arg(value_name = "ID | PATH")]
    targets: Vec<PathBuf>,
    /// Restore your unsaved work as it was at your last prompt
    #[arg(long)]
    turn: bool,
    /// Do not ask first
    #[arg(long, short)]
    yes: bool,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List this project's snapshots, from the newest on
    List(list::Args),
    /// Show what restoring a snapshot would change, as a diff
    Show {
        /// As for `hookhost undo`
        #[arg(value_name = "ID | PATH")]
        targets: Vec<PathBuf>,
        /// The snapshot of your last prompt
        #[arg(long)]
        turn: bool,
    },
    /// Delete all snapshots, of every project
    Clear {
        /// Do not ask first
        #[arg(long, short)]
        yes: bool,
    },
}

pub fn run(args: &Args, places: &Places) -> anyhow::Result<ExitCode> {
    let (targets, is_json) = match &args.command {
        Some(Command::Show { targets, .. }) => (targets, false),
        Some(Command::List(list)) => (&args.targets, list.format == output::Format::Json),
        Some(Command::Clear { .. }) | None => (&args.targets, false),
    };
    let store = choose::earlier_store(targets, places).unwrap_or_else(|| Store::of(places));
    if !is_json && targets.is_empty() && !matches!(args.command, Some(Command::Clear { .. })) {
        choose::mention_earlier_snapshots(places);
    }
    match &args.command {
        Some(Command::List(args)) => list::run(args, &store, places),
        Some(Command::Show { targets, turn }) => {
            if let Some(plan) = choose::plan(&store, targets, *turn, places)? {
                show::heading(&plan, places);
                show::differences(&plan, &store, places);
            }
        }
        Some(Command::Clear { yes }) => clear(&store, *yes, places)?,
        None => return restore(args, &store, places),
    }
    Ok(ExitCode::SUCCESS)
}

fn restore(args: &Args, store: &Store, places: &Places) -> anyhow::Result<ExitCode> {
    let Some(plan) = choose::plan(store, &args.targets, args.turn, places)? else {
        return Ok(ExitCode::SUCCESS);
    };
    show::heading(&plan, places);
    for (file, difference) in &plan.files {
        let action = match difference {
            Difference::Missing => "bring back",
            Difference::Content => "overwrite ",
            Difference::Mode => "set mode  ",
        };
        println!("  {action}  {}", places.show(&file.path));
    }
    show::references(&plan);
    if plan.files.is_empty() && plan.repositories.is_empty() {
        return Ok(output::exit_code(plan.blocked.is_empty()));
    }
    output::confirm("Restore these?", args.yes)?;

    let restored = snapshots::restore(store, &plan)?;
    for (path, why) in &restored.failed {
        output::warn(format!("{} was not restored: {}", places.show(path), one_line(why)));
    }
    let references = match restored.references {
        0 => String::new(),
        count => format!(" and {}", counted(count, "reference")),
    };
    println!("Restored {}{references}.", counted(restored.files, "file"));
    if let Some(id) = restored.undo_id {
        println!("What was overwritten is saved: `hookhost undo {id}` brings it back.");
    }
    Ok(output::exit_code(restored.failed.is_empty() && plan.blocked.is_empty()))
}

fn clear(store: &Store, yes: bool, places: &Places) -> anyhow::Result<()> {
    let (size, folder) = (store.size(), places.show(&store.folder));
    if size == 0 {
        println!("There are no snapshots in {folder}.");
        return Ok(());
    }
    println!("The snapshots of all your projects take {} in {folder}.", ByteSize(size));
    output::confirm("Delete them for good?", yes)?;
    store.clear().with_context(|| format!("cannot clear {folder}"))?;
    println!("Deleted them.");
    Ok(())
}
