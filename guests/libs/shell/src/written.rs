//! What the line itself puts into files, for the later commands that read or run them.

use crate::interpreter::Interpreter;
use crate::{Entry, UNKNOWN, paths};

impl Interpreter {
    /// The key of a file in `written`.
    pub fn file_key(&self, path: &str) -> String {
        paths::normalize(&paths::join(&self.scope.cwd, path))
    }

    /// `file` is a key.
    pub fn remember(&mut self, file: String, text: &str, appends: bool) {
        // After a write that may not happen, what the file held is still a possibility.
        let spares_disk = appends || self.is_ruled_out;
        if !spares_disk && !self.is_conditional {
            self.partly_written.remove(&file);
            self.written.remove(&file);
        } else if spares_disk
            && !self.written.contains_key(&file)
            && (self.disk.entry)(&file) != Entry::Missing
        {
            self.partly_written.insert(file.clone());
        }
        self.written.entry(file).or_default().push_str(text);
    }

    /// Whether nothing is left of what the file has on the disk.
    pub fn is_replaced(&self, file: &str) -> bool {
        self.written.contains_key(file) && !self.partly_written.contains(file)
    }

    /// What the line has put into a file.
    pub fn written_to(&self, path: &str) -> String {
        self.written.get(&self.file_key(path)).cloned().unwrap_or(UNKNOWN.into())
    }

    /// All that a file holds.
    pub fn content_of(&self, path: &str) -> String {
        match self.partly_written.contains(&self.file_key(path)) {
            true => format!("{UNKNOWN}\n{}", self.written_to(path)),
            false => self.written_to(path),
        }
    }
}
