//! `approve-reads`. `tests/tools/reads_check.py` runs what it approves.

use serde_json::json;

use crate::support::*;

fn with_presets(presets: &str) -> Project {
    let project = Project::committed();
    project.write(".gitignore", ".env\nlocal/\n");
    project.write(".env", "A=1\n");
    project.write("~/.claude/hookhost.toml", format!("version = 1\npreset = {presets}"));
    project
}

#[test]
fn a_line_is_approved_only_as_far_as_the_disk_proves_it_harmless() {
    let project = with_presets("['approve-reads']");
    project.write("lib/a.txt", "a");
    project.write("odd/-o", "");
    project.write("bare/HEAD", "");
    project.link("lib/out", "/etc/hostname");
    project.link("notes.txt", project.path(".env"));
    project.assert_verdicts(
        "allow",
        &["cd lib && cat a.txt | wc -l", "git status", "grep -r --include=a.txt x lib", "rg x"],
    );
    for command in [
        "cat lib/out",
        "cat lib/*",
        "cat notes.txt",
        "grep -r x .",
        "rg -g '*' x",
        "cd odd && sort *",
        "cd missing; ls",
        "cd bare && git status",
        "find . -name '.e*' | xargs cat",
    ] {
        assert_ne!(verdict(&project.bash(command)), "allow", "{command}");
    }
    let unsandboxed = json!({"command": "ls", "dangerouslyDisableSandbox": true});
    assert_ne!(verdict(&project.tool("Bash", unsandboxed)), "allow");
    project.git("config core.fsmonitor ./watch");
    assert_ne!(verdict(&project.bash("git status")), "allow");
}

#[test]
fn git_is_not_approved_to_print_from_a_checkout_that_tracks_a_secret_file() {
    let project = with_presets("['approve-reads']");
    let printing = [
        "git log --check",
        "git diff --stat --check",
        "git show",
        "git diff --cached",
        "git stash show -w",
    ];
    project.assert_verdicts("allow", &printing);
    project.git("add -f .env").git("commit -m dotenv");
    project.assert_verdicts("none", &printing);
    project.assert_verdicts("allow", &["git log --stat", "git diff --stat", "git show --stat"]);
    project.git("rm --cached .env");
    project.assert_verdicts("none", &printing);
}

#[test]
fn a_projects_approve_reads_waits_for_trust_and_a_guard_still_wins() {
    let project = Project::committed();
    project.write(
        ".claude/hookhost.toml",
        "version = 1\npreset = ['guards', 'approve-reads']\nguest.path-guard.config.secrets = ['plans.md']",
    );
    assert_ne!(verdict(&project.bash("ls")), "allow");
    project.ok("trust --yes");
    assert_eq!(verdict(&project.bash("ls")), "allow");
    assert_eq!(verdict(&project.bash("cat plans.md")), "ask");
}
