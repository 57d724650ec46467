//! `hookhost sanitize`, and the `strict` preset. Every secret here is made when the test runs.

use serde_json::{Value, json};

use crate::support::*;

const CASES: &str = include_str!("../cases/redaction.txt");

/// Each case's text, and the secrets in it. `«N»` is a secret of N random
/// letters and digits, `«Nx»` one of hex digits, and `‹…›` the same but harmless.
fn cases(seed: u64) -> Vec<(String, Vec<String>)> {
    let mut random = fastrand::Rng::with_seed(seed);
    let lines = CASES.lines().filter(|line| !line.is_empty() && !line.starts_with("# "));
    let fill = |line: &str| {
        let (mut text, mut secrets) = (String::new(), Vec::new());
        for piece in line.replace('⏎', "\n").replace('␛', "\u{1b}").split_inclusive(['»', '›'])
        {
            let Some((before, slot)) = piece.split_once(['«', '‹']) else {
                text += piece;
                continue;
            };
            let size = slot.trim_end_matches(['»', '›']);
            let value = match (size.parse(), size.trim_end_matches('x').parse()) {
                (Ok::<u8, _>(length), _) => {
                    format!("q7X{}", random_text(&mut random, usize::from(length) - 3))
                }
                (_, Ok(length @ ..256)) => {
                    std::iter::repeat_with(|| random.digit(16)).take(length).collect()
                }
                _ => size.to_owned(),
            };
            text += &format!("{before}{value}");
            secrets.extend(slot.ends_with('»').then_some(value));
        }
        (text, secrets)
    };
    lines.map(fill).collect()
}

fn sanitize(project: &Project, text: &str) -> String {
    project.pipe(&["sanitize"], text).exits(0).stdout
}

fn shape(value: &Value) -> Value {
    match value {
        Value::String(text) if text.starts_with("{\"body") => {
            shape(&serde_json::from_str(text).unwrap())
        }
        Value::String(_) => "".into(),
        Value::Object(fields) => fields.iter().map(|(key, value)| (key, shape(value))).collect(),
        other => other.clone(),
    }
}

on_both_backends! {
    fn secrets_go_and_all_else_stays_at_any_depth(project) {
        let cases = cases(1);
        let carriers: [fn(&str) -> String; 3] = [
            |text| json!({"text": text, "usage": {"input_tokens": 12}}).to_string(),
            |text| json!({"content": json!({"body": json!({"body": text}).to_string()}).to_string()}).to_string(),
            |text| format!("{text}\n\n\n\n¶"),
        ];
        let mut wrong = Vec::new();
        for (index, carrier) in carriers.iter().enumerate() {
            let input: String = cases.iter().map(|(text, _)| carrier(text) + "\n").collect();
            let output = sanitize(project, &input);
            assert_eq!(sanitize(project, &output), output, "a second pass changes nothing");
            let separator = if index == 2 { "¶\n" } else { "\n" };
            assert_eq!(output.matches(separator).count(), cases.len());
            for ((before, after), (_, secrets)) in input.split(separator).zip(output.split(separator)).zip(&cases) {
                let leaks = secrets.iter().any(|secret| after.contains(secret.as_str()));
                wrong.extend((leaks || (secrets.is_empty() && before != after)).then(|| after.trim().to_owned()));
                if index < 2 {
                    assert_eq!(shape(&serde_json::from_str(before).unwrap()), shape(&serde_json::from_str(after).unwrap()));
                }
            }
        }
        assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    }

    fn each_kind_has_its_marker_and_the_name_stays(project) {
        let random = |length| random_text(&mut fastrand::Rng::with_seed(5), length);
        let aws = format!("AKIA{}", random(16).to_uppercase().replace(['0', '1', '8', '9'], "Q"));
        for (before, after) in [
            (format!("API_KEY={}", random(32)), "API_KEY=***REDACTED***"),
            (format!("id {aws}"), "id ***AWS_KEY***"),
            ("ask jo.doe@corp.io.".into(), "ask ***EMAIL***."),
            (format!("postgres://app:{0}@{0}@db/shop", random(10)), "postgres://app:***REDACTED***@db/shop"),
            (json!({"k": format!("-----BEGIN PRIVATE KEY-----\n{}\n-----END PRIVATE KEY-----", random(64))}).to_string(), r#"{"k":"***SSH_KEY_REDACTED***"}"#),
            (format!(r#"{{"c":"cut \ud83d password={}"}}"#, random(20)), r#"{"c":"cut \ud83d password=***REDACTED***"}"#),
            (json!({"usage": {"input_tokens": 12}, "access_token": random(32)}).to_string(), r#"{"usage":{"input_tokens":12},"access_token":"***REDACTED***"}"#),
        ] {
            assert_eq!(sanitize(project, &before), after);
        }
        let opaque = json!({"signature": format!("{}{aws}{}", random(40), random(60)), "source": {"media_type": "image/png", "data": format!("/{aws}/{}", random(90))}});
        assert_eq!(sanitize(project, &opaque.to_string()), opaque.to_string());
        let patch = json!({"lines": ["+-----BEGIN RSA PRIVATE KEY-----", format!("+{}", random(64)), "+-----END RSA PRIVATE KEY-----", " after"]});
        let redacted = sanitize(project, &patch.to_string());
        assert!(!redacted.contains(&random(64)) && redacted.ends_with("\" after\"]}"), "{redacted}");
    }

    fn check_reports_places_and_no_values(project) {
        project.write("a b.txt", format!("clean\r\n{}\r\n", secret(1)));
        project.write("clean.txt", "clean");
        let run = project.run("sanitize --check clean.txt 'a b.txt'").exits(1).says("a b.txt:2: ");
        lacks(&run.stdout, "ghp_");
        assert_eq!(project.run("sanitize --check --format json 'a b.txt'").json()[0]["provider"], "GitHub");
        assert_eq!(project.ok("sanitize --check clean.txt").stdout, "");
        project.run("sanitize missing.txt").exits(1).says("missing.txt");
        project.pipe(&["sanitize"], [0xff, 0xfe, b'a', 0]).exits(1).says("UTF-16");
        project.pipe(&["sanitize", "--check"], [0x1f, 0x8b, 8, 0]).exits(1).says("gzip -dc");
        project.run("sanitize --bogus").exits(2);
    }

    fn config_adds_patterns_and_exceptions_and_switches_kinds_off(project) {
        project.configure("sanitizer", toml::toml! { patterns = ["ticket ([A-Z]{3}-\\d+)", "REDACT\\w+"] exceptions = ["@ours\\.com$"] disable = ["password"] });
        let output = sanitize(project, "ticket ABC-12 me@ours.com me@theirs.com PASSWORD=Summer2024!\n");
        assert_eq!(output, "ticket ***REDACTED*** me@ours.com ***EMAIL*** PASSWORD=Summer2024!\n");
    }
}

#[test]
fn the_result_does_not_depend_on_where_chunks_end() {
    let text: String = cases(2).iter().map(|(text, _)| format!("{text}\n")).collect();
    let whole = ::sanitizer::apply(text.as_bytes(), false).unwrap().lines;
    let (lines, mut random): (Vec<&str>, _) =
        (text.split_inclusive('\n').collect(), fastrand::Rng::with_seed(2));
    for _ in 0..10 {
        let chunks = lines.chunks(random.usize(1..9)).enumerate();
        let pieces = chunks.flat_map(|(index, chunk)| {
            ::sanitizer::apply(chunk.concat().as_bytes(), index > 0).unwrap().lines
        });
        assert_eq!(pieces.collect::<Vec<u8>>(), whole);
    }
}

#[test]
fn workers_give_what_one_thread_does() {
    let cases = cases(3);
    let plain: String = cases.iter().map(|(text, _)| format!("{text}\n")).collect();
    let records: String =
        cases.iter().map(|(text, _)| format!("{}\n", json!({"text": text}))).collect();
    let many_records = records.repeat((1 << 20) / records.len());
    // Parts end inside this key, whose lines are secret only because of the first.
    let mut random = fastrand::Rng::with_seed(3);
    let body: String = (0..9000).map(|_| random_text(&mut random, 64) + "\n").collect();
    let key = format!("-----BEGIN PRIVATE {0}-----\n{body}-----END PRIVATE {0}-----\n", "KEY");
    let text =
        [&many_records, &key, &many_records, &plain, &many_records].map(String::as_str).concat();

    let project = Project::new();
    project.write("large.jsonl", &text);
    let expected = ::sanitizer::apply(text.as_bytes(), false).unwrap().lines;
    // A failed `assert_eq` would print megabytes.
    assert!(project.ok("sanitize large.jsonl").stdout.as_bytes() == expected);
}

#[test]
fn workers_take_few_parts_and_none_from_a_hook() {
    let project = Project::new();
    project.probe(json!([["crowd-workers"]]), "[command.probe]\nguest = 'probe'");
    assert_eq!(project.outcomes(), ["ok \"true: no part is under way; start one first\""]);
    let command =
        project.run("probe crowd-workers").exits(7).says("true: ").says("start one first");
    // The probe's filter fails with the text that it was given.
    lacks(&command.stdout, "raw");
}

#[test]
fn strict_masks_guesses_and_stops_a_prompt_with_a_credential() {
    let project = Project::new();
    project.write("~/.claude/hookhost.toml", "version = 1\npreset = \"strict\"\n");
    let output = json!({"tool_name": "Bash", "tool_response": {"stdout": "PASSWORD=Summer2024! me@corp.io"}});
    let answer = project.event("PostToolUse", output);
    let masked = "PASSWORD=***REDACTED:password*** me@corp.io";
    assert_eq!(answer["hookSpecificOutput"]["updatedToolOutput"], json!({"stdout": masked}));

    for (prompt, expected) in [
        (format!("use {}", secret(2)), "deny"),
        ("mail me@corp.io".into(), "none"),
        (format!("<task-notification>{}", secret(2)), "none"),
    ] {
        let answer = project.event("UserPromptSubmit", json!({"prompt": prompt}));
        assert_eq!(verdict(&answer), expected);
        lacks(&answer.to_string(), "ghp_");
    }
}

#[test]
fn a_name_that_only_the_redacted_line_shows_counts_for_the_next_line() {
    let project = Project::new();
    let value = random_text(&mut fastrand::Rng::with_seed(1), 24);
    let first = r#"{"name": "API_TOKEN","password{"name": "API_TOKE": "Enter your password""#;
    let once = sanitize(&project, &format!("{first}\n \"value\": \"{value}\"\n"));
    lacks(&once, &value);
    assert_eq!(sanitize(&project, &once), once);
}

#[test]
fn no_redaction_cuts_a_character_in_two() {
    let project = Project::new();
    let line = |pad| format!("{}{}:q7Xk29vLq7@unix(db)\n", "€".repeat(400), "x".repeat(pad));
    let redacted = sanitize(&project, &[0, 1, 2].map(line).concat());
    lacks(&redacted, "q7Xk29vLq7");
    lacks(&redacted, "\u{fffd}");
}

#[test]
fn every_secret_on_a_line_of_thousands_is_found() {
    let (project, mut random) = (Project::new(), fastrand::Rng::with_seed(3));
    for form in ["API_KEY=# ", "token=#&", "password: # ", "Cookie: sid=#; ", "https://u:#@h/,"] {
        let secrets = (0..5000).map(|_| format!("q7X{}", random_text(&mut random, 29)));
        let line: String = secrets.map(|secret| form.replace('#', &secret)).collect();
        let left = sanitize(&project, &line).matches("q7X").count();
        assert!(left < 25, "{form}: {left} of 5000 are left");
    }
}
