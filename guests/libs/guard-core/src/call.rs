//! A tool call as the paths that it touches and the programs that it runs.

use hookhost_sdk::Result;
use hookhost_sdk::call::{self, FileAccess, FileAction, ToolCall};
use hookhost_sdk::files::{self, ErrorKind, FileKind};
use hookhost_sdk::{place, repo};
use hookhost_shell::{
    Access, Action, Analysis, Disk, Entry, Environment, OldContent, Reading, analyze,
    analyze_powershell, quoted,
};

use crate::{McpCall, Surroundings};

/// The depth and precision of an analysis.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sight {
    Line,
    /// Also follows the scripts that the line runs.
    Scripts,
    /// Only the line, with values that could only be estimated left unknown.
    ExactLine,
}

/// Analyses the current tool call. The result is empty if it has no known commands or paths.
pub fn analyze_call(surroundings: &Surroundings, sight: Sight) -> Result<Analysis> {
    let starting_in = |cwd: String| environment(cwd, surroundings, sight);
    Ok(match call::current()? {
        Some(ToolCall::Shell(line)) => analyze(&line.text, &starting_in(line.cwd)),
        Some(ToolCall::Powershell(line)) => analyze_powershell(&line.text, &starting_in(line.cwd)),
        Some(ToolCall::Files(files)) => {
            Analysis { accesses: files.into_iter().map(as_access).collect(), ..Analysis::default() }
        }
        Some(ToolCall::Mcp(tool)) => {
            let (call, cwd) = (McpCall::of(&tool), &surroundings.cwd);
            let line = call.shell_line();
            let mut analysis =
                line.map(|line| analyze(&line, &starting_in(cwd.clone()))).unwrap_or_default();
            call.add_to(&mut analysis, cwd, &surroundings.home);
            analysis
        }
        Some(ToolCall::DiscardWorktree(folder)) => {
            analyze(&discarding(&folder, surroundings), &starting_in(folder))
        }
        Some(ToolCall::Other) | None => Analysis::default(),
    })
}

/// The commands that remove a worktree as the client does.
fn discarding(folder: &str, surroundings: &Surroundings) -> String {
    let real = files::resolve(folder).unwrap_or(folder.into());
    let worktree = surroundings.root_of(&real).unwrap_or(&real);
    let branch = repo::branch(worktree).ok().flatten();
    let branch =
        branch.map(|name| format!("; git branch -D {}", quoted(&name))).unwrap_or_default();
    format!("git worktree remove --force {}{branch}", quoted(worktree))
}

fn environment(cwd: String, surroundings: &Surroundings, sight: Sight) -> Environment {
    let variables = surroundings.clients.iter().flat_map(|client| &client.project_variables);
    Environment {
        cwd,
        home: surroundings.home.clone(),
        project: surroundings.project.clone(),
        project_variables: variables.cloned().collect(),
        disk: match sight {
            Sight::Line | Sight::ExactLine => Disk { entry, ..Disk::default() },
            Sight::Scripts => Disk { entry, text },
        },
        is_exact: sight == Sight::ExactLine,
    }
}

fn entry(path: &str) -> Entry {
    match files::stat(path) {
        Ok(found) if found.kind == FileKind::Folder => Entry::Folder,
        Ok(_) => Entry::File,
        Err(error) if error.kind == ErrorKind::NotFound => Entry::Missing,
        Err(_) => Entry::Unknown,
    }
}

fn text(path: &str, most_bytes: u64) -> Option<String> {
    files::stat(path)
        .ok()
        .filter(|found| found.kind == FileKind::File && found.size <= most_bytes)?;
    // A hook without `repo` may lack `read` too, and a refused read would be audited.
    repo::checkout_of(&place("project")).ok()?;
    files::read_text(path).ok()
}

fn as_access(file: FileAccess) -> Access {
    let (action, old_content) = match file.action {
        FileAction::Read => (Action::Read, OldContent::Stays),
        // Rewriting a file is how an agent edits it.
        FileAction::Write => (Action::Write, OldContent::Edited),
        // The call itself holds the text that it replaces.
        FileAction::Edit => (Action::Write, OldContent::Stays),
        FileAction::Delete => (Action::Delete, OldContent::Stays),
    };
    Access {
        old_content,
        reading: Reading::Shown,
        ..Access::new(action, file.path, file.recursive)
    }
}
