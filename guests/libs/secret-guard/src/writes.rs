//! Text that a call spells out and writes to a file: a secret, or a marker in a secret's place.

use std::collections::{BTreeSet, HashSet};

use hookhost_guard_core::Finding;
use hookhost_secrets::markers_in;
use hookhost_shell::{Access, Action, Invocation, Machine, OldContent, Path, is_one_of};
use serde_json::Value;

use crate::inspector::{Guesses, Inspector, new_names, text_of};
use crate::rules::{MARKER, WRITE, finding};

/// At most this many of the files that a call writes are checked.
const MOST_FILES: usize = 256;
const INTERPRETERS: &[&str] = &["python", "node", "ruby", "perl"];

struct Write {
    /// The file's whole new text. For a command such as `sed -i`, the command's words stand in.
    new: String,
    /// The text that an edit replaces.
    replaced: String,
    keeps_the_rest: bool,
}

pub fn findings(input: &Value, inspector: &Inspector) -> Vec<Finding> {
    let (analysis, workspace) = (inspector.leaks.analysis, inspector.leaks.workspace);
    let is_local_write = |it: &&Access| {
        it.action == Action::Write && it.machine == Machine::Local && !it.makes_folder
    };
    let (mut findings, mut seen) = (Vec::new(), BTreeSet::new());
    for access in analysis.accesses.iter().filter(is_local_write).take(MOST_FILES) {
        let path = workspace.locate(access).path();
        let write = of_file_tool(input, &path).unwrap_or_else(|| of_command(access, inspector));
        if seen.insert((path.clone(), write.new.len(), write.keeps_the_rest)) {
            let found = loses_a_secret(&write, &path, inspector)
                .or_else(|| adds_a_secret(&write, &path, inspector));
            findings.extend(found.map(|finding| Finding { step: access.step, ..finding }));
        }
    }
    findings
}

fn of_file_tool(input: &Value, path: &Path) -> Option<Write> {
    if let Some(whole) = input["content"].as_str().or(input["new_source"].as_str()) {
        return Some(Write {
            new: whole.into(),
            replaced: String::new(),
            keeps_the_rest: input.get("new_source").is_some(),
        });
    }
    let edits = input["edits"].as_array().into_iter().flatten().chain([input]);
    let text = |edit: &Value, keys: [&str; 2]| {
        keys.iter().find_map(|key| edit[key].as_str()).map(String::from)
    };
    let edits = edits.filter_map(|it| {
        Some((
            text(it, ["old_string", "oldText"]).unwrap_or_default(),
            text(it, ["new_string", "newText"])?,
        ))
    });
    let mut edits = edits.peekable();
    edits.peek()?;
    // An edit can replace just a value, which only the name beside it shows to be a secret.
    let mut write = Write { new: text_of(path), replaced: String::new(), keeps_the_rest: false };
    for (old, new) in edits {
        write.new = if !old.is_empty() && write.new.contains(&old) {
            write.new.replace(&old, &new)
        } else {
            write.new + "\n" + &new
        };
        write.replaced += &old;
    }
    Some(write)
}

fn of_command(access: &Access, inspector: &Inspector) -> Write {
    let analysis = inspector.leaks.analysis;
    let content = analysis.written.get(&access.path.normalized()).map(ToString::to_string);
    // The text that `sed -i` or a one-liner writes is somewhere in its arguments.
    let is_its_editor = |call: &&Invocation| {
        access.step.within == Some(call.step.order)
            && (access.old_content == OldContent::Edited
                || is_one_of(call.unversioned_program(), INTERPRETERS))
    };
    let words = analysis.invocations.iter().find(is_its_editor).map(words_of);
    let new = content.iter().cloned().chain(words).collect::<Vec<_>>().join("\n");
    Write { new, replaced: String::new(), keeps_the_rest: access.old_content == OldContent::Stays }
}

/// A call's arguments and input, each on a line of its own.
pub fn words_of(call: &Invocation) -> String {
    let words = call.arguments.iter().chain([&call.stdin]).map(ToString::to_string);
    words.collect::<Vec<_>>().join("\n")
}

fn adds_a_secret(write: &Write, path: &Path, inspector: &Inspector) -> Option<Finding> {
    let found = Some(inspector.secrets_in_file(path, &write.new, Guesses::ByPlace))
        .filter(|it| !it.is_empty())?;
    let names = new_names(found, &write.new, &(text_of(path) + "\n" + &write.replaced));
    finding(&WRITE, names, &format!("into {}", inspector.show(path)), path)
        .filter(|_| !inspector.stays_private(path))
}

/// The model sees only the marker, so writing back the text that it saw would lose the real value.
fn loses_a_secret(write: &Write, path: &Path, inspector: &Inspector) -> Option<Finding> {
    let markers =
        Some(markers_in(&write.new).count()).filter(|count| *count > 0 && !write.keeps_the_rest)?;
    let old = Some(text_of(path)).filter(|old| markers > markers_in(old).count())?;
    let mut names =
        new_names(inspector.secrets_in_file(path, &old, Guesses::ByPlace), &old, &write.new);
    // Another hook may have masked what is no secret here. Its marker then stands in a line that goes.
    let kept: HashSet<&str> = write.new.lines().collect();
    let lost = Vec::from_iter(
        old.lines().filter(|line| !kept.contains(line) && markers_in(line).next().is_none()),
    );
    let stands_in = |line: &str| {
        let Some((first, last)) = markers_in(line).next().zip(markers_in(line).last()) else {
            return false;
        };
        let (start, end) = (&line[..first.start], &line[last.end..]);
        !start.trim().is_empty()
            && lost.iter().any(|old| {
                old.len() > start.len() + end.len() && old.starts_with(start) && old.ends_with(end)
            })
    };
    if names.is_empty() && write.new.lines().any(stands_in) {
        names.push("a value".into());
    }
    finding(&MARKER, names, &format!("in {}", inspector.show(path)), path)
}
