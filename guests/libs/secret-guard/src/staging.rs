//! Which files a commit would take, after the commands before it on the line.

use std::collections::{BTreeMap, BTreeSet};

use hookhost_sdk::repo::{self, FileState};
use hookhost_secrets::sources;
use hookhost_shell::git::{Git, is_dry, is_forced};
use hookhost_shell::{Analysis, Path, Value, globs};

use crate::inspector::text_of;

const TRACKED: [FileState; 2] = [FileState::Staged, FileState::Changed];

/// Where the version of a file that would be committed is now.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Version {
    Index,
    Disk,
}

pub type Files = BTreeMap<Path, Version>;

/// Fails if git cannot be asked.
pub fn committed_by(commit: &Git, earlier: &[Git], analysis: &Analysis) -> Result<Files, String> {
    let folder = commit.cwd.normalized();
    let root =
        |folder: &Path| repo::checkout_of(folder).ok().flatten().map(|it| Path::literal(it.root));
    let earlier = earlier.iter().filter(|git| root(&git.cwd.normalized()) == root(&folder));
    let Some(root) = root(&folder) else {
        return Ok(in_new_repository(&folder, earlier, analysis));
    };
    let mut files = staged(commit)?;
    // git does not know yet of the patterns that the line adds.
    let patterns = analysis.written.get(&root.child(".gitignore")).map_or("", Value::as_str);
    for git in earlier {
        let options = git.options();
        if adds(git) {
            let mut states = TRACKED.to_vec();
            states.extend((!options.has(&["-u", "--update"])).then_some(FileState::Untracked));
            states.extend(is_forced(&options).then_some(FileState::Ignored));
            let added = listed(git, &options.operands, &states)?.into_iter();
            let added = added.filter(|file| is_forced(&options) || !ignores(patterns, &root, file));
            files.extend(added.map(|file| (file, Version::Disk)));
        } else if unstages(git) && options.operands.iter().all(|path| path.is_known()) {
            let paths = Vec::from_iter(options.operands.iter().copied().filter(|it| *it != "HEAD"));
            for file in
                listed(git, &paths, &[FileState::Staged, FileState::Changed, FileState::Untracked])?
            {
                files.remove(&file);
            }
        }
    }
    let options = commit.options();
    // With paths and no `--include`, git commits those files alone.
    if !options.operands.is_empty() && !options.has(&["-i", "--include"]) {
        let states =
            [FileState::Staged, FileState::Changed, FileState::Untracked, FileState::Ignored];
        let named = listed(commit, &options.operands, &states)?;
        files.retain(|file, _| named.contains(file));
    }
    if !options.operands.is_empty() || options.has(&["-a", "--all"]) {
        files.extend(
            listed(commit, &options.operands, &TRACKED)?
                .into_iter()
                .map(|file| (file, Version::Disk)),
        );
    }
    Ok(files)
}

/// Reading from the index costs two runs of git, so the disk is read wherever it has the same.
fn staged(commit: &Git) -> Result<Files, String> {
    let staged = repo::staged_files(&commit.cwd.normalized())?;
    let states = [FileState::Changed, FileState::Deleted];
    let differing = if staged.is_empty() { BTreeSet::new() } else { listed(commit, &[], &states)? };
    let with_version = |file: Path| {
        let version = if differing.contains(&file) { Version::Index } else { Version::Disk };
        (file, version)
    };
    Ok(staged.into_iter().map(Path::literal).map(with_version).collect())
}

/// As in `git init && git add . && git commit`, where there is no repository to ask yet.
fn in_new_repository<'a>(
    root: &Path,
    earlier: impl Iterator<Item = &'a Git>,
    analysis: &Analysis,
) -> Files {
    let (mut paths, ignore_file) = (Vec::new(), root.child(".gitignore"));
    for git in earlier.filter(|git| adds(git)) {
        let options = git.options();
        let named = options.operands.iter().map(|&path| git.cwd.join(path).normalized());
        paths.extend(named.chain(options.operands.is_empty().then(|| root.clone())));
    }
    let mut found = Vec::new();
    if !paths.is_empty() {
        sources::walk(root, &mut found);
    }
    let patterns =
        text_of(&ignore_file) + "\n" + analysis.written.get(&ignore_file).map_or("", Value::as_str);
    let is_added = |file: &Path| {
        paths.iter().any(|path| !path.is_known() || file.is_within(path) || path.glob_matches(file))
            && !ignores(&patterns, root, file)
    };
    found
        .into_iter()
        .map(Path::literal)
        .filter(is_added)
        .map(|file| (file, Version::Disk))
        .collect()
}

/// Whether the lines of a `.gitignore` in `root` take in a file. The last line that matches decides.
fn ignores(patterns: &str, root: &Path, file: &Path) -> bool {
    let within = file.beneath(root).unwrap_or_default();
    let matches = |line: &&str| {
        let pattern = line.trim_start_matches('!').trim_end_matches('/');
        let mut starts = within.match_indices('/').map(|(end, _)| &within[..end]).chain([within]);
        match pattern.contains('/') {
            true => starts.any(|start| globs::matches(pattern.trim_start_matches('/'), start)),
            false => within.split('/').any(|step| globs::matches(pattern, step)),
        }
    };
    patterns.lines().map(str::trim_end).rfind(matches).is_some_and(|line| !line.starts_with('!'))
}

fn adds(git: &Git) -> bool {
    matches!(git.subcommand.as_str(), "add" | "stage") && !is_dry(&git.options())
}

fn unstages(git: &Git) -> bool {
    let options = git.options();
    match git.subcommand.as_str() {
        "reset" => !options.has(&["--soft"]),
        "restore" => options.has(&["-S", "--staged"]),
        "rm" => !is_dry(&options),
        _ => false,
    }
}

/// A pathspec that is not known could be any file.
fn listed(git: &Git, pathspecs: &[&Value], states: &[FileState]) -> Result<BTreeSet<Path>, String> {
    let are_known = pathspecs.iter().all(|spec| spec.is_known());
    let pathspecs =
        Vec::from_iter(pathspecs.iter().filter(|_| are_known).map(|spec| spec.to_string()));
    let mut files = Vec::new();
    for listed in repo::files(&git.cwd.normalized(), &pathspecs, states)? {
        match listed.state {
            FileState::Ignored if listed.is_folder => drop(sources::walk(&listed.path, &mut files)),
            _ => files.push(listed.path),
        }
    }
    Ok(files.into_iter().map(Path::literal).collect())
}
