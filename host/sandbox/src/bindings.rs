//! WIT 1.2.0 as Rust, and the one place where its types become the host's own.

use chrono::{DateTime, Utc};
use hookhost_event::{Effect, Kind, Payload};

wasmtime::component::bindgen!({ path: "wit", world: "imports" });

pub use self::hookhost::guest::{
    approvals, call, files, host, keyvalue, log, notices, programs, records, repo, session, shell,
    snapshots, terminal, timeline, types, workers,
};

pub const PACKAGE: &str = "hookhost:guest";
pub const VERSION: &str = "1.2.0";

/// From milliseconds since 1970.
pub fn moment(milliseconds: u64) -> DateTime<Utc> {
    DateTime::from_timestamp_millis(milliseconds.cast_signed()).unwrap_or_default()
}

/// The inverse of [`moment`].
pub fn milliseconds(time: DateTime<Utc>) -> u64 {
    time.timestamp_millis().max(0).cast_unsigned()
}

/// `json` is the payload as the guest may see it.
pub fn event(payload: &Payload, json: String) -> types::Event {
    types::Event {
        name: payload.event.clone(),
        session_id: payload.session_id().map(Into::into),
        prompt_id: payload.prompt_id().map(Into::into),
        cwd: payload.cwd().map(Into::into),
        transcript_path: payload.transcript_path().map(Into::into),
        agent_id: payload.agent_id().map(Into::into),
        agent_type: payload.agent_type().map(Into::into),
        agent_transcript_path: payload.agent_transcript_path().map(Into::into),
        tool_name: payload.tool_name().map(Into::into),
        tool_use_id: payload.tool_use_id().map(Into::into),
        payload: json,
    }
}

impl From<types::Effect> for Effect {
    fn from(effect: types::Effect) -> Self {
        Self { kind: effect.kind.into(), text: effect.text, rule: effect.rule }
    }
}

impl From<types::EffectKind> for Kind {
    fn from(kind: types::EffectKind) -> Self {
        match kind {
            types::EffectKind::Deny => Kind::Deny,
            types::EffectKind::Ask => Kind::Ask,
            types::EffectKind::Context => Kind::Context,
            types::EffectKind::Message => Kind::Message,
            types::EffectKind::Allow => Kind::Allow,
            types::EffectKind::Rewrite => Kind::Rewrite,
            types::EffectKind::Replace => Kind::Replace,
            types::EffectKind::Halt => Kind::Halt,
            types::EffectKind::Extra => Kind::Extra,
        }
    }
}
