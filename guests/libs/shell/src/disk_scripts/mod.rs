//! Follows the code that a line runs from disk: shell scripts, package scripts and make recipes.
//! Nothing is executed, and code past a limit is silently skipped.

mod follow;
mod make;
mod package;

pub use self::follow::{executable, run_from_disk, source_from_disk};
pub use self::make::make;
pub use self::package::package_script;
