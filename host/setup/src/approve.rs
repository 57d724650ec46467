//! Approves a version of a project's policy.

use std::sync::Arc;

use hookhost_base::Diagnostic;
use hookhost_policy::trust::Trust;
use hookhost_policy::{Change, Guest, Policies, Policy, approved, branch_choice};
use hookhost_repo::Places;
use hookhost_sandbox::Sandbox;

/// The policy's hooks keep their current rights, and gain none.
pub fn approve(policy: &Policy, places: &Places) -> anyhow::Result<()> {
    let trust = Trust::of(places);
    let hooks = policy.hooks_and_commands().map(|hook| &**hook);
    let permitted: Vec<_> = hooks.filter(|hook| trust.permits(hook)).collect();
    trust.approve(permitted)?;
    branch_choice::supersede_with(policy, places)?;
    approved::save(policy, places)
}

/// Puts a new or stricter policy in force unasked. Returns it for the caller to [`approve`].
pub fn adopt(policies: &mut Policies, places: &Places) -> Option<Policy> {
    let proposal = policies.0.iter_mut().find_map(|policy| policy.proposal.as_deref_mut())?;
    let written = proposal.written.clone().filter(|_| !proposal.is_pending())?;
    if let Some(fault) = proposal.approved.as_ref().and_then(|old| new_fault(&written, old, places))
    {
        proposal.change = Change::Broken(fault);
        return None;
    }
    *policies = Policies::beside(Some(written.clone()), places);
    Some(written)
}

/// A guest that rejects its config would stop fewer calls, however strict that config looks.
fn new_fault(new: &Policy, old: &Policy, places: &Places) -> Option<Diagnostic> {
    let is_changed = |guest: &&Arc<Guest>| {
        guest.builtin().is_some()
            && old.guest(&guest.name).is_some_and(|before| before.config != guest.config)
    };
    let mut changed = new.guests.iter().filter(is_changed).peekable();
    changed.peek()?;
    let sandbox = Sandbox::detached(places);
    changed.find_map(|guest| {
        let known = sandbox.config_faults(old, old.guest(&guest.name)?);
        let mut faults = sandbox.config_faults(new, guest).into_iter();
        faults.find(|fault| known.iter().all(|known| known.message != fault.message))
    })
}

/// Runs an edit that the user requested on a project's policy, and approves the result unless that
/// would also approve a change that was already pending. The edit may replace the component of
/// `guest`, so a pending change to that component does not count.
pub fn with_edit(
    projects: &[&Places],
    guest: Option<&str>,
    edit: impl FnOnce() -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let is_settled = |places: &&&Places| {
        let policies = Policies::load(places, None);
        policies.pending().is_none_or(|pending| {
            let components = pending.changed_components(places);
            !pending.changes_the_text() && components.iter().all(|it| Some(it.guest) == guest)
        })
    };
    let settled: Vec<_> = projects.iter().filter(is_settled).collect();
    edit()?;
    for places in settled {
        let edited = Policy::as_written(places).filter(|policy| policy.first_error().is_none());
        edited.map(|policy| approve(&policy, places)).transpose()?;
    }
    Ok(())
}
