//! The secrets that a commit would add to the history.

use std::collections::{BTreeMap, BTreeSet};

use hookhost_guard_core::{Finding, disk};
use hookhost_sdk::repo::{self, FileState};
use hookhost_secrets::sources;
use hookhost_shell::git::{Git, is_dry, is_forced};
use hookhost_shell::{Invocation, Machine, Path, Value};

use crate::inspector::{Guesses, Inspector, new_names, text_of};
use crate::rules::{COMMIT, finding};

/// Where the version of a file that would be committed is now.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Version {
    Index,
    Disk,
}

pub fn findings(invocations: &[Invocation], inspector: &Inspector) -> Vec<Finding> {
    let is_local_git = |call: &&Invocation| call.program == "git" && call.machine == Machine::Local;
    let (steps, calls): (Vec<_>, Vec<_>) =
        invocations.iter().filter(is_local_git).map(|call| (call.step, Git::of(call))).unzip();
    let is_a_commit = |git: &Git| {
        git.subcommand == "commit" && !git.options().has(&["--dry-run"]) && git.cwd.is_known()
    };
    let mut findings = Vec::new();
    for (index, commit) in calls.iter().enumerate().filter(|(_, git)| is_a_commit(git)) {
        let found = committed_by(commit, &calls[..index])
            .into_iter()
            .filter_map(|(file, version)| check(&file, version, inspector));
        findings.extend(found.map(|finding| Finding { step: steps[index], ..finding }));
    }
    findings
}

fn committed_by(commit: &Git, earlier: &[Git]) -> BTreeMap<Path, Version> {
    let folder = commit.cwd.normalized();
    let root =
        |folder: &Path| repo::checkout_of(folder).ok().flatten().map(|checkout| checkout.root);
    let mut staged =
        repo::staged_files(&folder).unwrap_or_default().into_iter().map(Path::literal).peekable();
    // Reading from the index costs two runs of git, so the disk is read wherever it has the same.
    let states = [FileState::Changed, FileState::Deleted];
    let differing =
        BTreeSet::from_iter(staged.peek().into_iter().flat_map(|_| listed(commit, &[], &states)));
    let version =
        |file: &Path| if differing.contains(file) { Version::Index } else { Version::Disk };
    let mut files: BTreeMap<_, _> = staged.map(|file| (file.clone(), version(&file))).collect();
    for git in earlier.iter().filter(|git| root(&git.cwd.normalized()) == root(&folder)) {
        let options = git.options();
        let mut states = vec![FileState::Staged, FileState::Changed];
        match git.subcommand.as_str() {
            "add" | "stage" if !is_dry(&options) => {
                states.extend((!options.has(&["-u", "--update"])).then_some(FileState::Untracked));
                states.extend(is_forced(&options).then_some(FileState::Ignored));
                files.extend(
                    listed(git, &options.operands, &states).map(|file| (file, Version::Disk)),
                );
            }
            "reset" | "restore" | "rm" if unstages(git) => {
                let paths =
                    Vec::from_iter(options.operands.iter().copied().filter(|it| *it != "HEAD"));
                states.push(FileState::Untracked);
                // What cannot be told stays in.
                if paths.iter().all(|path| path.is_known()) {
                    for file in listed(git, &paths, &states) {
                        files.remove(&file);
                    }
                }
            }
            _ => {}
        }
    }
    let options = commit.options();
    if !options.operands.is_empty() || options.has(&["-a", "--all"]) {
        let states =
            [FileState::Staged, FileState::Changed, FileState::Untracked, FileState::Ignored];
        let tracked =
            listed(commit, &options.operands, &states[..2]).map(|file| (file, Version::Disk));
        // With paths and no `--include`, git commits those files alone.
        if !options.operands.is_empty() && !options.has(&["-i", "--include"]) {
            let named = Vec::from_iter(listed(commit, &options.operands, &states));
            files.retain(|file, _| named.contains(file));
        }
        files.extend(tracked);
    }
    files
}

fn unstages(git: &Git) -> bool {
    let options = git.options();
    match git.subcommand.as_str() {
        "reset" => !options.has(&["--soft"]),
        "restore" => options.has(&["-S", "--staged"]),
        _ => !is_dry(&options),
    }
}

/// A pathspec that is not known could be any file.
fn listed(
    git: &Git,
    pathspecs: &[&Value],
    states: &[FileState],
) -> impl Iterator<Item = Path> + use<> {
    let are_known = pathspecs.iter().all(|spec| spec.is_known());
    let pathspecs =
        Vec::from_iter(pathspecs.iter().filter(|_| are_known).map(|spec| spec.to_string()));
    let (folder, mut files) = (git.cwd.normalized(), Vec::new());
    for listed in repo::files(&folder, &pathspecs, states).unwrap_or_default() {
        match listed.state {
            FileState::Ignored if listed.is_folder => drop(sources::walk(&listed.path, &mut files)),
            _ => files.push(listed.path),
        }
    }
    files.into_iter().map(Path::literal)
}

fn check(file: &Path, version: Version, inspector: &Inspector) -> Option<Finding> {
    let text = match version {
        // git commits a symlink, and not what it leads to.
        _ if disk::resolve(file).is_some_and(|real| real != *file) => return None,
        Version::Index => repo::text_in(file, "").ok()??,
        Version::Disk => text_of(file),
    };
    let found = Some(inspector.secrets_in_file(file, &text, Guesses::ByPlace))
        .filter(|it| !it.is_empty())?;
    let before = repo::text_in(file, "HEAD").ok().flatten().unwrap_or_default();
    finding(
        &COMMIT,
        new_names(found, &text, &before),
        &format!("in {}", inspector.show(file)),
        file,
    )
}
