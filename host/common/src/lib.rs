//! The code that the host and the guests both compile, so that the two cannot disagree.

pub mod columns;
pub mod disposable;
pub mod moment;
pub mod tools;
pub mod words;
