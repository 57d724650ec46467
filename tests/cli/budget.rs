//! The preset `budget`.

use serde_json::{Value, json};

use crate::support::clients::before_call;
use crate::support::records::*;
use crate::support::work::{message, reason};
use crate::support::*;

fn limited(project: Project, config: &str) -> Project {
    let policy = format!("version = 1\npreset = 'budget'\n[guest.budget.config]\n{config}");
    project.write("~/.claude/hookhost.toml", policy);
    project
}

fn call_in(project: &Project, session: &str, command: &str) -> Value {
    let call =
        json!({"session_id": session, "tool_name": "Bash", "tool_input": {"command": command}});
    project.event("PreToolUse", call)
}

/// What the first session has cost, as the denial of its next call gives it.
#[track_caller]
fn spent(project: &Project) -> String {
    let answer = project.bash("ls");
    reason(&answer)
        .split_whitespace()
        .find(|word| word.starts_with('$'))
        .unwrap_or("nothing")
        .into()
}

#[test]
fn the_user_is_told_once_at_four_fifths_and_a_plain_allow_lets_the_session_go_on() {
    let project = limited(Project::new(), "session_usd = 1");
    project.say("s1", costing(1, 79));
    assert_eq!(project.bash("ls"), Value::Null);
    project.say("s1", costing(2, 1));
    holds(message(&project.bash("ls")), "$0.80 at list price, of a budget of $1.00");
    assert_eq!(project.bash("ls"), Value::Null);

    project.say("s1", costing(3, 20));
    let answer = project.tool("Read", json!({"file_path": "a"}));
    assert_eq!(verdict(&answer), "deny");
    holds(reason(&answer), "To let the session go on, the user can run `hookhost allow");
    assert_eq!(call_in(&project, "s2", "ls"), Value::Null);
    project.ok("allow --yes").says("rest of that session");
    assert_eq!([project.bash("ls"), project.bash("pwd")], [Value::Null, Value::Null]);

    // The user still hears of each doubling, and a new limit is a new cap.
    project.say("s1", costing(4, 100));
    holds(message(&project.bash("ls")), "200%");
    assert_eq!(verdict(&limited(project, "session_usd = 1.5").bash("ls")), "deny");
}

#[test]
fn a_fallback_policy_keeps_its_budget_in_a_project_with_a_policy() {
    let project = limited(Project::new(), "session_usd = 1");
    let policy = format!("fallback = true\n{}", project.read("~/.claude/hookhost.toml"));
    project.write("~/.claude/hookhost.toml", policy);
    project.write(".claude/hookhost.toml", "version = 1\npreset = 'guards'");
    project.say("s1", costing(1, 100));
    assert_eq!(spent(&project), "$1.00");
}

#[test]
fn a_model_that_keeps_trying_has_its_turn_ended_and_the_report_shows_one_stop() {
    let project = limited(Project::new(), "session_usd = 1");
    project.say("s1", costing(1, 100));
    let goes_on = ["a", "b", "c", "d"].map(|command| project.bash(command)["continue"] != false);
    assert_eq!(goes_on, [true, true, true, false]);
    let stops = || project.ok("report --format json").json()["sessions"][0]["stops"].take();
    assert_eq!(stops().as_array().unwrap().len(), 1);
    project.ok(&format!(
        "{} --yes",
        stops()[0]["answer"].as_str().unwrap().trim_start_matches("hookhost ")
    ));
    assert_eq!(stops(), json!([]));

    // Raising the limit answers a stop too.
    limited(project.at("."), "session_usd = 0.5").bash("e");
    assert_eq!(stops().as_array().unwrap().len(), 1);
    limited(project.at("."), "session_usd = 5").bash("f");
    assert_eq!(stops(), json!([]));
}

#[test]
fn lifting_the_budget_lifts_a_guard_on_the_same_call_only_once() {
    let project = Project::committed();
    let policy = "version = 1\npreset = ['guards', 'budget']\nguest.budget.config.session_usd = 1";
    project.write("~/.claude/hookhost.toml", policy);
    project.say("s1", costing(1, 100));
    let push = || verdict(&project.bash("git push -f origin main")).to_owned();
    assert_eq!(push(), "deny");
    project.ok("allow --yes").says("also lifts budget.session");
    assert_eq!([push(), push()], ["none", "deny"]);
    assert_eq!(verdict(&project.bash("ls")), "none");
}

#[test]
fn the_day_adds_up_across_projects_and_clients_and_starts_afresh() {
    let first = limited(Project::new(), "day_usd = 1");
    first.write("~/other/file", "");
    let second = first.at("~/other");
    let yesterday = billed(9, 24 * 60, "claude-haiku-4-5", json!({"input_tokens": 5_000_000}));
    first.say("s1", yesterday + &costing(1, 60));
    assert_eq!(first.event("Stop", json!({})), Value::Null);

    // OpenCode has no transcript, so its plugin sends the counts with each call.
    let mut call = before_call(&second, "opencode", "Bash", &json!({"command": "ls"})).unwrap();
    let now = chrono::Utc::now().timestamp_millis();
    let info = json!({"id": "m1", "role": "assistant", "modelID": "claude-haiku-4-5", "time": {"created": now}, "tokens": {"input": 300_000}});
    call["messages"] = json!([{"info": info, "parts": []}]);
    assert_eq!(
        [second.stop_under("opencode", &call), second.stop_under("opencode", &call)],
        [None, None]
    );
    second.say("s2", costing(2, 10));
    holds(reason(&call_in(&second, "s2", "ls")), "Today's sessions have cost $1.00");
    assert_eq!(verdict(&first.bash("ls")), "deny");

    if cfg!(target_os = "linux") {
        first.days_ahead.set(1);
        assert_eq!(first.bash("ls"), Value::Null);
    }
}

#[test]
fn subagents_count_and_no_reply_counts_twice() {
    let project = limited(Project::native(), "session_usd = 0.01");
    let early = costing(1, 10);
    project.say("s1", &early);
    project.say("s1/subagents/agent-a", costing(2, 20));
    project.say("s1/subagents/workflows/w/agent-b", costing(3, 40));
    assert_eq!(spent(&project), "$0.70");

    // A reply grows over two records, and its second line comes in two pieces.
    let grown = |uuid: &str, output: u64| {
        billed(4, 0, "claude-haiku-4-5", json!({"output_tokens": output})).replace("b4", uuid)
    };
    let second = grown("second", 20_000);
    project.say("s1", grown("first", 2_000) + &second[..50]);
    assert_eq!(spent(&project), "$0.71");
    project.say("s1", &second[50..]);
    assert_eq!(spent(&project), "$0.80");

    // Resuming repeats a record, and a reply can come with an earlier time.
    project.say("s1", early + &billed(5, 1, "claude-haiku-4-5", json!({"input_tokens": 50_000})));
    assert_eq!(spent(&project), "$0.85");
    project.write(&project.transcript("s1"), second + &costing(6, 5));
    assert_eq!(spent(&project), "$0.90");
}

#[test]
fn a_long_session_stays_within_its_state_and_still_knows_its_oldest_replies() {
    let project = limited(Project::new(), "session_usd = 0.01");
    let old = |number| {
        billed(number, 9_000 - number as i64, "claude-haiku-4-5", json!({"input_tokens": 10_000}))
    };
    let all: String = (0..3_000).map(old).collect();
    project.say("s1", &all);
    (0..2_000).for_each(|n| project.say(&format!("s1/subagents/agent-{n:017}"), old(5_000 + n)));
    // On a busy machine, the first event runs out of time for reading.
    assert!((0..10).any(|_| spent(&project) == "$50.00"));
    project.say("s1", all.split_inclusive('\n').take(50).collect::<String>());
    assert_eq!(spent(&project), "$50.00");
}

#[test]
fn only_the_new_lines_are_read() {
    let project = limited(Project::native(), "session_usd = 0.01");
    let first = costing(1, 10);
    project.say("s1", &first);
    assert_eq!(spent(&project), "$0.10");
    let forged = first.replace("b1", "b7").replace("m1", "m7").replace("100000", "900000");
    project.write(&project.transcript("s1"), forged + &costing(2, 1));
    assert_eq!(spent(&project), "$0.11");
}

#[test]
fn a_fork_does_not_pay_for_its_origin() {
    let project = limited(Project::native(), "session_usd = 0.01");
    project.event("SessionStart", json!({"source": "fork"}));
    let copied = billed(1, 5, "claude-haiku-4-5", json!({"input_tokens": 900_000}));
    project.say("s1", copied + &costing(2, 3));
    assert_eq!(spent(&project), "$0.03");
}

#[test]
fn what_cannot_be_priced_or_counted_is_never_taken_for_free() {
    let project = limited(Project::native(), "session_usd = 1");
    project.say("s1", billed(1, 0, "acme-1", json!({"input_tokens": 100_000})));
    let answer = project.bash("ls");
    holds(message(&answer), "No price is known for acme-1");
    holds(reason(&answer), "$1.50");

    // A price that is given later holds for what has been counted too.
    let price = "prices.acme-1 = { input = 1, output = 1 }";
    let project = limited(project, &format!("day_usd = 0.01\n{price}"));
    assert_eq!(spent(&project), "$0.10");

    let project = limited(Project::new(), "session_usd = 1");
    project.say("s1", as_lines([json!({"role": "assistant", "message": {"content": "Done."}})]));
    holds(message(&project.event("Stop", json!({}))), "no counts of tokens");
}

#[test]
fn a_missing_or_mistyped_limit_is_told_and_only_a_lower_one_needs_no_trust() {
    holds(message(&limited(Project::new(), "").prompt()), "No limit is set");
    for (config, words) in [
        ("session_usd = '$5'", "number of dollars"),
        ("day_usd = 0", "above 0"),
        ("sesion_usd = 5", "session_usd"),
    ] {
        limited(Project::new(), config).run("validate").exits(1).says(words);
    }
    let project = Project::new();
    let set = |limit: &str| {
        let policy =
            format!("version = 1\npreset = 'budget'\nguest.budget.config.session_usd = {limit}");
        project.write(".claude/hookhost.toml", policy);
        project.event("SessionStart", json!({}));
    };
    project.say("s1", costing(1, 300));
    set("5");
    set("2");
    assert_eq!(verdict(&project.bash("ls")), "deny");
    set("50");
    assert_eq!(verdict(&project.bash("ls")), "deny");
    project.ok("trust --yes");
    assert_eq!(verdict(&project.bash("ls")), "none");
}
