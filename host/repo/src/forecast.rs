//! Predicts what the git commands in a shell line would do to one file.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use hookhost_base::Failure;

use crate::git::Git;
use crate::status::{self, FileState};
use crate::{contents, references};

/// The git subcommands that can change a file in the checkout.
#[rustfmt::skip]
pub const SUBCOMMANDS: [&str; 15] = [
    "stash", "clean", "checkout", "switch", "reset", "restore", "rm", "mv", "merge", "pull", "rebase", "revert",
    "cherry-pick", "sparse-checkout", "bisect",
];
/// Names the index in place of a revision.
const INDEX: &str = "";

pub struct GitCommand {
    pub folder: PathBuf,
    pub subcommand: String,
    pub options: Vec<(String, Option<String>)>,
    /// The operands after the subcommand.
    pub operands: Vec<String>,
    /// How many of the operands follow `--`.
    pub after_dashes: Option<usize>,
}

enum Resolution {
    Kept,
    Removed,
    /// The file gets its content in this revision, or is removed if the revision lacks it.
    ResetTo(String),
    /// git checks out commits as old as these revisions, and may stop at any of them.
    Visits(Vec<String>),
    /// The diff between two revisions is applied to the file.
    Patched {
        from: String,
        to: String,
    },
}

struct File<'a> {
    git: Git<'a>,
    path: &'a Path,
    /// Whether an earlier command on the line has added the file, and has committed the file.
    is_added: bool,
    is_committed: bool,
}

/// git accepts a prefix of a long option as an abbreviation.
fn is_one_of(given: &str, names: &[&str]) -> bool {
    let is_long = given.len() > 2 && given.starts_with("--");
    names.iter().any(|name| *name == given || (is_long && name.starts_with(given)))
}

impl GitCommand {
    fn has(&self, names: &[&str]) -> bool {
        self.options.iter().any(|(name, _)| is_one_of(name, names))
    }

    /// `--help` has no abbreviation, and `--d` means `--dry-run` only if the subcommand has that.
    fn does_nothing(&self) -> bool {
        const WITH_DRY_RUN: [&str; 6] = ["add", "clean", "commit", "mv", "pull", "rm"];
        self.options.iter().any(|(name, _)| name == "-h" || name == "--help")
            || (WITH_DRY_RUN.contains(&self.subcommand.as_str()) && self.has(&["--dry-run"]))
    }

    fn values(&self, names: &'static [&str]) -> impl Iterator<Item = &String> {
        let named = self.options.iter().filter(|(name, _)| is_one_of(name, names));
        named.filter_map(|(_, value)| value.as_ref())
    }

    fn operand_or(&self, otherwise: &str) -> String {
        self.operands.first().map_or(otherwise, String::as_str).to_owned()
    }
}

/// Whether `commands` would remove `path`, or change its text so that `is_sound` no longer holds.
pub fn would_break(
    git: Git,
    commands: &[&GitCommand],
    path: &Path,
    is_sound: &dyn Fn(&str) -> bool,
) -> Result<bool, Failure> {
    let mut file = File { git, path, is_added: false, is_committed: false };
    for command in commands.iter().filter(|command| !command.does_nothing()) {
        file.git.folder = &command.folder;
        let is_sound_in = |revision: &str| -> Result<Option<bool>, Failure> {
            if (revision == INDEX && file.is_added) || (revision == "HEAD" && file.is_committed) {
                return Ok(Some(true));
            }
            let Some(commit) = file.commit_named(revision) else { return Ok(None) };
            Ok(Some(contents::text_in(git, &commit, path)?.is_some_and(|text| is_sound(&text))))
        };
        let is_spoilt = match file.resolution(command)? {
            Resolution::Kept => false,
            Resolution::Removed => true,
            Resolution::ResetTo(revision) => is_sound_in(&revision)? == Some(false),
            Resolution::Visits(revisions) => {
                let found = revisions.iter().map(|revision| is_sound_in(revision));
                is_sound_in("HEAD")? == Some(true)
                    && found.collect::<Result<Vec<_>, _>>()?.contains(&Some(false))
            }
            Resolution::Patched { from, to } => {
                is_sound_in(&from)? == Some(true) && is_sound_in(&to)? == Some(false)
            }
        };
        if is_spoilt {
            return Ok(true);
        }
        file.note_saving(command)?;
    }
    Ok(false)
}

impl File<'_> {
    fn resolution(&self, command: &GitCommand) -> Result<Resolution, Failure> {
        let operands = &command.operands[..];
        match command.subcommand.as_str() {
            "stash" => self.stashing(command),
            "clean" => self.cleaning(command),
            "switch" => self.switching(command),
            "checkout" => self.checking_out(command),
            "reset" if command.has(&["--hard", "--keep", "--merge"]) => {
                self.overwriting(&[], command.operand_or("HEAD"))
            }
            "restore"
                if command.has(&["-W", "--worktree"]) || !command.has(&["-S", "--staged"]) =>
            {
                let usual = if command.has(&["-S", "--staged"]) { "HEAD" } else { INDEX };
                let source = command.values(&["-s", "--source"]).last().map_or(usual, |it| it);
                self.overwriting(operands, source.into())
            }
            "rm" if !command.has(&["--cached", "-n"]) => self.removing(operands),
            "mv" if !command.has(&["-n"]) => {
                self.removing(&operands[..operands.len().saturating_sub(1)])
            }
            "merge" | "rebase" | "pull" => self.merging(command),
            "bisect" if !["reset", "log", "view"].contains(&&*command.operand_or("log")) => {
                Ok(Resolution::Visits(operands[1..].to_vec()))
            }
            "revert" | "cherry-pick" if !operands.is_empty() => {
                let (before, after) = match operands[0].split_once("..") {
                    Some((first, last)) => (first.to_owned(), last.to_owned()),
                    None => (format!("{}^", operands[0]), operands[0].clone()),
                };
                Ok(match command.subcommand == "revert" {
                    true => Resolution::Patched { from: after, to: before },
                    false => Resolution::Patched { from: before, to: after },
                })
            }
            "sparse-checkout" if ["set", "init"].contains(&&*command.operand_or("")) => {
                let is_kept = |folder: &String| self.path.starts_with(self.git.root.join(folder));
                if operands[1..].iter().any(is_kept) {
                    Ok(Resolution::Kept)
                } else {
                    self.removing(&[":/".into()])
                }
            }
            _ => Ok(Resolution::Kept),
        }
    }

    fn stashing(&self, command: &GitCommand) -> Result<Resolution, Failure> {
        let pathspecs = match (command.operand_or("push").as_str(), command.after_dashes) {
            (_, Some(count)) if count == command.operands.len() => &command.operands[..],
            ("push", _) => command.operands.get(1..).unwrap_or_default(),
            ("save", _) => &[],
            _ => return Ok(Resolution::Kept),
        };
        let takes_all = command.has(&["-a", "--all"]);
        Ok(match self.state(pathspecs)? {
            Some(FileState::Ignored) if takes_all => Resolution::Removed,
            Some(FileState::Untracked)
                if takes_all || command.has(&["-u", "--include-untracked"]) =>
            {
                Resolution::Removed
            }
            Some(FileState::Staged | FileState::Changed)
                if command.has(&["-k", "--keep-index"]) =>
            {
                Resolution::ResetTo(INDEX.into())
            }
            Some(FileState::Staged | FileState::Changed) => Resolution::ResetTo("HEAD".into()),
            _ => Resolution::Kept,
        })
    }

    fn cleaning(&self, command: &GitCommand) -> Result<Resolution, Failure> {
        let switches = ["-d", "-x", "-X"].into_iter().filter(|switch| command.has(&[switch]));
        let exclusions = command.values(&["-e", "--exclude"]).map(|it| format!("--exclude={it}"));
        let arguments = switches.map(String::from).chain(exclusions).chain(["--".into()]);
        let arguments: Vec<String> = arguments.chain(command.operands.iter().cloned()).collect();
        let is_removed = !command.has(&["-n"])
            && !self.is_added
            && status::would_clean(self.git, &arguments, self.path)?;
        Ok(if is_removed { Resolution::Removed } else { Resolution::Kept })
    }

    fn checking_out(&self, command: &GitCommand) -> Result<Resolution, Failure> {
        let operands = &command.operands[..];
        let revisions = match (command.after_dashes, operands.first()) {
            (Some(paths), _) => operands.len().saturating_sub(paths),
            (None, Some(first)) => usize::from(self.commit_named(first).is_some()),
            (None, None) => 0,
        };
        match operands.split_at(revisions) {
            (_, []) => self.switching(command),
            ([], pathspecs) => self.overwriting(pathspecs, INDEX.into()),
            // This form removes no file.
            ([revision, ..], pathspecs) => match self.text_in(revision)? {
                Some(_) => self.overwriting(pathspecs, revision.clone()),
                None => Ok(Resolution::Kept),
            },
        }
    }

    fn switching(&self, command: &GitCommand) -> Result<Resolution, Failure> {
        if command.subcommand == "switch" && command.has(&["--orphan"]) {
            return self.removing(&[":/".into()]);
        }
        let target = command.operand_or("HEAD");
        // git keeps local changes if the file is the same in both commits.
        let is_carried = !command.has(&["-f", "--force", "--discard-changes"])
            && !self.is_committed
            && self.text_in("HEAD")? == self.text_in(&target)?;
        if is_carried { Ok(Resolution::Kept) } else { self.overwriting(&[], target) }
    }

    /// Commits that have not been fetched yet are not considered.
    fn merging(&self, command: &GitCommand) -> Result<Resolution, Failure> {
        let other = match (command.subcommand.as_str(), &command.operands[..]) {
            _ if command.has(&["--abort", "--continue", "--skip", "--quit"]) => {
                return Ok(Resolution::Kept);
            }
            ("pull", [remote, branch, ..]) => format!("{remote}/{branch}"),
            ("pull", _) => "@{upstream}".into(),
            _ => command.operand_or("@{upstream}"),
        };
        let Some(commit) = self.commit_named(&other) else { return Ok(Resolution::Kept) };
        let Some(base) = self.git.look_up(&["merge-base", "HEAD", &commit])? else {
            return Ok(Resolution::Kept);
        };
        let onto = command.values(&["--onto"]).last().cloned();
        let rebases = command.subcommand == "rebase" || command.has(&["-r", "--rebase"]);
        let has_work = base != commit || onto.is_some() || command.has(&["-i", "--interactive"]);
        Ok(match rebases && has_work {
            true => Resolution::Visits(vec![onto.unwrap_or(commit)]),
            false => Resolution::Patched { from: base, to: commit },
        })
    }

    /// git removes a tracked file that the revision lacks, and overwrites any file that it has.
    fn overwriting(&self, pathspecs: &[String], revision: String) -> Result<Resolution, Failure> {
        Ok(match self.state(pathspecs)? {
            None => Resolution::Kept,
            Some(FileState::Untracked | FileState::Ignored)
                if self.text_in(&revision)?.is_none() =>
            {
                Resolution::Kept
            }
            Some(_) => Resolution::ResetTo(revision),
        })
    }

    fn removing(&self, pathspecs: &[String]) -> Result<Resolution, Failure> {
        Ok(match self.state(pathspecs)?.filter(|_| !pathspecs.is_empty()) {
            None | Some(FileState::Untracked | FileState::Ignored) => Resolution::Kept,
            Some(_) => Resolution::Removed,
        })
    }

    fn note_saving(&mut self, command: &GitCommand) -> Result<(), Failure> {
        match command.subcommand.as_str() {
            "add"
                if !command.operands.is_empty()
                    || command.has(&["-A", "--all", "-u", "--update"]) =>
            {
                self.is_added |= match self.state(&command.operands)? {
                    None | Some(FileState::Ignored) => false,
                    Some(FileState::Untracked) => !command.has(&["-u", "--update"]),
                    Some(_) => true,
                };
            }
            "commit" => {
                self.is_committed |= match self.state(&command.operands)? {
                    Some(FileState::Staged) => true,
                    Some(FileState::Changed) => command.has(&["-a", "--all"]),
                    _ => false,
                };
            }
            _ => {}
        }
        Ok(())
    }

    /// The file's state. None if the pathspecs do not match the file.
    fn state(&self, pathspecs: &[String]) -> Result<Option<FileState>, Failure> {
        let own = [OsString::from(self.path)];
        let given: Vec<OsString> = pathspecs.iter().map(OsString::from).collect();
        use FileState::{Changed, Clean, Ignored, Staged, Untracked};
        let states = [Clean, Staged, Changed, Untracked, Ignored];
        let files = status::files(self.git, if given.is_empty() { &own } else { &given }, &states)?;
        let found = files.iter().find(|file| self.path.starts_with(&file.path));
        Ok(found.map(|file| match file.state {
            _ if self.is_committed => Clean,
            _ if self.is_added => Staged,
            state => state,
        }))
    }

    fn text_in(&self, revision: &str) -> Result<Option<String>, Failure> {
        let Some(commit) = self.commit_named(revision) else { return Ok(None) };
        contents::text_in(self.git, &commit, self.path)
    }

    /// Falls back to `origin/`, since `git switch` also finds a branch that only the remote has.
    fn commit_named(&self, revision: &str) -> Option<String> {
        let resolve = |name: &str| references::resolve(self.git, name).ok().flatten();
        match revision {
            INDEX => Some(INDEX.into()),
            "-" => resolve("@{-1}"),
            _ => resolve(revision).or_else(|| resolve(&format!("origin/{revision}"))),
        }
    }
}
