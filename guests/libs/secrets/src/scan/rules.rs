//! The user's config, and the search with that config applied.

use std::borrow::Cow;
use std::cell::RefCell;

use hookhost_sdk::Fault;
use regex_lite::Regex;
use serde::Deserialize;

use super::bytes::{at, skip, within};
use super::finding::{self, Finding, Kind};
use super::repeats::Repeats;
use super::text::{self, LineState};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub disable: Vec<Kind>,
    /// Extra regexes for secrets. If a regex has groups, only the first group is redacted.
    pub patterns: Vec<String>,
    /// Text that matches one of these regexes is not redacted.
    pub exceptions: Vec<String>,
    /// Patterns that other policies gave the store. This policy's exceptions do not apply to them.
    pub remembered_patterns: Vec<String>,
}

#[derive(Default)]
pub struct Rules {
    disabled: Vec<Kind>,
    patterns: Vec<Regex>,
    exceptions: Vec<Regex>,
    remembered: Vec<Regex>,
    pub(crate) repeats: RefCell<Repeats>,
}

impl Rules {
    pub fn new(config: &Config) -> Result<Self, Fault> {
        let compile = |key: &str, patterns: &[String]| {
            let compile_one = |(index, pattern): (usize, &String)| {
                let fault = |message: String| {
                    Fault::at(
                        &format!("{key}.{index}"),
                        message,
                        "correct the regex; look-around is not supported",
                    )
                };
                Regex::new(pattern).map_err(|error| fault(format!("this is no regex: {error}")))
            };
            patterns.iter().enumerate().map(compile_one).collect::<Result<Vec<_>, _>>()
        };
        Ok(Self {
            patterns: compile("patterns", &config.patterns)?,
            exceptions: compile("exceptions", &config.exceptions)?,
            // An invalid remembered pattern is skipped, or it would stop all redaction permanently.
            remembered: config
                .remembered_patterns
                .iter()
                .flat_map(|text| Regex::new(text))
                .collect(),
            disabled: config.disable.clone(),
            repeats: RefCell::default(),
        })
    }

    pub(crate) fn disable(&mut self, kind: Kind) {
        self.disabled.push(kind);
    }

    /// Adds the secrets in `text` to `findings`, and merges them. Existing finds must be in `text`.
    pub(crate) fn scan_text(
        &self,
        text: &[u8],
        state: &mut LineState,
        findings: &mut Vec<Finding>,
    ) {
        text::scan(&without_colours(text), state, findings);
        self.patterns.iter().for_each(|pattern| scan_for(pattern, text, findings));
        if !findings.is_empty() {
            let is_excepted = |find: &Finding| {
                self.exceptions.iter().any(|exception| {
                    exception.is_match(&String::from_utf8_lossy(&text[find.range.clone()]))
                })
            };
            findings.retain(|find| !self.disabled.contains(&find.kind) && !is_excepted(find));
        }
        self.remembered.iter().for_each(|pattern| scan_for(pattern, text, findings));
        if !findings.is_empty() {
            findings.retain(|find| !find.range.is_empty());
            findings.iter_mut().for_each(|find| find.widen_to_characters(text));
            finding::merge(findings);
        }
    }
}

fn scan_for(pattern: &Regex, text: &[u8], findings: &mut Vec<Finding>) {
    let mut offset = 0;
    for chunk in text.utf8_chunks() {
        let matches = pattern
            .captures_iter(chunk.valid())
            .filter_map(|groups| groups.get(1).or(groups.get(0)));
        let new = matches.filter(|found| !is_in_marker(chunk.valid(), found.range()));
        findings.extend(
            new.map(|found| {
                Finding::new(offset + found.start()..offset + found.end(), Kind::Custom)
            }),
        );
        offset += chunk.valid().len() + chunk.invalid().len();
    }
}

/// Replaces terminal colour codes with spaces, so that they cannot separate a name from its value.
fn without_colours(text: &[u8]) -> Cow<'_, [u8]> {
    let mut plain = Cow::Borrowed(text);
    for escape in memchr::memchr_iter(0x1b, text).filter(|escape| at(text, escape + 1) == b'[') {
        let end = skip(within(text, escape, 32), escape + 2, |byte| {
            byte.is_ascii_digit() || byte == b';'
        });
        if b"mK".contains(&at(text, end)) {
            plain.to_mut()[escape..=end].fill(b' ');
        }
    }
    plain
}

/// A user's pattern may match a marker, and a second pass must change nothing.
fn is_in_marker(text: &str, found: std::ops::Range<usize>) -> bool {
    [Kind::PrivateKey, Kind::AwsKey, Kind::Email, Kind::Token].map(Kind::marker).iter().any(
        |marker| {
            let mut starts = found.end.saturating_sub(marker.len())..=found.start;
            starts.any(|start| text.as_bytes()[start..].starts_with(marker.as_bytes()))
        },
    )
}
