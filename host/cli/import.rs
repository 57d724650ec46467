//! `hookhost import`

use std::path::PathBuf;

use anyhow::bail;
use hookhost_base::text::{commas, counted, one_line};
use hookhost_checks::lint;
use hookhost_clients as clients;
use hookhost_policy::Policies;
use hookhost_repo::Places;
use hookhost_setup::edit::Edit;
use hookhost_setup::import::{Options, Plan};

use crate::output;
use crate::print::println;

#[derive(clap::Args)]
pub struct Args {
    /// Settings files, plugins, skills and agents, or folders of them [default: this project]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Make the changes, and keep a backup of each file
    #[arg(long)]
    pub write: bool,
    /// How long a skill's hooks stay on: to the session's end, as in the client, or the next prompt
    #[arg(long, value_parser = ["session", "prompt"], default_value = "session")]
    scope: String,
}

pub fn run(args: &Args, places: &Places) -> anyhow::Result<()> {
    let (files, problems) = lint::discover(&lint::paths_or_project(&args.paths, places), places);
    if !problems.is_empty() {
        output::problems(&problems);
        bail!("nothing was changed");
    }
    let options = Options {
        include_unloaded: !args.paths.is_empty(),
        whole_session: args.scope == "session",
    };
    let plan = Plan::new(&files, options, places)?;
    show(&plan, places);
    match (plan.moved, args.write) {
        (0, _) => println!("There is nothing to import."),
        (moved, false) => println!(
            "\nThis would move {}. Nothing was changed; to do it, add --write.",
            counted(moved, "hook")
        ),
        (moved, true) => {
            let backups = plan.write(places)?;
            let backups = commas(backups.iter().map(|path| places.show(path)));
            println!("\nMoved {}. To undo it, restore {backups}.", counted(moved, "hook"));
            super::init::warn_unless_on_path();
            let policies = Policies::load(places, None);
            super::init::warn_of_clients_left_behind(clients::DEFAULT, &policies, places);
        }
    }
    Ok(())
}

fn show(plan: &Plan, places: &Places) {
    for Edit { source, text } in &plan.changes {
        let old = if source.path.exists() { source.text.as_str() } else { "" };
        output::diff(&places.show(&source.path), old, text);
    }
    if !plan.left.is_empty() {
        println!("\nThese stay where they are:");
        plan.left.iter().for_each(|line| println!("  {}", one_line(line)));
    }
    plan.notes.iter().for_each(|note| println!("\nNote: {}", one_line(note)));
    if !plan.confinable.is_empty() {
        println!(
            "\nNote: Scripts run with all your rights. These show no sign of needing more than the project: {}. To have the kernel hold one to that, add to its hook:\n  confine = true\n  read = [\"{{project}}/**\"]\n  write = [\"{{project}}/**\"]   # only if it changes files",
            one_line(&commas(&plan.confinable))
        );
    }
}
