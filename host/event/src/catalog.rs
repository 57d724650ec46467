//! The one table of the client's events: what a matcher tests, and what an answer can carry.

use crate::effect::Kind::{self, Allow, Ask, Context, Deny, Halt, Message, Replace, Rewrite};

pub const PRE_TOOL_USE: &str = "PreToolUse";
pub const PRE_SKILL_SHELL_COMMAND: &str = "PreSkillShellCommand";
pub const PERMISSION_REQUEST: &str = "PermissionRequest";
pub const POST_TOOL_USE: &str = "PostToolUse";
pub const POST_TOOL_USE_FAILURE: &str = "PostToolUseFailure";
pub const POST_TOOL_BATCH: &str = "PostToolBatch";
pub const SESSION_END: &str = "SessionEnd";
pub const SESSION_START: &str = "SessionStart";
pub const USER_PROMPT_SUBMIT: &str = "UserPromptSubmit";
pub const USER_PROMPT_EXPANSION: &str = "UserPromptExpansion";
pub const STOP: &str = "Stop";
pub const SUBAGENT_STOP: &str = "SubagentStop";
pub const SUBAGENT_START: &str = "SubagentStart";
pub const PRE_COMPACT: &str = "PreCompact";
pub const NOTIFICATION: &str = "Notification";
pub const FILE_CHANGED: &str = "FileChanged";
/// A hook on this event replaces the client's own work, so hookhost never registers for it.
pub const WORKTREE_CREATE: &str = "WorktreeCreate";

/// hookhost's own event, which follows a call that was denied or that prompted. No client sends it.
pub const CALL_STOPPED: &str = "CallStopped";

/// The events that come before a tool call or a skill's command, and can block it.
pub const GATES: [&str; 2] = [PRE_TOOL_USE, PRE_SKILL_SHELL_COMMAND];

/// One of these follows each tool call that has run.
pub const CALL_ENDS: [&str; 2] = [POST_TOOL_USE, POST_TOOL_USE_FAILURE];

/// The events from which the active skills are worked out.
pub const SKILL_TRACKING: [&str; 4] =
    [PRE_TOOL_USE, POST_TOOL_USE, USER_PROMPT_SUBMIT, USER_PROMPT_EXPANSION];

#[rustfmt::skip]
pub const TOOLS: &[&str] = &[
    "Agent", "AskUserQuestion", "Bash", "BashOutput", "CronCreate", "CronDelete", "CronList", "Edit",
    "EnterPlanMode", "EnterWorktree", "ExitPlanMode", "ExitWorktree", "Glob", "Grep", "KillShell",
    "ListMcpResourcesTool", "LSP", "Monitor", "MultiEdit", "NotebookEdit", "PowerShell", "Read",
    "ReadMcpResourceTool", "SendMessage", "Skill", "Task", "TaskCreate", "TaskGet", "TaskList",
    "TaskOutput", "TaskStop", "TaskUpdate", "TodoWrite", "ToolSearch", "WebFetch", "WebSearch", "Write",
    "Artifact", "ClaudeDesign", "EndConversation", "ListAgents", "OfferChromeSetup", "Projects",
    "propose_skills", "PushNotification", "ReadMcpResourceDirTool", "ReadNotifications",
    "RefreshMcpTools", "RemoteTrigger", "ReportFindings", "ScheduleWakeup", "SendFeedback",
    "SendUserFile", "SendUserMessage", "SetGoal", "ShareOnboardingGuide", "ShowOnboardingRolePicker",
    "StructuredOutput", "SubagentHandback", "TeamCreate", "TeamDelete", "WaitForMcpServers", "Workflow",
    // Older names that the client still accepts.
    "Brief", "KillBash", "ListMcpResources", "ListPeers", "ProposeGoal", "ReadMcpResource",
    "ReadMcpResourceDir",
];

/// How a verdict is encoded in the answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    /// `"decision": "block"`
    Block,
    /// `hookSpecificOutput.permissionDecision`
    Permission,
    /// `hookSpecificOutput.decision.behavior`
    Behavior,
    /// Exit status 2, with the reason on stderr.
    ExitStatus,
}

/// What the client does with stdout that is not JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PlainText {
    Dropped,
    Context,
    /// All of stdout is used as text, even `{}`.
    Verbatim,
}

#[derive(Clone, Copy, Debug)]
pub enum Shape {
    Flag,
    Text,
    Texts,
    List,
    Object,
    OneOf(&'static [&'static str]),
}

#[derive(Debug)]
pub struct Event {
    pub name: &'static str,
    /// The payload field that a matcher tests. If None, matchers are ignored.
    pub subject: Option<&'static str>,
    /// The values of that field, where the client has a fixed set.
    pub subjects: &'static [&'static str],
    pub decision: Decision,
    pub plain_text: PlainText,
    effects: &'static [Kind],
    /// Further fields of `hookSpecificOutput`, which only the `extra` effect sets.
    pub extra_fields: &'static [(&'static str, Shape)],
}

impl Event {
    pub fn known(name: &str) -> Option<&'static Self> {
        EVENTS.iter().find(|event| event.name == name)
    }

    /// Looks up an event. An unknown event takes only the fields that all events take.
    pub fn named(name: &str) -> &'static Self {
        const UNKNOWN: Event = event("").on_tool();
        Self::known(name).unwrap_or(&UNKNOWN)
    }

    pub fn names() -> impl Iterator<Item = &'static str> {
        EVENTS.iter().map(|event| event.name)
    }

    pub fn carries(&self, kind: Kind) -> bool {
        kind == Kind::Extra || self.effects.contains(&kind)
    }

    pub fn is_about_a_tool(&self) -> bool {
        self.subject == Some("tool_name")
    }

    const fn on(self, field: &'static str, subjects: &'static [&'static str]) -> Self {
        Self { subject: Some(field), subjects, ..self }
    }

    const fn on_tool(self) -> Self {
        self.on("tool_name", &[])
    }

    const fn carrying(self, effects: &'static [Kind]) -> Self {
        Self { effects, ..self }
    }

    const fn decided_by(self, decision: Decision) -> Self {
        Self { decision, ..self }
    }

    const fn blocked_by_exit_status(self) -> Self {
        self.decided_by(Decision::ExitStatus).carrying(&[Deny, Message, Halt])
    }

    const fn plain(self, plain_text: PlainText) -> Self {
        Self { plain_text, ..self }
    }

    const fn extra(self, extra_fields: &'static [(&'static str, Shape)]) -> Self {
        Self { extra_fields, ..self }
    }
}

const fn event(name: &'static str) -> Event {
    Event {
        name,
        subject: None,
        subjects: &[],
        decision: Decision::Block,
        plain_text: PlainText::Dropped,
        effects: &[Message, Halt],
        extra_fields: &[],
    }
}

const BLOCKS: &[Kind] = &[Deny, Context, Message, Halt];
const INFORMS: &[Kind] = &[Context, Message, Halt];
const PERMITS: &[Kind] = &[Deny, Ask, Allow, Message, Halt];
const TRIGGERS: &[&str] = &["manual", "auto"];
const WATCHES: &[(&str, Shape)] = &[("watchPaths", Shape::Texts)];
const ELICITS: &[(&str, Shape)] =
    &[("action", Shape::OneOf(&["accept", "decline", "cancel"])), ("content", Shape::Object)];

const EVENTS: &[Event] = &[
    event(PRE_TOOL_USE)
        .on_tool()
        .decided_by(Decision::Permission)
        .carrying(&[Deny, Ask, Allow, Rewrite, Context, Message, Halt])
        .extra(&[("permissionDecision", Shape::OneOf(&["defer"]))]),
    event(PERMISSION_REQUEST)
        .on_tool()
        .decided_by(Decision::Behavior)
        .carrying(&[Deny, Ask, Allow, Rewrite, Message, Halt])
        .extra(&[("interrupt", Shape::Flag), ("updatedPermissions", Shape::List)]),
    event(POST_TOOL_USE)
        .on_tool()
        .carrying(&[Deny, Replace, Context, Message, Halt])
        .extra(&[("classifierContext", Shape::Text)]),
    event(POST_TOOL_USE_FAILURE).on_tool().carrying(BLOCKS),
    event(POST_TOOL_BATCH).carrying(BLOCKS),
    event(CALL_STOPPED).on_tool().carrying(&[]),
    event("PermissionDenied").on_tool().extra(&[("retry", Shape::Flag)]),
    event(PRE_SKILL_SHELL_COMMAND).on_tool().decided_by(Decision::Permission).carrying(PERMITS),
    event("Setup").on("trigger", &["init", "maintenance"]),
    event(SESSION_START)
        .on("source", &["startup", "resume", "fork", "clear", "compact"])
        .carrying(&[Context, Message])
        .plain(PlainText::Context)
        .extra(&[
            ("initialUserMessage", Shape::Text),
            ("sessionTitle", Shape::Text),
            ("watchPaths", Shape::Texts),
            ("reloadSkills", Shape::Flag),
        ]),
    event(SESSION_END)
        .on("reason", &["other", "clear", "resume", "logout", "prompt_input_exit"])
        .carrying(&[Message]),
    event("InstructionsLoaded").on("load_reason", &[]),
    event(USER_PROMPT_SUBMIT)
        .carrying(BLOCKS)
        .plain(PlainText::Context)
        .extra(&[("suppressOriginalPrompt", Shape::Flag), ("sessionTitle", Shape::Text)]),
    event(USER_PROMPT_EXPANSION)
        .on("command_name", &[])
        .carrying(BLOCKS)
        .plain(PlainText::Context)
        .extra(&[("suppressOriginalPrompt", Shape::Flag)]),
    event(SUBAGENT_START).on("agent_type", &[]).carrying(INFORMS),
    event(SUBAGENT_STOP).on("agent_type", &[]).carrying(BLOCKS),
    event(STOP).carrying(BLOCKS),
    event("StopFailure").on("error", &[]),
    event(PRE_COMPACT).on("trigger", TRIGGERS).carrying(&[Deny]).plain(PlainText::Verbatim),
    event("PostCompact").on("trigger", TRIGGERS).carrying(&[]).plain(PlainText::Verbatim),
    event(NOTIFICATION).on("notification_type", &[]),
    event("MessageDisplay").extra(&[("displayContent", Shape::Text)]),
    event("CwdChanged").extra(WATCHES),
    event(FILE_CHANGED).on("file_path", &[]).extra(WATCHES),
    event("ConfigChange").on("source", &[]).carrying(&[Deny, Message, Halt]),
    event("PreModelSwitch").on("to_model", &[]).decided_by(Decision::Permission).carrying(PERMITS),
    event("PostModelSwitch").on("to_model", &[]).carrying(INFORMS),
    event("Elicitation").on("mcp_server_name", &[]).blocked_by_exit_status().extra(ELICITS),
    event("ElicitationResult").on("mcp_server_name", &[]).blocked_by_exit_status().extra(ELICITS),
    event("TaskCreated").blocked_by_exit_status(),
    event("TaskCompleted").blocked_by_exit_status(),
    event(WORKTREE_CREATE).carrying(&[]).plain(PlainText::Verbatim),
    event("WorktreeRemove").blocked_by_exit_status(),
    event("Interrupt"),
    event("TeammateIdle").blocked_by_exit_status(),
    event("DirectoryAdded").on("source", &["slash_command", "register_repo_root"]),
];
