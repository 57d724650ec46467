//! The outcome of one hook on an event.

use std::sync::Arc;

use hookhost_base::limits::REASON_CHARS;
use hookhost_base::{FailureKind, text};
use hookhost_event::{Effect, Event, Kind, Payload};
use hookhost_policy::Hook;
use hookhost_sandbox::Handled;

/// Why a hook that matches the event did not run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Skip {
    Inactive,
    Untrusted,
    Duplicate,
    AlreadyRan,
    NotTried,
    Bystander,
}

impl Skip {
    pub fn name(self) -> &'static str {
        match self {
            Self::Inactive => "inactive",
            Self::Untrusted => "untrusted",
            Self::Duplicate => "duplicate",
            Self::AlreadyRan => "already-ran",
            Self::NotTried | Self::Bystander => "not-run",
        }
    }

    pub fn in_words(self) -> &'static str {
        match self {
            Self::Inactive => "skipped: its skill or agent is not active",
            Self::Untrusted => "skipped: it awaits `hookhost trust`",
            Self::Duplicate => "skipped: an identical hook runs",
            Self::AlreadyRan => "skipped: it runs once per session",
            Self::NotTried => "would run; not tried here, since it can change things",
            Self::Bystander => "skipped: it cannot stop a call",
        }
    }
}

pub struct Dropped {
    pub effect: Effect,
    pub why: String,
    /// The hook lacks the right, as opposed to the event being unable to carry it.
    pub is_forbidden: bool,
}

/// The outcome of one hook that matched the event.
pub struct Report {
    pub hook: Arc<Hook>,
    /// The condition that selected the hook.
    pub because: Option<String>,
    pub skipped: Option<Skip>,
    /// The hook comes from a preset, and runs without the config that awaits approval.
    pub lacks_config: bool,
    /// After the hook has run, `effects` holds only the admitted effects.
    pub handled: Handled,
    pub dropped: Vec<Dropped>,
    /// A masked output that the client does not take. The later hooks get it all the same.
    pub masked_for_hooks: Option<Effect>,
    /// The objections that the user has lifted.
    pub lifted: Vec<Effect>,
}

impl Report {
    pub fn new(hook: &Arc<Hook>) -> Self {
        let (because, skipped, lacks_config, handled, dropped, masked_for_hooks, lifted) =
            Default::default();
        Self {
            hook: Arc::clone(hook),
            because,
            skipped,
            lacks_config,
            handled,
            dropped,
            masked_for_hooks,
            lifted,
        }
    }

    /// The effects that the hook's rules on trial would have had, as far as its `may` goes.
    pub fn trials(&self) -> impl Iterator<Item = &Effect> {
        let may = &self.hook.may;
        self.handled
            .asked
            .trials
            .iter()
            .filter(|effect| may.is_empty() || may.contains(&effect.kind))
    }

    /// Why a hook that could have objected gave no answer.
    pub fn why_unheard(&self) -> Option<&'static str> {
        let why = match self.skipped {
            Some(Skip::Inactive) => "was left out, since it waits for a skill or an agent",
            Some(Skip::Untrusted) => "was left out, since it awaits `hookhost trust`",
            Some(Skip::NotTried) => "was left out, since it runs a program or writes",
            Some(Skip::Duplicate | Skip::AlreadyRan | Skip::Bystander) => return None,
            None if self.handled.asked.has_untried_program => {
                "would run a program, whose verdict is not known"
            }
            None => self.handled.failure.as_ref().map(|_| "failed; `hookhost explain` says why")?,
        };
        self.hook.may.iter().any(|kind| kind.objects()).then_some(why)
    }

    pub fn outcome(&self) -> &'static str {
        let failure = self.handled.failure.as_ref().map(|failure| failure.kind.name());
        self.skipped.map(Skip::name).or(failure).unwrap_or("ok")
    }
}

/// All effects of a report that reach the answer.
pub fn effects_of(report: &Report, payload: &Payload) -> Vec<Effect> {
    let from_host = on_error(report, payload).or_else(|| when_untrusted(report, payload));
    report.handled.effects.iter().cloned().chain(from_host).collect()
}

/// Asks when an untrusted hook that sets `on_error` is skipped, so that the skip is noticed.
fn when_untrusted(report: &Report, payload: &Payload) -> Option<Effect> {
    let hook = &report.hook;
    let is_a_guard = hook.on_error.is_some() && !hook.may.is_empty();
    (report.skipped == Some(Skip::Untrusted) && is_a_guard && payload.is_gate()).then(|| {
        let words = format!(
            "The hook `{}` is new or has changed, and did not check this call. The user can review it with `hookhost trust`.",
            hook.name
        );
        from_host(Kind::Ask, &words)
    })
}

/// The effect that a failed hook's `on_error` asks for.
fn on_error(report: &Report, payload: &Payload) -> Option<Effect> {
    let (failure, kind) =
        (report.handled.failure.as_ref()?, report.hook.on_error.filter(|kind| kind.objects())?);
    let is_observe_only = report.hook.may.is_empty();
    // A broken Stop hook would otherwise keep the model working for ever.
    if is_observe_only || !Event::named(&payload.event).carries(kind) || payload.is_repeated_stop()
    {
        return None;
    }
    // Quoting the hook's own error would give the hook an effect that its `may` lacks.
    let is_own_words = failure.kind == FailureKind::Error && !report.hook.may.contains(&kind);
    let cause = if is_own_words { "see hook-errors.log" } else { &failure.message };
    Some(from_host(kind, &format!("The hook `{}` failed: {cause}", report.hook.name)))
}

pub fn from_host(kind: Kind, words: &str) -> Effect {
    Effect::new(kind, format!("[hookhost] {}", text::printable(&text::clip(words, REASON_CHARS))))
}
