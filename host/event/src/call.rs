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

pub struct ClientProfile {
    pub name: String,
    pub program: String,
    pub user_folder: String,
    pub project_folder: String,
    pub controls: Vec<String>,
    pub notes: Vec<String>,
    pub project_variables: Vec<String>,
    pub off_switch: Option<String>,
    pub prompt_options: Vec<String>,
}
