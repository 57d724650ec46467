//! Finds secrets in JSON lines and plain text: by format (`formats`, `key_blocks`), by place
//! (`assignments`, `programs`, `positions`, `addresses`) and by the user's patterns.

mod addresses;
mod assignments;
pub(crate) mod bytes;
mod code;
mod cookies;
mod cues;
pub(crate) mod finding;
mod formats;
pub(crate) mod json;
mod key_blocks;
mod later_lines;
mod literals;
pub(crate) mod names;
mod positions;
mod programs;
mod provider_rows;
mod providers;
mod repeats;
mod rules;
pub(crate) mod shape;
mod text;
mod trigrams;
pub(crate) mod values;
pub(crate) mod vocabulary;

use hookhost_sdk::{Fault, Result, config};

pub use self::finding::{Finding, Kind, Markers, markers_in, redact};
use self::rules::Rules;
pub use self::rules::{Config, has_sure_form};
use self::text::LineState;

/// Redacting one secret can uncover another. Repeating until nothing changes makes redaction
/// idempotent, and no real line has needed this many rounds.
const MOST_ROUNDS: usize = 6;

#[derive(Default)]
pub struct Scanner {
    rules: Rules,
    markers: Markers,
    state: LineState,
    /// The carry from the last line after its redaction, which a second pass would see.
    redacted_carry: LineState,
}

impl Scanner {
    pub fn new(config: &Config) -> Result<Self, Fault> {
        Ok(Self { rules: Rules::new(config)?, ..Self::default() })
    }

    pub fn from_config() -> Result<Self> {
        Self::new(&config::load()?).map_err(config::rejected)
    }

    /// Keeps e-mail addresses: they are not credentials, and a model must see them to edit a file.
    pub fn for_the_model(mut self) -> Self {
        self.rules.disable(Kind::Email);
        Self { markers: Markers::Labelled, ..self }
    }

    /// Leaves a value that only its name or its place suggests to be a secret.
    pub fn only_sure_forms(mut self) -> Self {
        self.rules.only_sure_forms = true;
        self
    }

    pub(crate) fn permits(&self, kind: Kind, value: &str) -> bool {
        self.rules.permits(kind, value.as_bytes())
    }

    /// The secrets in a whole text, in order.
    pub fn find(&self, text: impl AsRef<[u8]>) -> Vec<Finding> {
        let (text, mut findings) = (text.as_ref(), Vec::new());
        if !json::scan(text, 0, &self.rules, &mut findings) {
            self.rules.scan_text(text, &mut LineState::Nothing, &mut findings);
        }
        findings
    }

    /// Whether earlier lines have no effect on how this line is redacted.
    pub fn stands_alone(line: &[u8]) -> bool {
        line.starts_with(b"{\"") && json::scan(line, 0, &Rules::default(), &mut Vec::new())
    }

    /// Forgets the previous lines. Call it before text that does not continue them.
    pub fn restart(&mut self) {
        (self.state, self.redacted_carry) = Default::default();
    }

    /// Whether the next line would be redacted the same after a restart.
    pub fn has_nothing_open(&self) -> bool {
        (self.state, self.redacted_carry) == Default::default()
    }

    /// Redacts whole lines. `on_find` gets each find with the index of its line.
    pub fn lines(&mut self, lines: &[u8], mut on_find: impl FnMut(usize, &Finding)) -> Vec<u8> {
        let mut output = Vec::with_capacity(lines.len());
        let (mut start, mut index) = (0, 0);
        while start < lines.len() {
            let end = bytes::line_end(lines, start);
            let line = &lines[start..end];
            output.extend_from_slice(
                self.line(line, |find| on_find(index, find)).as_deref().unwrap_or(line),
            );
            output.extend(lines.get(end));
            (start, index) = (end + 1, index + 1);
        }
        output
    }

    /// Returns the redacted line, or None if the line has no secret.
    fn line(&mut self, line: &[u8], mut on_find: impl FnMut(&Finding)) -> Option<Vec<u8>> {
        let (from_raw, from_redacted) = (self.state, self.redacted_carry);
        let mut redacted = None::<Vec<u8>>;
        for round in 0..MOST_ROUNDS {
            let (text, mut findings) = (redacted.as_deref().unwrap_or(line), Vec::new());
            let mut state = if round == 0 { from_raw } else { from_redacted };
            let mark = if text.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 };
            if json::scan(&text[mark..], 0, &self.rules, &mut findings) {
                state = LineState::Nothing;
            } else {
                self.rules.scan_text(&text[mark..], &mut state, &mut findings);
            }
            if round == 0 {
                self.state = state;
            }
            self.redacted_carry = state;
            if findings.is_empty() && (round > 0 || from_raw == from_redacted) {
                break;
            }
            findings.iter().for_each(&mut on_find);
            findings
                .iter_mut()
                .for_each(|find| find.range = find.range.start + mark..find.range.end + mark);
            redacted = Some(redact(text, &findings, self.markers));
        }
        redacted
    }
}
