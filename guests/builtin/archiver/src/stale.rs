//! Notes that mark index entries as stale, until the next refresh.

use std::collections::{BTreeMap, BTreeSet};

use hookhost_sdk::files::{self, FileKind};
use hookhost_sdk::{Found, Result};
use hookhost_transcript::archives::{in_logs, names_in, plain};

use crate::names::{ConversationId, WORK};

const TAKEN: &str = ".taken";

pub fn notes_folder() -> String {
    format!("{WORK}/stale")
}

fn note_named(name: &str) -> String {
    in_logs(&format!("{}/{name}", notes_folder()))
}

pub fn mark_stale(subject: &ConversationId, archive_path: &str) -> Result<()> {
    if is_stale(subject) {
        return Ok(());
    }
    files::replace(&note_named(&subject.key()), archive_path.as_bytes()).needed()
}

pub fn is_stale(subject: &ConversationId) -> bool {
    files::stat(&note_named(&subject.key())).is_ok()
}

/// The uncompressed paths of the archives whose index entries are marked stale.
pub fn stale_paths() -> Result<BTreeSet<String>> {
    let read = |name: &String| files::read_text(&note_named(name)).ok();
    let paths = names_in(&notes_folder(), FileKind::File)?;
    Ok(paths.iter().filter_map(read).map(|path| plain(&path).into()).collect())
}

/// Claims the notes, and maps each note's file to its archive's path. A note is renamed before the
/// metadata is read, so that a concurrent change leaves a new note.
pub fn take_notes() -> Result<BTreeMap<String, String>> {
    let mut notes = BTreeMap::new();
    for name in names_in(&notes_folder(), FileKind::File)? {
        let note = note_named(&name);
        let taken = format!("{}{TAKEN}", note.trim_end_matches(TAKEN));
        if note != taken {
            files::rename(&note, &taken).needed()?;
        }
        notes.insert(taken.clone(), files::read_text(&taken).needed()?);
    }
    Ok(notes)
}
