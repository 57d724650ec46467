//! Taking hookhost out of the client's settings.

use super::edit::Edit;
use super::target::{Choice, Target};
use crate::event::catalog::PRE_TOOL_USE;
use crate::places::Places;
use crate::policy::{Policy, Scope};

/// What a user may not expect, once hookhost is taken out.
pub enum Caveat {
    /// Another settings file, or an entry written by hand, still runs hookhost.
    StillRegistered,
    /// This client also runs the hooks in Claude Code's settings, and hookhost is among them.
    ThroughClaudeCode(&'static str),
    /// This many of the policy's scripts no longer run.
    ScriptsStop(usize),
}

/// The settings that held an entry of `init`'s, without it and not yet saved.
pub fn plan(choice: &Choice, places: &Places) -> anyhow::Result<Vec<Edit>> {
    let mut edits = vec![Target::chosen(choice, places).unregister()?];
    if *choice == Choice::Project {
        edits.push(Target::chosen(&Choice::Local, places).unregister()?);
    }
    edits.retain(Edit::changes_the_file);
    Ok(edits)
}

pub fn caveat(choice: &Choice, places: &Places) -> Option<Caveat> {
    let target = Target::chosen(choice, places);
    if target.scope != Scope::Given && !target.client().registered_events(places).is_empty() {
        return Some(Caveat::StillRegistered);
    }
    let client = target.client();
    if client.reads_claude_settings() && client.registrations(PRE_TOOL_USE, places) > 0 {
        return Some(Caveat::ThroughClaudeCode(client.name()));
    }
    let policy = Policy::read(&target.policy, target.scope, places);
    let scripts = policy.hooks.iter().filter(|hook| hook.is_script()).count();
    (scripts > 0 && target.is_for_claude_code()).then_some(Caveat::ScriptsStop(scripts))
}
