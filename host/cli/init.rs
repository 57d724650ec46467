//! `hookhost init`

use bytesize::ByteSize;
use clap::builder::PossibleValuesParser;
use hookhost_base::disk::{self, first_non_root_writable};
use hookhost_base::limits::{TIMELINE_BYTES, TIMELINE_DAYS};
use hookhost_base::platform;
use hookhost_base::text::{commas, one_line};
use hookhost_checks::doctor::how_to_put_on_path;
use hookhost_checks::validate::registration::{clients_in_use, shortfalls};
use hookhost_clients as clients;
use hookhost_clients::Client;
use hookhost_policy::builtin::PRESETS;
use hookhost_policy::{Policies, Policy, Scope};
use hookhost_repo::Places;
use hookhost_repo::places::{StateHome, USER_STATES};
use hookhost_sandbox::Sandbox;
use hookhost_setup::init::{Origin, Plan, Stored};
use hookhost_setup::managed::Managed;
use hookhost_setup::target::preset_value;
use hookhost_setup::{approve, standby};

use crate::output;
use crate::print::println;
use crate::target::TargetArgs;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    target: TargetArgs,
    /// The preset for a new policy, or several parted by commas [default: default]
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = PossibleValuesParser::new(PRESETS.map(|p| p.0)))]
    preset: Vec<String>,
    /// Block tool calls when hookhost is missing or fails, instead of letting them through
    #[arg(long)]
    fail_closed: bool,
    /// Show the changes, and make none
    #[arg(long)]
    pub dry_run: bool,
}

pub fn run(args: &Args, places: &Places) -> anyhow::Result<()> {
    let plan = Plan::new(&args.target.choice()?, &args.preset, args.fail_closed, places)?;
    if args.dry_run {
        show_changes(&plan, places);
        return Ok(());
    }
    save(&plan, args, places)?;
    if let Some(managed) = &plan.target.managed {
        return tell_administrator(managed, places);
    }
    compile(&plan.policy, places);
    let mut in_effect = Policies::load(places, None);
    if let Some(adopted) = approve::adopt(&mut in_effect, places) {
        approve::approve(&adopted, places)?;
    }
    if plan.target.scope == Scope::Project {
        say_what_git_can_reach(plan.target.client(), places);
    }
    show_stored(&plan.prepare_store(&in_effect, places), plan.policy.scope, places);
    in_effect
        .require_sound()
        .unwrap_or_else(|problem| output::warn(format!("a policy is broken: {problem}")));
    in_effect.unused_config().iter().for_each(output::warn);
    if plan.target.is_for_claude_code() && !plan.target.is_plugin() {
        name_other_agents(places);
    }
    warn_of_gaps(&plan, &in_effect, places);
    output::pending(&in_effect, places);
    if args.fail_closed && plan.target.has_handwritten_gate() {
        output::warn(format!(
            "--fail-closed does not change the hookhost entry that was written by hand in {}; remove that, and run this again",
            places.show(&plan.target.settings)
        ));
    }
    warn_of_clients_left_behind(plan.target.client(), &in_effect, places);
    Ok(())
}

fn show_changes(plan: &Plan, places: &Places) {
    for edit in [&plan.policy_file, &plan.settings].into_iter().chain(&plan.standby) {
        output::diff(&places.show(&edit.source.path), &edit.source.text, &edit.text);
    }
    println!("Nothing was changed.");
}

fn save(plan: &Plan, args: &Args, places: &Places) -> anyhow::Result<()> {
    let (Plan { target, presets, events, .. }, preset) = (plan, commas(&plan.presets));
    let (policy_name, settings_name) = (places.show(&target.policy), places.show(&target.settings));
    plan.policy_file.save()?;
    match plan.origin {
        Origin::New => println!("Wrote {policy_name}, with the preset `{preset}`."),
        Origin::Restored => println!("Wrote {policy_name} again, as you last approved it."),
        Origin::Fallback => println!("{policy_name} now holds in every project."),
        Origin::Kept => println!("Kept {policy_name} as it is."),
    }
    if plan.origin == Origin::Kept && !args.preset.is_empty() {
        output::warn(format!(
            "--preset is for a new policy; set `preset = {}` in {policy_name}",
            preset_value(presets)
        ));
    }
    if plan.settings.changes_the_file() {
        plan.settings.save()?;
        println!(
            "Registered hookhost in {settings_name} for {}.",
            if events.is_empty() { "no event".into() } else { one_line(&commas(events)) }
        );
    } else {
        println!("{settings_name} needs no change.");
    }
    target.finish(places)?;
    if let Some(edit) = plan.standby.first().filter(|edit| edit.changes_the_file()) {
        let reach = match target.is_for_claude_code() {
            _ if !standby::is_out_of_reach(target.client(), places) => "",
            true => ", which stays out of git and serves every worktree",
            false => ", which acts only in repositories where you have run this",
        };
        println!("Registered it in {} too{reach}.", places.show(&edit.source.path));
    }
    Ok(())
}

/// Says how to cover every checkout, unless a registration already lies outside the checkouts.
fn say_what_git_can_reach(client: &Client, places: &Places) {
    if clients::files_in_checkouts(client, places).is_none() {
        return;
    }
    let threats = match standby::is_out_of_reach(client, places) {
        true => "`git clean -x` or `git stash -a`",
        false => "A stash, a switch of branch or a new worktree",
    };
    println!(
        "{threats} can still leave a checkout with no registration. The agent must ask before it removes one.\nTo be covered everywhere, whoever runs git: `{} --user`.",
        client.init_command()
    );
}

fn tell_administrator(managed: &Managed, places: &Places) -> anyhow::Result<()> {
    let (binary, deployed) = (managed.binary()?, platform::managed_settings_folder());
    if let Some(staged) = &managed.staged_in {
        println!(
            "\nCopy all that is in {} to {}, owned by root.",
            places.show(staged),
            deployed.display()
        );
    }
    println!(
        "Every machine needs hookhost at {}: without it, the client blocks each tool call.",
        places.show(&binary)
    );
    if let Some(step) = first_non_root_writable(&binary) {
        output::warn(format!(
            "a user who can write {} can replace hookhost; install it where only root can, and name that with --binary",
            step.display()
        ));
    }
    Ok(())
}

fn compile(policy: &Policy, places: &Places) {
    let sandbox = Sandbox::detached(places);
    for guest in policy.guests_in_use() {
        if let Err(failure) =
            output::spinning(&format!("Compiling {}", guest.name), || sandbox.compile(guest))
        {
            output::warn(format!("the guest `{}` cannot be used: {failure}", guest.name));
        }
    }
}

fn show_stored(stored: &Stored, scope: Scope, places: &Places) {
    let place = if scope == Scope::Project {
        places.show(&places.state())
    } else {
        match Places::find(None).state_home {
            StateHome::Checkout => "each project's .claude-state".into(),
            _ => places.show(&places.claude.join(USER_STATES).join("PROJECT")),
        }
    };
    println!("\nStored in {place}/logs, readable only by you and ignored by git:");
    stored.by_guests.iter().for_each(|data| println!("  - {data}"));
    println!("  - what the hooks decided, without commands or your messages, up to 10 MiB per log");
    println!("\nStored in {}, readable only by you:", places.show(&places.approvals()));
    println!("  - the calls that were stopped, with secrets redacted, and what you have allowed");
    if stored.snapshots {
        println!("\nStored in {}, readable only by you:", places.show(&places.snapshots()));
        println!(
            "  - checkpoints of your work, secrets included, for {TIMELINE_DAYS} days of use and up to {}",
            ByteSize(TIMELINE_BYTES)
        );
        println!("    `hookhost undo` restores from them, and `hookhost undo clear` deletes them.");
        println!("    To take none, put `disable = [\"undo\"]` in the policy.");
    }
}

fn name_other_agents(places: &Places) {
    let others = clients::others_installed(places)
        .filter(|client| client.registered_events(places).is_empty());
    let commands: Vec<String> = others.map(Client::init_command).collect();
    if !commands.is_empty() {
        println!("\nYou seem to have other agents too. To give them the same policy, run:");
        commands.iter().for_each(|command| println!("  {command}"));
    }
}

/// Warns of each other client whose registration lacks what the policies now need. Those files are
/// not changed unasked, since Codex skips a changed entry until it is trusted again.
pub fn warn_of_clients_left_behind(updated: &Client, policies: &Policies, places: &Places) {
    let others = clients_in_use(places).into_iter().filter(|(one, _)| one.name != updated.name);
    for (client, registered) in others {
        for problem in shortfalls(client, &registered, policies) {
            output::warn(format!("{}: {}; {}", client.name, problem.message, problem.fix));
        }
    }
}

pub fn warn_unless_on_path() {
    if disk::find_program("hookhost").is_none() {
        output::warn(format!(
            "hookhost is not on PATH, so the client will not find it; {}",
            how_to_put_on_path()
        ));
    }
}

fn warn_of_gaps(plan: &Plan, in_effect: &Policies, places: &Places) {
    warn_unless_on_path();
    if plan.origin == Origin::Kept && plan.policy.hooks.is_empty() {
        output::warn(format!(
            "{} runs no hook; to get the guards, set `preset = \"default\"` there and run this again",
            places.show(&plan.target.policy)
        ));
    }
    output::obstacles(&plan.gaps(places));
    if plan.awaits_trust(places) && in_effect.pending().is_none() {
        output::warn(
            "some of the policy's hooks await approval; review them with `hookhost trust`",
        );
    }
}
