//! No command line makes a guard fail. The commands are only read, and never run.
#![no_main]

use hookhost_sdk::call::Dialect;
use hookhost_sdk::testing;
use serde_json::json;

libfuzzer_sys::fuzz_target!(|command: &str| {
    testing::with_host(|host| {
        host.dialect = None;
        host.variables = [("project", "/nonexistent/app"), ("home", "/nonexistent")]
            .map(|(name, path)| (name.into(), vec![path.into()]))
            .into();
    });
    let payload = json!({
        "hook_event_name": "PreToolUse",
        "cwd": "/nonexistent/app",
        "tool_name": "Bash",
        "tool_input": {"command": command},
    });
    let event = testing::event(&payload.to_string());
    command_guard::handle(&event).unwrap();
    path_guard::handle(&event).unwrap();
    approve_reads::handle(&event).unwrap();
    secret_guard::handle(&event).unwrap();
    undo::handle(&event).unwrap();

    testing::with_host(|host| host.dialect = Some(Dialect::Zsh));
    command_guard::handle(&event).unwrap();

    let mut payload = payload;
    payload["tool_name"] = "PowerShell".into();
    let event = testing::event(&payload.to_string());
    command_guard::handle(&event).unwrap();
    path_guard::handle(&event).unwrap();
});
