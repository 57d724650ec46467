//! What no client owns: events, calls, effects and answers, in the language common to all.
//!
//! That language has Claude Code's names for events, tools and fields, because released policies,
//! guests and approvals hold them. Another client's are translated in [`crate::clients`].

pub mod answer;
pub mod call;
pub mod catalog;
pub mod effect;
mod failure;
mod matcher;
pub mod payload;
pub mod subject;

pub use catalog::Event;
pub use failure::{Failure, FailureKind};
pub use matcher::Matcher;
pub use payload::{Payload, SkillEvent};
