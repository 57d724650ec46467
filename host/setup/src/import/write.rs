//! Carrying out an import's plan.

use std::path::PathBuf;

use anyhow::Context;
use hookhost_clients as clients;
use hookhost_clients::claude::settings::LOCAL_FILE;
use hookhost_policy::trust::Trust;
use hookhost_policy::{Policies, Scope};
use hookhost_repo::Places;
use hookhost_store::{projects, state_folder};

use super::Plan;
use crate::edit::Edit;
use crate::{approve, standby};

impl Plan {
    /// Makes the changes. Returns the backups of the files as they were.
    pub fn write(&self, places: &Places) -> anyhow::Result<Vec<PathBuf>> {
        let backups = self.back_up(places)?;
        let in_projects = self.added.iter().filter(|(_, hook)| hook.scope == Scope::Project);
        let mut projects: Vec<&Places> = in_projects.map(|(project, _)| project).collect();
        projects.dedup_by_key(|project| &project.start);
        approve::with_edit(&projects, None, || {
            for (project, hook) in &self.added {
                projects::settle(&mut project.clone(), true)?;
                Trust::of(project).approve([&**hook])?;
            }
            self.changes.iter().try_for_each(Edit::save)
        })?;
        for project in projects {
            standby::refresh(clients::DEFAULT, &Policies::load(project, None), project)?;
        }
        Ok(backups)
    }

    fn back_up(&self, places: &Places) -> anyhow::Result<Vec<PathBuf>> {
        let mut backups = Vec::new();
        for Edit { source, .. } in self.changes.iter().filter(|edit| edit.source.path.exists()) {
            let mut place = source.path.clone();
            // Git ignores the local settings, which often hold keys, but not a backup beside them.
            if place.ends_with(LOCAL_FILE) {
                state_folder::prepare(&places.state())?;
                place = places.state().join(LOCAL_FILE);
            }
            let names =
                (0..).map(|count| if count == 0 { "bak".into() } else { format!("{count}.bak") });
            let backup =
                names.map(|name| place.with_added_extension(name)).find(|path| !path.exists());
            let backup = backup.unwrap_or_default();
            std::fs::copy(&source.path, &backup)
                .with_context(|| format!("cannot write {}", backup.display()))?;
            backups.push(backup);
        }
        Ok(backups)
    }
}
