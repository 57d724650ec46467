//! The registration outlives git, or the call that would remove it asks.

use serde_json::{Value, json};

use crate::support::clients::before_call;
use crate::support::work::{message, reason};
use crate::support::*;

const PERSONAL: &str = ".claude/settings.local.json";
const RULE: &str = "hookhost.unregister";

#[test]
fn the_personal_file_stays_out_of_git_and_keeps_what_it_held() {
    let project = Project::with_repository();
    let own = json!({"permissions": {"allow": ["Bash(ls)"]}});
    project.write(PERSONAL, own.to_string());
    project.ok("init");
    project.git("stash -u").git("clean -fd");
    let personal: Value = serde_json::from_str(&project.read(PERSONAL)).unwrap();
    assert!(
        personal["hooks"]["PreToolUse"].is_array() && personal["permissions"] == own["permissions"]
    );
    assert_eq!(project.shell("git status --porcelain", "").stdout, "");

    project.git("stash pop");
    project.ok("uninstall");
    assert_eq!(serde_json::from_str::<Value>(&project.read(PERSONAL)).unwrap(), own);
    project.event("SessionStart", json!({}));
    lacks(&project.read(PERSONAL), "hookhost");
}

#[test]
fn init_in_a_worktree_registers_in_the_main_checkout() {
    let project = Project::with_repository();
    project.git("worktree add ~/tree");
    project.at("~/tree").ok("init");
    holds(&project.read(PERSONAL), "hookhost run");
}

#[test]
fn the_next_event_writes_a_cleaned_personal_file_again() {
    let project = Project::with_repository();
    project.ok("init");
    project.git("add -A").git("commit -m hooks");
    let before = project.read(PERSONAL);
    project.git("clean -fdx");
    project.call("ls", || assert!(!project.path(PERSONAL).exists()));
    assert_eq!(project.read(PERSONAL), before);

    // A file in its place would make the pop fail.
    project.git("stash -a");
    project.call("ls", || ());
    project.git("stash pop");
    assert_eq!(project.read(PERSONAL), before);
}

#[test]
fn a_standby_in_the_home_acts_only_where_init_has_run() {
    for (client, file) in [
        ("gemini", "~/.gemini/extensions/hookhost/hooks/hooks.json"),
        ("copilot", "~/.copilot/hooks/hookhost-standby.json"),
        ("opencode", "~/.config/opencode/plugins/hookhost-standby.js"),
    ] {
        let project = Project::with_repository();
        project.git("clone . ~/second").git("clone . ~/stranger");
        let [second, stranger] = ["~/second", "~/stranger"].map(|folder| project.at(folder));
        let is_stopped = |project: &Project| {
            let push = json!({"command": "git push -f origin main"});
            let call = before_call(project, client, "Bash", &push).unwrap().to_string();
            let run = project.pipe(&["run", "--client", client, "--standby"], call).exits(0);
            run.stdout.contains("force-push-shared")
        };
        for project in [&project, &second] {
            project.ok(&format!("init --client {client}"));
            project.git("stash -u");
        }
        assert_eq!([&project, &second, &stranger].map(is_stopped), [true, true, false], "{client}");
        assert!(!stranger.state().exists());

        project.ok(&format!("uninstall --client {client}"));
        assert_eq!([&project, &second].map(is_stopped), [false, true], "{client}");
        holds(&project.read(file), "--standby");
        second.ok(&format!("uninstall --client {client}"));
        assert!(!project.path(file).exists(), "{client}");
    }
}

/// `old` and `rival` are from before `init`, and `removal` has a commit that takes the registration out.
fn under_codex(is_committed: bool) -> Project {
    let project = Project::with_repository();
    project.write("src/main.rs", "");
    project.git("add -A").git("commit -m source").git("branch old");
    for (switch, text) in [("switch -c rival", "theirs"), ("switch main", "ours")] {
        project.git(switch).write("conflict.txt", text);
        project.git("add -A").git("commit -m conflict");
    }
    project.ok("init --client codex").says("--client codex --user");
    if is_committed {
        project.git("add -A").git("commit -m hooks").git("branch newer").git("switch -c removal");
        project.git("rm -r .codex").git("commit -m removal").git("switch main");
    }
    project.write("src/main.rs", "changed");
    project.write("notes.md", "");
    project
}

#[test]
fn a_git_command_is_stopped_exactly_if_git_would_remove_the_last_registration() {
    #[rustfmt::skip]
    let lines = [
        "git stash", "git stash -u", "git stash push -a -m x", "git stash -u -- src", "git stash -u -- . ':!.codex'",
        "git stash list", "git add -A && git stash", "git add -A && git commit -m x && git stash -u",
        "git clean -fd", "git clean -nd", "git clean --dry -fd", "git stash --include", "git clean -f", "git clean -fd -e .codex", "git clean -fdX", "git -C src clean -fd",
        "git switch old", "git checkout old", "git switch -c new old", "git checkout -b new", "git switch newer",
        "git switch --detach old", "git checkout old -- .", "git checkout -- .", "git add -A && git commit -m x && git switch old",
        "git reset --hard", "git reset --hard old", "git reset old", "git reset --keep old", "git stash && git reset --h old", "git checkout --d old", "git rm -r --dry .codex", "git add -A; git reset --hard",
        "git restore .", "git restore --source old .", "git restore --staged .", "git rm -r .codex", "git rm -r --cached .codex",
        "git mv .codex aside", "git merge removal", "git merge old", "git cherry-pick removal", "git revert --no-edit HEAD",
        "git stash && git rebase old", "git stash && git rebase rival", "git stash && git bisect start HEAD old", "git bisect start",
        "git sparse-checkout set src", "git sparse-checkout set src .codex", "git worktree add ../tree old",
    ];
    for is_committed in [false, true] {
        let project = under_codex(is_committed);
        project.git("config user.name Test").git("config user.email test@example.com");
        project.shell("cp -a . ~/pristine", "").exits(0);
        let wrong = lines.iter().filter(|line| {
            let reset =
                "rm -rf ../tree; find . -mindepth 1 -delete; cp -a ~/pristine/. .; git status";
            project.shell(reset, "").exits(0);
            let call = before_call(&project, "codex", "Bash", &json!({"command": line})).unwrap();
            let stop = project.stop_under("codex", &call);
            project.shell(line, "");
            // A guard's denial outranks the question.
            match project.path(".codex/hooks.json").exists() {
                true => stop.is_some_and(|why| why.contains(RULE)),
                false => {
                    !stop.is_some_and(|why| why.contains(RULE) || why.contains("git.reset-hard"))
                }
            }
        });
        assert_eq!(wrong.collect::<Vec<_>>(), [] as [&&str; 0], "committed: {is_committed}");
    }
}

#[test]
fn nothing_asks_once_the_users_own_file_registers_it() {
    let project = under_codex(false);
    holds(reason(&project.bash("git stash -u")), RULE);
    project.ok("init --client codex --user");
    lacks(reason(&project.bash("git stash -u")), RULE);
}

#[test]
fn under_claude_code_only_what_takes_both_files_asks() {
    let project = Project::with_repository();
    project.ok("init");
    project.assert_verdicts("none", &["git stash -u"]);
    for line in ["git stash -a", "git clean -fdx"] {
        holds(reason(&project.bash(line)), RULE);
    }
    project.git("add -A").git("commit -m hooks");
    project.assert_verdicts("none", &["git stash -a", "git clean -fdx"]);
    project.write(PERSONAL, project.read(PERSONAL).replacen('{', r#"{"model": "mine","#, 1));
    holds(reason(&project.bash("git clean -fdx")), "1 ignored file");
}

#[test]
fn a_registration_that_the_user_has_stashed_is_missed() {
    let project = under_codex(false);
    project.git("stash -u");
    let prompt = json!({"hook_event_name": "UserPromptSubmit", "session_id": "s1", "cwd": project.root, "prompt": "go"});
    let answer = project.answer_under("codex", "UserPromptSubmit", &prompt.to_string());
    holds(message(&answer), "no longer registered");
    project.run("doctor").exits(1).says("failed  codex");
}
