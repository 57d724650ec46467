//! The files and symlinks that the line creates, for later commands that read or run them.

use std::collections::{BTreeMap, BTreeSet};

use crate::budget::MOST_ROUNDS;
use crate::{Action, Path, Value};

/// Every key is an absolute, normalised path.
#[derive(Clone, Default, PartialEq)]
pub struct Written {
    pub files: BTreeMap<Path, Value>,
    /// The files that also keep their content from the disk.
    pub partly: BTreeSet<Path>,
    /// The target of each symlink.
    pub links: BTreeMap<Path, Path>,
}

impl Written {
    /// Whether the line has replaced all of the file's content on disk.
    pub fn is_replaced(&self, file: &Path) -> bool {
        self.files.contains_key(file) && !self.partly.contains(file)
    }

    /// The text that the line has written to a file.
    pub fn text(&self, file: &Path) -> Value {
        self.files.get(file).cloned().unwrap_or_else(Value::unknown)
    }

    /// A file's whole content, with a gap for any content kept from the disk.
    pub fn content(&self, file: &Path) -> Value {
        match self.partly.contains(file) {
            true => Value::unknown() + "\n" + self.text(file),
            false => self.text(file),
        }
    }

    pub fn through_links(&self, path: Path, action: Action) -> Path {
        let plain = if self.links.is_empty() { return path } else { path.normalized() };
        let spares_link = matches!(action, Action::Delete | Action::Move) && !path.ends_with('/');
        let follow = |(link, target): (&Path, &Path)| match plain.beneath(link)? {
            "" => (!spares_link).then(|| target.clone()),
            rest => Some(Path::new(Value::from(target) + "/" + plain.part(rest))),
        };
        self.links.iter().take(MOST_ROUNDS).find_map(follow).unwrap_or(path)
    }
}
