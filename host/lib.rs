//! hookhost runs coding agents' hooks as sandboxed WebAssembly components.
//! `docs/architecture.md` follows one event through these modules.
//!
//! The library serves the `hookhost` binary and its fuzz targets. It promises no stable API.

mod checks;
pub mod cli;
pub mod clients;
mod columns;
mod deadline;
mod diagnostic;
mod disk;
mod dispatch;
pub mod event;
mod identity;
mod limits;
mod moment;
mod path_text;
mod places;
mod platform;
mod policy;
mod process;
mod repo;
pub mod runners;
mod setup;
mod store;
mod text;

/// What the fuzz targets need from the private modules.
#[doc(hidden)]
pub mod fuzzing {
    pub use crate::diagnostic::Source;
    pub use crate::places::Places;
    pub use crate::policy::{Policy, Scope};
    pub use crate::setup::guests::oci::Reference;
}
