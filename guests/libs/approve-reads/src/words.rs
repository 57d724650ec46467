//! Expands a word from its source text. The parser supplies only the word's span.

use std::ops::Range;

use shuck_ast::{StmtSeq, Word, WordPart, WordPartNode};

use crate::proof::require;
use crate::reader::{Reader, range_of};
use crate::values::{Stream, Value, is_plain};

/// Punctuation with no special meaning in bash or zsh, even when unquoted.
const INERT: &str = "_-./:,+@%";

pub fn ends_a_word(rest: &str) -> bool {
    rest.is_empty() || rest.starts_with([' ', '\t', '\n', ';', '|', '&', ')', '<', '>'])
}

/// A partly expanded word.
#[derive(Default)]
struct Expansion {
    text: String,
    has_glob: bool,
    has_quoted_glob: bool,
    /// The parts that are not plain text.
    others: Vec<Value>,
}

impl Expansion {
    fn push_quoted(&mut self, text: &str) {
        self.has_quoted_glob |= text.contains(['*', '?', '[', '\\']);
        self.text.push_str(text);
    }

    fn push_value(&mut self, value: Value, is_quoted: bool) {
        match value {
            Value::Text(text) if is_quoted || is_plain(&text) => self.push_quoted(&text),
            Value::Paths(_) if !is_quoted => self.others.push(value),
            _ => self.others.push(Value::Opaque),
        }
    }

    fn into_value(mut self) -> Value {
        match self.others.len() {
            0 => Value::Text(self.text),
            1 if self.text.is_empty() => self.others.remove(0),
            _ => Value::Opaque,
        }
    }
}

impl<'a> Reader<'a> {
    /// The unexpanded text of a program name or a variable name.
    pub fn bare_word(&mut self, word: &Word) -> Option<&'a str> {
        let range = self.delimited(word)?;
        self.mark_checked(range.clone())?;
        self.source.get(range)
    }

    pub fn word(&mut self, word: &Word) -> Option<Value> {
        let expansion = self.expand(word)?;
        if !expansion.has_glob {
            return Some(expansion.into_value());
        }
        require(expansion.others.is_empty() && !expansion.has_quoted_glob)?;
        self.folder()?.expand(&expansion.text).map(Value::Paths)
    }

    /// The shell expands no glob in an assignment.
    pub fn assigned_value(&mut self, word: &Word) -> Option<Value> {
        self.expand(word).map(Expansion::into_value)
    }

    fn delimited(&self, word: &Word) -> Option<Range<usize>> {
        let range = range_of(word.span);
        let after = self.source.get(range.end..)?;
        (!range.is_empty() && ends_a_word(after)).then_some(range)
    }

    fn expand(&mut self, word: &Word) -> Option<Expansion> {
        let Range { start, end } = self.delimited(word)?;
        let (source, mut expansion) = (self.source, Expansion::default());
        let whole = source.get(start..end)?;
        if ["{}", "!", "]", "="].contains(&whole) {
            self.mark_checked(start..end)?;
            return Some(Expansion { text: whole.into(), ..expansion });
        }
        let (mut at, mut is_quoted) = (start, false);
        while let Some(first) = source.get(at..end)?.chars().next() {
            let rest = &source[at + first.len_utf8()..end];
            if first == '$' && rest.starts_with('(') {
                let (value, after) = self.substitute(&word.parts, at)?;
                expansion.push_value(value, is_quoted);
                at = after;
                continue;
            }
            let taken = match first {
                '"' => {
                    is_quoted = !is_quoted;
                    0
                }
                '\'' if !is_quoted => {
                    let (inside, _) = rest.split_once('\'')?;
                    expansion.push_quoted(inside);
                    inside.len() + 1
                }
                '\\' => {
                    let escaped = rest.chars().next().filter(|c| *c != '\n')?;
                    if is_quoted && !"$`\"\\".contains(escaped) {
                        expansion.push_quoted("\\");
                    }
                    expansion.push_quoted(&rest[..escaped.len_utf8()]);
                    escaped.len_utf8()
                }
                '$' if is_quoted && rest.starts_with(['"', '|', ')', ' ', '/']) => {
                    expansion.push_quoted("$");
                    0
                }
                '$' => {
                    let (value, length) = self.variable(rest)?;
                    expansion.push_value(value, is_quoted);
                    length
                }
                '`' => return None,
                _ if is_quoted => {
                    expansion.push_quoted(first.encode_utf8(&mut [0; 4]));
                    0
                }
                _ => {
                    require(is_literal(first, &source[start..at]))?;
                    expansion.has_glob |= "*?".contains(first);
                    expansion.text.push(first);
                    0
                }
            };
            let next = at + first.len_utf8() + taken;
            self.mark_checked(at..next)?;
            at = next;
        }
        (!is_quoted).then_some(expansion)
    }

    /// The value of the `NAME` or `{NAME}` that starts `text`, and its length.
    fn variable(&self, text: &str) -> Option<(Value, usize)> {
        let (name, length) = match text.strip_prefix('{') {
            Some(rest) => rest.split_once('}').map(|(name, _)| (name, name.len() + 2))?,
            None => {
                let length = text
                    .find(|c: char| !c.is_ascii_alphanumeric() && c != '_')
                    .unwrap_or(text.len());
                // In zsh, a subscript or a modifier can follow.
                let after = &text[length..];
                let is_modified =
                    after.strip_prefix(':').is_some_and(|rest| !rest.starts_with([' ', '"']));
                require(!after.starts_with('[') && !is_modified)?;
                (&text[..length], length)
            }
        };
        let value = match name {
            "PWD" => Value::Text(self.scope.cwd.as_ref()?.to_string()),
            _ => self.scope.variables.get(name)?.clone(),
        };
        Some((value, length))
    }

    /// The value of the `$(...)` that starts at `start`, and where it ends.
    fn substitute(&mut self, parts: &[WordPartNode], start: usize) -> Option<(Value, usize)> {
        let (body, end) = substitution_at(parts, start)?;
        require(
            self.source.get(..end)?.ends_with(')') && !self.source[start..].starts_with("$(("),
        )?;
        self.mark_checked(start..start + 2)?;
        let printed = self.subshell(|this| (this.substitute)(this, &body.stmts))?;
        let value = match &printed {
            Stream::Line(text) if !text.contains('\n') => Value::Text(text.clone()),
            _ => printed.paths(false, &self.folder()?).map_or(Value::Opaque, Value::Paths),
        };
        Some((value, end))
    }
}

/// Whether an unquoted character that follows `before` is literal or a plain glob character.
fn is_literal(character: char, before: &str) -> bool {
    match character {
        '=' | '^' => !before.is_empty(),
        '~' => before.ends_with(|c: char| c.is_ascii_alphanumeric()),
        '*' | '?' => true,
        _ => character.is_alphanumeric() || INERT.contains(character),
    }
}

fn substitution_at(parts: &[WordPartNode], start: usize) -> Option<(&StmtSeq, usize)> {
    parts.iter().find_map(|part| match &part.kind {
        WordPart::CommandSubstitution { body, .. } if part.span.start.offset() == start => {
            Some((body, part.span.end.offset()))
        }
        WordPart::DoubleQuoted { parts, .. } => substitution_at(parts, start),
        _ => None,
    })
}
