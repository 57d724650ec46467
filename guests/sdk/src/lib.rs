//! Write a hookhost guest in Rust.
//!
//! ```
//! use hookhost_sdk::{Effect, Event, Result};
//!
//! fn handle(event: &Event) -> Result<Vec<Effect>> {
//!     let payload: serde_json::Value = event.parse()?;
//!     let content = payload["tool_input"]["content"].as_str().unwrap_or_default();
//!     Ok(Vec::from_iter(content.contains("TODO").then(|| Effect::deny("Finish it first."))))
//! }
//!
//! hookhost_sdk::export_handler!(handle);
//!
//! # fn main() {
//! let write = r#"{"hook_event_name": "PreToolUse", "tool_input": {"content": "// TODO"}}"#;
//! assert_eq!(handle(&hookhost_sdk::testing::event(write)).unwrap().len(), 1);
//! # }
//! ```
//!
//! Each import in `wit/guest.wit`, which documents it, is a module of the same name, such as
//! [`files`] or [`programs`]. Built for WebAssembly, those call the host. Built natively, they call a
//! stand-in that [`testing`] sets up, so `cargo test` and a debugger work on a guest's logic.

#[doc(hidden)]
pub mod bindings;
#[cfg(feature = "cli")]
pub mod cli;
pub mod config;
mod error;
mod event;
pub mod keyvalue;
pub mod shell;
#[cfg(any(feature = "shell-parser", not(target_family = "wasm")))]
#[doc(hidden)]
pub mod shell_parser;
#[cfg(not(target_family = "wasm"))]
pub mod testing;
pub mod time;
pub mod views;

pub use bindings::hookhost::guest::types::{
    Check, Count, Effect, EffectKind, Event, Fault, Filtered, Status,
};
#[cfg(target_family = "wasm")]
pub use bindings::hookhost::guest::{
    approvals, call, files, host, log, notices, programs, records, repo, session, snapshots,
    terminal, timeline, workers,
};
pub use error::{Error, Found, Result};
#[cfg(not(target_family = "wasm"))]
pub use testing::{
    approvals, call, files, host, log, notices, programs, records, repo, session, snapshots,
    terminal, timeline, workers,
};

/// A guest that can check itself. Every method has a default.
pub trait Checker {
    /// Faults in the config, given the events on which the policy runs the guest.
    fn check_config(_events: &[String]) -> Vec<Fault> {
        Vec::new()
    }

    /// Lines for `hookhost doctor`.
    fn check_health(_repair: bool) -> Vec<Check> {
        Vec::new()
    }

    /// Cases for `hookhost guest test`.
    fn examples() -> Vec<serde_json::Value> {
        Vec::new()
    }

    /// The config keys that would switch a rule off.
    fn config_to_allow(_rule: &str) -> Option<serde_json::Value> {
        None
    }
}

/// The first path that a policy variable such as `project` stands for.
pub fn place(variable: &str) -> String {
    host::variable(variable).into_iter().next().unwrap_or_default()
}

/// The absolute paths of the files that this event's file tool writes or edits. None of them can be
/// taken for an option.
pub fn written_files() -> Result<Vec<String>> {
    let Some(call::ToolCall::Files(files)) = call::current()? else { return Ok(Vec::new()) };
    let is_written = |file: &call::FileAccess| {
        matches!(file.action, call::FileAction::Write | call::FileAction::Edit)
    };
    Ok(files.into_iter().filter(is_written).map(|file| file.path).collect())
}
