//! `log --format otlp`, read back with OpenTelemetry's own types.

use opentelemetry_proto::tonic::common::v1::any_value::Value as Any;
use opentelemetry_proto::tonic::logs::v1::{LogRecord, LogsData, SeverityNumber};
use serde_json::{Value, json};

use crate::support::records::costing;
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

#[test]
fn a_record_says_who_where_under_which_policy_and_at_what_cost() {
    let project = Project::committed();
    project.git("remote add origin https://dev:hunter2@example.com/team/app.git?token=hunter3");
    let policies = ["version = 1\n", "version = 1 # reworded\n"];
    project.say("s1", costing(1, 25));
    for policy in policies {
        project.write("~/.claude/hookhost.toml", policy);
        project.quiet("Stop", "s1");
    }
    let decisions = records(&project, "");
    for (record, policy) in decisions.iter().zip(policies) {
        assert_eq!(text(record, "hookhost.policy_digest"), hookhost_base::disk::sha256(policy));
        assert_eq!(text(record, "vcs.repository.url.full"), "https://example.com/team/app.git");
    }
    let line = project.shell("USER=dev hookhost log -n 1 --format otlp", "").stdout;
    holds(&line, r#"{"key":"hookhost.session.cost_usd","value":{"doubleValue":0.25}}"#);
    holds(&line, r#"{"key":"user.name","value":{"stringValue":"dev"}}"#);
    let remotes = [
        ("git@example.com:team/app.git", "example.com:team/app.git"),
        ("ssh://git@example.com:22/app.git", "ssh://example.com:22/app.git"),
        ("https://example.com/app@v1.git?token=ab@cd", "https://example.com/app@v1.git"),
        ("https://dev:a/b@example.com/app.git", "https://example.com/app.git"),
    ];
    for (given, shown) in remotes {
        project.git(&format!("remote set-url origin {given}"));
        assert_eq!(text(&records(&project, "")[0], "vcs.repository.url.full"), shown);
    }
}

#[test]
fn a_guard_that_was_skipped_or_overruled_is_a_warning() {
    let project = Project::committed();
    let last = || {
        let record = records(&project, "").pop().unwrap();
        (record.severity_number(), format!("{:?}", record.body))
    };
    let warns = |words: &str| {
        assert_eq!(last().0, SeverityNumber::Warn);
        holds(&last().1, words);
    };
    project.call("git push -f origin main", || {});
    warns("has run all the same");
    project.bash("git push -f origin main");
    project.ok("allow --yes");
    project.bash("git push -f origin main");
    warns("command-guard was overruled by the user");
    project.bash("ls");
    assert_eq!(last().0, SeverityNumber::Info);
    project.write(
        ".claude/hookhost.toml",
        "version = 1\n[[hook]]\non = 'PreToolUse'\ncommand = ['true']",
    );
    project.bash("ls");
    warns("was skipped");
}

#[test]
fn new_writes_each_record_once_whatever_becomes_of_the_log_and_the_reader() {
    let project = Project::new();
    let count = |flags: &str| records(&project, &format!("--new {flags}")).len();
    project.bash("ls");
    project.bash("git push -f origin main");
    // An export that reaches nobody has written nothing.
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    project.command(BINARY).args(["log", "--new"]).stdout(writer).status().unwrap();
    assert_eq!(
        [count("--verdict deny"), count(""), count("--all"), count("--stopped")],
        [1, 2, 0, 1]
    );

    // The log is rotated, and the clock is set back.
    let log = project.path("{state}/logs/decisions.jsonl");
    std::fs::rename(&log, log.with_added_extension("1")).unwrap();
    if cfg!(target_os = "linux") {
        project.days_ahead.set(-2);
    }
    project.bash("pwd");
    project.days_ahead.set(0);
    project.ok("allow --yes");
    assert_eq!([count(""), count(""), count("--stopped")], [1, 0, 0]);
    project.run("log --new -n 5").exits(2);
}
