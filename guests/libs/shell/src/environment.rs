//! What an analysis is told about the world in which the line starts.

use std::cell::RefCell;

use crate::path::Path;

/// The path that `mktemp` is assumed to print.
pub const FRESH_TEMP: &str = "/tmp/mktemp";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Environment {
    pub cwd: Path,
    pub home: Path,
    pub project: Path,
    /// The names of the environment variables that hold `project`.
    pub project_variables: Vec<String>,
    /// The line is PowerShell. Its cmdlets are reported as the equivalent Unix programs.
    pub is_powershell: bool,
    /// Whether a value that can only be estimated counts as unknown. The guards prefer estimates,
    /// such as a glob for the output of `ls`.
    pub is_exact: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entry {
    Missing,
    File,
    Folder,
    Unknown,
}

/// An analysis's access to the real file system. By default every file is unknown.
#[derive(Clone, Copy, Debug)]
pub struct Disk {
    pub entry: fn(&Path) -> Entry,
    /// Reads a file of at most `most_bytes` bytes.
    pub text: fn(&Path, most_bytes: u64) -> Option<String>,
}

impl Default for Disk {
    fn default() -> Self {
        Self { entry: |_| Entry::Unknown, text: |_, _| None }
    }
}

/// A disk, with every answer that it has given to one analysis.
#[derive(Default)]
pub struct RecordedDisk {
    disk: Disk,
    entries: RefCell<Vec<(Path, Entry)>>,
    texts: Vec<(Path, u64, Option<String>)>,
}

impl RecordedDisk {
    pub fn new(disk: Disk) -> Self {
        Self { disk, ..Self::default() }
    }

    pub fn entry(&self, path: &Path) -> Entry {
        let entry = (self.disk.entry)(path);
        self.entries.borrow_mut().push((path.clone(), entry));
        entry
    }

    pub fn text(&mut self, path: &Path, most_bytes: u64) -> Option<String> {
        let text = (self.disk.text)(path, most_bytes);
        self.texts.push((path.clone(), most_bytes, text.clone()));
        text
    }

    pub fn has_entries_of(&self, other: Disk) -> bool {
        self.entries.borrow().iter().all(|(path, entry)| (other.entry)(path) == *entry)
    }

    /// Each file's text from this disk, and from `other`.
    pub fn texts_beside(&self, other: Disk) -> Vec<(&Option<String>, Option<String>)> {
        self.texts
            .iter()
            .map(|(path, most_bytes, text)| (text, (other.text)(path, *most_bytes)))
            .collect()
    }
}
