//! The `call` import.

use hookhost_clients as clients;
use hookhost_event::{ClientProfile, FileAccess, FileAction, McpTool, ShellLine, ToolCall};

use crate::bindings::call as wit;
use crate::state::State;

impl wit::Host for State {
    fn current(&mut self) -> Result<Option<wit::ToolCall>, String> {
        let Some(payload) = &self.payload else { return Ok(None) };
        Ok(self.context.client.call(payload, &self.context.places)?.map(Into::into))
    }

    fn client(&mut self) -> String {
        self.context.client.name().into()
    }

    fn known_clients(&mut self) -> Vec<wit::ClientProfile> {
        clients::ALL.iter().map(|client| client.profile(&self.context.places).into()).collect()
    }
}

impl From<ToolCall> for wit::ToolCall {
    fn from(call: ToolCall) -> Self {
        match call {
            ToolCall::Shell(ShellLine { text, cwd }) => Self::Shell(wit::ShellLine { text, cwd }),
            ToolCall::Powershell(ShellLine { text, cwd }) => {
                Self::Powershell(wit::ShellLine { text, cwd })
            }
            ToolCall::DiscardWorktree(folder) => Self::DiscardWorktree(folder),
            ToolCall::Files(files) => Self::Files(files.into_iter().map(Into::into).collect()),
            ToolCall::Mcp(McpTool { server, tool, arguments }) => {
                Self::Mcp(wit::McpTool { server, tool, arguments })
            }
            ToolCall::Other => Self::Other,
        }
    }
}

impl From<FileAccess> for wit::FileAccess {
    fn from(FileAccess { action, path, recursive }: FileAccess) -> Self {
        let action = match action {
            FileAction::Read => wit::FileAction::Read,
            FileAction::Write => wit::FileAction::Write,
            FileAction::Edit => wit::FileAction::Edit,
            FileAction::Delete => wit::FileAction::Delete,
        };
        Self { action, path, recursive }
    }
}

impl From<ClientProfile> for wit::ClientProfile {
    fn from(profile: ClientProfile) -> Self {
        Self {
            name: profile.name,
            program: profile.program,
            user_folder: profile.user_folder,
            project_folder: profile.project_folder,
            controls: profile.controls,
            notes: profile.notes,
            project_variables: profile.project_variables,
            off_switch: profile.off_switch,
            prompt_options: profile.prompt_options,
        }
    }
}
