//! Input past the limits of `docs/limits.md`, under 2 GiB of address space and a cap on processor time.

use serde_json::json;

use crate::support::*;

fn capped(project: &Project, arguments: &str, stdin: impl AsRef<[u8]>) -> Run {
    // macOS cannot limit the address space.
    project.shell(
        &format!("ulimit -v 2097152 2>/dev/null; ulimit -t 300; exec hookhost {arguments}"),
        stdin,
    )
}

fn call(project: &Project, command: &str) -> String {
    project
        .payload("PreToolUse", json!({"tool_name": "Bash", "tool_input": {"command": command}}))
        .to_string()
}

#[test]
fn the_product_works_under_the_cap() {
    let project = Project::new();
    assert_eq!(
        verdict(&capped(&project, "run", call(&project, "git reset --hard")).json()),
        "deny"
    );
    project.say("s1", records::prompt(0, &secret(1)));
    capped(&project, "run", project.payload("SessionEnd", json!({})).to_string()).exits(0);
    capped(&project, "archive search redacted", "").exits(0).says("***REDACTED***");

    let deep = format!("git reset --hard; {}", "(".repeat(100_000));
    assert_ne!(verdict(&capped(&project, "run", call(&project, &deep)).json()), "none");
    let nested = call(&project, "git reset --hard").replacen(
        '{',
        &format!("{{\"deep\":{}{},", "[".repeat(100_000), "]".repeat(100_000)),
        1,
    );
    assert_eq!(verdict(&capped(&project, "run", nested).json()), "deny");
    capped(&project, "sanitize", "{\"a\":[".repeat(100_000) + &secret(1))
        .exits(0)
        .says("***REDACTED***");
    assert_eq!(project.log("hook-errors.log"), "");
}

#[test]
fn input_past_a_limit_is_refused_by_name() {
    let project = Project::new();
    let huge = "x".repeat((64 << 20) + 1);
    capped(&project, "run", call(&project, "X").replace("\"X\"", &format!("\"{huge}\"")))
        .exits(0)
        .says("\"ask\"")
        .says("limit of 64.0 MiB");
    capped(&project, "sanitize", &huge).exits(1).says("limit of 64 MiB");
    project.write("big.wasm", &huge);
    capped(&project, "guest inspect big.wasm", "").exits(1).says("limit of 64.0 MiB");
    for (file, command) in
        [("big.toml", "validate"), ("settings.json", "lint"), ("SKILL.md", "import")]
    {
        project.write(file, &huge[..(1 << 20) + 1]);
        capped(&project, &format!("{command} {file}"), "").exits(1).says("limit of 1.0 MiB");
    }
}

#[test]
fn nesting_past_a_limit_is_refused() {
    let project = Project::new();
    let nested = "[".repeat(100_000);
    for (file, text, command) in [
        ("deep.toml", format!("a = {nested}"), "validate"),
        ("settings.json", format!("{{\"hooks\": {nested}"), "lint"),
        ("SKILL.md", format!("---\nhooks: {nested}\n---\n"), "lint"),
        ("SKILL.md", format!("---\nhooks:\n{}x\n---\n", "- ".repeat(100_000)), "lint"),
        (
            "SKILL.md",
            format!(
                "---\na0: &a0 [x, x]\n{}hooks: *a40\n---\n",
                (1..=40)
                    .map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1))
                    .collect::<String>()
            ),
            "lint",
        ),
    ] {
        project.write(file, text);
        capped(&project, &format!("{command} {file} --format json"), "").exits(1).says("\"error\"");
    }
}

#[test]
fn a_guests_appetite_is_bounded() {
    let project = Project::new();
    for (steps, outcome) in [
        (json!([["eat"]]), "out of memory"),
        (json!([["say", "deny", "word ", "20000000"]]), "[probe] word word"),
    ] {
        project.probe(steps, "on_error = \"ask\"\ntimeout = \"60s\"");
        assert!(
            capped(&project, "run", call(&project, "ls")).exits(0).says(outcome).stdout.len()
                < 3000
        );
    }
}

#[test]
fn a_policy_that_would_slow_every_event_is_refused() {
    let project = Project::new();
    for (matcher, hooks, refusal) in [
        ("Bash", 1_001, "limit of 1000 hooks"),
        ("(?=Bash).*", 201, "limit of 2000 characters"),
        (r"(?=\w{100})", 1, "bad matcher"),
        ("(a{300}){300}", 1, "bad matcher"),
    ] {
        let hook = format!("[[hook]]\non = 'Stop'\nguest = 'rules'\nmatcher = '{matcher}'\n");
        project.policy(&hook.repeat(hooks));
        capped(&project, "validate", "").exits(1).says(refusal);
    }
}

#[test]
fn hooks_that_need_no_approval_add_little_to_an_events_time() {
    let project = Project::new();
    let hook = "[[hook]]\non = 'PreToolUse'\nguest = 'rules'\ntimeout = '1h'";
    project.write(".claude/hookhost.toml", format!("version = 1\npreset = 'none'\n{hook}"));
    project.ok("init");
    holds(&project.read(".claude/settings.json"), "\"timeout\": 28");
}

#[test]
fn a_chain_of_policies_shares_its_limits() {
    let project = Project::new();
    let chain = |files: usize, hooks: usize| {
        let hooks = "[[hook]]\non = 'Stop'\nguest = 'rules'\n".repeat(hooks);
        for number in 1..files {
            project.write(
                &format!("{number}.toml"),
                format!("extends = '{}.toml'\n{hooks}", number + 1),
            );
        }
        project.write(&format!("{files}.toml"), "version = 1");
        capped(&project, "validate 1.toml", "")
    };
    chain(8, 1).exits(0);
    chain(9, 1).exits(1).says("limit of 8 files");
    chain(3, 501).exits(1).says("limit of 1000 hooks");
}
