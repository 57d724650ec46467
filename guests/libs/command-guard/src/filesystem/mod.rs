//! The `filesystem` pack: recursive deletion, permission changes, devices and volumes.

mod accesses;
mod programs;
mod rules;

pub use self::accesses::check_access;
pub use self::programs::check_program;
pub use self::rules::RULES;
