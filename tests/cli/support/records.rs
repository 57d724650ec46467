//! Transcripts to archive, and ways to look at the archives.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use super::{Project, ROOT, files_under};

/// The session in the recorded transcripts that has subagents, and its fork.
pub const RECORDED: &str = "f299710e-2d0e-4c58-abb4-ddeba3d50091";
pub const FORK: &str = "7ce738a6-dc4a-4c07-b368-e49ea4a40d65";

pub fn record(number: usize, kind: &str, message: Value) -> String {
    let timestamp = format!("2026-03-04T09:{:02}:{:02}.000Z", 15 + number / 60 % 40, number % 60);
    let record = json!({"type": kind, "uuid": format!("u{number}"), "sessionId": "s1", "timestamp": timestamp, "gitBranch": "main", "message": message});
    format!("{record}\n")
}

pub fn prompt(number: usize, text: &str) -> String {
    record(number, "user", json!({"role": "user", "content": text}))
}

pub fn reply(number: usize, id: &str, block: Value, output_tokens: u64) -> String {
    record(
        number,
        "assistant",
        json!({"id": id, "model": "opus", "content": [block], "usage": {"input_tokens": 10, "output_tokens": output_tokens}}),
    )
}

/// A reply of a real model, so many minutes ago. Its number makes it unique.
pub fn billed(number: usize, minutes_ago: i64, model: &str, usage: Value) -> String {
    let time = chrono::Utc::now() - chrono::TimeDelta::minutes(minutes_ago);
    let content = json!([{"type": "text", "text": format!("reply {number}")}]);
    let message =
        json!({"id": format!("m{number}"), "model": model, "content": content, "usage": usage});
    let record = json!({"type": "assistant", "uuid": format!("b{number}"), "timestamp": time, "message": message});
    format!("{record}\n")
}

/// A reply that has just come, and costs so many cents.
pub fn costing(number: usize, cents: u64) -> String {
    billed(number, 0, "claude-haiku-4-5", json!({"input_tokens": cents * 10_000}))
}

pub fn as_lines(records: impl IntoIterator<Item = Value>) -> String {
    records.into_iter().map(|record| format!("{record}\n")).collect()
}

pub fn call(number: usize, tool: &str, input: Value) -> String {
    reply(
        number,
        &format!("m{number}"),
        json!({"type": "tool_use", "id": format!("t{number}"), "name": tool, "input": input}),
        1,
    )
}

pub fn result(number: usize, call: usize, content: &str, is_error: bool) -> String {
    record(
        number,
        "user",
        json!({"content": [{"type": "tool_result", "tool_use_id": format!("t{call}"), "content": content, "is_error": is_error}]}),
    )
}

pub fn prompts(numbers: std::ops::Range<usize>) -> String {
    numbers.map(|number| prompt(number, &format!("prompt {number}"))).collect()
}

pub fn content_of(archive: &Path) -> String {
    let (file, mut bytes) = (File::open(archive).unwrap(), Vec::new());
    let mut reader: Box<dyn Read> = match archive.extension().unwrap() == "gz" {
        true => Box::new(flate2::read::MultiGzDecoder::new(file)),
        false => Box::new(file),
    };
    reader.read_to_end(&mut bytes).unwrap();
    String::from_utf8_lossy(&bytes).into_owned()
}

pub fn age(path: &Path, days: u64) {
    File::open(path)
        .unwrap()
        .set_modified(SystemTime::now() - Duration::from_secs(days * 86_400))
        .unwrap();
}

impl Project {
    pub fn say(&self, session: &str, lines: impl AsRef<[u8]>) {
        let path = PathBuf::from(self.transcript(session));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        File::options()
            .append(true)
            .create(true)
            .open(path)
            .unwrap()
            .write_all(lines.as_ref())
            .unwrap();
    }

    /// An event that must get no answer and log no error.
    #[track_caller]
    pub fn quiet(&self, event: &str, session: &str) {
        assert_eq!(self.event(event, json!({"session_id": session})), Value::Null);
        super::lacks(&self.log("hook-errors.log"), "[ERROR]");
    }

    pub fn archives(&self) -> Vec<PathBuf> {
        let is_archive =
            |path: &PathBuf| path.to_str().unwrap().trim_end_matches(".gz").ends_with(".jsonl");
        let shelves =
            ["main-session", "subagent"].map(|shelf| self.path("{state}/logs").join(shelf));
        shelves.iter().flat_map(|shelf| files_under(shelf)).filter(is_archive).collect()
    }

    #[track_caller]
    pub fn archive(&self, id: &str) -> PathBuf {
        let mut found = self.archives();
        found.retain(|path| path.to_str().unwrap().contains(&format!("_{id}.jsonl")));
        assert_eq!(found.len(), 1, "archives of {id}: {found:?}");
        found.remove(0)
    }

    #[track_caller]
    pub fn archived(&self, id: &str) -> String {
        content_of(&self.archive(id))
    }

    pub fn meta_path(&self, id: &str) -> PathBuf {
        self.archive(id)
            .to_str()
            .unwrap()
            .trim_end_matches(".gz")
            .replace(".jsonl", ".meta.json")
            .into()
    }

    #[track_caller]
    pub fn meta(&self, id: &str) -> Value {
        serde_json::from_slice(&fs::read(self.meta_path(id)).unwrap()).unwrap()
    }

    /// Puts the transcripts of the real client where it would keep them.
    pub fn copy_recorded_transcripts(&self) {
        let (from, to) = (
            Path::new(ROOT).join("tests/fixtures/transcripts"),
            PathBuf::from(self.transcript("x")),
        );
        for file in files_under(&from).iter().filter(|file| !file.ends_with("README.md")) {
            let text = fs::read_to_string(file)
                .unwrap()
                .replace("/home/dev/project", self.root.to_str().unwrap());
            self.write(
                to.with_file_name(file.strip_prefix(&from).unwrap()).to_str().unwrap(),
                text,
            );
        }
    }

    /// All that is in the state folder, unpacked.
    pub fn everything_stored(&self) -> String {
        let files = files_under(&self.path("{state}"));
        let text =
            |path: &PathBuf| match path.extension().is_some_and(|extension| extension == "gz") {
                true => content_of(path),
                false => self.read(path.to_str().unwrap()),
            };
        files.iter().map(text).collect()
    }
}
