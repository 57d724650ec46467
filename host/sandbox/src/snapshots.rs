//! The `snapshots` import. It only notes what is wanted; `dispatch` takes the snapshot.

use std::collections::HashSet;
use std::path::PathBuf;

use hookhost_base::limits::{SNAPSHOT_FILES, SNAPSHOT_REPOSITORIES};
use hookhost_event::Kind;
use hookhost_policy::grants::Variables;
use hookhost_repo::Repository;
use hookhost_store::snapshots::{self, WantedReferences};

use crate::access::Access;
use crate::bindings::snapshots as wit;
use crate::state::State;

const NOT_GRANTED: &str = "the hook has no `keep` on a path that it named";

impl State {
    fn visible_entries(&self, paths: &[String]) -> Option<Vec<PathBuf>> {
        paths.iter().map(|path| self.visible_entry(path)).collect()
    }
}

impl wit::Host for State {
    fn keep(&mut self, paths: Vec<String>, announce: bool) -> Result<(), String> {
        if !self.hook.rights.takes_snapshots() {
            return Err(NOT_GRANTED.into());
        }
        let announce = announce && self.hook.may.contains(&Kind::Message);
        let may_keep = |path: &_| self.files.access.may_keep(path);
        let mut outcome = Ok(());
        let mut request = self.context.snapshot();
        let request = request.get_or_insert_default();
        for path in paths.iter().take_while(|_| !self.deadline.has_passed()) {
            match self.real_entry(path).ok().filter(|real| may_keep(real)) {
                Some(real) => request.add(real, announce, &may_keep),
                None => outcome = Err(NOT_GRANTED.into()),
            }
        }
        outcome
    }

    fn keep_references(
        &mut self,
        folder: String,
        names: Vec<String>,
        surviving: Vec<String>,
    ) -> Result<(), String> {
        let folder = self.real_path(&folder).map_err(|error| error.message)?;
        let repository = Repository::around(&folder, &self.context.places.checkout_notes());
        let root =
            repository.map(|found| found.work_tree).filter(|root| self.files.access.may_keep(root));
        let root = root.ok_or("the folder is in no checkout that the hook may keep")?;
        let mut request = self.context.snapshot();
        let wanted = &mut request.get_or_insert_default().references;
        // A later step of a line names what the earlier ones dropped too.
        let named: HashSet<&String> = names.iter().collect();
        wanted.retain(|earlier| {
            earlier.root != root || !earlier.names.iter().all(|name| named.contains(name))
        });
        if wanted.len() >= SNAPSHOT_REPOSITORIES || names.len() + surviving.len() > SNAPSHOT_FILES {
            return Err("that is more references than one snapshot takes".into());
        }
        wanted.push(WantedReferences { root, names, surviving });
        Ok(())
    }

    fn would_fit(&mut self, paths: Vec<String>) -> wit::Fit {
        let keepers = self.context.keepers.get().into_iter().flatten();
        let keepers: Vec<Access> = keepers
            .map(|hook| {
                Access::new(
                    hook,
                    &Variables::new(&self.context.places, &hook.folder, Some(Vec::new())),
                )
            })
            .collect();
        let is_kept = |file: &PathBuf| keepers.iter().any(|access| access.may_keep(file));
        match self
            .visible_entries(&paths)
            .filter(|files| !keepers.is_empty() && files.iter().all(is_kept))
        {
            Some(files) if snapshots::would_fit(&files) => wit::Fit::Fits,
            Some(_) => wit::Fit::TooLarge,
            None => wit::Fit::NotKept,
        }
    }

    fn rely_on(&mut self, paths: Vec<String>) {
        if self.hook.may.contains(&Kind::Ask) {
            let files = paths.iter().filter_map(|path| self.visible_entry(path));
            let mut request = self.context.snapshot();
            let relied_on = &mut request.get_or_insert_default().relied_on;
            // One more than a snapshot holds is enough to make the call ask.
            let room = (SNAPSHOT_FILES + 1).saturating_sub(relied_on.len());
            relied_on.extend(files.take(room));
        }
    }
}
