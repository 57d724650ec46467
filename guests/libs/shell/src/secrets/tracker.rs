//! The possible secrets of one line, and what has happened to each.

use std::collections::BTreeMap;

use super::filters::{FilterEffect, Shape};
use super::names::{is_dotenv, is_secret_variable};
use super::printers;
use crate::value::{EMPTY, Taints};
use crate::{Analysis, Disclosure, Exposure, Invocation, Machine, Path, Value, is_one_of};

/// Programs that send their input off the machine, or into git history.
const SENDERS: &[&str] =
    &["curl", "wget", "http", "https", "xh", "nc", "gh", "glab", "git", "mail"];
const SCREEN: &[&str] = &["/dev/stdout", "/dev/stderr", "/dev/tty", "/dev/fd/1", "/dev/fd/2"];

enum Origin {
    /// The index of the read in `accesses`. The guards decide whether the file is secret.
    File(usize),
    Printed(Disclosure),
}

struct Secret {
    origin: Origin,
    shape: Shape,
    /// The secret was captured, counted, or reduced to names. It may still be shown later.
    is_absorbed: bool,
    is_shown: bool,
    is_sent: bool,
}

#[derive(Default)]
pub struct Tracker {
    /// A taint is an index into this list.
    secrets: Vec<Secret>,
    of_variables: BTreeMap<String, Taints>,
}

impl Tracker {
    fn add(&mut self, origin: Origin, shape: Shape) -> usize {
        self.secrets.push(Secret {
            origin,
            shape,
            is_absorbed: false,
            is_shown: false,
            is_sent: false,
        });
        self.secrets.len() - 1
    }

    pub fn add_file(&mut self, index: usize, path: &Path) -> usize {
        self.add(
            Origin::File(index),
            if is_dotenv(&path.name()) { Shape::Dotenv } else { Shape::Opaque },
        )
    }

    pub fn add_printed(&mut self, what: Value, shape: Shape, machine: Machine) -> Taints {
        let is_one_secret = shape == Shape::Opaque && machine == Machine::Local;
        let origin = Origin::Printed(Disclosure { what, is_one_secret });
        Vec::from_iter((machine != Machine::Throwaway).then(|| self.add(origin, shape)))
    }

    pub fn is_empty(&self) -> bool {
        self.secrets.is_empty()
    }

    fn update(&mut self, taints: &[usize], change: impl Fn(&mut Secret)) {
        taints.iter().for_each(|&taint| change(&mut self.secrets[taint]));
    }

    pub fn absorb(&mut self, taints: &[usize]) {
        self.update(taints, |secret| secret.is_absorbed = true);
    }

    pub fn send(&mut self, taints: &[usize]) {
        self.update(taints, |secret| secret.is_sent = true);
    }

    /// The secrets that get through a filter. It absorbs the others.
    pub fn filter(&mut self, mut taints: Taints, effect: &FilterEffect) -> Taints {
        taints.sort_unstable();
        taints.dedup();
        let (hidden, passed): (Taints, _) =
            taints.iter().partition(|&&taint| effect.hides(self.secrets[taint].shape));
        self.absorb(&hidden);
        passed
    }

    /// Detaches the secrets of accesses from index `first` on, which have left the analysis.
    pub fn forget_files_from(&mut self, first: usize) {
        for secret in &mut self.secrets {
            if matches!(secret.origin, Origin::File(index) if index >= first) {
                secret.origin = Origin::File(usize::MAX);
            }
        }
    }

    /// The value of a variable that the line has not set.
    pub fn inherited(&mut self, name: &str, machine: Machine) -> Value {
        if is_secret_variable(name) && !self.of_variables.contains_key(name) {
            let taints =
                self.add_printed(Value::literal(format!("${name}")), Shape::Opaque, machine);
            self.of_variables.insert(name.into(), taints);
        }
        Value::tainted(self.of_variables.get(name).cloned().unwrap_or_default())
    }

    /// The output of a command that lists all variables.
    pub fn environment(&mut self, exported: &[(String, Value)], machine: Machine) -> Value {
        let exported: Taints = exported.iter().flat_map(|(_, value)| value.taints()).collect();
        // Tainted values are now `NAME=value` lines. Dotenv values keep their own shape.
        self.update(&exported, |secret| {
            secret.shape =
                if secret.shape == Shape::Opaque { Shape::Environment } else { secret.shape };
        });
        let own = self.add_printed("the environment".into(), Shape::Environment, machine);
        Value::tainted([own, exported].concat()) + "\n"
    }

    /// A secret in a header or a login is normal use. In any other argument it counts as sent.
    pub fn note_arguments(&mut self, call: &Invocation) {
        const LOGINS: &[&str] = &["-H", "--header", "-u", "--user", "--oauth2-bearer"];
        if is_one_of(&call.program, SENDERS) && !printers::takes_a_secret(call) {
            for (previous, word) in [&EMPTY].into_iter().chain(&call.arguments).zip(&call.arguments)
            {
                if !is_one_of(previous, LOGINS) && !word.starts_with("--header=") {
                    self.send(&word.taints());
                }
            }
        }
    }

    pub fn note_write(&mut self, file: &Path, taints: &[usize], project: &Path) {
        let stays_guarded = is_dotenv(&file.name()) && file.is_within(project);
        match file.as_str() {
            file if is_one_of(file, SCREEN) => self.update(taints, |it| it.is_shown = true),
            file if file == "/dev/null" || stays_guarded => self.absorb(taints),
            _ => self.send(taints),
        }
    }

    /// Records in the analysis where each secret ended up, given the output of the whole line.
    pub fn settle(mut self, printed: &Value, analysis: &mut Analysis) {
        self.update(&printed.taints(), |secret| secret.is_shown = true);
        for Secret { origin, is_absorbed, is_shown, is_sent, .. } in self.secrets {
            match origin {
                Origin::Printed(disclosure) if is_shown => analysis.disclosures.push(disclosure),
                Origin::File(index) if !is_sent && (is_shown || is_absorbed) => {
                    if let Some(access) = analysis.accesses.get_mut(index) {
                        access.exposure = if is_shown { Exposure::Shown } else { Exposure::Unseen };
                    }
                }
                _ => {}
            }
        }
    }
}
