//! The commands whose failure would be the line's, and how each of them can fail.

use crate::files::GREP;
use crate::git::Git;
use crate::options::Grammar;
use crate::outlet::Input;
use crate::{Invocation, is_one_of};

/// These end soon, and fail only for want of an input.
#[rustfmt::skip]
const DEPENDABLE: &[&str] = &[
    "echo", "printf", "true", ":", "pwd", "date", "whoami", "set", "unset", "env", "cat", "tac",
    "nl", "head", "tail", "sort", "uniq", "cut", "tr", "wc", "sed", "gsed", "awk", "gawk", "mawk",
    "paste", "column", "fold", "fmt", "rev", "strings", "tee", "less", "more", "bat", "pr", "expand",
    "comm", "join", "jq", "yq", "json.tool", "dd", "base64", "xxd", "od", "hexdump", "ls", "stat",
    "file", "find", "xargs", "envsubst", "basename", "dirname", "sha256sum", "md5sum",
];
const SEARCHES: &[&str] = &["grep", "egrep", "fgrep", "zgrep", "rg", "ag", "ack"];
const DEPENDABLE_IN_GIT: &[&str] = &["status", "log", "branch", "ls-files", "rev-parse"];
/// These may fail, but end soon.
#[rustfmt::skip]
const BRIEF: &[&str] = &[
    "false", "test", "[", "cd", "diff", "cmp", "which", "printenv", "read", "source", ".", "mkdir",
    "cp", "mv", "rm", "touch", "chmod",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    Never,
    /// It fails only if it has printed nothing, as a search that finds no line does.
    IfSilent,
    Anytime,
}

#[derive(Clone, Debug)]
pub struct Decider {
    /// As in [`Step`](crate::Step).
    pub order: usize,
    pub failure: Failure,
    pub inputs: Vec<Input>,
}

impl Decider {
    /// For `exit`, `!` and `[[`, which are no invocations.
    pub fn doubtful(order: usize) -> Self {
        Self { order, failure: Failure::Anytime, inputs: Vec::new() }
    }

    /// The files that the call reads are added once they are known.
    pub fn of(call: &Invocation) -> Self {
        let input = |path: &&_| Input { path: call.cwd.join(*path), may_be_folder: true };
        let lists = is_one_of(&call.program, &["ls", "stat", "wc", "sha256sum", "md5sum"]);
        let listed = lists.then(|| Grammar::gnu(&[]).parse(&call.arguments).operands);
        let inputs = listed.iter().flatten().map(input).collect();
        Self { order: call.step.order, failure: failure_of(call), inputs }
    }

    /// Whether the command can fail after the step with this `order` has printed.
    pub fn may_fail_after(&self, order: usize) -> bool {
        match self.failure {
            Failure::Never => false,
            Failure::IfSilent => self.order > order,
            Failure::Anytime => self.order >= order,
        }
    }
}

fn failure_of(call: &Invocation) -> Failure {
    match call.program.as_str() {
        "awk" | "gawk" | "mawk" if call.arguments.iter().any(|it| it.contains("exit ")) => {
            Failure::Anytime
        }
        "jq" | "yq" if call.has_argument(&["-e", "--exit-status"]) => Failure::Anytime,
        "tail" if follows_a_file(call) => Failure::Anytime,
        program if is_one_of(program, DEPENDABLE) => Failure::Never,
        program if is_one_of(program, SEARCHES) && !GREP.parse(&call.arguments).has(&["-q"]) => {
            Failure::IfSilent
        }
        "printenv" if call.arguments.len() <= 1 => Failure::IfSilent,
        "git" => match Git::of(call).subcommand.as_str() {
            "diff" if call.has_argument(&["--no-index", "--exit-code", "--quiet"]) => {
                Failure::Anytime
            }
            "diff" => Failure::Never,
            "remote" if call.has_argument(&["-v", "--verbose"]) => Failure::Never,
            "config" if call.has_argument(&["-l", "--list"]) => Failure::Never,
            "remote" | "config" | "grep" | "show" => Failure::IfSilent,
            subcommand if is_one_of(subcommand, DEPENDABLE_IN_GIT) => Failure::Never,
            _ => Failure::Anytime,
        },
        _ => Failure::Anytime,
    }
}

fn follows_a_file(call: &Invocation) -> bool {
    call.has_argument(&["-f", "-F", "--follow"])
}

pub fn may_last(call: &Invocation) -> bool {
    failure_of(call) == Failure::Anytime
        && !is_one_of(&call.program, BRIEF)
        && !is_one_of(&call.program, SEARCHES)
}
