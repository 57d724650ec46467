//! Logged records in OpenTelemetry's file format: one `LogsData` message of OTLP/JSON to a line.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;
use std::sync::Arc;

use chrono::{DateTime, Utc};
use hookhost_base::{MemoryOutput, platform};
use hookhost_policy::Policies;
use hookhost_policy::builtin::SESSION_COSTS;
use hookhost_repo::{GitFolders, Places};
use hookhost_sandbox::Sandbox;
use hookhost_store::logs::Logs;
use hookhost_store::projects::Project;
use serde_json::{Map, Value, json};

use crate::job::Job;
use crate::output;
use crate::print::println;

/// A batch is small enough for the filter to finish within a hook's timeout.
const TEXTS_PER_REDACTION: usize = 200;

/// `records` are in the form of `--all --format json`, and `event_name` names their kind. Returns
/// the projects whose records were withheld, since they could not be redacted.
pub fn print<'a>(
    event_name: &str,
    mut records: Vec<(&'a Project, Value)>,
    here: &Places,
) -> Vec<&'a Project> {
    let mut by_state = BTreeMap::<&Path, (&Project, Vec<&mut Value>)>::new();
    for (project, record) in &mut records {
        by_state.entry(&project.state).or_insert((project, Vec::new())).1.push(record);
    }
    let mut withheld = Vec::new();
    for (project, mut own) in by_state.into_values() {
        let places =
            if project.state == here.state() { here.clone() } else { project.places(here) };
        let (remote, costs) = (remote_of(&places), session_costs(&places));
        for record in &mut own {
            let cost = record["session"].as_str().and_then(|id| costs.get(id)).cloned();
            record["remote"] = json!(remote);
            record.as_object_mut().zip(cost).into_iter().for_each(|(keys, cost)| keys.extend(cost));
        }
        if redact(&mut own, &places).is_none() {
            own.into_iter().for_each(|record| *record = Value::Null);
            withheld.push(project);
        }
    }
    let version = env!("CARGO_PKG_VERSION");
    let resource = attributes([
        ("service.name".into(), &"hookhost".into()),
        ("service.version".into(), &version.into()),
        ("host.name".into(), &platform::host_name().into()),
        ("user.name".into(), &json!(platform::user_name())),
    ]);
    for record in records.iter().filter_map(|(_, record)| record.as_object()) {
        let scope_logs = json!({
            "scope": {"name": "hookhost", "version": version},
            "logRecords": [log_record(event_name, record)],
        });
        let resource_logs =
            json!({"resource": {"attributes": resource}, "scopeLogs": [scope_logs]});
        println!("{}", json!({"resourceLogs": [resource_logs]}));
    }
    withheld
}

/// A user's name is no part of a repository's address, and a query can hold a token.
fn remote_of(places: &Places) -> Option<String> {
    let url = places.repository.as_ref().and(GitFolders::of(&places.main_checkout).remote())?;
    let (scheme, rest) = url.split_at(url.find("://").map_or(0, |end| end + "://".len()));
    let has_a_user = |(user, _): &(&str, &str)| !user.contains(['/', '?', '#']);
    let place = rest.split_once('@').filter(has_a_user).map_or(rest, |(_, place)| place);
    Some(format!("{scheme}{}", place.split(['?', '#']).next()?))
}

/// By session, the keys that say what it has cost so far.
fn session_costs(places: &Places) -> HashMap<String, Map<String, Value>> {
    let [name, arguments @ ..] = SESSION_COSTS.map(String::from);
    let (job, printed) = (Job { name, arguments: arguments.into() }, MemoryOutput::default());
    if let Err(error) = job.run(places, None, Some(Box::new(printed.clone()))) {
        output::warn(format!("the sessions' costs are left out: {error:#}"));
    }
    let stats: Value = serde_json::from_slice(&printed.take()).unwrap_or_default();
    let cost_of = |group: &Value| {
        let keys =
            ["cost_usd", "unpriced_models"].into_iter().filter(|key| group[key] != json!([]));
        let keys = keys.map(|key| (format!("session.{key}"), group[key].clone()));
        Some((group["session"].as_str()?.into(), keys.collect()))
    };
    stats["groups"].as_array().into_iter().flatten().filter_map(cost_of).collect()
}

/// These records leave the machine. A guest names its own rules, and a pattern may be newer than a
/// record, so every text passes the sanitizer once more, with the patterns of its own project.
fn redact(records: &mut [&mut Value], places: &Places) -> Option<()> {
    let mut texts = Vec::new();
    for (key, value) in records.iter_mut().filter_map(|record| record.as_object_mut()).flatten() {
        if !["time", "policy_digest"].contains(&key.as_str()) {
            collect_texts(value, &mut texts);
        }
    }
    let distinct = Vec::from_iter(BTreeSet::from_iter(texts.iter().map(|text| text.to_string())));

    let sandbox = Arc::new(Sandbox::new(places, Policies::load(places, None), Logs::kept()));
    let mut redacted = HashMap::new();
    for batch in distinct.chunks(TEXTS_PER_REDACTION) {
        let mut results: Vec<Option<String>> = batch.iter().cloned().map(Some).collect();
        sandbox.redact_each(results.iter_mut().collect());
        redacted.extend(batch.iter().zip(results));
    }
    for text in texts {
        *text = redacted.get(text)?.clone()?;
    }
    Some(())
}

fn collect_texts<'a>(value: &'a mut Value, texts: &mut Vec<&'a mut String>) {
    match value {
        Value::String(text) => texts.push(text),
        Value::Array(items) => items.iter_mut().for_each(|item| collect_texts(item, texts)),
        Value::Object(keys) => keys.values_mut().for_each(|item| collect_texts(item, texts)),
        _ => {}
    }
}

fn log_record(event_name: &str, record: &Map<String, Value>) -> Value {
    let text = |key: &str| record.get(key).and_then(Value::as_str).unwrap_or_default();
    let time =
        text("time").parse::<DateTime<Utc>>().ok().and_then(|time| time.timestamp_nanos_opt());
    let nanoseconds = time.unwrap_or_default().max(0).to_string();
    let hooks = || record.get("hooks").and_then(Value::as_array).into_iter().flatten();
    let concern = match record.contains_key("overruled") || text("outcome") == "overruled" {
        true => Some("it was denied, and has run all the same".into()),
        false => hooks().find_map(why_unheeded),
    };
    let (severity_number, severity_text) = match text("verdict") {
        _ if hooks().any(|hook| hook["failed"] == true) => (17, "ERROR"),
        _ if concern.is_some() => (13, "WARN"),
        "deny" | "ask" => (13, "WARN"),
        _ => (9, "INFO"),
    };
    let subject = format!("{} {}", text("event"), text("tool"));
    let concern = concern.map(|words: String| format!("; {words}")).unwrap_or_default();
    let named = record.iter().filter_map(|(key, value)| match key.as_str() {
        "time" | "schema_version" => None,
        "session" => Some(("session.id".into(), value)),
        "remote" => Some(("vcs.repository.url.full".into(), value)),
        _ => Some((format!("hookhost.{key}"), value)),
    });
    json!({
        "timeUnixNano": nanoseconds,
        "observedTimeUnixNano": nanoseconds,
        "severityNumber": severity_number,
        "severityText": severity_text,
        "eventName": event_name,
        "body": {"stringValue": format!("{}: {}{concern}", subject.trim_end(), text("verdict"))},
        "attributes": attributes(named),
    })
}

/// Why a hook's say on the event did not count, if it did not.
fn why_unheeded(hook: &Value) -> Option<String> {
    let mut dropped = hook["dropped"].as_array().into_iter().flatten();
    let why = match () {
        () if hook["outcome"] == "untrusted" => "was skipped, since it awaits `hookhost trust`",
        () if hook["approved"].is_array() => "was overruled by the user's approval",
        () if dropped.any(|effect| effect == "deny" || effect == "ask") => "objected in vain",
        () => return None,
    };
    Some(format!("{} {why}", hook["hook"].as_str()?))
}

fn attributes<'a>(pairs: impl IntoIterator<Item = (String, &'a Value)>) -> Value {
    let attribute = |(key, value)| Some(json!({"key": key, "value": any_value(value)?}));
    pairs.into_iter().filter_map(attribute).collect()
}

/// None for null, which OTLP expresses by omitting the attribute.
fn any_value(value: &Value) -> Option<Value> {
    Some(match value {
        Value::Null => return None,
        Value::Bool(flag) => json!({"boolValue": flag}),
        Value::Number(number) => json!({"doubleValue": number.as_f64()}),
        Value::String(text) => json!({"stringValue": text}),
        Value::Array(items) => {
            json!({"arrayValue": {"values": items.iter().filter_map(any_value).collect::<Value>()}})
        }
        Value::Object(keys) => {
            let pairs = keys.iter().map(|(key, value)| (key.clone(), value));
            json!({"kvlistValue": {"values": attributes(pairs)}})
        }
    })
}
