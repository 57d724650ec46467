//! Saves and restores raw copies of the user's unsaved work. `docs/undo.md` has the format.

mod compare;
mod expire;
mod folder;
mod manifest;
mod request;
mod restore;
mod take;

pub use self::compare::{Difference, Plan};
pub use self::expire::expire_if_due;
pub use self::folder::{Listed, Store};
pub use self::manifest::{Content, SavedFile, Snapshot, Trigger};
pub use self::request::{Request, WantedReferences, would_fit};
pub use self::restore::restore;
pub use self::take::take;
