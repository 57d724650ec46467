//! The `records` import. No guest may write the host's own files, so the host makes these changes.

use hookhost_repo::places::ERROR_LOG;
use hookhost_store::logs::log_in;
use hookhost_store::projects::{self, Project};
use hookhost_store::session;
use hookhost_store::stops::Stops;

use crate::bindings::records as wit;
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
    fn forget_session(&mut self, id: String) -> Result<(), String> {
        self.require_records()?;
        let places = &self.sandbox.places;
        let projects = match self.variables.projects {
            Some(_) => projects::all(places).0,
            None => vec![Project::here(places)],
        };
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
