//! Where a program puts the text that it is given.

use super::printers;
use crate::command::Command;
use crate::outlet::Sink;
use crate::{Invocation, Value, is_one_of};

#[rustfmt::skip]
const SENDERS: &[&str] = &[
    "curl", "wget", "http", "https", "xh", "nc", "ncat", "socat", "mail", "sendmail", "gh", "glab",
];
const GIT_MESSAGES: &[&str] = &["commit", "tag", "merge", "notes", "commit-tree"];
const FORGE_POSTS: &[&str] =
    &["issue", "pr", "mr", "gist", "snippet", "release", "discussion", "api", "repo", "variable"];
const FORGE_READS: &[&str] =
    &["list", "view", "status", "diff", "checks", "checkout", "download", "clone"];

/// The command's first words, if it writes text where other people will read it.
pub fn post_of(call: &Invocation) -> Option<Value> {
    let posting = match call.program.as_str() {
        "git" => GIT_MESSAGES,
        "gh" | "glab" => FORGE_POSTS,
        _ => return None,
    };
    let command = Command::of(call);
    let subcommand = command.subcommands.iter().find(|word| is_one_of(word, posting))?;
    let only_reads = call.program != "git"
        && command.operands.get(1).is_some_and(|verb| is_one_of(verb, FORGE_READS));
    (!only_reads).then(|| call.program.clone() + " " + subcommand)
}

/// None for a program that logs in with its input, or saves it in a secret store.
pub fn sink_of(call: &Invocation) -> Option<Sink> {
    match post_of(call) {
        Some(words) => Some(Sink::Post(words)),
        None if printers::takes_a_secret(call) => None,
        None if is_one_of(&call.program, SENDERS) => Some(Sink::Network),
        None => Some(Sink::Program),
    }
}
