//! When an archive last gained a line. Rewriting its file, to compress or to redact it, does not
//! count.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use hookhost_sdk::{Found, Result, files, views};
use hookhost_transcript::archives::{in_logs, is_compressed};
use serde::{Deserialize, Serialize};

use crate::names::WORK;

/// The ages of rewritten plain archives. A compressed archive keeps its age in the gzip header.
#[derive(Default)]
pub struct Ages(OnceCell<BTreeMap<String, Rewrite>>);

#[derive(Serialize, Deserialize)]
struct Rewrite {
    /// The record is valid only while the archive has this modification time.
    modified_ms: u64,
    touched_ms: u64,
}

fn file() -> String {
    in_logs(&format!("{WORK}/rewritten"))
}

impl Ages {
    /// None if the archive is gone.
    pub fn touched_ms(&self, path: &str) -> Result<Option<u64>> {
        let Some(found) = files::stat(&in_logs(path)).found()? else { return Ok(None) };
        let before_rewrite = if is_compressed(path) {
            time_in_gzip_header(path)?
        } else {
            let rewrite = self.0.get_or_init(read).get(path);
            rewrite.filter(|r| r.modified_ms == found.modified_ms).map(|r| r.touched_ms)
        };
        Ok(Some(found.modified_ms.min(before_rewrite.unwrap_or(u64::MAX))))
    }

    /// Keeps the age of a plain archive that has just been rewritten.
    pub fn keep(&self, path: &str, touched_ms: u64) -> Result<()> {
        let modified_ms = files::stat(&in_logs(path)).needed()?.modified_ms;
        let line = serde_json::to_string(&(path, Rewrite { modified_ms, touched_ms }))?;
        files::append(&file(), format!("{line}\n").as_bytes()).needed()
    }
}

/// Errors are ignored, since a lost record only makes its archive look younger.
fn read() -> BTreeMap<String, Rewrite> {
    let bytes = views::read_bytes(&file()).ok().flatten().unwrap_or_default();
    hookhost_transcript::lines(&bytes)
        .filter_map(|line| serde_json::from_slice(line).ok())
        .collect()
}

fn time_in_gzip_header(path: &str) -> Result<Option<u64>> {
    let header = files::read_at(&in_logs(path), 4, 4).found()?;
    let seconds = header.and_then(|bytes| bytes.try_into().ok()).map(u32::from_le_bytes);
    Ok(seconds.filter(|seconds| *seconds > 0).map(|seconds| u64::from(seconds) * 1000))
}
