//! `hookhost guest list`

use std::sync::Arc;

use hookhost_base::text::one_line;
use hookhost_policy::trust::Trust;
use hookhost_policy::{Code, Hook, Policies};
use hookhost_repo::Places;
use hookhost_sandbox::Sandbox;
use serde_json::{Value, json};

use crate::output::{self, Format};
use crate::print::println;

#[derive(clap::Args)]
pub struct Args {
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(args: &Args, places: &Places) -> anyhow::Result<()> {
    let (policies, trust) = (Policies::as_written(places), Trust::of(places));
    policies.require_sound()?;
    let mut listed = Vec::new();
    for (policy, guest) in
        policies.sound().flat_map(|p| p.guests_in_use().map(move |guest| (p, guest)))
    {
        let runs_it = |hook: &&Arc<Hook>| hook.runs_guest(&guest.name);
        let hooks: Vec<_> = policy.hooks_and_commands().filter(runs_it).collect();
        let is_trusted = hooks.iter().all(|hook| trust.permits(hook));
        let digest = Sandbox::detached(places).sha256(guest).map_err(|failure| failure.message);
        let (source, is_pinned) = match &guest.code {
            Code::Builtin(_) => (None, true),
            Code::File { path, pin } => (Some(places.show(path)), pin.is_some()),
        };
        if args.format == Format::Json {
            let keys: Value = hooks.iter().map(|hook| hook.to_keys()).collect();
            listed.push(json!({
                "name": guest.name, "policy": policy.scope.name(), "source": source, "pinned": is_pinned,
                "sha256": digest.as_ref().ok(), "problem": digest.as_ref().err(), "trusted": is_trusted, "hooks": keys,
            }));
            continue;
        }
        let notes = [
            Some(source.unwrap_or("built in".into())),
            Some(format!("{} policy", policy.scope.name())),
            (!is_pinned).then(|| "not pinned".into()),
            (!is_trusted).then(|| "awaits `hookhost trust`".into()),
            hooks.is_empty().then(|| "no hook of its own".into()),
            digest.err(),
        ];
        println!(
            "{} ({})",
            output::bold(&guest.name),
            one_line(&hookhost_base::text::commas(notes.into_iter().flatten()))
        );
        hooks.iter().for_each(|hook| output::rights(hook, places));
    }
    if args.format == Format::Json {
        output::json(&listed.into());
    } else if policies.sound().all(|policy| policy.guests_in_use().next().is_none()) {
        println!("No policy here uses a guest.");
    }
    Ok(())
}
