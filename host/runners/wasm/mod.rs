//! Runs guests on wasmtime, each with only its hook's rights.

mod access;
mod approvals;
mod bindings;
mod cache;
mod call;
mod call_json;
mod context;
mod exports;
mod files;
mod filter;
mod host;
mod instance;
mod json_imports;
mod lines;
mod linking;
mod memory;
mod repo;
mod sandbox;
mod session;
mod shell;
mod snapshots;
mod state;
pub mod surface;
mod terminal;
mod wasi;
mod wasi_command;
pub mod watchdog;
mod workers;

pub use bindings::shell::{Command, Word};
pub use bindings::types::{Check, Status};
pub use cache::COMPILE_COMMAND;
pub use context::RunContext;
pub use sandbox::Sandbox;
pub use wasi::preopen_obstacle;
