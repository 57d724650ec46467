//! One event's way through the hooks. Immutable facts go in, each hook returns its requests,
//! a merge with no side effect makes a verdict of them, and one last step writes.

mod admit;
mod call_end;
mod commit;
mod judge;
mod merge;
mod notices;
mod objection;
mod record;
mod report;
mod select;
mod snapshot;
mod stop;
mod unregistering;

pub use commit::{answer, refuse};
pub use judge::{explain, run_hooks};
pub use merge::Verdict;
pub use report::{Report, effects_of};
