//! `hookhost uninstall`

use bytesize::ByteSize;
use hookhost_base::text::{commas, counted};
use hookhost_clients as clients;
use hookhost_repo::Places;
use hookhost_setup::target::{Choice, Target};
use hookhost_setup::uninstall::{self, Caveat};
use hookhost_timeline::Store;

use crate::output;
use crate::print::println;
use crate::target::TargetArgs;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    target: TargetArgs,
    /// Show the changes, and make none
    #[arg(long)]
    pub dry_run: bool,
}

pub fn run(args: &Args, places: &Places) -> anyhow::Result<()> {
    let choice = args.target.choice()?;
    let changed = uninstall::plan(&choice, places)?;
    for settings in &changed {
        let name = places.show(&settings.source.path);
        if args.dry_run {
            output::diff(&name, &settings.source.text, &settings.text);
        } else {
            settings.save()?;
            println!("Removed hookhost from {name}.");
        }
    }
    if changed.is_empty() {
        let target = Target::chosen(&choice, places);
        println!("{} has no entry that `hookhost init` wrote.", places.show(&target.settings));
    }
    if !args.dry_run {
        uninstall::finish(&choice, places)?;
        println!("The policy, and the data in {}, are still there.", places.show(&places.state()));
        mention_snapshots(places);
        if let Some(caveat) = uninstall::caveat(&choice, places) {
            warn_of(caveat, &choice);
        }
        let others: Vec<&str> = clients::others_set_up(places).map(|client| client.name).collect();
        if !others.is_empty() {
            println!(
                "It is still registered with {}; `hookhost uninstall --client NAME` takes it out.",
                commas(others)
            );
        }
    }
    Ok(())
}

fn mention_snapshots(places: &Places) {
    let store = Store::of(places);
    if let size @ 1.. = store.size() {
        output::warn(format!(
            "{} of checkpoints, with raw secrets in them, remain in {}, and expire only while hookhost runs; `hookhost undo clear` deletes them",
            ByteSize(size),
            places.show(&store.folder)
        ));
    }
}

fn warn_of(caveat: Caveat, choice: &Choice) {
    match caveat {
        Caveat::StillRegistered => {
            let client = match choice {
                Choice::Other { client, .. } => format!(" --client {client}"),
                _ => String::new(),
            };
            let (scope, whose) =
                if choice.is_users() { ("", "the project's") } else { (" --user", "your own") };
            output::warn(format!(
                "another settings file, or an entry written by hand, still runs hookhost here; `hookhost uninstall{client}{scope}` removes it from {whose} settings"
            ));
        }
        Caveat::ThroughClaudeCode(client) => output::warn(format!(
            "{client} also runs the hooks in Claude Code's settings, so it may still run hookhost here; `hookhost uninstall` removes it from those"
        )),
        Caveat::ScriptsStop(scripts) => {
            output::warn(format!(
                "the policy's {} will no longer run; `hookhost import` kept .bak files of where they came from",
                counted(scripts, "script")
            ));
        }
    }
}
