//! Plain WASI commands as guests.

use serde_json::json;

use crate::support::*;

/// A preview 1 command with `text` at address 1000, and a few calls to use in `body`.
fn command(project: &Project, text: &str, body: &str, keys: &str) {
    let module = format!(
        r#"(module
  (import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "fd_read" (func $read (param i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
  (import "wasi_snapshot_preview1" "poll_oneoff" (func $poll (param i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "environ_get" (func $env (param i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "path_open" (func $path_open (param i32 i32 i32 i32 i32 i64 i64 i32 i32) (result i32)))
  (memory (export "memory") 2)
  (data (i32.const 1000) "{data}")
  (func $print (param $fd i32) (param $length i32)
    (i32.store (i32.const 0) (i32.const 1000)) (i32.store (i32.const 4) (local.get $length))
    (drop (call $write (local.get $fd) (i32.const 0) (i32.const 1) (i32.const 8))))
  (func $say (param $fd i32) (call $print (local.get $fd) (i32.const {length})))
  (func $copy (param $fd i32)
    (i32.store (i32.const 0) (i32.const 1000)) (i32.store (i32.const 4) (i32.const 5000))
    (drop (call $read (local.get $fd) (i32.const 0) (i32.const 1) (i32.const 8)))
    (call $print (i32.const 2) (i32.load (i32.const 8))))
  (func $open (param $flags i32) (result i32)
    (call $path_open (i32.const 3) (i32.const 1) (i32.const 1000) (i32.const {length}) (local.get $flags) (i64.const 2) (i64.const 0) (i32.const 0) (i32.const 16)))
  (func (export "_start") {body}))"#,
        data = text.escape_default(),
        length = text.len(),
    );
    project.write("~/.claude/g.wasm", wat::parse_str(module).unwrap());
    project.policy(&format!(
        "[guest.g]\nsource = \"g.wasm\"\n[[hook]]\non = \"PreToolUse\"\nguest = \"g\"\n{keys}"
    ));
}

const PRINT: &str = "(call $say (i32.const 1))";
const REFUSE: &str = "(call $exit (i32.const 2))";

fn reason(project: &Project) -> String {
    project.bash("ls")["hookSpecificOutput"]["permissionDecisionReason"]
        .as_str()
        .map_or("none", |reason| reason.split("\n[hookhost] ").next().unwrap())
        .into()
}

#[test]
fn stdout_and_the_exit_status_are_a_classic_answer() {
    let project = Project::new();
    command(&project, r#"{"decision":"block","reason":"no"}"#, PRINT, "");
    assert_eq!(reason(&project), "[g] no");
    command(&project, "", &format!("(call $copy (i32.const 0)) {REFUSE}"), "");
    holds(&reason(&project), r#""command":"ls""#);
    command(&project, r#"{"decision":"approve"}"#, PRINT, "");
    assert_eq!(reason(&project), "none");
    command(
        &project,
        "it broke",
        "(call $say (i32.const 2)) (call $exit (i32.const 1))",
        "on_error = \"ask\"",
    );
    holds(&reason(&project), "exited with status 1: it broke");
    command(&project, "last words", "(call $say (i32.const 2)) unreachable", "");
    project.bash("ls");
    holds(&project.log("hook-errors.log"), "printed: last words");
}

#[test]
fn a_sleeping_guest_is_given_up_and_a_deny_is_kept() {
    let project = Project::new();
    let sleep = "(i32.store (i32.const 144) (i32.const 1)) (i64.store (i32.const 152) (i64.const 3600000000000))
        (drop (call $poll (i32.const 128) (i32.const 200) (i32.const 1) (i32.const 8)))";
    command(
        &project,
        "",
        sleep,
        &format!(
            "timeout = \"100ms\"\n{}",
            probe_hook("later", "PreToolUse", json!([["say", "deny", "no"]]), "")
        ),
    );
    assert_eq!(reason(&project), "[later] no");
    holds(&project.log("hook-errors.log"), "[g] [ERROR] PreToolUse: timed out");
}

#[test]
fn only_granted_variables_are_in_the_environment() {
    let project = Project::new();
    let body = format!(
        "(drop (call $env (i32.const 100) (i32.const 1000))) (call $print (i32.const 2) (i32.const 200)) {REFUSE}"
    );
    command(&project, "", &body, "env = \"HOME\"");
    holds(&reason(&project), "HOME=/");
    lacks(&reason(&project), "PATH=");
}

#[test]
fn a_whole_folder_grant_is_a_read_only_preopen() {
    let project = Project::new();
    project.write("src/a.txt", "inside");
    project.write("b.txt", "outside");
    project.link("src/out", "../b.txt");
    let read = format!(
        "(if (i32.eqz (call $open (i32.const 0))) (then (call $copy (i32.load (i32.const 16))) {REFUSE}))"
    );
    let whole = "read = \"{project}/src/**\"";
    for (path, keys, expected) in [
        ("a.txt", whole, "[g] inside"),
        ("../b.txt", whole, "none"),
        ("out", whole, "none"),
        ("a.txt", "", "none"),
        ("a.txt", "read = \"{project}/src/*.txt\"", "none"),
        ("a.txt", &format!("{whole}\nexcept = \"{{project}}/src/x\""), "none"),
        ("a.txt", &format!("{whole}\nthrough = \"sanitizer\""), "none"),
    ] {
        command(&project, path, &read, keys);
        assert_eq!(reason(&project), expected, "{path} under {keys}");
    }
    project.ok("validate").says("is not preopened for `g`: WASI reads would go round `through`");
    let create_or_truncate = "(drop (call $open (i32.const 9)))";
    for path in ["a.txt", "new.txt"] {
        command(&project, path, create_or_truncate, whole);
        project.bash("ls");
    }
    assert_eq!(
        (project.read("src/a.txt").as_str(), project.path("src/new.txt").exists()),
        ("inside", false)
    );
}

#[test]
fn a_component_can_be_a_command_too() {
    let project = Project::new();
    command(&project, "", "", "on_error = \"deny\"");
    let component = r#"(component
      (core module $m (func (export "run") (result i32) (i32.const 1)))
      (core instance $i (instantiate $m))
      (func $run (result (result)) (canon lift (core func $i "run")))
      (instance $cli (export "run" (func $run)))
      (export "wasi:cli/run@0.2.0" (instance $cli)))"#;
    project.write("~/.claude/g.wasm", wat::parse_str(component).unwrap());
    holds(&reason(&project), "exited with status 1");
}

#[test]
fn no_preopen_holds_the_snapshots() {
    let project = Project::new();
    project.write("~/.claude/hookhost/snapshots/objects/a", "raw secret");
    project.write("~/.claude/hookhost/approvals/a", "beside them");
    let open_and_copy = format!(
        "(if (i32.eqz (call $open (i32.const 0))) (then (call $copy (i32.load (i32.const 16))) {REFUSE}))"
    );
    for (grant, path, expected) in [
        ("{claude}/hookhost/snapshots/**", "objects/a", "none"),
        ("{claude}/hookhost/**", "snapshots/objects/a", "none"),
        ("{claude}/**", "../snapshots/objects/a", "none"),
        ("{claude}/**", "a", "[g] beside them"),
    ] {
        command(&project, path, &open_and_copy, &format!("read = '{grant}'"));
        assert_eq!(reason(&project), expected, "{grant} {path}");
    }
}
