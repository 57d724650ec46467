//! The `keyvalue` import.

use hookhost_policy::Scope as PolicyScope;
use hookhost_store::values::{Owner, Sharing, Table};

use crate::bindings::keyvalue::{self as wit, Scope};
use crate::state::State;

impl State {
    fn table(&mut self, scope: Scope) -> Result<&mut Table, String> {
        let sharing = match scope {
            Scope::Project => Sharing::Project,
            Scope::Policy => Sharing::Policy,
            Scope::Session => {
                let folder = self.run.as_ref().and_then(|run| run.facts.session.folder());
                Sharing::Session(folder.ok_or("there is no session here")?)
            }
        };
        // A project's guest must not reach the state of the user's guest by taking its name.
        let policy = match self.hook.scope {
            PolicyScope::Given => self.hook.folder.to_string_lossy(),
            scope => scope.name().into(),
        };
        let owner = Owner {
            policy: &policy,
            guest: &self.guest.name,
            spans_projects: self.hook.scope != PolicyScope::Project,
            keeps_changes: self.sandbox.mode.keeps_values(),
        };
        let table = self.values.open(&owner, sharing, &self.sandbox.places, &self.deadline);
        table.map_err(|error| format!("{error:#}"))
    }
}

impl wit::Host for State {
    fn get(&mut self, scope: Scope, key: String) -> Result<Option<String>, String> {
        Ok(self.table(scope)?.values().get(&key).cloned())
    }

    fn set(&mut self, scope: Scope, key: String, value: String) -> Result<(), String> {
        self.table(scope)?.set(key, Some(value)).map_err(|error| format!("{error:#}"))
    }

    fn remove(&mut self, scope: Scope, key: String) -> Result<(), String> {
        self.table(scope)?.set(key, None).map_err(|error| format!("{error:#}"))
    }

    fn keys(&mut self, scope: Scope) -> Result<Vec<String>, String> {
        Ok(self.table(scope)?.values().keys().cloned().collect())
    }
}
