//! Tracks where a secret would end up, for the cases in which masking cannot keep it in: a line
//! that encodes it, sends it or fails after printing it, and a client that replaces no output.
//!
//! Each possible secret gets a number, which taints a gap in a value and travels with it through
//! variables, pipes and files. Whether there really is a secret is for the guards to look up.

pub mod filters;
pub mod names;
pub mod output;
mod printers;
pub mod sinks;
pub mod tracker;
