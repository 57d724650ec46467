//! What is known of an argument, and of what a command prints.

use crate::places::{Folder, Tree};
use crate::require;

#[derive(Clone, PartialEq)]
pub enum Value {
    /// Exactly one word.
    Text(String),
    /// Any number of words, each of which is one of these paths. None looks like an option.
    Paths(Vec<String>),
    /// Any words at all.
    Opaque,
}

impl Value {
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    /// Each word that it can be.
    pub fn possibilities(&self) -> Option<&[String]> {
        match self {
            Self::Text(text) => Some(std::slice::from_ref(text)),
            Self::Paths(paths) => Some(paths),
            Self::Opaque => None,
        }
    }
}

#[derive(Clone)]
pub enum Stream {
    Line(String),
    /// A path on each line, or before each NUL.
    Listing {
        of: Listing,
        ends_with_nul: bool,
    },
    Opaque,
    /// The input of a `while read` loop, which nothing in its body may take a part of.
    Reserved,
}

/// At least the paths that a command would print. A tree is walked only if they are put to use.
#[derive(Clone)]
pub enum Listing {
    Known(Vec<String>),
    Beneath { cwd: String, trees: Vec<Tree> },
}

impl Stream {
    pub fn lines_of(of: Listing) -> Self {
        Self::Listing { of, ends_with_nul: false }
    }

    /// The paths in it, if no way of splitting it can make other words of them.
    pub fn paths(&self, with_nul: bool, folder: &Folder) -> Option<Vec<String>> {
        let Self::Listing { of, ends_with_nul } = self else { return None };
        require(*ends_with_nul == with_nul)?;
        let paths = match of {
            Listing::Known(paths) => paths.clone(),
            Listing::Beneath { cwd, trees } => {
                let start = Folder { path: cwd.clone(), ..*folder };
                trees.iter().map(|tree| start.walk(tree)).collect::<Option<Vec<_>>>()?.concat()
            }
        };
        paths.iter().all(|path| is_plain(path)).then_some(paths)
    }
}

/// Whether a text stays one and the same word when it is split, expanded or given to `xargs`.
pub fn is_plain(text: &str) -> bool {
    !text.is_empty()
        && !text.starts_with(['-', '+'])
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "_-./+@,:=%".contains(c))
}
