//! Tracks where a secret would end up: on the screen, in another program, or nowhere.
//!
//! Each possible secret gets a number, which taints a gap in a value and travels with it through
//! variables, pipes and files. A taint in the line's output means that the secret is shown.

mod filters;
pub mod names;
pub mod output;
mod printers;
pub mod tracker;
