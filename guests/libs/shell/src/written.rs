//! Tracks the content that the line writes to files, for later commands that read or run them.

use crate::interpreter::Interpreter;
use crate::{Entry, UNKNOWN, paths};

impl Interpreter {
    /// The key of a file in `written`.
    pub fn file_key(&self, path: &str) -> String {
        paths::normalize(&paths::join(&self.scope.cwd, path))
    }

    /// Records text written to `file`, which must come from [`Self::file_key`].
    pub fn remember(&mut self, file: String, text: &str, appends: bool) {
        // After a write that may not happen, the old content is still possible.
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

    /// Whether the line has replaced all of the file's content on disk.
    pub fn is_replaced(&self, file: &str) -> bool {
        self.written.contains_key(file) && !self.partly_written.contains(file)
    }

    /// The text that the line has written to a file.
    pub fn written_to(&self, path: &str) -> String {
        self.written.get(&self.file_key(path)).cloned().unwrap_or(UNKNOWN.into())
    }

    /// A file's whole content, with an unknown part for any content kept from the disk.
    pub fn content_of(&self, path: &str) -> String {
        match self.partly_written.contains(&self.file_key(path)) {
            true => format!("{UNKNOWN}\n{}", self.written_to(path)),
            false => self.written_to(path),
        }
    }
}
