//! What the stand-in holds.

use std::cell::RefCell;
use std::collections::BTreeMap;

use crate::bindings::hookhost::guest::call::{Dialect, Masking};
use crate::bindings::hookhost::guest::keyvalue::Scope;
use crate::bindings::hookhost::guest::programs::Outcome;
use crate::bindings::hookhost::guest::repo::FileState;
use crate::bindings::hookhost::guest::types::{Effect, Event, Filtered};

/// What the stand-in gives to the guest, and what it has been given.
#[derive(Default)]
pub struct Host {
    /// The guest's name in the policy.
    pub name: String,
    /// The guest's config. Null counts as `{}`.
    pub config: serde_json::Value,
    /// Policy variables, by name without braces.
    pub variables: BTreeMap<String, Vec<String>>,
    /// The granted environment.
    pub env: BTreeMap<String, String>,
    /// Milliseconds since 1970.
    pub now_ms: u64,
    /// What `host::time_left_ms` says.
    pub time_left_ms: Option<u64>,
    /// The hook's `through`, applied to lines that are read from outside `{state}`.
    pub filter: Option<fn(&[u8]) -> Filtered>,
    /// The event that `call` describes. [`event`] sets it.
    pub event: Option<Event>,
    /// What `call::output_masking` says. With none, it says `Never`.
    pub masking: Option<Masking>,
    /// What `call::shell_dialect` says. With none, it says `Bash`.
    pub dialect: Option<Dialect>,
    /// A checkout for `repo` to describe. With none, `repo` asks git about the real files.
    pub checkout: Option<Pretended>,
    /// The files that have been named for a snapshot. With none, no hook has `keep`.
    pub kept: Option<Vec<String>>,
    /// Stands in for every program. It gets the command and its stdin.
    pub programs: Option<fn(&[String], &str) -> Outcome>,
    /// What `keyvalue` holds.
    pub values: BTreeMap<(Scope, String), String>,
    /// The notices that have been given.
    pub notices: Vec<String>,
    /// The effects that have been noted as trials.
    pub trials: Vec<Effect>,
    /// The active skills.
    pub skills: Vec<String>,
    /// The active agent.
    pub agent: Option<String>,
    /// What a command reads.
    pub stdin: Vec<u8>,
    /// What a command has printed.
    pub stdout: Vec<u8>,
    /// What a command has noted.
    pub stderr: Vec<u8>,
    /// The entries of both logs.
    pub log: Vec<String>,
    /// How many more changes to files succeed. After that each fails, half done, as on a full disk.
    pub changes_left: Option<usize>,
}

thread_local!(static HOST: RefCell<Host> = RefCell::default());

/// Sets the stand-in up, or looks at it.
pub fn with_host<T>(work: impl FnOnce(&mut Host) -> T) -> T {
    HOST.with_borrow_mut(work)
}

/// A checkout at `{project}`.
#[derive(Clone, Default)]
pub struct Pretended {
    /// None for a detached HEAD.
    pub branch: Option<String>,
    /// Each path starts at the project, and that of a folder ends with a slash.
    pub files: Vec<(String, FileState)>,
}

pub fn place(variable: &str) -> String {
    with_host(|host| host.variables.get(variable)?.first().cloned()).unwrap_or_default()
}
