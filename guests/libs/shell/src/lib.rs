//! Turns a shell command line into what would really run: each program with its arguments and
//! working directory, and the paths that are read, written and deleted. Nothing is executed.
//!
//! Values are plain strings. Unknown text is represented by the character [`UNKNOWN`], so it
//! survives being pasted into another command and parsed again. The files that `find` or `ls` would
//! print are represented by a glob that matches them.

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
/// The path that `mktemp` is assumed to print.
pub const FRESH_TEMP: &str = "/tmp/mktemp";

/// Whether all of a value is known.
pub fn is_known(value: &str) -> bool {
    !value.contains([UNKNOWN, DOWNLOADED])
}

pub fn is_one_of(word: &str, list: &[&str]) -> bool {
    list.contains(&word)
}

/// The state in which the command line starts.
#[derive(Clone, Debug, Default)]
pub struct Environment {
    pub cwd: String,
    pub home: String,
    pub project: String,
    /// The names of the environment variables that hold `project`.
    pub project_variables: Vec<String>,
    pub disk: Disk,
    /// Whether a value that can only be estimated counts as unknown. The guards prefer estimates,
    /// such as a glob for the output of `ls`.
    pub is_exact: bool,
}

/// An analysis's access to the real file system. By default every file is unknown.
#[derive(Clone, Copy, Debug)]
pub struct Disk {
    pub entry: fn(path: &str) -> Entry,
    /// Reads a file of at most `most_bytes` bytes.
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
    /// In a branch of such a script that may not run.
    ScriptBranch,
}

/// The position of an invocation or an access in the line's control flow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Step {
    /// Later steps have higher numbers.
    pub order: usize,
    pub origin: Origin,
    /// The step runs in this folder only if an earlier `cd` fails.
    pub follows_failed_cd: bool,
    /// Given the current state of the disk, an earlier test prevents the step.
    pub is_ruled_out: bool,
    /// The step follows `&&`, and runs only if the steps from this `order` on succeed.
    pub needs_success_from: Option<usize>,
    /// The `order` of the invocation that causes the step.
    pub within: Option<usize>,
}

/// The machine whose files a command sees.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Machine {
    #[default]
    Local,
    /// Behind `ssh`, or in a container that holds data.
    Remote,
    /// A new container with no volumes.
    Throwaway,
}

/// One program that would run. A wrapper and the program it wraps are separate invocations.
#[derive(Clone, Debug, Default)]
pub struct Invocation {
    /// The program's name, without its folder.
    pub program: String,
    pub arguments: Vec<String>,
    pub cwd: String,
    pub stdin: String,
    /// Variables that the command line sets for the program.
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
    /// The path is renamed or moved away.
    Move,
    /// The path's permissions or owner change.
    Restrict,
}

/// The effect of a write on the existing content.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OldContent {
    #[default]
    Stays,
    Edited,
    Replaced,
    /// The path is a folder in which unknown files may be replaced.
    AtRisk,
}

/// The destination of the content that is read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Reading {
    /// The content may be copied or sent anywhere.
    #[default]
    Untraced,
    /// The content enters the conversation, and goes nowhere else.
    Shown,
    /// The content is only used, counted, or reduced to names and non-secret settings.
    Unseen,
}

/// A credential, from a variable or a program, that the line would print.
#[derive(Clone, Debug)]
pub struct Disclosure {
    /// `$API_KEY`, `gh auth token` or `the environment`.
    pub what: String,
    /// Whether `what` identifies exactly one secret on the local machine.
    pub is_one_secret: bool,
}

/// An operation that would be performed on a path.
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
    /// The access is a write that only creates a folder.
    pub makes_folder: bool,
    pub machine: Machine,
    pub step: Step,
}

impl Access {
    /// A local access made by the line itself.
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
    /// For each `git worktree add`: the folder that git runs in, and the new worktree's folder.
    pub new_worktrees: Vec<(String, String)>,
    /// The content that the line leaves in files, by their normalised paths.
    pub written: std::collections::BTreeMap<String, String>,
    /// Guesses about the parts that did not parse. Their words may be only data.
    pub guessed: Option<Box<Analysis>>,
    /// The line was too long or too deeply nested to follow to the end.
    pub is_incomplete: bool,
}

impl Analysis {
    /// The certain analysis, followed by the guessed one.
    pub fn with_guesses(&self) -> impl Iterator<Item = &Self> {
        [self].into_iter().chain(self.guessed.as_deref())
    }
}

pub fn analyze(command_line: &str, environment: &Environment) -> Analysis {
    follow(environment, |interpreter| interpreter.script(command_line, ""))
}

/// Like [`analyze`], for PowerShell. Cmdlets are reported as the equivalent Unix programs.
pub fn analyze_powershell(command_line: &str, environment: &Environment) -> Analysis {
    follow(environment, |interpreter| interpreter.powershell(command_line))
}

thread_local!(static ANALYSES: std::cell::Cell<u32> = const { std::cell::Cell::new(0) });

/// How many lines have been analysed so far.
pub fn analyses() -> u32 {
    ANALYSES.get()
}

fn follow(
    environment: &Environment,
    run: impl FnOnce(&mut interpreter::Interpreter) -> String,
) -> Analysis {
    ANALYSES.set(ANALYSES.get() + 1);
    let mut interpreter = interpreter::Interpreter::new(environment);
    let printed = run(&mut interpreter);
    interpreter.run_traps();
    interpreter.settle_secrets(&printed);
    let mut written = interpreter.written;
    written.values_mut().for_each(|content| *content = secrets::without_marks(content));
    Analysis { written, ..interpreter.analysis }
}

/// Quotes a word so that bash takes it literally.
pub fn quoted(word: &str) -> String {
    format!("'{}'", word.replace('\'', "'\\''"))
}
