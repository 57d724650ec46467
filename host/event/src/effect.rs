//! The effects that a hook can request, independent of the client.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Deny,
    Ask,
    Context,
    Message,
    Allow,
    Rewrite,
    Replace,
    Halt,
    Extra,
}

impl Kind {
    pub const ALL: [Self; 9] = [
        Self::Deny,
        Self::Ask,
        Self::Context,
        Self::Message,
        Self::Allow,
        Self::Rewrite,
        Self::Replace,
        Self::Halt,
        Self::Extra,
    ];

    /// The effects allowed when the policy lists none. None of them widens the agent's rights.
    pub const DEFAULT: [Self; 4] = [Self::Deny, Self::Ask, Self::Context, Self::Message];

    pub fn name(self) -> &'static str {
        match self {
            Self::Deny => "deny",
            Self::Ask => "ask",
            Self::Context => "context",
            Self::Message => "message",
            Self::Allow => "allow",
            Self::Rewrite => "rewrite",
            Self::Replace => "replace",
            Self::Halt => "halt",
            Self::Extra => "extra",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.name() == name)
    }

    pub fn objects(self) -> bool {
        matches!(self, Self::Deny | Self::Ask)
    }

    pub fn changes_the_payload(self) -> bool {
        matches!(self, Self::Rewrite | Self::Replace)
    }

    /// Whether the effect's text is JSON rather than prose.
    pub fn holds_json(self) -> bool {
        matches!(self, Self::Rewrite | Self::Replace | Self::Extra)
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Effect {
    pub kind: Kind,
    pub text: String,
    pub rule: Option<String>,
}

impl Effect {
    pub fn new(kind: Kind, text: impl Into<String>) -> Self {
        Self { kind, text: text.into(), rule: None }
    }
}

impl fmt::Display for Effect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rule = self.rule.as_ref().map(|rule| format!(" by rule {rule}")).unwrap_or_default();
        write!(f, "{}{rule}: {}", self.kind, self.text)
    }
}
