//! Finding what is wrong with a set-up. Only `doctor --fix` changes any of it.

pub mod doctor;
pub mod lint;
pub mod validate;
