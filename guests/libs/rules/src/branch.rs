//! Finds the git branch on which a command or a file access would happen.

use hookhost_sdk::{Result, files, repo};
use hookhost_shell::git::{Git, NEW_BRANCH};
use hookhost_shell::{Invocation, Path, Value, globs};

use crate::conditions::{Truth, whole};

enum Branch {
    Named(Value),
    /// HEAD is detached, or there is no repository.
    None,
    Unknown,
}

/// `earlier` holds the line's preceding commands, which may switch the branch.
pub fn is_on(patterns: &[String], path: &Path, earlier: &[Invocation]) -> Result<Truth> {
    let name = match branch_at(path, earlier) {
        Branch::Named(name) if name.is_known() => name,
        Branch::None => return Ok(Truth::No),
        _ => return Ok(Truth::Unknown),
    };
    for pattern in patterns {
        if whole(pattern)?.is_match(&name) {
            return Ok(Truth::Yes);
        }
    }
    Ok(Truth::No)
}

fn root_of(path: &Path) -> Result<Option<String>> {
    if !path.is_known() {
        return Err("the folder is not known".into());
    }
    Ok(repo::checkout_of(path)?.map(|checkout| checkout.root))
}

fn branch_at(path: &Path, earlier: &[Invocation]) -> Branch {
    let root = match root_of(path) {
        Ok(Some(root)) => root,
        Ok(None) => return Branch::None,
        Err(_) => return Branch::Unknown,
    };
    let calls = earlier.iter().rev().filter(|call| call.program == "git").map(Git::of);
    let mut switches =
        calls.filter(|git| ["checkout", "switch"].contains(&git.subcommand.as_str()));
    let switched = switches.find_map(|git| match root_of(&git.cwd) {
        Ok(other) if other.as_ref() != Some(&root) => None,
        Ok(_) => switched_to(&git),
        Err(_) => Some(Branch::Unknown),
    });
    switched.unwrap_or_else(|| {
        repo::branch(&root).map_or(Branch::Unknown, |name| {
            name.map(Value::literal).map_or(Branch::None, Branch::Named)
        })
    })
}

/// The branch after a `checkout` or `switch`. `None` if the command only restores files.
fn switched_to(git: &Git) -> Option<Branch> {
    let options = git.options();
    if let Some(name) = options.value(NEW_BRANCH) {
        return Some(Branch::Named(name.into()));
    }
    if options.has(&["--detach"]) {
        return Some(Branch::None);
    }
    let ([name], None | Some(1)) = (&options.operands[..], options.before_dashes) else {
        return None;
    };
    let is_branch = || {
        repo::resolve(&git.cwd, &format!("refs/heads/{name}")).is_ok_and(|found| found.is_some())
    };
    match *name {
        name if name == "-" || name.contains('@') || options.has(&["-t", "--track"]) => {
            Some(Branch::Unknown)
        }
        name if git.subcommand == "switch" || is_branch() => Some(Branch::Named(name.into())),
        name if globs::is_glob(name) || files::stat(&git.cwd.join(name)).is_ok() => None,
        _ => Some(Branch::Unknown),
    }
}
