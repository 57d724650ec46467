//! The result of running a hook: its requests, and any failure.

use std::collections::BTreeSet;
use std::time::Duration;

use hookhost_base::{Failure, FailureKind};
use hookhost_event::{Effect, Subject};
use hookhost_timeline::Request;

use crate::script_output;

#[derive(Debug, Default)]
pub struct Handled {
    pub effects: Vec<Effect>,
    /// The subjects of the hook's objections, including those that the user has approved.
    pub subjects: Vec<Subject>,
    pub snapshot: Option<Request>,
    pub asked: Asked,
    pub duration: Duration,
    pub failure: Option<Failure>,
    /// The hook's output other than its answer.
    pub printed: String,
    pub repairs: Vec<script_output::Repair>,
}

/// What a hook has for the user and the logs, beside its answer to the client.
#[derive(Debug, Default)]
pub struct Asked {
    pub notices: Vec<String>,
    /// The effects that rules on trial would have had.
    pub trials: Vec<Effect>,
    /// Why a program did not run to its end, in the host's words.
    pub warnings: BTreeSet<String>,
    /// A dry run has refused a program.
    pub has_untried_program: bool,
}

impl Handled {
    pub fn failed(failure: Failure) -> Self {
        Self { failure: Some(failure), ..Self::default() }
    }

    /// Combines the results of a hook that ran once for each file of a call.
    pub fn and(mut self, next: Self) -> Self {
        for effect in next.effects {
            if !self.effects.contains(&effect) {
                self.effects.push(effect);
            }
        }
        self.subjects.extend(next.subjects);
        self.asked.notices.extend(next.asked.notices);
        self.asked.trials.extend(next.asked.trials);
        self.asked.warnings.extend(next.asked.warnings);
        self.asked.has_untried_program |= next.asked.has_untried_program;
        self.printed += &next.printed;
        self.repairs.extend(next.repairs);
        Self { failure: self.failure.or(next.failure), ..self }
    }

    pub fn from_script(event: &str, output: &script_output::Output) -> Self {
        let script_output::Reading { effects, repairs, failure } =
            script_output::read(event, output);
        let failure = failure.map(|message| Failure::new(FailureKind::Error, message));
        let is_the_answer = failure.is_some() || output.status == Some(2);
        let printed = if is_the_answer { &[][..] } else { &output.stderr };
        let printed = String::from_utf8_lossy(printed).into_owned();
        Self { effects, failure, printed, repairs, ..Self::default() }
    }
}
