//! `hookhost report`, and finding the session behind a change.

use serde_json::{Value, json};

use crate::support::records::*;
use crate::support::*;

fn sessions(project: &Project, flags: &str) -> Vec<Value> {
    let mut report = project.ok(&format!("report --format json {flags}")).json();
    serde_json::from_value(report["sessions"].take()).unwrap()
}

#[track_caller]
fn session(project: &Project, id: &str) -> Value {
    sessions(project, "").into_iter().find(|session| session["id"] == id).unwrap()
}

/// Each file as in `changed src/a.py +1 -2`.
fn files_of(session: &Value) -> Vec<String> {
    let line = |file: &Value| {
        let [action, path] = ["action", "path"].map(|key| file[key].as_str().unwrap());
        format!("{action} {path} +{} -{}", file["lines_added"], file["lines_removed"])
    };
    session["files"].as_array().unwrap().iter().map(line).collect()
}

fn subjects(session: &Value) -> Vec<&str> {
    session["commits"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["subject"].as_str().unwrap())
        .collect()
}

fn work(project: &Project, session: &str, script: &str) {
    let call = project.begin(session, "Bash", json!({"command": "./tool"}));
    project.script(script);
    project.event("PostToolUse", call);
}

fn ids(project: &Project, filter: &str) -> Vec<String> {
    let listed = project.ok(&format!("archive list --format json {filter}")).json();
    listed.as_array().unwrap().iter().map(|entry| entry["id"].as_str().unwrap().into()).collect()
}

#[test]
fn a_block_has_what_git_shows_and_none_of_what_others_changed_in_between() {
    let project = Project::committed();
    project.say("s1", prompt(1, "Tidy up") + &costing(2, 25));
    project.turn(&["seq 3 >> README.md; rm docs/guide.md; printf 'a\\0' > blob; seq 9 > gone"]);
    project.script("seq 100 200 >> README.md");
    work(&project, "s2", "seq 300 304 >> README.md; git commit -qam Theirs");
    project.turn(&["echo last >> README.md; rm gone; git add README.md; git commit -qm Mine"]);

    let first = session(&project, "s1");
    assert_eq!(
        files_of(&first),
        ["changed README.md +4 -0", "added blob +null -null", "deleted docs/guide.md +0 -1"]
    );
    assert_eq!(subjects(&first), ["Mine"]);
    assert_eq!(first["commits"][0]["id"], project.shell("git rev-parse HEAD", "").stdout.trim());
    let expected = json!({"client": "claude", "task": "Tidy up", "cost_usd": 0.25, "last_words": "reply 2", "worktree": project.root, "missing": []});
    expected
        .as_object()
        .unwrap()
        .iter()
        .for_each(|(key, value)| assert_eq!(&first[key], value, "{key}"));

    let second = session(&project, "s2");
    assert_eq!(
        (files_of(&second), subjects(&second)),
        (vec!["changed README.md +5 -0".into()], vec!["Theirs"])
    );
    assert_eq!((&second["missing"], &second["cost_usd"]), (&json!(["archive"]), &Value::Null));
    project.ok("report").says("No archive").says("+4 -0  README.md").says("> reply 2");
}

#[test]
fn what_needs_the_user_comes_first_and_goes_once_its_command_is_run() {
    let project = Project::with_unsaved_work();
    project.unseen("rm notes.md");
    for _ in 0..2 {
        project.begin("s2", "Bash", json!({"command": "git push -f origin main"}));
    }
    work(&project, "s3", "touch later");
    let all = sessions(&project, "");
    assert_eq!(Vec::from_iter(all.iter().map(|it| &it["id"])), ["s1", "s2", "s3"]);
    assert_eq!(all[0]["losses"][0]["files"], json!(["notes.md"]));
    assert_eq!(all[1]["stops"].as_array().unwrap().len(), 1);
    project.ok("report").says("2 need you");

    for need in [&all[0]["losses"][0], &all[1]["stops"][0]] {
        project.shell(&format!("{} --yes", need["answer"].as_str().unwrap()), "").exits(0);
    }
    project.ok("report").says("Nothing needs you").says("1 call taken back");
    assert_eq!(session(&project, "s1")["files"], json!([]));
}

#[test]
fn commits_that_a_call_fetched_or_checked_out_are_not_its_own() {
    let project = Project::committed();
    project.script("git clone -q --bare . ../up.git; git remote add origin ../up.git; git fetch -q; git clone -q ../up.git ../peer");
    project.script("cd ../peer; git commit -q --allow-empty -m Peer; git push -q origin main");
    project.turn(&[
        "git pull -q --ff-only origin main",
        "git switch -q unmerged; git switch -q main",
        "git commit -q --allow-empty -m Pushed; git push -q origin main",
        "GIT_COMMITTER_DATE=2020-01-01T00:00:00Z git commit -q --allow-empty -m Backdated",
        "git switch -qc topic; git commit -q --allow-empty -m One; git cherry-pick unmerged",
    ]);
    let session = session(&project, "s1");
    assert_eq!(subjects(&session), ["Pushed", "Backdated", "One", "experiment"]);
    assert_eq!(session["lasting"], json!(["a push to origin/main"]));
}

#[test]
fn a_session_that_was_killed_in_its_first_call_is_whole() {
    let project = Project::with_unsaved_work();
    project.say("s1", costing(1, 40));
    project.say("s1/subagents/agent-a", costing(2, 2));
    project.begin("s1", "Bash", json!({"command": "./tool"}));
    project.script("rm notes.md");
    let session = session(&project, "s1");
    assert_eq!((&session["cost_usd"], &session["subagents"]), (&json!(0.42), &json!(1)));
    assert_eq!(session["losses"][0]["files"], json!(["notes.md"]));
}

#[test]
fn the_period_takes_in_a_resumed_session_however_many_have_come_since() {
    let project = Project::native();
    let day = |number: usize, days: i64| {
        billed(number, days * 24 * 60, "claude-haiku-4-5", json!({"input_tokens": 10_000}))
    };
    project.say("resumed", day(1, 400) + &day(2, 0));
    (10..150).for_each(|number| project.say(&format!("old{number}"), day(number, 3)));
    project.ok("archive import");
    // A day's report does not open the entries, or the other sessions' files.
    let index = project.log("main-session/index.json");
    let (head, _) = index.split_once("\"sessions\"").unwrap();
    project.write("{state}/logs/main-session/index.json", format!("{head}!\n}}\n"));
    let [resumed] = &sessions(&project, "")[..] else { panic!("one session was expected") };
    assert_eq!((&resumed["cost_usd"], &resumed["missing"]), (&json!(0.01), &json!(["timeline"])));
    holds(&project.log("main-session/index.json"), "!");
    project.ok("report").says("It began before this period").says("No timeline");
    assert_eq!(sessions(&project, "--since 5d").len(), 141);
    project.ok("report --since 2999-01-01").says("No session since");
}

#[test]
fn texts_stay_text_on_the_page_and_in_the_terminal() {
    let (project, hostile) =
        (Project::with_unsaved_files(), "<script>x</script><img src=x>\u{1b}[2J\"");
    let said = billed(1, 0, hostile, json!({"input_tokens": 1}))
        .replace("\"reply 1\"", &json!(hostile).to_string());
    project.say("s1", prompt(2, hostile) + &said);
    project.event("UserPromptSubmit", json!({"prompt": hostile}));
    let name = hostile.replace('/', "") + "\nlost";
    project.call(&format!("./tool '{hostile}'"), || {
        project.write(&name, hostile);
        project.remove("notes.md");
        project
            .shell("git -c user.name=T -c user.email=t@example.com commit -qF -", hostile)
            .exits(0);
    });
    project.bash(&format!("git push -f origin main # {hostile}"));

    let page = project.ok("report --format html").stdout;
    assert!(page.matches("&lt;script&gt;").count() >= 9, "{page}");
    let text = project.ok("report").stdout;
    for live in ["<script", "<img", "\u{1b}", "http", "url("] {
        lacks(&page.replace("http-equiv", ""), live);
    }
    lacks(&text, "\u{1b}");
    lacks(&text, "\nlost");
}

#[test]
fn under_all_each_project_is_masked_by_its_own_secrets_and_patterns() {
    let project = Project::committed();
    let (old, new, key) = ("earlier-plain-words", "correct-horse-battery-9", secret(2));
    project.write(".env", format!("SESSION_SALT={old}\n"));
    project.write(
        ".claude/hookhost.toml",
        "version = 1\nguest.sanitizer.config.patterns = ['ACME-[0-9]+']",
    );
    project.ok("trust --yes");
    project.turn(&[&format!(
        "echo DB_PASSWORD={new} > .env; echo 'see {new} ACME-77 {key}' > ACME-78.txt"
    )]);
    // This reply is archived only by the report.
    project.say("s1", costing(1, 1).replace("reply 1", &format!("I used {new} and ACME-79")));

    let elsewhere = project.at("~/");
    for format in ["html", "json", "text"] {
        let shown = elsewhere.ok(&format!("report --all --format {format}")).says("I used").stdout;
        for hidden in [old, new, &key, "ACME-7"] {
            lacks(&shown, hidden);
        }
    }
    elsewhere.ok("report --all --format html").says("+see ***");
    lacks(&project.everything_stored(), new);
}

#[test]
fn under_all_an_answer_works_from_anywhere_and_a_broken_project_is_named() {
    let project = Project::with_unsaved_work();
    project.unseen("rm notes.md");
    project.write("~/broken/file", "");
    let broken = project.at("~/broken");
    broken.git("init -q").prompt();
    broken.write(".claude/hookhost.toml", "version = 1\nguest.sanitizer.config.patterns = ['(']");
    broken.run("trust --yes");
    let home = project.at("~/");
    let report = home.run("report --all --format json").exits(1).says("broken").json();
    let answer = report["sessions"][0]["losses"][0]["answer"].as_str().unwrap();
    home.shell(&format!("{answer} --yes"), "").exits(0);
    assert_eq!(project.read("notes.md"), "unsaved notes.md\n");
}

#[test]
fn list_finds_the_session_behind_a_shells_change_and_a_commit() {
    let project = Project::committed();
    for (number, id) in ["s1", "s2"].into_iter().enumerate() {
        project.say(id, costing(number, 1));
        work(&project, id, &format!("echo {id} > {id}.txt; git add .; git commit -qm {id}"));
        project.quiet("Stop", id);
    }
    project.script("git commit -q --allow-empty -m Mine");
    assert_eq!(ids(&project, "--file s1.txt"), ["s1"]);
    assert_eq!(ids(&project.at("~/"), "--all --file ./s2.txt"), ["s2"]);
    assert_eq!(ids(&project, "--commit HEAD~1"), ["s2"]);
    let short = project.shell("git rev-parse --short HEAD~2", "").stdout;
    assert_eq!(ids(&project, &format!("--commit {short}")), ["s1"]);
    assert!(ids(&project, "--commit HEAD").is_empty());
    project.run("archive list --commit nowhere").exits(2).says("no such commit");

    work(&project, "s3", "touch s3.txt");
    project.ok("archive list --file s3.txt").says("s3 matches, and has no archive");
}

#[test]
fn with_no_timeline_a_commit_is_found_by_what_git_printed() {
    let project = Project::native();
    let ran = |number, command: &str| {
        call(number, "Bash", json!({"command": command}))
            + &result(number + 1, number, "[main 1a2b3c4] Fix it\n 1 file", false)
    };
    project.say("maker", ran(1, "git commit -am 'Fix it'"));
    project.say("reader", ran(5, "cat build.log"));
    project.ok("archive import");
    assert_eq!(ids(&project, "--commit 1A2B3C4d5e6f"), ["maker"]);
}

#[test]
fn a_block_says_which_part_of_its_timeline_is_missing() {
    let project = Project::committed();
    project.say("s1", billed(1, 3 * 24 * 60, "claude-haiku-4-5", json!({"input_tokens": 9})));
    project.turn(&["mkdir deep; touch deep/only-in-one-tree"]);
    work(&project, "s2", "touch later");
    assert_eq!(sessions(&project, "--since 9d")[1]["missing"], json!(["start_of_timeline"]));

    let holds_it =
        |file: &&std::path::PathBuf| project.read(file.to_str().unwrap()).contains("only-in-one");
    let files = project.snapshot_files();
    let objects = files.iter().filter(|file| file.parent().unwrap().ends_with("objects"));
    objects.filter(holds_it).for_each(|file| std::fs::remove_file(file).unwrap());
    assert_eq!(session(&project, "s1")["missing"], json!(["part_of_timeline"]));
    assert_eq!(files_of(&session(&project, "s2")), ["added later +0 -0"]);

    // A turn that began before the period, and has changed nothing in it, was still watched.
    let since = chrono::Utc::now() + chrono::TimeDelta::milliseconds(1);
    project.event("Stop", json!({}));
    let [late] = &sessions(&project, &format!("--since {}", since.to_rfc3339()))[..] else {
        panic!()
    };
    assert_eq!((&late["missing"], &late["files"]), (&json!([]), &json!([])));
}

#[test]
fn a_worktree_that_comes_and_goes_is_no_change_and_brings_no_commits() {
    let project = Project::committed();
    project.turn(&[
        "git worktree add -q .claude/worktrees/w -b w; git worktree add -q ../outside -b outside",
        "echo more >> README.md",
        "git worktree remove .claude/worktrees/w; git worktree remove ../outside",
    ]);
    let session = session(&project, "s1");
    assert_eq!(
        (files_of(&session), subjects(&session)),
        (vec!["changed README.md +1 -0".into()], vec![])
    );
}

#[test]
fn moves_replaced_files_and_amended_commits_read_as_in_git() {
    let project = Project::committed();
    project.turn(&[
        "git mv docs/guide.md manual.md; git commit -qm One",
        "git commit -q --amend -m Two",
        "rm README.md; mkdir README.md; printf 'a\\0' > README.md/blob",
    ]);
    assert_eq!(
        files_of(&session(&project, "s1")),
        ["deleted README.md +0 -1", "added README.md/blob +null -null", "moved manual.md +0 -0"]
    );
    let printed =
        project.ok("report").says("(moved from docs/guide.md)").says("no lines counted in 1");
    printed.says("One (no longer on any branch)\n").says(" Two\n");
}

#[test]
fn the_page_masks_what_a_file_of_secrets_used_to_hold() {
    let project = Project::committed();
    let [first, second, third] =
        [1, 2, 3].map(|seed| random_text(&mut fastrand::Rng::with_seed(seed), 20));
    project.write(".env", format!("DB_PASSWORD={first}\nDB_URL=postgres://app:{second}@db/app\n"));
    project.write("config/secrets.yml", format!("salt: '{third}'\n"));
    project
        .turn(&[&format!("echo 'connect({first}, {second}, {third})' > a.py"), "echo A=1 > .env"]);
    project.write("config/secrets.yml", "salt: changed by the user\n");
    let page = project.ok("report --format html").says("+connect(***").stdout;
    [first, second, third].iter().for_each(|value| lacks(&page, value));
}

#[test]
fn a_removed_session_has_no_block_and_a_name_need_not_be_text() {
    let project = Project::committed();
    project.say("s1", costing(1, 1));
    project.turn(&["echo private > a.txt"]);
    project.shell(r#"hookhost archive list --file "$(printf 'x\377')""#, "").exits(0);
    project.ok("archive remove s1");
    project.ok("report --format html").says("No session since");
}
