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
            "path-guard" => path_guard::$($call)*,
            "undo" => undo::$($call)*,
            "approve-reads" => approve_reads::$($call)*,
            "rules" => rules::$($call)*,
            "secrets" => secret_guard::$($call)*,
            _ => command_guard::$($call)*,
        }
    };
}

fn handle(event: &Event) -> Result<Vec<Effect>> {
    of_named_guest!(handle(event))
}

struct Guards;

impl Checker for Guards {
    fn check_config(events: &[String]) -> Vec<Fault> {
        of_named_guest!(Checks::check_config(events))
    }

    fn examples() -> Vec<serde_json::Value> {
        of_named_guest!(Checks::examples())
    }

    fn config_to_allow(rule: &str) -> Option<serde_json::Value> {
        of_named_guest!(Checks::config_to_allow(rule))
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
