//! Which hooks an event reaches.

use std::cell::LazyCell;
use std::sync::Arc;

use hookhost_policy::Hook;
use hookhost_policy::trust::{self, Trust};
use hookhost_sandbox::Facts;

use crate::report::{Report, Skip};

pub type LastCheck = fn(&Hook, &Facts) -> Option<Skip>;

/// `last_check` sees each hook that would otherwise run.
pub fn select(facts: &Facts, last_check: LastCheck) -> Vec<Report> {
    let (payload, policies, trust) = (&facts.payload, facts.policies(), Trust::of(facts.places()));
    let skills = LazyCell::new(|| facts.session.skills());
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
        let is_permitted = trust.permits(hook);
        let skipped = if hook.when.is_some() && because.is_none() {
            Some(Skip::Inactive)
        } else if reports.iter().any(repeats) {
            Some(Skip::Duplicate)
        } else if !is_permitted && !hook.runs_before_approval() {
            Some(Skip::Untrusted)
        } else {
            last_check(hook, facts)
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
