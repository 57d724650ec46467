//! The checks on a policy that take more than its text: guests, paths, trust and settings.
//! They are too slow for every event, so `validate`, `doctor` and `guest add` run them.

pub mod clients;
mod expand;
mod guests;
mod hooks;
mod programs;
pub mod registration;
pub mod settings;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use hookhost_base::Diagnostic;
use hookhost_base::disk::real_path_or_given;
use hookhost_policy::{Change, Policies, Policy, Scope};
use hookhost_repo::Places;
use hookhost_sandbox::Sandbox;

pub use self::expand::expanded;

/// All of a policy's problems, in file order. Also compiles the policy's guests into the cache.
/// `reserved` names the host's own commands, which a policy's commands cannot replace.
pub fn review(
    policy: &Policy,
    places: &Places,
    sandbox: &Arc<Sandbox>,
    reserved: &[String],
) -> Vec<Diagnostic> {
    let mut problems = policy.problems.clone();
    problems.extend(guests::review(policy, sandbox));
    problems.extend(hooks::review(policy, places, reserved));
    problems.extend(programs::review(policy, sandbox));
    Diagnostic::sort(&mut problems);
    problems.dedup_by(|a, b| a.repeats(b));
    problems
}

/// The policies at `paths`, or with no paths, the policies that apply here, as written.
pub fn load(paths: &[PathBuf], places: &Places) -> Policies {
    if paths.is_empty() {
        return Policies::as_written(places);
    }
    Policies(paths.iter().map(|path| Policy::read(path, scope_of(path, places), places)).collect())
}

/// A warning if the project's written policy is not the version in force.
pub fn pending(places: &Places) -> Option<Diagnostic> {
    let in_force = Policy::in_force(places)?;
    // A broken policy's errors have already been shown by the review.
    let proposal = in_force.proposal.filter(|it| !matches!(it.change, Change::Broken(_)))?;
    let (state, cure) = proposal.in_words(places)?;
    let source = proposal.written.map_or(in_force.source, |written| written.source);
    Some(source.warning("unapproved-change", 0..0, state).fix(cure))
}

fn scope_of(path: &Path, places: &Places) -> Scope {
    let is = |other: PathBuf| real_path_or_given(&other) == real_path_or_given(path);
    if is(places.user_policy()) {
        Scope::User
    } else if places.project_policy().is_some_and(is) {
        Scope::Project
    } else {
        Scope::Given
    }
}
