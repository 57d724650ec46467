//! A shell value: text with gaps for the parts that are not known until the command runs.

use std::fmt;
use std::ops::{Add, AddAssign, Deref};

/// Fills each gap in a value's text, so that a test on the text sees one character there. It has no
/// meaning of its own: an ellipsis that the user types is only text.
const FILLER: char = '…';

pub static EMPTY: Value = Value { text: String::new(), gaps: Vec::new() };

/// The numbers of the possible secrets that a gap holds.
pub type Taints = Vec<usize>;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Gap {
    /// The content comes from the network.
    pub is_downloaded: bool,
    pub taints: Taints,
}

pub enum Piece<'a> {
    Text(&'a str),
    Gap(&'a Gap),
}

/// A value derefs to its text for tests such as `starts_with`. No borrowed or formatted text
/// converts back implicitly, since that would lose the gaps: use [`Self::part`] or `+`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Value {
    text: String,
    /// Each gap with its offset in `text`, in order.
    gaps: Vec<(usize, Gap)>,
}

impl Value {
    pub fn literal(text: impl Into<String>) -> Self {
        Self { text: text.into(), gaps: Vec::new() }
    }

    pub fn unknown() -> Self {
        Gap::default().into()
    }

    pub fn downloaded() -> Self {
        Gap { is_downloaded: true, ..Gap::default() }.into()
    }

    /// Unknown text that may hold these secrets.
    pub fn tainted(taints: Taints) -> Self {
        Gap { taints, ..Gap::default() }.into()
    }

    pub fn join(values: impl IntoIterator<Item: Into<Self>>, separator: &'static str) -> Self {
        let mut values = values.into_iter();
        let first = values.next().map(Into::into).unwrap_or_default();
        values.fold(first, |joined, value| joined + separator + value)
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn is_known(&self) -> bool {
        self.gaps.is_empty()
    }

    pub fn has_download(&self) -> bool {
        self.gaps.iter().any(|(_, gap)| gap.is_downloaded)
    }

    pub fn starts_with_gap(&self) -> bool {
        self.gaps.first().is_some_and(|(at, _)| *at == 0)
    }

    /// About how many bytes the value occupies.
    pub fn size(&self) -> usize {
        let of_gap = |entry: &(usize, Gap)| size_of_val(entry) + size_of_val(&*entry.1.taints);
        self.text.len() + self.gaps.iter().map(of_gap).sum::<usize>()
    }

    pub fn pieces(&self) -> impl Iterator<Item = Piece<'_>> {
        let mut start = 0;
        let gaps = self.gaps.iter().map(|(at, gap)| (*at, Some(Piece::Gap(gap))));
        gaps.chain([(self.text.len(), None)]).flat_map(move |(at, gap)| {
            let text = &self.text[std::mem::replace(&mut start, at + FILLER.len_utf8())..at];
            (!text.is_empty()).then_some(Piece::Text(text)).into_iter().chain(gap)
        })
    }

    /// The value of a slice of this value's text, with the gaps in it. Other text is literal.
    pub fn part(&self, slice: &str) -> Self {
        let start = slice.as_ptr().addr().wrapping_sub(self.text.as_ptr().addr());
        let later = &self.gaps[self.gaps.partition_point(|(at, _)| *at < start)..];
        let inside = later.iter().take_while(|(at, _)| at - start < slice.len());
        Self {
            text: slice.into(),
            gaps: inside.map(|(at, gap)| (at - start, gap.clone())).collect(),
        }
    }

    /// The parts that a function such as [`str::lines`] cuts the text into.
    pub fn parts<'a, Slices: Iterator<Item = &'a str>>(
        &'a self,
        split: impl FnOnce(&'a str) -> Slices,
    ) -> impl Iterator<Item = Self> {
        split(&self.text).map(|slice| self.part(slice))
    }

    pub fn split_at_first(&self, separator: char) -> Option<(Self, Self)> {
        self.split_once(separator).map(|(before, after)| (self.part(before), self.part(after)))
    }

    pub fn replaced(&self, from: &str, to: impl Into<Self>) -> Self {
        let (mut parts, to) = (self.parts(|text| text.split(from)), to.into());
        let first = parts.next().unwrap_or_default();
        parts.fold(first, |joined, part| joined + &to + part)
    }

    pub fn taints(&self) -> Taints {
        self.gaps.iter().flat_map(|(_, gap)| &gap.taints).copied().collect()
    }

    /// Adds `taints` to the first unknown part. Fully known text holds no secret and gets none.
    pub fn with_taints(mut self, taints: Taints) -> Self {
        if let Some((_, gap)) = self.gaps.iter_mut().find(|(_, gap)| !gap.is_downloaded) {
            gap.taints.extend(taints);
        }
        self
    }

    pub fn without_taints(mut self) -> Self {
        self.gaps.iter_mut().for_each(|(_, gap)| gap.taints.clear());
        self
    }
}

impl Deref for Value {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

/// Shows each gap as `$…`.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.pieces().try_for_each(|piece| match piece {
            Piece::Text(text) => f.write_str(text),
            Piece::Gap(_) => f.write_str("$…"),
        })
    }
}

impl From<Gap> for Value {
    fn from(gap: Gap) -> Self {
        Self { text: FILLER.into(), gaps: vec![(0, gap)] }
    }
}

impl From<&'static str> for Value {
    fn from(text: &'static str) -> Self {
        Self::literal(text)
    }
}

impl From<&Self> for Value {
    fn from(value: &Self) -> Self {
        value.clone()
    }
}

impl<T: Into<Self>> AddAssign<T> for Value {
    fn add_assign(&mut self, more: T) {
        let (more, offset) = (more.into(), self.text.len());
        self.gaps.extend(more.gaps.into_iter().map(|(at, gap)| (offset + at, gap)));
        self.text += &more.text;
    }
}

impl<T: Into<Self>> Add<T> for Value {
    type Output = Self;

    fn add(mut self, more: T) -> Self {
        self += more;
        self
    }
}

impl<T: Into<Self>> FromIterator<T> for Value {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        values.into_iter().fold(Self::default(), Add::add)
    }
}

impl PartialEq<str> for Value {
    fn eq(&self, text: &str) -> bool {
        self.is_known() && self.text == text
    }
}

impl PartialEq<&str> for Value {
    fn eq(&self, text: &&str) -> bool {
        self == *text
    }
}
