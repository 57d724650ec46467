//! `through`: a filter guest that sees a hook's input first. If the filter fails, the read fails.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};

use hookhost_base::{Failure, FailureKind, text};

use crate::bindings::types::Filtered;
use crate::filter::Filter;
use crate::instance::Instance;
use crate::lines;
use crate::state::State;

/// A filter names the kinds that it counts, and must not be able to fill host memory with names.
const MOST_KINDS: usize = 64;

pub struct FilterGuest {
    instance: Instance,
    /// The name of the hook whose input is filtered.
    reader: String,
    counts: BTreeMap<String, u64>,
    /// The file and offset at which the last read ended.
    position: Option<(PathBuf, u64)>,
}

impl FilterGuest {
    pub fn new(instance: Instance, reader: &str) -> Self {
        Self { instance, reader: reader.to_owned(), counts: BTreeMap::new(), position: None }
    }

    fn failure(&self, kind: FailureKind, cause: &str) -> Failure {
        let name = &self.instance.store.data().guest.name;
        Failure::new(kind, format!("the filter `{name}` failed: {cause}"))
    }
}

impl Filter for FilterGuest {
    fn payload(&mut self, json: &str) -> Result<String, Failure> {
        let filtered = self.apply(json.as_bytes(), false)?;
        let json = String::from_utf8(self.count(filtered)).ok();
        let cause = "it turned the payload into something that is not JSON";
        json.filter(|json| serde_json::from_str::<serde::de::IgnoredAny>(json).is_ok())
            .ok_or_else(|| self.failure(FailureKind::Error, cause))
    }

    fn read(
        &mut self,
        lines: &[u8],
        file: &File,
        path: &Path,
        offset: u64,
    ) -> Result<Filtered, Failure> {
        let mut continues =
            self.position.as_ref().is_some_and(|(last, end)| last == path && *end == offset);
        if !continues && offset > 0 {
            // A guest must not be able to skip the line that marks the following lines as secret.
            let before = lines::leading_up_to(file, offset).map_err(Failure::unusable)?;
            self.apply(&before, false)?;
            continues = true;
        }
        let filtered = self.apply(lines, continues)?;
        self.position = Some((path.to_owned(), offset + lines.len() as u64));
        Ok(filtered)
    }

    fn count(&mut self, filtered: Filtered) -> Vec<u8> {
        for found in filtered.counts.iter().filter(|found| found.count > 0) {
            if self.counts.len() < MOST_KINDS || self.counts.contains_key(&found.kind) {
                *self.counts.entry(text::clip(&found.kind, 64)).or_default() +=
                    u64::from(found.count);
            }
        }
        filtered.lines
    }

    fn apply(&mut self, lines: &[u8], continues: bool) -> Result<Filtered, Failure> {
        self.position = None;
        let newlines = |bytes: &[u8]| memchr::memchr_iter(b'\n', bytes).count();
        let answer: Result<Result<Filtered, String>, Failure> =
            self.instance.call("filter", "apply", (lines, continues));
        let cause = match answer.map_err(|failure| self.failure(failure.kind, &failure.message))? {
            Ok(filtered) if newlines(&filtered.lines) == newlines(lines) => return Ok(filtered),
            Ok(_) => "it changed the number of lines",
            // The filter's message could quote the raw text, and would reach the hook.
            Err(_) => "it refused; check its config with `hookhost validate`",
        };
        Err(self.failure(FailureKind::Error, cause))
    }
}

impl Drop for FilterGuest {
    fn drop(&mut self) {
        if !self.counts.is_empty() {
            let State { sandbox, guest, .. } = self.instance.store.data();
            let counts =
                text::commas(self.counts.iter().map(|(kind, count)| format!("{kind}={count}")));
            sandbox.logs.audit(&guest.name, &format!("redacted for {}: {counts}", self.reader));
        }
    }
}
