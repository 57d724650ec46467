//! The files that a session has changed.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

/// A set, kept as a sorted list. It can hold thousands of paths with a common prefix, and every
/// event loads and clones it. A list does both without comparing paths.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Paths(Rc<Vec<String>>);

impl Paths {
    /// Returns whether the path is new.
    pub fn insert(&mut self, path: &str) -> bool {
        let Err(index) = self.find(path) else { return false };
        Rc::make_mut(&mut self.0).insert(index, path.into());
        true
    }

    pub fn remove(&mut self, path: &str) {
        if let Ok(index) = self.find(path) {
            Rc::make_mut(&mut self.0).remove(index);
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &String> {
        self.0.iter()
    }

    fn find(&self, path: &str) -> Result<usize, usize> {
        self.0.binary_search_by(|known| known.as_str().cmp(path))
    }
}
