//! Gives a client's events and tools Claude Code's names and shapes on the way in, and cuts the
//! answer down to what that client takes on the way out.

mod draft;
mod native_answer;
mod patch;
pub mod skills;

pub use self::draft::{Draft, IN_SUBAGENT_PROMPT, decode, text_in};
pub use self::native_answer::{NativeAnswer, object};
