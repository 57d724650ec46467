//! `hookhost validate`

use std::path::PathBuf;
use std::process::ExitCode;

use hookhost_base::Diagnostic;
use hookhost_base::text::{commas, one_line};
use hookhost_checks::validate::clients::Gap;
use hookhost_checks::validate::{self, expanded, review};
use hookhost_clients as clients;
use hookhost_clients::Client;
use hookhost_policy::{Place, Policy, Scope, schema};
use hookhost_repo::Places;
use hookhost_sandbox::Sandbox;
use serde_json::{Value, json};

use crate::output::{self, Format};
use crate::print::{eprintln, println};

#[derive(clap::Args)]
pub struct Args {
    /// [default: your own policy and this project's]
    #[arg(value_name = "POLICY")]
    policies: Vec<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Show all that the hooks lose under this agent [default: those that are set up]
    #[arg(long, value_name = "NAME", value_parser = clients::names())]
    client: Option<String>,
    /// Print the hooks in effect, presets spelled out, as TOML
    #[arg(long)]
    expand: bool,
    /// Print the JSON Schema of a policy, for editors
    #[arg(long, exclusive = true)]
    schema: bool,
}

pub fn run(args: &Args, reserved: &[String], places: &Places) -> anyhow::Result<ExitCode> {
    if args.schema {
        output::json(&schema::policy());
        return Ok(ExitCode::SUCCESS);
    }
    let policies = validate::load(&args.policies, places);
    let sandbox = Sandbox::detached(places);
    let mut problems: Vec<Diagnostic> = output::spinning("Compiling and checking guests", || {
        policies.0.iter().flat_map(|policy| review(policy, places, &sandbox, reserved)).collect()
    });
    problems.extend(policies.unused_config());
    if args.policies.is_empty() {
        problems.extend(validate::pending(places));
    }
    let policies = policies.0;
    let is_valid = !problems.iter().any(Diagnostic::is_error);

    if args.format == Format::Json {
        let problems: Vec<Value> = problems.iter().map(Diagnostic::to_json).collect();
        let of_client =
            |client: &Client| json!({"client": client.name, "gaps": gaps_under(client, &policies)});
        let clients = clients::ALL.map(of_client);
        let policies: Vec<Value> = policies.iter().map(to_json).collect();
        output::json(
            &json!({"valid": is_valid, "problems": problems, "policies": policies, "clients": clients}),
        );
    } else if args.expand && is_valid {
        problems.iter().for_each(|problem| eprintln!("{}\n", problem.render()));
        for policy in &policies {
            println!("# {}\n{}", title(policy, places), expanded(policy)?);
        }
    } else {
        let tally = output::problems(&problems);
        for policy in policies.iter().filter(|_| is_valid) {
            println!("{}", output::bold(title(policy, places)));
            policy.bases.iter().for_each(|base| println!("  extends {}", places.show(&base.path)));
            policy.hooks_and_commands().for_each(|hook| output::rights(hook, places));
            show_origins_of_config(policy, places);
            println!();
        }
        if is_valid {
            show_gaps(args, &policies, places);
        }
        println!(
            "{}: {tally}",
            if is_valid { output::green("valid") } else { output::red("not valid") }
        );
    }
    Ok(output::exit_code(is_valid))
}

fn show_origins_of_config(policy: &Policy, places: &Places) {
    for guest in policy.guests_in_use().filter(|_| !policy.bases.is_empty()) {
        for (key, files) in policy.origins_of_config(guest) {
            let files = commas(files.iter().map(|file| places.show(file)));
            println!("  {}", one_line(&format!("config `{key}` of {}: from {files}", guest.name)));
        }
    }
}

fn gaps_under<'a>(client: &Client, policies: &'a [Policy]) -> Vec<Gap<'a>> {
    validate::clients::gaps(
        client,
        policies.iter().flat_map(|policy| &policy.hooks).map(|hook| &**hook),
    )
}

fn show_gaps(args: &Args, policies: &[Policy], places: &Places) {
    let in_use: Vec<&str> = clients::others_set_up(places)
        .map(|client| client.name)
        .chain(args.client.as_deref())
        .collect();
    for client in clients::ALL.into_iter().filter(|client| in_use.contains(&client.name)) {
        let gaps = gaps_under(client, policies);
        if gaps.is_empty() {
            continue;
        }
        println!("{}", output::bold(format!("Under {}", client.name)));
        for Gap { hook, event, runs, dropped } in gaps {
            let loss = if runs {
                format!("cannot carry {}", commas(dropped))
            } else {
                "never runs".into()
            };
            println!("  {}", one_line(&format!("{hook} on {event}: {loss}")));
        }
        println!();
    }
}

fn title(policy: &Policy, places: &Places) -> String {
    match policy.scope {
        Scope::Default => "There is no policy file, so the default preset applies".into(),
        _ => places.show(&policy.source.path),
    }
}

fn to_json(policy: &Policy) -> Value {
    let hooks = policy.hooks.iter().map(|hook| {
        let mut keys = hook.to_keys();
        keys.insert("name".into(), hook.name.as_str().into());
        keys.insert("may".into(), hook.may.iter().map(|kind| kind.name()).collect());
        keys.insert("sandboxed".into(), hook.is_sandboxed().into());
        if !policy.bases.is_empty() {
            keys.insert("file".into(), file_of(policy, &hook.place("")));
        }
        keys
    });
    let guests = policy.guests_in_use().filter_map(|guest| {
        let config = policy.origins_of_config(guest).map(|(key, files)| {
            (key, files.iter().map(|file| file.to_string_lossy()).collect::<Value>())
        });
        let file = file_of(policy, guest.place.as_ref()?);
        Some(json!({"name": guest.name, "file": file, "config_files": config.collect::<Value>()}))
    });
    json!({
        "file": file_of(policy, &Place::default()),
        "scope": policy.scope.name(),
        "extends": policy.bases.iter().map(|base| base.path.to_string_lossy()).collect::<Value>(),
        "hooks": hooks.collect::<Value>(),
        "guests": guests.collect::<Value>(),
    })
}

fn file_of(policy: &Policy, place: &Place) -> Value {
    (policy.scope != Scope::Default).then(|| policy.file_of(place).to_string_lossy()).into()
}
