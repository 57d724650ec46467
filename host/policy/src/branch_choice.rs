//! A weaker policy that the user trusted on one branch. It stays in force there even if another
//! branch's stricter policy becomes the approved version, or each switch would need `trust` again.

use hookhost_base::disk;
use hookhost_repo::{Places, ask_in, references};
use serde_json::json;

use crate::policy::Policy;
use crate::trust::Trust;

/// Whether the user chose this very version on the branch that is checked out.
pub fn is_chosen(policy: &Policy, places: &Places) -> bool {
    let trust = Trust::of(places);
    let choices = trust.choices();
    // git is asked only if some branch has this version.
    let version = (!choices.is_empty()).then(|| version_of(policy, places));
    choices.values().any(|chosen| Some(chosen) == version.as_ref())
        && branch(places).is_some_and(|branch| choices.get(&branch) == version.as_ref())
}

pub fn choose(policy: &Policy, places: &Places) -> anyhow::Result<()> {
    let Some(branch) = branch(places) else { return Ok(()) };
    Trust::of(places).set_choice(branch, Some(version_of(policy, places)))
}

/// Removes the current branch's choice, unless the chosen version is `policy`.
pub fn supersede_with(policy: &Policy, places: &Places) -> anyhow::Result<()> {
    let trust = Trust::of(places);
    let is_outdated = !trust.choices().is_empty() && !is_chosen(policy, places);
    match is_outdated.then(|| branch(places)).flatten() {
        Some(branch) => trust.set_choice(branch, None),
        None => Ok(()),
    }
}

fn branch(places: &Places) -> Option<String> {
    places.repository.as_ref()?;
    ask_in(&places.project, references::branch).ok()?
}

fn version_of(policy: &Policy, places: &Places) -> String {
    let file = policy.source.path.strip_prefix(&places.project).unwrap_or(&policy.source.path);
    let texts: Vec<&String> = policy.sources().map(|source| &source.text).collect();
    let own_guests = policy.guests.iter().filter(|guest| guest.builtin().is_none());
    let components: Vec<_> = own_guests.map(|guest| guest.sha256(&places.cache).ok()).collect();
    disk::sha256(json!([file.to_string_lossy(), texts, components]).to_string())
}
