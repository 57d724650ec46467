//! Code that has gaps, as text for a parser.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Deref;
use std::rc::Rc;

use crate::value::{Gap, Piece, Value};

/// Parsers take plain text, and copy parts of it. So for one parse, each gap is spelled as a
/// character that the code does not contain, and [`Self::value`] turns it back.
#[derive(Clone, Default)]
pub struct Source {
    text: String,
    gaps: Rc<BTreeMap<char, Gap>>,
}

impl Source {
    pub fn new(code: &Value) -> Self {
        let used: BTreeSet<char> = code.chars().filter(|c| !c.is_ascii()).collect();
        let mut unused = ('\u{e000}'..=char::MAX).filter(|c| !used.contains(c));
        let (mut text, mut spellings) = (String::new(), BTreeMap::new());
        for piece in code.pieces() {
            match piece {
                Piece::Text(known) => text += known,
                Piece::Gap(gap) => {
                    text.push(*spellings.entry(gap).or_insert_with(|| unused.next().unwrap_or('…')))
                }
            }
        }
        let gaps = spellings.into_iter().map(|(gap, c)| (c, gap.clone()));
        Self { text, gaps: Rc::new(gaps.collect()) }
    }

    /// Other code in which the gaps are spelled the same.
    pub fn with_text(&self, text: String) -> Self {
        Self { text, gaps: Rc::clone(&self.gaps) }
    }

    /// The value of text that was copied or translated from this source.
    pub fn value(&self, text: &str) -> Value {
        let (mut value, mut start) = (Value::default(), 0);
        for (at, c) in text.char_indices().filter(|(_, c)| self.gaps.contains_key(c)) {
            value += Value::literal(&text[start..at]) + self.gaps[&c].clone();
            start = at + c.len_utf8();
        }
        value + Value::literal(&text[start..])
    }
}

impl Deref for Source {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}
