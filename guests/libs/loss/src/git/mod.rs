//! The work that git commands would lose, based on the state of the real repository.

mod commands;
pub mod earlier;
mod files;
mod held;
mod lookup;
mod query;
mod references;
mod refusals;
mod remote;
pub mod stashed;

use std::collections::BTreeMap;

use hookhost_sdk::repo;
use hookhost_shell::git::Git;
use hookhost_shell::{Access, Action, Analysis, Invocation, Machine, Origin, Path};

pub use self::commands::checks_out_paths;
use self::commands::{Discard, discards};
use self::earlier::Earlier;
use self::lookup::Lookup;
use self::query::Known;
pub use self::remote::deletes_only_merged;
use crate::disk;
use crate::scanner::Scanner;
use crate::work::{Dropped, Importance, Loss};

pub fn losses(analysis: &Analysis, scanner: &mut Scanner) -> BTreeMap<usize, Loss> {
    let (mut losses, mut earlier) = (BTreeMap::new(), BTreeMap::<Path, Earlier>::new());
    let (mut has_acted, mut has_run_a_program) = (false, false);
    for (index, call) in analysis.invocations.iter().enumerate() {
        // A test was predicted from the disk, which any program before it may have changed.
        let is_skipped = call.step.is_ruled_out && !has_run_a_program;
        let is_git =
            matches!(call.program.as_str(), "git" | "hub") && call.machine == Machine::Local;
        if is_git && call.step.origin != Origin::ScriptBranch {
            let git = Git::of(call);
            let (options, folder) = (git.options(), git.cwd.normalized());
            let checkout = disk::checkout_around(&folder).unwrap_or(folder);
            let earlier = earlier.entry(checkout).or_default();
            earlier.has_acted = has_acted;
            let discards = discards(&git, &options);
            if !discards.is_empty() {
                let look = || loss_of(&discards, call, &git, analysis, earlier, scanner);
                losses.insert(index, (!is_skipped).then(look).unwrap_or_default());
                earlier.has_discarded = true;
            }
            if !call.step.is_ruled_out {
                earlier.note(&git, &options, is_written_to_a_file(call, analysis));
            }
        }
        // An alias or a wrapper acts only through what it runs.
        let is_followed = analysis
            .invocations
            .get(index + 1)
            .is_some_and(|it| it.step.within == Some(call.step.order));
        let is_inert = call.only_reads()
            || call.runs_one_of(&["sed", "awk", "mkdir"])
            || (is_git && is_followed);
        let acts = !is_skipped && !is_inert;
        has_acted |= acts;
        has_run_a_program |= acts && !is_git;
    }
    losses
}

fn is_written_to_a_file(call: &Invocation, analysis: &Analysis) -> bool {
    let before = analysis.accesses.partition_point(|it| it.step.order < call.step.order);
    analysis.accesses[..before].last().is_some_and(|it| {
        it.action == Action::Write
            && it.step.typed == call.step.typed
            && !it.path.starts_with("/dev/")
    })
}

fn loss_of(
    discards: &[Discard],
    call: &Invocation,
    git: &Git,
    analysis: &Analysis,
    earlier: &mut Earlier,
    scanner: &mut Scanner,
) -> Loss {
    let mut loss = Loss::default();
    let before = || analysis.accesses_before(call.step).filter(|it| !it.path.starts_with("/dev/"));
    let typed =
        call.step.typed.and_then(|index| analysis.typed.get(index)).map_or("", |it| it.as_str());
    let is_plain = !git.is_redirected && git.cwd.is_known();
    let known = match disk::resolve(&git.cwd).filter(|_| is_plain) {
        Some(folder) if disk::is_folder(&folder) => {
            look_up(git, typed, discards, folder, earlier, scanner, &mut loss)
        }
        // The folder does not exist and the line does not move one there, so git fails or meets
        // only what the line has made.
        Some(_) => {
            (!before().any(|it| matches!(it.action, Action::Write | Action::Move))).then_some(())
        }
        None => None,
    };
    let is_inside = |path: &Path| {
        !path.is_known() || loss.checkouts.iter().any(|root| path.normalized().is_within(root))
    };
    let leaves = |it: &Access| it.counterpart.as_ref().is_some_and(|to| !is_inside(to));
    let moves_work_in =
        before().any(|it| it.action == Action::Move && it.counterpart.is_some() && !leaves(it));
    let saved: Vec<Path> = before()
        .filter(|it| matches!(it.action, Action::Read | Action::Move) && leaves(it))
        .map(|it| it.path.normalized())
        .collect();
    for work in loss.files.iter_mut().filter(|work| work.importance == Importance::Users) {
        if work.path.prefixes().any(|path| saved.iter().any(|source| source.glob_matches(path))) {
            work.importance = Importance::Replaceable;
        }
    }
    let is_typed = |it: &Dropped| typed.contains(it.name.trim_start_matches("refs/heads/"));
    loss.is_from_a_list = git.subcommand == "branch" && !loss.references.iter().all(is_typed);
    let takes_files = discards.iter().any(Discard::takes_files);
    loss.is_unsure |=
        known.is_none() || (takes_files && (earlier.has_new_changes || moves_work_in));
    loss
}

fn look_up(
    git: &Git,
    typed: &str,
    discards: &[Discard],
    folder: Path,
    earlier: &mut Earlier,
    scanner: &mut Scanner,
    loss: &mut Loss,
) -> Known {
    let checkout = repo::checkout_of(&folder).ok()??;
    let root = Path::literal(checkout.root);
    loss.checkouts.insert(root.clone());
    let lookup = &mut Lookup { folder, root, earlier, scanner, loss };
    if !lookup.earlier.has_acted
        && refusals::is_refused(lookup, git, typed, discards, checkout.is_busy)?
    {
        return Some(());
    }
    let add = |discard: &Discard| match discard {
        Discard::Changes(changes) => files::add_changes(lookup, changes),
        Discard::Abort(changes) if checkout.is_busy && !lookup.earlier.has_stashed => {
            files::add_changes(lookup, changes)
        }
        Discard::Abort(_) => Some(()),
        Discard::Clean(clean) => files::add_clean(lookup, clean),
        Discard::Worktree { name, is_forced } => {
            files::worktrees_named(lookup, name)?.iter().try_for_each(|root| {
                files::add_checkout(lookup, root, *is_forced);
                lookup.afresh(root, references::add_detached_head)
            })
        }
        Discard::Submodules { pathspecs, is_forced } => {
            files::add_submodules(lookup, pathspecs, *is_forced)
        }
        Discard::SubmoduleChanges(pathspecs) => files::add_submodule_changes(lookup, pathspecs),
        Discard::OutsideCone { kept, is_cone } => files::add_outside_cone(lookup, kept, *is_cone),
        Discard::References { names, onto } => references::add(lookup, names, onto.as_deref()),
        Discard::Branches { names, onto } => {
            references::add_branches(lookup, names, onto.as_deref())
        }
        Discard::Reset(revision) => references::add_reset(lookup, revision),
        Discard::Commit(revision) => references::add_commit(lookup, revision),
        Discard::Stashes(name) => references::add_stashes(lookup, name.as_deref()),
        Discard::Unseen => None,
    };
    Vec::from_iter(discards.iter().map(add)).into_iter().collect()
}
