//! Runs hooks: guests on wasmtime, each with only its hook's rights, and scripts outside it.

mod access;
mod bindings;
mod cache;
mod embedded;
mod exports;
mod facts;
mod filter;
mod filter_guest;
mod handled;
mod imports;
mod instance;
mod lines;
mod linking;
mod memory;
mod redact;
mod run;
mod runtime;
mod sandbox;
pub mod script;
pub mod script_output;
mod state;
pub mod surface;
mod wasi_command;
pub mod watchdog;
mod workers;

pub use self::access::may_keep;
pub use bindings::shell::{Command, Word};
pub use bindings::types::{Check, Status};
pub use cache::COMPILE_COMMAND;
pub use facts::Facts;
pub use handled::Handled;
pub use imports::wasi::preopen_obstacle;
pub use sandbox::Sandbox;
pub use state::Run;
