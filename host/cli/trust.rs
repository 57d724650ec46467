//! `hookhost trust`

use std::collections::BTreeMap;

use hookhost_base::text::{capitalised, counted, one_line, printable};
use hookhost_policy::folders::AddedFolders;
use hookhost_policy::trust::Trust;
use hookhost_policy::{
    Change, Code, Guest, Hook, Policies, Policy, Proposal, approved, branch_choice,
};
use hookhost_repo::Places;
use hookhost_sandbox::Sandbox;
use hookhost_setup::approve;
use hookhost_setup::target::sound;
use hookhost_store::logs::Logs;
use hookhost_store::safeguards::Safeguards;
use serde_json::Value;

use crate::output;
use crate::print::println;

#[derive(clap::Args)]
pub struct Args {
    /// Approve without asking
    #[arg(long, short)]
    yes: bool,
    /// Withdraw all approvals for this project
    #[arg(long, conflicts_with = "yes")]
    revoke: bool,
    /// Make the store forget the retention and the patterns that today's policies do not give it
    #[arg(long, conflicts_with = "revoke")]
    lower: bool,
}

pub fn run(args: &Args, places: &Places) -> anyhow::Result<()> {
    if args.lower {
        return lower(args, places);
    }
    if args.revoke {
        let had_any = Trust::of(places).revoke()?;
        println!("{}", if had_any { "Approval withdrawn." } else { "Nothing was approved here." });
        return Ok(());
    }
    review(args.yes, places)
}

fn review(yes: bool, places: &Places) -> anyhow::Result<()> {
    let (trust, folders) = (Trust::of(places), AddedFolders::of(places).waiting);
    let mut in_force = Policies::load(places, None);
    approve::adopt(&mut in_force, places);
    let pending = in_force.pending();
    let written = match pending {
        Some(pending) => pending.written.clone(),
        None => Policy::as_written(places),
    };
    let written = written.map(sound).transpose()?;
    let mut builtin_commands: Vec<_> = written.iter().flat_map(Policy::builtin_commands).collect();
    // The approval of a built-in command covers its subcommands.
    builtin_commands.retain(|command| command.name == command.command_word());
    let own = written.iter().flat_map(Policy::hooks_and_commands).map(|hook| &**hook);
    let waiting: Vec<&Hook> = own
        .chain(builtin_commands.iter().map(|hook| &**hook))
        .filter(|hook| !trust.permits(hook))
        .collect();

    let has_question = pending.is_some() || !waiting.is_empty() || !folders.is_empty();
    if has_question {
        pending.iter().for_each(|pending| show_change(pending, places));
        if let Some(policy) = written.as_ref().filter(|_| !waiting.is_empty()) {
            println!("{} asks for:", places.show(&policy.source.path));
            waiting.iter().for_each(|hook| output::rights(hook, places));
            let guests: BTreeMap<_, _> = waiting
                .iter()
                .flat_map(|hook| hook.guests())
                .map(|guest| (&guest.name, guest))
                .collect();
            guests.values().try_for_each(|guest| show_guest(guest, places))?;
        }
        if !folders.is_empty() {
            println!(
                "The project's settings add these folders, in which the agent may then write:"
            );
            folders.iter().for_each(|folder| println!("  {}", one_line(&folder.to_string_lossy())));
        }
        output::confirm("Approve?", yes)?;
    }

    let sandbox = Sandbox::detached(places);
    for guest in waiting.iter().flat_map(|hook| hook.guests()) {
        output::spinning(&format!("Compiling {}", guest.name), || sandbox.compile(guest))?;
    }
    trust.approve(waiting.iter().copied())?;
    Trust::of(places).approve_folders(&folders)?;
    match (&written, in_force.of_project()) {
        (Some(policy), _) if pending.is_some_and(|it| matches!(it.change, Change::Weaker(_))) => {
            approve::approve(policy, places)?;
            branch_choice::choose(policy, places)?;
        }
        // Other branches keep the approved version.
        (Some(policy), _) if branch_choice::is_chosen(policy, places) => {}
        (Some(policy), _) => approve::approve(policy, places)?,
        (None, Some(gone)) => approved::forget(&gone.source.path, places)?,
        (None, None) => {}
    }
    if has_question {
        // Record the safeguards now, since the next event may come from another branch.
        Safeguards::learn(&Policies::load(places, None), places, &Logs::Stored(places.state()));
    }
    match written {
        Some(policy) if !has_question => {
            println!("Nothing in {} awaits approval.", places.show(&policy.source.path));
        }
        None if !has_question => {
            println!("This project has no policy, so there is nothing to approve.")
        }
        _ if waiting.is_empty() => println!("Approved."),
        _ => println!(
            "Approved {}. A change to a hook's rights, config, component or command line needs \
             approval again, unless it only makes a guard or a rule stricter.",
            counted(waiting.len(), "hook")
        ),
    }
    Ok(())
}

/// Diffs each file of the `extends` chain against its approved version, then the components.
fn show_change(pending: &Proposal, places: &Places) {
    if let Some((state, _)) = pending.in_words(places) {
        println!("{}.\n", printable(&capitalised(&state)));
    }
    let [old, new] = [&pending.approved, &pending.written]
        .map(|policy| Vec::from_iter(policy.iter().flat_map(Policy::sources)));
    for index in 0..old.len().max(new.len()) {
        let (old, new) = (old.get(index), new.get(index));
        let name = new.or(old).map(|source| places.show(&source.path)).unwrap_or_default();
        let [old, new] = [old, new].map(|source| source.map_or("", |source| &source.text));
        output::diff(&name, old, new);
    }
    for change in pending.changed_components(places) {
        let [before, now] = change.digests;
        println!("The component of `{}` was sha256 {before}, and is {now}.", change.guest);
    }
}

fn show_guest(guest: &Guest, places: &Places) -> anyhow::Result<()> {
    let name = one_line(&guest.name);
    if let Code::File { path, .. } = &guest.code {
        println!(
            "  code of {name}: {} (sha256 {})",
            places.show(path),
            guest.sha256(&places.cache)?
        );
    }
    if !guest.config.is_empty() {
        println!("  config of {name}:");
    }
    for (key, value) in &guest.config {
        // Each table in a list, such as a rule, gets a line of its own.
        let tables = value.as_array().filter(|items| items.first().is_some_and(Value::is_object));
        for value in tables.map_or(std::slice::from_ref(value), |tables| tables) {
            println!("      {}", one_line(&format!("{key}: {value}")));
        }
    }
    Ok(())
}

fn lower(args: &Args, places: &Places) -> anyhow::Result<()> {
    let policies = Policies::load(places, None);
    policies.require_sound()?;
    anyhow::ensure!(
        policies.pending().is_none()
            && !policies
                .awaiting_trust(&Trust::of(places))
                .iter()
                .any(|hook| hook.guests().any(|guest| Safeguards::concern(guest))),
        "this project's config awaits approval; run `hookhost trust` first"
    );
    let (state, given) = (places.state(), Safeguards::given_by(&policies, places));
    let beyond = Safeguards::stored(&state).unwrap_or_else(|salvaged| salvaged).beyond(&given);
    if beyond.is_empty() {
        println!("The store remembers nothing beyond today's policies.");
        return Ok(());
    }
    println!("Because of other or earlier policies, {}.", beyond.join(", and "));
    output::confirm("End that?", args.yes)?;
    given.replace_stored(&state)?;
    Logs::Stored(state)
        .audit("hookhost", &format!("safeguards lowered; until now, {}", beyond.join(", and ")));
    println!("Today's policies alone now count. Another branch's can raise them again.");
    Ok(())
}
