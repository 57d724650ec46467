//! What a deny or an ask is about. `approvals` in `wit/guest.wit` documents these types.

use serde::{Deserialize, Serialize};

use crate::effect::{Effect, Kind};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LiftedBy {
    Prompt,
    Command,
    Nothing,
}

#[derive(Clone, Debug)]
pub struct Subject {
    pub kind: Kind,
    pub rule: Option<String>,
    pub target: Option<String>,
    pub state: String,
    pub lifted_by: LiftedBy,
    pub exception: Option<String>,
    /// The objection stands against every call of the session.
    pub is_to_every_call: bool,
    pub is_approved: bool,
}

impl Subject {
    /// The subject of a deny or an ask whose hook named no subject: the exact call.
    pub fn exact_call(effect: &Effect) -> Self {
        Self {
            kind: effect.kind,
            rule: effect.rule.clone(),
            target: None,
            state: String::new(),
            lifted_by: LiftedBy::Command,
            exception: None,
            is_to_every_call: false,
            is_approved: false,
        }
    }

    pub fn explains(&self, effect: &Effect) -> bool {
        !self.is_approved && self.kind == effect.kind && self.rule == effect.rule
    }
}
