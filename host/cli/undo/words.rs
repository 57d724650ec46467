//! Steps and changes, in words for people.

use std::collections::BTreeSet;
use std::path::Path;

use hookhost_base::text::{clip, counted, one_line};
use hookhost_repo::Places;
use hookhost_timeline::{
    Change, Checkpoint, Entry, Event, Occasion, Part, Steps, in_words, part_of,
};

use super::context::UndoContext;

const LONGEST_TITLE: usize = 72;

/// The prompt or the command of each checkpoint. The agent may run `undo list` too, so they are
/// redacted again, by today's secrets and patterns.
pub fn redacted<'a>(
    checkpoints: impl IntoIterator<Item = &'a Checkpoint>,
    context: &UndoContext,
) -> Vec<String> {
    let raw = |checkpoint: &Checkpoint| Some(checkpoint.words().to_owned());
    let mut texts: Vec<Option<String>> = checkpoints.into_iter().map(raw).collect();
    if !texts.is_empty() {
        context.sandbox.redact_each(texts.iter_mut().collect());
    }
    texts
        .into_iter()
        .map(|text| text.unwrap_or_else(|| "(withheld, since it could not be sanitized)".into()))
        .collect()
}

/// One line for each of these checkpoints.
pub fn titles(steps: &Steps, ats: &[usize], context: &UndoContext) -> Vec<String> {
    let checkpoints = || ats.iter().map(|at| &steps.checkpoints()[*at]);
    checkpoints()
        .zip(redacted(checkpoints(), context))
        .map(|(checkpoint, words)| title(checkpoint, &words))
        .collect()
}

pub fn title(checkpoint: &Checkpoint, redacted: &str) -> String {
    let words =
        clip(&one_line(&redacted.split_whitespace().collect::<Vec<_>>().join(" ")), LONGEST_TITLE);
    match &checkpoint.event {
        Event::Prompt { .. } => format!("\"{words}\""),
        Event::Snapshot(snapshot) => match snapshot.occasion {
            Occasion::Prompt => "saved at a prompt".into(),
            Occasion::Event => format!("saved on {words}"),
            Occasion::Call | Occasion::Undo => format!("saved before `{words}`"),
        },
        _ => words,
    }
}

pub fn time(checkpoint: &Checkpoint) -> String {
    checkpoint.time.format("%F %R UTC").to_string()
}

pub fn name(path: &Path, places: &Places) -> String {
    in_words(path, &|path| places.show(path))
}

/// One line of a list of changes.
pub struct Line<'a> {
    /// For a line that stands for several changes, the first.
    pub change: &'a Change,
    pub name: String,
}

/// Folders that only hold listed files are left out, and a repository's parts are summed up.
pub fn lines<'a>(changes: &'a [Change], places: &Places) -> Vec<Line<'a>> {
    let parts = || changes.iter().map(|change| part_of(&change.path));
    let whole: BTreeSet<&Path> =
        parts().filter(|(part, _)| *part == Part::Repository).map(|(_, root)| root).collect();
    let (mut files, mut of_git, mut summed) = (Vec::new(), Vec::new(), BTreeSet::new());
    for (index, change) in changes.iter().enumerate() {
        let name = name(&change.path, places);
        match part_of(&change.path) {
            (Part::File, path) if change.entries().all(Entry::is_folder) => {
                let holds_more =
                    changes.get(index + 1).is_some_and(|next| next.path.starts_with(path));
                let changes_mode = change.entries().count() == 2;
                files.extend(
                    (!holds_more || changes_mode).then(|| Line { change, name: name + "/" }),
                );
            }
            (Part::File, _) => files.push(Line { change, name }),
            (Part::Repository, _) => of_git.push(Line { change, name }),
            (_, root) if whole.contains(root) => {}
            (Part::Staged(_), root) if summed.insert(root.join("index")) => {
                let count = parts()
                    .filter(|(part, other)| matches!(part, Part::Staged(_)) && *other == root)
                    .count();
                let name = if count == 1 {
                    name
                } else {
                    format!("the index, for {}", counted(count, "file"))
                };
                of_git.push(Line { change, name });
            }
            (Part::Staged(_), _) => {}
            (Part::GitFile(file), root) => {
                let top = root.join(".git").join(file.iter().next().unwrap_or_default());
                of_git.extend(
                    summed.insert(top.clone()).then(|| Line { change, name: places.show(&top) }),
                );
            }
            _ => of_git.push(Line { change, name: name + &commits(change) }),
        }
    }
    files.extend(of_git);
    files
}

/// A reference's values, as in `, 1a2b3c4 to 5d6e7f8`.
fn commits(change: &Change) -> String {
    let short = |entry: &Entry| match entry.text().unwrap_or_default() {
        text if text.ends_with('\n') => text.lines().count().to_string(),
        text => {
            text.strip_prefix("ref: refs/heads/").map_or_else(|| format!("{text:.7}"), one_line)
        }
    };
    let is_stash =
        change.entries().any(|entry| entry.text().is_some_and(|text| text.ends_with('\n')));
    match [&change.old, &change.new]
        .map(|side| side.as_ref().map(short).or(is_stash.then(|| "0".into())))
    {
        [Some(old), Some(new)] => format!(", from {old} to {new}"),
        [Some(only), None] | [None, Some(only)] => format!(", at {only}"),
        [None, None] => String::new(),
    }
}

impl Line<'_> {
    /// The word for a change that makes, removes or alters what the line names.
    pub fn verb(&self, [makes, removes, alters]: [&'static str; 3]) -> &'static str {
        let is_partial = match part_of(&self.change.path).0 {
            Part::Reference(name) => name == "refs/stash",
            part => matches!(part, Part::Staged(_)),
        };
        match (&self.change.old, &self.change.new) {
            (None, _) if !is_partial => makes,
            (_, None) if !is_partial => removes,
            _ => alters,
        }
    }
}
