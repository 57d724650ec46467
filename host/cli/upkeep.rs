//! Migration, repair and expiry. These run between tool calls, and a failure changes no verdict.

use hookhost_base::limits::MOVE_TIME;
use hookhost_event::Payload;
use hookhost_event::catalog::{SESSION_START, STOP, USER_PROMPT_SUBMIT};
use hookhost_repo::Places;
use hookhost_sandbox::Facts;
use hookhost_setup::standby;
use hookhost_store::approvals::Approvals;
use hookhost_store::{relocate, session};

/// Moves misplaced state to its proper folder. On a tool call, only locates the state.
pub fn find_state(payload: Option<&Payload>, places: &mut Places) -> anyhow::Result<()> {
    if payload.is_none_or(Payload::is_about_a_call) {
        relocate::follow(places);
        return Ok(());
    }
    relocate::gather(places, Some(MOVE_TIME))
}

/// Runs before an event's hooks.
pub fn before(Facts { sandbox, payload, session, .. }: &Facts) {
    let (places, is_start) = (&sandbox.places, payload.event == SESSION_START);
    // A call that has just ended may have been a `git clean` that removed the standby.
    if !payload.is_gate()
        && let Err(error) = standby::restore(is_start, &sandbox.policies, places)
    {
        sandbox.logs.failure(format!("{error:#}"));
    }
    // Only these events can carry a notice about what will expire.
    if payload.is_call_end()
        || [SESSION_START, USER_PROMPT_SUBMIT, STOP].contains(&payload.event.as_str())
    {
        let tell = |notice| session.postpone(&hookhost_dispatch::expiry_notice(&notice, places));
        let notices = hookhost_timeline::upkeep(places, payload.is_call_end());
        if let Err(error) = notices.and_then(|notices| notices.into_iter().try_for_each(tell)) {
            sandbox.logs.failure(format!("cannot trim the timelines: {error}"));
        }
    }
    if is_start {
        session::clear_old(places);
        hookhost_sandbox::clear_old_caches(places);
        Approvals::of(places).clear_old();
    }
}
