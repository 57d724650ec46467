//! What was written for an earlier release, or stored by it, still works.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::records::*;
use crate::support::*;

const FIRST_RELEASE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/release-1.0");

const RELEASE_1_1: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/release-1.1");

const RELEASE_2_0: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/release-2.0");

fn restore_stored_files(project: &Project) {
    for file in files_under(&Path::new(FIRST_RELEASE).join("logs")) {
        let inside = file.strip_prefix(FIRST_RELEASE).unwrap().display();
        project.write(&format!(".claude-state/{inside}"), fs::read(&file).unwrap());
    }
}

#[test]
fn its_policy_and_its_compiled_guest_still_run() {
    let project = Project::new();
    for name in ["hookhost.toml", "guest.wasm"] {
        let content = fs::read(Path::new(FIRST_RELEASE).join(name)).unwrap();
        project.write(&format!("~/.claude/{name}"), content);
    }
    project.write("a.txt", "text");
    project.ok("validate");
    assert_eq!(project.outcomes(), ["ok \"text\"", "ok \"[] None\""]);
    assert_eq!(verdict(&project.bash("npm install")), "deny");
    assert_eq!(verdict(&project.bash("git reset --hard")), "ask");
}

#[test]
fn its_archives_open_whole_and_go_on() {
    let project = Project::new();
    restore_stored_files(&project);
    project.ok("archive verify");
    assert_eq!(project.ok("archive search 'prompt 1' --format json").json()[2]["id"], "plain");
    project.ok("archive show plain").says("prompt 2");
    project.ok("archive show helper").says("(reviewer) of session plain");

    for session in ["plain", "packed"] {
        let whole = project.archived(session) + &prompt(3, "after the upgrade");
        project.say(session, &whole);
        project.quiet("Stop", session);
        assert_eq!(project.archived(session), whole);
        assert_eq!(project.meta(session)["message_count"], 4);
    }
    project.ok("archive verify");
}

#[test]
fn its_skill_counts_go_on() {
    let project = Project::new();
    restore_stored_files(&project);
    for id in ["counted-before", "new"] {
        let call = json!({"tool_name": "Skill", "tool_input": {"skill": "review"}, "tool_use_id": id, "tool_response": {"success": true}});
        project.event("PostToolUse", call);
    }
    project.quiet("Stop", "s1");
    let skills = &project.stored("skill-usage.json")["skills"];
    assert_eq!(json!([skills["review"]["count"], skills["acme:audit"]["count"]]), json!([3, 1]));
}

#[test]
fn a_name_that_has_become_hookhosts_own_is_refused_with_its_fix() {
    let project = Project::new();
    project.policy(&format!("guest.undo.source = '{FIRST_RELEASE}/guest.wasm'"));
    project.run("validate").exits(1).says("give yours another name");
    assert_eq!(verdict(&project.bash("ls")), "ask");
    project.policy(&format!(
        "guest.mine.source = '{FIRST_RELEASE}/guest.wasm'\ncommand.allow.guest = 'mine'"
    ));
    project.ok("validate").says("give it another name");
}

#[test]
fn a_guard_that_it_declared_by_hand_judges_by_words_alone() {
    let project = Project::committed();
    project.policy("[[hook]]\non = 'PreToolUse'\nguest = 'command-guard'\nstat = '/**'");
    project.write("tidy.sh", "git push --force");
    project.assert_verdicts("deny", &["git reset --hard"]);
    project.assert_verdicts("none", &["sh tidy.sh; rm *.sh"]);
    holds(&project.log("security-audit.log"), "tidy.sh: read refused");
}

/// Copies a folder of release 1.1's, and applies `adapt` to its JSON files.
fn unpack(project: &Project, fixture: &str, target: &str, adapt: impl Fn(String) -> String) {
    let fixture = Path::new(RELEASE_1_1).join(fixture);
    let digest = hex::encode(Sha256::digest(project.root.to_str().unwrap()));
    for file in files_under(&fixture) {
        let path = format!("{target}/{}", file.strip_prefix(&fixture).unwrap().display());
        let mut content = fs::read(&file).unwrap();
        if content.starts_with(b"{") && !path.ends_with(".jsonl") {
            content = adapt(String::from_utf8(content).unwrap()).into_bytes();
        }
        project.write(&path.replace("PROJECT", &digest[..32]), content);
    }
}

#[test]
fn the_keys_and_the_compiled_guest_of_1_1_still_work() {
    let project = Project::committed();
    for name in ["hookhost.toml", "team.toml", "guest.wasm"] {
        let content = fs::read(Path::new(RELEASE_1_1).join(name)).unwrap();
        project.write(&format!("~/.claude/{name}"), content);
    }
    project.ok("validate");
    assert_eq!(project.outcomes(), ["ls", "ok \"main\"", "ok \"\""]);
    project.assert_verdicts("allow", &["cat README.md"]);
    project.assert_verdicts("deny", &["git commit -m x", "kubectl --context prod delete pod web"]);
    project.assert_verdicts("none", &["git push --force origin preview", "cat vault/a"]);
    let write = json!({"file_path": project.path("a.txt"), "content": "ACME-0123456789"});
    assert_eq!(verdict(&project.tool("Write", write)), "ask");
}

#[test]
fn a_projects_policy_that_was_trusted_needs_no_new_trust() {
    for release in [FIRST_RELEASE, RELEASE_1_1] {
        let project = Project::committed();
        for file in files_under(Path::new(release)) {
            if file.parent() == Some(Path::new(release)) {
                let name = file.file_name().unwrap().display();
                project.write(&format!(".claude/{name}"), fs::read(&file).unwrap());
            }
        }
        // These two keys are for the user's policy alone.
        let text = project.read(".claude/hookhost.toml").replace("state = \"user\"\n", "");
        project.write(".claude/hookhost.toml", text.split("[project.").next().unwrap());
        project.ok("trust --yes");
        let answers = || {
            ["ls", "npm install", "git commit -m x"]
                .map(|line| verdict(&project.bash(line)).to_owned())
        };
        let before = answers();
        // Those releases stored the trust, and no copy of the policy.
        project.remove("~/.claude/hookhost/policies");
        assert_eq!(answers(), before);
        project.ok("trust").says("Nothing in");
        project.remove(".claude");
        assert_eq!(answers(), before);
    }
}

#[test]
fn every_released_import_still_links() {
    for release in [RELEASE_1_1, RELEASE_2_0] {
        let project = Project::new();
        project.policy(&format!(
            "guest.all.source = '{release}/imports.wasm'\n[[hook]]\non = 'PreToolUse'\nguest = 'all'"
        ));
        project.bash("ls");
        // Only a guest that has been linked and called gets as far as its trap.
        holds(&project.log("hook-errors.log"), "unreachable");
    }
}

#[test]
fn the_approvals_and_stops_of_1_1_still_count() {
    let project = Project::committed();
    // An approval lasts 30 days.
    let renew = |slip: String| {
        let mut slip: Value = serde_json::from_str(&slip).unwrap();
        slip["time"] = chrono::Utc::now().to_rfc3339().into();
        slip.to_string()
    };
    unpack(&project, "approvals", "~/.claude/hookhost/approvals/PROJECT", renew);
    let stops = project.ok("log --stopped --format json").json();
    assert_eq!([&stops[0]["outcome"], &stops[1]["outcome"]], ["approved", "allowed-once"]);
    project.assert_verdicts("none", &["pkill node"]);
    project.assert_verdicts("ask", &["pkill python"]);
}

#[test]
fn the_history_of_1_1_opens_after_its_project_has_gone() {
    let project = Project::new();
    project.write("~/.claude/hookhost.toml", "version = 1\nstate = 'user'");
    let config = project.path("~/.claude");
    let move_home = |text: String| text.replace("/home/you/.claude", config.to_str().unwrap());
    unpack(&project, "claude", "~/.claude", move_home);
    project.ok("archive verify --all");
    project.ok("archive list --all").says("Tidy the notes").says("Run one command");
    project.ok("archive stats --all --by client").says("codex");
    project.ok("skills --all").says("review");
    project.ok("log --all").says("git.force-push-shared");
}

#[test]
fn a_snapshot_of_1_1_restores_whole() {
    let project = Project::committed();
    let move_project = |text: String| text.replace("/home/you/app", project.root.to_str().unwrap());
    unpack(&project, "snapshots", "~/.claude/hookhost/snapshots", move_project);
    project.ok("undo list").says("rm private/notes");
    project.ok("undo --yes").says("No call is known to have lost anything");
    project.ok("undo --turn --yes").says("video.mov has no copy").says("bring back  branch idea");
    assert!(!project.path("~/.claude/hookhost/snapshots/objects").exists());
    project.remove("private");
    project.ok("undo b41c07d9 --yes").says("bring back  private/notes");
    project.ok("undo 6d5147e1 --yes");
    assert_eq!(project.read("private/link"), "kept\n");
    project.shell("git show idea:idea.md", "").says("an idea");
}

#[test]
fn the_policy_that_allow_of_1_1_began_is_pointed_out_where_it_runs_no_guard() {
    let project = Project::new();
    let start = |session| project.event("SessionStart", json!({"session_id": session}));
    project.policy("[project.'~/other'.guest.command-guard.config]\nallow = ['git.reset-hard']");
    holds(work::message(&start("s1")), "replace it with `fallback = true`");
    project.policy("[project.'~/other']\npreset = 'guards'");
    assert_eq!(start("s2"), Value::Null);
}

/// The fixture's repository, with the stores that release 2.0 kept for it before it moved here.
fn home_of_2_0() -> Project {
    let project = Project::new();
    project.write("README.md", "first\n");
    project.script(
        "export GIT_AUTHOR_DATE=2027-01-01T00:00Z GIT_COMMITTER_DATE=2027-01-01T00:00Z
        git init -q; git checkout -qb main; git add .; git commit -qm First",
    );
    project.event("Notification", json!({}));
    let record = files_under(&project.path("~/.claude/hookhost/projects")).remove(0);
    let identity = project.read(".git/hookhost-id");

    for file in files_under(Path::new(RELEASE_2_0)) {
        let within = file.strip_prefix(RELEASE_2_0).unwrap().to_str().unwrap();
        if within.starts_with("claude/hookhost/projects/") {
            let mut stored: Value = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
            stored["identity"] = identity.as_str().into();
            stored["state"] = stored["state"]
                .as_str()
                .unwrap()
                .replace("/home/you", project.home.to_str().unwrap())
                .into();
            fs::write(&record, stored.to_string()).unwrap();
        } else {
            let path = format!("~/.claude/{}", within.trim_start_matches("claude/"));
            project.write(&path, fs::read(&file).unwrap());
        }
    }
    project
}

#[test]
fn the_keys_the_guest_and_the_approved_policy_of_2_0_still_work() {
    let project = home_of_2_0();
    // The checkout has no policy, so `yarn` is denied by the stored copy.
    project.assert_verdicts("deny", &["npm ci", "yarn"]);
    project.assert_verdicts("none", &["make", "dropdb shop_test"]);
    let answer = project.tool("Glob", json!({}));
    holds(work::message(&answer), "ok \"2\"\n[probe] ok \"2\"\n[probe] ok \"2\"\n[probe] Some(0)");
    project.ok("validate ../../.claude/hookhost.toml");
}

#[test]
fn the_history_and_the_timeline_of_2_0_open_whole() {
    let project = home_of_2_0();
    project.ok("archive verify");
    project.ok("archive stats --by session").says("$0.56");
    project.ok("log --stopped").says("trial").says("allowed-once");
    project.ok("undo list").says("Tidy the notes").says("(undone)");
    project.ok("redo --yes");
    assert_eq!(project.read("new.txt"), "new\n");
    project.ok("undo --yes");
    assert_eq!(project.read("private/link"), "kept\n");
    assert_eq!(project.read("large.txt"), "0123456789abcde\n".repeat(18_750));
    project.shell("git show idea:idea.md", "").says("an idea");
}
