//! The `call` and `shell` imports as JSON, for `explain` and for guests that are plain modules. A
//! known word is a string. A partial word is a list of pieces, with null for an unknown piece.

use serde_json::{Value, json};

use crate::bindings::call::{FileAction, Host as _, ToolCall};
use crate::bindings::shell::{
    self, Cause, Command, Doubt, Line, Origin, PathAccess, PathAction, Piece, Word,
};
use crate::state::State;

impl State {
    /// Null if the event has no call.
    pub(crate) fn call_as_json(&mut self) -> Result<Value, String> {
        Ok(match self.current()? {
            None => Value::Null,
            Some(ToolCall::Shell(line)) => {
                json!({"kind": "shell", "text": line.text, "cwd": line.cwd})
            }
            Some(ToolCall::Powershell(line)) => {
                json!({"kind": "powershell", "text": line.text, "cwd": line.cwd})
            }
            Some(ToolCall::Files(files)) => {
                let files = files.iter().map(|file| {
                    let action = match file.action {
                        FileAction::Read => "read",
                        FileAction::Write => "write",
                        FileAction::Edit => "edit",
                        FileAction::Delete => "delete",
                    };
                    json!({"action": action, "path": file.path, "recursive": file.recursive})
                });
                json!({"kind": "files", "files": files.collect::<Value>()})
            }
            Some(ToolCall::Mcp(tool)) => {
                let arguments: Value = serde_json::from_str(&tool.arguments).unwrap_or_default();
                json!({"kind": "mcp", "server": tool.server, "tool": tool.tool, "arguments": arguments})
            }
            Some(ToolCall::DiscardWorktree(folder)) => {
                json!({"kind": "discard-worktree", "cwd": folder})
            }
            Some(ToolCall::Other) => json!({"kind": "other"}),
        })
    }

    /// Null if the call has no shell line.
    pub(crate) fn line_as_json(&mut self) -> Result<Value, String> {
        let (unknown, parsed) = match shell::Host::current(self)? {
            None => return Ok(Value::Null),
            Some(Line::Known(parsed)) => (None, parsed),
            Some(Line::Unknown(Doubt { cause: Cause::Syntax, seen })) => (Some("syntax"), seen),
            Some(Line::Unknown(Doubt { cause: Cause::TooComplex, seen })) => {
                (Some("too-complex"), seen)
            }
        };
        Ok(json!({
            "unknown": unknown,
            "commands": parsed.commands.iter().map(command).collect::<Value>(),
            "paths": parsed.paths.iter().map(path).collect::<Value>(),
        }))
    }
}

fn word(word: &Word) -> Value {
    let piece = |piece: &Piece| {
        if let Piece::Text(text) = piece { text.as_str().into() } else { Value::Null }
    };
    match word {
        Word::Known(text) => text.as_str().into(),
        Word::Partial(pieces) => pieces.iter().map(piece).collect(),
    }
}

fn origin(origin: Origin) -> &'static str {
    match origin {
        Origin::Line => "line",
        Origin::Script => "script",
    }
}

fn command(command: &Command) -> Value {
    let words = |words: &[Word]| words.iter().map(word).collect::<Value>();
    let options = command
        .options
        .iter()
        .map(|option| json!({"names": option.names, "value": option.value.as_ref().map(word)}));
    let env = command
        .env
        .iter()
        .map(|variable| json!({"name": variable.name, "value": word(&variable.value)}));
    json!({
        "program": word(&command.program),
        "arguments": words(&command.arguments),
        "subcommands": words(&command.subcommands),
        "options": options.collect::<Value>(),
        "operands": words(&command.operands),
        "env": env.collect::<Value>(),
        "stdin": word(&command.stdin),
        "folder": word(&command.folder),
        "origin": origin(command.origin),
        "is_remote": command.is_remote,
        "is_certain": command.is_certain,
    })
}

fn path(access: &PathAccess) -> Value {
    json!({
        "action": match access.action {
            PathAction::Read => "read",
            PathAction::Write => "write",
            PathAction::Delete => "delete",
            PathAction::Move => "move",
            PathAction::ChangePermissions => "change-permissions",
        },
        "path": word(&access.path),
        "recursive": access.recursive,
        "overwrites": access.overwrites,
        "content": access.content.as_ref().map(word),
        "command": access.command,
        "origin": origin(access.origin),
        "is_remote": access.is_remote,
        "is_certain": access.is_certain,
    })
}
