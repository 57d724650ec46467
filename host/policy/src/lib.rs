//! TOML in, checked hooks and grants out. Nothing here knows wasmtime.

pub mod approved;
pub mod branch_choice;
pub mod builtin;
mod chain;
pub mod describe;
pub mod edit;
mod exceptions;
pub mod folders;
pub mod grants;
mod guest;
mod hook;
mod in_force;
pub mod keys;
mod load;
mod parse;
mod parse_guest;
mod parse_hook;
pub mod protected;
mod reader;
pub mod registration;
pub mod schema;
pub mod scripts;
mod strictness;
mod syntax;
pub mod trust;
mod values;
mod version;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use hookhost_base::{Diagnostic, Source, Span};

pub use guest::{Code, Guest};
pub use hook::{Condition, Hook, Program, Rights, Script};
pub use in_force::{Change, Proposal};
pub use load::Policies;
pub use parse_guest::is_name;

/// Where something is written in a policy.
#[derive(Clone, Debug, Default)]
pub struct Place {
    /// None in the policy's own file.
    pub base: Option<Arc<Source>>,
    pub span: Span,
}

/// Whose policy it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    User,
    /// It came with a clone, so it needs trust.
    Project,
    /// Named on the command line.
    Given,
    /// There is no policy file.
    Default,
}

impl Scope {
    pub fn name(self) -> &'static str {
        match self {
            Self::User => "user",
            Self::Project => "project",
            Self::Given => "given",
            Self::Default => "default",
        }
    }
}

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
    /// The presets' first, then those of each base, then the file's own.
    pub hooks: Vec<Arc<Hook>>,
    /// The file's own `[command.NAME]` tables, as hooks on no event.
    pub commands: Vec<Arc<Hook>>,
    pub problems: Vec<Diagnostic>,
    /// Of a project's policy in force: what the checkout has, unless that is the approved version.
    pub proposal: Option<Box<Proposal>>,
    /// Of the user's policy: its preset runs only where a project has no policy.
    pub is_fallback: bool,
    exceptions: exceptions::Exceptions,
}

impl Policy {
    /// A policy with an error runs nothing, since the error may be in what was to hold it back.
    pub fn first_error(&self) -> Option<&Diagnostic> {
        self.problems.iter().find(|problem| problem.is_error())
    }

    pub fn error(&self, id: &'static str, place: Place, message: String) -> Diagnostic {
        place.base.as_ref().unwrap_or(&self.source).error(id, place.span, message)
    }

    pub fn warning(&self, id: &'static str, place: Place, message: String) -> Diagnostic {
        place.base.as_ref().unwrap_or(&self.source).warning(id, place.span, message)
    }

    /// Its own file, and those that it extends.
    pub fn sources(&self) -> impl Iterator<Item = &Arc<Source>> {
        [&self.source].into_iter().chain(&self.bases)
    }

    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.sources().map(|source| &source.path)
    }

    /// The file in which `place` is.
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
    fn change_guests(&mut self, change: impl Fn(&Guest) -> Option<Guest>) {
        for changed in self.guests.iter().filter_map(|guest| change(guest)).collect::<Vec<_>>() {
            let changed = Arc::new(changed);
            // A preset's hook can run a built-in guest whose name the policy has given to its own.
            let is_it = |guest: &Guest| {
                guest.name == changed.name
                    && guest.builtin().is_some() == changed.builtin().is_some()
            };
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
