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
fn comments_among_the_hooks_stay() {
    let project = Project::new();
    let settings =
        "{\n  \"hooks\": {\n    // first\n    \"BeforeTool\": [\n      // second\n    ]\n  }\n}\n";
    project.write(".gemini/settings.json", settings);
    project.ok("init --client gemini");
    project.ok("uninstall --client gemini");
    assert_eq!(project.read(".gemini/settings.json"), settings);

    project.write(".gemini/settings.json", "{\n  // hookhost is not for this one\n}\n");
    project.ok("init");
    lacks(&project.ok("doctor").stdout, "gemini");
}

#[test]
fn a_linked_settings_file_keeps_its_version() {
    let project = Project::new();
    project
        .link(".cursor/hooks.json", project.write("~/dotfiles/hooks.json", "{\"version\": 1}\n"));
    project.ok("init --client cursor");
    project.ok("uninstall --client cursor");
    let left: Value = serde_json::from_str(&project.read(".cursor/hooks.json")).unwrap();
    assert_eq!(left, json!({"version": 1}));
}

const ADD_ON_STOP: &str = "guest add probe.wasm --on Stop --yes";

fn with_probe(project: Project) -> Project {
    // This policy needs no Stop event.
    project.write(".claude/hookhost.toml", "version = 1\npreset = 'guards'\ndisable = ['undo']\n");
    project.ok("trust --yes");
    project.write("probe.wasm", std::fs::read(PROBE).unwrap());
    project
}

#[test]
fn a_guest_is_added_and_removed_under_each_client() {
    for (client, file, ..) in FILES {
        let project = with_probe(Project::new());
        project.ok(&format!("init --client {client}"));
        let before = project.read(file);
        project.ok(&format!("{ADD_ON_STOP} --client {client}"));
        assert_ne!(project.read(file), before);
        project.ok(&format!("guest remove probe --client {client}"));
        assert_eq!(project.read(file), before);
    }
}

#[test]
fn a_client_that_falls_behind_the_policy_is_named_with_its_cure() {
    for (client, ..) in FILES {
        let project = with_probe(Project::new());
        let cure = format!("`hookhost init --client {client}`");
        project.ok(&format!("init --client {client}"));
        project.ok(ADD_ON_STOP).says("not registered for Stop").says(&cure);
        project.ok("validate").says("unregistered").says(&cure);
        project.ok(&format!("init --client {client}"));

        project
            .ok("guest add probe.wasm --on PreToolUse --timeout 200s --read {project}/a.txt --yes")
            .says(&cure);
        project.ok("validate").says("short-timeout").says(&cure);
        project.run("doctor").says("gives up on PreToolUse");
        project.ok(&format!("init --client {client}"));
        lacks(&project.ok("validate").stdout, "hookhost init");

        project.ok("init --user").says(&format!("`hookhost init --client {client} --user`"));
        project.ok(&format!("init --client {client} --user"));
        lacks(&project.run("doctor").stdout, "hookhost init");
    }
}

#[test]
fn a_worktree_takes_no_event_out_of_the_main_checkouts_file() {
    let project = with_probe(Project::committed());
    project.ok("init --client codex");
    project.git("add .claude/hookhost.toml").git("commit -m policy").git("worktree add ../other");
    project.ok(&format!("{ADD_ON_STOP} --client codex"));
    project.at("../other").ok("init --client codex");
    holds(&project.read(".codex/hooks.json"), "\"Stop\"");
}

#[test]
fn fail_closed_is_never_lost_in_silence() {
    let project = Project::new();
    for (client, file) in [("codex", ".codex/hooks.json"), ("claude", ".claude/settings.json")] {
        let init = format!("init --client {client} --fail-closed");
        lacks(&project.ok(&init).stderr, "by hand");
        let entry =
            json!({"type": "command", "command": format!("hookhost run --client {client}")});
        project.write(file, json!({"hooks": {"PreToolUse": [{"hooks": [entry]}]}}).to_string());
        project.ok(&init).says("written by hand");
    }

    let plugin = ".opencode/plugins/hookhost.js";
    project.ok("init --client opencode --fail-closed");
    let written = project.read(plugin);
    let formatted = written.replace("{\"failClosed\":true,", "{\n  failClosed: true,\n  ");
    assert_ne!(formatted, written);
    project.write(plugin, formatted);
    project.ok("init --client opencode");
    assert_eq!(project.read(plugin), written);
}

#[test]
fn doctor_sees_a_matcher_that_hides_calls() {
    for (client, file, _, event) in &FILES[..4] {
        let project = Project::new();
        project.ok(&format!("init --client {client}"));
        lacks(&project.run("doctor").stdout, "only some");
        let mut settings: Value = serde_json::from_str(&project.read(file)).unwrap();
        settings["hooks"][event][0]["matcher"] = "write_file".into();
        project.write(file, settings.to_string());
        project.run("doctor").says(&format!("only some {event} events"));
    }
}

#[test]
fn import_and_lint_refuse_another_clients_hooks() {
    let entry = json!({"type": "command", "command": "./mine.sh"});
    for (client, in_project, for_user, event) in &FILES[..4] {
        let (project, text) =
            (Project::new(), json!({"hooks": {*event: [{"hooks": [entry]}]}}).to_string());
        for file in [in_project, for_user] {
            let path = project.write(file, &text);
            for command in ["import --write", "lint"] {
                let run = project.run(&format!("{command} {}", path.display()));
                run.exits(1).says(&format!("this file is for {client}"));
            }
            assert_eq!(project.read(file), text);
        }
    }
}

#[test]
fn uninstall_says_what_still_runs_hookhost() {
    let project = Project::new();
    for init in ["", "--client copilot", "--client codex", "--client codex --user"] {
        project.ok(&format!("init {init}"));
    }
    project.ok("uninstall --client codex").says("`hookhost uninstall --client codex --user`");
    project.ok("uninstall --client copilot").says("Claude Code's settings");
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
    project.run("doctor").exits(1).says("/hooks");
    project.remove("~/.gemini/extensions");
    project.remove("~/.copilot/hooks");
    project.run("doctor").says("start `gemini` here").says("--trust-folder");
    for client in ["gemini", "copilot"] {
        project.ok(&format!("init --client {client}"));
    }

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
