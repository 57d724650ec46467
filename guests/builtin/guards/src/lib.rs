//! The component behind `command-guard`, `path-guard`, `undo`, `approve-reads` and the `shell`
//! import. They share one component so that an event compiles and loads the shell parser only once.
//! Each guest still gets its own instance.

#![cfg(target_family = "wasm")]

use approve_reads::ApproveReads;
use command_guard::CommandGuard;
use hookhost_sdk::bindings::shell_parser;
use hookhost_sdk::shell::Line;
use hookhost_sdk::{Checker, Effect, Event, Fault, Result, host};
use path_guard::PathGuard;
use undo::Undo;

fn handle(event: &Event) -> Result<Vec<Effect>> {
    match host::name().as_str() {
        "path-guard" => path_guard::handle(event),
        "undo" => undo::handle(event),
        "approve-reads" => approve_reads::handle(event),
        _ => command_guard::handle(event),
    }
}

struct Guards;

impl Checker for Guards {
    fn check_config(events: &[String]) -> Vec<Fault> {
        match host::name().as_str() {
            "path-guard" => PathGuard::check_config(events),
            "undo" => Undo::check_config(events),
            "approve-reads" => ApproveReads::check_config(events),
            _ => CommandGuard::check_config(events),
        }
    }

    fn config_to_allow(rule: &str) -> Option<serde_json::Value> {
        match host::name().as_str() {
            "path-guard" => PathGuard::config_to_allow(rule),
            "undo" => Undo::config_to_allow(rule),
            _ => CommandGuard::config_to_allow(rule),
        }
    }
}

impl shell_parser::Guest for Guards {
    fn parse(text: String, cwd: String, is_powershell: bool) -> Line {
        hookhost_sdk::shell_parser::parse(&text, &cwd, is_powershell)
    }
}

shell_parser::export_shell_parser_world!(Guards);
hookhost_sdk::export_handler!(handle);
hookhost_sdk::export_checker!(Guards);
