//! A detected secret, and the marker that replaces it.

use std::ops::Range;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

/// When matches overlap, the merged match gets the kind that is listed first here.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    PrivateKey,
    AwsKey,
    ApiKey,
    Token,
    Password,
    Custom,
    Email,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::PrivateKey => "private-key",
            Self::AwsKey => "aws-key",
            Self::ApiKey => "api-key",
            Self::Token => "token",
            Self::Password => "password",
            Self::Custom => "custom",
            Self::Email => "email",
        }
    }

    /// No marker needs escaping, so one fits into JSON at any depth.
    pub fn marker(self) -> &'static str {
        match self {
            Self::PrivateKey => "***SSH_KEY_REDACTED***",
            Self::AwsKey => "***AWS_KEY***",
            Self::Email => "***EMAIL***",
            _ => "***REDACTED***",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub range: Range<usize>,
    pub kind: Kind,
    /// The provider that issued the secret, if its format shows that.
    pub provider: Option<&'static str>,
    /// The name of the setting that has this value, if the value is a known one.
    pub name: Option<Rc<str>>,
    /// It is a number in JSON, so its marker needs quotes.
    pub is_number: bool,
}

impl Finding {
    pub fn new(range: Range<usize>, kind: Kind) -> Self {
        Self { range, kind, provider: None, name: None, is_number: false }
    }

    /// Says which secret this is, without its value: `STRIPE_KEY`, `GitHub-api-key`.
    pub fn label(&self) -> String {
        let label = match (&self.name, self.provider) {
            (Some(name), _) => name.to_string(),
            (None, Some(provider)) => format!("{provider}-{}", self.kind.name()),
            (None, None) => self.kind.name().into(),
        };
        // A marker must need no escaping, in JSON or in a shell's quotes.
        label.replace(|c: char| !c.is_ascii_alphanumeric() && !"_.".contains(c), "-")
    }

    /// Widens the range to UTF-8 boundaries, since a bounded search can stop inside a character.
    pub fn widen_to_characters(&mut self, text: &[u8]) {
        let is_inside = |index: &usize| text.get(*index).is_some_and(|byte| byte & 0xc0 == 0x80);
        let Range { start, end } = self.range;
        self.range.start -= (1..=start).rev().take(3).take_while(is_inside).count();
        self.range.end += (end..).take(3).take_while(is_inside).count();
    }
}

/// Sorts finds, and joins those that overlap.
pub fn merge(findings: &mut Vec<Finding>) {
    findings.sort_by_key(|find| find.range.start);
    findings.dedup_by(|next, kept| {
        let overlaps = next.range.start < kept.range.end;
        if overlaps {
            kept.range.end = kept.range.end.max(next.range.end);
            kept.kind = kept.kind.min(next.kind);
            kept.provider = kept.provider.or(next.provider);
            kept.name = kept.name.take().or(next.name.take());
        }
        overlaps
    });
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Markers {
    /// One marker for each kind.
    #[default]
    Plain,
    /// `***REDACTED:STRIPE_KEY***`
    Labelled,
}

pub const LABELLED_START: &str = "***REDACTED:";

/// Where each marker that stands for a credential is.
pub fn markers_in(text: &str) -> impl Iterator<Item = Range<usize>> {
    text.match_indices("***").filter_map(|(start, _)| {
        let rest = &text[start..];
        let plain = [Kind::PrivateKey, Kind::AwsKey, Kind::Token].map(Kind::marker);
        let labelled = || {
            let label = rest.strip_prefix(LABELLED_START)?;
            let length = label.find(|c: char| !c.is_ascii_alphanumeric() && !"_.-".contains(c))?;
            label[length..].starts_with("***").then_some(LABELLED_START.len() + length + 3)
        };
        let length =
            plain.into_iter().find(|it| rest.starts_with(it)).map(str::len).or_else(labelled)?;
        Some(start..start + length)
    })
}

/// `findings` must have been merged.
pub fn redact(text: &[u8], findings: &[Finding], markers: Markers) -> Vec<u8> {
    let (mut redacted, mut copied) = (Vec::with_capacity(text.len()), 0);
    for find in findings {
        redacted.extend_from_slice(&text[copied..find.range.start]);
        let quote = find.is_number.then_some(b'"');
        redacted.extend(quote);
        match markers {
            Markers::Plain => redacted.extend_from_slice(find.kind.marker().as_bytes()),
            Markers::Labelled => {
                redacted.extend(format!("{LABELLED_START}{}***", find.label()).bytes())
            }
        }
        redacted.extend(quote);
        copied = find.range.end;
    }
    redacted.extend_from_slice(&text[copied..]);
    redacted
}
