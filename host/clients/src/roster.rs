//! The list of clients, and lookups of the client that a payload, a file or a project belongs to.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytesize::ByteSize;
use hookhost_base::limits::PAYLOAD_BYTES;
use hookhost_base::{Source, disk, text};
use hookhost_event::{Event, Payload};
use hookhost_repo::Places;
use serde_json::json;

use crate::client::Client;
use crate::protocol::not_an_object;
use crate::{claude, codex, copilot, cursor, gemini, opencode};

/// Every client's files are protected, whichever client is running.
pub static ALL: [&Client; 6] = [
    &claude::CLIENT,
    &codex::CLIENT,
    &gemini::CLIENT,
    &copilot::CLIENT,
    &opencode::CLIENT,
    &cursor::CLIENT,
];
/// The client to assume when no other client is named or recognised.
pub static DEFAULT: &Client = &claude::CLIENT;

pub fn names() -> [&'static str; 6] {
    ALL.map(|client| client.name)
}

pub fn named(name: &str) -> Option<&'static Client> {
    ALL.into_iter().find(|client| client.name == name)
}

/// Input that is not a valid payload.
#[derive(Debug)]
pub struct Unreadable {
    /// Holds only the event, the tool and the permission mode that the input seems to name.
    pub guess: Payload,
    pub cause: String,
}

/// Decodes a hook's stdin. Without a `name`, the client is detected from the payload, since some
/// clients run the hooks in Claude Code's settings with payloads of their own.
pub fn read(
    input: &[u8],
    name: Option<&str>,
    given_event: Option<&str>,
) -> (&'static Client, Result<Payload, Box<Unreadable>>) {
    let text = text::decode(input);
    let sent = match input.len() as u64 > PAYLOAD_BYTES {
        true => Err(format!("the payload is larger than the limit of {}", ByteSize(PAYLOAD_BYTES))),
        false => Payload::parse(&text::without_lone_surrogates(text.trim())).map_err(not_an_object),
    };
    let recognised = || {
        ALL.into_iter()
            .find(|client| sent.as_ref().is_ok_and(|sent| client.protocol.recognises(sent)))
    };
    let client = name.and_then(named).or_else(recognised).unwrap_or(DEFAULT);
    let decoded = sent.and_then(|sent| client.protocol.decode(sent, given_event));
    let unreadable =
        |cause| Box::new(Unreadable { guess: guess(&text, client, given_event), cause });
    (client, decoded.map_err(unreadable))
}

fn guess(text: &str, client: &Client, given_event: Option<&str>) -> Payload {
    let field = |key: &str| text.split_once(&format!("\"{key}\""))?.1.split('"').nth(1);
    let event = match client.vocabulary {
        None => {
            field("hook_event_name").filter(|name| Event::known(name).is_some()).or(given_event)
        }
        Some(own) => given_event
            .or(field("hook_event_name"))
            .or(field("hook"))
            .map(|name| own.common_name(name)),
    };
    let mut guess = Payload::of(
        &json!({"hook_event_name": event, "permission_mode": field("permission_mode"), "tool_name": field("tool_name")}),
    );
    guess.is_older_shape = given_event.is_some();
    guess
}

/// The clients other than Claude Code that have hookhost registered here, even in a broken file.
pub fn others_set_up(places: &Places) -> impl Iterator<Item = &'static Client> {
    let is_set_up = move |client: &&Client| {
        !client.registered_events(places).is_empty()
            || client.hook_files(places).any(|source| has_own_entries(client, &source))
    };
    ALL.into_iter().skip(1).filter(is_set_up)
}

/// The client's registering files, if there are any and all are in checkouts that git can change.
pub fn files_in_checkouts(client: &Client, places: &Places) -> Option<Vec<PathBuf>> {
    places.repository.as_ref()?;
    let files = Some(client.registering_files(places)).filter(|files| !files.is_empty())?;
    let checkouts = places.worktrees();
    let is_in_reach = |file: &PathBuf| checkouts.iter().any(|root| file.starts_with(root));
    files.iter().all(is_in_reach).then_some(files)
}

fn has_own_entries(client: &Client, source: &Arc<Source>) -> bool {
    match client.format.unregister(source) {
        Ok(rest) => rest != source.text && !source.text.trim().is_empty(),
        // A file that no longer parses may still show that it was meant to run hookhost.
        Err(_) => source.text.contains(&format!("hookhost run --client {}", client.name)),
    }
}

/// The client other than Claude Code whose folder, in any project, contains this hook file.
pub fn other_owner_of(file: &Path, places: &Places) -> Option<&'static Client> {
    let folder = file.parent()?;
    let folder = if folder.ends_with("hooks") { folder.parent()? } else { folder };
    ALL.into_iter().skip(1).find(|client| {
        folder.ends_with(client.project_folder) || folder == client.registration.user_folder(places)
    })
}

/// The clients other than Claude Code that seem to be installed.
pub fn others_installed(places: &Places) -> impl Iterator<Item = &'static Client> {
    ALL.into_iter().skip(1).filter(|client| {
        let is_its_own_folder = client.project_folder.contains(client.name);
        client.registration.user_folder(places).is_dir()
            || (is_its_own_folder && places.project.join(client.project_folder).is_dir())
            || disk::find_program(client.program).is_some()
    })
}

/// Claude Code's personal file, if it holds only hookhost's entries, which an event would restore.
pub fn restorable(places: &Places) -> Option<PathBuf> {
    let file = claude::settings::personal_file(places)?;
    let rest = DEFAULT.format.unregister(&Source::read(&file).ok()?).ok()?;
    (is_empty_object(&rest) && places.set_up_marker(DEFAULT.name).exists()).then_some(file)
}

pub fn is_empty_object(json: &str) -> bool {
    json.split_whitespace().collect::<String>() == "{}"
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_cut_off_payload_still_names_its_event() {
        let sent = br#"{"hook_event_name": "PreToolUse", "tool_input": {"comm"#;
        assert_eq!(super::read(sent, None, None).1.unwrap_err().guess.event, "PreToolUse");
    }
}
