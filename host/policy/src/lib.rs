//! Parses TOML policies into checked hooks and grants. This crate does not depend on wasmtime.

pub mod approved;
pub mod branch_choice;
pub mod builtin;
mod cautions;
mod chain;
pub mod describe;
pub mod edit;
mod exceptions;
pub mod folders;
pub mod grants;
mod guest;
mod hook;
mod in_force;
pub mod keys;
mod load;
mod origin;
mod parse;
mod parse_guest;
mod parse_hook;
mod policy;
pub mod programs;
pub mod protected;
mod reader;
pub mod registration;
mod rule_needs;
pub mod schema;
pub mod scripts;
mod strictness;
mod syntax;
pub mod trust;
mod values;
mod version;

pub use guest::{Code, Guest};
pub use hook::{AllProjects, Condition, Hook, Program, Rights, Script};
pub use load::Policies;
pub use parse_guest::is_name;

pub use origin::{Place, Scope};
pub use parse_hook::default_name;
pub use policy::{Change, Policy, Proposal};
