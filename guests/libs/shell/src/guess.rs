//! Guesses the commands in text that does not parse, from its words alone.

use std::collections::BTreeSet;

use crate::interpreter::Interpreter;
use crate::{Action, UNKNOWN};

/// How many words may come before a command, as in `repeat 3 do git ...`.
const MOST_LEADING_WORDS: usize = 4;

impl Interpreter {
    /// Stores guesses separately, so that they do not weaken the results for the parsed part.
    pub fn guess(&mut self, source: &str) -> String {
        let certain = &self.analysis;
        let (invocations, accesses, runners) =
            (certain.invocations.len(), certain.accesses.len(), certain.download_runners.len());
        // A guessed `cd` or assignment must not affect later commands.
        self.subshell(|this| this.run_words(source));
        self.traces.forget_files_from(accesses);
        let certain = &mut self.analysis;
        let guessed = certain.guessed.get_or_insert_default();
        guessed.invocations.extend(certain.invocations.drain(invocations..));
        guessed.accesses.extend(certain.accesses.drain(accesses..));
        guessed.download_runners.extend(certain.download_runners.drain(runners..));
        UNKNOWN.into()
    }

    fn run_words(&mut self, source: &str) {
        let home = self.variable("HOME").concat();
        let source =
            source.replace("${HOME}", "$HOME").replace("\\\n", " ").replace(['"', '\'', '\\'], "");
        let mut seen = BTreeSet::new();
        let mut printed = String::new();
        for piece in source.split_inclusive([';', '&', '|', '\n', '(', ')', '{', '}', '`']) {
            if !self.afford(0) {
                break;
            }
            let words = piece
                .replace('>', " > ")
                .replace(['<', ';', '&', '|', '(', ')', '{', '}', '`'], " ");
            let word = |word: &str| match word.strip_prefix('~').or(word.strip_prefix("$HOME")) {
                Some(rest) => format!("{home}{rest}"),
                None => word
                    .split_once('$')
                    .map_or(word.into(), |(start, _)| format!("{start}{UNKNOWN}")),
            };
            let words: Vec<String> = words.split_whitespace().map(word).collect();
            if words.is_empty() || !seen.insert((piece, printed.clone())) {
                continue;
            }
            for target in words.windows(2).filter(|pair| pair[0] == ">" && pair[1] != ">") {
                self.access(Action::Write, &target[1], false, None);
            }
            let command = words.split(|word| word == ">").next().unwrap_or_default();
            let stdin = std::mem::take(&mut printed);
            for start in 0..command.len().min(MOST_LEADING_WORDS) {
                printed += &self.call(command[start..].to_vec(), &stdin);
            }
            if !piece.ends_with('|') {
                printed.clear();
            }
        }
    }
}
