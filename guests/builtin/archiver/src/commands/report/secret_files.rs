//! The sanitizer knows only the values that a file of secrets has today, and diffs have earlier ones.

use std::collections::BTreeSet;

use hookhost_sdk::{Result, timeline};
use hookhost_secrets::file_names::{self, FileClass};
use hookhost_secrets::sources::Index;
use hookhost_transcript::projects;

/// Such a file's own diff is never shown.
pub fn is_for_secrets(path: &str) -> bool {
    let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
    file_names::classify(name, folder.rsplit('/').next().unwrap_or_default()).is_some()
        || file_names::class_of(path).is_some_and(|class| class != FileClass::Config)
}

/// Has the host mask the earlier values of the files that the calls changed, and of those that the
/// sanitizer knows of, which the user may have changed.
pub fn mask_earlier_values(turns: &[timeline::Turn]) -> Result<()> {
    let changed = turns.iter().flat_map(|turn| &turn.steps).flat_map(|step| &step.files).cloned();
    let known = Index::read_in(&projects::current_state()).files;
    let paths: BTreeSet<String> = changed.chain(known).filter(|it| is_for_secrets(it)).collect();
    Ok(timeline::mask_earlier_values(&Vec::from_iter(paths))?)
}
