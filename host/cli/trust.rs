//! `hookhost trust`

use std::process::ExitCode;

use serde_json::Value;

use super::output;
use super::print::println;
use crate::places::Places;
use crate::policy::trust::Trust;
use crate::policy::{Code, Hook, Policies, Policy, Scope};
use crate::runners::wasm::Sandbox;
use crate::setup::target::sound;
use crate::store::logs::Logs;
use crate::store::safeguards::Safeguards;
use crate::text::{counted, one_line};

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

pub fn run(args: &Args, places: &Places) -> anyhow::Result<ExitCode> {
    if args.lower {
        return lower(args, places).map(|()| ExitCode::SUCCESS);
    }
    let trust = Trust::of(places);
    if args.revoke {
        println!(
            "{}",
            if trust.revoke()? { "Approval withdrawn." } else { "Nothing was approved here." }
        );
        return Ok(ExitCode::SUCCESS);
    }
    let Some(path) = places.project_policy() else {
        println!("This project has no policy, so there is nothing to approve.");
        return Ok(ExitCode::SUCCESS);
    };
    let policy = sound(Policy::read(&path, Scope::Project, places))?;
    let builtin_commands = policy.builtin_commands();
    let all = policy.hooks_and_commands().map(|hook| &**hook).chain(&builtin_commands);
    let waiting: Vec<&Hook> = all.filter(|hook| !trust.permits(hook)).collect();
    if waiting.is_empty() {
        println!("Nothing in {} awaits approval.", places.show(&path));
        return Ok(ExitCode::SUCCESS);
    }

    println!("{} asks for:", places.show(&path));
    for hook in &waiting {
        output::rights(hook);
        for guest in hook.guests() {
            if let Code::File { path, .. } = &guest.code {
                let digest = guest.sha256(&places.cache)?;
                println!("      code: {} (sha256 {digest})", places.show(path));
            }
            if !guest.config.is_empty() {
                println!(
                    "      config of {}: {}",
                    guest.name,
                    one_line(&Value::from(guest.config.clone()).to_string())
                );
            }
        }
    }
    output::confirm("Approve?", args.yes)?;
    let sandbox = Sandbox::new(places)?;
    for guest in waiting.iter().flat_map(|hook| hook.guests()) {
        output::spinning(&format!("Compiling {}", guest.name), || sandbox.compile(guest))?;
    }
    trust.approve(waiting.iter().copied())?;
    // Now, since the next event may come from another branch.
    Safeguards::learn(&Policies::load(places, None), places, &Logs::Stored(places.state()));
    println!(
        "Approved {}. A change to a hook's rights, config, component or command line needs \
         approval again.",
        counted(waiting.len(), "hook")
    );
    Ok(ExitCode::SUCCESS)
}

fn lower(args: &Args, places: &Places) -> anyhow::Result<()> {
    let policies = Policies::load(places, None);
    policies.require_sound()?;
    anyhow::ensure!(
        !policies.awaiting_trust(&Trust::of(places)).iter().any(|hook| Safeguards::concern(hook)),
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
