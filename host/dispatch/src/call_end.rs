//! What the end of a call says about its stop. No guest takes part.

use hookhost_base::text::{clip, commas};
use hookhost_event::catalog::POST_TOOL_USE_FAILURE;
use hookhost_event::{Effect, Kind, Payload};
use hookhost_policy::Policies;
use hookhost_sandbox::RunContext;
use hookhost_store::approvals::Digest;
use hookhost_store::stops::{Fate, Stops};

use crate::admit::from_host;
use crate::objections::report_failure;

/// Returns a message for the user if the call had been denied.
pub fn note(payload: &Payload, policies: &Policies, context: &RunContext) -> Option<Effect> {
    let approvals = context.approvals();
    let (has_asked, has_denied) = (approvals.has_asked(), approvals.has_denied());
    if !has_asked && !has_denied {
        return None;
    }
    let tool_use = Digest::of_tool_use(payload).under(policies.given());
    if has_asked && payload.field("is_interrupt") != Some(true) {
        note_approval(&tool_use, payload, context);
    }
    let may_be_the_denial =
        payload.event == POST_TOOL_USE_FAILURE && context.client.reports_denials_as_failures();
    let denial = approvals.take_denial(&tool_use).filter(|_| !may_be_the_denial)?;
    Some(report_overruled(&denial.stop, context))
}

/// A call that was asked about has run, so the user has approved it.
fn note_approval(tool_use: &Digest, payload: &Payload, context: &RunContext) {
    let approvals = context.approvals();
    let Some(ask) = approvals.take_ask(tool_use) else { return };
    if let Some(session) = payload.session_id() {
        report_failure(approvals.approve(session, &ask.covers, &ask.stop), context);
    }
    report_failure(Stops::of(&context.places).record_fate(&ask.stop, Fate::Approved), context);
}

fn report_overruled(id: &str, context: &RunContext) -> Effect {
    let stops = Stops::of(&context.places);
    report_failure(stops.record_fate(id, Fate::Overruled), context);
    let stop = stops.read().into_iter().rfind(|stop| stop.id == id);
    let rules = stop.as_ref().map_or_else(|| "a hook".into(), |stop| commas(stop.rules()));
    context.logs.audit("hookhost", &format!("the stop {id}, by {rules}, was overruled"));
    let call =
        stop.and_then(|stop| stop.command).map(|command| format!(": `{}`", clip(&command, 200)));
    let words = format!(
        "A call that {rules} denied was overruled, and has run{}. A mod or a plugin of the client can do that; `hookhost doctor` names those that it finds.",
        call.unwrap_or_default()
    );
    from_host(Kind::Message, &words)
}
