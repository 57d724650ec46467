//! Turns a shell command line into what would really run: each program with its arguments and
//! working directory, and the paths that are read, written and deleted. Nothing is executed.
//!
//! Values are plain strings. What cannot be known stands in them as [`UNKNOWN`], so it survives
//! being pasted into another command and parsed again. The files that `find` or `ls` would print
//! stand as the glob that matches them.

mod braces;
mod builtins;
pub mod command;
mod conditions;
#[cfg(test)]
mod examples;
mod files;
mod find;
mod flags;
mod flow;
pub mod git;
mod git_grammars;
mod guess;
mod interpreter;
mod one_liners;
pub mod options;
mod outputs;
pub mod parse;
pub mod paths;
mod powershell;
mod runners;
mod scripts;
mod secrets;
mod sight;
mod tool_options;
mod words;
mod written;
mod xargs;

/// Stands for text that is not known until the command runs.
pub const UNKNOWN: char = '\u{e000}';
/// Stands for text that came from the network.
pub const DOWNLOADED: char = '\u{e001}';
/// The path that `mktemp` is taken to print.
pub const FRESH_TEMP: &str = "/tmp/mktemp";

/// Whether all of a value is known.
pub fn is_known(value: &str) -> bool {
    !value.contains([UNKNOWN, DOWNLOADED])
}

/// Whether `word` is in `list`.
pub fn is_one_of(word: &str, list: &[&str]) -> bool {
    list.contains(&word)
}

/// Where the command line starts.
#[derive(Clone, Debug, Default)]
pub struct Environment {
    pub cwd: String,
    pub home: String,
    pub project: String,
    /// The names of the environment variables that hold `project`.
    pub project_variables: Vec<String>,
    pub disk: Disk,
    /// Whether a value that can only be estimated counts as unknown. The guards prefer the estimate,
    /// such as the glob that stands for what `ls` prints.
    pub is_exact: bool,
}

/// The two things that an analysis asks of the real files. By default nothing is known of them.
#[derive(Clone, Copy, Debug)]
pub struct Disk {
    pub entry: fn(path: &str) -> Entry,
    /// The text of a file that has at most so many bytes.
    pub text: fn(path: &str, most_bytes: u64) -> Option<String>,
}

impl Default for Disk {
    fn default() -> Self {
        Self { entry: |_| Entry::Unknown, text: |_, _| None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entry {
    Missing,
    File,
    Folder,
    Unknown,
}

/// Where a command is written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Origin {
    #[default]
    Line,
    /// In a script, a package's script or a recipe that the line runs.
    Script,
    /// In a part of one that may not be reached.
    ScriptBranch,
}

/// How the line comes to an invocation or an access.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Step {
    /// What happens later has a higher number.
    pub order: usize,
    pub origin: Origin,
    /// It happens here only because a `cd` before it has failed.
    pub follows_failed_cd: bool,
    /// A test before it rules it out, as the disk is now.
    pub is_ruled_out: bool,
    /// It comes after `&&`, and so only once the steps from this one on have succeeded.
    pub needs_success_from: Option<usize>,
    /// The `order` of the invocation that brings it about.
    pub within: Option<usize>,
}

/// Whose files a command sees.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Machine {
    #[default]
    Local,
    /// Behind `ssh`, or in a container that holds data.
    Remote,
    /// A new container with no volumes.
    Throwaway,
}

/// One program that would run. A wrapper and what it wraps are one each.
#[derive(Clone, Debug, Default)]
pub struct Invocation {
    /// Without its folder.
    pub program: String,
    pub arguments: Vec<String>,
    pub cwd: String,
    pub stdin: String,
    /// Variables that the command line sets for it.
    pub env: Vec<(String, String)>,
    pub machine: Machine,
    pub step: Step,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// The content is shown or sent somewhere.
    Read,
    Write,
    Delete,
    /// It is taken away under another name.
    Move,
    /// Its permissions or owner change.
    Restrict,
}

/// What a write does to the content that was there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OldContent {
    #[default]
    Stays,
    Edited,
    Replaced,
    /// The path is a folder, and files in it that cannot be named may be replaced.
    AtRisk,
}

/// What becomes of the content that is read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Reading {
    /// It may be copied or sent anywhere.
    #[default]
    Untraced,
    /// It enters the conversation, and goes nowhere else.
    Shown,
    /// It is only used, counted, or cut down to names and plain settings.
    Unseen,
}

/// A credential, from a variable or a program, that the line would print.
#[derive(Clone, Debug)]
pub struct Disclosure {
    /// `$API_KEY`, `gh auth token` or `the environment`.
    pub what: String,
    /// Whether `what` says all that is shown, and on which machine.
    pub is_one_secret: bool,
}

/// Something that would be done to a path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Access {
    pub action: Action,
    /// Absolute, unless it starts with [`UNKNOWN`]. It may hold `..` and glob characters.
    pub path: String,
    pub is_recursive: bool,
    /// The other end of a copy or move: for a write the source, for a read or a move the
    /// destination. For a deletion, the folder whose files are spared because they are copied in.
    pub counterpart: Option<String>,
    pub old_content: OldContent,
    pub reading: Reading,
    /// It is a write that only makes a folder.
    pub makes_folder: bool,
    pub machine: Machine,
    pub step: Step,
}

impl Access {
    /// On this machine, and by the line itself.
    pub fn new(action: Action, path: String, is_recursive: bool) -> Self {
        let (counterpart, old_content, reading, makes_folder, machine, step) = Default::default();
        Self {
            action,
            path,
            is_recursive,
            counterpart,
            old_content,
            reading,
            makes_folder,
            machine,
            step,
        }
    }
}

#[derive(Debug, Default)]
pub struct Analysis {
    pub invocations: Vec<Invocation>,
    pub accesses: Vec<Access>,
    /// The programs that would run code straight from the network.
    pub download_runners: Vec<String>,
    pub disclosures: Vec<Disclosure>,
    /// Each folder that `git worktree add` would make, after the folder that git would run in.
    pub new_worktrees: Vec<(String, String)>,
    /// The content that the line leaves in files, by their normalised paths.
    pub written: std::collections::BTreeMap<String, String>,
    /// What the parts that did not parse seem to do, going by their words, which may be only data.
    pub guessed: Option<Box<Analysis>>,
    /// It was too long or too deep to follow to the end.
    pub is_incomplete: bool,
}

impl Analysis {
    /// What is certain, and then what is guessed.
    pub fn with_guesses(&self) -> impl Iterator<Item = &Self> {
        [self].into_iter().chain(self.guessed.as_deref())
    }
}

pub fn analyze(command_line: &str, environment: &Environment) -> Analysis {
    follow(environment, |interpreter| interpreter.script(command_line, ""))
}

/// The same for PowerShell, whose cmdlets stand as the programs that do what they do.
pub fn analyze_powershell(command_line: &str, environment: &Environment) -> Analysis {
    follow(environment, |interpreter| interpreter.powershell(command_line))
}

fn follow(
    environment: &Environment,
    run: impl FnOnce(&mut interpreter::Interpreter) -> String,
) -> Analysis {
    let mut interpreter = interpreter::Interpreter::new(environment);
    let printed = run(&mut interpreter);
    interpreter.run_traps();
    interpreter.settle_secrets(&printed);
    let mut written = interpreter.written;
    written.values_mut().for_each(|content| *content = secrets::without_marks(content));
    Analysis { written, ..interpreter.analysis }
}

/// A word that bash takes as it is.
pub fn quoted(word: &str) -> String {
    format!("'{}'", word.replace('\'', "'\\''"))
}
