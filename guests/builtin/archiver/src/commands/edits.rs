//! A tool call's changes to files, as unified diffs.

use hookhost_transcript::{Json, Record};
use serde::Serialize;
use similar::TextDiff;

/// The time for a diff grows with the product of the two lengths.
const MOST_LINES_COMPARED: usize = 4_000;

#[derive(Serialize)]
pub struct Edit {
    pub path: String,
    pub diff: String,
}

impl Edit {
    /// How many lines it adds, and how many it removes.
    pub fn counts(&self) -> (usize, usize) {
        let count = |sign: char| self.diff.lines().filter(|line| line.starts_with(sign)).count();
        (count('+'), count('-'))
    }
}

/// The edits that the client recorded with the result of a file tool or a shell command.
pub fn recorded_in(record: &Record) -> Vec<Edit> {
    let details = record.tool_details();
    let through_shell =
        details.get("bashEditDiff").fields().get("files").items().into_iter().map(Json::fields);
    let files = through_shell.map(|file| (file.text("filePath"), file.get("hunks")));
    let edit = |(path, hunks): (Option<std::borrow::Cow<str>>, Json)| {
        let diff: String = hunks.items().into_iter().map(hunk).collect();
        Some(Edit { path: path?.into(), diff }).filter(|edit| !edit.diff.is_empty())
    };
    files
        .chain([(details.text("filePath"), details.get("structuredPatch"))])
        .filter_map(edit)
        .collect()
}

fn hunk(hunk: Json) -> String {
    let hunk = hunk.fields();
    let [old, old_count, new, new_count] =
        ["oldStart", "oldLines", "newStart", "newLines"].map(|key| hunk.get(key).count());
    let texts = hunk.get("lines").items().into_iter().filter_map(Json::text);
    let lines = texts.map(|line| format!("{line}\n"));
    format!("@@ -{old},{old_count} +{new},{new_count} @@\n{}", lines.collect::<String>())
}

/// The edits that a call's input requests, under any client's field names.
pub fn asked_for(input: Json) -> Vec<Edit> {
    if let Some(patch) = input.strings().iter().find(|text| text.starts_with("*** Begin Patch")) {
        return of_patch(patch);
    }
    let fields = input.fields();
    let Some(path) = ["file_path", "filePath", "path"].iter().find_map(|key| fields.text(key))
    else {
        return Vec::new();
    };
    let edit = |change: Json| {
        let change = change.fields();
        let text = |keys: &[&str]| keys.iter().find_map(|key| change.text(key));
        let new = text(&["new_string", "newString", "new_str", "content", "file_text"])?;
        let old = text(&["old_string", "oldString", "old_str"]).unwrap_or_default();
        Some(Edit { path: path.to_string(), diff: compare(&old, &new) })
    };
    fields.get("edits").items().into_iter().chain([input]).filter_map(edit).collect()
}

fn compare(old: &str, new: &str) -> String {
    if old.is_empty() || old.lines().count() + new.lines().count() > MOST_LINES_COMPARED {
        let signed = |sign: char, text: &str| {
            text.lines().map(|line| format!("{sign}{line}\n")).collect::<String>()
        };
        return signed('-', old) + &signed('+', new);
    }
    let diff = TextDiff::from_lines(old, new);
    diff.iter_all_changes()
        .map(|change| format!("{}{}\n", change.tag(), change.value().trim_end_matches('\n')))
        .collect()
}

fn of_patch(patch: &str) -> Vec<Edit> {
    let mut edits = Vec::<Edit>::new();
    for line in patch.lines() {
        match (
            line.strip_prefix("*** ").map(|header| header.split_once(" File: ")),
            edits.last_mut(),
        ) {
            (Some(Some((_, path))), _) => {
                edits.push(Edit { path: path.into(), diff: String::new() })
            }
            (None, Some(edit)) => edit.diff += &format!("{line}\n"),
            _ => {}
        }
    }
    edits
}
