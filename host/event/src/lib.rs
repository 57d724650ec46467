//! What no client owns: events, calls, effects and answers, in the language common to all.
//!
//! That language has Claude Code's names for events, tools and fields, because released policies,
//! guests and approvals hold them. Another client's are translated in `hookhost-clients`.

pub mod answer;
mod call;
pub mod catalog;
mod effect;
mod matcher;
pub mod payload;
mod subject;

pub use answer::Answer;
pub use call::{FileAccess, FileAction, McpTool, ShellLine, ToolCall};
pub use catalog::Event;
pub use effect::{Effect, Kind};
pub use matcher::Matcher;
pub use payload::{Payload, SkillEvent};
pub use subject::{LiftedBy, Subject};
