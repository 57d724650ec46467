//! A thin layer over `wit/guest.wit`.
//!
//! The guest has no WASI, so use [`files`], [`host::now_ms`] and [`log`] in place of `std::fs`,
//! `std::time` and `println!`.

mod bindings {
    wit_bindgen::generate!({ world: "hook" });
}

use bindings::exports::hookhost::guest::handler;
pub use bindings::hookhost::guest::types::{Effect, EffectKind, Event};
pub use bindings::hookhost::guest::{
    call, files, host, keyvalue, log, notices, programs, repo, session, shell,
};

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

/// The absolute paths of the files that this call writes or edits; none for a shell line.
pub fn written_files() -> Result<Vec<String>> {
    let mut paths = Vec::new();
    if let Some(call::ToolCall::Files(files)) = call::current()? {
        for call::FileAccess { action, path, .. } in files {
            let is_written = matches!(action, call::FileAction::Write | call::FileAction::Edit);
            if is_written && !paths.contains(&path) {
                paths.push(path);
            }
        }
    }
    Ok(paths)
}

/// Runs a program that the hook's `run` lists. An exit status other than 0 is no error.
pub fn run_program(command: &[&str], stdin: &str) -> Result<programs::Outcome> {
    Ok(programs::run(&owned(command), stdin)?)
}

/// Runs a check such as a linter. If it fails, returns the end of what it printed.
pub fn complaint(command: &[&str]) -> Result<Option<String>> {
    Ok(programs::complaint(&owned(command))?)
}

fn owned(words: &[&str]) -> Vec<String> {
    words.iter().map(|&word| word.into()).collect()
}

/// Adds one to a stored count, which starts at 0, and returns the new count.
pub fn increment(scope: keyvalue::Scope, key: &str) -> Result<u64> {
    let stored = keyvalue::get(scope, key)?.map_or(Ok(0), |text| text.parse::<u64>());
    let count = stored.map_err(|_| format!("the value of `{key}` is not a count"))? + 1;
    keyvalue::set(scope, key, &count.to_string())?;
    Ok(count)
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
        crate::handle(&event).map_err(|error| describe(&*error))
    }
}

/// The bindings display the host's error records as `Debug` does.
fn describe(error: &(dyn std::error::Error + 'static)) -> String {
    if let Some(files::FileError { message, .. }) = error.downcast_ref() {
        message.clone()
    } else if let Some(programs::ProgramError { message, .. }) = error.downcast_ref() {
        message.clone()
    } else {
        error.to_string()
    }
}

bindings::export!(Guest with_types_in bindings);
