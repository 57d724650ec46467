//! A project's policy comes with a clone, so its rights wait for the user's approval.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::{fs, io};

use anyhow::Context;
use hookhost_base::{Record, disk, path_text};
use hookhost_repo::Places;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::guest::Guest;
use crate::hook::Hook;
use crate::keys::{self, Approval};
use crate::origin::Scope;

/// The approvals for one repository.
pub struct Trust<'a> {
    places: &'a Places,
    /// Loaded only if some hook needs approval.
    approved: OnceLock<Approved>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Approved {
    /// Only for people who read the file. The file's name identifies the repository.
    project: String,
    hooks: BTreeSet<String>,
    /// The folders that the project's settings may add to the project.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    folders: BTreeSet<String>,
    /// By branch, the digest of a [weaker policy that holds there](super::branch_choice).
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    choices: BTreeMap<String, String>,
}

impl Record for Approved {
    const VERSION: &str = "1.0";
}

type ConfigOf = fn(&Guest) -> &Map<String, Value>;

/// Whether a project's hook needs approval: it could do more than deny, ask or add text.
pub fn is_needed_by(hook: &Hook) -> bool {
    if hook.scope != Scope::Project {
        return false;
    }
    if hook.runs_before_approval() {
        // Config could shorten the archive's retention, or blind the sanitizer.
        let guards_data =
            |guest: &Guest| hook.rights.writes() || guest.builtin().is_some_and(|b| b.is_filter);
        return hook
            .guests()
            .any(|guest| guards_data(guest) && !guest.config_as_approved().is_empty());
    }
    keys::of(hook).any(|key| key.approval == Approval::NeededIf(true))
}

/// A preset's hook as it runs while its config awaits approval, so that a pull pauses neither
/// archiving nor masking. Extra patterns only redact more, so they are kept.
pub fn without_unapproved_config(hook: &Hook) -> Hook {
    hook.with_guests(|guest| {
        let mut guest = Guest::clone(guest);
        let kept = guest.patterns_key();
        guest.config.retain(|key, _| kept == Some(key));
        Arc::new(guest)
    })
}

impl<'a> Trust<'a> {
    pub fn of(places: &'a Places) -> Self {
        Self { places, approved: OnceLock::new() }
    }

    pub fn permits(&self, hook: &Hook) -> bool {
        let is_approved = |checkout| {
            let configs: [ConfigOf; 2] = [Guest::config_as_approved, |guest| &guest.config];
            let mut digests =
                configs.into_iter().map(|config| self.digest_for(checkout, hook, config));
            digests.any(|digest| self.approved().hooks.contains(&digest))
        };
        // A digest reads the hook's component. A fresh clone has no approvals, so skip that.
        !is_needed_by(hook)
            || (!self.approved().hooks.is_empty() && self.checkouts().any(is_approved))
    }

    pub fn permits_folder(&self, folder: &Path) -> bool {
        self.approved().folders.contains(&path_text::encode(folder))
    }

    /// Earlier approvals stay, since another branch or worktree may still have those hooks.
    pub fn approve<'h>(self, hooks: impl IntoIterator<Item = &'h Hook>) -> anyhow::Result<()> {
        let needing = hooks.into_iter().filter(|hook| is_needed_by(hook));
        self.update(|record| record.hooks.extend(needing.map(|hook| self.digest(hook))))
    }

    pub fn approve_folders(self, folders: &[PathBuf]) -> anyhow::Result<()> {
        self.update(|record| record.folders.extend(folders.iter().map(path_text::encode)))
    }

    pub(super) fn choices(&self) -> &BTreeMap<String, String> {
        &self.approved().choices
    }

    pub(super) fn set_choice(self, branch: String, version: Option<String>) -> anyhow::Result<()> {
        self.update(|record| {
            record.choices.remove(&branch);
            record.choices.extend(version.map(|version| (branch, version)));
        })
    }

    fn update(&self, change: impl FnOnce(&mut Approved)) -> anyhow::Result<()> {
        let mut record = self.approved().clone();
        change(&mut record);
        if record == *self.approved() {
            return Ok(());
        }
        let project = self.places.main_checkout.to_string_lossy().into_owned();
        let file = self.file_for(self.name());
        let written = Approved { project, ..record }.write(&file);
        written.with_context(|| format!("cannot write {}", file.display()))
    }

    /// Returns whether there was anything to revoke.
    pub fn revoke(self) -> io::Result<bool> {
        let mut has_revoked = false;
        for checkout in self.checkouts() {
            match fs::remove_file(self.file_for(checkout)) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                removed => has_revoked = removed.map(|()| true)?,
            }
        }
        Ok(has_revoked)
    }

    fn name(&self) -> &Path {
        &self.places.identity().record.name
    }

    /// The names under which this repository can have approvals.
    fn checkouts(&self) -> impl Iterator<Item = &Path> {
        [self.name()].into_iter().chain(self.places.separate_git_folder())
    }

    fn approved(&self) -> &Approved {
        self.approved.get_or_init(|| {
            let mut all = Approved::default();
            for checkout in self.checkouts() {
                let record = Approved::read(&self.file_for(checkout)).unwrap_or_default();
                all.hooks.extend(record.hooks);
                all.folders.extend(record.folders);
                all.choices.extend(record.choices);
            }
            all
        })
    }

    pub fn digest(&self, hook: &Hook) -> String {
        self.digest_for(self.name(), hook, |guest| &guest.config)
    }

    /// Covers what a hook runs and may do, and nothing that an unrelated edit changes. Stored
    /// approvals depend on this exact form.
    fn digest_for(&self, checkout: &Path, hook: &Hook, config_of: ConfigOf) -> String {
        let places = self.places;
        let guests = hook.guests().map(|guest| {
            // A built-in guest is identified by name, so that an upgrade revokes no approval.
            let code = guest.builtin().is_none().then(|| guest.sha256(&places.cache).ok());
            json!({"name": guest.name, "config": config_of(guest), "sha256": code})
        });
        // A preset's rights are hookhost's own: only the config is the project's.
        let keys = hook.keys_where(|key| !hook.is_from_preset && key.approval != Approval::Exempt);
        let mut subject = json!({
            "checkout": checkout.to_string_lossy(),
            "policy": hook.folder.strip_prefix(&places.project).unwrap_or(&hook.folder).to_string_lossy(),
            "command": (hook.is_command() && !hook.is_from_preset).then_some(&hook.name),
            "hook": keys,
            "guests": guests.collect::<Vec<_>>(),
        });
        subject.sort_all_objects();
        disk::sha256(subject.to_string())
    }

    fn file_for(&self, checkout: &Path) -> PathBuf {
        let name = disk::sha256_of_path(checkout);
        self.places.trust().join(name).with_extension("json")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Policy;
    use hookhost_base::Source;

    #[test]
    fn an_approval_of_the_first_release_still_holds() {
        let home = Path::new("/nonexistent");
        let places = Places::new(home.into(), home.join(".claude"), home.into(), &home.join("app"));
        let text = r#"
            version = 1
            preset = "none"
            hook = [
                { on = "Stop", command = ["node", "stop.js"], when = { skill = "a" }, once = true },
                { on = "SessionStart", guest = "rules", read = "{project}/NOTES.md", env = "CI" },
            ]
        "#;
        let source = Source::new(home.join("app/.claude/hookhost.toml"), text);
        let policy = Policy::parse(source, Scope::Project, &places);
        let digests = policy.hooks.iter().map(|hook| Trust::of(&places).digest(hook));
        assert_eq!(
            digests.collect::<Vec<_>>(),
            [
                "5f4ba81ed7d5eb7b00de5974cf9053a1a9eb7060b821557bf341c4a27e7938fb",
                "2a3f2bd8a074e6f0621fccf491d4e406f8a806ff7889ea9c582cc52612b2b557"
            ]
        );
    }
}
