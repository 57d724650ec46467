//! The call in the last event that [`event`](super::event) made, as Claude Code would mean it.
#![allow(missing_docs)]

#[path = "../../../../host/clients/src/claude/tools.rs"]
mod claude;

pub use crate::bindings::hookhost::guest::call::{
    ClientProfile, FileAccess, FileAction, McpTool, ShellLine, ToolCall,
};
use crate::place;

pub fn current() -> Result<Option<ToolCall>, String> {
    let Some(event) = super::with_host(|host| host.event.clone()) else { return Ok(None) };
    let (project, home) = (place("project"), place("home"));
    let folders = claude::Folders { cwd: event.cwd.as_deref(), project: &project, home: &home };
    event.tool_name.as_ref().map(|tool| claude::call(tool, &event.payload, &folders)).transpose()
}

pub fn client() -> String {
    claude::NAME.into()
}

pub fn known_clients() -> Vec<ClientProfile> {
    vec![claude::profile(place("claude"))]
}
