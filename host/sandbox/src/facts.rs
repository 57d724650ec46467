//! The facts of one event. No hook changes them.

use std::sync::{Arc, OnceLock};

use hookhost_clients::Client;
use hookhost_event::{Payload, ToolCall};
use hookhost_policy::Policies;
use hookhost_repo::Places;
use hookhost_store::approvals::{Approvals, Digest};
use hookhost_store::session::Session;

use crate::sandbox::Sandbox;

pub struct Facts {
    pub sandbox: Arc<Sandbox>,
    pub client: &'static Client,
    /// The payload as the client sent it, before any hook's rewrite.
    pub payload: Payload,
    pub session: Session,
    call_digest: OnceLock<Digest>,
}

impl Facts {
    pub fn new(sandbox: &Arc<Sandbox>, client: &'static Client, payload: Payload) -> Arc<Self> {
        let (sandbox, session) = (Arc::clone(sandbox), Session::of(&sandbox.places, &payload));
        Arc::new(Self { sandbox, client, payload, session, call_digest: OnceLock::new() })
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

    /// Identifies the exact call: its tool, input and working directory.
    pub fn call_digest(&self) -> &Digest {
        self.call_digest.get_or_init(|| Digest::of_call(&self.payload))
    }
}
