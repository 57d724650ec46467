//! Input past the limits of `docs/limits.md`, under 2 GiB of address space and a cap on processor time.

use serde_json::json;

use crate::masking::{value, with_secrets};
use crate::support::work::{message, reason};
use crate::support::*;

fn capped(project: &Project, arguments: &str, stdin: impl AsRef<[u8]>) -> Run {
    project.capped().pipe(&Vec::from_iter(arguments.split(' ')), stdin)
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

#[test]
fn what_a_checkpoint_cannot_hold_is_named_and_the_rest_comes_back() {
    let project = Project::committed().capped();
    project.write("notes.md", "unsaved work");
    project.write(&format!("{}a.txt", "d/".repeat(101)), "deep");
    std::fs::File::create(project.path("huge.bin")).unwrap().set_len((512 << 20) + 1).unwrap();
    project.script("mkdir crowd; cd crowd; seq 100001 | xargs touch");
    holds(message(&project.prompt()), "huge.bin");
    project.run("doctor").says("huge.bin").says("crowd").says("d/d/d");
    project.assert_verdicts("ask", &["rm huge.bin"]);
    project.unseen("rm notes.md");
    project.ok("undo --yes");
    assert_eq!(project.read("notes.md"), "unsaved work");
}

#[test]
fn secret_files_past_their_limits_leave_the_others_masked() {
    let project = with_secrets().capped();
    project.write(".env.huge", "A=1\n".repeat(2_000_000));
    let settings = (100..3_000).map(|n| format!("KEY_{n}_TOKEN={}\n", value(n)));
    project.write("web/.env", settings.collect::<String>());
    (0..1_100).for_each(|n| drop(project.write(&format!("local/{n}/.env"), "PORT=80\n")));
    project.prompt();
    let quoted: String = (0..1_100).map(|n| format!("local/{n}/.env:PORT=80\n")).collect();
    let output = json!({"stdout": quoted + &value(1), "stderr": ""});
    let call =
        json!({"tool_name": "Bash", "tool_input": {"command": "./tool"}, "tool_response": output});
    holds(&project.event("PostToolUse", call).to_string(), "REDACTED:SESSION_SECRET");
    project.assert_verdicts("ask", &["cat .env.huge"]);
}

#[test]
fn a_push_past_its_limits_still_has_its_newest_secret_found() {
    let project = with_secrets().capped();
    project.script("for n in $(seq 201); do git commit -q --allow-empty -m $n; done");
    for number in 0..6 {
        project.write(&format!("a{number}.txt"), "some words\n".repeat(90_000));
    }
    project.write("b.py", format!("connect('{}')\n", value(1)));
    project.git("add -A").git("commit -m x");
    holds(reason(&project.bash("git push")), "SESSION_SECRET in b.py");
}

#[test]
fn a_programs_output_and_a_guests_values_are_bounded() {
    let project = Project::new().capped();
    let steps = json!([["run", "yes"], ["store", "project", "key", "300000"]]);
    project.probe(steps, "run = [['yes']]\nconfine = false\ntimeout = '60s'");
    let outcomes = project.outcomes();
    holds(&outcomes[0], "16.0 MiB");
    holds(&outcomes[1], "256");
}

#[test]
fn a_compressed_transcript_is_not_unpacked_past_its_limit() {
    // A frame with a window of 128 KiB, whose blocks each repeat one byte: 12 GiB in all.
    let blocks = [0x02, 0x00, 0x10, b'x'].repeat(100_000);
    let frame = [&[0x28, 0xb5, 0x2f, 0xfd, 0x00, 0x38], &blocks[..], &[0x01, 0, 0]].concat();
    let project = Project::new().capped();
    project.write("rollout.jsonl.zst", frame);
    project.run("archive import rollout.jsonl.zst").exits(1).says("64");
}
