//! Finding a repository in any layout, and asking git about it.

pub mod contents;
pub mod exclude;
pub mod forecast;
mod git;
mod layout;
pub mod references;
pub mod scratch;
pub mod status;

pub use self::git::{Answers, Git, ask_in};
pub use self::layout::{Family, Repository};
