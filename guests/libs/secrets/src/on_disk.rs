//! Reads a file that may hold secrets.

use hookhost_sdk::files::{self, ErrorKind};

use crate::file_names::FileClass;
use crate::learn::Content;
use crate::scan::Scanner;

/// A larger file is data, and would slow every call.
const LARGEST_FILE: u32 = 256 << 10;
const SAMPLES: [&str; 4] = [".env.example", ".env.sample", ".env.template", ".env.dist"];

/// Why a file's text cannot be had.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unread {
    Missing,
    /// It is huge, binary, unreadable or no regular file.
    Skipped,
}

pub fn text_at(path: &str) -> Result<String, Unread> {
    let bytes = files::read_at(path, 0, LARGEST_FILE + 1).map_err(|error| match error.kind {
        ErrorKind::NotFound => Unread::Missing,
        _ => Unread::Skipped,
    })?;
    if bytes.len() > LARGEST_FILE as usize || bytes.contains(&0) {
        return Err(Unread::Skipped);
    }
    Ok(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').into())
}

/// What the file at `path` holds, or would hold with this text.
pub fn content_of(path: &str, text: &str, class: FileClass, scanner: &Scanner) -> Content {
    let mut content = Content::of(text, class, scanner);
    let (folder, name) = path.rsplit_once('/').unwrap_or((".", path));
    match class {
        FileClass::Dotenv => content.forget_defaults(|| {
            SAMPLES
                .iter()
                .find_map(|name| text_at(&format!("{folder}/{name}")).ok())
                .unwrap_or_default()
        }),
        FileClass::Bare => content.add_whole_file(name, text, scanner),
        _ => {}
    }
    content
}
