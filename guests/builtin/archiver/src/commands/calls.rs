//! `archive calls`: each tool call as one line of JSON, in its client's own words.

use std::collections::HashSet;

use hookhost_sdk::{Result, terminal};
use hookhost_transcript::archives::{self, text_of};
use hookhost_transcript::{Record, Step, Translator, damage, lines};
use serde::Serialize;
use serde_json::value::RawValue;

use super::list::Selection;
use super::stores::Stores;
use crate::fingerprint::hash;

/// A resumed or forked session repeats calls. This many of the latest are remembered, at least.
const REMEMBERED_CALLS: usize = 20_000;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
}

#[derive(Serialize)]
struct Call<'a> {
    session: &'a str,
    client: &'a str,
    time: Option<String>,
    cwd: Option<&'a str>,
    tool: &'a str,
    input: &'a RawValue,
}

pub fn run(stores: &Stores, args: &Args) -> Result<()> {
    let (entries, mut recent) = (args.selection.entries(stores), Recent::default());
    for (done, entry) in entries.iter().rev().enumerate() {
        terminal::progress("Sessions", done as u64, entries.len() as u64);
        stores.enter(entry);
        let (mut cwd, mut written, mut translator) = (None, Ok(()), Translator::default());
        let mut add = |record: &Record, printed: &mut Vec<u8>| {
            cwd = record.text("cwd").map(String::from).or(cwd.take());
            let steps = if record.is("assistant") { record.steps() } else { Vec::new() };
            for step in steps {
                let Step::ToolCall { id, name, input } = step else { continue };
                let time = record.time();
                let is_wanted = time.as_ref().is_none_or(|time| args.selection.covers_moment(time))
                    && (id.is_empty() || recent.is_new(&format!("{id} {time:?} {}", input.0)));
                if let Some(input) = serde_json::from_str(input.0).ok().filter(|_| is_wanted) {
                    let (session, client, cwd) =
                        (entry.resume_id(), &*entry.client, cwd.as_deref());
                    let call = Call { session, client, time, cwd, tool: &name, input };
                    printed.extend(serde_json::to_vec(&call).into_iter().flatten().chain([b'\n']));
                }
            }
        };
        let read = archives::read(&entry.archive_path, |batch| {
            let mut printed = Vec::new();
            for line in lines(batch) {
                translator.each_in(&text_of(line), |record| add(record, &mut printed));
            }
            written = terminal::write_stdout(&printed);
            Ok(written.clone()?)
        });
        written?;
        damage::tolerate(&entry.archive_path, read);
    }
    terminal::progress("Sessions", entries.len() as u64, entries.len() as u64);
    Ok(())
}

#[derive(Default)]
struct Recent {
    newer: HashSet<u64>,
    older: HashSet<u64>,
}

impl Recent {
    fn is_new(&mut self, call: &str) -> bool {
        if self.newer.len() == REMEMBERED_CALLS {
            self.older = std::mem::take(&mut self.newer);
        }
        let key = hash(call.as_bytes());
        self.newer.insert(key) && !self.older.contains(&key)
    }
}
