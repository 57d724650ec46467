//! Which hooks an event reaches.

use std::cell::LazyCell;
use std::sync::Arc;

use hookhost_event::Payload;
use hookhost_policy::registration::tracks_skills;
use hookhost_policy::trust::{self, Trust};
use hookhost_policy::{Hook, Policies};
use hookhost_sandbox::RunContext;
use hookhost_store::logs::Level;

use crate::{Mode, Report};

/// Why a hook that matches the event did not run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Skip {
    Inactive,
    Untrusted,
    Duplicate,
    AlreadyRan,
    NotTried,
}

impl Skip {
    pub fn name(self) -> &'static str {
        match self {
            Self::Inactive => "inactive",
            Self::Untrusted => "untrusted",
            Self::Duplicate => "duplicate",
            Self::AlreadyRan => "already-ran",
            Self::NotTried => "not-run",
        }
    }

    pub fn in_words(self) -> &'static str {
        match self {
            Self::Inactive => "skipped: its skill or agent is not active",
            Self::Untrusted => "skipped: it awaits `hookhost trust`",
            Self::Duplicate => "skipped: an identical hook runs",
            Self::AlreadyRan => "skipped: it runs once per session",
            Self::NotTried => "would run; not tried here, since it can change things",
        }
    }
}

/// Keeps track of skills if a condition, or a guest that might ask, could want to know.
pub fn track_skills(payload: &Payload, policies: &Policies, context: &RunContext) {
    let might_ask = |hook: &Hook| hook.guest().is_some_and(|guest| guest.builtin().is_none());
    if policies.hooks().any(|hook| tracks_skills(hook) || might_ask(hook))
        && let Err(error) = context.session.observe(payload)
    {
        context.logs.error(
            "hookhost",
            Level::Error,
            &format!("cannot record the active skills: {error}"),
        );
    }
}

pub fn select(
    payload: &Payload,
    policies: &Policies,
    context: &RunContext,
    mode: Mode,
) -> Vec<Report> {
    let trust = Trust::of(&context.places);
    let skills = LazyCell::new(|| context.session.skills());
    let mut reports: Vec<Report> = Vec::new();
    for hook in policies
        .hooks()
        .filter(|hook| hook.runs_on(&payload.event) && payload.is_selected_by(&hook.matcher))
    {
        let because = hook.when.as_ref().and_then(|when| {
            let skills = if when.whole_session { &skills.ever } else { &skills.active };
            when.met_by(skills, payload.agent_type())
        });
        let repeats = |earlier: &Report| {
            matches!(earlier.skipped, None | Some(Skip::NotTried))
                && (earlier.hook.name == hook.name || hook.is_script())
                && earlier.hook.identity() == hook.identity()
        };
        let once_key = || format!("once {:?} {} {}", hook.on, hook.matcher.text, hook.identity());
        let is_permitted = trust.permits(hook);
        let skipped = if hook.when.is_some() && because.is_none() {
            Some(Skip::Inactive)
        } else if reports.iter().any(repeats) {
            Some(Skip::Duplicate)
        } else if !is_permitted && !hook.runs_before_approval() {
            Some(Skip::Untrusted)
        } else if mode == Mode::Explain {
            (hook.is_script() || hook.rights.writes()).then_some(Skip::NotTried)
        } else {
            (hook.once && !context.session.first_time(&once_key())).then_some(Skip::AlreadyRan)
        };
        let lacks_config = !is_permitted && hook.runs_before_approval();
        let hook = match lacks_config {
            true => &Arc::new(trust::without_unapproved_config(hook)),
            false => hook,
        };
        reports.push(Report { because, skipped, lacks_config, ..Report::new(hook) });
    }
    reports
}
