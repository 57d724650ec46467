//! The secrets that a commit would add to the history.

use hookhost_guard_core::{Finding, disk};
use hookhost_sdk::{files, repo};
use hookhost_shell::git::Git;
use hookhost_shell::{Analysis, Invocation, Machine, Path, Step};

use crate::inspector::{Guesses, Inspector, new_names, text_of};
use crate::rules::{COMMIT, finding};
use crate::staging::{Version, committed_by};

pub fn findings(analysis: &Analysis, inspector: &Inspector) -> Vec<Finding> {
    let (steps, calls) = local_git_calls(analysis);
    let is_a_commit = |git: &Git| {
        git.subcommand == "commit" && !git.options().has(&["--dry-run"]) && git.cwd.is_known()
    };
    let mut findings = Vec::new();
    for (index, commit) in calls.iter().enumerate().filter(|(_, git)| is_a_commit(git)) {
        let found = match committed_by(commit, &calls[..index], analysis) {
            Ok(files) => Vec::from_iter(
                files.iter().filter_map(|(file, version)| check(file, *version, inspector)),
            ),
            // After any other error, the commit fails too.
            Err(cause) if is_out_of_reach(&cause) => {
                let place = format!("that cannot be checked: {cause}");
                Vec::from_iter(finding(&COMMIT, vec!["files".into()], &place, &commit.cwd))
            }
            Err(_) => Vec::new(),
        };
        findings.extend(found.into_iter().map(|finding| Finding { step: steps[index], ..finding }));
    }
    findings
}

pub fn local_git_calls(analysis: &Analysis) -> (Vec<Step>, Vec<Git>) {
    let is_local_git = |call: &&Invocation| call.program == "git" && call.machine == Machine::Local;
    analysis.invocations.iter().filter(is_local_git).map(|call| (call.step, Git::of(call))).unzip()
}

/// Whether git's answer took too long or was too large, while the agent's own git would succeed.
pub fn is_out_of_reach(cause: &str) -> bool {
    cause.contains("in time") || cause.contains("more than the limit")
}

fn check(file: &Path, version: Version, inspector: &Inspector) -> Option<Finding> {
    let text = match version {
        // git commits a symlink, and not what it leads to.
        _ if disk::resolve(file).is_some_and(|real| real != *file) => return None,
        Version::Index => repo::text_in(file, "").ok()??,
        Version::Disk => text_of(file),
    };
    let place = format!("in {}", inspector.show(file));
    let committed = || repo::text_in(file, "HEAD").ok().flatten();
    if text.is_empty() {
        let is_secret = inspector.is_secret_by_name(file)
            && files::stat(file).is_ok_and(|found| found.size > 0)
            && committed().is_none();
        return finding(
            &COMMIT,
            Vec::from_iter(is_secret.then(|| "the content".into())),
            &place,
            file,
        );
    }
    let found = Some(inspector.secrets_in_file(file, &text, Guesses::ByPlace))
        .filter(|it| !it.is_empty())?;
    finding(&COMMIT, new_names(found, &text, &committed().unwrap_or_default()), &place, file)
}
