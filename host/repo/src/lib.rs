//! Finding a repository in any layout, its identity and its folders, and asking git about it.

pub mod contents;
pub mod exclude;
pub mod forecast;
mod git;
pub mod identity;
mod layout;
pub mod places;
pub mod references;
pub mod scratch;
pub mod status;

pub use self::git::{Answers, Git, ask_in};
pub use self::layout::{Family, Repository};
pub use self::places::Places;
