//! The work that deleting, overwriting and moving paths would lose.

use std::collections::{BTreeMap, BTreeSet};

use hookhost_guard_core::{Surroundings, Target, Zone};
use hookhost_sdk::files::FileKind;
use hookhost_sdk::repo;
use hookhost_shell::paths::{self, beneath};
use hookhost_shell::{Access, Action, Analysis, Machine, OldContent, is_known};

use crate::disk;
use crate::git::earlier::brings_in_changes;
use crate::survey::{Found, Purpose, Survey, ancestors};
use crate::work::{Kind, Loss, Manner, Work, Worth};

/// How many of a line's copies and moves are traced.
const MOST_TRANSFERS: usize = 64;

/// The files that an access would affect, at their current paths.
#[derive(Default)]
struct Reach {
    /// Files and folders, each including its contents.
    paths: BTreeSet<String>,
    /// A `find` selection: a folder, and a glob for paths at any depth in it.
    search: Option<(String, String)>,
    /// The source and destination of a folder copy.
    copy: Option<(String, String)>,
}

/// A copy or a move on the line.
struct Transfer {
    order: usize,
    is_move: bool,
    /// The path before the transfer. `destination` is the path after it.
    source: String,
    destination: String,
}

pub fn losses(analysis: &Analysis, survey: &mut Survey) -> BTreeMap<usize, Loss> {
    let (surroundings, purpose) = (survey.surroundings, survey.purpose);
    let is_wanted =
        |access: &Access| access.machine == Machine::Local && purpose.takes_in(access.step);
    let accesses = analysis.accesses.iter().enumerate().filter(|(_, access)| is_wanted(access));
    let destroying: Vec<_> = accesses
        .filter_map(|(index, access)| Some((index, access, manner_of(access, surroundings)?)))
        .collect();
    let is_for_words_alone = || repo::checkout_of(&surroundings.project).is_err();
    if destroying.is_empty() || is_for_words_alone() {
        return BTreeMap::new();
    }

    let transfers = transfers(analysis, surroundings);
    let reaches: Vec<_> = (destroying.into_iter())
        .filter(|(.., manner)| purpose != Purpose::Verdict || *manner != Manner::Endangers)
        .map(|(index, access, manner)| {
            (index, access, manner, reach_of(access, &transfers, surroundings))
        })
        .collect();
    let found = look_at(reaches.iter().filter_map(|(.., reach)| reach.as_ref()), survey);
    let destroyed: BTreeSet<&str> =
        (reaches.iter().filter(|(_, access, ..)| access.action == Action::Delete))
            .flat_map(|(.., reach)| reach.iter().flat_map(|reach| &reach.paths))
            .map(String::as_str)
            .collect();
    let first_shuffle = analysis
        .invocations
        .iter()
        .find(|call| brings_in_changes(call))
        .map(|call| call.step.order);

    let mut losses = BTreeMap::new();
    for (index, access, manner, reach) in &reaches {
        let mut files =
            reach.as_ref().map(|reach| reach.select(access, &found)).unwrap_or_default();
        for work in files.iter_mut().filter(|work| work.worth == Worth::Users) {
            if is_copied_first(work, access, &transfers, &destroyed) {
                work.worth = Worth::Copied;
            }
        }
        let is_unsure = reach.is_none()
            || found.is_unsure
            || first_shuffle.is_some_and(|order| order < access.step.order);
        let checkouts = found.checkouts.clone();
        losses.insert(
            *index,
            Loss {
                manner: *manner,
                step: access.step,
                is_a_write: access.action == Action::Write,
                files,
                is_unsure,
                checkouts,
                ..Loss::default()
            },
        );
    }
    losses
}

/// How an access loses content. `None` if all content survives.
fn manner_of(access: &Access, surroundings: &Surroundings) -> Option<Manner> {
    match (access.action, access.old_content) {
        (Action::Delete, _) => Some(Manner::Destroys),
        // Most writes go to a stream such as `/dev/null`, and so need no survey.
        (Action::Write, _) if access.path.starts_with("/dev/") => None,
        (Action::Write, OldContent::Replaced) => Some(Manner::Destroys),
        (Action::Write, OldContent::Edited) => Some(Manner::Edits),
        (Action::Write, OldContent::AtRisk) => Some(Manner::Endangers),
        (Action::Move, _) => {
            let destination = access.counterpart.as_deref()?;
            let is_inside = |path: &str| surroundings.root_of(&paths::normalize(path)).is_some();
            let is_one_name = is_known(destination)
                && !disk::has_glob(destination)
                && !destination.ends_with('/');
            // In `for f in *.png; do mv "$f" last.png; done`, each file replaces the one before.
            if paths::is_glob(&access.path) && is_one_name && !disk::is_folder(destination) {
                return Some(Manner::Endangers);
            }
            (!is_inside(&access.path) || !is_inside(destination)).then_some(Manner::Endangers)
        }
        _ => None,
    }
}

/// `None` if the affected files cannot be determined.
fn reach_of(access: &Access, transfers: &[Transfer], surroundings: &Surroundings) -> Option<Reach> {
    let target = surroundings.locate(access);
    if target.zone == Zone::Device || surroundings.within_git(&target).is_some() {
        return None;
    }
    let is_whole_tree = access.is_recursive || !target.rest.is_empty();
    if !is_known(&target.path())
        || (access.action != Action::Write && is_whole_tree && takes_project(&target, surroundings))
    {
        return None;
    }
    let mut reach = Reach::default();
    let source = access.counterpart.as_deref().filter(|source| disk::is_folder(source));
    match (access.action, source) {
        (Action::Write | Action::Delete, Some(source)) => {
            reach.copy = Some((paths::normalize(source), target.fixed.clone()));
            reach.paths.insert(target.fixed.clone());
        }
        _ if target.rest.contains("**") => {
            reach.search = Some((target.fixed.clone(), target.rest.clone()))
        }
        _ => {
            reach.paths.extend(expand(&target)?);
            // `cp from/* to/` replaces only those files in `to` that `from` has too.
            if let Some(glob) = access
                .counterpart
                .as_deref()
                .filter(|glob| access.action == Action::Write && disk::has_glob(glob))
                && paths::name(glob) == target.rest
            {
                reach.copy = Some((paths::normalize(paths::parent(glob)), target.fixed.clone()));
            } else if !access.is_recursive && access.old_content != OldContent::AtRisk {
                reach.paths.retain(|path| disk::kind_at(path) != Some(FileKind::Folder));
            }
        }
    }
    if access.action != Action::Move {
        reach.paths.extend(moved_into(&target, access, transfers));
    }
    Some(reach)
}

/// Whether the target includes the project, its history or the home folder, not just worktrees.
fn takes_project(target: &Target, surroundings: &Surroundings) -> bool {
    let is_spare =
        |root: &String| *root != surroundings.project && !disk::is_folder(&format!("{root}/.git"));
    let is_only_spares = surroundings.root_of(&target.fixed).is_some()
        && surroundings
            .roots
            .iter()
            .filter(|root| beneath(root, &target.fixed).is_some())
            .all(is_spare);
    surroundings.holds_everything(target) && !is_only_spares
}

fn expand(target: &Target) -> Option<Vec<String>> {
    // A component such as `[ab]` is a glob, unless a file has exactly that name.
    if target.rest.is_empty()
        && (!disk::has_glob(&target.fixed) || disk::kind_at(&target.fixed).is_some())
    {
        return Some(vec![target.fixed.clone()]);
    }
    let plain = ancestors(&target.fixed)
        .find(|path| !disk::has_glob(path) || disk::exists(path))
        .unwrap_or_default();
    disk::expand(&format!("{plain}/"), &format!("{}/{}", &target.fixed[plain.len()..], target.rest))
}

/// The current paths of the files that the line moves to `target` before this access.
fn moved_into(target: &Target, access: &Access, transfers: &[Transfer]) -> Vec<String> {
    let mut wanted = vec![target.path()];
    // A move's own write comes right after it, and must not count that move as earlier.
    let earlier = transfers.iter().filter(|transfer| {
        transfer.is_move
            && transfer.order + 1 < access.step.order + usize::from(access.action == Action::Delete)
    });
    for Transfer { source, destination, .. } in earlier.rev() {
        let sources: Vec<String> = (wanted.iter())
            .filter_map(|path| match beneath(path, destination) {
                Some("") => Some(source.clone()),
                Some(rest) => Some(paths::join(source, rest)),
                None => ancestors(destination)
                    .any(|folder| paths::matches(path, folder))
                    .then(|| source.clone()),
            })
            .collect();
        wanted.extend(sources.into_iter().take(MOST_TRANSFERS));
    }
    wanted[1..]
        .iter()
        .flat_map(|path| disk::expand("/", &path.replace("**", "*")).unwrap_or_default())
        .collect()
}

fn transfers(analysis: &Analysis, surroundings: &Surroundings) -> Vec<Transfer> {
    let is_transfer = |access: &&Access| {
        matches!(access.action, Action::Read | Action::Move)
            && access.machine == Machine::Local
            && access.counterpart.is_some()
    };
    let mut transfers = Vec::new();
    for access in analysis.accesses.iter().filter(is_transfer).take(MOST_TRANSFERS) {
        let mut destination = access.counterpart.clone().unwrap_or_default();
        let is_made_a_folder = |earlier: &Access| {
            earlier.action == Action::Write
                && earlier.old_content == OldContent::Stays
                && earlier.path == destination
        };
        if analysis
            .accesses
            .iter()
            .take_while(|earlier| earlier.step.order < access.step.order)
            .any(is_made_a_folder)
        {
            destination.push('/');
        }
        let write = Access {
            counterpart: Some(access.path.clone()),
            ..Access::new(Action::Write, destination, false)
        };
        transfers.push(Transfer {
            order: access.step.order,
            is_move: access.action == Action::Move,
            source: surroundings.locate(access).path(),
            destination: surroundings.locate(&write).path(),
        });
    }
    transfers
}

/// Whether the line first copies the content elsewhere, and keeps that copy.
fn is_copied_first(
    work: &Work,
    access: &Access,
    transfers: &[Transfer],
    destroyed: &BTreeSet<&str>,
) -> bool {
    let is_its_source = |source: &str| {
        access.action == Action::Write
    && disk::have_same_content(&work.path, source)
    // Without a usable git status, replacing a secret file asks even if the contents match.
    && (!work.is_precious() || crate::is_settled(paths::parent(&work.path)))
    };
    let saves_it = |transfer: &Transfer| {
        transfer.order < access.step.order
            && ancestors(&work.path).any(|path| paths::matches(&transfer.source, path))
            && !ancestors(&transfer.destination)
                .any(|path| destroyed.contains(path) || path == paths::normalize(&access.path))
            && (!transfer.is_move || access.action == Action::Write)
    };
    transfers.iter().any(saves_it) || access.counterpart.as_deref().is_some_and(is_its_source)
}

/// One survey serves the whole line, so that git is asked once.
fn look_at<'a>(reaches: impl Iterator<Item = &'a Reach>, survey: &mut Survey) -> Found {
    let mut wanted = BTreeSet::new();
    for reach in reaches {
        wanted.extend(
            reach.paths.iter().chain(reach.search.iter().map(|(folder, _)| folder)).cloned(),
        );
    }
    let surroundings = survey.surroundings;
    let (scratch, others): (Vec<_>, Vec<_>) =
        wanted.into_iter().partition(|path| surroundings.is_scratch(path));
    scratch.iter().for_each(|path| survey.add_moved_work(path));
    survey.add_paths(others);
    survey.finish()
}

impl Reach {
    fn select(&self, access: &Access, found: &Found) -> Vec<Work> {
        let under = |folder: &String| {
            let (folder, from) = (folder.clone(), folder.clone());
            let starting = found.files.range(from..).map(|(_, work)| work);
            let length = folder.len();
            starting
                .take_while(move |work| work.path.starts_with(&folder))
                .filter(move |work| matches!(work.path.as_bytes().get(length), None | Some(b'/')))
        };
        let mut files: Vec<&Work> = self.paths.iter().flat_map(under).collect();
        if let Some((folder, glob)) = &self.search {
            let is_found = |work: &&Work| {
                let within = beneath(&work.path, folder).unwrap_or_default();
                work.kind == Kind::Unlisted
                    || ancestors(within).any(|path| paths::matches(glob, path))
            };
            files.extend(under(folder).filter(is_found));
        }
        if let Some((source, destination)) = &self.copy {
            // A copy replaces files that its source has. `rsync --delete` removes the rest.
            files.retain(|work| match beneath(&work.path, destination) {
                Some(within) if work.kind != Kind::Unlisted => {
                    let original = paths::join(source, within);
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
