//! The agents that call hookhost. Each has one folder here, which translates between its own
//! protocol and the common format of `hookhost-event`.

pub mod call;
pub mod claude;
mod client;
mod codex;
mod command;
mod copilot;
mod cursor;
mod gemini;
mod history;
mod json_hooks;
mod opencode;
mod past_call;
mod protocol;
mod registration;
mod roster;
mod settings;
mod shell;
mod translate;
mod vocabulary;

pub use client::Client;
pub use history::transcript_folders;
pub use protocol::Replacing;
pub use registration::{EntryOptions, Need, Needs, STANDBY_FLAG};
pub use roster::*;
pub use settings::Settings;
pub use shell::Dialect;
