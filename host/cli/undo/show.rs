//! `hookhost undo show`

use std::{fs, io};

use bytesize::ByteSize;
use hookhost_base::disk;
use hookhost_base::limits::MIB;
use hookhost_base::text::one_line;
use hookhost_timeline::{Change, Contents, Entry, Event, Part, Steps, part_of};

use super::context::UndoContext;
use super::select::Selection;
use super::{apply, words};
use crate::{output, pager};

pub fn run(selection: &Selection, context: &UndoContext) -> anyhow::Result<()> {
    let found = selection.find(context)?;
    let steps = Steps::of(&found.worktree)?;
    let Some(choice) = selection.choose(&found, &steps, false, context)? else { return Ok(()) };
    let (changes, contents) = (choice.changes(), Contents::of(&found.worktree, &choice));
    // A snapshot does not say what became of its files, so they are compared with the disk.
    let is_snapshot =
        choice.steps.iter().any(|at| matches!(steps.checkpoints()[*at].event, Event::Snapshot(_)));
    let mut text = apply::heading(&steps, &choice, context);
    for line in words::lines(&changes, context.places) {
        let verb = if is_snapshot { "saved" } else { line.verb(["added", "deleted", "changed"]) };
        text += &format!("\n{}\n", output::bold(format!("{verb} {}", line.name)));
        if part_of(&line.change.path).0 == Part::File {
            text += &details(line.change, &line.name, is_snapshot, &contents)
                .unwrap_or_else(|error| format!("{error}\n"));
        }
    }
    pager::show(&text);
    Ok(())
}

fn details(
    Change { path, old, new }: &Change,
    name: &str,
    is_snapshot: bool,
    contents: &Contents,
) -> io::Result<String> {
    let mut lines = String::new();
    let [before, after] = [old, new].map(|side| side.as_ref().map_or("nothing".into(), summary));
    if let (
        Some(Entry::File { mode, .. } | Entry::Folder { mode, .. }),
        Some(Entry::File { mode: now, .. } | Entry::Folder { mode: now, .. }),
    ) = (old, new)
        && mode != now
    {
        lines += &format!("mode {mode:o} to {now:o}\n");
    }
    let text = |side: &Option<Entry>| {
        side.as_ref().map_or(Ok(Some(String::new())), |entry| contents.text(path, entry))
    };
    let on_disk = || {
        fs::symlink_metadata(path)
            .ok()
            .filter(|found| found.is_file())
            .map(|_| disk::read_text(path, 4 * MIB).ok())
    };
    let new_text = if is_snapshot { on_disk().unwrap_or(Some(String::new())) } else { text(new)? };
    match text(old)?.zip(new_text) {
        Some((old, new)) => lines += &output::diff_text(name, &old, &new),
        None if old.iter().chain(new).all(Entry::is_folder) => {}
        None => lines += &format!("from {before} to {after}\n"),
    }
    Ok(lines)
}

fn summary(entry: &Entry) -> String {
    match entry {
        Entry::File { size, .. } => format!("a file of {}", ByteSize(*size)),
        Entry::Symlink { target } => format!("a symlink to {}", one_line(&target.to_string())),
        Entry::Unsaved { why, .. } => format!("a file with no copy ({})", why.in_words()),
        _ => "a folder".into(),
    }
}
