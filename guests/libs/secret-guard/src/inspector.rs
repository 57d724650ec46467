//! Finds the secrets in a text that is about to leave.

use std::ops::Range;

use hookhost_guard_core::{Leaks, disk, file_names};
use hookhost_sdk::files::{self, FileKind};
use hookhost_sdk::repo;
use hookhost_secrets::file_names::FileClass;
use hookhost_secrets::{Finding, content_of, has_sure_form, is_strong, sources};
use hookhost_shell::Path;

/// A larger file is neither compared with what is written to it, nor searched before it is sent.
const LARGEST_FILE: u64 = 4 << 20;

/// A secret in a text.
pub struct Found {
    pub name: String,
    pub range: Range<usize>,
}

/// What counts as a secret, besides a known value and a credential's sure form.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Guesses {
    None,
    /// A value that its name or its place marks as a secret, and that is no ordinary word.
    ByPlace,
}

pub struct Inspector<'a> {
    pub leaks: Leaks<'a>,
}

impl Inspector<'_> {
    pub fn secrets_in(&self, text: &str, guesses: Guesses) -> Vec<Found> {
        let counts = |find: &Finding| {
            has_sure_form(text.as_bytes(), find)
                || (guesses == Guesses::ByPlace
                    && text.get(find.range.clone()).is_some_and(is_strong))
        };
        let mut findings =
            if text.trim().is_empty() { Vec::new() } else { self.leaks.known().find(text) };
        let known = Vec::from_iter(findings.iter().map(|find| find.range.clone()));
        let is_new = |find: &Finding| {
            let next = known.get(known.partition_point(|range| range.end <= find.range.start));
            next.is_none_or(|range| range.start >= find.range.end)
        };
        findings.extend(self.leaks.scanner.find(text).into_iter().filter(counts).filter(is_new));
        findings.into_iter().map(|find| Found { name: find.label(), range: find.range }).collect()
    }

    /// The secrets in what a file holds, or is about to hold.
    pub fn secrets_in_file(&self, path: &Path, text: &str, guesses: Guesses) -> Vec<Found> {
        let mut found =
            self.secrets_in(text, if self.is_sample(path) { Guesses::None } else { guesses });
        // The file may be new, and its values not yet known.
        let class = sources::class_at(path).filter(|class| *class != FileClass::Config);
        for secret in class
            .into_iter()
            .flat_map(|class| content_of(path, text, class, self.leaks.scanner).secrets)
        {
            let range = text.find(&secret.value).map(|start| start..start + secret.value.len());
            found.retain(|earlier| Some(&earlier.range) != range.as_ref());
            found.extend(range.map(|range| Found { name: secret.name.to_string(), range }));
        }
        found
    }

    /// For a file that cannot be searched, such as a keystore.
    pub fn is_secret_by_name(&self, path: &Path) -> bool {
        file_names::classify(&path.name(), &path.parent()).is_some() && !self.is_sample(path)
    }

    pub fn is_sample(&self, path: &Path) -> bool {
        let within = self.leaks.workspace.root_of(path).and_then(|root| path.beneath(root));
        within.is_some_and(file_names::is_sample)
    }

    /// If git cannot say whether the file is ignored, a name such as `.env` counts as private.
    pub fn stays_private(&self, path: &Path) -> bool {
        match repo::checkout_of(path) {
            Ok(None) if self.leaks.workspace.root_of(&disk::real(path)).is_none() => true,
            _ => repo::is_ignored(path)
                .unwrap_or_else(|_| file_names::classify(&path.name(), &path.parent()).is_some()),
        }
    }

    /// A path as a reason shows it.
    pub fn show(&self, path: &Path) -> String {
        path.beneath(&self.leaks.workspace.project).map_or_else(|| path.to_string(), Into::into)
    }
}

/// Empty for a file that is missing, too large or no text.
pub fn text_of(path: &Path) -> String {
    let is_small = files::stat(path)
        .is_ok_and(|found| found.kind == FileKind::File && found.size <= LARGEST_FILE);
    let text = is_small.then(|| files::read_text(path).ok()).flatten();
    text.filter(|text| !text.contains('\0')).unwrap_or_default()
}

/// The names of the secrets in `text` that `before` does not hold already.
pub fn new_names(found: Vec<Found>, text: &str, before: &str) -> Vec<String> {
    let is_new =
        |found: &Found| text.get(found.range.clone()).is_none_or(|value| !before.contains(value));
    found.into_iter().filter(is_new).map(|found| found.name).collect()
}
