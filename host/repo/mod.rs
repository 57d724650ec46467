//! Finding a repository in any layout, and asking git about it.

mod git;
mod layout;
pub mod references;
pub mod scratch;
pub mod status;

pub use self::git::{Answers, Git};
pub use self::layout::{Family, Repository};
