//! A detected secret, and the marker that replaces it.

use std::ops::Range;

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
}

impl Finding {
    pub fn new(range: Range<usize>, kind: Kind) -> Self {
        Self { range, kind, provider: None }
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
        }
        overlaps
    });
}

/// `findings` must have been merged.
pub fn redact(text: &[u8], findings: &[Finding]) -> Vec<u8> {
    let (mut redacted, mut copied) = (Vec::with_capacity(text.len()), 0);
    for find in findings {
        redacted.extend_from_slice(&text[copied..find.range.start]);
        redacted.extend_from_slice(find.kind.marker().as_bytes());
        copied = find.range.end;
    }
    redacted.extend_from_slice(&text[copied..]);
    redacted
}
