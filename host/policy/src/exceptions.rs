//! Applies the user's `[project."PATH"]` tables to that project's own policy.

use std::sync::Arc;

use serde_json::Value;

use crate::guest::Guest;
use crate::hook::Program;
use crate::policy::{Exceptions, Policy};
use crate::trust;

impl Policy {
    /// Whether the policy has guard exceptions but no hooks, as 1.1's `allow --always` wrote it.
    pub fn holds_only_exceptions(&self) -> bool {
        let has_only_config = |written: Value| {
            let mut tables = written["project"].as_object().into_iter().flatten().peekable();
            tables.peek().is_some() && tables.all(|(_, table)| table.get("preset").is_none())
        };
        self.hooks.is_empty()
            && self.first_error().is_none()
            && toml::from_str(&self.source.text).is_ok_and(has_only_config)
    }
}

impl Exceptions {
    /// Changes the hooks that come from a preset. Lists in a guard's config are appended to.
    pub fn apply_to(&self, project: &mut Policy) {
        project.hooks.retain(|hook| !hook.is_from_preset || !self.disabled.contains(&hook.name));
        for hook in project.hooks.iter_mut().filter(|hook| hook.is_from_preset) {
            let given = self.configs.iter().filter(|(name, _)| *name == hook.name);
            let Some(mut guest) = hook.guest().map(|guest| Guest::clone(guest)) else { continue };
            guest.add_config(given.filter_map(|(_, config)| config.as_object().cloned()).flatten());
            let mut changed = (**hook).clone();
            changed.program = Program::Guest(Arc::new(guest));
            // A hook that needs approval must stay as it was approved.
            if !trust::is_needed_by(&changed) {
                *hook = Arc::new(changed);
            }
        }
    }
}
