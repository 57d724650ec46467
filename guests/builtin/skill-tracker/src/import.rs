//! `skills import`: past use, read from the archive.

use std::collections::{HashMap, HashSet};

use hookhost_sdk::{Result, files, terminal, time};
use hookhost_transcript::{Json, Record, Step, Translator, archives, damage};

use crate::journal::{self, Invocation, Source, short_name};
use crate::{baseline, refresh};

/// A line that uses a skill holds one of these, under any client.
const MARKERS: [&str; 6] =
    ["\"Skill\"", "command-name", "skill\"", "\"skill.invoked\"", "<skill>", "/SKILL.md"];

/// Returns how many invocations were added, and how many were counted already.
pub fn import() -> Result<(usize, usize)> {
    let (paths, mut found) = (archives::all(), Vec::new());
    for (done, path) in paths.iter().enumerate() {
        found.extend(invocations_in(path));
        terminal::progress("Reading archives", done as u64 + 1, paths.len() as u64);
    }
    found.sort_by(|a, b| a.timestamp.cmp(&b.timestamp));
    let mut distinct = HashSet::new();
    found.retain(|invocation| invocation.key().is_none_or(|key| distinct.insert(key)));
    let total = found.len();
    if total > 0 {
        baseline::adopt()?;
        refresh::lock()?;
        drop_counted(&mut found)?;
        journal::append(&found)?;
    }
    Ok((found.len(), total - found.len()))
}

fn drop_counted(found: &mut Vec<Invocation>) -> Result<()> {
    let identity = |i: &Invocation| {
        (i.session_id.clone(), short_name(&i.skill).to_owned(), i.source == Source::User)
    };
    let archived: HashSet<u64> = found.iter().filter_map(Invocation::key).collect();
    // Invocations reported by older callers and clients share no id with the transcript.
    let (mut counted, mut unmatched) = (HashSet::new(), HashMap::<_, usize>::new());
    journal::read(0, |invocation| {
        let key = invocation.key();
        let is_first = key.is_none_or(|key| counted.insert(key));
        if is_first && key.is_none_or(|key| !archived.contains(&key)) {
            *unmatched.entry(identity(&invocation)).or_default() += 1;
        }
    })?;
    let earlier_script = baseline::read()?.map(|usage| usage.skills).unwrap_or_default();
    found.retain(|invocation| {
        let in_baseline = earlier_script
            .get(&invocation.skill)
            .is_some_and(|s| s.sessions.contains(&invocation.session_id));
        if in_baseline || invocation.key().is_some_and(|key| counted.contains(&key)) {
            return false;
        }
        let left = unmatched.get_mut(&identity(invocation)).filter(|left| **left > 0);
        left.map(|left| *left -= 1).is_none()
    });
    Ok(())
}

/// A damaged archive gives the invocations that can still be read.
fn invocations_in(path: &str) -> Vec<Invocation> {
    let mut reader = Reader {
        found: Vec::new(),
        awaiting_result: HashMap::new(),
        session: session_of(path).unwrap_or("unknown".into()),
        timestamp: time::format(time::now()),
    };
    let mut translator = Translator::default();
    let read = archives::read_lines(path, |line| {
        if !reader.awaiting_result.is_empty() || MARKERS.iter().any(|marker| line.contains(marker))
        {
            translator.each_in(line, |record| reader.add(record));
        }
        Ok(())
    });
    damage::tolerate(path, read);
    reader.found
}

/// Reads the session id from the metadata, since only Claude Code puts it in every record.
fn session_of(path: &str) -> Option<String> {
    let stem = archives::plain(path).strip_suffix(".jsonl")?;
    let meta = files::read_text(&archives::in_logs(&format!("{stem}.meta.json"))).ok()?;
    let meta = Json(&meta).object()?;
    meta.text("session_id").or(meta.text("parent_session_id")).map(String::from)
}

struct Reader {
    found: Vec<Invocation>,
    /// Indexes into `found`, by the id of the call.
    awaiting_result: HashMap<String, usize>,
    session: String,
    timestamp: String,
}

impl Reader {
    fn add(&mut self, record: &Record) {
        record.text("sessionId").into_iter().for_each(|id| self.session = id.into());
        record.time().into_iter().for_each(|time| self.timestamp = time);
        let prompt_id = record.text("promptId").or(record.text("uuid")).map(String::from);
        for skill in record.loaded_skills() {
            self.found.push(match record.is("assistant") {
                true => Invocation {
                    tool_use_id: prompt_id.as_ref().map(|id| format!("{id} {skill}")),
                    ..self.invocation(Source::Model, &skill, "")
                },
                false => Invocation {
                    prompt_id: prompt_id.clone(),
                    ..self.invocation(Source::User, &skill, "")
                },
            });
        }
        for step in record.steps() {
            match (&step, step.skill().filter(|(skill, _)| !skill.is_empty())) {
                (Step::ToolResult { id, is_error, .. }, _) => {
                    if let Some(index) = self.awaiting_result.remove(&**id) {
                        self.found[index].success = !is_error;
                    }
                }
                // Gemini CLI repeats a call along with its result.
                (Step::ToolCall { id, .. }, _)
                    if !id.is_empty() && self.awaiting_result.contains_key(&**id) => {}
                (Step::ToolCall { id, .. }, Some((skill, arguments))) => {
                    self.awaiting_result.insert(id.to_string(), self.found.len());
                    let tool_use_id = (!id.is_empty()).then(|| id.to_string());
                    self.found.push(Invocation {
                        tool_use_id,
                        ..self.invocation(Source::Model, &skill, &arguments)
                    });
                }
                (_, Some((skill, arguments))) => {
                    let typed = self.invocation(Source::User, &skill, &arguments);
                    self.found.push(Invocation { prompt_id: prompt_id.clone(), ..typed });
                }
                (_, None) => {}
            }
        }
    }

    fn invocation(&self, source: Source, skill: &str, arguments: &str) -> Invocation {
        Invocation::new(source, skill, arguments, &self.session, self.timestamp.clone())
    }
}
