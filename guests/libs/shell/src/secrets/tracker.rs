//! The possible secrets of one line, and what has happened to each.

use super::filters::{FilterEffect, Shape};
use super::names::{is_dotenv, is_secret_variable};
use super::sinks::sink_of;
use crate::deciders::{Decider, may_last};
use crate::outlet::{Disclosed, Disclosure, Ending, Exposure, Form, Outlet, Sink};
use crate::value::{EMPTY, Taints};
use crate::{Analysis, Invocation, Machine, Origin, Path, Step, Value, is_one_of};

const SCREEN: &[&str] = &["/dev/stdout", "/dev/stderr", "/dev/tty", "/dev/fd/1", "/dev/fd/2"];
/// Past this many different outlets, a file counts as untraced.
const MOST_OUTLETS: usize = 16;

enum Source {
    /// The index of the read in `accesses`.
    File(usize),
    Other(Disclosed, Machine),
}

/// A source's content as one filter has left it.
#[derive(Clone)]
struct Content {
    source: usize,
    shape: Shape,
    form: Form,
    /// The `order` of the last step that has handled it.
    order: usize,
    /// It has been captured, counted, reduced to names or used. It may still be shown later.
    is_absorbed: bool,
    sinks: Vec<Sink>,
}

#[derive(Default)]
pub struct Tracker {
    sources: Vec<Source>,
    /// A taint is an index into this list.
    contents: Vec<Content>,
}

impl Tracker {
    fn add(&mut self, source: Source, shape: Shape, order: usize) -> usize {
        self.sources.push(source);
        let (form, is_absorbed, sinks) = Default::default();
        self.contents.push(Content {
            source: self.sources.len() - 1,
            shape,
            form,
            order,
            is_absorbed,
            sinks,
        });
        self.contents.len() - 1
    }

    pub fn add_file(&mut self, index: usize, path: &Path, step: Step) -> usize {
        let shape = if is_dotenv(&path.name()) { Shape::Settings } else { Shape::Opaque };
        // A script on disk can fail after any of its steps, so they count as the line's start.
        let order = if step.origin == Origin::Line { step.within.unwrap_or(step.order) } else { 0 };
        self.add(Source::File(index), shape, order)
    }

    /// A script's output is not followed, so neither is what it could print.
    pub fn add_other(&mut self, what: Disclosed, machine: Machine, step: Step) -> Taints {
        let shape = if what == Disclosed::Environment { Shape::Settings } else { Shape::Opaque };
        let counts = machine != Machine::Throwaway && step.origin == Origin::Line;
        let order = step.within.unwrap_or(step.order);
        Vec::from_iter(counts.then(|| self.add(Source::Other(what, machine), shape, order)))
    }

    pub fn is_empty(&self) -> bool {
        self.contents.is_empty()
    }

    fn update(&mut self, taints: &[usize], change: impl Fn(&mut Content)) {
        taints.iter().for_each(|&taint| change(&mut self.contents[taint]));
    }

    pub fn absorb(&mut self, taints: &[usize]) {
        self.update(taints, |content| content.is_absorbed = true);
    }

    pub fn send(&mut self, taints: &[usize], sink: &Sink) {
        self.update(taints, |content| {
            if content.sinks.len() <= MOST_OUTLETS && !content.sinks.contains(sink) {
                content.sinks.push(sink.clone());
            }
        });
    }

    pub fn date_back(&mut self, taints: &[usize]) {
        self.update(taints, |content| content.form.is_from_history = true);
    }

    /// What the filter at `order` lets through.
    pub fn filter(&mut self, mut taints: Taints, effect: &FilterEffect, order: usize) -> Taints {
        taints.sort_unstable();
        taints.dedup();
        let mut passed = Taints::new();
        for taint in taints {
            let content = &mut self.contents[taint];
            let Some(form) = effect.apply(&content.form, content.shape) else {
                content.is_absorbed = true;
                continue;
            };
            let filtered =
                Content { form, order, is_absorbed: false, sinks: Vec::new(), ..*content };
            passed.push(self.contents.len());
            self.contents.push(filtered);
        }
        passed
    }

    /// Detaches the secrets of accesses from index `first` on, which have left the analysis.
    pub fn forget_files_from(&mut self, first: usize) {
        for source in &mut self.sources {
            if matches!(source, Source::File(index) if *index >= first) {
                *source = Source::File(usize::MAX);
            }
        }
    }

    /// The value of a variable that the line has not set.
    pub fn inherited(&mut self, name: &str, machine: Machine, step: Step) -> Value {
        let is_a_setting = name.contains('_') && !name.contains(char::is_lowercase);
        let may_be_secret = is_a_setting || is_secret_variable(name);
        let step = Step { within: None, ..step };
        Value::tainted(if may_be_secret {
            self.add_other(Disclosed::Variable(name.into()), machine, step)
        } else {
            Taints::new()
        })
    }

    /// The output of a command that lists all variables.
    pub fn environment(
        &mut self,
        exported: &[(String, Value)],
        machine: Machine,
        step: Step,
    ) -> Value {
        let exported: Taints = exported.iter().flat_map(|(_, value)| value.taints()).collect();
        self.update(&exported, |content| content.shape = Shape::Settings);
        Value::tainted([self.add_other(Disclosed::Environment, machine, step), exported].concat())
            + "\n"
    }

    /// A secret in a header or a login is normal use. In any other argument of a command that sends
    /// or posts, it counts as sent.
    pub fn note_arguments(&mut self, call: &Invocation) {
        const LOGINS: &[&str] = &["-H", "--header", "-u", "--user", "--oauth2-bearer"];
        let words = [&EMPTY].into_iter().chain(&call.arguments).zip(&call.arguments);
        let sent = words.filter(|(previous, word)| {
            !is_one_of(previous, LOGINS) && !word.starts_with("--header=")
        });
        let taints: Taints = sent.flat_map(|(_, word)| word.taints()).collect();
        if !taints.is_empty()
            && let Some(sink @ (Sink::Post(_) | Sink::Network)) = sink_of(call)
        {
            self.send(&taints, &sink);
        }
    }

    pub fn note_write(&mut self, file: &Path, taints: &[usize]) {
        match file.as_str() {
            file if is_one_of(file, SCREEN) => self.send(taints, &Sink::Screen(Ending::default())),
            "/dev/null" => self.absorb(taints),
            path if path.starts_with("/dev/tcp/") => self.send(taints, &Sink::Network),
            _ => self.send(taints, &Sink::File(file.clone())),
        }
    }

    /// Records in the analysis where each secret ended up, given the output of the whole line and
    /// the commands that decide its exit status.
    pub fn settle(mut self, printed: &Value, deciders: Vec<Decider>, analysis: &mut Analysis) {
        self.send(&printed.taints(), &Sink::Screen(Ending::default()));
        let of_line = analysis.invocations.iter().filter(|call| call.step.origin == Origin::Line);
        let last_program = of_line.rev().find(|call| may_last(call)).map(|call| call.step.order);
        let last_failure = deciders
            .iter()
            .filter(|it| it.may_fail_after(0))
            .max_by_key(|it| (it.order, it.may_fail_after(it.order)));
        let mut exposures = vec![Exposure::Untraced; self.sources.len()];
        for Content { source, form, order, is_absorbed, sinks, .. } in self.contents {
            if exposures[source] == Exposure::Untraced && (is_absorbed || !sinks.is_empty()) {
                exposures[source] = Exposure::Traced(Vec::new());
            }
            let Exposure::Traced(outlets) = &mut exposures[source] else { continue };
            for mut sink in sinks {
                if let Sink::Screen(ending) = &mut sink {
                    ending.may_fail = last_failure.is_some_and(|it| it.may_fail_after(order));
                    ending.may_last = last_program > Some(order);
                }
                let outlet = if outlets.len() < MOST_OUTLETS {
                    Outlet { sink, form: form.clone() }
                } else {
                    Outlet::default()
                };
                if !outlets.contains(&outlet) {
                    outlets.push(outlet);
                }
            }
        }
        for (source, exposure) in self.sources.into_iter().zip(exposures) {
            match (source, exposure) {
                (_, Exposure::Untraced) => {}
                (Source::File(index), exposure) => analysis
                    .accesses
                    .get_mut(index)
                    .into_iter()
                    .for_each(|access| access.exposure.add(&exposure)),
                (Source::Other(source, machine), Exposure::Traced(outlets)) => {
                    let disclosure = |outlet| Disclosure {
                        source: source.clone(),
                        is_local: machine == Machine::Local,
                        outlet,
                    };
                    analysis.disclosures.extend(outlets.into_iter().map(disclosure));
                }
            }
        }
        analysis.deciding_inputs =
            deciders.into_iter().flat_map(|decider| decider.inputs).collect();
    }
}
