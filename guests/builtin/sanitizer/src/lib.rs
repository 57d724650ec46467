//! Redacts secrets from JSON lines and plain text.

mod command;
mod hook;
mod leaks;
mod parallel;
mod write_back;

use std::cell::RefCell;
use std::collections::BTreeMap;

use hookhost_sdk::{Checker, Count, Fault, Filtered, Result, config};
use hookhost_secrets::{Kind, Scanner};

pub use self::command::run;
pub use self::hook::handle;

pub fn filter(scanner: &mut Scanner, lines: &[u8]) -> Filtered {
    let mut counts = BTreeMap::<Kind, u32>::new();
    let lines = scanner.lines(lines, |_, find| *counts.entry(find.kind).or_default() += 1);
    let count = |(kind, count): (Kind, u32)| Count { kind: kind.name().into(), count };
    Filtered { lines, counts: counts.into_iter().map(count).collect() }
}

pub fn apply(lines: &[u8], continues: bool) -> Result<Filtered> {
    thread_local!(static SCANNER: RefCell<Option<Scanner>> = const { RefCell::new(None) });
    SCANNER.with_borrow_mut(|kept| {
        let scanner = match kept {
            Some(scanner) => scanner,
            None => kept.insert(Scanner::from_config()?),
        };
        if !continues {
            scanner.restart();
        }
        Ok(filter(scanner, lines))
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
