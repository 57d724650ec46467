//! Finds and checks the hooks that users already have.

pub mod answers;
mod command_line;
mod discover;
mod duplicates;
mod entries;
mod entry_checks;
mod fields;
pub mod front_matter;
mod literals;
pub mod sample_run;
mod script_hooks;
mod shell;
mod tree;

use std::path::{Path, PathBuf};

use hookhost_base::{Consequence, Diagnostic};
use hookhost_repo::Places;

pub use self::command_line::CommandLine;
pub use self::discover::{HookFile, Origin, discover, paths_or_project};
pub use self::entries::{Entry, Position, entries_of};
pub use self::tree::Node;

pub struct Report {
    pub file_count: usize,
    pub entries: Vec<Entry>,
    pub diagnostics: Vec<Diagnostic>,
}

impl Report {
    /// Sorts the diagnostics in file order, and removes duplicates.
    pub fn sort(&mut self) {
        let key = |found: &Diagnostic| {
            (found.source.path.clone(), found.span.start, found.message.clone())
        };
        self.diagnostics.sort_by_key(key);
        self.diagnostics.dedup_by_key(|found| key(found));
    }
}

/// Checks the hooks under `paths` without running them.
pub fn check(paths: &[PathBuf], places: &Places) -> Report {
    let (files, mut diagnostics) = discover(paths, places);
    let mut entries = Vec::new();
    for (found, malformed) in files.iter().map(|file| entries_of(file, places)) {
        entries.extend(found);
        diagnostics.extend(malformed);
    }
    diagnostics.extend(entries.iter().flat_map(entry_checks::of_entry));
    diagnostics.extend(duplicates::check(&entries));
    diagnostics.extend(literals::check(&entries));
    Report { file_count: files.len(), entries, diagnostics }
}

/// The fault for which an entry's command cannot start, or is never reached.
pub fn why_broken(entry: &Entry) -> Option<Diagnostic> {
    let fatal = [
        "missing-script",
        "not-executable",
        "crlf-script",
        "shell-syntax",
        "empty-plugin-root",
        "dead-matcher",
    ];
    entry_checks::of_entry(entry)
        .into_iter()
        .find(|found| found.is_error() && fatal.contains(&found.id))
}

/// The fault for which the client ignores a whole settings file, if there is one.
pub fn why_ignored(settings: &Path, places: &Places) -> Option<Diagnostic> {
    let (files, _) = discover(&[settings.to_owned()], places);
    let mut diagnostics = files.iter().flat_map(|file| entries_of(file, places).1);
    diagnostics.find(|found| found.consequence == Some(Consequence::FileIgnored))
}
