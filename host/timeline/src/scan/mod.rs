//! Turns what is on disk into a tree.

mod left_out;
mod node;
mod read;
mod repository;
mod walk;

use std::io;
use std::path::{Path, PathBuf};
use std::time::Instant;

use hookhost_base::limits::SLOW_SCAN_TIME;
use hookhost_base::platform::Stat;

use self::node::Node;
pub use self::node::{Limits, NO_FILES, Scan};
pub use self::walk::DRAFT;
use self::walk::Place;
use crate::id::Id;
use crate::tree::{Entry, Stamp, Tree, name_of};
use crate::trees::Moment;

impl Scan<'_> {
    /// The whole checkout, and whether the walk was slow. A checkout that is gone is empty.
    pub fn checkout(&self, earlier: Option<Id>) -> io::Result<(Id, bool)> {
        let (root, began) = (self.trees.root, Instant::now());
        let node = match Stat::of(root) {
            Ok(stat) => self.visit(root, stat, root_entry(earlier), &Place::default())?,
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            Err(error) => return Err(error),
        };
        let is_slow = began.elapsed() > SLOW_SCAN_TIME && earlier.is_some();
        Ok((self.finish(node)?, is_slow))
    }

    /// The earlier tree of the checkout, with these of its paths brought up to date.
    pub fn part(&self, earlier: Id, paths: &[&Path]) -> io::Result<Id> {
        let root = self.trees.root;
        let wanted: Vec<&Path> =
            paths.iter().filter_map(|path| path.strip_prefix(root).ok()).collect();
        if wanted.is_empty() {
            return Ok(earlier);
        }
        self.finish(self.visit_some(root, root_entry(Some(earlier)), &wanted, 0)?)
    }

    /// A listing of these paths, none of which lies beneath another.
    pub fn listing(&self, earlier: Option<Id>, paths: &[PathBuf]) -> io::Result<Id> {
        let (root, mut children) = (self.trees.root, Vec::new());
        for path in paths {
            let Ok(stat) = Stat::of(path) else { continue };
            let earlier = self.trees.get(Moment { checkout: None, outside: earlier }, path);
            let name = name_of(path.strip_prefix(root).unwrap_or(path));
            children.extend(
                self.visit(path, stat, earlier, &Place::default())?.map(|node| (name, node)),
            );
        }
        self.finish(Some(Node::Folder { path: root.into(), mode: 0, stamp: Stamp::NONE, children }))
    }

    fn finish(&self, node: Option<Node>) -> io::Result<Id> {
        let Some(mut node) = node else { return self.trees.objects.put_value(&Tree::new()) };
        self.read_files(&mut node)?;
        match self.store(node)? {
            Entry::Folder { tree, .. } => Ok(tree),
            other => {
                let why =
                    other.why_missing().map_or("it is no folder".into(), |why| why.in_words());
                Err(io::Error::other(format!("{}: {why}", self.trees.root.display())))
            }
        }
    }
}

fn root_entry(tree: Option<Id>) -> Option<Entry> {
    tree.map(|tree| Entry::folder(tree, Stamp::NONE))
}
