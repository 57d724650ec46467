//! Tracks where a secret would end up: on the screen, in another program, or nowhere.
//!
//! Each possible secret gets a taint mark, a private-use character that travels beside [`UNKNOWN`]
//! through variables, pipes and files. A mark in the line's output means that the secret is shown.

mod filters;
mod names;
mod printers;

use std::collections::BTreeMap;

use self::filters::View;
pub use self::names::{hints_at_a_secret, is_dotenv, is_secret_variable};
use crate::interpreter::Interpreter;
use crate::{Action, Disclosure, Invocation, Machine, Reading, UNKNOWN, is_one_of, paths};

const FIRST_MARK: u32 = 0x10_0000;
const MOST_MARKS: u32 = 0xf000;
/// Programs that send their input off the machine, or into git history.
const SENDERS: &[&str] =
    &["curl", "wget", "http", "https", "xh", "nc", "gh", "glab", "git", "mail"];
const SCREEN: &[&str] = &["/dev/stdout", "/dev/stderr", "/dev/tty", "/dev/fd/1", "/dev/fd/2"];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Shape {
    /// `NAME=value` lines, of which most are harmless.
    Environment,
    /// `NAME=value` lines, of which most are secret.
    Dotenv,
    Opaque,
}

enum Source {
    /// The index of the read in `accesses`. The guards decide whether the file is secret.
    File(usize),
    Printed(Disclosure),
}

struct Trace {
    source: Source,
    shape: Shape,
    /// The secret was captured, counted, or reduced to names. It may still be shown later.
    is_absorbed: bool,
    is_shown: bool,
    is_sent: bool,
}

#[derive(Default)]
pub struct Traces {
    all: Vec<Trace>,
    of_variables: BTreeMap<String, String>,
}

pub fn is_mark(c: char) -> bool {
    (FIRST_MARK..FIRST_MARK + MOST_MARKS).contains(&u32::from(c))
}

/// Every mark starts with the byte 0xf4, and a byte search is far faster than decoding.
fn may_have_marks(text: &str) -> bool {
    text.as_bytes().contains(&0xf4)
}

pub fn marks_in(text: &str) -> String {
    if may_have_marks(text) { text.matches(is_mark).collect() } else { String::new() }
}

pub fn without_marks(text: &str) -> String {
    if may_have_marks(text) { text.replace(is_mark, "") } else { text.into() }
}

/// Puts `marks` after the first unknown part. Fully known text holds no secret and gets none.
pub fn with_marks(text: &str, marks: &str) -> String {
    text.replacen(UNKNOWN, &format!("{UNKNOWN}{marks}"), 1)
}

impl Traces {
    /// Returns the new trace's mark, or an empty string once the marks run out.
    fn add(&mut self, source: Source, shape: Shape) -> String {
        let mark = char::from_u32(FIRST_MARK + self.all.len() as u32).filter(|mark| is_mark(*mark));
        self.all.extend(mark.map(|_| Trace {
            source,
            shape,
            is_absorbed: false,
            is_shown: false,
            is_sent: false,
        }));
        mark.into_iter().collect()
    }

    fn get(&mut self, mark: char) -> Option<&mut Trace> {
        self.all.get_mut((u32::from(mark) - FIRST_MARK) as usize)
    }

    fn update(&mut self, text: &str, change: impl Fn(&mut Trace)) {
        for mark in marks_in(text).chars() {
            self.get(mark).map(&change);
        }
    }

    pub fn absorb(&mut self, text: &str) {
        self.update(text, |trace| trace.is_absorbed = true);
    }

    fn send(&mut self, text: &str) {
        self.update(text, |trace| trace.is_sent = true);
    }

    fn show(&mut self, text: &str) {
        self.update(text, |trace| trace.is_shown = true);
    }

    /// Detaches the traces of accesses from index `first` on, which have left the analysis.
    pub fn forget_files_from(&mut self, first: usize) {
        for trace in &mut self.all {
            if matches!(trace.source, Source::File(index) if index >= first) {
                trace.source = Source::File(usize::MAX);
            }
        }
    }
}

impl Interpreter {
    /// The value of a variable that the line has not set.
    pub fn ambient(&mut self, name: &str) -> String {
        if is_secret_variable(name) && !self.traces.of_variables.contains_key(name) {
            let mark = self.trace_printed(format!("${name}"), Shape::Opaque);
            self.traces.of_variables.insert(name.into(), mark);
        }
        format!("{UNKNOWN}{}", self.traces.of_variables.get(name).map_or("", String::as_str))
    }

    /// The output of a command that lists all variables.
    pub fn environment(&mut self) -> String {
        let exported: String =
            self.scope.exported.iter().map(|(_, value)| marks_in(value)).collect();
        self.traces.update(&exported, |trace| {
            // Marked values are now `NAME=value` lines. Dotenv values keep their own shape.
            trace.shape =
                if trace.shape == Shape::Opaque { Shape::Environment } else { trace.shape };
        });
        format!(
            "{UNKNOWN}{}{exported}\n",
            self.trace_printed("the environment".into(), Shape::Environment)
        )
    }

    fn trace_printed(&mut self, what: String, shape: Shape) -> String {
        if self.scope.machine == Machine::Throwaway {
            return String::new();
        }
        let is_one_secret = shape == Shape::Opaque && self.scope.machine == Machine::Local;
        self.traces.add(Source::Printed(Disclosure { what, is_one_secret }), shape)
    }

    /// The marks for the files read by the accesses from `first_access` on.
    pub fn trace_files(&mut self, first_access: usize) -> String {
        let mut marks = String::new();
        for index in first_access..self.analysis.accesses.len() {
            let access = &self.analysis.accesses[index];
            if access.action == Action::Read && access.counterpart.is_none() {
                let shape = if is_dotenv(paths::name(&access.path)) {
                    Shape::Dotenv
                } else {
                    Shape::Opaque
                };
                marks.extend(
                    self.written
                        .get(&paths::normalize(&access.path))
                        .map(|content| marks_in(content)),
                );
                marks += &self.traces.add(Source::File(index), shape);
            }
        }
        marks
    }

    /// Adjusts a program's output for the secrets that it fetches, passes on or filters out.
    pub fn trace_output(
        &mut self,
        call: &Invocation,
        first_access: usize,
        printed: String,
    ) -> String {
        let incoming = marks_in(&call.stdin) + &self.trace_files(first_access);
        if let Some(what) = printers::secret_printed_by(call) {
            return format!("{UNKNOWN}{}\n", self.trace_printed(what, Shape::Opaque));
        }
        if filters::queries_environment(call) {
            return self.environment();
        }
        if incoming.is_empty() {
            return printed;
        }
        let Some(view) = View::of(call) else {
            match printers::takes_a_secret(call) {
                true => self.traces.absorb(&incoming),
                false => self.traces.send(&incoming),
            }
            return printed;
        };
        let written: Vec<String> = (self.analysis.accesses[first_access..].iter())
            .filter(|access| access.action == Action::Write)
            .map(|access| paths::normalize(&access.path))
            .collect();
        written.iter().for_each(|file| self.trace_into_file(file, &incoming));

        let mut passed: Vec<char> = incoming.chars().collect();
        passed.sort_unstable();
        passed.dedup();
        passed.retain(|&mark| {
            self.traces.get(mark).is_some_and(|trace| {
                let is_hidden = view.hides(trace.shape);
                trace.is_absorbed |= is_hidden;
                !is_hidden
            })
        });
        with_marks(&without_marks(&printed), &String::from_iter(passed))
    }

    /// A secret in a header or a login is normal use. In any other argument it counts as sent.
    pub fn trace_arguments(&mut self, call: &Invocation) {
        if is_one_of(&call.program, SENDERS) && !printers::takes_a_secret(call) {
            let mut previous = "";
            for word in &call.arguments {
                if !is_one_of(previous, &["-H", "--header", "-u", "--user", "--oauth2-bearer"])
                    && !word.starts_with("--header=")
                {
                    self.traces.send(word);
                }
                previous = word;
            }
        }
    }

    pub fn trace_into_file(&mut self, file: &str, content: &str) {
        let stays_guarded =
            is_dotenv(paths::name(file)) && paths::beneath(file, &self.project).is_some();
        match file {
            _ if is_one_of(file, SCREEN) => self.traces.show(content),
            _ if file == "/dev/null" || stays_guarded => self.traces.absorb(content),
            _ => self.traces.send(content),
        }
    }

    /// Records in the analysis where each secret ended up, given the output of the whole line.
    pub fn settle_secrets(&mut self, printed: &str) {
        self.traces.show(printed);
        for trace in std::mem::take(&mut self.traces.all) {
            match trace.source {
                Source::Printed(disclosure) if trace.is_shown => {
                    self.analysis.disclosures.push(disclosure)
                }
                Source::File(index) if !trace.is_sent && (trace.is_shown || trace.is_absorbed) => {
                    if let Some(access) = self.analysis.accesses.get_mut(index) {
                        access.reading =
                            if trace.is_shown { Reading::Shown } else { Reading::Unseen };
                    }
                }
                _ => {}
            }
        }
    }
}
