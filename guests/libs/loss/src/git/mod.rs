//! The work that git commands would lose, based on the state of the real repository.

mod commands;
pub mod earlier;

use std::collections::{BTreeMap, BTreeSet};

use hookhost_sdk::repo::{self, FileState, FileStatus};
use hookhost_shell::git::Git;
use hookhost_shell::{Action, Analysis, Invocation, Machine, Path, Value, globs};

use self::commands::{Clean, Discard, branch_name, discards};
use self::earlier::Earlier;
use crate::disk;
use crate::scanner::{Scanner, is_judged};
use crate::work::{Dropped, Importance, Kind, Loss};

pub use self::commands::checks_out_paths;

/// `None` means that git could not answer.
type Known<T = ()> = Option<T>;

pub fn losses(analysis: &Analysis, scanner: &mut Scanner) -> BTreeMap<usize, Loss> {
    let (mut losses, mut earlier) = (BTreeMap::new(), BTreeMap::<Path, Earlier>::new());
    for (index, call) in analysis.invocations.iter().enumerate() {
        let is_wanted = is_judged(call.step);
        if !matches!(call.program.as_str(), "git" | "hub")
            || call.machine != Machine::Local
            || !is_wanted
        {
            continue;
        }
        let git = Git::of(call);
        let (options, folder) = (git.options(), git.cwd.normalized());
        let line = scanner.workspace.root_of(&folder).unwrap_or(&folder);
        let earlier = earlier.entry(line.clone()).or_default();
        let discards = discards(&git, &options);
        if !discards.is_empty() {
            let mut loss = Loss::default();
            let mut before_dashes = git.arguments.iter().take_while(|word| *word != "--");
            let is_plain = !git.is_redirected
                && folder.is_known()
                && before_dashes.all(|word| word.is_known());
            let known = match disk::resolve(&git.cwd) {
                Some(folder) if is_plain && disk::is_folder(&folder) => {
                    look_up(&discards, folder, earlier, scanner, &mut loss)
                }
                // The folder does not exist and the line does not create it, so git would fail.
                Some(_)
                    if is_plain && !follows_any(call, analysis, &[Action::Write, Action::Move]) =>
                {
                    Some(())
                }
                _ => None,
            };
            loss.is_unsure |= known.is_none()
                || earlier.has_new_changes
                || follows_any(call, analysis, &[Action::Move]);
            losses.insert(index, loss);
        }
        earlier.note(&git, &options);
    }
    losses
}

fn follows_any(call: &Invocation, analysis: &Analysis, actions: &[Action]) -> bool {
    let mut before = analysis.accesses_before(call.step);
    before.any(|access| actions.contains(&access.action) && !access.path.starts_with("/dev/"))
}

fn look_up(
    discards: &[Discard],
    folder: Path,
    earlier: &mut Earlier,
    scanner: &mut Scanner,
    loss: &mut Loss,
) -> Known {
    let root = Path::literal(repo::checkout_of(&folder).ok()??.root);
    loss.checkouts.insert(root.clone());
    let mut lookup = Lookup { folder, root, earlier, scanner, loss };
    let known: Vec<Known> = discards.iter().map(|discard| lookup.add(discard)).collect();
    known.into_iter().collect()
}

struct Lookup<'a, 'b> {
    folder: Path,
    root: Path,
    earlier: &'a mut Earlier,
    scanner: &'a mut Scanner<'b>,
    loss: &'a mut Loss,
}

impl Lookup<'_, '_> {
    fn add(&mut self, discard: &Discard) -> Known {
        match discard {
            Discard::Changes { pathspecs, revision } => {
                self.add_changes(pathspecs, revision.as_deref())
            }
            Discard::Clean(clean) => self.add_clean(clean),
            Discard::References { names, onto } => {
                self.add_references(names.clone(), onto.as_deref())
            }
            Discard::Reset(revision) if revision == "HEAD" => Some(()),
            Discard::Reset(revision) => {
                let branch = match &self.earlier.branch {
                    None => repo::branch(&self.folder).ok()?,
                    switched => switched.clone(),
                };
                let is_relative = revision.starts_with("HEAD") || revision.starts_with('@');
                if self.earlier.has_moved_head || (is_relative && self.earlier.branch.is_some()) {
                    return None;
                }
                self.add_references(
                    vec![branch.map_or("HEAD".into(), |name| branch_name(&name))],
                    Some(revision),
                )
            }
            Discard::AllStashes => {
                let references = repo::references(&self.folder).ok()?;
                let names = references.into_iter().map(|reference| reference.name);
                let stashes: Vec<String> =
                    names.filter(|name| name.starts_with("stash@")).collect();
                self.loss.is_unsure |= self.earlier.has_stashed;
                if stashes.is_empty() { Some(()) } else { self.add_references(stashes, None) }
            }
            Discard::Worktree { name, is_forced } => self.add_worktree(name, *is_forced),
            Discard::Unseen => None,
        }
    }

    fn add_changes(&mut self, pathspecs: &[Value], revision: Option<&str>) -> Known {
        let mut states = vec![FileState::Changed];
        if revision.is_some() || self.earlier.has_staged {
            states.push(FileState::Staged);
        }
        // Git overwrites an untracked file if the other commit has a file at the same path.
        let other = revision.filter(|revision| *revision != "HEAD");
        if other.is_some() || self.earlier.has_staged {
            states.push(FileState::Untracked);
        }
        if other.is_some() {
            states.push(FileState::Ignored);
        }
        let mut statuses = repo::files(&self.folder, &as_git_takes(pathspecs), &states).ok()?;
        let is_tracked =
            |status: &FileStatus| matches!(status.state, FileState::Changed | FileState::Staged);
        let in_revision = other.map(|revision| repo::files_in(&self.root, revision).ok());
        let wanted: BTreeSet<String> = in_revision.iter().flatten().flatten().cloned().collect();
        let is_added =
            |status: &FileStatus| self.earlier.has_staged && status.state == FileState::Untracked;
        statuses.retain(|status| {
            is_tracked(status)
                || (!status.is_folder && (is_added(status) || wanted.contains(&status.path)))
        });
        self.loss.is_sweep |= self.is_whole_checkout(pathspecs);
        self.scanner.add_statuses(&self.root, statuses, &[]);
        self.collect(revision.is_none());
        in_revision.map_or(Some(()), |files| files.map(drop))
    }

    fn add_clean(&mut self, clean: &Clean) -> Known {
        let mut states = Vec::new();
        // With `-X`, an `--exclude` pattern adds files to remove.
        if clean.takes_untracked || clean.exclusions.iter().any(|pattern| !pattern.starts_with('!'))
        {
            states.push(FileState::Untracked);
        }
        if clean.takes_ignored {
            states.push(FileState::Ignored);
        }
        if self.earlier.has_staged {
            states.push(FileState::Staged);
        }
        let mut statuses =
            repo::files(&self.folder, &as_git_takes(&clean.pathspecs), &states).ok()?;
        statuses.retain(|status| !status.is_folder || clean.takes_folders);
        let plain =
            clean.pathspecs.iter().filter(|spec| !disk::has_glob(spec) && !spec.starts_with(':'));
        let wanted: Vec<Path> = plain.map(|spec| self.folder.join(spec).normalized()).collect();
        self.scanner.add_statuses(&self.root, statuses, &wanted);
        let checkouts = self.collect(self.earlier.has_added_untracked);

        let is_nested = |path: &Path| {
            checkouts.iter().any(|root| {
                *root != self.root && path.is_within(root) && root.is_within(&self.root)
            })
        };
        let root = &self.root;
        self.loss.files.retain(|work| {
            let within = work.path.beneath(root).unwrap_or_default();
            // The last pattern that matches decides, as in `.gitignore`.
            let fits = |pattern: &&Value| excludes(pattern.trim_start_matches('!'), within);
            let is_taken = match clean.exclusions.iter().rfind(fits) {
                Some(pattern) => pattern.starts_with('!') == clean.takes_untracked,
                None => clean.takes_untracked || work.kind != Kind::Untracked,
            };
            is_taken && (clean.takes_repositories || !is_nested(&work.path))
        });
        self.loss.is_sweep |= self.is_whole_checkout(&clean.pathspecs);
        Some(())
    }

    fn add_references(&mut self, mut names: Vec<String>, onto: Option<&str>) -> Known {
        let is_stash = |name: &String| name.starts_with("stash@");
        if self.earlier.has_stashed && names.iter().any(is_stash) {
            return None;
        }
        // Forcing a branch that does not exist only creates it.
        if onto.is_some() && repo::resolve(&self.folder, &names[0]).ok()?.is_none() {
            return Some(());
        }
        let is_applied = names.iter().all(|name| self.earlier.applied_stashes.contains(name));
        let onto = onto.map(String::from).into_iter();
        let surviving: Vec<String> = onto.chain(self.earlier.preserved.iter().cloned()).collect();
        names.extend(self.earlier.dropped.iter().cloned());
        let commits = repo::commits_only_on(&self.folder, &names, &surviving).ok()?;
        self.earlier.dropped.clone_from(&names);
        let commits = if is_applied { 0 } else { commits };
        self.loss.references.push(Dropped { folder: self.folder.clone(), names, commits });
        Some(())
    }

    /// Without `--force`, git refuses to lose changed or untracked files, but deletes ignored ones.
    fn add_worktree(&mut self, name: &Value, is_forced: bool) -> Known {
        let mut worktrees = disk::expand(&Path::new("/"), &self.folder.join(name).normalized())?;
        worktrees.retain(|path| disk::exists(&path.join(".git")));
        if worktrees.is_empty() {
            let mut roots = self.scanner.workspace.roots.iter();
            worktrees.push(roots.find(|root| root.ends_with(&format!("/{name}")))?.clone());
        }
        self.scanner.add_paths(worktrees.iter().filter_map(disk::resolve));
        self.collect(false);
        if !is_forced {
            self.loss.files.retain(|work| work.kind == Kind::Ignored);
        }
        self.loss.is_sweep |= is_forced;
        Some(())
    }

    /// Moves the scan's results into the loss, and returns the checkouts that were examined.
    /// `spares_index` is true for a command that leaves staged content in the index.
    fn collect(&mut self, spares_index: bool) -> BTreeSet<Path> {
        let (found, earlier) = (self.scanner.finish(), &self.earlier);
        for mut work in found.files.into_values() {
            let is_saved = match work.kind {
                Kind::Changed => {
                    earlier.has_saved_changes || (spares_index && earlier.has_added_changes)
                }
                Kind::Untracked => {
                    earlier.has_saved_untracked || (spares_index && earlier.has_added_untracked)
                }
                _ => false,
            };
            if is_saved && work.importance != Importance::Expendable {
                work.importance = Importance::Copied;
            }
            self.loss.files.push(work);
        }
        self.loss.is_unsure |= found.is_unsure;
        self.loss.checkouts.extend(found.checkouts.iter().cloned());
        found.checkouts
    }

    fn is_whole_checkout(&self, pathspecs: &[Value]) -> bool {
        let is_whole = |spec: &Value| {
            let path = self.folder.join(spec.part(spec.trim_end_matches('*'))).normalized();
            matches!(spec.as_str(), ":/" | ":/." | ":(top)")
                || path == self.root
                || !spec.is_known()
        };
        pathspecs.iter().all(|spec| {
            spec.starts_with(":!") || spec.starts_with(":^") || spec.starts_with(":(exclude")
        }) || pathspecs.iter().any(is_whole)
    }
}

/// Converts pathspecs for git. An unknown path can be any path. The output of `find` and `git
/// ls-files` is modelled as `**/NAME`, which git reads more narrowly, so it is widened.
fn as_git_takes(pathspecs: &[Value]) -> Vec<String> {
    if !pathspecs.iter().all(|spec| spec.is_known()) {
        return Vec::new();
    }
    let widened = |spec: &Value| match spec.contains("**/") {
        true => vec![spec.replace("**/", "*"), spec.replace("**/", "*") + "/*"],
        false => vec![spec.to_string()],
    };
    pathspecs.iter().flat_map(widened).collect()
}

/// Whether a `.gitignore`-style pattern covers a path within the checkout.
fn excludes(pattern: &str, within: &str) -> bool {
    let pattern = pattern.trim_end_matches('/');
    Path::literal(within).ancestors().any(|path| match pattern.contains('/') {
        true => globs::matches(pattern.trim_start_matches('/'), &path),
        false => globs::matches(pattern, &path.name()),
    })
}
