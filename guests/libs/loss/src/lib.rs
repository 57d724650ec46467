//! Which unsaved work a tool call would destroy: content that exists nowhere else. `command-guard`
//! judges by it, and `undo` has it saved. Git is asked only about what the call would touch.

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

/// The losses of one call, by their places in its analysis. What can destroy nothing has none.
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

/// Whether a checkout has a commit and is in the middle of nothing, so that what git says of it
/// is enough to judge by.
pub fn is_settled(folder: &str) -> bool {
    repo::checkout_of(folder).is_ok_and(|found| found.is_some_and(|checkout| !checkout.is_busy))
        && repo::resolve(folder, "HEAD").is_ok_and(|commit| commit.is_some())
}
