//! The `snapshots` import. It only records the request; `dispatch` takes the checkpoint.

use std::path::PathBuf;

use hookhost_base::limits::STORED_NAME_CHARS;
use hookhost_base::{lock, text};
use hookhost_event::Kind;
use hookhost_repo::Repository;

use crate::bindings::snapshots as wit;
use crate::state::State;

const NOT_GRANTED: &str = "the hook has no `keep` on a path that it named";
const TOO_MANY: &str = "that is more paths than one call can name";

impl wit::Host for State {
    fn keep(&mut self, paths: Vec<String>, announce: bool) -> Result<(), String> {
        if !self.hook.rights.takes_snapshots() {
            return Err(NOT_GRANTED.into());
        }
        let announce = announce && self.hook.may.contains(&Kind::Message);
        let may_keep = |path: &_| self.files.access.may_keep(path);
        let mut outcome = Ok(());
        let mut request = lock(&self.snapshot);
        let request = request.get_or_insert_default();
        for path in paths.iter().take_while(|_| !self.deadline.has_passed()) {
            match self.real_entry(path).ok().filter(|real| may_keep(real)) {
                Some(real) if request.add(real.clone(), announce) => {}
                Some(_) => outcome = Err(TOO_MANY.into()),
                None => outcome = Err(NOT_GRANTED.into()),
            }
        }
        outcome
    }

    fn keep_references(
        &mut self,
        folder: String,
        names: Vec<String>,
        _surviving: Vec<String>,
    ) -> Result<(), String> {
        let folder = self.real_path(&folder).map_err(|error| error.message)?;
        let repository = Repository::around(&folder, &self.sandbox.places.checkout_notes());
        let root =
            repository.map(|found| found.work_tree).filter(|root| self.files.access.may_keep(root));
        let root = root.ok_or("the folder is in no checkout that the hook may keep")?;
        match lock(&self.snapshot).get_or_insert_default().add_references(&root, &names) {
            true => Ok(()),
            false => Err(TOO_MANY.into()),
        }
    }

    fn would_fit(&mut self, paths: Vec<String>) -> wit::Fit {
        let Some(run) = self.run.as_ref().filter(|run| !run.snapshot_hooks.is_empty()) else {
            return wit::Fit::NotKept;
        };
        let may_keep = run.may_keep();
        let files: Option<Vec<PathBuf>> =
            paths.iter().map(|path| self.visible_entry(path)).collect();
        match files.filter(|files| files.iter().all(|file| may_keep(file))) {
            Some(files) if hookhost_timeline::would_fit(&files) => wit::Fit::Fits,
            Some(_) => wit::Fit::TooLarge,
            None => wit::Fit::NotKept,
        }
    }

    fn watch_until_stop(&mut self) {
        if self.hook.rights.takes_snapshots() {
            lock(&self.snapshot).get_or_insert_default().is_background = true;
        }
    }

    fn note_lasting(&mut self, words: String) {
        if self.hook.rights.takes_snapshots() {
            let words = text::clip(&words, STORED_NAME_CHARS);
            lock(&self.snapshot).get_or_insert_default().add_lasting(words);
        }
    }

    fn rely_on(&mut self, paths: Vec<String>) {
        if self.hook.may.contains(&Kind::Ask) {
            let files = paths.iter().filter_map(|path| self.visible_entry(path));
            lock(&self.snapshot).get_or_insert_default().rely_on(files);
        }
    }
}
