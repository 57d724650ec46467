//! Client-independent types: events, calls, effects and answers, in a common format.
//!
//! That format has Claude Code's names for events, tools and fields, because existing policies,
//! guests and approvals use those names. `hookhost-clients` translates other clients' names.

pub mod answer;
mod call;
pub mod catalog;
mod effect;
mod matcher;
pub mod payload;
mod subject;
mod withheld;

pub use answer::Answer;
pub use call::{FileAccess, FileAction, McpTool, ShellLine, ToolCall};
pub use catalog::Event;
pub use effect::{Effect, Kind};
pub use matcher::Matcher;
pub use payload::{Payload, SkillEvent};
pub use subject::{LiftedBy, Subject};
pub use withheld::withheld;
