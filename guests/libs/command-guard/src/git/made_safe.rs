//! Git commands that earlier commands on the line make harmless, in any repository state.

use hookhost_shell::git::{Git, stash_takes_all_changes, stash_takes_untracked};
use hookhost_shell::{Invocation, is_one_of};

/// How many preceding commands are examined.
const MOST_EARLIER: usize = 16;

/// Considers only the unbroken run of git commands that must succeed for `call` to run.
pub fn by(earlier: &[Invocation], call: &Invocation, git: &Git) -> bool {
    let Some(first) = call.step.needs_success_from else { return false };
    let recent = earlier.iter().rev().take(MOST_EARLIER);
    let chain = recent.take_while(|other| other.step.order >= first && other.program == "git");
    let chain: Vec<Git> = chain.map(Git::of).take_while(|other| other.cwd == git.cwd).collect();
    let options = git.options();
    match git.subcommand.as_str() {
        "reset" if is_one_of(options.operand(0), &["", "HEAD"]) => is_stashed(&chain, false),
        "checkout" | "restore" if options.texts() == ["."] => is_stashed(&chain, false),
        "clean" if !options.has(&["-x", "-X"]) => is_stashed(&chain, true),
        "branch" if options.has(&["-D"]) => {
            options.operands.iter().all(|name| is_new_and_empty(&chain, name))
        }
        _ => false,
    }
}

/// `chain` starts with the latest command.
fn is_stashed(chain: &[Git], needs_untracked: bool) -> bool {
    let keeps_it_clean = |git: &&Git| {
        is_one_of(&git.subcommand, &["status", "fetch", "log", "diff", "clean"])
            || git.options().has(&["--hard"])
    };
    chain.iter().find(|git| !keeps_it_clean(git)).is_some_and(|git| {
        let options = git.options();
        git.subcommand == "stash"
            && stash_takes_all_changes(&options)
            && (!needs_untracked || stash_takes_untracked(&options))
    })
}

fn is_new_and_empty(chain: &[Git], branch: &str) -> bool {
    let adds_no_commit = |git: &&Git| {
        is_one_of(&git.subcommand, &["checkout", "switch", "branch", "status", "log", "diff"])
    };
    chain.iter().take_while(adds_no_commit).any(|git| {
        git.options().text(&["-b", "-c", "--create"]) == Some(branch)
            || (git.subcommand == "branch" && git.arguments == [branch])
    })
}
