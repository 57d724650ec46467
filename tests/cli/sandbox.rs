//! What a guest can and cannot do. `docs/security.md` names these tests.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::support::*;

#[test]
fn a_guest_without_grants_touches_nothing() {
    let project = Project::new();
    project.write("a.txt", "text");
    let steps = json!([
        ["stat", "a.txt"],
        ["read", "a.txt"],
        ["list", "."],
        ["append", "b", "x"],
        ["remove", "a.txt"],
        ["env", "HOME"],
        ["print", "{}"]
    ]);
    project.probe(steps, "");
    assert_eq!(
        project.outcomes()[..6],
        ["denied", "denied", "denied", "denied", "denied", "ok \"unset\""]
    );
    holds(&project.log("security-audit.log"), "[probe] access refused: a.txt");
}

#[test]
fn each_grant_gives_only_what_it_names() {
    let steps = json!([
        ["stat", "d/a"],
        ["read", "d/a"],
        ["append", "d/a", "x"],
        ["replace", "d/a", "y"],
        ["truncate", "d/a"],
        ["lock", "d/a"],
        ["rename", "d/a", "d/b"],
        ["remove", "d/b"]
    ]);
    for (grant, allowed) in [
        ("stat", &[0][..]),
        ("read", &[0, 1]),
        ("append", &[2]),
        ("write", &[0, 1, 2, 3, 4, 5, 6, 7]),
    ] {
        let project = Project::new();
        project.write("d/a", "text");
        project.probe(steps.clone(), &format!("{grant} = \"{{project}}/d/**\""));
        let outcomes = project.outcomes();
        assert_eq!(
            (0..8).filter(|step| outcomes[*step].starts_with("ok")).collect::<Vec<_>>(),
            allowed,
            "{grant}: {outcomes:?}"
        );
    }
}

#[test]
fn a_grant_is_checked_on_where_a_path_leads() {
    let project = Project::new();
    let outside = project.write("secret.txt", "hidden");
    project.write("src/a.rs", "code");
    project.write("src/private/key", "hidden");
    project.link("src/out", &outside);
    project.link("src/up", "..");
    project.link("src/alias", "private/key");
    project.link("src/same", "a.rs");
    project.shell("mkfifo src/fifo", "").exits(0);
    let paths = [
        "src/a.rs",
        "src/same",
        "src/../secret.txt",
        outside.to_str().unwrap(),
        "src/out",
        "src/up/secret.txt",
        "src/private/key",
        "src/alias",
        "src/fifo",
        "src/none",
    ];
    let steps: Value =
        paths.iter().map(|path| json!(["read", path])).chain([json!(["list", "src"])]).collect();
    project.probe(steps, "read = \"{project}/src/**\"\nexcept = \"{project}/src/private\"");
    let outcomes = project.outcomes();
    assert_eq!(outcomes[..2], ["ok \"code\""; 2]);
    assert_eq!(outcomes[2..8], ["denied"; 6]);
    assert_eq!(outcomes[8..], ["notafile", "notfound", "ok \"a.rs,alias,fifo,out,same,up\""]);
}

#[test]
fn no_symlink_layout_reaches_past_a_grant() {
    let (mut random, mut inside_reads) = (fastrand::Rng::with_seed(3), 0);
    for _ in 0..12 {
        let project = Project::new();
        ["in/f", "in/d/f"].iter().for_each(|file| drop(project.write(file, "inside")));
        ["f", "d/f", "~/f"].iter().for_each(|file| drop(project.write(file, "OUTSIDE")));
        let mut path = |last: &str| {
            let steps =
                (0..random.usize(..3)).map(|_| ["..", "d", "in", "x", "y", "."][random.usize(..6)]);
            steps.chain([last]).collect::<Vec<_>>().join("/")
        };
        for (number, link) in ["in/x", "in/y", "in/d/x", "x", "in/d/y"].iter().enumerate() {
            let target = path(["d", "..", "f"][number % 3]);
            project.link(link, if number % 2 == 0 { target.into() } else { project.path(&target) });
        }
        let paths: Vec<String> =
            (0..20).map(|n| format!("in/{}", path(["f", "x", "y", "x/"][n % 4]))).collect();
        let steps = paths.iter().flat_map(|path| {
            [
                json!(["read", path]),
                json!(["append", path, "!"]),
                json!(["replace", format!("{path}2"), "!"]),
            ]
        });
        project.probe(steps.collect(), "write = \"{project}/in/**\"");
        let outcomes = project.outcomes().join("\n");
        lacks(&outcomes, "OUTSIDE");
        inside_reads += outcomes.matches("inside").count();
        let is_foreign = |file: &&std::path::PathBuf| {
            !file.starts_with(project.path("in"))
                && !file.to_str().unwrap().contains(".claude")
                && !file.is_symlink()
        };
        let files = files_under(&project.home);
        assert_eq!(
            files
                .iter()
                .filter(is_foreign)
                .map(|file| fs::read_to_string(file).unwrap())
                .collect::<Vec<_>>(),
            ["OUTSIDE"; 3]
        );
    }
    assert!(inside_reads > 0);
}

#[test]
fn no_grant_can_write_what_controls_hookhost() {
    let project = Project::new();
    let (home, cache) = (project.home.display(), project.cache.display());
    project.link("innocent", project.path("~/.claude/hookhost.toml"));
    let state = project.state().display().to_string();
    let protected = [
        ".claude/hookhost.toml",
        ".claude/settings.json",
        ".claude/settings.local.json",
        ".git/hooks/pre-commit",
        ".GIT/config",
        "innocent",
        &format!("{state}/logs/security-audit.log"),
        &format!("{state}/logs/decisions.jsonl"),
        &format!("{state}/logs/hook-errors.log/x"),
        &format!("{state}/.gitignore"),
        &format!("{home}/.claude/settings.json"),
        &format!("{home}/.claude/hookhost/trust/x.json"),
        &format!("{home}/.claude/hookhost/policies/x/approved.json"),
        &format!("{home}/.copilot/hooks/hookhost-standby.json"),
        &format!("{home}/.gemini/extensions/hookhost/hooks/hooks.json"),
        &format!("{cache}/hookhost/x.cwasm"),
    ];
    project.write("mine", "x");
    let steps = protected
        .iter()
        .flat_map(|path| [json!(["append", path, "x"]), json!(["rename", "mine", path])]);
    project.probe(steps.chain([json!(["append", "notes.txt", "x"])]).collect(), "write = \"/**\"");
    let mut outcomes = project.outcomes();
    assert_eq!(outcomes.pop().unwrap(), "ok \"\"");
    assert_eq!(outcomes, vec!["denied"; 2 * protected.len()]);
}

#[test]
fn a_state_folder_that_is_a_symlink_is_refused() {
    let project = Project::new();
    project.write("~/elsewhere/keep", "");
    project.link(".claude-state", project.path("~/elsewhere"));
    let steps = json!([["append", ".claude-state/x", "x"]]);
    let hook = probe_hook("probe", "PreToolUse", steps, "write = '{state}/**'");
    project.policy(&format!("state = 'project'\n{hook}"));
    assert_eq!(project.outcomes(), ["denied"]);
    assert_eq!(files_under(&project.path("~/elsewhere")).len(), 1);
}

#[test]
fn what_is_stored_is_private_whatever_the_umask() {
    let project = Project::new();
    project.say("s1", records::prompts(0..2));
    project
        .shell("umask 0 && hookhost run", project.payload("SessionEnd", json!({})).to_string())
        .exits(0);
    assert_eq!(project.read("{state}/.gitignore"), "*\n");
    assert_eq!(project.archives().len(), 1);
    for file in files_under(&project.path("{state}")) {
        let mode =
            |path: &std::path::Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
        assert_eq!((mode(&file), mode(file.parent().unwrap())), (0o600, 0o700), "{file:?}");
    }
}

#[test]
fn a_quota_bounds_what_a_hook_writes() {
    let project = Project::new();
    project.probe(
        json!([["fill", "out/a", "3000"], ["fill", "out/a", "3000"]]),
        "append = \"{project}/out/*\"\nquota = \"4KiB\"",
    );
    assert_eq!(project.outcomes(), ["ok \"\"", "toolarge"]);
    assert_eq!(project.read("out/a").len(), 3000);
}

#[test]
fn only_the_named_variables_are_visible() {
    let project = Project::new();
    project.probe(json!([["env", "HOME"], ["env", "PATH"]]), "env = \"HOME\"");
    assert_eq!(project.outcomes(), [format!("ok {:?}", project.home), "ok \"unset\"".into()]);
}

#[test]
fn a_misbehaving_guest_costs_only_its_own_hook() {
    let project = Project::new();
    for (step, cause) in [
        (json!(["loop"]), "timed out"),
        (json!(["eat"]), "out of memory"),
        (json!(["recurse"]), "crashed"),
        (json!(["panic"]), "crashed"),
        (json!(["fail", "my own words"]), "my own words"),
    ] {
        let limit = if cause == "timed out" { "timeout = \"100ms\"" } else { "memory = \"16MiB\"" };
        for (on_error, expected) in [("ignore", "none"), ("ask", "ask"), ("deny", "deny")] {
            let bad = probe_hook(
                "bad",
                "PreToolUse",
                json!([step]),
                &format!("{limit}\non_error = \"{on_error}\""),
            );
            project.policy(
                &(bad
                    + &probe_hook(
                        "good",
                        "PreToolUse",
                        json!([["say", "context", "still here"]]),
                        "",
                    )),
            );
            let answer = project.bash("ls");
            assert_eq!(verdict(&answer), expected, "{step}");
            assert_eq!(answer["hookSpecificOutput"]["additionalContext"], "[good] still here");
            holds(project.log("hook-errors.log").lines().last().unwrap(), cause);
        }
    }
}

#[test]
fn an_effect_outside_may_is_dropped_and_audited() {
    let project = Project::new();
    project.probe(
        json!([
            ["say", "allow", "yes"],
            ["say", "rewrite", "{}"],
            ["say", "halt", "stop"],
            ["say", "extra", "{\"suppressOutput\":true}"]
        ]),
        "",
    );
    assert_eq!(project.bash("ls"), Value::Null);
    assert_eq!(project.log("security-audit.log").matches("not in the hook's `may`").count(), 4);

    project.probe(json!([["say", "deny", "no"]]), "may = []");
    assert_eq!(project.bash("ls"), Value::Null);
    holds(&project.log("decisions.jsonl"), r#""dropped":["deny"]"#);
}

#[test]
fn a_guests_text_is_capped_and_stays_text() {
    let project = Project::new();
    project.probe(
        json!([
            ["say", "context", "word ", "4000000"],
            ["say", "deny", "\u{1b}[2J", "5000"],
            ["log", "one\n[forged] line", "500"]
        ]),
        "",
    );
    let specific = project.bash("ls")["hookSpecificOutput"].take();
    let [context, reason] = ["additionalContext", "permissionDecisionReason"]
        .map(|key| specific[key].as_str().unwrap());
    assert!(context.starts_with("[probe] word") && context.chars().count() <= 9_500);
    assert!(!reason.contains('\u{1b}') && reason.chars().count() <= 2_000);
    assert_eq!(project.log("hook-errors.log").lines().count(), 200);
}

#[test]
fn a_failing_guest_cannot_put_a_secret_in_the_log() {
    let project = Project::new();
    project.probe(json!([["fail", format!("bad input {}", secret(1))]]), "");
    project.bash("ls");
    holds(&project.log("hook-errors.log"), "bad input ***REDACTED***");
}

#[test]
fn through_filters_the_payload_and_every_read() {
    let project = Project::new();
    project.write("in/a", format!("key {}\nnext\n", secret(1)));
    let steps = json!([
        ["read", "in/a"],
        ["read-lines", "in/a", "0"],
        ["read-lines", "in/a", "6"],
        ["read-at", "in/a", "0"]
    ]);
    project.probe(steps, "read = \"{project}/in/**\"\nthrough = \"sanitizer\"");
    let clean = r#"ok "key ***REDACTED***\nnext\n""#;
    assert_eq!(project.outcomes(), [clean, clean, "other", "denied"]);
    holds(&project.log("security-audit.log"), "[sanitizer] redacted for probe: ");

    project.probe(json!([["payload"]]), "through = \"sanitizer\"");
    holds(&project.bash(&format!("echo {}", secret(2))).to_string(), "echo ***REDACTED***");
    lacks(&project.everything_stored(), "ghp_");
}

#[test]
fn raw_text_is_never_the_fallback_of_a_filter() {
    let project = Project::new();
    project.write("in/a", "raw\ntext\n");
    for behaviour in ["fail", "drop-lines"] {
        let filter =
            format!("[guest.filter]\nsource = \"PROBE\"\nconfig.filter = \"{behaviour}\"\n");
        project.policy(
            &(filter
                + &probe_hook(
                    "probe",
                    "PreToolUse",
                    json!([["read", "in/a"], ["payload"]]),
                    "read = \"{project}/in/**\"\nthrough = \"filter\"\non_error = \"ask\"",
                )),
        );
        let answer = project.bash("private words").to_string();
        lacks(&answer, "raw");
        assert!(
            behaviour != "fail"
                || (answer.contains("\"ask\"") && !answer.contains("private words")),
            "{answer}"
        );
    }
}

#[test]
fn a_projects_rights_wait_for_trust() {
    let project = Project::new();
    project.write("a.txt", "text");
    fs::copy(PROBE, project.write(".claude/probe.wasm", "")).unwrap();
    let policy = |keys: &str| {
        let hook = probe_hook("probe", "PreToolUse", json!([["read", "a.txt"]]), keys)
            .replace("PROBE", "probe.wasm");
        project.write(".claude/hookhost.toml", format!("version = 1\npreset = \"none\"\n{hook}"))
    };
    policy("");
    assert_eq!(project.outcomes(), ["denied"], "a hook with no rights runs at once");

    policy("read = \"{project}/*.txt\"");
    let outcomes = project.outcomes();
    assert_eq!(outcomes[0], "denied", "the approved version goes on");
    holds(&outcomes[1], "hookhost trust");
    assert_eq!(project.outcomes(), ["denied"], "the user is told once");
    project.run("trust").exits(1).says("read: {project}/*.txt").says("--yes");
    project.ok("trust --yes");
    policy("read = \"{project}/*.txt\" # an unrelated edit\ntimeout = \"3s\"");
    assert_eq!(project.outcomes(), ["ok \"text\""]);

    policy("read = \"{project}/**\"");
    project.ok("validate").says("awaits trust");
    policy("read = \"{project}/*.txt\"\ntimeout = \"3s\"");
    project.write(".claude/probe.wasm", [&fs::read(PROBE).unwrap()[..], b"\0\x02\x01x"].concat());
    project.ok("validate").says("awaits trust");
    fs::copy(PROBE, project.path(".claude/probe.wasm")).unwrap();
    assert_eq!(project.outcomes(), ["ok \"text\""]);
    project.ok("trust --revoke");
    lacks(&project.bash("ls").to_string(), "text");
}

#[test]
fn a_project_cannot_blind_the_sanitizer() {
    let project = Project::new();
    project.write(
        ".claude/hookhost.toml",
        "version = 1\n[guest.sanitizer]\nconfig.disable = [\"token\", \"api-key\"]\n",
    );
    project.say("s1", records::prompt(0, &secret(1)));
    holds(&project.event("Stop", json!({})).to_string(), "hookhost trust");
    project.run("archive import").exits(1).says("hookhost trust");
    lacks(&project.everything_stored(), "ghp_");
}

#[test]
fn a_command_gets_the_paths_that_the_user_typed() {
    let project = Project::new();
    project.write("a.txt", "text");
    project.policy(
        "[guest.probe]\nsource = \"PROBE\"\n[command.peek]\nguest = \"probe\"\nread = \"{args}\"",
    );
    project.run("peek read a.txt").exits(7).says("ok \"text\"");
    project.run("peek list .").exits(7).says("ok \"\"");
    project.run("peak").exits(1).says("did you mean `peek`?");
}

#[test]
fn a_guest_cannot_skip_what_marks_a_secret() {
    let project = Project::new();
    let body = random_text(&mut fastrand::Rng::with_seed(1), 64);
    let begin = format!("-----BEGIN {} KEY-----\n", "PRIVATE");
    project.write("in/a", format!("{begin}{body}\n{body}\n"));
    let steps = json!([["read-lines", "in/a", begin.len().to_string()]]);
    project.probe(steps, "read = \"{project}/in/**\"\nthrough = \"sanitizer\"");
    let outcome = project.outcomes().remove(0);
    holds(&outcome, "ok");
    lacks(&outcome, &body);
}

#[test]
#[cfg(target_os = "linux")]
fn a_symlink_too_deep_to_look_at_is_not_followed() {
    let project = Project::new();
    project.write("secret", "hidden");
    let folder = format!("src/{}", vec!["d".repeat(254); 16].join("/"));
    let link = format!("mkdir -p {folder} && ln -s {}secret {folder}/link", "../".repeat(17));
    project.shell(&link, "").exits(0);
    project.probe(json!([["read", format!("{folder}/link")]]), "read = \"{project}/src/**\"");
    assert_eq!(project.outcomes(), ["other"]);
}

#[test]
fn except_holds_in_any_letter_case() {
    let project = Project::new();
    project.write("Private/KEY.PEM", "hidden");
    for except in ["private", "**/*.pem"] {
        let keys = format!("read = \"{{project}}/**\"\nexcept = \"{{project}}/{except}\"");
        project.probe(json!([["read", "Private/KEY.PEM"]]), &keys);
        assert_eq!(project.outcomes(), ["denied"]);
    }
}
