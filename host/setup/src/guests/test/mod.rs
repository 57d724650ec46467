//! Running a guest's cases in the sandbox.

mod case;
mod confine;
mod differences;
mod expected;
mod placeholders;
mod run;
mod suite;

pub use self::run::run_case;
pub use self::suite::suites;
