//! The stores that a report covers: this project's, or under `--all` every project's.

use hookhost_sdk::Result;
use hookhost_transcript::projects::{self, Project};

use crate::entry::Entry;
use crate::index;
use crate::store::Store;

pub struct Stores(Vec<(Project, Store)>);

impl Stores {
    pub fn open() -> Result<Self> {
        let stores = projects::all().into_iter().map(|project| Ok((project, Store::open()?)));
        stores.collect::<Result<_>>().map(Self)
    }

    /// The entries of all stores, oldest first.
    pub fn entries(&self) -> Vec<Entry> {
        let mut all = Vec::new();
        for (number, (project, store)) in self.0.iter().enumerate() {
            project.enter();
            all.extend(index::for_report(store).into_iter().map(|entry| Entry {
                project: project.name.clone(),
                store: number,
                ..entry
            }));
        }
        all.sort_by(Entry::by_age);
        all
    }

    /// Makes the entry's store the current one, against which later paths are resolved.
    pub fn enter(&self, entry: &Entry) -> &Store {
        let (project, store) = &self.0[entry.store];
        project.enter();
        store
    }

    /// The projects, in the order of [`Entry::store`].
    pub fn projects(&self) -> impl Iterator<Item = &Project> {
        self.0.iter().map(|(project, _)| project)
    }

    pub fn are_several(&self) -> bool {
        self.0.iter().any(|(project, _)| project.name.is_some())
    }
}
