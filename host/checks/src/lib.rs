//! Finds faults in a set-up. Only `doctor --fix` changes the set-up.

pub mod doctor;
pub mod lint;
pub mod validate;
