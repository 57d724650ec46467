//! The calls that change no file. In doubt a call may write, which costs only a scan.

use approve_reads::{is_harmless_awk, is_harmless_sed};
use hookhost_guard_core::McpCall;
use hookhost_shell::git::Git;
use hookhost_shell::{Action, Analysis, Invocation, is_one_of};

/// These write only through a redirection or an option that the analysis knows, and run only
/// programs that it lists.
#[rustfmt::skip]
const READERS: &[&str] = &[
    ":", "[", "[[", "basename", "cat", "cd", "cksum", "cmp", "column", "comm", "cut", "date", "df", "diff",
    "dirname", "du", "echo", "egrep", "env", "exit", "expand", "export", "false", "fgrep", "file", "fold", "grep",
    "head", "hexdump", "hostname", "id", "jq", "ls", "md5sum", "nl", "nproc", "od", "paste", "popd", "printenv",
    "printf", "ps", "pushd", "pwd", "read", "readlink", "realpath", "rev", "seq", "set", "sha1sum", "sha256sum",
    "shasum", "sleep", "sort", "stat", "strings", "tac", "tail", "test", "tr", "true", "type", "uname", "wc",
    "which", "whoami", "xargs",
];
#[rustfmt::skip]
const GIT_READERS: &[&str] = &[
    "blame", "cat-file", "check-ignore", "describe", "diff", "diff-tree", "for-each-ref", "grep", "log", "ls-files",
    "ls-remote", "ls-tree", "merge-base", "rev-list", "rev-parse", "shortlog", "show", "show-ref", "status",
];
/// With only these arguments, `git branch` and its like print a list.
const GIT_LISTING: &[&str] = &["--list", "-l", "-a", "--all", "-r", "-v", "-vv", "--show-current"];
#[rustfmt::skip]
const QUERY_WORDS: &[&str] = &["get", "list", "read", "search", "find", "fetch", "view", "describe", "resolve"];
#[rustfmt::skip]
const CHANGE_WORDS: &[&str] = &["and", "or", "replace", "write", "delete", "remove", "edit", "create", "save", "update"];

pub fn only_reads(analysis: &Analysis) -> bool {
    let mut accesses = analysis.accesses.iter();
    !analysis.is_incomplete
        && analysis.guessed.is_none()
        && !analysis.invocations.is_empty()
        && analysis.invocations.iter().all(reads)
        && accesses.all(|access| access.action == Action::Read || access.path.starts_with("/dev/"))
}

pub fn is_a_query(call: &McpCall) -> bool {
    call.has_word(QUERY_WORDS) && !call.has_word(CHANGE_WORDS)
}

pub fn reads(call: &Invocation) -> bool {
    let words = || call.arguments.iter().map(|word| word.as_str());
    let lacks =
        |starts: &[&str]| !words().any(|word| starts.iter().any(|start| word.starts_with(start)));
    let has_script = |options: &[&str], is_harmless: fn(&str) -> bool| {
        let (given, operands): (Vec<&str>, Vec<&str>) =
            words().partition(|word| word.starts_with('-'));
        call.arguments.iter().all(|word| word.is_known())
            && given.iter().all(|option| is_one_of(option, options))
            && operands.first().is_some_and(|script| is_harmless(script))
    };
    match call.program.as_str() {
        "git" => is_git_reading(&Git::of(call)),
        "find" => lacks(&["-fprint", "-fls", "-delete"]),
        "rg" => lacks(&["--pre"]),
        "tree" => lacks(&["-o"]),
        "uniq" => words().all(|word| word.starts_with('-')),
        "sed" => has_script(&["-n", "-E", "-r"], is_harmless_sed),
        "awk" => has_script(&["-F,", "-F:", "-F\\t"], is_harmless_awk),
        program => is_one_of(program, READERS),
    }
}

fn is_git_reading(git: &Git) -> bool {
    let mut words = git.arguments.iter().map(|word| word.as_str());
    match git.subcommand.as_str() {
        "stash" | "worktree" => matches!(words.next(), Some("list" | "show")),
        "branch" | "tag" | "remote" => words.all(|word| is_one_of(word, GIT_LISTING)),
        name => is_one_of(name, GIT_READERS) && !words.any(|word| word.starts_with("--output")),
    }
}
