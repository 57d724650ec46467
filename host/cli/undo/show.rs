//! Shows a snapshot, and the changes that restoring it would make.

use std::path::Path;
use std::{fs, io};

use hookhost_base::disk;
use hookhost_base::limits::MIB;
use hookhost_base::text::one_line;
use hookhost_repo::Places;
use hookhost_store::snapshots::{Content, Difference, Plan, SavedFile, Snapshot, Store, Trigger};

use crate::output;
use crate::print::println;

/// Larger files are only named.
const LARGEST_DIFF: u64 = MIB;
/// How many of the files that a snapshot lacks are named.
const MOST_LEFT_OUT: usize = 10;

pub fn trigger(snapshot: &Snapshot) -> String {
    match snapshot.trigger {
        Trigger::Prompt => "at a prompt".into(),
        Trigger::Call | Trigger::Undo => format!("before `{}`", one_line(&snapshot.before)),
        Trigger::Event => format!("on {}", one_line(&snapshot.before)),
    }
}

/// Names the snapshot, and the files that it cannot restore.
pub fn heading(plan: &Plan, places: &Places) {
    let snapshot = &plan.snapshot;
    let time = snapshot.time.naive_utc().format("%F %T");
    println!("Snapshot {}, taken {time} UTC {}", output::bold(&snapshot.id), trigger(snapshot));
    for file in snapshot.left_out.iter().take(MOST_LEFT_OUT) {
        output::warn(format!("it lacks {}: {}", places.show(&file.path), one_line(&file.why)));
    }
    if snapshot.left_out.len() > MOST_LEFT_OUT {
        output::warn("it lacks more; `hookhost undo list --format json` names them");
    }
    for (path, why) in &plan.blocked {
        output::warn(format!("{} cannot be restored: {}", places.show(path), one_line(why)));
    }
    if plan.is_empty() {
        println!("Nothing differs from it. `hookhost undo list` shows earlier snapshots.");
    }
}

pub fn references(plan: &Plan) {
    for reference in plan.repositories.iter().flat_map(|saved| &saved.references) {
        let what = match reference.name.strip_prefix("refs/heads/") {
            Some(branch) => format!("branch {branch}"),
            None if reference.is_stash() => format!("stash \"{}\"", reference.message),
            None => reference.name.clone(),
        };
        println!("  bring back  {}, at {:.7}", one_line(&what), reference.commit);
    }
}

/// Shows the diff from the current files to the snapshot.
pub fn differences(plan: &Plan, store: &Store, places: &Places) {
    for (file, difference) in &plan.files {
        let name = places.show(&file.path);
        match (&file.content, difference) {
            (Content::Symlink { target }, _) => {
                println!("{name}: a symlink to {}", one_line(&target.to_string_lossy()))
            }
            (Content::File { mode, .. }, Difference::Mode) => println!("{name}: mode {mode:o}"),
            (Content::File { sha256, size, .. }, _) => match both_texts(file, sha256, store) {
                Ok(Some((now, saved))) if now != saved => output::diff(&name, &now, &saved),
                Ok(_) => println!("{name}: {}, not shown as text", bytesize::ByteSize(*size)),
                Err(error) => output::warn(format!("{name}: {error}")),
            },
        }
    }
    references(plan);
}

fn both_texts(
    file: &SavedFile,
    sha256: &str,
    store: &Store,
) -> io::Result<Option<(String, String)>> {
    let text = |path: &Path| {
        String::from_utf8(disk::read(path, LARGEST_DIFF).ok()?)
            .ok()
            .filter(|text| !text.contains('\0'))
    };
    let is_a_file = fs::symlink_metadata(&file.path).is_ok_and(|found| found.is_file());
    let now = if is_a_file { text(&file.path) } else { Some(String::new()) };
    Ok(now.zip(text(&store.verified_object(sha256)?)))
}
