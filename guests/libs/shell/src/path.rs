//! A path as a command names it. Its components may be globs, or have gaps.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt;
use std::ops::Deref;

use crate::globs;
use crate::value::Value;

/// The rules by which a file system reads a path. The default is that of Linux.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Volume {
    pub ignores_case: bool,
    /// An absolute path may start with a drive, as in `C:/Users`.
    pub has_drives: bool,
}

/// Components are separated by `/` on every volume. A path keeps its spelling, and is compared by
/// its volume's rules.
#[derive(Clone, Debug, Default)]
pub struct Path {
    value: Value,
    volume: Volume,
}

impl Path {
    pub fn new(value: impl Into<Value>) -> Self {
        Self { value: value.into(), volume: Volume::default() }
    }

    pub fn literal(text: impl Into<String>) -> Self {
        Self::new(Value::literal(text))
    }

    pub fn on(self, volume: Volume) -> Self {
        Self { volume, ..self }
    }

    /// The same path, for a check that must also hold if the volume ignores case.
    pub fn ignoring_case(&self) -> Self {
        self.clone().on(Volume { ignores_case: true, ..self.volume })
    }

    fn with(&self, value: impl Into<Value>) -> Self {
        Self::new(value).on(self.volume)
    }

    /// `/` or `C:/`. Empty for a relative path.
    fn root(&self) -> &str {
        match self.as_bytes() {
            [b'/', ..] => &self[..1],
            [drive, b':', b'/', ..] if self.volume.has_drives && drive.is_ascii_alphabetic() => {
                &self[..3]
            }
            _ => "",
        }
    }

    pub fn is_absolute(&self) -> bool {
        !self.root().is_empty()
    }

    /// Resolves `other` against this folder. `..` is kept, since only the disk can resolve it.
    pub fn join(&self, other: impl Into<Value>) -> Self {
        match self.with(other) {
            other if other.is_absolute() || other.starts_with_gap() => other,
            other => self.with(self.part(self.trim_end_matches('/')) + "/" + other),
        }
    }

    /// Like [`Self::join`], for text that has no gaps, such as a name from the disk.
    pub fn child(&self, name: &str) -> Self {
        self.join(Value::literal(name))
    }

    /// Folds `.`, `..` and repeated slashes.
    pub fn normalized(&self) -> Self {
        let mut steps: Vec<&str> = Vec::new();
        for step in self[self.root().len()..].split('/') {
            match step {
                "" | "." => {}
                ".." if steps.last().is_none_or(|last| self.part(last).is_known()) => {
                    steps.pop();
                }
                _ => steps.push(step),
            }
        }
        let steps = steps.into_iter().map(|step| self.part(step));
        self.with(self.part(self.root()) + Value::join(steps, "/"))
    }

    pub fn name(&self) -> Value {
        self.part(self.trim_end_matches('/').rsplit('/').next().unwrap_or_default())
    }

    pub fn parent(&self) -> Self {
        let root = self.root();
        self.with(self.part(match self.trim_end_matches('/').rsplit_once('/') {
            Some((parent, _)) if parent.len() < root.len() => root,
            Some((parent, _)) => parent,
            None => ".",
        }))
    }

    /// The text of this path, and then of each folder that it is in, without the root.
    pub fn prefixes(&self) -> impl Iterator<Item = &str> {
        [self.as_str()].into_iter().chain(self.rmatch_indices('/').map(|(at, _)| &self[..at]))
    }

    /// Like [`Self::prefixes`], as paths. Each is a copy.
    pub fn ancestors(&self) -> impl Iterator<Item = Self> {
        self.prefixes().map(|text| self.with(self.part(text)))
    }

    fn folded<'a>(&self, text: &'a str) -> Cow<'a, str> {
        if self.volume.ignores_case { text.to_lowercase().into() } else { text.into() }
    }

    /// The part of this path below `folder`, which is empty for the folder itself.
    pub fn beneath(&self, folder: &str) -> Option<&str> {
        let mut rest = Some(self.as_str()).filter(|_| !folder.is_empty());
        for wanted in folder.trim_end_matches('/').split('/') {
            let (step, later) = rest?.split_once('/').unzip();
            (self.folded(step.or(rest)?) == self.folded(wanted)).then_some(())?;
            rest = later;
        }
        Some(rest.unwrap_or_default())
    }

    pub fn is_within(&self, folder: &str) -> bool {
        self.beneath(folder).is_some()
    }

    /// Whether this path, read as a glob, matches `other`.
    pub fn glob_matches(&self, other: &str) -> bool {
        globs::matches(&self.folded(self), &self.folded(other))
    }

    /// Whether the shell would expand this path's first components to `folder`.
    pub fn leads_into(&self, folder: &str) -> bool {
        let (path, folder) = (self.folded(self), self.folded(folder));
        let mut steps = path.split('/');
        folder.split('/').all(|name| steps.next().is_some_and(|step| globs::expands_to(step, name)))
    }

    fn key(&self) -> impl Ord {
        (self.volume, self.folded(self), self.is_known())
    }
}

impl Deref for Path {
    type Target = Value;

    fn deref(&self) -> &Value {
        &self.value
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.value.fmt(f)
    }
}

impl From<Path> for Value {
    fn from(path: Path) -> Self {
        path.value
    }
}

impl From<&Path> for Value {
    fn from(path: &Path) -> Self {
        path.value.clone()
    }
}

impl Ord for Path {
    fn cmp(&self, other: &Self) -> Ordering {
        self.key().cmp(&other.key())
    }
}

impl PartialOrd for Path {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Path {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Path {}
