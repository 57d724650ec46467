//! A small JSON file of the host's own, which names its format in `schema_version`.

use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::disk;
use crate::limits::READ_BYTES;

#[derive(Serialize)]
struct Versioned<T> {
    schema_version: String,
    #[serde(flatten)]
    record: T,
}

/// A record from a later major version of its format is neither read nor replaced.
pub trait Record: Serialize + serde::de::DeserializeOwned {
    /// `MAJOR.MINOR`. A new minor version only adds keys.
    const VERSION: &str;
    /// Whether a write is synced to disk.
    const IS_SYNCED: bool = true;

    fn read(path: &Path) -> io::Result<Self> {
        let bytes = disk::read(path, READ_BYTES)?;
        require_known(&bytes, Self::VERSION)?;
        Ok(serde_json::from_slice(&bytes)?)
    }

    /// Replaces the file atomically, and creates its folder if needed.
    fn write(&self, path: &Path) -> io::Result<()> {
        let existing = disk::read(path, READ_BYTES).unwrap_or_default();
        match require_known(&existing, Self::VERSION) {
            Err(error) if error.kind() == io::ErrorKind::Unsupported => return Err(error),
            _ => {}
        }
        let folder = path.parent().unwrap_or(path);
        disk::create_private_folders(folder)?;
        let versioned = Versioned { schema_version: Self::VERSION.into(), record: self };
        let json = serde_json::to_string_pretty(&versioned)? + "\n";
        let draft = disk::private_temp_file(folder, json.as_bytes())?;
        if Self::IS_SYNCED {
            draft.as_file().sync_data()?;
        }
        Ok(draft.persist(path).map(drop)?)
    }
}

fn require_known(json: &[u8], known: &str) -> io::Result<()> {
    #[derive(Deserialize)]
    struct Header {
        schema_version: String,
    }
    let Header { schema_version: found } = serde_json::from_slice(json)?;
    let major = |version: &str| version.split('.').next()?.parse::<u32>().ok();
    if major(&found) > major(known) {
        let message = format!("a later hookhost wrote it, in format {found}; upgrade this one");
        return Err(io::Error::new(io::ErrorKind::Unsupported, message));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Note {
        count: u32,
    }

    impl Record for Note {
        const VERSION: &str = "2.0";
    }

    #[test]
    fn only_a_later_major_version_is_refused_and_left_alone() {
        let scratch = tempfile::tempdir().unwrap();
        let path = scratch.path().join("note.json");
        for (version, is_known) in [("1.0", true), ("2.7", true), ("3.0", false), ("10.0", false)] {
            let json = format!(r#"{{"schema_version": "{version}", "count": 1, "more": 0}}"#);
            std::fs::write(&path, &json).unwrap();
            assert_eq!(Note::read(&path).ok(), is_known.then_some(Note { count: 1 }));
            assert_eq!(Note { count: 2 }.write(&path).is_ok(), is_known);
            assert_eq!(std::fs::read_to_string(&path).unwrap() == json, !is_known);
        }
        std::fs::write(&path, "damaged").unwrap();
        Note { count: 3 }.write(&path).unwrap();
        assert_eq!(Note::read(&path).unwrap(), Note { count: 3 });
    }
}
