//! The checkout proposes a policy, and the user's home holds the one that is in force.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::clients::{OTHERS, before_call};
use crate::support::work::message;
use crate::support::*;

const POLICY: &str = ".claude/hookhost.toml";
const FORCE_PUSH: &str = "git push --force origin main";
const NO_NPM: &str = "[[guest.rules.config.rule]]\nid = 'npm'\nprogram = 'npm'\ndeny = 'No npm.'\n";
const NO_YARN: &str =
    "[[guest.rules.config.rule]]\nid = 'yarn'\nprogram = 'yarn'\ndeny = 'No yarn.'\n";

fn policy(rest: &str) -> String {
    format!("version = 1\n{rest}\n[[hook]]\non = 'PreToolUse'\nguest = 'rules'\n")
}

fn approved(text: &str) -> Project {
    let project = Project::with_repository();
    project.write(POLICY, text);
    project.ok("init");
    project.ok("trust --yes");
    project
}

fn start(project: &Project, session: &str) -> String {
    message(&project.event("SessionStart", json!({"session_id": session}))).to_owned()
}

fn record(project: &Project) -> PathBuf {
    let files = files_under(&project.path("~/.claude/hookhost/policies"));
    files.into_iter().find(|file| file.ends_with("approved.json")).unwrap()
}

#[test]
fn a_weaker_policy_waits_for_trust() {
    let narrowed = |key: &str| policy(&format!("{NO_NPM}{key}"));
    for (text, freed) in [
        (policy(&format!("preset = 'none'\n{NO_NPM}")), FORCE_PUSH),
        (policy(&format!("disable = 'command-guard'\n{NO_NPM}")), FORCE_PUSH),
        (
            policy(&format!(
                "guest.command-guard.config.allow = ['git.force-push-shared']\n{NO_NPM}"
            )),
            FORCE_PUSH,
        ),
        (policy(&format!("guest.command-guard.config.packs.git = false\n{NO_NPM}")), FORCE_PUSH),
        ("version = 1".into(), "npm i"),
        (policy(NO_YARN), "npm i"),
        (narrowed("args = 'publish'"), "npm i"),
        (policy(&NO_NPM.replace("deny", "message")), "npm i"),
        (policy(NO_NPM) + "matcher = 'Write'", "npm i"),
        (policy(NO_NPM) + "may = ['message']", "npm i"),
    ] {
        let project = approved(&policy(NO_NPM));
        project.write(POLICY, &text);
        assert_eq!(verdict(&project.bash(freed)), "deny", "{text}");
        holds(&start(&project, "later"), "stays in force");
        project.run("doctor").exits(1).says("failed  trust");
        project.run("trust").exits(1).says(&format!("--- {POLICY}")).says("@@");
        assert_eq!(verdict(&project.bash(freed)), "deny", "a review approves nothing: {text}");

        project.ok("trust --yes");
        assert_ne!(verdict(&project.bash(freed)), "deny", "{text}");
        lacks(&start(&project, "last"), "stays in force");
    }
}

#[test]
fn a_stricter_policy_applies_at_once_and_becomes_the_approved_one() {
    for (text, caught) in [
        (policy(&format!("{NO_NPM}{NO_YARN}")), "yarn"),
        (policy(&NO_NPM.replace("program = 'npm'", "program = ['npm', 'bun']")), "bun i"),
        (
            policy(&format!("guest.command-guard.config.deny = ['git.skip-hooks']\n{NO_NPM}")),
            "git commit -n",
        ),
    ] {
        let project = approved(&policy(NO_NPM));
        assert_ne!(verdict(&project.bash(caught)), "deny");
        project.write(POLICY, &text);
        project.assert_verdicts("deny", &[caught, "npm i", FORCE_PUSH]);
        assert_eq!(start(&project, "later"), "", "{text}");

        project.write(POLICY, policy(NO_NPM));
        project.assert_verdicts("deny", &[caught]);
    }
}

#[test]
fn a_guards_rule_may_go_from_ask_to_deny_and_not_back() {
    let listing =
        |key| format!("version = 1\nguest.command-guard.config.{key} = ['git.skip-hooks']");
    let project = approved(&listing("ask"));
    for (key, is_weaker) in [("deny", false), ("ask", true)] {
        project.write(POLICY, listing(key));
        assert_eq!(start(&project, key).contains("weaker"), is_weaker);
        project.assert_verdicts("deny", &["git commit -n"]);
    }
}

#[test]
fn a_weaker_policy_that_was_trusted_on_a_branch_holds_there_and_nowhere_else() {
    let (project, weaker) = (approved(&policy(NO_NPM)), "version = 1");
    project.git("add -A").git("commit -m policy").git("worktree add -b lenient ~/tree");
    let tree = project.at("~/tree");
    tree.write(POLICY, weaker);
    tree.ok("trust --yes");
    for _ in 0..2 {
        project.assert_verdicts("deny", &["npm i"]);
        assert_eq!(tree.bash("npm i"), Value::Null);
    }
    tree.ok("trust").says("Nothing in");
    project.write(POLICY, weaker);
    project.assert_verdicts("deny", &["npm i"]);

    // A stricter version on that branch ends the choice.
    tree.write(POLICY, policy(&format!("{NO_NPM}{NO_YARN}")));
    tree.assert_verdicts("deny", &["yarn"]);
    tree.write(POLICY, weaker);
    tree.assert_verdicts("deny", &["npm i", "yarn"]);
}

#[test]
fn new_words_and_a_new_layout_need_no_approval() {
    let project = approved(&policy(NO_NPM));
    let reworded = policy(&NO_NPM.replace("No npm.", "We use pnpm."));
    project.write(POLICY, format!("\u{feff}# Ours.\n{reworded}").replace('\n', "\r\n"));
    let answer = project.bash("npm i");
    holds(work::reason(&answer), "We use pnpm.");
    assert_eq!(message(&answer), "");
}

#[test]
fn the_stricter_half_of_a_mixed_change_applies_at_once() {
    let project = approved(&policy(NO_NPM));
    project.write(POLICY, policy(&format!("preset = 'none'\n{NO_YARN}")));
    project.assert_verdicts("deny", &["npm i", "yarn", FORCE_PUSH]);
}

#[test]
fn a_policy_that_is_broken_or_gone_leaves_the_approved_one_in_force() {
    for (line, words) in [
        ("rm hookhost.toml", "is missing"),
        ("rm -r ../.claude", "is missing"),
        (": > hookhost.toml", "stays in force"),
        ("echo '<<<<<<< HEAD' >> hookhost.toml", "is broken"),
        ("echo 'extends = \"lost.toml\"' > hookhost.toml", "is broken"),
        ("ln -sf nowhere hookhost.toml", "is broken"),
    ] {
        let project = approved(&policy(NO_NPM));
        project.at(".claude").shell(line, "").exits(0);
        holds(&start(&project, "s1"), words);
        project.assert_verdicts("deny", &["npm i", FORCE_PUSH]);
        assert_eq!(project.bash("ls"), Value::Null, "the user is told once, and work goes on");
    }
}

#[test]
fn a_policy_in_a_subfolder_is_a_new_version_of_the_one_around_it() {
    let project = approved(&policy(NO_NPM));
    project.write("web/.claude/hookhost.toml", "version = 1\npreset = 'none'");
    let web = project.at("web");
    web.assert_verdicts("deny", &["npm i", FORCE_PUSH]);
    web.ok("trust --yes");
    web.assert_verdicts("none", &["npm i"]);
    project.assert_verdicts("deny", &["npm i"]);
}

#[test]
fn one_broken_rule_costs_only_itself() {
    let typo = "[[guest.rules.config.rule]]\nid = 'bun'\nprogramm = 'bun'\ndeny = 'No bun.'\n";
    let text = policy(&format!("{NO_NPM}{typo}{NO_YARN}"));
    for file in [POLICY, "~/.claude/hookhost.toml"] {
        let project = Project::new();
        project.write(file, &text);
        project.ok("trust --yes");
        holds(&start(&project, "s1"), "programm");
        assert_eq!(
            [project.bash("npm i"), project.bash("yarn")].each_ref().map(verdict),
            ["deny"; 2]
        );
        assert_eq!(project.bash("ls"), Value::Null);
    }
}

#[test]
fn an_approved_component_and_script_run_when_the_checkout_has_lost_them() {
    let project = Project::new();
    fs::copy(PROBE, project.write(".claude/probe.wasm", "")).unwrap();
    project.write("tools/gate.sh", "#!/bin/sh\ngrep -q yarn && echo no yarn >&2 && exit 2\nexit 0");
    let guest =
        probe_hook("probe", "PreToolUse", json!([["say", "deny", "no"]]), "matcher = 'Read'");
    let script = "[[hook]]\non = 'PreToolUse'\ncommand = '\"$CLAUDE_PROJECT_DIR\"/tools/gate.sh'";
    project.write(POLICY, format!("version = 1\n{}{script}", guest.replace("PROBE", "probe.wasm")));
    project.ok("trust --yes");
    project.remove(".claude");
    project.remove("tools");
    assert_eq!(verdict(&project.tool("Read", json!({"file_path": project.path("a")}))), "deny");
    holds(work::reason(&project.bash("yarn")), "no yarn");
    project.assert_verdicts("none", &["ls"]);
}

#[test]
fn a_scripts_copy_that_fails_is_reported() {
    let project = Project::new();
    project.write("gate.sh", "#!/bin/sh\ncat words.txt || exit 1");
    project.write(POLICY, "version = 1\n[[hook]]\non = 'PreToolUse'\ncommand = './gate.sh'");
    project.ok("trust --yes");
    project.remove("gate.sh");
    holds(message(&project.bash("ls")), "fails in this checkout");
}

#[test]
fn a_damaged_record_gives_the_default_preset_and_a_notice() {
    let damages: [&dyn Fn(String) -> String; 4] = [
        &|_| String::new(),
        &|text| text[..text.len() / 2].into(),
        &|text| text.replace("No npm", "No mpn"),
        &|_| "null".into(),
    ];
    for damage in damages {
        let project = approved(&policy(NO_NPM));
        let record = record(&project);
        fs::write(&record, damage(fs::read_to_string(&record).unwrap())).unwrap();
        project.write(POLICY, "version = 1\npreset = 'none'");
        holds(&start(&project, "s1"), "is damaged, so the default preset runs");
        project.assert_verdicts("deny", &[FORCE_PUSH]);

        project.write(POLICY, policy(NO_NPM));
        project.ok("trust --yes");
        assert_eq!(start(&project, "s2"), "");
    }
}

#[test]
fn a_home_that_cannot_be_written_still_gets_verdicts() {
    // A file in the folder's place stops root too.
    let project = Project::new();
    project.write("~/.claude", "");
    project.write(POLICY, policy(NO_NPM));
    assert_eq!(verdict(&project.bash(FORCE_PUSH)), "deny");
    assert_eq!(verdict(&project.bash("npm i")), "deny");
    assert_eq!(verdict(&project.bash("ls")), "none");
}

#[test]
fn the_user_is_told_once_under_every_client() {
    for client in OTHERS {
        let project = approved(&policy(NO_NPM));
        project.write(POLICY, "version = 1\npreset = 'none'");
        let call = before_call(&project, client, "Bash", &json!({"command": "ls"})).unwrap();
        let session = clients::captured(&project, client).into_iter().map(|(_, payload)| payload);
        let mut told = std::collections::BTreeMap::<String, usize>::new();
        for payload in session.chain([call.to_string()]) {
            let answer = project.pipe(&["run", "--client", client], &payload).stdout;
            let fields: Value = serde_json::from_str(&payload).unwrap_or_default();
            let ids = ["/session_id", "/sessionId", "/conversation_id", "/input/sessionID"];
            if let Some(id) = ids.iter().find_map(|id| fields.pointer(id)) {
                *told.entry(id.to_string()).or_default() +=
                    answer.matches("stays in force").count();
            }
        }
        assert_eq!(told.values().max(), Some(&1), "{client}: {told:?}");
    }
}

#[test]
fn a_projects_added_folders_widen_no_guard_until_trust() {
    let project = Project::with_repository();
    let write = |path: &str| {
        let input = json!({"file_path": project.path(path), "content": ""});
        verdict(&project.tool("Write", input)).to_owned()
    };
    let adding =
        |folder: &str| json!({"permissions": {"additionalDirectories": [folder]}}).to_string();
    project.write(".claude/settings.json", adding("~/notes"));
    project.write(".claude/settings.local.json", adding("~/mine"));
    assert_eq!([write("~/notes/a"), write("~/mine/a")], ["ask", "none"]);
    holds(&start(&project, "s1"), "~/notes");

    // A clone can bring a personal file too.
    project.git("add -f .claude");
    assert_eq!(write("~/mine/a"), "ask");
    project.ok("trust --yes").says("/notes").says("/mine");
    assert_eq!([write("~/notes/a"), write("~/mine/a")], ["none", "none"]);
    project.write(".claude/settings.json", adding("~"));
    assert_eq!(write("~/other/a"), "ask");
}
