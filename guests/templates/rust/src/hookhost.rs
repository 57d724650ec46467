//! A thin layer over `wit/guest.wit`.
//!
//! The guest has no WASI, so use [`files`], [`host::now_ms`] and [`log`] in place of `std::fs`,
//! `std::time` and `println!`.

mod bindings {
    wit_bindgen::generate!({ world: "hook" });
}

use bindings::exports::hookhost::guest::handler;
pub use bindings::hookhost::guest::types::{Effect, EffectKind, Event};
pub use bindings::hookhost::guest::{call, files, host, log, repo, session, shell};

pub type Result<T, E = Box<dyn std::error::Error>> = std::result::Result<T, E>;

/// The guest's `config` table in the policy.
pub fn config() -> Result<serde_json::Value> {
    Ok(serde_json::from_str(&host::config())?)
}

/// What this call's shell line would run; nothing for another tool. A line that cannot be followed
/// to its end is an error, so that the hook's `on_error` decides.
pub fn commands() -> Result<Vec<shell::Command>> {
    match shell::current()? {
        None => Ok(Vec::new()),
        Some(shell::Line::Known(parsed)) => Ok(parsed.commands),
        Some(shell::Line::Unknown(_)) => Err("the command cannot be followed to its end".into()),
    }
}

impl shell::Word {
    /// Its text, if all of it is known before the line runs.
    pub fn known(&self) -> Option<&str> {
        match self {
            Self::Known(text) => Some(text),
            Self::Partial(_) => None,
        }
    }
}

impl shell::Command {
    pub fn runs(&self, program: &str) -> bool {
        self.program.known() == Some(program)
    }

    pub fn has_subcommand(&self, names: &[&str]) -> bool {
        let mut known = self.subcommands.iter().filter_map(shell::Word::known);
        known.any(|word| names.contains(&word))
    }

    /// The last value of an option such as `--context`, however it was spelled.
    pub fn option(&self, name: &str) -> Option<&shell::Word> {
        let is_it = |option: &&shell::CommandOption| option.names.iter().any(|n| n == name);
        self.options.iter().rfind(is_it)?.value.as_ref()
    }
}

impl Effect {
    pub fn new(kind: EffectKind, text: impl Into<String>) -> Self {
        Self {
            kind,
            text: text.into(),
            rule: None,
        }
    }

    pub fn deny(reason: impl Into<String>) -> Self {
        Self::new(EffectKind::Deny, reason)
    }

    pub fn ask(reason: impl Into<String>) -> Self {
        Self::new(EffectKind::Ask, reason)
    }

    /// Gives the effect a stable id, for the journal and `hookhost explain`.
    pub fn rule(mut self, id: &str) -> Self {
        self.rule = Some(id.into());
        self
    }
}

struct Guest;

impl handler::Guest for Guest {
    fn handle(event: Event) -> Result<Vec<Effect>, String> {
        // A panic is a trap, which carries no text.
        std::panic::set_hook(Box::new(|panic| {
            log::write(log::Level::Error, &panic.to_string());
        }));
        crate::handle(&event).map_err(|error| error.to_string())
    }
}

bindings::export!(Guest with_types_in bindings);
