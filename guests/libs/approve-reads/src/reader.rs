//! The state of a line that is being checked.

use std::collections::BTreeMap;
use std::ops::Range;

use hookhost_shell::{Path, is_one_of};
use shuck_ast::{Span, Stmt};

use crate::places::{Boundary, Folder};
use crate::proof::require;
use crate::values::{Stream, Value};

const KEYWORDS: &[&str] =
    &["", "for", "in", "do", "done", "while", "if", "then", "elif", "else", "fi"];

#[derive(Clone, PartialEq)]
pub struct Scope {
    /// `None` after a `cd` that may not have run.
    pub cwd: Option<Path>,
    pub variables: BTreeMap<String, Value>,
}

impl Scope {
    pub fn keep_only_what_agrees_with(&mut self, other: &Self) {
        self.cwd.take_if(|cwd| other.cwd.as_ref() != Some(cwd));
        self.variables.retain(|name, value| other.variables.get(name) == Some(value));
    }
}

type Substitute = fn(&mut Reader, &[Stmt]) -> Option<Stream>;

pub struct Reader<'a> {
    pub source: &'a str,
    pub boundary: &'a Boundary,
    pub scope: Scope,
    /// For each byte of the source, whether it has been checked.
    checked: Vec<bool>,
    /// Checks the commands inside a `$(...)`.
    pub substitute: Substitute,
}

pub fn range_of(span: Span) -> Range<usize> {
    span.start.offset()..span.end.offset()
}

impl<'a> Reader<'a> {
    pub fn new(
        source: &'a str,
        cwd: &Path,
        boundary: &'a Boundary,
        substitute: Substitute,
    ) -> Self {
        let scope = Scope { cwd: Some(cwd.clone()), variables: BTreeMap::new() };
        Self { source, boundary, scope, checked: vec![false; source.len()], substitute }
    }

    pub fn folder(&self) -> Option<Folder<'a>> {
        Some(Folder { path: self.scope.cwd.clone()?, boundary: self.boundary })
    }

    pub fn mark_checked(&mut self, range: Range<usize>) -> Option<()> {
        self.checked.get_mut(range).map(|bytes| bytes.fill(true))
    }

    /// Checks that all unchecked text is syntax, in case the parser failed to report a word.
    pub fn has_left_only_syntax(&self) -> Option<()> {
        let masked =
            self.source.char_indices().map(|(at, c)| if self.checked[at] { '\0' } else { c });
        let masked = masked.collect::<String>().replace(" \\\n", " ");
        for line in masked.lines() {
            let starts_comment = |at: &usize| *at == 0 || line[..*at].ends_with([' ', '\t']);
            let (code, comment) =
                line.split_at(line.find('#').filter(starts_comment).unwrap_or(line.len()));
            let mut words = code.split(|c| "\0 \t;|&(){}!".contains(c));
            require(
                !comment.contains(['\0', '\\']) && words.all(|word| is_one_of(word, KEYWORDS)),
            )?;
        }
        Some(())
    }

    pub fn subshell<T>(&mut self, work: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let outer = self.scope.clone();
        let result = work(self);
        self.scope = outer;
        result
    }

    /// Follows commands that may not run. Any variable or folder they change becomes unknown.
    pub fn maybe_run<T>(&mut self, work: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let before = self.scope.clone();
        let result = work(self);
        self.scope.keep_only_what_agrees_with(&before);
        result
    }
}
