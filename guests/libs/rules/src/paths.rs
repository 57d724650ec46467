//! Matches path accesses against a rule's globs.

use hookhost_guard_core::{Target, Workspace};
use hookhost_shell::{Access, Action, globs};

use crate::conditions::AccessKind;

pub fn is_of_kind(access: &Access, kind: AccessKind) -> bool {
    kind == AccessKind::Any || (kind == AccessKind::Read) == (access.action == Action::Read)
}

/// As in .gitignore, a glob with no slash matches at any depth.
fn at_any_depth(glob: &str) -> String {
    if glob.contains('/') { glob.into() } else { format!("**/{glob}") }
}

/// Whether every path that the access reaches is under the globs.
pub fn stays_within(globs: &[String], access: &Access, workspace: &Workspace) -> bool {
    let real = workspace.locate(access).path();
    real.is_known() && globs.iter().any(|glob| workspace.covers(&at_any_depth(glob), &real))
}

/// Whether any path that the access reaches is under the globs.
pub fn touches(globs: &[String], kind: AccessKind, access: &Access, workspace: &Workspace) -> bool {
    if !is_of_kind(access, kind) {
        return false;
    }
    let target = workspace.locate(access);
    let (real, given) = (target.path(), access.path.normalized());
    let takes_contents = access.is_recursive && access.action != Action::Read;
    globs.iter().any(|glob| {
        let glob = at_any_depth(glob);
        workspace.covers(&glob, &real)
            || workspace.covers(&glob, &given)
            || reaches(&target, takes_contents, &glob, workspace)
    })
}

/// Whether a glob target, or a folder that is changed recursively, includes the path that `glob`
/// names. Only the literal leading components of `glob` count: `rm -r build` says nothing about
/// `*.pb.go`.
fn reaches(target: &Target, takes_contents: bool, glob: &str, workspace: &Workspace) -> bool {
    let (root, within_root) = workspace.split_configured(glob);
    let plain: Vec<&str> =
        within_root.split('/').take_while(|step| !globs::is_glob(step)).collect();
    let named = root.child(&plain.join("/")).normalized();
    let Some(way) = named.beneath(&target.fixed).filter(|_| !plain.is_empty()) else {
        return false;
    };
    let mut given = target.rest.split_terminator('/');
    for step in way.split_terminator('/') {
        match given.next() {
            None => return takes_contents,
            // A recursive search for a name is matched by that name, which `covers` has done.
            Some("**") if given.clone().all(|step| step == "*") => return true,
            Some(given) if given != "**" && globs::expands_to(given, step) => {}
            Some(_) => return false,
        }
    }
    let rest: Vec<&str> = given.collect();
    (takes_contents && rest.iter().all(|step| step.chars().all(|c| c == '*')))
        || workspace.covers(glob, &rest.iter().fold(named.clone(), |path, step| path.child(step)))
}
