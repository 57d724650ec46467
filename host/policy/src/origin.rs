//! Where a part of a policy comes from.

use std::sync::Arc;

use hookhost_base::{Source, Span};

/// Where something is written in a policy.
#[derive(Clone, Debug, Default)]
pub struct Place {
    /// None in the policy's own file.
    pub base: Option<Arc<Source>>,
    pub span: Span,
}

/// Whose policy it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    User,
    /// It came with a clone, so it needs trust.
    Project,
    /// Named on the command line.
    Given,
    /// There is no policy file.
    Default,
}

impl Scope {
    pub fn name(self) -> &'static str {
        match self {
            Self::User => "user",
            Self::Project => "project",
            Self::Given => "given",
            Self::Default => "default",
        }
    }
}
