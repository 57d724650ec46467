//! The facts of one event. No hook changes them.

use std::sync::{Arc, OnceLock};

use hookhost_base::limits::STORED_NAME_CHARS;
use hookhost_base::text;
use hookhost_clients::Client;
use hookhost_event::{Payload, ToolCall};
use hookhost_policy::Policies;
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
