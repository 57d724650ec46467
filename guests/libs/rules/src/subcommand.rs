//! The first words of a command, past its options.

use hookhost_shell::command::Command;
use hookhost_shell::{Invocation, Value};

const MOST_WORDS: usize = 3;
/// Each word that may be an option's value doubles the readings. Past this many, it is taken for one.
const MOST_READINGS: usize = 64;

/// There are several if an option may or may not take the word after it.
pub fn readings(call: &Invocation) -> Vec<Vec<Value>> {
    let Command { operands, possible_values, .. } = Command::of(call);
    let mut readings: Vec<Vec<Value>> = vec![Vec::new()];
    for (index, word) in operands.iter().enumerate() {
        // `cargo +nightly` and `make MODE=debug` are options in all but form.
        if word.starts_with('+') || word.contains('=') {
            continue;
        }
        let is_open = |reading: &&mut Vec<Value>| reading.len() < MOST_WORDS;
        let as_a_value = match possible_values.binary_search(&index).is_ok() {
            true if readings.len() >= MOST_READINGS => continue,
            true => readings.iter_mut().filter(is_open).map(|reading| reading.clone()).collect(),
            false => Vec::new(),
        };
        readings.iter_mut().filter(is_open).for_each(|reading| reading.push(word.clone()));
        readings.extend(as_a_value);
    }
    readings
}
