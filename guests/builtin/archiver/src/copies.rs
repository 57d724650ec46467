//! The other places where a session's text can be: side files, skill arguments, views that were set
//! aside as corrupt, and drafts that a killed hook left. `resanitize` and `remove` reach them here.

use hookhost_sdk::files::{self, FileKind};
use hookhost_sdk::{Found, Result, views};
use hookhost_transcript::archives::{self, MAIN, SUBAGENT, in_logs};
use hookhost_transcript::client_files::file_name;
use hookhost_transcript::damage;
use hookhost_transcript::skill_files::{self, CURSOR, JOURNAL, JOURNAL_LOCK, TALLY, VIEWS_LOCK};
use regex::bytes::{Captures, Regex};

use crate::reader::redact;
use crate::side_files;

const BATCH_BYTES: u32 = 1 << 20;
const LOCK_TIMEOUT_MS: u32 = 10_000;
/// A JSON string, which the end of its line may cut short.
const STRING: &str = r#""(?:[^"\\\n]|\\.)*"?"#;

/// Redacts each copy with the current filter. Returns each file with its number of secrets.
pub fn resanitize() -> Vec<(String, u64)> {
    let mut counts = Vec::new();
    let is_copy = |path: &String| is_leftover(path) || path.ends_with(".txt");
    for path in stored_files().into_iter().filter(is_copy) {
        let found = damage::tolerate(&path, resanitize_file(&path)).unwrap_or_default();
        counts.push((path, found));
    }
    counts.extend(change_skill_arguments(&|_, argument| {
        let (line, found) = redact(&[b"{\"args\":", argument, b"}"].concat())?;
        let redacted = line.strip_prefix(b"{\"args\":").and_then(|rest| rest.strip_suffix(b"}"));
        Ok((redacted.unwrap_or(b"\"\"").to_vec(), found))
    }));
    counts
}

/// Deletes the remaining text of conversations whose archives have been removed. Their skill
/// invocations still count, but lose their arguments.
pub fn forget(ids: &[String]) {
    let quoted: Vec<String> = ids.iter().map(|id| serde_json::json!(id).to_string()).collect();
    let mentions_one =
        |text: &[u8]| quoted.iter().any(|id| memchr::memmem::find(text, id.as_bytes()).is_some());
    for path in stored_files().iter().filter(|path| is_leftover(path)) {
        let forget = || -> Result<()> {
            let text = views::read_bytes(&in_logs(path))?.unwrap_or_default();
            if mentions_one(&text) {
                files::remove(&in_logs(path)).found()?;
            }
            Ok(())
        };
        damage::tolerate(path, forget());
    }
    change_skill_arguments(&|invocation, argument| {
        Ok(if mentions_one(invocation) { (b"\"\"".to_vec(), 1) } else { (argument.to_vec(), 0) })
    });
}

fn is_leftover(path: &str) -> bool {
    let name = file_name(path);
    name.contains(".corrupt-")
        || name.contains(".moved-")
        || name.ends_with(side_files::DRAFT)
        || is_hosts_draft(name)
}

/// Whether a name is that of the temporary file that the host writes when it replaces a file.
fn is_hosts_draft(name: &str) -> bool {
    name.starts_with(".hookhost-") && name.ends_with(".tmp")
}

/// All of the archiver's files, the hidden ones too.
fn stored_files() -> Vec<String> {
    let mut found = names_in_logs();
    found.retain(|name| !name.starts_with(skill_files::PREFIX));
    let mut folders = vec![MAIN.to_owned(), SUBAGENT.to_owned()];
    while let Some(folder) = folders.pop() {
        let listed = damage::tolerate(&folder, files::list_folder(&in_logs(&folder)).found());
        for entry in listed.flatten().unwrap_or_default() {
            let path = format!("{folder}/{}", entry.name);
            match entry.kind {
                FileKind::File => found.push(path),
                FileKind::Folder => folders.push(path),
                _ => {}
            }
        }
    }
    found
}

fn names_in_logs() -> Vec<String> {
    let listed = damage::tolerate("logs", files::list_folder(&in_logs("")).found());
    let entries = listed.flatten().into_iter().flatten();
    entries.filter(|entry| entry.kind == FileKind::File).map(|entry| entry.name).collect()
}

fn resanitize_file(path: &str) -> Result<u64> {
    if path.contains(".gz.") {
        return Err(
            "it was set aside, and cannot be redacted; delete it if it may hold a secret".into()
        );
    }
    let (mut redacted, mut found) = (Vec::new(), 0);
    archives::read(path, |batch| {
        let (lines, count) = redact(batch)?;
        found += count;
        redacted.extend(lines);
        Ok(())
    })?;
    if found > 0 {
        files::replace(&in_logs(path), &redacted).needed()?;
    }
    Ok(found)
}

/// Takes an invocation's JSON and its arguments as a JSON string. Returns the new string, and the
/// number of redactions.
type Change<'a> = &'a dyn Fn(&[u8], &[u8]) -> Result<(Vec<u8>, u64)>;

/// Rewrites the arguments in each of the tracker's files as raw text, so that even a corrupt file
/// is covered. Returns each file with its number of redactions.
fn change_skill_arguments(change: Change) -> Vec<(String, u64)> {
    let mut names = names_in_logs();
    names.retain(|name| {
        name.starts_with(skill_files::PREFIX) && name.contains(".json") && name != TALLY
    });
    let mut changed = Vec::new();
    if names.is_empty() || damage::tolerate(VIEWS_LOCK, lock(VIEWS_LOCK)).is_none() {
        return changed;
    }
    // The tally has arguments too, and offsets in the journal. It is rebuilt when next needed.
    for file in [TALLY, CURSOR] {
        damage::tolerate(file, files::remove(&in_logs(file)).found());
    }
    let arguments = Arguments::new(change);
    for name in names {
        let found = if name == JOURNAL { arguments.in_journal() } else { arguments.in_file(&name) };
        let found = damage::tolerate(&name, found).unwrap_or_default();
        changed.push((name, found));
    }
    files::unlock(&in_logs(VIEWS_LOCK));
    changed
}

fn lock(name: &str) -> Result<()> {
    files::lock(&in_logs(name), LOCK_TIMEOUT_MS).needed()
}

struct Arguments<'a> {
    /// Matches a JSON object, up to its first nested object.
    object: Regex,
    field: Regex,
    change: Change<'a>,
}

impl<'a> Arguments<'a> {
    fn new(change: Change<'a>) -> Self {
        let regex =
            |pattern: String| Regex::new(&format!("(?-u){pattern}")).expect("it is a constant");
        let object = regex(format!(r#"\{{(?:[^{{}}"]|{STRING})*"#));
        Self { object, field: regex(format!(r#"("context"\s*:\s*)({STRING})"#)), change }
    }

    fn in_text(&self, text: &[u8]) -> Result<(Vec<u8>, u64)> {
        let (mut found, mut trouble) = (0, Ok(()));
        let changed = self.object.replace_all(text, |object: &Captures| {
            let changed = self.field.replace(&object[0], |field: &Captures| {
                if &field[2] == b"\"\"" {
                    return field[0].to_vec();
                }
                match (self.change)(&object[0], &field[2]) {
                    Ok((new, count @ 1..)) => {
                        found += count;
                        return [&field[1], &new].concat();
                    }
                    Ok(_) => {}
                    Err(error) => trouble = Err(error),
                }
                field[0].to_vec()
            });
            changed.into_owned()
        });
        trouble.map(|()| (changed.into_owned(), found))
    }

    fn in_file(&self, name: &str) -> Result<u64> {
        let (text, found) =
            self.in_text(&views::read_bytes(&in_logs(name))?.unwrap_or_default())?;
        if found > 0 {
            files::replace(&in_logs(name), &text).needed()?;
        }
        Ok(found)
    }

    /// Hooks can append to the journal meanwhile, and wait only while its last lines are copied.
    fn in_journal(&self) -> Result<u64> {
        let (journal, draft) = (in_logs(JOURNAL), in_logs("skill-journal.draft"));
        let (mut offset, mut found) = (0, 0);
        files::replace(&draft, &[]).needed()?;
        let mut copy = |text: &[u8]| {
            let (text, count) = self.in_text(text)?;
            found += count;
            files::append(&draft, &text).needed()
        };
        loop {
            let batch = files::read_lines(&journal, offset, BATCH_BYTES).needed()?;
            if batch.next_offset == offset {
                break;
            }
            copy(&batch.data)?;
            offset = batch.next_offset;
        }
        files::sync(&draft).needed()?;
        lock(JOURNAL_LOCK)?;
        copy(&files::read_at(&journal, offset, u32::MAX).needed()?)?;
        let ended = match found {
            0 => files::remove(&draft),
            _ => files::sync(&draft).and_then(|()| files::rename(&draft, &journal)),
        };
        files::unlock(&in_logs(JOURNAL_LOCK));
        ended.needed().map(|()| found)
    }
}
