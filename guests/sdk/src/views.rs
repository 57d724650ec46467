//! JSON files that can be rebuilt from something else. One that is corrupt is kept beside its
//! replacement, in case someone edited it by hand.

use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use crate::{Found, Result, files, host, log};

/// The `schema_version` of every stored JSON file.
pub const SCHEMA_VERSION: &str = "1.0";

const PIECE: u32 = 32 << 20;

/// What was found at a view's path.
pub enum Stored<T> {
    /// It parsed.
    Sound(T),
    /// It is not there.
    Missing,
    /// It does not parse as `T`.
    Corrupt,
}

impl<T> Stored<T> {
    /// The content, if there is any.
    pub fn sound(self) -> Option<T> {
        if let Self::Sound(content) = self { Some(content) } else { None }
    }

    /// What is wrong with the file called `name`.
    pub fn fault(&self, name: &str) -> Option<String> {
        match self {
            Self::Sound(_) => None,
            Self::Missing => Some(format!("{name} is missing")),
            Self::Corrupt => Some(format!("{name} is corrupt")),
        }
    }
}

/// Reads a view of any size.
pub fn read<T: DeserializeOwned>(path: &str) -> Result<Stored<T>> {
    let Some(bytes) = read_bytes(path)? else { return Ok(Stored::Missing) };
    Ok(serde_json::from_slice(&bytes).map_or(Stored::Corrupt, Stored::Sound))
}

/// The content of a file of any size, if the file is there.
pub fn read_bytes(path: &str) -> Result<Option<Vec<u8>>> {
    let Some(mut bytes) = files::read_at(path, 0, PIECE).found()? else { return Ok(None) };
    let mut last = bytes.len();
    while last == PIECE as usize {
        let piece = files::read_at(path, bytes.len() as u64, PIECE).needed()?;
        last = piece.len();
        bytes.extend(piece);
    }
    Ok(Some(bytes))
}

/// Reads a view, and sets it aside if it is corrupt.
pub fn read_or_set_aside<T: DeserializeOwned>(path: &str) -> Result<Option<T>> {
    let stored = read(path)?;
    if matches!(stored, Stored::Corrupt) {
        let kept = format!("{path}.corrupt-{}", host::now_ms());
        files::rename(path, &kept).needed()?;
        log::write(
            log::Level::Warning,
            &format!("rebuilding a corrupt file, which is kept as {kept}"),
        );
    }
    Ok(stored.sound())
}

/// Replaces a view that was just read.
pub fn write(path: &str, content: &impl Serialize) -> Result<()> {
    let mut json = serde_json::to_vec_pretty(content)?;
    json.push(b'\n');
    files::replace(path, &json).needed()
}

/// Replaces a view without needing its content.
pub fn overwrite(path: &str, content: &impl Serialize) -> Result<()> {
    read_or_set_aside::<std::collections::BTreeMap<String, IgnoredAny>>(path)?;
    write(path, content)
}

/// A test for a missing, cut-off or overwritten view whose cost does not grow with the view.
pub fn looks_whole(path: &str) -> bool {
    let end =
        files::stat(path).and_then(|found| files::read_at(path, found.size.saturating_sub(3), 3));
    end.is_ok_and(|end| end == b"\n}\n")
}
