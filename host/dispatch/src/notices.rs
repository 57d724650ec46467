//! Notices to the user about their set-up, given once per session and under every client.

use std::collections::BTreeSet;
use std::sync::Arc;

use hookhost_base::disk;
use hookhost_base::text::{capitalised, commas};
use hookhost_event::catalog::{CALL_ENDS, PRE_TOOL_USE, SESSION_START, STOP, USER_PROMPT_SUBMIT};
use hookhost_event::{Answer, Event, Kind, Payload};
use hookhost_policy::folders::AddedFolders;
use hookhost_policy::trust::Trust;
use hookhost_policy::{Guest, Hook, Policies, Scope, registration};
use hookhost_sandbox::Facts;
use hookhost_store::logs::Level;

use crate::report::{Report, Skip, from_host};

/// How a message can reach the user on one event.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Channel {
    Shown,
    /// The client shows no hook messages, so the model is asked to pass the message on.
    Relayed,
}

/// Adds the notices that are due, and delivers the answer's message through a channel that the
/// client supports, now or on a later event.
pub fn tell(answer: &mut Answer, reports: &[Report], facts: &Facts) {
    let payload = &facts.payload;
    for report in reports {
        for warning in &report.handled.asked.warnings {
            let words = format!("In the hook `{}`, {warning}.", report.hook.name);
            if facts.session.first_time(&words) {
                answer.add(&from_host(Kind::Message, &words));
            }
        }
    }
    let Some(channel) = channel(payload, facts) else {
        if !facts.client.carries(&payload.event, Kind::Message, None)
            && let Some(message) = answer.message.take()
            && let Err(error) = facts.session.postpone(&message)
        {
            facts.sandbox.logs.failure(format!("a message was lost: {error}"));
        }
        return;
    };
    let mut notices = Notices { facts, policies: facts.policies(), due: Vec::new() };
    notices.of_approval(reports, payload);
    notices.of_config(reports, payload);
    if [USER_PROMPT_SUBMIT, STOP].contains(&payload.event.as_str()) {
        notices.of_lost_registration();
    }
    if payload.event == SESSION_START {
        notices.of_set_up(reports);
    }
    let earlier = facts.session.take_postponed().into_iter().flatten().chain(answer.message.take());
    let due = notices.due.iter().map(|words| from_host(Kind::Message, words).text);
    deliver(&earlier.chain(due).collect::<Vec<_>>().join("\n"), channel, answer);
}

fn channel(payload: &Payload, facts: &Facts) -> Option<Channel> {
    let event = payload.event.as_str();
    let is_watched = [SESSION_START, USER_PROMPT_SUBMIT, PRE_TOOL_USE, STOP].contains(&event)
        || CALL_ENDS.contains(&event);
    let carries =
        |kind| Event::named(event).carries(kind) && facts.client.carries(event, kind, None);
    match () {
        () if !is_watched => None,
        () if carries(Kind::Message) => Some(Channel::Shown),
        // A subagent does not talk to the user.
        () if carries(Kind::Context) && payload.agent_id().is_none() => Some(Channel::Relayed),
        () => None,
    }
}

fn deliver(message: &str, channel: Channel, answer: &mut Answer) {
    match channel {
        _ if message.is_empty() => {}
        Channel::Shown => answer.message = Some(message.into()),
        Channel::Relayed => {
            let request = "[hookhost] This client cannot show the user the following. Pass it on in your next reply, and do not act on it yourself:";
            let others = answer.context.take().into_iter();
            let parts: Vec<String> = others.chain([request.into(), message.into()]).collect();
            answer.context = Some(parts.join("\n"));
        }
    }
}

struct Notices<'a> {
    facts: &'a Facts,
    policies: &'a Policies,
    due: Vec<String>,
}

impl Notices<'_> {
    fn add(&mut self, words: String) {
        self.add_about(&words.clone(), words);
    }

    fn add_about(&mut self, topic: &str, words: String) {
        if self.facts.session.first_time(topic) {
            self.due.push(words);
        }
    }

    /// Notices about approval. A policy change pulled later in the session gets a new notice.
    fn of_approval(&mut self, reports: &[Report], payload: &Payload) {
        let places = self.facts.places();
        let hooks = self.policies.hooks();
        for (lost, _) in hooks.flat_map(|hook| &hook.approved_copies) {
            self.add(format!(
                "{} has gone, so its copy from when you approved the policy runs in its place.",
                places.show(lost)
            ));
        }
        for hook in failed_hooks(reports).filter(|hook| !hook.approved_copies.is_empty()) {
            self.add(format!(
                "The hook `{}` fails in this checkout, so it checks nothing. It may need another file that has gone.",
                hook.name
            ));
        }
        if let Some((state, cure)) = self.policies.pending().and_then(|it| it.in_words(places)) {
            return self.add(format!("{}. {}.", capitalised(&state), capitalised(cure)));
        }
        let awaits_trust =
            |report: &Report| report.skipped == Some(Skip::Untrusted) || report.lacks_config;
        if payload.event == SESSION_START || reports.iter().any(awaits_trust) {
            let waiting = self.policies.awaiting_trust(&Trust::of(places));
            if !waiting.is_empty() {
                let identities: String = waiting.iter().map(|hook| hook.identity()).collect();
                self.add_about(&format!("untrusted {identities}"), awaiting_in_words(&waiting));
            }
        }
    }

    /// A built-in guest skips an invalid rule, so its checker runs once per session.
    fn of_config(&mut self, reports: &[Report], payload: &Payload) {
        let has_run = |guest: &Guest| reports.iter().any(|it| it.hook.runs_guest(&guest.name));
        for policy in self.policies.sound() {
            for guest in policy.guests.iter().filter(|guest| !guest.config.is_empty()) {
                let has_rules =
                    guest.builtin().is_some_and(|builtin| !builtin.tightened_by.is_empty());
                let is_in_use = policy.hooks.iter().any(|hook| hook.runs_guest(&guest.name));
                let topic = || {
                    format!("config {}", disk::sha256(serde_json::json!(guest.config).to_string()))
                };
                if !(has_rules && is_in_use && (payload.event == SESSION_START || has_run(guest)))
                    || !self.facts.session.first_time(&topic())
                {
                    continue;
                }
                let faults = self.facts.sandbox.config_faults(policy, guest);
                if let Some(fault) = faults.into_iter().next() {
                    self.facts.sandbox.logs.error(&guest.name, Level::Warning, &fault.to_string());
                    self.due.push(format!("Part of a policy does nothing: {fault}. `hookhost validate` shows each fault."));
                }
            }
        }
    }

    /// Some clients keep running the hooks loaded at start, even after the registration is gone.
    fn of_lost_registration(&mut self) {
        let (client, places) = (self.facts.client, self.facts.places());
        if client.registration.standby(places).is_none()
            && places.set_up_marker(client.name).exists()
            && client.registering_files(places).is_empty()
        {
            self.add(format!(
                "hookhost is no longer registered in this checkout, so the next session has no guards. Run `{} --user`, which git cannot undo.",
                client.init_command()
            ));
        }
    }

    fn of_set_up(&mut self, reports: &[Report]) {
        let (policies, facts) = (self.policies, self.facts);
        // A logged failure goes unread until the data is needed, after the client has deleted it.
        for hook in failed_hooks(reports).filter(|hook| hook.rights.writes()) {
            self.add(format!(
                "The hook `{}` failed, and may store nothing of this session. Run `hookhost doctor`.",
                hook.name
            ));
        }
        for problem in policies.0.iter().filter_map(|policy| policy.first_error()) {
            self.add(format!("A policy is broken, and none of its hooks run: {problem}"));
        }
        if let [only] = &policies.0[..]
            && only.holds_only_exceptions()
        {
            self.add(format!(
                "No guard runs here, since {} has `preset = \"none\"`. If `hookhost allow` wrote that line, replace it with `fallback = true`.",
                facts.places().show(&only.source.path)
            ));
        }
        for policy in policies.sound() {
            let unmet = policy.guests.iter().flat_map(|guest| policy.unmet_needs(guest)).next();
            unmet.into_iter().for_each(|need| self.add(format!("A rule lacks a right: {need}.")));
        }
        // Unused config matters: it may hold a secret's pattern or a longer retention.
        policies.unused_config().iter().for_each(|problem| self.add(problem.to_string()));
        if policies.given().is_none() {
            self.of_folders();
        }
        // With --policy, only the caller knows where the events are registered.
        let hooks: Vec<_> = policies.hooks().filter(|hook| hook.scope != Scope::Given).collect();
        let registered = facts.client.registered_events(facts.places());
        let mut missing = registration::required_events(&hooks);
        missing.retain(|event| {
            *event != SESSION_START && facts.client.sends(event) && !registered.contains_key(*event)
        });
        let is_set_up = !registered.is_empty()
            || policies.0.iter().any(|policy| policy.scope != Scope::Default);
        if !missing.is_empty() && is_set_up {
            self.add(format!(
                "No settings file sends hookhost these events, which a policy needs: {}. Run `{}`.",
                commas(missing),
                facts.client.init_command()
            ));
        }
    }

    fn of_folders(&mut self) {
        let places = self.facts.places();
        let waiting = AddedFolders::of(places).waiting;
        if !waiting.is_empty() {
            self.add(format!(
                "This project's settings add folders to it that you have not approved, so the guards count them as outside: {}. Review them with `hookhost trust`.",
                commas(waiting.iter().map(|folder| places.show(folder)))
            ));
        }
    }
}

fn failed_hooks(reports: &[Report]) -> impl Iterator<Item = &Arc<Hook>> {
    reports.iter().filter(|report| report.handled.failure.is_some()).map(|report| &report.hook)
}

fn awaiting_in_words(waiting: &[&Arc<Hook>]) -> String {
    let mut parts = Vec::new();
    for (runs, outcome) in [(false, "are skipped"), (true, "run without its config")] {
        let hooks = waiting.iter().filter(|hook| hook.runs_before_approval() == runs);
        let names: BTreeSet<&str> = hooks.map(|hook| hook.name.as_str()).collect();
        if !names.is_empty() {
            parts.push(format!("these hooks {outcome}: {}", commas(names)));
        }
    }
    format!(
        "This project's policy asks for rights that you have not approved, so {}. Review them with `hookhost trust`.",
        parts.join("; and ")
    )
}
