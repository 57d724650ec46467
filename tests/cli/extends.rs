//! Policies that build on others, and policies that require a release.

use serde_json::json;

use crate::support::*;

const OWN: &str = ".claude/hookhost.toml";

fn rule(id: &str) -> String {
    format!("[[guest.rules.config.rule]]\nid = '{id}'\nprogram = '{id}'\ndeny = 'No {id}.'\n")
}

/// A project whose policy extends a team's, which extends a company's. Each has one rule.
fn with_chain() -> Project {
    let project = Project::new();
    let hook = "[[hook]]\non = 'PreToolUse'\nguest = 'rules'";
    project.write(
        "~/org/base.toml",
        format!("version = 1\npreset = 'guards'\n{hook}\n{}", rule("npm")),
    );
    let team = format!("\u{feff}version = 1\nextends = '../base.toml'\n{}", rule("yarn"));
    project.write("~/org/team/team.toml", team.replace('\n', "\r\n"));
    project.write(OWN, format!("version = 1\nextends = '~/org/team/team.toml'\n{}", rule("bun")));
    project
}

#[test]
fn a_chain_adds_up_and_says_where_each_thing_is_from() {
    let project = with_chain();
    project.assert_verdicts("deny", &["npm i", "yarn", "bun i", "git push -f origin main"]);
    project.assert_verdicts("none", &["pnpm i"]);

    let (base, team) = (project.path("~/org/base.toml"), project.path("~/org/team/team.toml"));
    let report = project.ok("validate --format json").json();
    let policy = &report["policies"][0];
    assert_eq!(policy["extends"], json!([team, base]));
    assert!(policy["hooks"].as_array().unwrap().iter().all(|hook| hook["file"] == json!(base)));
    assert_eq!(policy["guests"][0]["config_files"]["rule"], json!([base, team, project.path(OWN)]));
    project.ok("validate").says("extends ~/org/base.toml");
    project
        .ok("explain yarn")
        .says("from ~/org/base.toml")
        .says("rule yarn: from ~/org/team/team.toml");
    let explained = project.ok("explain yarn --format json").json();
    let rules = explained["hooks"].as_array().unwrap().iter().find(|hook| hook["hook"] == "rules");
    assert_eq!(rules.unwrap()["effects"][0]["file"], json!(team));
}

#[test]
fn the_nearer_file_decides_the_preset_and_can_disable_what_it_inherits() {
    let project = with_chain();
    project.write(OWN, "version = 1\nextends = '~/org/base.toml'\npreset = 'none'");
    project.assert_verdicts("deny", &["npm i"]);
    project.assert_verdicts("none", &["git push -f origin main"]);
    project.write(OWN, "version = 1\nextends = '~/org/base.toml'\ndisable = 'rules'");
    project.ok("trust --yes");
    project.assert_verdicts("none", &["npm i"]);
    project.assert_verdicts("deny", &["git push -f origin main"]);
}

#[test]
fn explain_names_the_base_whose_list_holds_a_rule() {
    let project = Project::new();
    project
        .write("~/base.toml", "version = 1\nguest.command-guard.config.deny = ['git.reset-hard']");
    project.write(OWN, "version = 1\nextends = '~/base.toml'");
    let explained = project.shell("hookhost explain 'git reset --hard'", "");
    explained.says("must also leave `deny` in ~/base.toml");
}

#[test]
fn paths_count_from_their_own_file_and_trust_covers_the_chain() {
    let project = Project::new();
    project.write("~/org/probe.wasm", std::fs::read(PROBE).unwrap());
    let notes = project.write("~/org/notes.txt", "the team's");
    let base = |grant: &str| {
        let hook = probe_hook(
            "probe",
            "PreToolUse",
            json!([["read", notes]]),
            &format!("read = '{grant}'"),
        );
        let hook = hook.replace("PROBE", "probe.wasm");
        project.write("~/org/base.toml", format!("version = 1\npreset = 'none'\n{hook}"));
    };
    base("{policy}/*.txt");
    project.write(OWN, "version = 1\nextends = '../../../org/base.toml'");
    project.ok("validate").says("awaits trust");
    project.ok("trust --yes").says("org/base.toml");
    assert_eq!(project.outcomes(), ["ok \"the team's\""]);
    project.ok("validate --expand").says(&format!("{}/org/*.txt", project.home.display()));
    project.run("guest remove probe").exits(1).says("comes from");

    base("{home}/**");
    holds(&project.bash("ls").to_string(), "asks for rights or config that you have not approved");
    project.ok("validate").says("awaits trust");
}

#[test]
fn a_base_is_as_protected_as_the_policy() {
    let project = with_chain();
    let edit = json!({"file_path": project.path("team.toml"), "content": ""});
    assert_eq!(verdict(&project.tool("Write", edit.clone())), "none");
    project.write("team.toml", "version = 1");
    project.write(OWN, "version = 1\nextends = '../team.toml'");
    assert_ne!(verdict(&project.tool("Write", edit)), "none");
}

#[test]
fn a_fault_in_a_base_is_shown_in_that_file() {
    let project = with_chain();
    for (text, line) in [
        ("prest = 'none'", 2),
        ("state = 'user'", 2),
        ("[[hook]]\non = 'Stop'\nguest = 'rules'\nwrite = '{project}/.git/**'", 5),
        ("[[guest.rules.config.rule]]\nid = 'a'\ndeny = 'b'\nargs = '('", 5),
    ] {
        let team = project.write("~/org/team/team.toml", format!("version = 1\n{text}"));
        project.write(OWN, "version = 1\nextends = '~/org/team/team.toml'\n[[hook]]\non = 'PreToolUse'\nguest = 'rules'");
        let report = project.run("validate --format json").exits(1).json();
        let error =
            report["problems"].as_array().unwrap().iter().find(|one| one["severity"] == "error");
        assert_eq!(
            json!([error.unwrap()["file"], error.unwrap()["line"]]),
            json!([team, line]),
            "{text}"
        );
    }
}

#[test]
fn a_fault_in_an_added_rule_is_shown_at_that_rule() {
    let project = with_chain();
    project
        .write(OWN, format!("version = 1\nextends = '~/org/base.toml'\n{}args = '('", rule("bun")));
    project.run("validate").exits(1).says(".claude/hookhost.toml:7:");
}

#[test]
fn a_broken_chain_is_shown_and_the_users_guards_still_run() {
    let project = with_chain();
    project.write("~/.claude/hookhost.toml", "version = 1\npreset = 'guards'");
    let key = secret(1);
    project.write("~/org/credentials", format!("[default]\nkey = {key}"));
    for (extends, cause, end) in [
        ("'gone.toml'", "does not exist", "~/org/gone.toml"),
        ("'team/team.toml'", "goes in a circle", "~/org/team/team.toml"),
        ("'./base.toml'", "goes in a circle", "~/org/base.toml"),
        ("'team'", "cannot be read", "~/org/team"),
        ("'credentials'", "is no policy", "~/org/credentials"),
    ] {
        project.write("~/org/base.toml", format!("version = 1\nextends = {extends}"));
        let chain = format!("{OWN} -> ~/org/team/team.toml -> ~/org/base.toml -> {end}");
        lacks(&project.run("validate").exits(1).says(cause).says(&chain).stdout, &key);
        let answer = project.bash("git push -f origin main");
        assert_eq!(verdict(&answer), "deny");
        holds(work::message(&answer), cause);
    }
    project.write("~/org/base.toml", "extends = ['a', 'b']");
    project.run("validate").exits(1).says("the path of one policy");
}

#[test]
fn an_inherited_guest_keeps_its_code() {
    let project = Project::new();
    let declared = format!("version = 1\nguest.mine.source = '{PROBE}'");
    project.write("~/base.toml", &declared);
    project.write(OWN, format!("extends = '~/base.toml'\n{declared}"));
    project.run("validate").exits(1).says("base.toml, and takes only `config`");
}

#[test]
fn requires_comes_before_all_else() {
    let project = Project::new();
    for release in ["1", "1.0", "1.1", "1.1.0", ">= 1.1", "0.9.12", "1.10", "2.0"] {
        project.write(OWN, format!("version = 1\nrequires = '{release}'"));
        project.ok("validate");
    }
    project.write(OWN, "version = 1\nextends = '~/base.toml'\npreset = 'future'");
    for release in ["2.10", "2.0.99", "10"] {
        project.write(
            "~/base.toml",
            format!("version = 2\nfuture = 1\nrequires = '{release}'\nextends = 'gone'\n= ="),
        );
        let problems = project.run("validate --format json").exits(1).json()["problems"].take();
        assert_eq!(problems.as_array().unwrap().len(), 1, "{problems}");
        let answer = project.bash("ls").to_string();
        holds(&answer, &format!("requires hookhost {release}"));
        holds(&answer, "upgrade");
    }
    for wrong in ["1.1", "'latest'", "''", "'1.1.0.0'"] {
        project.write(OWN, format!("version = 1\nrequires = {wrong}"));
        project.run("validate").exits(1).says("in quotes");
    }
}
