//! git's own grammar: the options before the subcommand, and the subcommands that run commands.

use crate::files::QUIET_SEARCH;
use crate::interpreter::Interpreter;
use crate::options::{Grammar, Options};
use crate::{
    Action, Entry, Invocation, Machine, OldContent, UNKNOWN, git_grammars, is_one_of, paths,
};

/// The options of git itself that take a value.
pub(crate) const OWN_VALUED: &[&str] = &[
    "-C",
    "-c",
    "--git-dir",
    "--work-tree",
    "--namespace",
    "--config-env",
    "--attr-source",
    "--super-prefix",
];
/// After an unknown option, one of these counts as the subcommand even as the second operand.
#[rustfmt::skip]
const HARMFUL_SUBCOMMANDS: &[&str] = &[
    "reset", "checkout", "switch", "restore", "clean", "stash", "branch", "push", "commit", "worktree", "rm",
    "reflog", "gc", "prune", "update-ref", "filter-branch", "filter-repo",
];
#[rustfmt::skip]
const OWN_SWITCHES: &[&str] = &[
    "-p", "-P", "--paginate", "--no-pager", "--bare", "--no-optional-locks", "--no-replace-objects", "--no-advice",
    "--literal-pathspecs",
];
/// With these, a diff shows none of a file's content, unless one of [`PATCHES`] is given too.
#[rustfmt::skip]
pub const SUMMARIES: &[&str] = &[
    "--stat", "--numstat", "--shortstat", "--name-only", "--name-status", "--quiet", "--summary", "--no-patch", "-s",
    "--raw", "--compact-summary", "--dirstat",
];
/// With these, a diff or a log prints lines of files.
#[rustfmt::skip]
pub const PATCHES: &[&str] = &[
    "-p", "-u", "--patch", "-U", "--unified", "--patch-with-stat", "--patch-with-raw", "--binary", "--word-diff",
    "--color-words", "--check", "-L", "-c", "--cc", "--dd", "--remerge-diff", "--diff-merges",
];

const REDIRECTING_VARIABLES: &[&str] =
    &["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"];

/// A call of git, split at its subcommand.
pub struct Git {
    /// The working folder after each `-C` is applied.
    pub cwd: String,
    /// Each `-c`, its key in lower case.
    pub config: Vec<(String, String)>,
    pub subcommand: String,
    pub arguments: Vec<String>,
    /// An option or a variable selects a repository other than the one around `cwd`.
    pub is_redirected: bool,
}

impl Git {
    pub fn of(call: &Invocation) -> Self {
        let grammar = Grammar::exact(OWN_VALUED).options_first();
        let mut options = grammar.parse(&call.arguments);
        let corrected = without_unknown_value(&options, &call.arguments);
        if let Some(arguments) = &corrected {
            options = grammar.parse(arguments);
        }
        let setting = |text: &&str| {
            text.split_once('=').map(|(key, value)| (key.to_lowercase(), value.to_owned()))
        };
        Self {
            cwd: options
                .values(&["-C"])
                .iter()
                .fold(call.cwd.clone(), |cwd, folder| paths::join(&cwd, folder)),
            config: options.values(&["-c"]).iter().filter_map(setting).collect(),
            subcommand: if options.has(&["-h", "--help", "--version"]) {
                "help"
            } else {
                options.operand(0)
            }
            .to_owned(),
            arguments: options.rest(1),
            is_redirected: options.has(&["--git-dir", "--work-tree", "--namespace"])
                || call.env.iter().any(|(name, _)| is_one_of(name, REDIRECTING_VARIABLES)),
        }
    }

    /// The subcommand's arguments, by its own grammar.
    pub fn options(&self) -> Options<'_> {
        git_grammars::of(&self.subcommand).parse(&self.arguments)
    }

    pub fn setting(&self, key: &str) -> Option<&str> {
        self.config.iter().rev().find(|(name, _)| name == key).map(|(_, value)| value.as_str())
    }

    /// The command that follows `verb` and its options, as in `git bisect run COMMAND`.
    fn command_after(&self, verb: &str) -> Vec<String> {
        let after = self.arguments.iter().skip_while(|word| *word != verb).skip(1);
        after.skip_while(|word| word.starts_with('-')).cloned().collect()
    }
}

/// Drops the value of an unknown global option, which could be mistaken for the subcommand.
fn without_unknown_value(options: &Options, arguments: &[String]) -> Option<Vec<String>> {
    let at = arguments.len() - options.operands.len();
    let mut later = options.operands_from(1).iter().filter(|word| !word.starts_with('-'));
    let is_value = options.may_be_value(0)
        && !is_one_of(&arguments[at - 1], OWN_SWITCHES)
        && !is_one_of(options.operand(0), HARMFUL_SUBCOMMANDS)
        && later.next().is_some_and(|word| is_one_of(word, HARMFUL_SUBCOMMANDS));
    is_value.then(|| [&arguments[..at], &arguments[at + 1..]].concat())
}

pub fn is_forced(options: &Options) -> bool {
    options.has_unless(&["-f", "--force"], "--no-force")
}

pub fn is_dry(options: &Options) -> bool {
    options.has_unless(&["-n", "--dry-run"], "--no-dry-run")
}

pub fn switch_discards_changes(options: &Options) -> bool {
    is_forced(options) || options.has(&["--discard-changes"])
}

pub fn checkout_index_overwrites(options: &Options) -> bool {
    is_forced(options) && !options.has(&["--prefix"])
}

pub fn read_tree_resets_files(options: &Options) -> bool {
    options.has(&["--reset"]) && options.has(&["-u"]) && !is_dry(options)
}

pub fn rm_discards_changes(options: &Options) -> bool {
    is_forced(options) && !is_dry(options) && !options.has(&["--cached"])
}

pub fn restore_touches_files(options: &Options) -> bool {
    options.has(&["-W", "--worktree"]) || !options.has(&["-S", "--staged"])
}

/// Whether `git stash` makes a new stash, as opposed to listing, applying or dropping one.
pub fn stash_pushes(options: &Options) -> bool {
    options.before_dashes == Some(0) || is_one_of(options.operand(0), &["", "push", "save"])
}

/// Whether the stash holds every change to a tracked file.
pub fn stash_takes_all_changes(options: &Options) -> bool {
    const SELECTING: &[&str] = &["-p", "--patch", "-S", "--staged", "--pathspec-from-file"];
    let names_no_path = match options.operands[..] {
        [] => true,
        ["push"] | ["save", ..] => options.before_dashes != Some(0),
        _ => false,
    };
    names_no_path && !options.has(SELECTING) && !options.has(&["-h", "--help"])
}

pub fn stash_takes_untracked(options: &Options) -> bool {
    stash_takes_all_changes(options)
        && (options.has_unless(&["-u", "--include-untracked"], "--no-include-untracked")
            || options.has_unless(&["-a", "--all"], "--no-all"))
}

/// Ignores `clean.requireForce` in the repository's config, since agents do not rely on it.
pub fn clean_deletes(git: &Git, options: &Options) -> bool {
    (is_forced(options) || git.setting("clean.requireforce") == Some("false")) && !is_dry(options)
}

/// The files whose content a subcommand prints. The list may harmlessly include revisions.
fn files_shown<'a>(subcommand: &str, options: &Options<'a>) -> Vec<&'a str> {
    let has_patch = options.has(PATCHES);
    let blobs: Vec<&str>;
    let operands = match subcommand {
        "diff" | "show" if has_patch || !options.has(SUMMARIES) => &options.operands[..],
        // A file in a commit is printed whole, whatever the options.
        "show" => {
            blobs = options.operands.iter().copied().filter(|word| word.contains(':')).collect();
            &blobs
        }
        "log" | "whatchanged" | "diff-index" | "diff-tree" | "diff-files" if has_patch => {
            &options.operands
        }
        "cat-file" if !options.has(&["-e", "-t", "-s"]) => &options.operands,
        "blame" | "annotate" => &options.operands,
        "grep" if !options.has(QUIET_SEARCH) && !options.has(&["--name-only", "-L"]) => {
            options.operands_from(usize::from(!options.has(&["-e", "-f"])))
        }
        _ => &[],
    };
    let ranges = options.values(&["-L"]).into_iter().filter(|range| range.contains(':'));
    let named = operands.iter().copied().chain(ranges).filter(|word| {
        !word.starts_with(":!") && !word.starts_with(":^") && !word.starts_with(":(")
    });
    // `HEAD:FILE` names a file in a commit.
    named.map(|word| word.rsplit(':').next().unwrap_or(word)).collect()
}

impl Interpreter {
    pub fn git(&mut self, call: &Invocation) -> String {
        let git = Git::of(call);
        self.subshell(|this| {
            this.change_folder(&git.cwd);
            if let Some(alias) = git.setting(&format!("alias.{}", git.subcommand)) {
                let line =
                    alias.strip_prefix('!').map_or_else(|| format!("git {alias}"), Into::into);
                return this.in_new_shell(call, &format!("{line} \"$@\""), git.arguments.clone());
            }
            this.git_subcommand(call, &git)
        })
    }

    fn git_subcommand(&mut self, call: &Invocation, git: &Git) -> String {
        let options = git.options();
        match (git.subcommand.as_str(), options.operand(0)) {
            ("rev-parse", _) if options.has(&["--show-toplevel"]) => {
                return self.project.clone();
            }
            ("rev-parse", _) if options.has(&["--git-dir", "--git-common-dir"]) => {
                return self.project.clone() + "/.git";
            }
            ("ls-files", _)
                if !options.has(&["-d", "--deleted"]) && !options.operands.is_empty() =>
            {
                return options.operands.iter().map(|glob| format!("**/{glob}\n")).collect();
            }
            ("submodule", "foreach") => {
                return self.in_new_shell(
                    call,
                    &git.command_after("foreach").join(" "),
                    Vec::new(),
                );
            }
            ("bisect", "run") => return self.call(git.command_after("run"), ""),
            ("rebase", _) => {
                for line in options.values(&["-x", "--exec"]) {
                    self.in_new_shell(call, line, Vec::new());
                }
            }
            ("worktree", "add") => {
                let folders = (paths::normalize(&git.cwd), self.file_key(options.operand(1)));
                self.analysis
                    .new_worktrees
                    .extend((call.machine == Machine::Local).then_some(folders));
            }
            (subcommand, _) if subcommand.starts_with("credential") => {
                return self.trace_output(
                    call,
                    self.analysis.accesses.len(),
                    format!("{UNKNOWN}\n"),
                );
            }
            ("add" | "stage", _) if is_forced(&options) && !is_dry(&options) => {
                self.note_forced_adds(&options)
            }
            (subcommand, _) => {
                self.note_git_files(subcommand, &options);
                let first_access = self.analysis.accesses.len();
                self.access_each(Action::Read, &files_shown(subcommand, &options), false);
                return format!("{UNKNOWN}{}\n", self.trace_files(first_access));
            }
        }
        format!("{UNKNOWN}\n")
    }

    /// A forced add puts ignored files into the history, so it counts as reading them.
    fn note_forced_adds(&mut self, options: &Options) {
        self.access_each(Action::Read, &options.operands, false);
        let everything =
            options.has(&["-A", "--all"]).then_some(&".").filter(|_| options.operands.is_empty());
        for folder in options.operands.iter().chain(everything) {
            let dotenv = format!("{folder}/.env");
            if self.entry_at(&dotenv) == Entry::File {
                self.access(Action::Read, &dotenv, false, None);
            }
        }
    }

    fn note_git_files(&mut self, subcommand: &str, options: &Options) {
        match subcommand {
            "mv" if is_forced(options) && !is_dry(options) => {
                let Some((destination, sources)) = options.operands.split_last() else { return };
                for source in sources {
                    self.access(Action::Move, source, false, Some(destination));
                    self.overwrite(destination, OldContent::Replaced, Some(source));
                }
            }
            "rm" | "mv" if !options.has(&["--cached", "-n", "--dry-run"]) => {
                self.access_each(Action::Move, &options.operands, false)
            }
            "archive" | "diff" | "show" | "log" => {
                if let Some(output) = options.value(&["-o", "--output"]) {
                    self.overwrite(output, OldContent::Replaced, None);
                }
            }
            _ => {}
        }
    }
}
