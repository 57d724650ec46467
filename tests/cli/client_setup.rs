//! `init`, `uninstall` and `doctor` for the other clients.

use serde_json::{Value, json};

use crate::support::clients::*;
use crate::support::*;

/// Each client's file in a project and for the user, and its event before a call.
#[rustfmt::skip]
const FILES: [(&str, &str, &str, &str); 5] = [
    ("codex", ".codex/hooks.json", "~/.codex/hooks.json", "PreToolUse"),
    ("gemini", ".gemini/settings.json", "~/.gemini/settings.json", "BeforeTool"),
    ("copilot", ".github/hooks/hookhost.json", "~/.copilot/hooks/hookhost.json", "preToolUse"),
    ("cursor", ".cursor/hooks.json", "~/.cursor/hooks.json", "preToolUse"),
    ("opencode", ".opencode/plugins/hookhost.js", "~/.config/opencode/plugins/hookhost.js", "tool.execute.before"),
];

fn entry_before_a_call(project: &Project, file: &str, event: &str) -> Value {
    let settings: Value = serde_json::from_str(&project.read(file)).unwrap();
    let entry = &settings["hooks"][event][0];
    entry.pointer("/hooks/0").unwrap_or(entry).clone()
}

#[test]
fn init_registers_once_and_uninstall_leaves_nothing() {
    for (client, in_project, for_user, event) in FILES {
        for (option, file) in [("", in_project), ("--user", for_user)] {
            let project = Project::new();
            project.ok(&format!("init --client {client} {option} --dry-run")).says(event);
            assert!(!project.path(file).exists());
            project.ok(&format!("init --client {client} {option}"));
            let written = project.read(file);
            holds(&written, event);
            project.ok(&format!("init --client {client} {option}"));
            assert_eq!(project.read(file), written);
            assert!(!project.path(".claude/settings.json").exists());
            project.ok(&format!("uninstall --client {client} {option}"));
            lacks(&project.read(file), "hookhost");
        }
    }
}

#[test]
fn a_timeout_that_the_user_has_raised_stays() {
    for (client, file, ..) in FILES {
        let project = Project::new();
        project.ok(&format!("init --client {client} --preset guards"));
        let raised = project.read(file).replace("28", "928");
        holds(&raised, "928");
        project.write(file, &raised);
        project.ok(&format!("init --client {client}"));
        assert_eq!(project.read(file), raised);
    }
}

#[test]
fn the_rest_of_a_settings_file_stays() {
    let project = Project::new();
    let settings = "{\n  // mine\n  \"ui\": {\"theme\": \"dark\"},\n  \"hooks\": {\n    \"BeforeTool\": [\n      {\"hooks\": [{\"type\": \"command\", \"command\": \"./mine.sh\"}]}\n    ]\n  }\n}\n";
    project.write(".gemini/settings.json", settings);
    project.ok("init --client gemini");
    ["// mine", "./mine.sh", "--client gemini"]
        .iter()
        .for_each(|part| holds(&project.read(".gemini/settings.json"), part));
    project.ok("uninstall --client gemini");
    assert_eq!(project.read(".gemini/settings.json"), settings);
}

#[test]
fn a_file_that_does_not_parse_or_is_anothers_is_left_as_it_is() {
    for (client, file, ..) in FILES {
        let project = Project::new();
        project.write(file, "{\"hooks\": ");
        let run = project.run(&format!("init --client {client}")).says(file);
        assert_ne!(run.status, 0);
        assert_eq!(project.read(file), "{\"hooks\": ");
    }
}

#[test]
fn a_missing_binary_gets_what_init_promised() {
    for (client, file, _, event) in &FILES[..4] {
        for (option, is_blocked) in [("", false), ("--fail-closed", true)] {
            let project = Project::new();
            project.ok(&format!("init --client {client} {option}"));
            let entry = entry_before_a_call(&project, file, event);
            let run = project.shell(
                &format!("PATH=/usr/bin:/bin; {}", entry["command"].as_str().unwrap()),
                "{}",
            );
            let blocks_on_failure = match *client {
                "codex" => entry["onFailure"] == "block",
                "cursor" => entry["failClosed"] == true,
                _ => !run.stderr.is_empty(),
            };
            assert_eq!(run.status != 0 && blocks_on_failure, is_blocked, "{client} {entry}");
            if !is_blocked {
                accepted(client, event, &run.exits(0).stdout);
            }
        }
    }
}

#[test]
fn a_plain_init_names_the_other_agents_that_it_finds() {
    let project = Project::new();
    project.write("~/.codex/config.toml", "");
    let run = project.ok("init").says("--client codex");
    lacks(&run.stdout, "gemini");
    assert!(!project.path(".codex").exists());
}

#[test]
fn doctor_knows_why_a_client_would_skip_its_hooks() {
    let project = Project::new();
    OTHERS.iter().for_each(|client| drop(project.ok(&format!("init --client {client}"))));
    assert!(!project.path("~/.codex/config.toml").exists(), "trust is the user's to give");
    project
        .run("doctor")
        .exits(1)
        .says("/hooks")
        .says("start `gemini` here")
        .says("--trust-folder");

    project.write(
        "~/.gemini/trustedFolders.json",
        json!({project.root.to_str().unwrap(): "TRUST_FOLDER"}).to_string(),
    );
    project.write("~/.copilot/config.json", json!({"trustedFolders": [project.root]}).to_string());
    project.ok("uninstall --client codex");
    project.ok("doctor");

    for (file, text, cause) in [
        ("~/.gemini/settings.json", r#"{"hooksConfig": {"enabled": false}}"#, "hooksConfig"),
        (".github/copilot/settings.json", r#"{"disableAllHooks": true}"#, "disableAllHooks"),
        (".cursor/hooks.json", "{\"hookhost\": ", ".cursor/hooks.json"),
        (".opencode/plugins/hookhost.js", "// Written by `hookhost init", "OpenCode skips"),
    ] {
        project.write(file, text);
        project.run("doctor").exits(1).says(cause);
    }
}
