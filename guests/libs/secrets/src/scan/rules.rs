//! The user's config, and the search with that config applied.

use std::borrow::Cow;
use std::cell::RefCell;

use hookhost_sdk::Fault;
use regex_lite::Regex;
use serde::Deserialize;

use super::bytes::{at, contains, line_before, skip, within};
use super::finding::{self, Finding, Kind};
use super::repeats::Repeats;
use super::shape::is_generated;
use super::text::{self, LineState};
use super::vocabulary::any_of;

const LONGEST_MARKER: usize = 128;
const SURE_SIGNS: [&str; 7] =
    ["BEGIN", "END ", "Private-Lines", "kty", "earer ", "EARER ", "Basic "];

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
    pub(crate) only_sure_forms: bool,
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
            ..Self::default()
        })
    }

    pub(crate) fn disable(&mut self, kind: Kind) {
        self.disabled.push(kind);
    }

    /// Whether the config lets this value count as a secret.
    pub(crate) fn permits(&self, kind: Kind, value: &[u8]) -> bool {
        let is_excepted = |exception: &Regex| exception.is_match(&String::from_utf8_lossy(value));
        !self.disabled.contains(&kind) && !self.exceptions.iter().any(is_excepted)
    }

    /// Adds the secrets in `text` to `findings`, and merges them. Existing finds must be in `text`.
    pub(crate) fn scan_text(
        &self,
        text: &[u8],
        state: &mut LineState,
        findings: &mut Vec<Finding>,
    ) {
        // Judging names takes most of the time, and finds a sure form only near one of these.
        let has_sign = |sign: &&str| memchr::memmem::find(text, sign.as_bytes()).is_some();
        match self.only_sure_forms
            && *state == LineState::Nothing
            && !SURE_SIGNS.iter().any(has_sign)
        {
            true => text::scan_forms(&without_colours(text), findings),
            false => text::scan(&without_colours(text), state, findings),
        }
        self.patterns.iter().for_each(|pattern| scan_for(pattern, text, findings));
        if !findings.is_empty() {
            findings.retain(|find| {
                self.permits(find.kind, &text[find.range.clone()])
                    && (!self.only_sure_forms || has_sure_form(text, find))
            });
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
    let near = text.floor_char_boundary(found.start.saturating_sub(LONGEST_MARKER));
    let around = &text[near..text.ceil_char_boundary(found.start + LONGEST_MARKER)];
    let emails = around.match_indices(Kind::Email.marker()).map(|(at, it)| at..at + it.len());
    let mut markers = finding::markers_in(around).chain(emails);
    markers.any(|marker| near + marker.start <= found.start && found.end <= near + marker.end)
}

/// Whether a find is a credential whatever stands around it, and not just by the name before it.
pub fn has_sure_form(text: &[u8], find: &Finding) -> bool {
    let (value, lead) = (&text[find.range.clone()], line_before(text, find.range.start, 200));
    let word = lead.trim_ascii_end().rsplit(|byte| !byte.is_ascii_alphabetic()).next();
    let is_in_a_url = at(text, find.range.end) == b'@' && contains(lead, "://");
    let is_in_a_header = any_of!("bearer basic").has(word.unwrap_or_default()) && value.len() >= 20;
    find.provider.is_some()
        || matches!(find.kind, Kind::PrivateKey | Kind::Custom)
        || ((is_in_a_url || is_in_a_header) && is_generated(value))
}
