//! `hookhost explain`

use std::collections::HashSet;
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};

use anyhow::{anyhow, bail};
use hookhost_base::limits::PAYLOAD_BYTES;
use hookhost_base::text::{closest, commas, one_line, printable};
use hookhost_clients as clients;
use hookhost_clients::claude::samples;
use hookhost_dispatch as dispatch;
use hookhost_dispatch::Report;
use hookhost_event::{Effect, Event, Kind, Payload};
use hookhost_policy::{Place, Policies, Policy, Scope};
use hookhost_repo::Places;
use hookhost_sandbox::{Facts, Sandbox};
use hookhost_setup::approve;
use serde_json::{Value, json};

use crate::output::{self, Format};
use crate::print::println;
use crate::{call_text, exceptions};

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
    let sandbox = Sandbox::dry(places, policies);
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
            exceptions::show(report, &sandbox);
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
        notes.push(
            if hook.is_sandboxed() { "script, confined" } else { "script, not sandboxed" }.into(),
        );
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
    lines.extend(report.trials().map(|effect| format!("on trial: {effect}")));
    lines.extend(report.handled.asked.notices.iter().map(|notice| format!("notify: {notice}")));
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
        "sandboxed": report.hook.is_sandboxed(),
        "outcome": report.outcome(),
        "failure": report.handled.failure.as_ref().map(|failure| &failure.message),
        "duration_ms": report.handled.duration.as_micros() as f64 / 1e3,
        "effects": dispatch::effects_of(report, payload).iter().map(effect).collect::<Vec<_>>(),
        "trials": report.trials().map(effect).collect::<Vec<_>>(),
        "notices": report.handled.asked.notices,
        "dropped": report.dropped.iter().map(|dropped| effect(&dropped.effect)).collect::<Vec<_>>(),
    });
    with_file(json, Some(report.hook.place("")))
}
