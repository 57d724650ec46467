//! The `rules` guest.

use hookhost_sdk::{Checker, testing};
use serde_json::{Value, json};

use crate::support::*;

const RULES: &str = r#"
[[rule]]
id = "pnpm"
program = "npm"
args = "install|ci"
deny = "Use pnpm."
examples = { matches = ["cd web && sudo npm ci"], passes = ["echo npm ci", "npm view x"] }

[[rule]]
id = "generated"
path = "src/gen/**"
ask = "That is generated."
examples = { matches = ["src/gen/a.rs"], passes = ["src/a.rs"] }

[[rule]]
id = "notes"
on = "SessionStart"
context_file = "NOTES.md"
examples = { matches = [{ source = "startup" }] }

[[rule]]
id = "deploy"
on = "UserPromptSubmit"
fields = { prompt = "(?i)deploy" }
message = "Mind the freeze."
examples = { matches = ["Deploy it"], passes = ["Test it"] }

[[rule]]
id = "checklist"
on = "Stop"
deny = "Did you run the tests?"
"#;
const EVENTS: [&str; 4] = ["PreToolUse", "SessionStart", "UserPromptSubmit", "Stop"];

fn set_up(project: &Project, rules: &str) {
    project.write("NOTES.md", "Remember this.");
    project.configure("rules", rules.parse().unwrap());
    project.policy(&format!(
        "[[hook]]\non = {EVENTS:?}\nguest = \"rules\"\nread = \"{{project}}/NOTES.md\"\n{}",
        rules.replace("[[rule]]", "[[guest.rules.config.rule]]")
    ));
}

fn said(project: &Project, event: &str, fields: Value) -> String {
    if !project.is_native {
        return project.event(event, fields).to_string();
    }
    native::enter_guest(project, "rules");
    format!(
        "{:?}",
        ::rules::handle(&testing::event(&project.payload(event, fields).to_string())).unwrap()
    )
}

on_both_backends! {
    fn the_commonest_hooks_need_no_code(project) {
        set_up(project, RULES);
        let bash = |command: &str| said(project, "PreToolUse", json!({"tool_name": "Bash", "tool_input": {"command": command}}));
        holds(&bash("env CI=1 npm install left-pad"), "Use pnpm.");
        lacks(&bash("git commit -m 'npm install'"), "pnpm");
        holds(&bash("sed -i s/a/b/ src/gen/api.rs"), "That is generated.");
        lacks(&bash("cat src/gen/api.rs"), "generated");
        holds(&said(project, "SessionStart", json!({})), "Remember this.");
        holds(&said(project, "UserPromptSubmit", json!({"prompt": "DEPLOY now"})), "Mind the freeze.");
        holds(&said(project, "Stop", json!({"stop_hook_active": false})), "Did you run");
        lacks(&said(project, "Stop", json!({"stop_hook_active": true})), "Did you run");
    }
}

#[test]
fn a_rule_asks_about_a_line_that_is_too_complex_to_read() {
    let project = Project::new();
    set_up(&project, RULES);
    let line = format!("{}npm install{}", "echo $(".repeat(60), ")".repeat(60));
    assert_eq!(verdict(&project.bash(&line)), "ask");
}

#[test]
fn a_rules_examples_are_its_tests() {
    let project = Project::new();
    set_up(&project, RULES);
    project.ok("guest test rules").says("8 cases passed, 0 failed");
    native::enter_guest(&project, "rules");
    assert_eq!(::rules::Checks::examples().len(), 8);
    set_up(&project, &RULES.replace("npm view x", "npm install"));
    project.run("guest test").exits(1).says("FAILED pnpm passes \"npm install\"");
}

#[test]
fn a_rule_that_cannot_work_is_an_error() {
    let project = Project::new();
    for (rule, cause) in [
        ("id = \"a\"", "does nothing"),
        ("id = \"a\"\ndeny = \"x\"\nargs = \"(\"", "regex"),
        ("id = \"a\"\ndeny = \"x\"\non = \"Setup\"", "never applies"),
        ("id = \"a b\"\ndeny = \"x\"", "no id"),
        ("id = \"a\"\ndeny = \"x\"\nprogram = \"npm install\"", "no program's name"),
    ] {
        set_up(&project, &format!("[[rule]]\n{rule}\n"));
        project.run("validate").exits(1).says(cause);
        native::enter_guest(&project, "rules");
        holds(&format!("{:?}", ::rules::Checks::check_config(&EVENTS.map(String::from))), cause);
    }
}
