//! Redacts secrets from JSON lines and plain text. It finds them by format (`formats`,
//! `key_blocks`), by place (`assignments`, `programs`, `positions`, `addresses`) and by the
//! user's patterns.

mod addresses;
mod assignments;
mod bytes;
mod code;
mod command;
mod cookies;
mod cues;
mod finding;
mod formats;
mod hook;
mod json;
mod key_blocks;
mod later_lines;
mod leaks;
mod literals;
mod names;
mod parallel;
mod positions;
mod programs;
mod provider_rows;
mod providers;
mod repeats;
mod rules;
mod shape;
mod text;
mod trigrams;
mod values;
mod vocabulary;
mod write_back;

use std::cell::RefCell;
use std::collections::BTreeMap;

use hookhost_sdk::{Checker, Count, Fault, Filtered, Result, config};

pub use self::command::run;
pub use self::finding::{Finding, Kind};
pub use self::hook::handle;
pub use self::rules::Rules;
use self::text::LineState;

/// Redacting one secret can uncover another. Repeating until nothing changes makes redaction
/// idempotent, and no real line has needed this many rounds.
const MOST_ROUNDS: usize = 6;

#[derive(Default)]
pub struct Sanitizer {
    rules: Rules,
    state: LineState,
    /// The carry from the last line after its redaction, which a second pass would see.
    redacted_carry: LineState,
}

impl Sanitizer {
    pub fn from_config() -> Result<Self> {
        Ok(Self { rules: Rules::from_config().map_err(config::rejected)?, ..Self::default() })
    }

    /// Keeps e-mail addresses: they are not credentials, and a model must see them to edit a file.
    fn for_the_model() -> Result<Self> {
        let mut sanitizer = Self::from_config()?;
        sanitizer.rules.disable(Kind::Email);
        Ok(sanitizer)
    }

    /// Forgets the previous lines. Call it before text that does not continue them.
    pub fn restart(&mut self) {
        (self.state, self.redacted_carry) = Default::default();
    }

    /// Whether the next line would be redacted the same after a restart.
    fn has_nothing_open(&self) -> bool {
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
            redacted = Some(finding::redact(text, &findings));
        }
        redacted
    }

    pub fn filter(&mut self, lines: &[u8]) -> Filtered {
        let mut counts = BTreeMap::<Kind, u32>::new();
        let lines = self.lines(lines, |_, find| *counts.entry(find.kind).or_default() += 1);
        Filtered {
            lines,
            counts: counts
                .into_iter()
                .map(|(kind, count)| Count { kind: kind.name().into(), count })
                .collect(),
        }
    }
}

pub fn apply(lines: &[u8], continues: bool) -> Result<Filtered> {
    thread_local!(static SANITIZER: RefCell<Option<Sanitizer>> = const { RefCell::new(None) });
    SANITIZER.with_borrow_mut(|kept| {
        let sanitizer = match kept {
            Some(sanitizer) => sanitizer,
            None => kept.insert(Sanitizer::from_config()?),
        };
        if !continues {
            sanitizer.restart();
        }
        Ok(sanitizer.filter(lines))
    })
}

impl Checker for Sanitizer {
    fn check_config(_events: &[String]) -> Vec<Fault> {
        Rules::from_config().err().into_iter().collect()
    }
}

hookhost_sdk::export_handler!(handle);
hookhost_sdk::export_filter!(apply);
hookhost_sdk::export_command!(run);
hookhost_sdk::export_checker!(Sanitizer);
