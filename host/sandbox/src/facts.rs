//! The facts of one event. No hook changes them.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use hookhost_base::limits::STORED_NAME_CHARS;
use hookhost_base::{disk, text};
use hookhost_clients::{Client, transcript_folders};
use hookhost_event::{Payload, ToolCall};
use hookhost_policy::grants::Variables;
use hookhost_policy::{Hook, Policies};
use hookhost_repo::Places;
use hookhost_store::approvals::{Approvals, Digest};
use hookhost_store::session::Session;
use hookhost_timeline::{Authors, Timeline};

use crate::sandbox::Sandbox;

pub struct Facts {
    pub sandbox: Arc<Sandbox>,
    pub client: &'static Client,
    /// The payload as the client sent it, before any hook's rewrite.
    pub payload: Payload,
    pub session: Session,
    call_digest: OnceLock<Digest>,
    authors: OnceLock<Authors>,
    checkout: OnceLock<PathBuf>,
}

impl Facts {
    pub fn new(sandbox: &Arc<Sandbox>, client: &'static Client, payload: Payload) -> Arc<Self> {
        let (sandbox, session) = (Arc::clone(sandbox), Session::of(&sandbox.places, &payload));
        Arc::new(Self {
            sandbox,
            client,
            payload,
            session,
            call_digest: OnceLock::new(),
            authors: OnceLock::new(),
            checkout: OnceLock::new(),
        })
    }

    pub fn places(&self) -> &Places {
        &self.sandbox.places
    }

    pub fn policies(&self) -> &Policies {
        &self.sandbox.policies
    }

    pub fn approvals(&self) -> Approvals {
        Approvals::of(self.places())
    }

    /// None if the event has no call, or the call cannot be read.
    pub fn call(&self) -> Option<ToolCall> {
        hookhost_clients::call::of(&self.payload, &self.places().project, &self.places().home)
            .ok()?
    }

    /// The worktree in which the event happens, which need not be where the client started.
    pub fn checkout(&self) -> &Path {
        self.checkout.get_or_init(|| self.find_checkout())
    }

    fn find_checkout(&self) -> PathBuf {
        let places = self.places();
        let cwd = self
            .payload
            .cwd()
            .map(Path::new)
            .filter(|cwd| cwd.is_absolute() && *cwd != places.project);
        let around = cwd.map(disk::real_path_or_given).and_then(|cwd| {
            let roots = places.worktrees().into_iter().chain([places.project.clone()]);
            roots.filter(|root| cwd.starts_with(root)).max_by_key(|root| root.as_os_str().len())
        });
        around.unwrap_or_else(|| places.project.clone())
    }

    /// For a hook with confinement or `run`, `{project}` is the event's own worktree. Otherwise a
    /// subagent's tests would run in the main checkout.
    pub(crate) fn variables_of(&self, hook: &Hook, payload: &Payload) -> Variables {
        let variables =
            Variables::new(self.places(), &hook.folder, Some(transcript_folders(payload)));
        let follows_the_agent =
            hook.runs_programs() && (hook.confines_programs() || !hook.is_script());
        if follows_the_agent { variables.in_checkout(self.checkout().into()) } else { variables }
    }

    /// The session's id, as the stores hold it.
    pub fn stored_session(&self) -> Option<String> {
        self.payload.session_id().map(|id| text::clip(id, STORED_NAME_CHARS))
    }

    /// Which files the session has made, as of the start of this event.
    pub fn authors(&self) -> &Authors {
        let read = |session: String| Authors::read(&Timeline::of(self.places()), &session);
        self.authors.get_or_init(|| self.stored_session().map(read).unwrap_or_default())
    }

    /// Identifies the exact call: its tool, input and working directory.
    pub fn call_digest(&self) -> &Digest {
        self.call_digest.get_or_init(|| Digest::of_call(&self.payload))
    }
}
