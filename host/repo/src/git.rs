//! Runs git so that a repository cannot make it run anything else.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};

use hookhost_base::limits::{GIT_OUTPUT_BYTES, GIT_TIME};
use hookhost_base::process::{self, Output};
use hookhost_base::{Deadline, Failure, FailureKind, disk, lock, platform, text};

/// Each of these keys can name a program. Filters and hooks have arbitrary key names.
const NO_PROGRAMS: [&str; 3] =
    ["core.fsmonitor=", "core.hooksPath=/dev/null", "log.showSignature=false"];
/// Other `GIT_*` variables could select another repository or index, or change how pathspecs match.
const INHERITED: [&str; 4] =
    ["GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_EXEC_PATH"];

type Question = (PathBuf, Vec<OsString>);

/// Caches git's output during one event, so that a query from two guests runs once.
#[derive(Default)]
pub struct Answers {
    known: Mutex<HashMap<Question, Arc<Output>>>,
    home: Option<PathBuf>,
}

impl Answers {
    /// Makes git read its config from `home` instead of the user's home folder.
    pub fn at_home(home: PathBuf) -> Self {
        Self { home: Some(home), ..Self::default() }
    }

    /// Forgets all answers if they take more than about `bytes`.
    pub fn limit_to(&self, bytes: usize) {
        const QUESTION_BYTES: usize = 512;
        let mut known = lock(&self.known);
        if known.values().map(|output| output.stdout.len() + QUESTION_BYTES).sum::<usize>() > bytes
        {
            known.clear();
        }
    }
}

/// Git, in one folder of one checkout.
#[derive(Clone, Copy)]
pub struct Git<'a> {
    pub root: &'a Path,
    pub folder: &'a Path,
    pub deadline: &'a Deadline,
    pub answers: &'a Answers,
}

/// Runs one of the host's own git queries in the checkout at `root`.
pub fn ask_in<T>(
    root: &Path,
    question: impl FnOnce(Git) -> Result<T, Failure>,
) -> Result<T, Failure> {
    run_in(root, &Deadline::after(GIT_TIME), question)
}

/// [`ask_in`], with another deadline.
pub fn run_in<T>(
    root: &Path,
    deadline: &Deadline,
    work: impl FnOnce(Git) -> Result<T, Failure>,
) -> Result<T, Failure> {
    work(Git { root, folder: root, deadline, answers: &Answers::default() })
}

impl Git<'_> {
    /// Runs a read-only command, and caches its output.
    pub(super) fn ask(&self, arguments: &[impl AsRef<OsStr>]) -> Result<Arc<Output>, Failure> {
        self.remembered(arguments).and_then(require_success)
    }

    /// The line that a command prints. None if the command exits 1, which means "not found".
    pub(super) fn look_up(&self, arguments: &[&str]) -> Result<Option<String>, Failure> {
        let output = self.remembered(arguments)?;
        if output.status == Some(1) {
            return Ok(None);
        }
        Ok(Some(String::from_utf8_lossy(&require_success(output)?.stdout).trim_end().to_owned()))
    }

    /// Runs a command that may change the repository. The output is not cached.
    pub(super) fn run(&self, arguments: &[&str], input: &[u8]) -> Result<Arc<Output>, Failure> {
        // Since git 2.54 the config can define hooks, which `core.hooksPath` does not stop. An
        // empty `event` takes such a hook off all of its events.
        let mut all = self.emptying(r"^hook\..*\.event$")?;
        all.extend(self.without_filters()?);
        all.extend(arguments.iter().map(OsString::from));
        require_success(self.start(&all, input, Stdio::piped())?.into())
    }

    /// Runs a read-only command that takes input, and sends its output to `stdout`.
    pub(super) fn feed(
        &self,
        arguments: &[&str],
        input: &[u8],
        stdout: impl Into<Stdio>,
    ) -> Result<Arc<Output>, Failure> {
        require_success(self.start(arguments, input, stdout.into())?.into())
    }

    /// The options that switch off every filter, which git would run to compare a file's content.
    pub(super) fn without_filters(&self) -> Result<Vec<OsString>, Failure> {
        // An empty filter command disables the filter, and an empty `required` is false.
        self.emptying(r"^filter\.")
    }

    /// The options that give an empty value to each key of the config that `pattern` matches.
    fn emptying(&self, pattern: &str) -> Result<Vec<OsString>, Failure> {
        let keys = self.remembered(&["config", "-z", "--name-only", "--get-regexp", pattern])?;
        if keys.status == Some(1) {
            return Ok(Vec::new());
        }
        let keys = require_success(keys)?;
        let mut options = Vec::new();
        for key in records(&keys) {
            if key.contains(&b'=') {
                return Err(Failure::unusable(
                    "a filter or a hook has `=` in its name, and cannot be switched off",
                ));
            }
            let mut setting = platform::path_from_bytes(key).as_os_str().to_owned();
            setting.push("=");
            options.extend(["-c".into(), setting]);
        }
        Ok(options)
    }

    pub(super) fn remembered(
        &self,
        arguments: &[impl AsRef<OsStr>],
    ) -> Result<Arc<Output>, Failure> {
        let answers = || lock(&self.answers.known);
        let words = arguments.iter().map(|word| word.as_ref().to_owned());
        let question = (self.folder.to_owned(), words.collect());
        if let Some(known) = answers().get(&question) {
            return Ok(Arc::clone(known));
        }
        let output = Arc::new(self.start(arguments, &[], Stdio::piped())?);
        answers().insert(question, Arc::clone(&output));
        Ok(output)
    }

    pub(super) fn start(
        &self,
        arguments: &[impl AsRef<OsStr>],
        input: &[u8],
        stdout: Stdio,
    ) -> Result<Output, Failure> {
        let mut command = self.command()?;
        command.args(arguments);
        self.finish(command, input, stdout)
    }

    pub(super) fn command(&self) -> Result<Command, Failure> {
        // A relative PATH entry could find a `git` that the repository supplies.
        let program = disk::programs_named("git").find(|path| path.is_absolute());
        let mut command =
            Command::new(program.ok_or_else(|| Failure::unusable("git is not on PATH"))?);
        for (name, _) in std::env::vars_os() {
            if name.as_encoded_bytes().starts_with(b"GIT_")
                && !INHERITED.iter().any(|kept| name == *kept)
            {
                command.env_remove(name);
            }
        }
        // With no protocol allowed, a partial clone cannot fetch missing objects.
        command.envs([
            ("GIT_OPTIONAL_LOCKS", "0"),
            ("GIT_ALLOW_PROTOCOL", ""),
            ("GIT_NO_LAZY_FETCH", "1"),
            ("LC_MESSAGES", "C"),
            ("LANGUAGE", "C"),
        ]);
        if let Some(home) = &self.answers.home {
            command.env("HOME", home).env_remove("XDG_CONFIG_HOME").env_remove("GIT_CONFIG_GLOBAL");
        }
        command.arg("-C").arg(self.folder).arg("--work-tree").arg(self.root);
        command.args(NO_PROGRAMS.iter().flat_map(|setting| ["-c", setting]));
        Ok(command)
    }

    pub(super) fn finish(
        &self,
        command: Command,
        input: &[u8],
        stdout: Stdio,
    ) -> Result<Output, Failure> {
        process::run_into(command, input, stdout, GIT_OUTPUT_BYTES, self.deadline).map_err(
            |failure| match failure.kind {
                FailureKind::Timeout => {
                    Failure::new(FailureKind::Timeout, "git gave no answer in time")
                }
                _ => failure,
            },
        )
    }
}

/// The records that a command prints with `-z`.
pub(super) fn records(listing: &Output) -> impl Iterator<Item = &[u8]> {
    listing.stdout.split(|&byte| byte == 0).filter(|record| !record.is_empty())
}

/// The input for a command that reads paths with `-z`.
pub(super) fn as_records(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Vec<u8> {
    let record = |path: &Path| [path.as_os_str().as_encoded_bytes(), b"\0"].concat();
    paths.into_iter().flat_map(|path| record(path.as_ref())).collect()
}

pub(super) fn require_success(output: Arc<Output>) -> Result<Arc<Output>, Failure> {
    if output.status == Some(0) {
        return Ok(output);
    }
    let complaint = String::from_utf8_lossy(&output.stderr);
    let complaint = text::clip(complaint.lines().next().unwrap_or_default(), 300);
    Err(Failure::new(FailureKind::Error, format!("git failed: {complaint}")))
}
