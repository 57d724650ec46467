//! Redacts secrets from JSON lines and plain text, and masks them in tools' output.

mod command;
mod exposed;
mod hook;
mod output;
mod parallel;

use std::cell::RefCell;
use std::collections::BTreeMap;

use hookhost_sdk::{Checker, Count, Fault, Filtered, Result, config};
use hookhost_secrets::{Kind, Known, Markers, Scanner, redact, sources};

pub use self::command::run;
pub use self::hook::handle;

pub struct Filter {
    scanner: Scanner,
    known: Known,
}

impl Filter {
    pub fn from_config() -> Result<Self> {
        let scanner = Scanner::from_config()?;
        let known =
            if sources::may_be_read() { Known::for_a_filter(&scanner) } else { Known::default() };
        Ok(Self { scanner, known })
    }

    pub fn apply(&mut self, lines: &[u8]) -> Filtered {
        let mut counts = BTreeMap::<Kind, u32>::new();
        let mut count = |kind| *counts.entry(kind).or_default() += 1;
        let mut without_values = Vec::new();
        for line in lines
            .split_inclusive(|&byte| byte == b'\n')
            .take_while(|_| !self.known.secrets().is_empty())
        {
            let findings =
                self.known.find_in_line(line.strip_suffix(b"\n").unwrap_or(line), &self.scanner);
            findings.iter().for_each(|find| count(find.kind));
            without_values.extend(redact(line, &findings, Markers::Plain));
        }
        let lines = if without_values.is_empty() { lines } else { &without_values };
        let lines = self.scanner.lines(lines, |_, find| count(find.kind));
        let counts =
            counts.into_iter().map(|(kind, count)| Count { kind: kind.name().into(), count });
        Filtered { lines, counts: counts.collect() }
    }
}

pub fn apply(lines: &[u8], continues: bool) -> Result<Filtered> {
    thread_local!(static FILTER: RefCell<Option<Filter>> = const { RefCell::new(None) });
    FILTER.with_borrow_mut(|kept| {
        let filter = match kept {
            Some(filter) => filter,
            None => kept.insert(Filter::from_config()?),
        };
        if !continues {
            filter.scanner.restart();
        }
        Ok(filter.apply(lines))
    })
}

pub struct Checks;

impl Checker for Checks {
    fn check_config(_events: &[String]) -> Vec<Fault> {
        config::parse().and_then(|config| Scanner::new(&config)).err().into_iter().collect()
    }
}

hookhost_sdk::export_handler!(handle);
hookhost_sdk::export_filter!(apply);
hookhost_sdk::export_command!(run);
hookhost_sdk::export_checker!(Checks);
