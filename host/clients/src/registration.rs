//! How hookhost is registered with a client: in which files, and in what format.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use hookhost_base::{Diagnostic, Source};
use hookhost_repo::Places;

pub trait Registration: Sync {
    /// The client's config folder.
    fn user_folder(&self, places: &Places) -> PathBuf;

    /// The file that `init` edits, for the user or for the project.
    fn settings_file(&self, places: &Places, is_users: bool) -> PathBuf;

    /// The hook files that the client loads when it starts here.
    fn loaded_files(&self, places: &Places) -> Vec<PathBuf> {
        [true, false].map(|is_users| self.settings_file(places, is_users)).into()
    }

    /// A second file for a project's registration, which a stash or a branch switch cannot remove.
    fn standby(&self, _places: &Places) -> Option<Standby> {
        None
    }

    /// The user's and the administrator's files that decide whether hookhost runs at all.
    fn controls(&self, places: &Places) -> Vec<PathBuf>;

    /// Why the client would skip a registered hook. For Claude Code, `validate` checks this itself.
    fn obstacles(&self, _places: &Places, _has_standby: bool) -> Vec<Diagnostic> {
        Vec::new()
    }
}

/// Edits a client's hook file. Events have their common names here.
pub trait HookFormat: Sync {
    /// The text of a hook file once it registers hookhost for just these events.
    fn register(
        &self,
        file: &Arc<Source>,
        needs: &Needs,
        how: &EntryOptions,
    ) -> Result<String, Diagnostic>;

    /// The text of a hook file without hookhost's entries. Empty if the file can be deleted.
    fn unregister(&self, file: &Arc<Source>) -> Result<String, Diagnostic> {
        self.register(file, &Needs::new(), &EntryOptions::default())
    }

    /// The events for which a file runs hookhost, each with its timeout.
    fn events_in(&self, file: &Arc<Source>) -> BTreeMap<String, Duration>;

    /// `wanted`, capped at the longest timeout that the client allows on this event.
    fn timeout_granted(&self, _event: &str, wanted: Duration) -> Duration {
        wanted
    }

    /// Why a file that was meant to run hookhost does not, or not for every call.
    fn problem_in(&self, _file: &Arc<Source>, _places: &Places) -> Option<Diagnostic> {
        None
    }
}

/// The registration that one event needs.
#[derive(Clone, Debug, Default)]
pub struct Need {
    pub timeout: Duration,
    /// For FileChanged, whose matcher names the files to watch.
    pub watched: Vec<String>,
}

pub type Needs = BTreeMap<String, Need>;

#[derive(Default)]
pub struct EntryOptions {
    pub fail_closed: bool,
    /// The arguments after `hookhost run`.
    pub arguments: String,
    /// The binary, quoted for a shell. If None, hookhost is looked up on `PATH`.
    pub program: Option<String>,
    /// The file also serves a checkout with another policy, so no event is taken out of it.
    pub only_adds: bool,
    /// Whether the entries go into the client's [`Standby`] file.
    pub is_standby: bool,
}

pub struct Standby {
    pub file: PathBuf,
    /// The path and text of a manifest that the client needs in order to load `file`.
    pub manifest: Option<(PathBuf, &'static str)>,
}

/// The flag after `run` in a standby file that serves all projects.
pub const STANDBY_FLAG: &str = "--standby";

/// Each event once, with the longest of its timeouts.
pub fn longest_timeouts<Name: Ord>(
    timeouts: impl IntoIterator<Item = (Name, Duration)>,
) -> BTreeMap<Name, Duration> {
    let mut events = BTreeMap::new();
    for (event, timeout) in timeouts {
        let longest: &mut Duration = events.entry(event).or_default();
        *longest = timeout.max(*longest);
    }
    events
}

/// The folder that an environment variable names, or else `usual` in the home folder.
pub fn folder_from(variable: &str, usual: &str, places: &Places) -> PathBuf {
    let named = std::env::var_os(variable).map(PathBuf::from).filter(|folder| folder.is_absolute());
    named.unwrap_or_else(|| places.home.join(usual))
}
