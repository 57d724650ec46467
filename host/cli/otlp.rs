//! Logged records in OpenTelemetry's file format: one `LogsData` message of OTLP/JSON to a line.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use chrono::{DateTime, Utc};
use hookhost_base::platform;
use hookhost_policy::Policies;
use hookhost_repo::Places;
use hookhost_sandbox::Sandbox;
use hookhost_store::logs::Logs;
use hookhost_store::projects::Project;
use serde_json::{Map, Value, json};

use crate::print::println;

/// A batch is small enough for the filter to finish within a hook's timeout.
const TEXTS_PER_REDACTION: usize = 200;

/// `records` are in the form of `--all --format json`, and `event_name` names their kind. Returns
/// an error message for each project whose records were withheld.
pub fn print(
    event_name: &str,
    mut records: Vec<Value>,
    projects: &[Project],
    here: &Places,
) -> Vec<String> {
    let mut faults = Vec::new();
    let owners: Vec<Value> = records.iter().map(|record| record["project"].clone()).collect();
    for project in projects {
        let name = project.path.to_string_lossy();
        let is_own = |(record, owner)| (owner == &*name).then_some(record);
        let mut own: Vec<&mut Value> = records.iter_mut().zip(&owners).filter_map(is_own).collect();
        let places =
            if project.path == here.main_checkout { here.clone() } else { project.places(here) };
        if redact(&mut own, &places).is_none() {
            own.into_iter().for_each(|record| *record = Value::Null);
            faults.push(format!(
                "nothing was written for {name}, because the sanitizer failed; run `hookhost validate` there to see why"
            ));
        }
    }
    let version = env!("CARGO_PKG_VERSION");
    let resource = attributes([
        ("service.name".into(), &"hookhost".into()),
        ("service.version".into(), &version.into()),
        ("host.name".into(), &platform::host_name().into()),
    ]);
    for record in records.iter().filter_map(Value::as_object) {
        let scope_logs = json!({
            "scope": {"name": "hookhost", "version": version},
            "logRecords": [log_record(event_name, record)],
        });
        let resource_logs =
            json!({"resource": {"attributes": resource}, "scopeLogs": [scope_logs]});
        println!("{}", json!({"resourceLogs": [resource_logs]}));
    }
    faults
}

/// These records leave the machine. A guest names its own rules, and a pattern may be newer than a
/// record, so every text passes the sanitizer once more, with the patterns of its own project.
fn redact(records: &mut [&mut Value], places: &Places) -> Option<()> {
    let mut texts = Vec::new();
    for (key, value) in records.iter_mut().filter_map(|record| record.as_object_mut()).flatten() {
        if key != "time" {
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
    let mut hooks = record.get("hooks").and_then(Value::as_array).into_iter().flatten();
    let (severity_number, severity_text) = match text("verdict") {
        _ if hooks.any(|hook| hook["failed"] == true) => (17, "ERROR"),
        "deny" | "ask" => (13, "WARN"),
        _ => (9, "INFO"),
    };
    let subject = format!("{} {}", text("event"), text("tool"));
    let named = record.iter().filter_map(|(key, value)| match key.as_str() {
        "time" | "schema_version" => None,
        "session" => Some(("session.id".into(), value)),
        _ => Some((format!("hookhost.{key}"), value)),
    });
    json!({
        "timeUnixNano": nanoseconds,
        "observedTimeUnixNano": nanoseconds,
        "severityNumber": severity_number,
        "severityText": severity_text,
        "eventName": event_name,
        "body": {"stringValue": format!("{}: {}", subject.trim_end(), text("verdict"))},
        "attributes": attributes(named),
    })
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
