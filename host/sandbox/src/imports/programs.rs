//! The `programs` import.

use std::process::{Command, Stdio};
use std::time::Duration;

use hookhost_base::limits::{COMPLAINT_CHARS, OUTPUT_BYTES, PROGRAM_OUTPUT_BYTES};
use hookhost_base::process::{self, Leftovers, Output};
use hookhost_base::{Deadline, Failure, FailureKind, path_text, text};
use hookhost_policy::programs::CommandPattern;
use hookhost_store::logs::Level;

use crate::bindings::programs::{self as wit, FailureKind as Kind, Outcome, ProgramError};
use crate::confine::locate_listed;
use crate::stand_ins::Mode;
use crate::state::State;

/// A program is ended this much before its hook, so that the guest can still answer.
const TIME_TO_ANSWER: Duration = Duration::from_millis(100);

impl wit::Host for State {
    fn run(&mut self, command: Vec<String>, stdin: String) -> Result<Outcome, ProgramError> {
        let Output { status, stdout, stderr } = self.start(&command, &stdin)?;
        let [stdout, stderr] = [stdout, stderr].map(|bytes| self.as_data(&bytes));
        let start =
            |text: &str| text.ceil_char_boundary(text.len().saturating_sub(PROGRAM_OUTPUT_BYTES));
        let is_cut = start(&stdout) + start(&stderr) > 0;
        let [stdout, stderr] = [stdout, stderr].map(|mut text| text.split_off(start(&text)));
        Ok(Outcome { status: status.map(|status| status as u8), stdout, stderr, is_cut })
    }

    fn complaint(&mut self, command: Vec<String>) -> Result<Option<String>, ProgramError> {
        let Output { status, stdout, stderr } = self.start(&command, "")?;
        if status == Some(0) {
            return Ok(None);
        }
        // Each stream gets its share, since one may hold the findings and the other only progress.
        let streams = [stdout, stderr].map(|bytes| self.as_data(&bytes));
        let lengths = streams.each_ref().map(|text| text.chars().count().min(COMPLAINT_CHARS / 2));
        let ends = streams.iter().zip(lengths.iter().rev());
        let ends =
            ends.map(|(stream, other)| text::end_of(stream.trim_end(), COMPLAINT_CHARS - other));
        Ok(Some(ends.filter(|end| !end.is_empty()).collect::<Vec<_>>().join("\n")))
    }
}

impl State {
    fn start(&mut self, command: &[String], stdin: &str) -> Result<Output, ProgramError> {
        let name = text::clip(command.first().map_or("", String::as_str), 100);
        let error = |kind, cause: &str| ProgramError { kind, message: format!("`{name}` {cause}") };
        let filled_in = |word: &str| self.variables.fill_in(word);
        if !self.hook.rights.run.iter().any(|listed| listed.permits(command, filled_in)) {
            let refusal = error(Kind::Denied, "is not in the hook's `run` with these arguments");
            // A built-in guest leaves such a program to another of its hooks.
            if !self.hook.runs_a_builtin() && self.may_log() {
                self.sandbox
                    .logs
                    .audit(&self.hook.name, &format!("program refused: {}", refusal.message));
            }
            return Err(refusal);
        }
        self.values.release();
        let ran = match &self.sandbox.mode {
            Mode::Real => self.start_for_real(command, stdin.as_bytes()),
            Mode::Test(stand_ins) => {
                return stand_ins
                    .run(command, stdin)
                    .ok_or_else(|| error(Kind::NotTried, "has no stand-in"));
            }
            Mode::Dry => {
                let shown = CommandPattern { words: command.to_vec() };
                self.sandbox.logs.error(
                    &self.hook.name,
                    Level::Info,
                    &format!("would run: {shown}"),
                );
                self.asked.has_untried_program = true;
                return Err(error(Kind::NotTried, "is not run here"));
            }
        };
        ran.map_err(|failure| {
            let error = match failure.kind {
                FailureKind::Unusable => {
                    error(Kind::Unavailable, &format!("did not run: {failure}"))
                }
                FailureKind::Timeout => {
                    error(Kind::Ended, &Failure::timeout(self.hook.timeout).message)
                }
                _ => error(Kind::Ended, &format!("was ended: {failure}")),
            };
            self.asked.warnings.insert(error.message.clone());
            error
        })
    }

    fn start_for_real(&self, words: &[String], input: &[u8]) -> Result<Output, Failure> {
        let mut words = words.iter().map(|word| path_text::decode(word));
        let program = words.next().unwrap_or_default();
        let mut command =
            Command::new(locate_listed(&program, &self.variables, &self.sandbox.places)?);
        command.args(words).current_dir(self.variables.project());
        let shortened = |left: Duration| Deadline::after(left - TIME_TO_ANSWER.min(left / 4));
        let deadline = self.deadline.remaining().map(shortened).unwrap_or_default();
        if self.hook.confines_programs() {
            return self.sandbox.run_confined(
                &command,
                &self.hook,
                &self.variables,
                input,
                &deadline,
            );
        }
        process::finish(
            process::start(command, Stdio::piped())?,
            input,
            OUTPUT_BYTES,
            &deadline,
            Leftovers::End,
        )
    }

    /// Colours come out first, since they can split a secret.
    fn as_data(&self, printed: &[u8]) -> String {
        let decoded = text::decode(printed).replace("\r\n", "\n").replace('\r', "\n");
        let plain = text::printable(&anstream::adapter::strip_str(&decoded).to_string());
        if plain.trim().is_empty() {
            return plain;
        }
        let masked = self.deadline.paused(|| self.sandbox.redact(&plain));
        masked.unwrap_or_else(|| "(withheld, since it could not be masked)".into())
    }
}
