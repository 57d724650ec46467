//! What a shell line would run.
//!
//! ```
//! # let call = r#"{"tool_name": "Bash", "tool_input": {"command": "sudo kubectl -n web delete pod"}}"#;
//! # hookhost_sdk::testing::event(call);
//! let commands = hookhost_sdk::shell::commands()?;
//! let kubectl = commands.iter().find(|command| command.runs("kubectl")).unwrap();
//! assert!(kubectl.has_subcommand(&["apply", "delete"]));
//! assert_eq!(kubectl.option("--namespace").and_then(|value| value.known()), Some("web"));
//! # Ok::<(), hookhost_sdk::Error>(())
//! ```

use crate::Result;
pub use crate::bindings::hookhost::guest::shell::{
    Cause, Command, CommandOption, Doubt, Line, Origin, Parsed, PathAccess, PathAction, Piece,
    Variable, Word,
};
#[cfg(target_family = "wasm")]
pub use crate::bindings::hookhost::guest::shell::{current, parse};
#[cfg(not(target_family = "wasm"))]
pub use crate::testing::shell::{current, parse};

/// What this call's line would run; nothing for another tool. A line that cannot be followed to
/// its end is an error, so that the hook's `on_error` decides.
pub fn commands() -> Result<Vec<Command>> {
    match current()? {
        None => Ok(Vec::new()),
        Some(Line::Known(parsed)) => Ok(parsed.commands),
        Some(Line::Unknown(_)) => Err("the command does not parse, or is too complex".into()),
    }
}

impl Word {
    /// Its text, if all of it is known.
    pub fn known(&self) -> Option<&str> {
        match self {
            Self::Known(text) => Some(text),
            Self::Partial(_) => None,
        }
    }
}

impl Command {
    /// Whether it is this program, named without a folder.
    pub fn runs(&self, program: &str) -> bool {
        self.program.known() == Some(program)
    }

    /// Whether one of these is its subcommand.
    pub fn has_subcommand(&self, names: &[&str]) -> bool {
        self.subcommands.iter().filter_map(Word::known).any(|word| names.contains(&word))
    }

    /// Whether an option is given, with a value or without.
    pub fn has_option(&self, name: &str) -> bool {
        self.options.iter().any(|option| option.is(name))
    }

    /// The last value of an option such as `--context`, however it was spelled.
    pub fn option(&self, name: &str) -> Option<&Word> {
        self.options.iter().rfind(|option| option.is(name))?.value.as_ref()
    }
}

impl CommandOption {
    /// Whether `name` is one of its spellings.
    pub fn is(&self, name: &str) -> bool {
        self.names.iter().any(|spelling| spelling == name)
    }
}
