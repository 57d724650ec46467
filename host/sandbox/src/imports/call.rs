//! The `call` import.

use hookhost_clients as clients;
use hookhost_clients::{Client, Dialect, Replacing};
use hookhost_event::{FileAccess, FileAction, McpTool, ShellLine, ToolCall};

use crate::bindings::call as wit;
use crate::facts::Facts;
use crate::state::State;

impl wit::Host for State {
    fn current(&mut self) -> Result<Option<wit::ToolCall>, String> {
        Ok(self.call()?.map(Into::into))
    }

    fn client(&mut self) -> String {
        self.facts().map_or(clients::DEFAULT, |facts| facts.client).name.into()
    }

    fn output_masking(&mut self) -> wit::Masking {
        match self
            .facts()
            .filter(|facts| is_masked_by_a_hook(facts))
            .map(|it| it.client.replaces_output(&it.payload))
        {
            None | Some(Replacing::Never) => wit::Masking::Never,
            Some(Replacing::UnlessItFails) => wit::Masking::UnlessItFails,
            Some(Replacing::UnlessItLasts) => wit::Masking::UnlessItLasts,
            Some(Replacing::Always) => wit::Masking::Always,
        }
    }

    fn shell_dialect(&mut self) -> wit::Dialect {
        match self.facts().map_or(clients::DEFAULT, |facts| facts.client).protocol.dialect() {
            Dialect::Bash => wit::Dialect::Bash,
            Dialect::Zsh => wit::Dialect::Zsh,
        }
    }

    fn can_prompt(&mut self) -> bool {
        self.facts().is_some_and(|facts| facts.client.protocol.can_prompt(&facts.payload))
    }

    fn known_clients(&mut self) -> Vec<wit::ClientProfile> {
        let owned = |words: &[&str]| words.iter().map(|&word| word.into()).collect();
        let profile = |client: &Client| wit::ClientProfile {
            name: client.name.into(),
            program: client.program.into(),
            user_folder: client
                .registration
                .user_folder(&self.sandbox.places)
                .to_string_lossy()
                .into(),
            project_folder: client.project_folder.into(),
            controls: owned(client.controls),
            notes: owned(client.notes),
            project_variables: owned(client.project_variables),
            off_switch: client.off_switch.map(Into::into),
            prompt_options: owned(client.prompt_options),
        };
        clients::ALL.map(profile).into()
    }
}

fn is_masked_by_a_hook(facts: &Facts) -> bool {
    let hooks = facts.sandbox.masking_hooks();
    hooks.iter().any(|hook| facts.payload.is_selected_by(&hook.matcher))
        && (facts.payload.is_call_end() || facts.sandbox.gets_ends_of_calls(facts.client))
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
