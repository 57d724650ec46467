//! Finding a repository in any layout, its identity and its folders, and asking git about it.

pub mod contents;
pub mod exclude;
mod filtered;
pub mod forecast;
mod git;
pub mod identity;
pub mod index;
mod layout;
pub mod objects;
pub mod places;
pub mod query;
pub mod references;
pub mod scratch;
pub mod status;
pub mod unpushed;
pub mod version;

pub use self::git::{Answers, Git, ask_in, run_in};
pub use self::layout::{Family, GitFolders, Repository};
pub use self::places::Places;
