//! Shared by the guards: rules as data, the user's overrides, and the classification of paths.

mod approval;
mod call;
pub mod disposable;
mod mcp;
mod overrides;
mod rule;
pub mod secret_names;
mod surroundings;

pub use approval::{Approval, Extent};
pub use call::{Sight, analyze_call};
pub use mcp::McpCall;
pub use overrides::{Override, Overrides, glob_faults};
pub use rule::{Finding, Rule, Standing, Verdict, ask, deny, reference};
pub use surroundings::{Surroundings, Target, Zone};
