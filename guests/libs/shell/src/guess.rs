//! Guesses the commands in text that does not parse, from its words alone.

use std::collections::BTreeSet;

use crate::files::Files;
use crate::shell::Shell;
use crate::{Action, Source, Value};

/// How many words may come before a command, as in `repeat 3 do git ...`.
const MOST_LEADING_WORDS: usize = 4;

/// Stores guesses separately, so that they do not weaken the results for the parsed part.
pub fn guess(shell: &mut Shell, text: &str, source: &Source) -> Value {
    let certain = &shell.analysis;
    let (invocations, accesses, runners) =
        (certain.invocations.len(), certain.accesses.len(), certain.download_runners.len());
    // A guessed `cd` or assignment must not affect later commands.
    shell.subshell(|shell| run_words(shell, text, source));
    shell.secrets.forget_files_from(accesses);
    let certain = &mut shell.analysis;
    let guessed = certain.guessed.get_or_insert_default();
    guessed.invocations.extend(certain.invocations.drain(invocations..));
    guessed.accesses.extend(certain.accesses.drain(accesses..));
    guessed.download_runners.extend(certain.download_runners.drain(runners..));
    Value::unknown()
}

fn run_words(shell: &mut Shell, text: &str, source: &Source) {
    let home = shell.variable("HOME");
    let text = text.replace("${HOME}", "$HOME").replace("\\\n", " ").replace(['"', '\'', '\\'], "");
    let mut seen = BTreeSet::new();
    let mut printed = Value::default();
    for piece in text.split_inclusive([';', '&', '|', '\n', '(', ')', '{', '}', '`']) {
        if !shell.budget.charge(0) {
            break;
        }
        let words =
            piece.replace('>', " > ").replace(['<', ';', '&', '|', '(', ')', '{', '}', '`'], " ");
        let word = |word: &str| match word.strip_prefix('~').or(word.strip_prefix("$HOME")) {
            Some(rest) => home.clone() + source.value(rest),
            None => word
                .split_once('$')
                .map_or(source.value(word), |(start, _)| source.value(start) + Value::unknown()),
        };
        let words: Vec<Value> = words.split_whitespace().map(word).collect();
        if words.is_empty() || !seen.insert((piece, printed.clone())) {
            continue;
        }
        for target in words.windows(2).filter(|pair| pair[0] == ">" && pair[1] != ">") {
            shell.access(Action::Write, &target[1], false, None);
        }
        let command = words.split(|word| word == ">").next().unwrap_or_default();
        let stdin = std::mem::take(&mut printed);
        for start in 0..command.len().min(MOST_LEADING_WORDS) {
            printed += shell.call(command[start..].to_vec(), &stdin);
        }
        if !piece.ends_with('|') {
            printed = Value::default();
        }
    }
}
