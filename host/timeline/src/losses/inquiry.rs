//! The changes of one call, as they are examined for losses.

use std::path::Path;

use crate::authors::Authors;
use crate::history::{Observed, Span};
use crate::trees::{Moment, Trees};

/// One call, with one net change for each path.
pub struct Inquiry<'a> {
    pub trees: &'a Trees<'a>,
    pub authors: &'a Authors,
    pub span: &'a Span,
    pub changes: &'a [Observed],
}

/// The changes of one checkout, or those of files that are in none.
pub struct Group<'a> {
    pub root: Option<&'a Path>,
    pub changes: Vec<&'a Observed>,
    pub before: Moment,
    pub after: Moment,
}
