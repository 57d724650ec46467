//! What one git command is looked up with.

use hookhost_shell::Path;

use super::earlier::Earlier;
use super::held;
use crate::scanner::Scanner;
use crate::work::{Importance, Kind, Loss};

pub struct Lookup<'a, 'b> {
    /// Where the command runs.
    pub folder: Path,
    pub root: Path,
    pub earlier: &'a mut Earlier,
    pub scanner: &'a mut Scanner<'b>,
    pub loss: &'a mut Loss,
}

impl Lookup<'_, '_> {
    /// Moves the scan's results into the loss.
    /// `spares_index` is true for a command that leaves staged content in the index.
    pub fn collect(&mut self, spares_index: bool) {
        let (found, earlier) = (self.scanner.finish(), &self.earlier);
        for mut work in found.files.into_values() {
            let is_saved = match work.kind {
                Kind::Changed => {
                    earlier.has_saved_changes || (spares_index && earlier.has_added_changes)
                }
                Kind::Untracked => {
                    earlier.has_saved_untracked || (spares_index && earlier.has_added_untracked)
                }
                Kind::Ignored => earlier.has_saved_ignored,
                _ => false,
            };
            if is_saved && work.importance != Importance::Expendable {
                work.importance = Importance::Replaceable;
            }
            self.loss.files.push(work);
        }
        self.loss.is_unsure |= found.is_unsure;
        self.loss.checkouts.extend(found.checkouts);
    }

    /// Collects, and discounts the new files that git holds a second time. `revision` is where git
    /// takes their new content from.
    pub fn collect_unheld(&mut self, spares_index: bool, revision: Option<&str>) {
        let (first, trusts_stashes) = (self.loss.files.len(), !self.earlier.has_shifted_stashes);
        self.collect(spares_index);
        held::discount(&self.root, &mut self.loss.files[first..], revision, trusts_stashes);
    }

    /// Looks at a checkout as if no earlier command on the line had saved any of its files.
    pub fn afresh<T>(&mut self, root: &Path, look: impl FnOnce(&mut Lookup) -> T) -> T {
        let (folder, earlier) = (root.clone(), &mut Earlier::default());
        look(&mut Lookup {
            root: folder.clone(),
            folder,
            earlier,
            scanner: self.scanner,
            loss: self.loss,
        })
    }
}
