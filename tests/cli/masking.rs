//! Masking by value. Every secret here is made when the test runs.

use serde_json::{Value, json};

use crate::support::clients::before_call;
use crate::support::records::result;
use crate::support::work::message;
use crate::support::*;

/// A secret in no known format.
pub fn value(seed: u64) -> String {
    format!("q7X{}", random_text(&mut fastrand::Rng::with_seed(seed), 17))
}

pub fn with_secrets() -> Project {
    let project = Project::committed();
    project.write(".gitignore", ".env\nlocal/\n");
    let dotenv =
        "PORT=3000\nSESSION_SECRET=1\nDB_PASSWORD=postgres\nCACHE_URL=redis://:2@localhost\n";
    project.write(
        ".env",
        dotenv.replace("=1", &format!("={}", value(1))).replace(":2", &format!(":{}", value(2))),
    );
    project.write(".env.plain", "PORT=3000\n");
    project.write("local/mail.yml", format!("mail:\n  password: {}\n", value(3)));
    project
        .write("~/.aws/credentials", format!("[default]\naws_secret_access_key = {}\n", value(4)));
    project.git(&format!("remote add origin https://dev:{}@example.com/app.git", value(5)));
    project
}

fn output_of(text: &str) -> Value {
    json!({"tool_name": "Bash", "tool_input": {"command": "./tool"}, "tool_response": {"stdout": text, "stderr": ""}})
}

/// What the model gets of a script's output.
fn seen(project: &Project, text: &str) -> String {
    let answer = project.event("PostToolUse", output_of(text));
    answer["hookSpecificOutput"]["updatedToolOutput"]["stdout"].as_str().unwrap_or(text).into()
}

#[test]
fn what_terraform_marks_as_sensitive_is_masked() {
    let project = with_secrets();
    let path = json!([{"type": "get_attr", "value": "data"}, {"type": "index", "value": {"value": "a", "type": "string"}}]);
    let weak = format!("a!{:.5}#b%c", value(16).to_lowercase());
    let state = json!({
        "outputs": {"link": {"value": value(11), "sensitive": true}, "area": {"value": "us-east-2", "sensitive": true}, "open": {"value": value(12)}},
        "resources": [
            {"type": "random_password", "name": "main", "instances": [{"attributes": {"result": value(13)}}]},
            {"type": "random_password", "name": "db", "instances": [{"attributes": {"result": weak}}]},
            {"type": "store", "name": "shop", "instances": [
                {"attributes": {"data": {"a": value(14), "b": value(15)}}, "sensitive_attributes": [path]},
            ]},
        ],
    });
    project.write("terraform.tfstate", format!("{state:#}"));
    assert_eq!(seen(&project, &format!("{weak} us-east-2")), "***REDACTED:db*** us-east-2");
    assert_eq!(
        seen(&project, &Vec::from_iter((11..=15).map(value)).join(" ")),
        format!(
            "***REDACTED:link*** {} ***REDACTED:main*** ***REDACTED:shop*** {}",
            value(12),
            value(15)
        )
    );
}

#[test]
fn a_fallback_policys_patterns_hold_in_a_project_with_a_policy() {
    let project = Project::committed();
    let policy = "version = 1\nfallback = true\nguest.sanitizer.config.patterns = ['ACME-[0-9]+']";
    project.write("~/.claude/hookhost.toml", policy);
    project.write(".claude/hookhost.toml", "version = 1");
    lacks(&seen(&project, "ACME-123456"), "123456");
    project.say("s1", records::prompt(0, "Use ACME-123456"));
    project.quiet("Stop", "s1");
    holds(&project.archived("s1"), "Use ***REDACTED***");
}

#[test]
fn a_broken_user_policys_patterns_hold_in_a_project_with_a_policy() {
    let project = Project::committed();
    let policy = "version = 1\nprest = 1\nguest.sanitizer.config.patterns = ['ACME-[0-9]+']";
    project.write("~/.claude/hookhost.toml", policy);
    project.write(".claude/hookhost.toml", "version = 1");
    lacks(&seen(&project, "ACME-123456"), "123456");
}

#[test]
fn a_fault_in_the_users_policy_stops_neither_masking_nor_checkpoints() {
    const PATTERN: &str = "guest.sanitizer.config.patterns = ['ACME-[0-9]+']";
    for (policy, keeps) in [
        ("prest = 1", true),
        ("preset = 'defualt'", true),
        ("[", true),
        ("prest = 1\ndisable = ['undo']", false),
        ("disable = ['undo']\n[", false),
    ] {
        let project = with_secrets();
        project.prompt();
        project.write("~/.claude/hookhost.toml", format!("version = 1\n{PATTERN}\n{policy}"));
        assert_eq!(verdict(&project.bash("ls")), "ask", "{policy}");
        assert_eq!(seen(&project, &value(1)), "***REDACTED:SESSION_SECRET***", "{policy}");
        assert!(policy.ends_with('[') || seen(&project, "ACME-123456").contains("REDACTED"));
        project.write("notes.md", "unsaved work");
        let answer = project.call("./tidy", || project.remove("notes.md"));
        assert_eq!(answer.to_string().contains("hookhost undo"), keeps, "{policy}: {answer}");
    }
}

#[test]
fn a_value_is_masked_under_its_name_wherever_it_is_kept() {
    let project = with_secrets();
    project.write("web/deep/.env.local", format!("\u{feff}MAPS = \"{}\" # mine\r\n", value(6)));
    project.write("~/.zshrc", format!("export LINEAR_API_KEY={}\n", value(7)));
    project.write("~/.config/acme/auth.toml", format!("token = '{}'\n", value(8)));
    let text = Vec::from_iter((1..=8).map(value)).join(" ");
    let names = [
        "SESSION_SECRET",
        "CACHE_URL",
        "password",
        "aws_secret_access_key",
        "password",
        "MAPS",
        "LINEAR_API_KEY",
        "token",
    ];
    let expected = names.map(|name| format!("***REDACTED:{name}***")).join(" ");
    assert_eq!(seen(&project, &text), expected, "with no index");
    project.event("SessionStart", json!({}));
    assert_eq!(seen(&project, &text), expected);

    project.write("api/.env", format!("LATER={}\n", value(9)));
    project.prompt();
    assert_eq!(seen(&project, &value(9)), "***REDACTED:LATER***");
    holds(&project.everything_stored(), "api/.env");
    (1..=9).for_each(|seed| lacks(&project.everything_stored(), &value(seed)));

    let mut command = project.command(BINARY);
    command.arg("run").env("JIRA_API_TOKEN", value(10));
    let payload = project.payload("PostToolUse", output_of(&value(10)));
    finish(command, payload.to_string()).says("***REDACTED:JIRA_API_TOKEN***");
}

#[test]
fn a_file_that_a_search_shows_is_learned_at_once() {
    let project = with_secrets();
    project.prompt();
    project.write("deploy/app.yml", format!("password: {}\n", value(9)));
    let line = format!("./deploy/app.yml:1:password: {}", value(9));
    lacks(&seen(&project, &line), &value(9));
    lacks(&seen(&project, &format!("README.md:1:x\n{line}")), &value(9));
}

#[test]
fn a_value_that_only_the_history_has_is_masked_where_git_shows_it() {
    let project = with_secrets();
    for seed in [8, 9] {
        project.write("api/.env.production", format!("PORT=80\nMAPS={}\n", value(seed)));
        project.write("api/app.yml", format!("password: {}\n", value(seed + 10)));
        project.git("add api").git("commit -m add");
    }
    project.git("rm -r api").git("commit -m remove");
    for command in ["log -p", "show HEAD~1", "grep -n MAPS HEAD~1 HEAD~2"] {
        let printed = project.command("git").args(command.split(' ')).output().unwrap().stdout;
        let masked = seen(&project, str::from_utf8(&printed).unwrap());
        holds(&masked, "MAPS=***REDACTED:MAPS***");
        lacks(&masked, "q7X");
    }
}

#[test]
fn only_values_and_sure_forms_are_masked() {
    let (project, other) = (with_secrets(), value(9));
    let harmless = format!(
        "postgres true 3000 jo@corp.io {} id={other} password = '{other}' postgres://app:app@db",
        "3f9a7c1e".repeat(5)
    );
    assert_eq!(project.event("PostToolUse", output_of(&harmless)), Value::Null);
    assert_eq!(seen(&project, &secret(11)), "***REDACTED:GitHub-api-key***");
    let with_a_known_part = format!("ghp_{}{other}", value(1));
    assert_eq!(seen(&project, &with_a_known_part), "***REDACTED:SESSION_SECRET***");
    assert_eq!(
        seen(&project, &format!("mysql://a:{other}@db")),
        "mysql://a:***REDACTED:password***@db"
    );

    project.configure("sanitizer", toml::toml! { patterns = ["ACME-\\d+"] exceptions = ["^q7X"] });
    assert_eq!(
        seen(&project, &format!("ACME-12 {}", value(1))),
        format!("***REDACTED:custom*** {}", value(1))
    );
}

#[test]
fn an_output_that_cannot_be_masked_is_withheld_from_the_model_and_from_other_hooks() {
    let project = with_secrets();
    let hook = probe_hook("probe", "PostToolUse", json!([["payload"]]), "").replace("PROBE", PROBE);
    project.write("~/.claude/hookhost.toml", format!("version = 1\n{hook}"));
    let mut call = before_call(&project, "codex", "Bash", &json!({"command": "./tool"})).unwrap();
    (call["hook_event_name"], call["tool_response"]) = ("PostToolUse".into(), value(1).into());
    let answer = project.answer_under("codex", "PostToolUse", &call.to_string());
    holds(message(&answer), "***REDACTED:SESSION_SECRET***");
    lacks(&answer.to_string(), &value(1));

    let hook_on_failure = hook.replace("PostToolUse", "PostToolUseFailure");
    project.write("~/.claude/hookhost.toml", format!("version = 1\n{hook_on_failure}"));
    let answer =
        project.event("PostToolUseFailure", json!({"tool_name": "Bash", "error": value(1)}));
    holds(message(&answer), "\"error\":\"***REDACTED:SESSION_SECRET***\"");
    assert_eq!(project.log("hook-errors.log"), "");

    let broken = format!("version = 1\n{hook}\n[guest.sanitizer.config]\npatterns = ['(']");
    project.write("~/.claude/hookhost.toml", broken);
    let answer = project.event("PostToolUse", output_of(&value(1)));
    holds(
        answer["hookSpecificOutput"]["updatedToolOutput"]["stdout"].as_str().unwrap(),
        "withheld",
    );
    lacks(&answer.to_string(), &value(1));

    let payload = project.payload("PostToolUse", output_of("x")).to_string();
    project.pipe(&["run"], &payload[..payload.len() - 1]).says("its output is withheld");
}

#[test]
fn a_servers_output_is_masked_or_withheld_whatever_its_shape() {
    let project = with_secrets();
    project.write(".env", format!("CARD_PIN=4831\nTOKEN={}\n", value(1)));
    let seen = |output: Value| {
        let call =
            json!({"tool_name": "mcp__vault__get", "tool_input": {}, "tool_response": output});
        project.event("PostToolUse", call)["hookSpecificOutput"]["updatedToolOutput"].clone()
    };
    assert_eq!(
        seen(json!({"CARD_PIN": 4831, value(1): 2})),
        json!({"CARD_PIN": "***REDACTED:CARD_PIN***", "***REDACTED:TOKEN***": 2})
    );
    let too_deep = (0..200).fold(json!(value(1)), |inner, _| json!([inner]));
    holds(seen(too_deep).as_str().unwrap(), "its output is withheld");
}

#[test]
fn a_hook_that_may_replace_the_output_gets_it_masked_even_from_an_earlier_policy() {
    let project = with_secrets();
    let keys = r#"may = ["replace", "message"]"#;
    let hook = probe_hook("probe", "PostToolUse", json!([["payload"]]), keys);
    let policy = format!("version = 1\n{}", hook.replace("PROBE", PROBE));
    project.write("~/.claude/hookhost.toml", policy);
    let answer = project.event("PostToolUse", output_of(&value(1)));
    holds(message(&answer), "***REDACTED:SESSION_SECRET***");
    lacks(&answer.to_string(), &value(1));
}

#[test]
fn no_log_holds_a_secret_that_a_prompt_or_a_command_spells_out() {
    let project = with_secrets();
    let words = format!("--key {} --token {}", value(1), secret(11));
    project.event("UserPromptSubmit", json!({"prompt": format!("Deploy with {words}")}));
    project.bash(&format!("./deploy {words}"));
    project.bash(&format!("git commit --allow-empty -m '{words}'"));

    // The copy of `.env` that `undo` needs is the one other place for its values.
    let is_its_copy = |text: &String| *text == project.read(".env");
    let files = files_under(&project.home).into_iter().map(|file| std::fs::read(file).unwrap());
    let texts = files.map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    let stored: String = texts.filter(|text| !is_its_copy(text)).collect();
    holds(&stored, "./deploy --key ***REDACTED*** --token ***REDACTED***");
    [value(1), secret(11)].iter().for_each(|raw| lacks(&stored, raw));
}

#[test]
fn a_credential_that_got_through_is_named_and_stays_out_of_the_archive() {
    let project = with_secrets();
    let error = format!("Exit code 1\ninvalid literal: '{}' {}", value(1), secret(11));
    let failed = json!({"tool_name": "Bash", "tool_input": {"command": "./tool"}, "error": error});
    let answer = project.event("PostToolUseFailure", failed);
    holds(message(&answer), "GitHub-api-key, SESSION_SECRET (from .env)");
    lacks(&answer.to_string(), &value(1));
    holds(
        message(&project.event("UserPromptSubmit", json!({"prompt": "Look at @.env."}))),
        "CACHE_URL (from .env)",
    );

    let mut call = before_call(&project, "cursor", "Bash", &json!({"command": "./tool"})).unwrap();
    (call["hook_event_name"], call["tool_output"]) = ("postToolUse".into(), value(1).into());
    holds(
        &project.answer_under("cursor", "postToolUse", &call.to_string()).to_string(),
        "SESSION_SECRET",
    );

    project.say("s1", result(1, 0, &error, true));
    project.quiet("Stop", "s1");
    holds(&project.archived("s1"), "invalid literal: '***REDACTED***'");
    lacks(&project.everything_stored(), &value(1));
}
