//! Code shared by the guests that read transcripts and archives: their records, tokens and cost.

pub mod archives;
pub mod client_files;
pub mod clients;
pub mod damage;
mod json;
mod meter;
pub mod prices;
pub mod projects;
mod record;
pub mod skill_files;
mod translator;
mod usage;

pub use json::Json;
pub use meter::{Bill, Charge, Meter};
pub use record::{Record, Step};
pub use translator::Translator;
pub use usage::{Metered, Usage};

/// The lines of a batch, each with its newline if it has one.
pub fn lines(batch: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut rest = batch;
    std::iter::from_fn(move || {
        let end = memchr::memchr(b'\n', rest).map_or(rest.len(), |newline| newline + 1);
        rest.split_off(..end).filter(|line| !line.is_empty())
    })
}
