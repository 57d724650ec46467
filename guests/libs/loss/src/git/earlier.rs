//! What the earlier git commands on a line have done by the time a later one runs. Git is asked
//! how things stand before the line starts, so its answers need this correction.

use hookhost_shell::git::Git;
use hookhost_shell::options::Options;
use hookhost_shell::{Invocation, is_one_of};

use super::commands::{checks_out_paths, stash_name};

#[derive(Default)]
pub struct Earlier {
    /// Changes, or untracked files, have been stashed or committed.
    pub has_saved_changes: bool,
    pub has_saved_untracked: bool,
    /// Files have entered or left the index, so that any unsaved one can be in any state.
    pub has_staged: bool,
    has_added_all: bool,
    /// There are changes that were not there before the line.
    pub has_new_changes: bool,
    /// HEAD is at another commit, or there is another stash on top.
    pub has_moved_head: bool,
    pub has_stashed: bool,
    /// The branch that the line has switched to.
    pub branch: Option<String>,
    /// Revisions whose commits have been merged, pushed or given another name.
    pub preserved: Vec<String>,
    pub applied_stashes: Vec<String>,
    pub dropped: Vec<String>,
}

impl Earlier {
    pub fn note(&mut self, git: &Git, options: &Options) {
        let verb = options.operand(0);
        self.has_new_changes |= makes_changes(git, options);
        match git.subcommand.as_str() {
            "stash" if verb == "apply" => self.applied_stashes.push(stash_name(options.operand(1))),
            "stash" if is_one_of(verb, &["", "push", "save"]) => {
                self.has_stashed = true;
                let is_partial = (verb == "push" && options.operands.len() > 1)
                    || options.has(&["-p", "-k", "--keep-index", "-S", "--staged"]);
                self.has_saved_changes |= !is_partial;
                self.has_saved_untracked |=
                    !is_partial && options.has(&["-u", "--include-untracked", "-a", "--all"]);
            }
            "add" => {
                self.has_staged = true;
                self.has_added_all |=
                    verb == "." || (verb.is_empty() && options.has(&["-A", "--all"]));
            }
            "commit" => {
                self.has_moved_head = true;
                self.has_saved_changes |= self.has_added_all || options.has(&["-a", "--all"]);
                self.has_saved_untracked |= self.has_added_all;
            }
            "reset" | "restore" => self.has_staged |= !options.has(&["--hard"]),
            "checkout" | "switch" if !checks_out_paths(git, options) => {
                self.branch = Some(
                    options.value(&["-b", "-B", "-c", "-C", "--create"]).unwrap_or(verb).into(),
                );
            }
            "merge" if !options.has(&["--squash", "--abort"]) => {
                self.has_moved_head = true;
                self.preserved.extend(options.rest(0));
            }
            "pull" | "rebase" | "cherry-pick" | "revert" => self.has_moved_head = true,
            "branch" | "tag"
                if !verb.is_empty() && git.arguments.iter().all(|word| !word.starts_with('-')) =>
            {
                self.preserved.push(options.operands.get(1).unwrap_or(&"HEAD").to_string());
            }
            _ => {}
        }
    }
}

/// Whether a command turns what git had saved into unsaved work.
pub fn brings_in_changes(call: &Invocation) -> bool {
    call.program == "git" && {
        let git = Git::of(call);
        makes_changes(&git, &git.options())
    }
}

fn makes_changes(git: &Git, options: &Options) -> bool {
    let verb = options.operand(0);
    match git.subcommand.as_str() {
        "stash" => is_one_of(verb, &["pop", "branch"]),
        "reset" => {
            !options.has(&["--hard"])
                && options.before_dashes != Some(0)
                && verb.contains(['~', '^'])
        }
        _ => false,
    }
}
