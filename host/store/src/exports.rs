//! How far `log --new` has written a project's records.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::PathBuf;

use hookhost_base::{Record, disk};
use hookhost_repo::Places;
use serde::{Deserialize, Serialize};

/// A record, known by what no later redaction changes.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Mark {
    pub time: String,
    pub id: String,
}

impl Record for Mark {
    const VERSION: &str = "1.0";
}

/// While it lasts, no other export of the same records runs.
pub struct Export {
    pub file: PathBuf,
    last: Option<Mark>,
    _lock: File,
}

impl Export {
    /// Each `selection` has its own place, so that one export takes no record from another.
    pub fn open(places: &Places, selection: &str) -> io::Result<Self> {
        let name = disk::sha256(format!("{}\0{selection}", places.digest()));
        let file = places.user_state().join("exports").join(&name[..32]).with_extension("json");
        let _lock = disk::open_lock(&file.with_extension("lock"))?;
        _lock.lock()?;
        let last = match Mark::read(&file) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            read => Some(read.map_err(|error| {
                io::Error::other(format!(
                    "{}: {error}; to write all again, remove it",
                    file.display()
                ))
            })?),
        };
        Ok(Self { file, last, _lock })
    }

    /// How many of a log's records have been written. They go by their place, since a clock can be
    /// set back. Only if the last one has since been removed do they go by their time.
    pub fn written_of<R>(&self, records: &[R], mark_of: fn(&R) -> Mark) -> usize {
        let Some(last) = &self.last else { return 0 };
        let marks = || records.iter().map(mark_of);
        let by_time = || marks().rposition(|mark| mark.time <= last.time);
        marks().rposition(|mark| mark == *last).or_else(by_time).map_or(0, |index| index + 1)
    }

    pub fn advance_to(&self, mark: &Mark) -> io::Result<()> {
        if self.last.as_ref() == Some(mark) { Ok(()) } else { mark.write(&self.file) }
    }
}
