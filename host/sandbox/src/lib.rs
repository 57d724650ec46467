//! Runs hooks, each with only its own rights: guests on wasmtime, and programs under the kernel's
//! confinement. A script is confined only if its hook says so.

mod access;
mod bindings;
mod cache;
mod confine;
mod earlier_values;
mod embedded;
mod exports;
mod facts;
mod filter;
mod filter_guest;
mod handled;
mod imports;
mod installations;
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
mod stand_ins;
mod state;
pub mod surface;
mod wasi_command;
pub mod watchdog;
mod workers;

pub use self::access::may_keep;
pub use bindings::shell::{Command, Word};
pub use bindings::types::{Check, Status};
pub use cache::COMPILE_COMMAND;
pub use confine::{clear_old_caches, locate_listed, unstartable_file};
pub use facts::Facts;
pub use handled::{Asked, Handled};
pub use imports::wasi::preopen_obstacle;
pub use sandbox::Sandbox;
pub use stand_ins::{Mode, StandIn, StandIns};
pub use state::{Run, Shared};
