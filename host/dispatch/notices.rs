//! What the user should hear about their set-up, once per session.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{Outcome, Report, Skip, admit};
use crate::event::catalog::SESSION_START;
use crate::event::effect::Kind;
use crate::event::{Event, Payload};
use crate::policy::trust::Trust;
use crate::policy::{Hook, Policies, Scope, registration};
use crate::runners::wasm::RunContext;
use crate::store::session;
use crate::store::snapshots::{self, Store};
use crate::text::commas;

pub fn add(outcome: &mut Outcome, payload: &Payload, policies: &Policies, context: &RunContext) {
    let is_start = payload.event == SESSION_START;
    if is_start {
        session::clear_old(&context.places);
        context.approvals().clear_old();
        // Snapshots expire even once no hook takes new ones.
        snapshots::expire_if_due(&Store::of(&context.places), 0);
    }
    if !Event::named(&payload.event).carries(Kind::Message)
        || !context.client.carries(&payload.event, Kind::Message, None)
    {
        return;
    }
    let mut tell = |topic: &str, words: String| {
        if context.session.first_time(topic) {
            outcome.answer.add(&admit::from_host(Kind::Message, &words));
        }
    };

    let awaits_trust =
        |report: &Report| report.skipped == Some(Skip::Untrusted) || report.lacks_config;
    if is_start || outcome.reports.iter().any(awaits_trust) {
        let trust = Trust::of(&context.places);
        let waiting = policies.awaiting_trust(&trust);
        if !waiting.is_empty() {
            // A pull later in the session is news again.
            let identities: String = waiting.iter().map(|hook| hook.identity()).collect();
            tell(&format!("untrusted {identities}"), awaiting_in_words(&waiting));
        }
    }
    if !is_start {
        return;
    }
    // Nobody reads the log until the data is needed, and by then the client has deleted it.
    for report in
        outcome.reports.iter().filter(|r| r.handled.failure.is_some() && r.hook.rights.writes())
    {
        let name = &report.hook.name;
        tell(
            name,
            format!(
                "The hook `{name}` failed, and may store nothing of this session. Run `hookhost doctor`."
            ),
        );
    }
    for problem in policies.0.iter().filter_map(|policy| policy.first_error()) {
        tell(
            &problem.to_string(),
            format!("A policy is broken, and none of its hooks run: {problem}"),
        );
    }
    // It may be a pattern for a secret, or a longer retention.
    for problem in policies.idle_config() {
        tell(&problem.to_string(), problem.to_string());
    }
    // With --policy, the events are registered somewhere that only the caller knows.
    let hooks: Vec<_> = policies.hooks().filter(|hook| hook.scope != Scope::Given).collect();
    let registered = context.client.registered_events(&context.places);
    let mut missing = registration::required_events(&hooks);
    missing.retain(|event| {
        *event != SESSION_START && context.client.sends(event) && !registered.contains_key(*event)
    });
    let is_set_up =
        !registered.is_empty() || policies.0.iter().any(|policy| policy.scope != Scope::Default);
    if !missing.is_empty() && is_set_up {
        tell(
            "unregistered",
            format!(
                "No settings file sends hookhost these events, which a policy needs: {}. Run `{}`.",
                commas(missing),
                crate::clients::init_command(context.client)
            ),
        );
    }
}

fn awaiting_in_words(waiting: &[&Arc<Hook>]) -> String {
    let mut parts = Vec::new();
    for (runs, fate) in [(false, "are skipped"), (true, "run without its config")] {
        let hooks = waiting.iter().filter(|hook| hook.runs_before_approval() == runs);
        let names: BTreeSet<&str> = hooks.map(|hook| hook.name.as_str()).collect();
        if !names.is_empty() {
            parts.push(format!("these hooks {fate}: {}", commas(names)));
        }
    }
    format!(
        "This project's policy asks for rights that you have not approved, so {}. Review them with `hookhost trust`.",
        parts.join("; and ")
    )
}
