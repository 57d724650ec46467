//! One module for each interface that a guest can import.

mod approvals;
mod call;
mod call_json;
mod files;
mod host;
pub mod json;
mod keyvalue;
mod notices;
mod programs;
mod records;
mod repo;
mod session;
pub mod shell;
mod snapshots;
mod terminal;
mod timeline;
pub mod wasi;
mod workers;
