//! One policy file, with its bases and presets, checked.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hookhost_base::{Diagnostic, Source};
use serde_json::Value;

use crate::guest::Guest;
use crate::hook::Hook;
use crate::origin::{Place, Scope};

#[derive(Clone, Debug)]
pub struct Policy {
    pub source: Arc<Source>,
    /// The files that it extends, the nearest first.
    pub bases: Vec<Arc<Source>>,
    pub scope: Scope,
    /// The folder of the file, which `{policy}` stands for.
    pub folder: PathBuf,
    /// The built-in guests, and those that the file declares.
    pub guests: Vec<Arc<Guest>>,
    /// The presets' hooks first, then each base's hooks, then the file's own hooks.
    pub hooks: Vec<Arc<Hook>>,
    /// The file's own `[command.NAME]` tables, as hooks on no event.
    pub commands: Vec<Arc<Hook>>,
    pub problems: Vec<Diagnostic>,
    /// In a project's policy in force: the checkout's version, unless that version is approved.
    pub proposal: Option<Box<Proposal>>,
    /// In the user's policy: whether its preset runs only where a project has no policy.
    pub is_fallback: bool,
    pub(crate) exceptions: Exceptions,
}

impl Policy {
    /// A policy with an error runs nothing, since the error may be in a key that restricts a hook.
    pub fn first_error(&self) -> Option<&Diagnostic> {
        self.problems.iter().find(|problem| problem.is_error())
    }

    pub fn error(&self, id: &'static str, place: Place, message: String) -> Diagnostic {
        place.base.as_ref().unwrap_or(&self.source).error(id, place.span, message)
    }

    pub fn warning(&self, id: &'static str, place: Place, message: String) -> Diagnostic {
        place.base.as_ref().unwrap_or(&self.source).warning(id, place.span, message)
    }

    /// The policy's own file, and the files that it extends.
    pub fn sources(&self) -> impl Iterator<Item = &Arc<Source>> {
        [&self.source].into_iter().chain(&self.bases)
    }

    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.sources().map(|source| &source.path)
    }

    pub fn file_of<'a>(&'a self, place: &'a Place) -> &'a Path {
        &place.base.as_ref().unwrap_or(&self.source).path
    }

    /// Each key of a guest's config, and the files that gave it its value, the farthest first.
    pub fn origins_of_config<'a>(
        &'a self,
        guest: &'a Guest,
    ) -> impl Iterator<Item = (&'a str, Vec<&'a Path>)> {
        guest.config.iter().map(|(key, value)| {
            let places = guest
                .config_places
                .iter()
                .filter(|(path, _)| matches!(&path[..], [only] if only == key));
            let mut files: Vec<&Path> = places.map(|(_, place)| self.file_of(place)).collect();
            files.dedup();
            // Only lists add up.
            let overridden = if value.is_array() { 0 } else { files.len().saturating_sub(1) };
            (key.as_str(), files.split_off(overridden))
        })
    }

    pub fn guest(&self, name: &str) -> Option<&Arc<Guest>> {
        self.guests.iter().find(|guest| guest.name == name)
    }

    /// Gives every hook and command the guests that `change` returns.
    pub(crate) fn change_guests(&mut self, change: impl Fn(&Guest) -> Option<Guest>) {
        for changed in self.guests.iter().filter_map(|guest| change(guest)).collect::<Vec<_>>() {
            let changed = Arc::new(changed);
            let is_it = |guest: &Guest| guest.name == changed.name;
            let replaced =
                |guest: &Arc<Guest>| Arc::clone(if is_it(guest) { &changed } else { guest });
            for hook in self.hooks.iter_mut().chain(&mut self.commands) {
                if hook.guests().any(|guest| is_it(guest)) {
                    *hook = Arc::new(hook.with_guests(replaced));
                }
            }
            self.guests = self.guests.iter().map(replaced).collect();
        }
    }

    pub fn hooks_and_commands(&self) -> impl Iterator<Item = &Arc<Hook>> {
        self.hooks.iter().chain(&self.commands)
    }

    /// The guests that a hook or command uses, or that the file mentions.
    pub fn guests_in_use(&self) -> impl Iterator<Item = &Arc<Guest>> {
        self.guests.iter().filter(|guest| {
            guest.is_declared()
                || self.hooks_and_commands().flat_map(|h| h.guests()).any(|g| g.name == guest.name)
        })
    }
}

/// The user's `[project."PATH"]` tables that apply to this project.
#[derive(Clone, Debug, Default)]
pub struct Exceptions {
    pub disabled: Vec<String>,
    /// Each guest's name and config.
    pub configs: Vec<(String, Value)>,
}

#[derive(Clone, Debug)]
pub enum Change {
    /// No version has been seen here before.
    New,
    /// The new version allows nothing more, and asks for no new rights.
    Stricter,
    /// These hooks have gone, or could let more through.
    Weaker(BTreeSet<String>),
    /// These hooks ask for rights or config that the user has not approved.
    AsksForMore(BTreeSet<String>),
    Broken(Diagnostic),
    Gone,
    /// The approved version cannot be read from this file.
    RecordDamaged(PathBuf),
}

/// The checkout's policy, if it differs from the approved version.
#[derive(Clone, Debug)]
pub struct Proposal {
    pub change: Change,
    /// The file as it is now. None if it has gone.
    pub written: Option<Policy>,
    /// None if no version has been approved, or its record is damaged.
    pub approved: Option<Policy>,
}
