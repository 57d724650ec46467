//! `hookhost explain`

use std::collections::HashSet;
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{anyhow, bail};
use hookhost_base::limits::PAYLOAD_BYTES;
use hookhost_base::text::{closest, commas, one_line, printable};
use hookhost_clients as clients;
use hookhost_clients::claude::samples;
use hookhost_dispatch as dispatch;
use hookhost_dispatch::Report;
use hookhost_event::{Effect, Event, Kind, Payload};
use hookhost_policy::edit::toml_value;
use hookhost_policy::{Guest, Place, Policies, Policy, Scope};
use hookhost_repo::Places;
use hookhost_sandbox::{Facts, Sandbox};
use hookhost_setup::approve;
use hookhost_store::logs::Logs;
use serde_json::{Value, json};

use crate::call_text;
use crate::output::{self, Format};
use crate::print::println;

#[derive(clap::Args)]
pub struct Args {
    /// A shell command, in quotes. It is not run. Without one, a payload is read from stdin
    #[arg(value_name = "COMMAND")]
    command: Option<String>,
    /// Use this policy alone
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// The agent that the payload is from [default: the one that it seems to be from]
    #[arg(long, value_name = "NAME", value_parser = clients::names())]
    client: Option<String>,
    /// The event, for a payload that has no `hook_event_name`
    #[arg(long, value_name = "NAME")]
    event: Option<String>,
    /// Also show the call as guests see it: each command that a line would run, and each path
    #[arg(long)]
    call: bool,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(args: &Args, places: &Places) -> anyhow::Result<()> {
    let mut input = Vec::new();
    if args.command.is_none() && !io::stdin().is_terminal() {
        io::stdin().take(PAYLOAD_BYTES + 1).read_to_end(&mut input)?;
    }
    let (client, sent) = clients::read(&input, args.client.as_deref(), args.event.as_deref());
    let mut payload = match &args.command {
        Some(command) => {
            samples::shell_call(command, &std::env::current_dir().unwrap_or(places.start.clone()))
        }
        None if io::stdin().is_terminal() => bail!(
            "give a command, as in `hookhost explain 'git reset --hard'`, or a payload on stdin"
        ),
        None => sent.map_err(|unreadable| anyhow!(unreadable.cause))?,
    };
    let mut policies = Policies::load(places, args.policy.as_deref());
    approve::adopt(&mut policies, places);
    output::pending(&policies, places);
    payload.is_older_shape = false;
    let sandbox = Arc::new(Sandbox::new(places, policies, Logs::kept()));
    let (policies, outcome) =
        (&sandbox.policies, dispatch::explain(&Facts::new(&sandbox, client, payload.clone())));
    let merged = outcome.answer();
    let call = || {
        outcome
            .run
            .describe_call()
            .unwrap_or_else(|failure| json!({"kind": "unreadable", "error": failure.message}))
    };

    if args.format == Format::Json {
        let hooks: Vec<Value> =
            outcome.reports.iter().map(|report| to_json(report, &payload, policies)).collect();
        let (instances, lines_parsed) = outcome.run.instances_and_lines();
        let analyses = outcome.run.analyses().ok();
        let answer = client.protocol.encode(&merged, &payload).stdout;
        let answer =
            answer.map(|answer| serde_json::from_str(&answer).unwrap_or(Value::String(answer)));
        output::json(
            &json!({"event": payload.event, "verdict": merged.verdict_name(), "hooks": hooks, "answer": answer, "call": call(), "lines_parsed": lines_parsed, "analyses": analyses, "instances": instances}),
        );
        return Ok(());
    }
    if args.call {
        call_text::show(&call());
    }
    outcome.reports.iter().for_each(|report| show(report, &payload, policies, places));
    if outcome.reports.is_empty() {
        let meant = closest(&payload.event, Event::names()).filter(|name| *name != payload.event);
        let hint = meant.map(|name| format!(" Did you mean `{name}`?")).unwrap_or_default();
        println!("No hook matches this {}.{hint}", one_line(&payload.event));
    }
    sandbox.logs.take().iter().for_each(|entry| println!("log: {entry}"));
    let verdict = match merged.verdict {
        Some((Kind::Deny, _)) => output::red("deny"),
        Some((kind, _)) => output::yellow(kind),
        None => output::green("no objection") + " (your permission rules decide)",
    };
    println!("\n{} {verdict}", output::bold("Verdict:"));
    // While a change awaits approval, two versions of a hook can raise the same objection.
    let mut shown = HashSet::new();
    for report in &outcome.reports {
        let rules: Vec<_> = report.handled.effects.iter().map(|effect| &effect.rule).collect();
        if shown.insert((report.hook.scope == Scope::Project, &report.hook.name, rules)) {
            show_overrides(report, &sandbox);
        }
    }
    Ok(())
}

fn show(report: &Report, payload: &Payload, policies: &Policies, places: &Places) {
    let hook = &report.hook;
    let mut notes = vec![format!("{} policy", hook.scope.name())];
    notes
        .extend(hook.inherited_from.iter().map(|base| format!("from {}", places.show(&base.path))));
    if hook.is_script() {
        notes.push("script, not sandboxed".into());
    }
    notes.extend(report.because.iter().map(|because| format!("for {because}")));
    if report.skipped.is_none() {
        notes.push(format!("{:.1} ms", report.handled.duration.as_secs_f64() * 1e3));
    }
    println!("{} ({})", output::bold(one_line(&hook.name)), one_line(&notes.join(", ")));

    let mut lines: Vec<String> = report.skipped.iter().map(|skip| skip.in_words().into()).collect();
    lines.extend(report.handled.failure.iter().map(|failure| format!("failed: {failure}")));
    lines.extend(dispatch::effects_of(report, payload).iter().map(Effect::to_string));
    lines.extend(
        report
            .dropped
            .iter()
            .map(|dropped| format!("dropped, as {}: {}", dropped.why, dropped.effect)),
    );
    lines.extend(report.lifted.iter().map(|effect| format!("lifted for this session: {effect}")));
    if lines.is_empty() {
        lines.push("no objection".into());
    }
    if let Some(policy) = policies.holding(hook).filter(|policy| !policy.bases.is_empty()) {
        lines.extend(origins(report, policy, places));
    }
    lines.extend(report.handled.printed.lines().take(20).map(|line| format!("printed: {line}")));
    lines.iter().for_each(|line| println!("  {}", printable(line).replace('\n', "\n  ")));
}

/// Names the file in the `extends` chain that holds each matched rule, or else each config key.
fn origins(report: &Report, policy: &Policy, places: &Places) -> Vec<String> {
    let Some(guest) = report.hook.guest() else { return Vec::new() };
    let of_rule = |rule: &str| {
        Some(format!(
            "rule {rule}: from {}",
            places.show(policy.file_of(&guest.place_of_rule(rule)?))
        ))
    };
    let rules = report.handled.effects.iter().filter_map(|effect| effect.rule.as_deref());
    let of_rules: Vec<String> = rules.filter_map(of_rule).collect();
    if !of_rules.is_empty() {
        return of_rules;
    }
    let of_key = |(key, files): (&str, Vec<&Path>)| {
        format!("config `{key}`: from {}", commas(files.iter().map(|file| places.show(file))))
    };
    policy.origins_of_config(guest).map(of_key).collect()
}

fn to_json(report: &Report, payload: &Payload, policies: &Policies) -> Value {
    let policy = policies.holding(&report.hook).filter(|policy| !policy.bases.is_empty());
    let with_file = |mut json: Value, place: Option<Place>| {
        if let Some((policy, place)) = policy.zip(place) {
            json["file"] = policy.file_of(&place).to_string_lossy().into_owned().into();
        }
        json
    };
    let effect = |effect: &Effect| {
        let rule = report.hook.guest().zip(effect.rule.as_deref());
        let json = json!({"kind": effect.kind.name(), "rule": effect.rule, "text": effect.text});
        with_file(json, rule.and_then(|(guest, rule)| guest.place_of_rule(rule)))
    };
    let json = json!({
        "hook": report.hook.name,
        "policy": report.hook.scope.name(),
        "sandboxed": !report.hook.is_script(),
        "outcome": report.outcome(),
        "failure": report.handled.failure.as_ref().map(|failure| &failure.message),
        "duration_ms": report.handled.duration.as_micros() as f64 / 1e3,
        "effects": dispatch::effects_of(report, payload).iter().map(effect).collect::<Vec<_>>(),
        "dropped": report.dropped.iter().map(|dropped| effect(&dropped.effect)).collect::<Vec<_>>(),
    });
    with_file(json, Some(report.hook.place("")))
}

/// Lists accumulate along `extends`, so shortening a list removes no entry of a base policy.
fn show_inherited_entries(wanted: &Value, guest: &Guest, policy: &Policy, places: &Places) {
    let length = |list: Option<&Value>| list.and_then(Value::as_array).map(Vec::len);
    for (key, mut files) in policy.origins_of_config(guest) {
        let lengths = length(wanted.get(key)).zip(length(guest.config.get(key)));
        files.retain(|file| *file != policy.source.path);
        if lengths.is_some_and(|(wanted, present)| wanted < present) && !files.is_empty() {
            let bases = commas(files.iter().map(|file| places.show(file)));
            println!("  Lists add up, so the rule must also leave `{key}` in {bases}.");
        }
    }
}

/// Shows the config that would make a guard allow the call, as the guard itself reports it.
fn show_overrides(report: &Report, sandbox: &Arc<Sandbox>) {
    let (Sandbox { places, policies, .. }, hook) = (&**sandbox, &report.hook);
    let Some(guest) = hook.guest() else { return };
    let objections = report.handled.effects.iter().filter(|effect| effect.kind.objects());
    let policy_of = |scope| policies.0.iter().find(|policy| policy.scope == scope);
    let is_users = matches!(hook.scope, Scope::User | Scope::Default);
    // The project's exceptions must not be copied into the user's file.
    let users_guest = match policy_of(Scope::User).and_then(|policy| policy.guest(&guest.name)) {
        Some(users) => Arc::clone(users),
        None => Arc::new(Guest::new(&guest.name, guest.code.clone())),
    };
    for rule in objections.filter_map(|effect| effect.rule.as_deref()) {
        let offer = |reach: &str, guest: &Arc<Guest>, file: &Path, head: &str| {
            let keys = sandbox.config_to_allow(guest, rule).ok().flatten();
            let Some(keys) = keys.and_then(|keys| serde_json::from_str::<Value>(&keys).ok()) else {
                return false;
            };
            let how = if guest.config.is_empty() { "put this in" } else { "set these keys in" };
            println!(
                "\nTo allow {rule} {reach}, {how} {}:\n  {head}\n  config = {}",
                places.show(file),
                one_line(&toml_value(&keys).to_string())
            );
            if let Some(policy) = policies.0.iter().find(|policy| policy.source.path == file) {
                show_inherited_entries(&keys, guest, policy, places);
            }
            true
        };
        let table = format!("[guest.{}]", guest.name);
        if let Some(policy) = policy_of(hook.scope).filter(|_| !is_users)
            && offer("here", guest, &policy.source.path, &table)
            && hook.scope == Scope::Project
        {
            println!("\nThat holds once you have approved it with `hookhost trust`.");
        }
        if !is_users && (hook.scope == Scope::Given || !hook.is_from_preset) {
            continue;
        }
        // Without `fallback`, a new policy would bring the default preset to every project.
        let is_new = policy_of(Scope::User).is_none();
        let start = if is_new { "version = 1\n  fallback = true\n  " } else { "" };
        let project = toml_value(&places.main_checkout.to_string_lossy().into());
        let exception = one_line(&format!("[project.{project}.guest.{}]", guest.name));
        let here = if is_users { "here" } else { "here, for yourself alone" };
        offer(here, &users_guest, &places.user_policy(), &format!("{start}{exception}"));
        let everywhere = match policies.0.len() {
            1 if is_users => "everywhere",
            _ => "everywhere that has no policy of its own",
        };
        offer(everywhere, &users_guest, &places.user_policy(), &format!("{start}{table}"));
    }
}
