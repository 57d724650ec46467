//! The files that an earlier `git stash` on the line has kept.

use hookhost_shell::git::{Git, stash_pushes};
use hookhost_shell::{Analysis, Machine, Path, Step, Value, globs};

use super::earlier::brings_in_changes;
use crate::disk;
use crate::work::{Importance, Kind, Loss};

const UNTRACKED: &[&str] = &["-u", "--include-untracked"];
const HARMLESS: &[&str] = &["-q", "--quiet", "-m", "--message"];
/// Each costs a look at every file.
const MOST_STASHES: usize = 8;

pub struct Stashes(Vec<Stash>);

struct Stash {
    step: Step,
    checkout: Path,
    paths: Vec<Path>,
    takes_untracked: bool,
}

impl Stashes {
    /// None count on a line that pops one.
    pub fn of(analysis: &Analysis) -> Self {
        let calls = analysis.invocations.iter().filter(|call| {
            call.program == "git" && call.machine == Machine::Local && !call.step.is_ruled_out
        });
        let stashes = calls.filter_map(|call| Stash::of(&Git::of(call), call.step));
        let mut stashes = Vec::from_iter(stashes.take(MOST_STASHES));
        if !stashes.is_empty() && analysis.invocations.iter().any(brings_in_changes) {
            stashes.clear();
        }
        Self(stashes)
    }

    /// Marks the files of a step's loss that a stash before it holds.
    pub fn spare(&self, loss: &mut Loss, step: Step) {
        for stash in self.0.iter().filter(|it| it.step.order < step.order && !loss.drops_own_copy) {
            for work in loss.files.iter_mut().filter(|it| it.importance == Importance::Users) {
                let is_taken = work.kind == Kind::Changed
                    || (work.kind == Kind::Untracked && stash.takes_untracked);
                if is_taken
                    && stash.paths.iter().any(|path| work.path.is_within(path))
                    && disk::checkout_around(&work.path).as_ref() == Some(&stash.checkout)
                {
                    work.importance = Importance::Replaceable;
                }
            }
        }
    }
}

impl Stash {
    fn of(git: &Git, step: Step) -> Option<Self> {
        (git.subcommand == "stash" && !git.is_redirected && git.cwd.is_known()).then_some(())?;
        let options = git.options();
        (stash_pushes(&options) && options.has_only(&[UNTRACKED, HARMLESS].concat()))
            .then_some(())?;
        let (folder, checkout) = (disk::resolve(&git.cwd)?, disk::checkout_around(&git.cwd)?);
        let named = match options.operand(0).as_str() {
            _ if options.before_dashes == Some(0) => options.rest(0),
            "push" => options.rest(1),
            _ => Vec::new(),
        };
        // git stashes nothing if one of the paths matches no file.
        let path_of = |word: &Value| {
            let path = folder.join(word).normalized();
            (word.is_known() && !globs::is_glob(word) && disk::exists(&path)).then_some(path)
        };
        let paths = match named.is_empty() {
            true => vec![checkout.clone()],
            false => named.iter().map(path_of).collect::<Option<_>>()?,
        };
        Some(Self { step, checkout, paths, takes_untracked: options.has(UNTRACKED) })
    }
}
