//! Approves a shell line in which every command provably only reads, inside the boundary and away
//! from secret files.
//!
//! The guards look for known harm, and may estimate. A wrong approval suppresses the user's
//! permission prompt, so this guest has its own interpreter, which accepts only constructs known to
//! be harmless.

mod find;
mod git;
mod git_config;
mod languages;
mod options;
mod places;
mod programs;
mod proof;
mod reader;
mod search;
mod statements;
mod table;
mod values;
mod words;

use hookhost_guard_core::{Workspace, glob_faults};
use hookhost_sdk::call::{self, ToolCall};
use hookhost_sdk::{Checker, Effect, EffectKind, Event, Fault, Result, config};
use hookhost_shell::Path;
use serde::Deserialize;

pub use crate::languages::{is_harmless_awk, is_harmless_sed};
use crate::places::Boundary;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Config {
    /// Globs for more files that are secret.
    secrets: Vec<String>,
}

#[derive(Deserialize)]
struct Payload {
    tool_input: Input,
}

#[derive(Deserialize)]
struct Input {
    /// If set, the prompt also asks to leave the client's sandbox, so it must not be skipped.
    #[serde(default, rename = "dangerouslyDisableSandbox")]
    leaves_the_sandbox: bool,
}

pub fn handle(event: &Event) -> Result<Vec<Effect>> {
    let Some(ToolCall::Shell(line)) = call::current()? else { return Ok(Vec::new()) };
    let boundary = Boundary::new(Workspace::of(event), config::load::<Config>()?.secrets);
    if event.parse::<Payload>()?.tool_input.leaves_the_sandbox
        || statements::only_reads(&line.text, &Path::literal(line.cwd), &boundary).is_none()
    {
        return Ok(Vec::new());
    }
    let reason = "Every command here only reads, inside the project.";
    Ok(vec![Effect::new(EffectKind::Allow, reason).by_rule("reads.only")])
}

pub struct Checks;

impl Checker for Checks {
    fn check_config(_events: &[String]) -> Vec<Fault> {
        match config::parse::<Config>() {
            Ok(config) => glob_faults("secrets", &config.secrets).into_iter().collect(),
            Err(fault) => vec![fault],
        }
    }
}
