//! Where the client keeps transcripts.

use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use hookhost_base::disk::{self, real_path_or_given};
use hookhost_base::limits::MIB;
use hookhost_event::Payload;
use hookhost_repo::Places;

use crate::history::History;

/// The client cuts longer folder names short, and adds a hash.
const LONGEST_FOLDER_NAME: usize = 200;

pub struct Transcripts;

impl History for Transcripts {
    fn folders(&self, places: &Places) -> Vec<PathBuf> {
        vec![places.claude.join("projects")]
    }

    /// If the payload has no `transcript_path` field, finds the transcript by session id.
    fn locate(&self, payload: &Payload, places: &Places) -> Option<PathBuf> {
        let is_plain =
            |id: &&str| id.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
        let id =
            payload.session_id().filter(is_plain).filter(|_| !payload.has("transcript_path"))?;
        let name = format!("{id}.jsonl");
        all_folders(places).map(|folder| folder.join(&name)).find(|path| path.is_file())
    }

    /// `{transcripts}` in a command: transcripts of the project, its subfolders and its worktrees.
    fn past_transcripts(&self, places: &Places) -> Vec<PathBuf> {
        let roots = places.session_roots();
        let belongs = |folder: &PathBuf| {
            let name = folder.file_name().unwrap_or_default().to_string_lossy();
            roots.iter().any(|root| match name.strip_prefix(&folder_name(root)) {
                None => false,
                // `app/web` and `app-web` get the same folder name, so check a transcript's `cwd`.
                Some(rest) => match starting_folder(folder) {
                    Some(start) if !rest.is_empty() || start.exists() => {
                        places.has_session_in(&start, std::slice::from_ref(root))
                    }
                    _ => rest.is_empty(),
                },
            })
        };
        all_folders(places).filter(belongs).collect()
    }

    fn past_folders(&self, places: &Places) -> Vec<PathBuf> {
        all_folders(places).filter_map(|folder| starting_folder(&folder)).collect()
    }
}

fn all_folders(places: &Places) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(places.claude.join("projects")).into_iter().flatten().flatten();
    entries.map(|entry| entry.path())
}

fn folder_name(project: &Path) -> String {
    let dashed = |unit: u16| match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii_alphanumeric() => char::from(byte),
        _ => '-',
    };
    project.to_string_lossy().encode_utf16().map(dashed).take(LONGEST_FOLDER_NAME).collect()
}

/// The working directory of the first record that names one.
fn starting_folder(folder: &Path) -> Option<PathBuf> {
    fs::read_dir(folder).ok()?.flatten().find_map(|entry| {
        let (file, _) = disk::open_regular(&entry.path()).ok()?;
        BufReader::new(file.take(MIB)).lines().map_while(Result::ok).find_map(|line| {
            let record: serde_json::Value = serde_json::from_str(&line).ok()?;
            Some(real_path_or_given(Path::new(record["cwd"].as_str()?)))
        })
    })
}
