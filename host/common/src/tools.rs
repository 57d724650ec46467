//! Each client's tools under Claude Code's names, for hook payloads and for transcripts.

/// A client's tool name, Claude Code's name for the tool, and input keys as (client's, Claude's).
pub struct Tool(pub &'static str, pub &'static str, pub &'static [(&'static str, &'static str)]);

pub const ALL: [&[Tool]; 5] = [CODEX, GEMINI, COPILOT, OPENCODE, CURSOR];

const PATH: (&str, &str) = ("path", "file_path");
const FILE_PATH: (&str, &str) = ("filePath", "file_path");
const AGENT_TYPE: (&str, &str) = ("agent_type", "subagent_type");
const WRITE: &[(&str, &str)] = &[PATH, ("file_text", "content")];
const EDIT: &[(&str, &str)] = &[PATH, ("old_str", "old_string"), ("new_str", "new_string")];

pub const CODEX: &[Tool] = &[
    Tool("Bash", "Bash", &[]),
    Tool("shell", "Bash", &[]),
    Tool("shell_command", "Bash", &[]),
    Tool("exec_command", "Bash", &[("cmd", "command")]),
    Tool("apply_patch", "Edit", &[]),
    Tool("view_image", "Read", &[PATH]),
    Tool("spawn_agent", "Agent", &[("message", "prompt"), AGENT_TYPE]),
    Tool("collaborationspawn_agent", "Agent", &[("message", "prompt"), AGENT_TYPE]),
];

pub const GEMINI: &[Tool] = &[
    Tool("run_shell_command", "Bash", &[("is_background", "run_in_background")]),
    Tool("read_file", "Read", &[]),
    Tool("write_file", "Write", &[]),
    Tool("replace", "Edit", &[("allow_multiple", "replace_all")]),
    Tool("grep_search", "Grep", &[("dir_path", "path"), ("include_pattern", "glob")]),
    Tool("glob", "Glob", &[("dir_path", "path")]),
    Tool("activate_skill", "Skill", &[("name", "skill")]),
    Tool("invoke_agent", "Agent", &[("agent_name", "subagent_type")]),
    Tool("web_fetch", "WebFetch", &[]),
    Tool("google_web_search", "WebSearch", &[]),
    Tool("write_todos", "TodoWrite", &[]),
    Tool("enter_plan_mode", "EnterPlanMode", &[]),
];

pub const COPILOT: &[Tool] = &[
    Tool("bash", "Bash", &[]),
    Tool("Bash", "Bash", &[]),
    Tool("powershell", "PowerShell", &[]),
    Tool("view", "Read", &[PATH]),
    Tool("Read", "Read", &[PATH]),
    Tool("create", "Write", WRITE),
    Tool("Write", "Write", WRITE),
    Tool("edit", "Edit", EDIT),
    Tool("Edit", "Edit", EDIT),
    Tool("grep", "Grep", &[]),
    Tool("rg", "Grep", &[]),
    Tool("glob", "Glob", &[]),
    Tool("skill", "Skill", &[]),
    Tool("task", "Agent", &[AGENT_TYPE]),
    Tool("Agent", "Agent", &[AGENT_TYPE]),
    Tool("web_fetch", "WebFetch", &[]),
    Tool("web_search", "WebSearch", &[]),
];

pub const OPENCODE: &[Tool] = &[
    Tool("bash", "Bash", &[]),
    Tool("read", "Read", &[FILE_PATH]),
    Tool("write", "Write", &[FILE_PATH]),
    Tool(
        "edit",
        "Edit",
        &[
            FILE_PATH,
            ("oldString", "old_string"),
            ("newString", "new_string"),
            ("replaceAll", "replace_all"),
        ],
    ),
    Tool("grep", "Grep", &[("include", "glob")]),
    Tool("glob", "Glob", &[]),
    Tool("skill", "Skill", &[("name", "skill")]),
    Tool("task", "Agent", &[]),
    Tool("webfetch", "WebFetch", &[]),
    Tool("websearch", "WebSearch", &[]),
    Tool("todowrite", "TodoWrite", &[]),
];

pub const CURSOR: &[Tool] = &[
    Tool("Shell", "Bash", &[]),
    Tool("Read", "Read", &[]),
    Tool("Write", "Write", &[]),
    Tool("StrReplace", "Edit", &[]),
    Tool("Grep", "Grep", &[("file_path", "path")]),
    Tool("Task", "Agent", &[]),
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PatchAction {
    Add,
    Update,
    Delete,
}

/// The action and path in a header of the `*** Begin Patch` format. Clients accept indented
/// headers. A move counts as an update of the old file and an addition of the new file.
pub fn patch_header(line: &str) -> Option<(PatchAction, &str)> {
    let headers = [
        ("*** Add File:", PatchAction::Add),
        ("*** Update File:", PatchAction::Update),
        ("*** Delete File:", PatchAction::Delete),
        ("*** Move to:", PatchAction::Add),
    ];
    headers
        .iter()
        .find_map(|(start, action)| Some((*action, line.trim().strip_prefix(start)?.trim())))
}
