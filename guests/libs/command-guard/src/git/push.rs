//! The pushes that lose commits on the remote.

use hookhost_guard_core::Rule;
use hookhost_shell::git::{Git, is_forced};
use hookhost_shell::is_one_of;
use hookhost_shell::options::Options;

use super::rules::{FORCE_PUSH, FORCE_PUSH_SHARED, PUSH_DELETE};

#[rustfmt::skip]
const SHARED_BRANCHES: &[&str] = &[
    "main", "master", "trunk", "develop", "development", "production", "prod", "stable", "release",
];

pub fn broken_rule(git: &Git, options: &Options) -> Option<&'static Rule> {
    if git.subcommand != "push" || options.has(&["-n", "--dry-run"]) {
        return None;
    }
    let refspecs = options.operands_from(1);
    let is_shared = refspecs.iter().any(|refspec| {
        let destination = refspec.rsplit([':', '+']).next().unwrap_or(refspec);
        is_one_of(destination.trim_start_matches("refs/heads/"), SHARED_BRANCHES)
    });
    let forces = is_forced(options) || refspecs.iter().any(|refspec| refspec.starts_with('+'));
    let deletes = options.has(&["-d", "--delete", "--prune"])
        || refspecs.iter().any(|refspec| refspec.len() > 1 && refspec.starts_with(':'));
    if options.has(&["--mirror"]) || (is_shared && (forces || deletes)) {
        Some(&FORCE_PUSH_SHARED)
    } else if forces || (is_shared && options.has(&["--force-with-lease"])) {
        Some(&FORCE_PUSH)
    } else if deletes {
        Some(&PUSH_DELETE)
    } else {
        None
    }
}
