//! Abstract values for arguments and for the output of commands.

use hookhost_shell::Path;

use crate::places::{Folder, Tree};
use crate::proof::require;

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

    /// The possible words, or `None` if they are unknown.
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
    /// Paths, terminated by newlines or by NULs.
    Listing {
        of: Listing,
        ends_with_nul: bool,
    },
    Opaque,
    /// An input that commands must not consume, such as that of a `while read` loop.
    Reserved,
}

/// A superset of the paths that a command would print. Trees are walked only on demand.
#[derive(Clone)]
pub enum Listing {
    Known(Vec<String>),
    Beneath { cwd: Path, trees: Vec<Tree> },
}

impl Stream {
    pub fn lines_of(of: Listing) -> Self {
        Self::Listing { of, ends_with_nul: false }
    }

    /// The listed paths, provided that word splitting and expansion cannot change them.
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

/// Puts `items` in the place of each word that is the placeholder.
pub fn with_placeholder(words: &[Value], placeholder: &str, items: &Value) -> Option<Vec<Value>> {
    let replace = |word: &Value| match word.text()? {
        text if text == placeholder => Some(items.clone()),
        text => (!text.contains(placeholder)).then(|| word.clone()),
    };
    words.iter().map(replace).collect()
}

/// The output of a filter. A listing survives only if the filter passes on whole lines.
pub fn filtered(input: &Stream, passes_lines: bool) -> Stream {
    match input {
        Stream::Listing { ends_with_nul: false, .. } if passes_lines => input.clone(),
        _ => Stream::Opaque,
    }
}
