//! Taking hookhost out of the client's settings.

use hookhost_clients as clients;
use hookhost_clients::Client;
use hookhost_event::catalog::PRE_TOOL_USE;
use hookhost_policy::{Policy, Scope, approved};
use hookhost_repo::Places;

use crate::edit::Edit;
use crate::standby;
use crate::target::{Choice, Target};

/// A consequence of uninstalling that the user may not expect.
pub enum Caveat {
    /// Another settings file, or an entry written by hand, still runs hookhost.
    StillRegistered,
    /// This client also runs the hooks in Claude Code's settings, and hookhost is among them.
    ThroughClaudeCode(&'static str),
    /// This many of the policy's scripts no longer run.
    ScriptsStop(usize),
}

/// The unsaved edits that remove `init`'s entries from the settings files.
pub fn plan(choice: &Choice, places: &Places) -> anyhow::Result<Vec<Edit>> {
    let target = Target::chosen(choice, places);
    let mut edits = match target.scope {
        Scope::Project => standby::plan_removal(target.client(), places)?,
        _ => Vec::new(),
    };
    let local = (*choice == Choice::Project).then(|| Target::chosen(&Choice::Local, places));
    for target in [Some(target), local].into_iter().flatten() {
        if edits.iter().all(|edit| edit.source.path != target.settings) {
            edits.insert(0, target.unregister()?);
        }
    }
    edits.retain(Edit::changes_the_file);
    Ok(edits)
}

/// Ends a project's set-up, once the changes of [`plan`] are made. The approved policy is forgotten
/// when the last of the project's own registrations is removed.
pub fn finish(choice: &Choice, places: &Places) -> anyhow::Result<()> {
    let target = Target::chosen(choice, places);
    if target.scope != Scope::Project {
        return Ok(());
    }
    standby::forget(target.client(), places)?;
    let is_set_up = |client: &&Client| {
        let own = client.registration.settings_file(places, false);
        places.set_up_marker(client.name).exists()
            || client.registering_files(places).contains(&own)
    };
    if !clients::ALL.iter().any(is_set_up) {
        approved::forget_all(places)?;
    }
    Ok(())
}

pub fn caveat(choice: &Choice, places: &Places) -> Option<Caveat> {
    let target = Target::chosen(choice, places);
    if target.scope != Scope::Given && !target.client().registered_events(places).is_empty() {
        return Some(Caveat::StillRegistered);
    }
    let client = target.client();
    if client.reads_claude_settings && client.registrations(PRE_TOOL_USE, places) > 0 {
        return Some(Caveat::ThroughClaudeCode(client.name));
    }
    let policy = Policy::read(&target.policy, target.scope, places);
    let scripts = policy.hooks.iter().filter(|hook| hook.is_script()).count();
    (scripts > 0 && target.is_for_claude_code()).then_some(Caveat::ScriptsStop(scripts))
}
