//! Finds the unsaved work (content with no other copy) that a tool call would destroy, for
//! `command-guard` to judge and `undo` to save. Git is queried only for the affected paths.

mod disk;
mod git;
mod paths;
mod survey;
mod work;

use std::collections::BTreeMap;

use hookhost_guard_core::Surroundings;
use hookhost_sdk::repo;
use hookhost_shell::Analysis;

pub use self::git::checks_out_paths;
pub use self::survey::{Purpose, Survey};
pub use self::work::{Dropped, Kind, Loss, Manner, Work, Worth};

/// The losses of one call, keyed by index in its analysis. Harmless steps have no entry.
#[derive(Default)]
pub struct Losses {
    pub of_accesses: BTreeMap<usize, Loss>,
    pub of_invocations: BTreeMap<usize, Loss>,
}

impl Losses {
    pub fn of(analysis: &Analysis, surroundings: &Surroundings, purpose: Purpose) -> Self {
        let mut survey = Survey::new(surroundings, purpose);
        Self {
            of_accesses: paths::losses(analysis, &mut survey),
            of_invocations: git::losses(analysis, &mut survey),
        }
    }

    pub fn all(&self) -> impl Iterator<Item = &Loss> {
        self.of_accesses.values().chain(self.of_invocations.values())
    }
}

/// Whether a checkout has a commit and no merge or similar operation in progress, so that its git
/// status is enough for a verdict.
pub fn is_settled(folder: &str) -> bool {
    repo::checkout_of(folder).is_ok_and(|found| found.is_some_and(|checkout| !checkout.is_busy))
        && repo::resolve(folder, "HEAD").is_ok_and(|commit| commit.is_some())
}
