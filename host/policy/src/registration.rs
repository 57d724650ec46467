//! Which events a set of hooks needs the client to send, and how long they may take.

use std::sync::Arc;
use std::time::Duration;

use hookhost_base::limits::{CLIENT_MARGIN, COMPILE_ALLOWANCE, UNAPPROVED_ALLOWANCE};
use hookhost_clients::Needs;
use hookhost_event::catalog::{
    CALL_ENDS, CALL_STOPPED, FILE_CHANGED, GATES, PRE_TOOL_USE, SESSION_END, SESSION_START,
    SKILL_TRACKING, STOP, WORKTREE_CREATE,
};

use crate::hook::Hook;
use crate::origin::Scope;
use crate::trust;

/// The time after which the watchdog answers in place of these hooks, even if they still run.
pub fn time_budget<'a>(hooks: impl IntoIterator<Item = &'a Arc<Hook>>) -> Duration {
    let [mut in_turn, mut side_by_side, mut unapproved] = [Duration::ZERO; 3];
    for hook in hooks {
        let timeout = hook.timeout.unwrap_or_default();
        if hook.scope == Scope::Project && !trust::is_needed_by(hook) {
            unapproved += timeout;
        } else if hook.is_script() && !hook.may.iter().any(|kind| kind.changes_the_payload()) {
            side_by_side = side_by_side.max(timeout);
        } else {
            in_turn += timeout;
        }
    }
    in_turn + side_by_side + unapproved.min(UNAPPROVED_ALLOWANCE) + COMPILE_ALLOWANCE
}

/// Whether a hook depends on which skills are active.
pub fn tracks_skills(hook: &Hook) -> bool {
    hook.when.as_ref().is_some_and(|when| !when.skills.is_empty())
}

/// The events without which some hook would not work.
pub fn required_events<'a>(hooks: &[&'a Arc<Hook>]) -> Vec<&'a str> {
    let mut events: Vec<&str> =
        hooks.iter().flat_map(|hook| &hook.on).map(String::as_str).collect();
    if hooks.iter().any(|hook| tracks_skills(hook)) {
        events.extend(SKILL_TRACKING);
    }
    if hooks.iter().any(|hook| hook.rights.takes_snapshots()) {
        events.extend(CALL_ENDS.into_iter().chain([STOP]));
    }
    events.retain(|event| ![WORKTREE_CREATE, CALL_STOPPED].contains(event));
    events.sort_unstable();
    events.dedup();
    events
}

/// The events to register. SessionStart is included, since problems are reported to the user there.
pub fn needs(hooks: &[&Arc<Hook>]) -> Needs {
    let mut needs = Needs::new();
    let mut events = required_events(hooks);
    // Hooks work without these events, but approved prompts and overruled denials go unnoticed.
    let can_object = |hook: &Hook| hook.may.iter().any(|kind| kind.objects());
    if hooks.iter().any(|hook| hook.runs_on(PRE_TOOL_USE) && can_object(hook)) {
        events.extend(CALL_ENDS);
    }
    // Without this event, `undo` takes a session for open a while longer.
    if hooks.iter().any(|hook| hook.rights.takes_snapshots()) {
        events.push(SESSION_END);
    }
    for event in events.iter().copied().chain(events.first().map(|_| SESSION_START)) {
        let running = || hooks.iter().copied().filter(|hook| hook.runs_on(event));
        let need = needs.entry(event.to_owned()).or_default();
        need.timeout = time_budget(running()) + CLIENT_MARGIN;
        // These run before the client gets the answer that stops the call.
        let follows = |hook: &&Arc<Hook>| GATES.contains(&event) && hook.runs_on(CALL_STOPPED);
        if hooks.iter().any(follows) {
            need.timeout += time_budget(hooks.iter().copied().filter(follows));
        }
        if event == FILE_CHANGED {
            let naming = running().filter(|hook| !hook.matcher.matches_everything());
            need.watched = naming.flat_map(|hook| hook.matcher.names()).map(Into::into).collect();
        }
    }
    needs
}
