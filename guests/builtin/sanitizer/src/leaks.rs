//! The guest `secrets`: asks before a credential is written where others will read it.

use std::collections::BTreeSet;

use hookhost_sdk::approvals::{self, LiftedBy, Subject};
use hookhost_sdk::call::{self, FileAction, McpTool, ToolCall};
use hookhost_sdk::shell::{self, Command, Doubt, Line, Origin, Parsed, PathAction, Piece, Word};
use hookhost_sdk::{Effect, EffectKind, Event, Result, files, place, repo};
use hookhost_secrets::file_names;
use serde_json::Value;

use hookhost_secrets::{Kind, Scanner};

const IN_A_FILE: &str = "secrets.write";
const IN_A_MESSAGE: &str = "secrets.publish";
/// A larger file is neither compared with what is written to it, nor searched before it is sent.
const LARGEST_FILE: u64 = 4 << 20;

const GIT_MESSAGES: &[&str] = &["commit", "tag", "merge", "notes", "commit-tree"];
const FORGE_POSTS: &[&str] =
    &["issue", "pr", "mr", "gist", "snippet", "release", "discussion", "api"];
const FORGE_READS: &[&str] =
    &["list", "view", "status", "diff", "checks", "checkout", "download", "clone"];
const MESSAGE_FILES: &[&str] = &["-F", "--file", "--body-file", "--notes-file", "--input"];
#[rustfmt::skip]
const MCP_POSTS: &[&str] = &[
    "issue", "pull", "merge_request", "gist", "comment", "commit", "review", "push_files",
    "update_file",
];

/// A text that a call would write or post, and its destination.
enum Sink {
    File { path: String, text: String, replaced: String },
    Message { what: String, text: String },
}

pub fn handle(event: &Event) -> Result<Vec<Effect>> {
    let sinks = match call::current()? {
        Some(ToolCall::Files(accesses)) => {
            let input = event.parse::<Value>()?["tool_input"].take();
            let written = accesses
                .into_iter()
                .filter(|access| matches!(access.action, FileAction::Write | FileAction::Edit));
            written.map(|access| of_file_tool(access.path, &input)).collect()
        }
        Some(ToolCall::Mcp(tool)) => Vec::from_iter(of_mcp_tool(tool)),
        _ => match shell::current()? {
            Some(Line::Known(parsed) | Line::Unknown(Doubt { seen: parsed, .. })) => {
                of_line(&parsed)
            }
            None => Vec::new(),
        },
    };
    let mut sanitizer = Scanner::from_config()?.for_the_model();
    let mut effects: Vec<Effect> =
        sinks.iter().filter_map(|sink| objection(sink, &mut sanitizer)).collect();
    effects.dedup();
    Ok(effects)
}

fn of_file_tool(path: String, input: &Value) -> Sink {
    let has_edits = input.get("old_string").or(input.get("edits")).is_some();
    let mut edited = if has_edits { content_of(&path) } else { String::new() };
    let (mut text, mut replaced) = (String::new(), String::new());
    let mut is_edited = false;
    for edit in input["edits"].as_array().into_iter().flatten().chain([input]) {
        let old = edit["old_string"].as_str().unwrap_or_default();
        let new = ["content", "new_string", "new_source"].iter().find_map(|key| edit[key].as_str());
        // An edit can replace just a value, which only the name beside it shows to be a secret.
        if let Some(new) = new.filter(|_| !old.is_empty() && edited.contains(old)) {
            (edited, is_edited) = (edited.replacen(old, new, 1), true);
        }
        text += &format!("{}\n", new.unwrap_or_default());
        replaced += old;
    }
    if is_edited {
        text += &edited;
    }
    Sink::File { path, text, replaced }
}

fn of_mcp_tool(tool: McpTool) -> Option<Sink> {
    let name = tool.tool.to_lowercase();
    let only_reads = ["get", "list", "search", "read"]
        .iter()
        .any(|verb| name.split(['_', '-']).any(|word| word == *verb));
    let posts = !only_reads && MCP_POSTS.iter().any(|noun| name.contains(noun));
    posts.then(|| Sink::Message {
        what: format!("what `{}` posts", tool.tool),
        text: tool.arguments,
    })
}

fn of_line(parsed: &Parsed) -> Vec<Sink> {
    let mut sinks = Vec::new();
    let is_local_write = |access: &&shell::PathAccess| {
        access.action == PathAction::Write && access.origin == Origin::Line && !access.is_remote
    };
    for access in parsed.paths.iter().filter(is_local_write) {
        // The text that `sed -i` or a one-liner writes is somewhere in its arguments.
        let writer = access.command.and_then(|index| parsed.commands.get(index as usize));
        let editor = writer.filter(|command| !command.runs("curl") && !command.runs("wget"));
        let texts = access.content.iter().map(text_of).chain(editor.map(words_of));
        let text = texts.collect::<Vec<_>>().join("\n");
        sinks.push(Sink::File { path: text_of(&access.path), text, replaced: String::new() });
    }
    let on_the_line = parsed.commands.iter().filter(|command| command.origin == Origin::Line);
    sinks.extend(on_the_line.filter_map(|command| message_of(command, parsed)));
    sinks
}

fn message_of(command: &Command, parsed: &Parsed) -> Option<Sink> {
    let operand =
        |index: usize| command.operands.get(index).and_then(Word::known).unwrap_or_default();
    let is_post = (command.runs("gh") || command.runs("glab"))
        && command.has_subcommand(FORGE_POSTS)
        && !FORGE_READS.contains(&operand(1));
    if !(is_post || command.runs("git") && command.has_subcommand(GIT_MESSAGES)) {
        return None;
    }
    let named =
        command.options.iter().filter(|option| MESSAGE_FILES.iter().any(|name| option.is(name)));
    let uploaded = command.operands.iter().filter(|_| command.has_subcommand(&["gist", "snippet"]));
    let mut text = words_of(command);
    for file in
        named.filter_map(|option| option.value.as_ref()).chain(uploaded).filter_map(Word::known)
    {
        let path = std::path::Path::new(&text_of(&command.folder)).join(file);
        let is_it = |access: &&shell::PathAccess| {
            access.path.known().is_some_and(|written| path == *written)
        };
        let written = parsed.paths.iter().filter(is_it).find_map(|access| access.content.as_ref());
        text += "\n";
        text += &written.map_or_else(|| content_of(&path.to_string_lossy()), text_of);
    }
    Some(Sink::Message {
        what: format!("the text of `{} {}`", text_of(&command.program), operand(0)),
        text,
    })
}

/// An unknown part of the word becomes `${…}`, which is never taken for a secret.
fn text_of(word: &Word) -> String {
    match word {
        Word::Known(text) => text.clone(),
        Word::Partial(pieces) => pieces
            .iter()
            .map(|piece| if let Piece::Text(text) = piece { text } else { "${…}" })
            .collect(),
    }
}

fn words_of(command: &Command) -> String {
    let values = command.options.iter().filter_map(|option| option.value.as_ref());
    let words = command.arguments.iter().chain(values).chain([&command.stdin]);
    words.map(text_of).collect::<Vec<_>>().join("\n")
}

fn content_of(path: &str) -> String {
    let is_small = files::stat(path).is_ok_and(|found| found.size <= LARGEST_FILE);
    is_small.then(|| files::read_text(path).ok()).flatten().unwrap_or_default()
}

fn objection(sink: &Sink, sanitizer: &mut Scanner) -> Option<Effect> {
    let (Sink::File { text, .. } | Sink::Message { text, .. }) = sink;
    let mut found = secrets_in(sanitizer, text);
    let (rule, place, advice) = match sink {
        _ if found.is_empty() => return None,
        Sink::File { path, replaced, .. } => {
            let before = content_of(path) + "\n" + replaced;
            found.retain(|(_, secret)| !before.contains(secret));
            if found.is_empty() || stays_private(path) {
                return None;
            }
            let advice = "Put it in an ignored file such as `.env`, and read it from there.";
            (IN_A_FILE, format!("{path}, which git does not ignore"), advice)
        }
        Sink::Message { what, .. } => {
            (IN_A_MESSAGE, what.clone(), "Name the credential, and leave its value out.")
        }
    };
    let kinds: BTreeSet<&str> = found.iter().map(|(kind, _)| kind.name()).collect();
    let kinds = kinds.into_iter().collect::<Vec<_>>().join(", ");
    let subject = Subject {
        kind: EffectKind::Ask,
        rule: rule.into(),
        target: None,
        state: String::new(),
        lifted_by: LiftedBy::Prompt,
        exception: None,
    };
    let reason = format!("This would put a credential ({kinds}) into {place}. {advice}");
    (!approvals::is_approved(&subject)).then(|| Effect::ask(reason).by_rule(rule))
}

/// If git cannot say whether the file is ignored, a name such as `.env` counts as private.
fn stays_private(path: &str) -> bool {
    let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
    let is_in_project = || {
        std::path::Path::new(&files::resolve(path).unwrap_or(path.into()))
            .starts_with(place("project"))
    };
    match repo::checkout_of(path) {
        Ok(None) if !is_in_project() => true,
        _ => {
            repo::is_ignored(path).unwrap_or_else(|_| file_names::classify(name, folder).is_some())
        }
    }
}

/// Each secret in a text, with its kind.
fn secrets_in(scanner: &mut Scanner, text: &str) -> Vec<(Kind, String)> {
    scanner.restart();
    let mut secrets = Vec::new();
    for line in text.lines() {
        scanner.line(line.as_bytes(), |find| {
            secrets.push((find.kind, line.get(find.range.clone()).unwrap_or(line).to_owned()));
        });
    }
    secrets
}
