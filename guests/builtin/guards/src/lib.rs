//! The component behind each built-in guest that reads a shell line, and behind the `shell` import.
//! On one event they take turns on one instance, each with its own config and rights, so that a
//! call is analysed once.

#![cfg(target_family = "wasm")]

use hookhost_sdk::bindings::shell_parser;
use hookhost_sdk::shell::Line;
use hookhost_sdk::{Checker, Effect, Event, Fault, Result, host};

/// Calls a function of the guest that the policy names.
macro_rules! of_named_guest {
    ($($call:tt)*) => {
        match host::name().as_str() {
            "path-guard" => path_guard::PathGuard::$($call)*,
            "undo" => undo::Undo::$($call)*,
            "approve-reads" => approve_reads::ApproveReads::$($call)*,
            "rules" => rules::Rules::$($call)*,
            _ => command_guard::CommandGuard::$($call)*,
        }
    };
}

fn handle(event: &Event) -> Result<Vec<Effect>> {
    match host::name().as_str() {
        "path-guard" => path_guard::handle(event),
        "undo" => undo::handle(event),
        "approve-reads" => approve_reads::handle(event),
        "rules" => rules::handle(event),
        _ => command_guard::handle(event),
    }
}

struct Guards;

impl Checker for Guards {
    fn check_config(events: &[String]) -> Vec<Fault> {
        of_named_guest!(check_config(events))
    }

    fn examples() -> Vec<serde_json::Value> {
        of_named_guest!(examples())
    }

    fn config_to_allow(rule: &str) -> Option<serde_json::Value> {
        of_named_guest!(config_to_allow(rule))
    }
}

impl shell_parser::Guest for Guards {
    fn parse(text: String, cwd: String, is_powershell: bool) -> Line {
        hookhost_sdk::shell_parser::parse(&text, &cwd, is_powershell)
    }

    fn analyses() -> u32 {
        hookhost_shell::analyses()
    }
}

shell_parser::export_shell_parser_world!(Guards);
hookhost_sdk::export_handler!(handle);
hookhost_sdk::export_checker!(Guards);
