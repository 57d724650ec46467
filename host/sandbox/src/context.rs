//! What the hooks on one event share.

use std::path::PathBuf;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, OnceLock, PoisonError};

use hookhost_clients as clients;
use hookhost_clients::Client;
use hookhost_event::Payload;
use hookhost_policy::Hook;
use hookhost_repo::{Answers, Places};
use hookhost_store::approvals::{Approvals, Digest};
use hookhost_store::logs::Logs;
use hookhost_store::safeguards::Safeguards;
use hookhost_store::session::Session;
use hookhost_store::snapshots::Request;

use crate::bindings::shell::Line;

/// What all hooks on one event, or one command, have in common.
pub struct RunContext {
    pub client: &'static dyn Client,
    pub places: Places,
    pub logs: Logs,
    pub policy_files: LazyLock<Vec<PathBuf>, Box<dyn FnOnce() -> Vec<PathBuf> + Send>>,
    /// The policy is an administrator's, so the client's own settings add no folder to its boundary.
    pub is_managed: bool,
    pub session: Session,
    /// Unset where nothing is stored, so that each guest has just its own config.
    pub safeguards: OnceLock<Safeguards>,
    /// The environment that `env` grants draw on, when it is not the process's own.
    pub env: Option<Vec<(String, String)>>,
    pub git: Answers,
    /// The hooks on this event that can have a snapshot taken.
    pub keepers: OnceLock<Vec<Arc<Hook>>>,
    /// What they have asked for. None until one of them has.
    pub snapshot: Mutex<Option<Request>>,
    /// Worked out only for a call that some hook objects to.
    pub call_digest: OnceLock<Digest>,
    pub lines: Mutex<Vec<ParsedLine>>,
}

/// An answer of the `shell` import.
pub struct ParsedLine {
    /// The text, its folder, and whether it is PowerShell.
    pub(super) question: (String, String, bool),
    /// Each file that the parser tried, and whether it was let in. The answer holds for any hook
    /// that would fare the same.
    pub(super) files: Vec<(PathBuf, bool)>,
    pub(super) line: Line,
}

impl RunContext {
    /// Outside any session, with logs kept in memory.
    pub fn detached(places: &Places, policy_files: Vec<PathBuf>) -> Self {
        Self {
            client: clients::DEFAULT,
            places: places.clone(),
            logs: Logs::kept(),
            policy_files: LazyLock::new(Box::new(|| policy_files)),
            is_managed: false,
            session: Session::none(),
            safeguards: OnceLock::new(),
            env: None,
            git: Answers::default(),
            keepers: OnceLock::new(),
            snapshot: Mutex::default(),
            call_digest: OnceLock::new(),
            lines: Mutex::default(),
        }
    }

    pub fn approvals(&self) -> Approvals {
        Approvals::of(&self.places)
    }

    /// Stands for the exact call: what it does, and where.
    pub fn call_digest(&self, payload: &Payload) -> &Digest {
        self.call_digest.get_or_init(|| Digest::of_call(payload))
    }

    pub fn parsed_lines(&self) -> MutexGuard<'_, Vec<ParsedLine>> {
        self.lines.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn snapshot(&self) -> MutexGuard<'_, Option<Request>> {
        self.snapshot.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
