//! `hookhost validate`

use serde_json::Value;

use crate::support::*;

fn problems(project: &Project, text: &str) -> (i32, Vec<Value>) {
    project.write("policy.toml", format!("version = 1\n{}", text.replace("PROBE", PROBE)));
    let run = project.run("validate policy.toml --format json");
    (run.status, run.json()["problems"].as_array().unwrap().clone())
}

fn hook(keys: &str) -> String {
    format!(
        "[guest.p]\nsource = \"PROBE\"\n[[hook]]\nguest = \"p\"\n{}",
        if keys.starts_with("on =") { keys.into() } else { format!("on = \"PreToolUse\"\n{keys}") }
    )
}

#[test]
fn each_error_has_its_line_and_its_fix() {
    let project = Project::new();
    project.write("text.wasm", "hello");
    let pinned = format!("[guest.p]\nsha256 = \"{}\"\nsource = \"PROBE\"", "0".repeat(64));
    for (text, id, fix) in [
        ("preset = “none”", "syntax", "straight quotes"),
        ("presets = \"none\"", "unknown-key", "`preset`"),
        ("preset = \"defualt\"", "unknown-name", "`default`"),
        ("disable = [\"archive\"]", "unknown-name", "`archiver`"),
        ("[hook]", "wrong-type", "two brackets"),
        ("[guest.archivr]", "unknown-guest", "`archiver`"),
        ("[guest.archiver]\nsource = \"x.wasm\"", "builtin-source", "another name"),
        ("[[hook]]\non = \"Stop\"\nguest = \"rule\"", "unknown-guest", "`rules`"),
        ("[[hook]]\non = \"Stop\"\ncommand = \"x\"\nread = \"/a\"", "misplaced-key", "remove"),
        ("[project.\"code\"]", "bad-path", "`~/`"),
        (&hook("on = \"PreTooluse\""), "misspelt-event", "`PreToolUse`"),
        (&hook("matcher = \"(Bash\""), "bad-matcher", "regex"),
        (&hook("read = \"{projct}/**\""), "bad-pattern", "`project`"),
        (&hook("read = \"src/**\""), "bad-pattern", "{project}/src/**"),
        (&hook("read = \"{project}/../x\""), "bad-pattern", "{home}"),
        (&hook("read = \"{project}/a**\""), "bad-pattern", "whole step"),
        (&hook("timeout = 5000"), "bad-duration", "unit"),
        (&hook("memory = \"64\""), "bad-size", "unit"),
        (&hook("may = [\"block\"]"), "unknown-name", "deny"),
        (&hook("when = {}"), "missing-key", "skill"),
        (&hook("through = \"rules\""), "not-a-filter", "sanitizer"),
        (&hook("write = \"{project}/.git/**\""), "protected-path", "{state}"),
        (&hook("append = \"{project}/.claude/settings*\""), "protected-path", "{state}"),
        ("[guest.p]\nsource = \"missing.wasm\"", "bad-guest", "source"),
        ("[guest.p]\nsource = \"text.wasm\"", "bad-guest", ".wasm file"),
        (&pinned, "bad-guest", "guest add"),
        (
            "[guest.command-guard]\nconfig.allow = [\"git.reset-hrad\"]",
            "bad-config",
            "`git.reset-hard`",
        ),
        ("[guest.archiver]\nconfig.retention_month = 1", "bad-config", "retention_months"),
        ("[guest.sanitizer]\nconfig.patterns = [\"(\"]", "bad-config", "regex"),
        ("[guest.skill-tracker]\nconfig.batch_size = 0", "bad-config", "1 or more"),
    ] {
        let (status, problems) = problems(&project, text);
        let problem = problems
            .iter()
            .find(|problem| problem["severity"] == "error")
            .unwrap_or_else(|| panic!("{text}"));
        assert_eq!(
            (status, &problem["id"], &problem["line"]),
            (1, &id.into(), &(text.lines().count() + 1).into()),
            "{text}"
        );
        holds(problem["fix"].as_str().unwrap(), fix);
    }
}

#[test]
fn warnings_alone_exit_0() {
    let project = Project::new();
    for (text, id) in [
        (hook("on = \"BrandNewEvent\""), "unknown-event"),
        (hook("matcher = \"bash\""), "doubtful-matcher"),
        (hook("on = \"Stop\"\nmatcher = \"Bash\""), "doubtful-matcher"),
        (hook("on = \"Stop\"\nmay = \"rewrite\""), "unusable-effect"),
        (hook(""), "no-grant"),
        (hook("read = \"{home}/**\""), "broad-grant"),
        (hook("[[hook]]\non = \"PreToolUse\"\nguest = \"p\""), "duplicate-hook"),
        ("[guest.p]\nsource = \"PROBE\"".into(), "unused-guest"),
    ] {
        let (status, problems) = problems(&project, &text);
        assert!(
            status == 0 && problems.iter().any(|problem| problem["id"] == id),
            "{text}: {problems:?}"
        );
    }
    project.write(
        ".claude/hookhost.toml",
        "version = 1\n[[hook]]\non = \"Stop\"\ncommand = \"true\"\n",
    );
    project
        .ok("validate")
        .says("awaits trust")
        .says("no settings file registers")
        .says("NOT SANDBOXED");
}

#[test]
fn all_problems_come_at_once_with_the_line_underlined() {
    let project = Project::new();
    project.write(
        "policy.toml",
        "version = 1\n[[hook]]\non = \"Stpo\"\nguest = \"nobody\"\ntimeot = \"1s\"\n",
    );
    project
        .run("validate policy.toml")
        .exits(1)
        .says("policy.toml:3:6")
        .says("3 | on = \"Stpo\"\n  |      ^^^^^^")
        .says("3 errors");
    project.run("validate missing.toml").exits(1).says("cannot read the file");
}

#[test]
fn a_policy_as_people_save_it_means_the_same() {
    let project = Project::new();
    let clean = "version = 1\n# café\npreset = \"guards\"\n\n[guest.command-guard]\nconfig = { allow = [\"git.clean\"] }\n";
    let expanded = |bytes: &[u8]| {
        project.write("policy.toml", bytes);
        project.run("validate policy.toml --expand")
    };
    let expected = expanded(clean.as_bytes()).exits(0).stdout;
    for saved in [
        clean.replace('\n', "\r\n"),
        format!("\u{feff}{clean}"),
        clean.trim_end().into(),
        clean.replace('\n', " \t\n"),
    ] {
        assert_eq!(expanded(saved.as_bytes()).stdout, expected, "{saved:?}");
    }
    expanded(&[0xff, 0xfe, b'v', 0]).exits(1).says("save it as UTF-8");
}

#[test]
fn every_preset_is_clean_and_expands_to_its_equal() {
    let project = Project::new();
    for preset in ["default", "guards", "observe", "strict", "none"] {
        assert_eq!(problems(&project, &format!("preset = \"{preset}\"")), (0, Vec::new()));
        project.write("expanded.toml", project.ok("validate policy.toml --expand").stdout);
        let hooks = |file| {
            project.ok(&format!("validate {file} --format json")).json()["policies"][0]["hooks"]
                .take()
        };
        assert_eq!(hooks("expanded.toml"), hooks("policy.toml"));
    }
}

#[test]
fn a_glob_that_does_not_parse_is_refused_in_every_guests_config() {
    let project = Project::new();
    let rule = "rule = [{ id = 'a', path = 'config/**.yml', deny = 'no' }]";
    for (guest, config) in [
        ("path-guard", "secrets = ['config/**.yml']"),
        ("path-guard", "folders = ['config/**.yml']"),
        ("path-guard", "allow = [{ rule = 'path.read-secret', paths = ['config/**.yml'] }]"),
        ("rules", rule),
    ] {
        project.write("policy.toml", format!("version = 1\n[guest.{guest}.config]\n{config}"));
        project.run("validate policy.toml").exits(1).says("`config/**.yml` is no glob");
    }
}

#[test]
fn an_expanded_policy_keeps_the_names_of_hooks() {
    let project = Project::new();
    project.policy("[[hook]]\non = 'Stop'\ncommand = 'true'\nname = 'tidy'");
    project.ok("validate --expand").says("name = \"tidy\"");
}

#[test]
fn exceptions_for_a_project_that_is_not_there_are_reported() {
    let project = Project::new();
    for (folder, is_reported) in [("~/code/app", false), ("~/code/ap", true), ("~/code/*", true)] {
        let policy = format!("version = 1\n[project.\"{folder}\"]\ndisable = [\"archiver\"]");
        project.write("~/.claude/hookhost.toml", policy);
        let report = project.run("validate --format json").stdout;
        assert_eq!(report.contains("unknown-project"), is_reported, "{folder}: {report}");
    }
}
