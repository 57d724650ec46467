//! Parses one line of a transcript into prompts, replies, tool calls and token counts.

use std::borrow::Cow;

use hookhost_sdk::time;

use crate::clients::{self, CLAUDE};
use crate::json::{Fields, Json};
use crate::usage::Metered;

type Text<'a> = Cow<'a, str>;

/// Prefixes of the user messages that the client generates and the user did not type.
#[rustfmt::skip]
const NOT_TYPED: [&str; 8] = [
    "<command-name>", "<local-command-", "<task-notification>", "<system-reminder>", "<bash-",
    "<ide_", "[Request interrupted", "Caveat: The messages below",
];

#[rustfmt::skip]
const BUILT_IN_COMMANDS: [&str; 24] = [
    "add-dir", "agents", "clear", "compact", "config", "context", "cost", "doctor", "effort", "exit",
    "export", "help", "hooks", "login", "logout", "mcp", "memory", "model", "permissions", "plugin",
    "rename", "resume", "status", "usage",
];

pub struct Record<'a> {
    fields: Fields<'a>,
    message: Fields<'a>,
    client: &'static str,
}

/// One message, tool call or tool result within a record.
pub enum Step<'a> {
    Prompt(Text<'a>),
    TypedSkill {
        name: String,
        arguments: String,
    },
    Reply(Text<'a>),
    Thinking(Text<'a>),
    ToolCall {
        id: Text<'a>,
        name: Text<'a>,
        input: Json<'a>,
    },
    ToolResult {
        id: Text<'a>,
        is_error: bool,
        content: Json<'a>,
    },
    /// Text that the client inserted: a skill's body, a compaction summary, a command's echo.
    Note(Text<'a>),
}

impl<'a> Record<'a> {
    /// Parses a line without translating its format. None if the line is not a JSON object.
    pub fn parse(line: &'a str) -> Option<Self> {
        let fields = Json(line).object()?;
        Some(Self { message: fields.get("message").fields(), fields, client: CLAUDE })
    }

    /// The same record, as the translation of a line of `client`.
    pub(crate) fn translated_from(self, client: &'static str) -> Self {
        Self { client, ..self }
    }

    pub(crate) fn fields(&self) -> &Fields<'a> {
        &self.fields
    }

    /// The client that wrote the record. Always Claude Code unless a translator made it.
    pub fn client(&self) -> &'static str {
        self.client
    }

    /// An id for the line that redaction does not change.
    pub fn line_id(&self) -> Option<Text<'a>> {
        match clients::format_of(&self.fields) {
            Some(format) => (format.line_id)(&self.fields).text(),
            None => self.text("uuid"),
        }
    }

    /// Whether the line has the format of any supported client.
    pub fn is_known(&self) -> bool {
        self.text("type").is_some() || clients::format_of(&self.fields).is_some()
    }

    /// Whether the record is part of a reply that is counted through another record.
    pub fn is_part(&self) -> bool {
        self.fields.get("isPart").is_true()
    }

    /// The skills that the record loads, for clients that have no skill tool or command.
    pub fn loaded_skills(&self) -> impl Iterator<Item = Text<'a>> + use<'a> {
        self.fields.get("loadedSkills").items().into_iter().filter_map(Json::text)
    }

    /// The value of a top-level field, if it is a non-empty string.
    pub fn text(&self, key: &str) -> Option<Text<'a>> {
        self.fields.text(key).filter(|text| !text.is_empty())
    }

    pub fn is(&self, kind: &str) -> bool {
        self.fields.text("type").is_some_and(|actual| actual == kind)
    }

    /// The timestamp, normalized so that it sorts as text.
    pub fn time(&self) -> Option<String> {
        time::parse(&self.text("timestamp")?).map(time::format)
    }

    /// The client's title for the conversation, with a rank: the user's own beats the model's.
    pub fn title(&self) -> Option<(u8, Text<'a>)> {
        let kinds = [(3, "custom-title", "customTitle"), (2, "ai-title", "aiTitle")];
        let mut kinds = kinds.into_iter().chain([(1, "summary", "summary")]);
        kinds.find(|(_, kind, _)| self.is(kind)).and_then(|(n, _, key)| Some((n, self.text(key)?)))
    }

    /// The id shared by all the records that one reply is split into.
    pub fn reply_id(&self) -> Option<Text<'a>> {
        self.message.text("id").filter(|id| !id.is_empty())
    }

    pub fn model(&self) -> Option<Text<'a>> {
        self.message.text("model").filter(|model| model != "<synthetic>")
    }

    pub fn usage(&self) -> Metered {
        Metered::of(&self.message.get("usage").fields())
    }

    /// Whether the reply was served in fast mode, which has its own rates.
    pub fn is_fast(&self) -> bool {
        self.message.get("usage").fields().text("speed").is_some_and(|speed| speed == "fast")
    }

    /// Whether its usage is that of several requests, whose lengths are not known.
    pub fn is_total(&self) -> bool {
        self.fields.get("isTotal").is_true()
    }

    /// The usage of steps that the reply's own usage leaves out, such as an advisor call or a
    /// compaction. Each comes with its model, if that differs from the reply's.
    pub fn side_usage(&self) -> Vec<(Option<Text<'a>>, Metered)> {
        let steps = self.message.get("usage").fields().get("iterations").items();
        let steps = steps.into_iter().map(Json::fields);
        let apart =
            steps.filter(|step| step.text("type").is_some_and(|kind| is_counted_apart(&kind)));
        apart.map(|step| (step.text("model"), Metered::of(&step))).collect()
    }

    /// The value of a top-level numeric field, or zero.
    pub fn count(&self, key: &str) -> u64 {
        self.fields.get(key).count()
    }

    /// The subagent that the record belongs to.
    pub fn agent_id(&self) -> Option<Text<'a>> {
        self.text("agentId").filter(|_| self.fields.get("isSidechain").is_true())
    }

    /// Details of a tool's result that the client recorded but did not send to the model.
    pub fn tool_details(&self) -> Fields<'a> {
        self.fields.get("toolUseResult").fields()
    }

    /// The subagent that a tool's result came from.
    pub fn answering_agent(&self) -> Option<Text<'a>> {
        self.tool_details().text("agentId")
    }

    pub fn steps(&self) -> Vec<Step<'a>> {
        let is_reply = self.is("assistant");
        if !is_reply && !self.is("user") {
            return self.queued_prompt().into_iter().collect();
        }
        let said = |text| if is_reply { Step::Reply(text) } else { self.users_text(text) };
        let content = self.message.get("content");
        let block = |block: Json<'a>| {
            let block = block.fields();
            Some(match &*block.text("type")? {
                "text" => said(block.text("text")?),
                "image" if !is_reply => said("[image]".into()),
                "thinking" => Step::Thinking(block.text("thinking").filter(|t| !t.is_empty())?),
                "tool_use" | "server_tool_use" => Step::ToolCall {
                    id: block.text("id").unwrap_or_default(),
                    name: current_tool_name(block.text("name")?),
                    input: block.get("input"),
                },
                "tool_result" => Step::ToolResult {
                    id: block.text("tool_use_id").unwrap_or_default(),
                    is_error: block.get("is_error").is_true(),
                    content: block.get("content"),
                },
                _ => return None,
            })
        };
        let blocks = content.items().into_iter().filter_map(block);
        content.text().map(said).into_iter().chain(blocks).collect()
    }

    /// A prompt that the user types in mid-turn is stored as an attachment.
    fn queued_prompt(&self) -> Option<Step<'a>> {
        let attachment = self.fields.get("attachment").fields();
        let is_queued = attachment.text("type")? == "queued_command";
        attachment.text("prompt").filter(|_| is_queued).map(|text| self.users_text(text))
    }

    fn users_text(&self, text: Text<'a>) -> Step<'a> {
        let is_generated = ["isMeta", "isCompactSummary"].map(|key| self.fields.get(key).is_true());
        let start = text.trim_start();
        let is_command =
            start.starts_with("<command-message>") || start.starts_with("<command-name>");
        let name = tag(&text, "command-name").map(|name| name.trim_start_matches('/'));
        match name.filter(|_| is_command) {
            _ if is_generated.contains(&true) => Step::Note(text),
            Some(name) if is_built_in(name, start) => Step::Note(text),
            Some(name) => Step::TypedSkill {
                name: name.into(),
                arguments: tag(&text, "command-args").unwrap_or_default().into(),
            },
            None if NOT_TYPED.iter().any(|opening| start.starts_with(opening)) => Step::Note(text),
            None => Step::Prompt(text),
        }
    }
}

impl Step<'_> {
    /// The step's whole text, without JSON syntax.
    pub fn text(&self) -> Cow<'_, str> {
        match self {
            Self::Prompt(text) | Self::Reply(text) | Self::Thinking(text) | Self::Note(text) => {
                Cow::Borrowed(text)
            }
            Self::TypedSkill { name, arguments } => {
                format!("/{name} {arguments}").trim_end().to_owned().into()
            }
            Self::ToolCall { input, .. } => input.strings().join("\n").into(),
            Self::ToolResult { content, .. } => content.text().unwrap_or_else(|| {
                let blocks = content.items().into_iter().map(Json::fields);
                let texts = blocks.map(|block| match (block.text("text"), block.text("type")) {
                    (Some(text), _) => text,
                    (None, kind) => format!("[{}]", kind.unwrap_or_default()).into(),
                });
                texts.collect::<Vec<_>>().join("\n").into()
            }),
        }
    }

    /// The name and arguments of the skill that the step invokes.
    pub fn skill(&self) -> Option<(String, String)> {
        match self {
            Self::TypedSkill { name, arguments } => Some((name.clone(), arguments.clone())),
            Self::ToolCall { name, input, .. } if name == "Skill" => {
                let input = input.fields();
                let name = ["skill", "skill_name", "command"].iter().find_map(|k| input.text(k))?;
                let arguments = input.text("args").unwrap_or_default();
                Some((name.trim().trim_start_matches('/').into(), arguments.into()))
            }
            _ => None,
        }
    }
}

/// A skill's echo starts with `<command-message>`. A built-in command's echo starts with
/// `<command-name>`, and indents the other tags.
fn is_built_in(name: &str, echo: &str) -> bool {
    echo.starts_with("<command-name>")
        && (echo.contains("  <command-message>") || BUILT_IN_COMMANDS.contains(&name))
}

/// A reply's own usage sums only its `message` and `fallback_message` steps.
fn is_counted_apart(kind_of_step: &str) -> bool {
    !matches!(kind_of_step, "message" | "fallback_message")
}

fn current_tool_name(name: Text<'_>) -> Text<'_> {
    if name == "Task" { "Agent".into() } else { name }
}

fn tag<'t>(text: &'t str, name: &str) -> Option<&'t str> {
    let (_, rest) = text.split_once(&format!("<{name}>"))?;
    Some(rest.split_once(&format!("</{name}>"))?.0.trim())
}
