//! Finds secrets in text, by their form and by their place.

pub mod file_names;
mod scan;

pub use self::scan::{Config, Finding, Kind, Scanner};
