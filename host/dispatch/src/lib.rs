//! Dispatches one event. Each hook gets immutable facts and returns its requests, a pure merge
//! turns the requests into a verdict, and one last step does the writing.
//!
//! Two claims are written before the hooks run, because racing processes must agree on them: that
//! of a `once` hook, and that of an event which arrives through two registrations.
//!
//! A rewrite on PermissionRequest comes after the guards, so the PreToolUse hooks that can object
//! judge the new input again. If one of them objects, the approval is withdrawn.

mod admit;
mod call_end;
mod checkpoint;
mod commit;
mod desktop;
mod judge;
mod losses;
mod merge;
mod notices;
mod objection;
mod record;
mod report;
mod select;
mod stop;
mod unregistering;

pub use commit::{answer, refuse};
pub use judge::{explain, replay, run_hooks};
pub use losses::of_expiry as expiry_notice;
pub use merge::Verdict;
pub use report::{Report, effects_of};
pub use stop::in_words as call_in_words;
