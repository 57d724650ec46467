//! Where a part of a policy comes from.

use std::sync::Arc;

use hookhost_base::{Source, Span};

/// Where something is written in a policy.
#[derive(Clone, Debug, Default)]
pub struct Place {
    /// The base file. None if the place is in the policy's own file.
    pub base: Option<Arc<Source>>,
    pub span: Span,
}

/// Where a policy comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    User,
    /// The policy comes with a clone, so it needs trust.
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
