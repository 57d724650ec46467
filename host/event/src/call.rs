//! A tool call, whichever client sent it. The interface `call` in `wit/guest.wit` documents each
//! of these types.

pub enum ToolCall {
    Shell(ShellLine),
    Powershell(ShellLine),
    Files(Vec<FileAccess>),
    Mcp(McpTool),
    DiscardWorktree(String),
    Other,
}

pub struct ShellLine {
    pub text: String,
    pub cwd: String,
}

pub struct FileAccess {
    pub action: FileAction,
    pub path: String,
    pub recursive: bool,
}

pub enum FileAction {
    Read,
    Write,
    Edit,
    Delete,
}

pub struct McpTool {
    pub server: String,
    pub tool: String,
    pub arguments: String,
}
