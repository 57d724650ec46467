//! The work that deleting, overwriting and moving paths would lose.

use std::collections::{BTreeMap, BTreeSet};

use hookhost_guard_core::{Target, Workspace, Zone};
use hookhost_sdk::files::FileKind;
use hookhost_sdk::repo;
use hookhost_shell::{Access, Action, Analysis, Machine, OldContent, Origin, Path, Value, globs};

use crate::disk;
use crate::git::earlier::brings_in_changes;
use crate::scanner::{Found, Scanner};
use crate::work::{Importance, Kind, Loss, UnsavedFile};

/// How many of a line's copies and moves are traced.
const MOST_TRANSFERS: usize = 64;

/// The files that an access would affect, at their current paths.
#[derive(Default)]
struct Affected {
    /// Files and folders, each including its contents.
    paths: BTreeSet<Path>,
    /// Each `find` selection: a folder, and a glob for paths at any depth in it.
    searches: Vec<(Path, Value)>,
    /// The source and destination of a folder copy.
    copy: Option<(Path, Path)>,
}

/// A copy or a move on the line.
struct Transfer {
    order: usize,
    is_move: bool,
    /// The path before the transfer. `destination` is the path after it.
    source: Path,
    destination: Path,
}

pub fn losses(analysis: &Analysis, scanner: &mut Scanner) -> BTreeMap<usize, Loss> {
    let workspace = scanner.workspace;
    let is_wanted = |access: &Access| {
        access.machine == Machine::Local && access.step.origin != Origin::ScriptBranch
    };
    let accesses = analysis.accesses.iter().enumerate().filter(|(_, access)| is_wanted(access));
    let destroying: Vec<_> = accesses.filter(|(_, access)| loses_content(access)).collect();
    // A hook without the `repo` right judges by the command's text alone.
    if destroying.is_empty() || repo::checkout_of(&workspace.project).is_err() {
        return BTreeMap::new();
    }

    let transfers = transfers(analysis, workspace);
    let steps: Vec<_> = (destroying.into_iter())
        .map(|(index, access)| (index, access, affected_by(access, &transfers, workspace)))
        .collect();
    let found = look_at(steps.iter().filter_map(|(.., affected)| affected.as_ref()), scanner);
    let destroyed: BTreeSet<&Path> =
        (steps.iter().filter(|(_, access, ..)| access.action == Action::Delete))
            .flat_map(|(.., affected)| affected.iter().flat_map(|affected| &affected.paths))
            .collect();
    let first_unstash = analysis.invocations.iter().find(|call| brings_in_changes(call));

    let mut losses = BTreeMap::new();
    for (index, access, affected) in &steps {
        let mut files =
            affected.as_ref().map(|affected| affected.select(access, &found)).unwrap_or_default();
        for work in files.iter_mut().filter(|work| work.importance == Importance::Users) {
            if is_copied_first(work, access, &transfers, &destroyed) {
                work.importance = Importance::Replaceable;
            }
        }
        let is_unsure = affected.is_none()
            || found.is_unsure
            || first_unstash.is_some_and(|call| call.step.order < access.step.order);
        let checkouts = found.checkouts.clone();
        losses.insert(
            *index,
            Loss {
                is_a_write: access.action == Action::Write,
                is_an_edit: access.old_content == OldContent::Edited
                    && analysis.invocations.iter().any(|call| {
                        access.step.within == Some(call.step.order)
                            && call.unversioned_program() == "sed"
                    }),
                files,
                is_unsure,
                checkouts,
                ..Loss::default()
            },
        );
    }
    losses
}

fn loses_content(access: &Access) -> bool {
    match (access.action, access.old_content) {
        (Action::Delete, _) => true,
        // Most writes go to a stream such as `/dev/null`, and so need no scan.
        (Action::Write, OldContent::Replaced | OldContent::Edited) => {
            !access.path.starts_with("/dev/")
        }
        _ => false,
    }
}

/// `None` if the affected files cannot be determined.
fn affected_by(access: &Access, transfers: &[Transfer], workspace: &Workspace) -> Option<Affected> {
    let target = workspace.locate(access);
    if target.zone == Zone::Device || workspace.within_git(&target).is_some() {
        return None;
    }
    let is_whole_tree = access.is_recursive || !target.rest.is_empty();
    if !target.path().is_known()
        || (access.action != Action::Write && is_whole_tree && takes_project(&target, workspace))
    {
        return None;
    }
    let mut affected = Affected::default();
    // A step that a test prevents is left to the checkpoints.
    if access.step.is_ruled_out {
        return Some(affected);
    }
    let source = access.counterpart.as_ref().filter(|source| disk::is_folder(source));
    match (access.action, source) {
        (Action::Write | Action::Delete, Some(source)) => {
            affected.copy = Some((source.normalized(), target.fixed.clone()));
            affected.paths.insert(target.fixed.clone());
        }
        _ if target.rest.contains("**") => {
            affected.searches.push((target.fixed.clone(), target.rest.clone()))
        }
        _ => {
            affected.paths.extend(expand(&target)?);
            // `cp from/* to/` replaces only those files in `to` that `from` has too.
            if let Some(glob) = &access.counterpart
                && access.action == Action::Write
                && disk::has_glob(glob)
                && glob.name() == target.rest
            {
                affected.copy = Some((glob.parent().normalized(), target.fixed.clone()));
            } else if !access.is_recursive {
                affected.paths.retain(|path| disk::kind_at(path) != Some(FileKind::Folder));
            }
        }
    }
    for source in moved_into(&target, access, transfers) {
        let (start, glob) = source.split_at(source.find("/**").unwrap_or(source.len()));
        let found = disk::expand(&Path::new("/"), start).unwrap_or_default().into_iter();
        match glob.strip_prefix('/') {
            Some(glob) => affected.searches.extend(found.map(|it| (it, source.part(glob)))),
            None => affected.paths.extend(found),
        }
    }
    Some(affected)
}

/// Whether the target includes the project, its history or the home folder, not just worktrees.
fn takes_project(target: &Target, workspace: &Workspace) -> bool {
    let is_spare = |root: &Path| *root != workspace.project && !disk::is_folder(&root.join(".git"));
    let is_only_spares = workspace.root_of(&target.fixed).is_some()
        && workspace.roots.iter().filter(|root| root.is_within(&target.fixed)).all(is_spare);
    workspace.holds_everything(target) && !is_only_spares
}

/// The paths that a target's globs match now. `None` if there are too many.
pub fn expand(target: &Target) -> Option<Vec<Path>> {
    // A component such as `[ab]` is a glob, unless a file has exactly that name.
    if target.rest.is_empty()
        && (!disk::has_glob(&target.fixed) || disk::kind_at(&target.fixed).is_some())
    {
        return Some(vec![target.fixed.clone()]);
    }
    let is_plain = |path: &Path| !disk::has_glob(path) || disk::exists(path);
    let plain = target.fixed.ancestors().find(is_plain).unwrap_or_default();
    disk::expand(
        &Path::literal(format!("{plain}/")),
        &format!("{}/{}", &target.fixed[plain.len()..], target.rest),
    )
}

/// The current paths or globs of the files that the line moves to `target` before this access.
fn moved_into(target: &Target, access: &Access, transfers: &[Transfer]) -> Vec<Path> {
    let mut wanted = vec![target.path()];
    // A move's own write comes right after it, and must not count that move as earlier.
    let earlier = transfers.iter().filter(|transfer| {
        transfer.is_move
            && transfer.order + 1 < access.step.order + usize::from(access.action == Action::Delete)
    });
    for Transfer { source, destination, .. } in earlier.rev() {
        let sources: Vec<Path> = (wanted.iter())
            .filter_map(|path| match path.beneath(destination) {
                Some("") => Some(source.clone()),
                Some(rest) => Some(source.join(path.part(rest))),
                None => destination
                    .prefixes()
                    .any(|folder| path.glob_matches(folder))
                    .then(|| source.clone()),
            })
            .collect();
        wanted.extend(sources.into_iter().take(MOST_TRANSFERS));
    }
    wanted.split_off(1)
}

fn transfers(analysis: &Analysis, workspace: &Workspace) -> Vec<Transfer> {
    let is_transfer = |access: &&Access| {
        matches!(access.action, Action::Read | Action::Move)
            && access.machine == Machine::Local
            && access.counterpart.is_some()
            && !access.step.is_ruled_out
    };
    let mut transfers = Vec::new();
    for access in analysis.accesses.iter().filter(is_transfer).take(MOST_TRANSFERS) {
        let mut destination = access.counterpart.clone().unwrap_or_default();
        let is_made_a_folder = |earlier: &Access| {
            earlier.action == Action::Write
                && earlier.old_content == OldContent::Stays
                && earlier.path == destination
        };
        if analysis.accesses_before(access.step).any(is_made_a_folder) {
            destination = Path::new(Value::from(destination) + "/");
        }
        let write = Access {
            counterpart: Some(access.path.clone()),
            ..Access::new(Action::Write, destination, false)
        };
        transfers.push(Transfer {
            order: access.step.order,
            is_move: access.action == Action::Move,
            source: workspace.locate(access).path(),
            destination: workspace.locate(&write).path(),
        });
    }
    transfers
}

/// Whether the line first copies the content elsewhere, and keeps that copy.
fn is_copied_first(
    work: &UnsavedFile,
    access: &Access,
    transfers: &[Transfer],
    destroyed: &BTreeSet<&Path>,
) -> bool {
    let is_its_source = |source: &Path| {
        access.action == Action::Write
    && disk::have_same_content(&work.path, source)
    // Without a usable git status, replacing a secret file asks even if the contents match.
    && (!work.is_precious() || disk::has_a_commit(&work.path.parent()))
    };
    let is_destroyed = |path: Path| destroyed.contains(&path) || path == access.path.normalized();
    let saves_it = |transfer: &Transfer| {
        transfer.order < access.step.order
            && work.path.prefixes().any(|path| transfer.source.glob_matches(path))
            && !transfer.destination.ancestors().any(is_destroyed)
            && (!transfer.is_move || access.action == Action::Write)
    };
    transfers.iter().any(saves_it) || access.counterpart.as_ref().is_some_and(is_its_source)
}

/// One scan serves the whole line, so that git is asked once.
fn look_at<'a>(steps: impl Iterator<Item = &'a Affected>, scanner: &mut Scanner) -> Found {
    let mut wanted = BTreeSet::new();
    for affected in steps {
        wanted.extend(
            affected
                .paths
                .iter()
                .chain(affected.searches.iter().map(|(folder, _)| folder))
                .cloned(),
        );
    }
    let workspace = scanner.workspace;
    scanner.add_paths(wanted.into_iter().filter(|path| !workspace.is_scratch(path)));
    scanner.finish()
}

impl Affected {
    fn select(&self, access: &Access, found: &Found) -> Vec<UnsavedFile> {
        let under = |folder: &Path| {
            let (folder, from) = (folder.clone(), folder.clone());
            let starting = found.files.range(from..).map(|(_, work)| work);
            let length = folder.len();
            starting
                .take_while(move |work| work.path.starts_with(folder.as_str()))
                .filter(move |work| matches!(work.path.as_bytes().get(length), None | Some(b'/')))
        };
        let mut files: Vec<&UnsavedFile> = self.paths.iter().flat_map(under).collect();
        for (folder, glob) in &self.searches {
            let is_found = |work: &&UnsavedFile| {
                let within = work.path.beneath(folder).unwrap_or_default();
                work.kind == Kind::Unlisted
                    || Path::literal(within).prefixes().any(|path| globs::matches(glob, path))
            };
            files.extend(under(folder).filter(is_found));
        }
        if let Some((source, destination)) = &self.copy {
            // A copy replaces files that its source has. `rsync --delete` removes the rest.
            files.retain(|work| match work.path.beneath(destination) {
                Some(within) if work.kind != Kind::Unlisted => {
                    let original = source.child(within);
                    match access.action {
                        Action::Write => {
                            disk::exists(&original)
                                && !disk::have_same_content(&original, &work.path)
                        }
                        _ => !disk::exists(&original),
                    }
                }
                _ => true,
            });
        }
        files.into_iter().cloned().collect()
    }
}
