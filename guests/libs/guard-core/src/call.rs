//! A tool call as the paths that it touches and the programs that it runs.

use std::rc::Rc;

use hookhost_sdk::call::{self, FileAccess, FileAction, ToolCall};
use hookhost_sdk::files::{self, ErrorKind, FileKind};
use hookhost_sdk::{Result, repo};
use hookhost_shell::{
    Access, Action, Analysis, Disk, Entry, Environment, Exposure, OldContent, Path, analyze, quoted,
};

use crate::disk;
use crate::mcp::McpCall;
use crate::workspace::Workspace;

/// The depth and precision of an analysis.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AnalysisMode {
    Line,
    /// Also follows the scripts that the line runs.
    Scripts,
    /// Only the line, with values that could only be estimated left unknown.
    ExactLine,
}

/// Analyses the current tool call. The result is empty if it has no known commands or paths.
pub fn analyze_call(workspace: &Workspace, mode: AnalysisMode) -> Result<Rc<Analysis>> {
    let follow = |line: &str, cwd: Path, is_powershell| {
        let variables = workspace.clients.iter().flat_map(|client| &client.project_variables);
        let environment = Environment {
            cwd,
            home: workspace.home.clone(),
            project: workspace.project.clone(),
            project_variables: variables.cloned().collect(),
            is_powershell,
            is_exact: mode == AnalysisMode::ExactLine,
        };
        analyze(
            line,
            &environment,
            Disk { entry, text: if mode == AnalysisMode::Scripts { text } else { |_, _| None } },
        )
    };
    Ok(match call::current()? {
        Some(ToolCall::Shell(line)) => follow(&line.text, Path::literal(line.cwd), false),
        Some(ToolCall::Powershell(line)) => follow(&line.text, Path::literal(line.cwd), true),
        Some(ToolCall::Files(files)) => Rc::new(Analysis {
            accesses: files.into_iter().map(as_access).collect(),
            ..Analysis::default()
        }),
        Some(ToolCall::Mcp(tool)) => {
            let (call, cwd) = (McpCall::of(&tool), &workspace.cwd);
            let line = call.shell_line();
            let mut analysis =
                line.map(|line| follow(&line, cwd.clone(), false)).unwrap_or_default();
            call.add_to(Rc::make_mut(&mut analysis), cwd, &workspace.home);
            analysis
        }
        Some(ToolCall::DiscardWorktree(folder)) => {
            let folder = Path::literal(folder);
            follow(&discarding(&folder, workspace), folder, false)
        }
        Some(ToolCall::Other) | None => Rc::default(),
    })
}

/// The commands that remove a worktree as the client does.
fn discarding(folder: &Path, workspace: &Workspace) -> String {
    let real = disk::real(folder);
    let worktree = workspace.root_of(&real).unwrap_or(&real);
    let branch = repo::branch(worktree).ok().flatten();
    let branch =
        branch.map(|name| format!("; git branch -D {}", quoted(&name))).unwrap_or_default();
    format!("git worktree remove --force {}{branch}", quoted(worktree))
}

fn entry(path: &Path) -> Entry {
    match files::stat(path) {
        Ok(found) if found.kind == FileKind::Folder => Entry::Folder,
        Ok(_) => Entry::File,
        Err(error) if error.kind == ErrorKind::NotFound => Entry::Missing,
        Err(_) => Entry::Unknown,
    }
}

fn text(path: &Path, most_bytes: u64) -> Option<String> {
    files::stat(path)
        .ok()
        .filter(|found| found.kind == FileKind::File && found.size <= most_bytes)?;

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
        exposure: Exposure::shown(),
        ..Access::new(action, Path::literal(file.path), file.recursive)
    }
}
