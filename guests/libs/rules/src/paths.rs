//! Matches path accesses against a rule's globs.

use hookhost_guard_core::{Surroundings, Target};
use hookhost_shell::{Access, Action, is_known, paths};

use crate::conditions::Touch;

pub fn is_of_kind(access: &Access, touch: Touch) -> bool {
    touch == Touch::Any || (touch == Touch::Read) == (access.action == Action::Read)
}

/// As in .gitignore, a glob with no slash matches at any depth.
fn at_any_depth(glob: &str) -> String {
    if glob.contains('/') { glob.into() } else { format!("**/{glob}") }
}

/// Whether every path that the access reaches is under the globs.
pub fn stays_within(globs: &[String], access: &Access, surroundings: &Surroundings) -> bool {
    let real = surroundings.locate(access).path();
    is_known(&real) && globs.iter().any(|glob| surroundings.covers(&at_any_depth(glob), &real))
}

/// Whether any path that the access reaches is under the globs.
pub fn touches(
    globs: &[String],
    touch: Touch,
    access: &Access,
    surroundings: &Surroundings,
) -> bool {
    if !is_of_kind(access, touch) {
        return false;
    }
    let target = surroundings.locate(access);
    let (real, given) = (target.path(), paths::normalize(&access.path));
    let takes_contents = access.is_recursive && access.action != Action::Read;
    globs.iter().any(|glob| {
        let glob = at_any_depth(glob);
        surroundings.covers(&glob, &real)
            || surroundings.covers(&glob, &given)
            || reaches(&target, takes_contents, &glob, surroundings)
    })
}

/// Whether a glob target, or a folder that is changed recursively, includes the path that `glob`
/// names. Only the literal leading components of `glob` count: `rm -r build` says nothing about
/// `*.pb.go`.
fn reaches(target: &Target, takes_contents: bool, glob: &str, surroundings: &Surroundings) -> bool {
    let (root, within_root) = surroundings.split_configured(glob);
    let plain: Vec<&str> =
        within_root.split('/').take_while(|step| !paths::is_glob(step)).collect();
    let named = paths::normalize(&paths::join(root, &plain.join("/")));
    let Some(way) = paths::beneath(&named, &target.fixed).filter(|_| !plain.is_empty()) else {
        return false;
    };
    let mut given = target.rest.split_terminator('/');
    for step in way.split_terminator('/') {
        match given.next() {
            None => return takes_contents,
            // A recursive search for a name is matched by that name, which `covers` has done.
            Some("**") if given.clone().all(|step| step == "*") => return true,
            Some(given) if given != "**" && paths::expands_to(given, step) => {}
            Some(_) => return false,
        }
    }
    let rest: Vec<&str> = given.collect();
    (takes_contents && rest.iter().all(|step| step.chars().all(|c| c == '*')))
        || surroundings
            .covers(glob, &[named.as_str()].into_iter().chain(rest).collect::<Vec<_>>().join("/"))
}
