//! `log --format otlp`, read back with OpenTelemetry's own types.

use opentelemetry_proto::tonic::common::v1::any_value::Value as Any;
use opentelemetry_proto::tonic::logs::v1::{LogRecord, LogsData, SeverityNumber};
use serde_json::{Value, json};

use crate::support::*;

fn records(project: &Project, flags: &str) -> Vec<LogRecord> {
    let record_in = |line: &str| {
        let data: LogsData = serde_json::from_str(line).unwrap();
        // Those types pass over a key that they do not know, so each one must come back.
        assert_survives(&serde_json::from_str(line).unwrap(), &json!(data));
        data.resource_logs[0].scope_logs[0].log_records[0].clone()
    };
    project.ok(&format!("log --format otlp {flags}")).stdout.lines().map(record_in).collect()
}

fn assert_survives(written: &Value, read: &Value) {
    match written {
        Value::Object(keys) => {
            keys.iter().for_each(|(key, part)| assert_survives(part, &read[key]))
        }
        Value::Array(items) => {
            items.iter().enumerate().for_each(|(at, part)| assert_survives(part, &read[at]))
        }
        _ => assert_eq!(written, read),
    }
}

fn text<'a>(record: &'a LogRecord, key: &str) -> &'a str {
    let attribute = record.attributes.iter().find(|attribute| attribute.key == key);
    match attribute.and_then(|attribute| attribute.value.as_ref()?.value.as_ref()) {
        Some(Any::StringValue(text)) => text,
        other => panic!("{key} is {other:?}"),
    }
}

#[test]
fn each_decision_and_each_stop_is_a_log_record() {
    let project = Project::new();
    assert!(records(&project, "").is_empty());
    project.bash("ls");
    project.bash("git push -f origin main");
    let decisions = records(&project, "");
    let severities: Vec<_> = decisions.iter().map(LogRecord::severity_number).collect();
    assert_eq!(severities, [SeverityNumber::Info, SeverityNumber::Warn]);
    assert_eq!(text(&decisions[1], "hookhost.verdict"), "deny");
    assert_eq!(text(&decisions[1], "session.id"), "s1");
    assert_eq!(text(&decisions[1], "hookhost.project"), project.root.to_str().unwrap());
    let logged = project.ok("log --format json").json()[1]["time"].take();
    let logged = chrono::DateTime::parse_from_rfc3339(logged.as_str().unwrap()).unwrap();
    assert_eq!(Some(decisions[1].time_unix_nano as i64), logged.timestamp_nanos_opt());

    let stops = records(&project, "--stopped --all");
    assert_eq!((stops.len(), &*stops[0].event_name), (1, "hookhost.stop"));
    assert_eq!(text(&stops[0], "hookhost.command"), "git push -f origin main");
}

#[test]
fn each_project_is_redacted_by_its_own_patterns_and_fails_alone() {
    let top = Project::new();
    for (name, pattern) in [("sound", "ACME-[0-9]+"), ("broken", "(")] {
        top.write(&format!("~/{name}/file"), "");
        let project = top.at(&format!("~/{name}"));
        project.git("init -q").bash(&format!("git push -f origin main # {name} ACME-123"));
        let policy = format!("version = 1\nguest.sanitizer.config.patterns = ['{pattern}']");
        project.write(".claude/hookhost.toml", policy);
    }
    let run = top.run("log --all --stopped --format otlp").exits(1).says("nothing was written for");
    holds(&run.stdout, "sound ***REDACTED***");
    lacks(&run.stdout, "ACME-123");
}

#[test]
fn no_raw_secret_goes_out() {
    let (project, key) = (Project::new(), secret(1));
    project.bash(&format!("TOKEN={key} git push -f origin main # ACME-123"));
    project.tool(&format!("mcp__{key}__read"), json!({}));
    project.configure("sanitizer", toml::toml! { patterns = ["ACME-[0-9]+"] });
    for flags in ["", "--stopped"] {
        let output = project.ok(&format!("log --format otlp {flags}")).says("REDACTED").stdout;
        lacks(&output, &key);
        lacks(&output, "ACME-123");
    }
    project.configure("sanitizer", toml::toml! { patterns = ["("] });
    assert_eq!(project.run("log --format otlp").exits(1).says("nothing was written").stdout, "");
}
