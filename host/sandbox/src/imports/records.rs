//! The `records` import. No grant reaches the host's own files, so the host reads and changes them.

use std::collections::BTreeMap;

use hookhost_event::LiftedBy;
use hookhost_event::catalog::{PRE_TOOL_USE, SESSION_END, SESSION_START};
use hookhost_repo::places::{ERROR_LOG, JOURNAL};
use hookhost_store::logs::{as_logged, log_in};
use hookhost_store::projects::Project;
use hookhost_store::stops::{Stop, Stops};
use hookhost_store::{journal, session};

use crate::bindings::{milliseconds, moment, records as wit};
use crate::state::State;

impl State {
    fn require_records(&self) -> Result<(), String> {
        if self.hook.rights.records {
            return Ok(());
        }
        Err(format!("add `records = true` to `[command.{}]` in the policy", self.hook.name))
    }
}

impl wit::Host for State {
    fn sessions(&mut self, since_ms: u64) -> Result<Vec<wit::ActiveSession>, String> {
        self.require_records()?;
        let entries = journal::since(&self.project().places.state(), &as_logged(moment(since_ms)));
        let mut sessions = BTreeMap::<String, wit::ActiveSession>::new();
        for entry in entries.map_err(|error| format!("cannot read {JOURNAL}: {error}"))? {
            let is_work = ![SESSION_START, SESSION_END].contains(&&*entry.event);
            let Some(id) = entry.session.filter(|_| is_work) else { continue };
            let (time, client) = (entry.time.parse().map_or(0, milliseconds), entry.client);
            let session = sessions.entry(id.clone()).or_insert_with(|| wit::ActiveSession {
                id,
                client: client.unwrap_or(hookhost_clients::DEFAULT.name.into()),
                first_ms: time,
                last_ms: time,
            });
            session.last_ms = time;
        }
        Ok(sessions.into_values().collect())
    }

    fn open_stops(&mut self, since_ms: u64) -> Result<Vec<wit::Stop>, String> {
        self.require_records()?;
        let stops = Stops::of(&self.project().places).open_since(&as_logged(moment(since_ms)));
        let state = self.project().places.state();
        let as_wit = |stop: Stop| {
            Ok(wit::Stop {
                time_ms: stop.time.parse().map_or(0, milliseconds),
                rules: stop.rules().into_iter().map(Into::into).collect(),
                outcome: stop.outcome().into(),
                can_be_lifted: stop.objections.iter().all(|it| it.lifted_by != LiftedBy::Nothing),
                command: stop.command.map(|command| self.filtered_text(&command)).transpose()?,
                id: stop.id,
                session: stop.session,
            })
        };
        let mut stops = stops.map_err(|error| format!("cannot read the stops: {error}"))?;
        // An objection to every call has ended once a later call has passed.
        let first = stops.iter().find(|stop| stop.is_to_every_call());
        let later =
            first.and_then(|stop| journal::since(&state, &stop.time).ok()).unwrap_or_default();
        let passed =
            later.into_iter().filter(|it| it.event == PRE_TOOL_USE && it.verdict != "deny");
        let last_passed: BTreeMap<_, _> = passed.map(|entry| (entry.session, entry.time)).collect();
        stops.retain(|stop| {
            !stop.is_to_every_call() || last_passed.get(&stop.session) <= Some(&stop.time)
        });
        stops.into_iter().map(as_wit).collect()
    }

    fn forget_session(&mut self, id: String) -> Result<(), String> {
        self.require_records()?;
        let (places, all) = (&self.sandbox.places, &self.sandbox.all_projects);
        let projects = if all.is_empty() { &vec![Project::here(places)] } else { all };
        let forget = |project: &Project| session::forget(&id, &project.without_checkout(places));
        projects.iter().try_for_each(forget).map_err(|error| format!("{error:#}"))
    }

    fn filter_again(&mut self) -> Result<(), String> {
        self.require_records()?;
        let filter = self.hook.rights.through.as_ref().ok_or("the command has no `through`")?;
        let places = &self.sandbox.places;
        // Of the host's logs, only these two hold hook output or the agent's commands.
        [log_in(&places.state(), ERROR_LOG), Stops::of(places).log].iter().try_for_each(|log| {
            let rewritten = log.rewrite(|text| Ok(self.sandbox.filter_text(filter, text)?));
            rewritten
                .map_err(|error| format!("cannot redact {}: {error:#}", places.show(&log.path)))
        })
    }
}
