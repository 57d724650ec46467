//! The timeline: checkpoints of a checkout round each call, and the way back to them.
//! `docs/undo.md` has the model and the stored files.
//!
//! A checkpoint records only what was there, and which event it was. Whose change is whose is worked
//! out from those facts when they are read.

pub mod activity;
mod authors;
mod checkpoint;
mod choice;
mod choose;
mod commands;
mod commits;
mod contents;
mod diffs;
mod events;
mod expire;
mod history;
mod id;
mod ledger;
mod losses;
mod migrate;
mod objects;
mod on_disk;
mod part;
mod plan;
mod recorder;
mod request;
mod restore;
mod scan;
mod steps;
mod store;
mod tree;
mod trees;

pub use self::authors::{Authors, Authorship};
pub use self::checkpoint::{Checkpoint, Event, Occasion};
pub use self::choice::Choice;
pub use self::choose::Scope;
pub use self::commits::Commit;
pub use self::contents::Contents;
pub use self::diffs::{Comparison, FileChange};
pub use self::events::{CallStart, Observer, Report};
pub use self::expire::{ExpiryNotice, upkeep};
pub use self::losses::Loss;
pub use self::migrate::migrate;
pub use self::part::{Part, in_words, part_of};
pub use self::plan::Plan;
pub use self::request::{Request, would_fit};
pub use self::restore::{Restored, Undoing};
pub use self::steps::{Step, Steps, Turn, net_changes};
pub use self::store::{MayKeep, Store, Timeline, Worktree};
pub use self::tree::is_same;
pub use self::tree::{Entry, Why};
pub use self::trees::Change;
