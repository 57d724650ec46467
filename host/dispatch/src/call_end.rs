//! Resolves a call's stop when the call ends. No guest takes part.

use hookhost_base::text::{clip, commas};
use hookhost_event::catalog::POST_TOOL_USE_FAILURE;
use hookhost_event::{Effect, Kind};
use hookhost_sandbox::Facts;
use hookhost_store::stops::{Resolution, Stops};

use crate::report::from_host;
use crate::stop;

/// If the call had been denied, returns the id of its stop and a message for the user.
pub fn note(facts: &Facts) -> Option<(String, Effect)> {
    let (payload, approvals) = (&facts.payload, facts.approvals());
    let (has_asked, has_denied) = (approvals.has_asked(), approvals.has_denied());
    let tool_use = (has_asked || has_denied).then(|| stop::tool_use(facts))?;
    // A call that prompted has run, so the user approved it.
    if payload.field("is_interrupt") != Some(true)
        && let Some(ask) = approvals.take_ask(&tool_use)
    {
        if let Some(session) = payload.session_id() {
            stop::report_failure(approvals.approve(session, &ask.covers, &ask.stop), facts);
        }
        stop::resolve(&ask.stop, Resolution::Approved, facts);
    }
    let may_be_the_denial =
        payload.event == POST_TOOL_USE_FAILURE && !facts.client.is_claude_code();
    let denial = approvals.take_denial(&tool_use).filter(|_| !may_be_the_denial)?;
    let message = report_overruled(&denial.stop, facts);
    Some((denial.stop, message))
}

fn report_overruled(id: &str, facts: &Facts) -> Effect {
    stop::resolve(id, Resolution::Overruled, facts);
    let stop = Stops::of(facts.places()).read().into_iter().rfind(|stop| stop.id == id);
    let rules = stop.as_ref().map_or_else(|| "a hook".into(), |stop| commas(stop.rules()));
    facts.sandbox.logs.audit("hookhost", &format!("the stop {id}, by {rules}, was overruled"));
    let call =
        stop.and_then(|stop| stop.command).map(|command| format!(": `{}`", clip(&command, 200)));
    let words = format!(
        "A call that {rules} denied was overruled, and has run{}. A mod or a plugin of the client can do that; `hookhost doctor` names those that it finds.",
        call.unwrap_or_default()
    );
    from_host(Kind::Message, &words)
}
