//! Decides which project policy is in force: the checkout's version, or the approved version in
//! the user's home. This code follows the table in `docs/policy.md`.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use hookhost_base::text::commas;
use hookhost_repo::Places;
use serde_json::{Map, Value};

use crate::approved::{Approved, Damaged};
use crate::branch_choice;
use crate::guest::Guest;
use crate::hook::Hook;
use crate::origin::Scope;
use crate::policy::{Change, Policy, Proposal};
use crate::strictness::{has_only_default_effects, inherits_approval, is_covered, only_approves};
use crate::trust::Trust;

pub struct ChangedComponent<'a> {
    pub guest: &'a str,
    /// The approved component's digest, then the current component's digest.
    pub digests: [&'a str; 2],
}

impl Proposal {
    pub fn changes_the_text(&self) -> bool {
        let texts = |policy: &Option<Policy>| -> Vec<String> {
            policy.iter().flat_map(Policy::sources).map(|source| source.text.clone()).collect()
        };
        texts(&self.approved) != texts(&self.written)
    }

    pub fn changed_components(&self, places: &Places) -> Vec<ChangedComponent<'_>> {
        let guests = self.written.iter().flat_map(|policy| &policy.guests);
        let changes = guests.filter_map(|guest| {
            let before = self.approved.as_ref()?.guest(&guest.name)?;
            let digests = [before, guest].map(|it| it.sha256(&places.cache).unwrap_or("none"));
            (digests[0] != digests[1]).then_some(ChangedComponent { guest: &guest.name, digests })
        });
        changes.collect()
    }

    /// Whether the change needs the user's action.
    pub fn is_pending(&self) -> bool {
        !matches!(self.change, Change::New | Change::Stricter)
    }

    /// What has changed and what is in force, then the fix. None unless the change is pending.
    pub fn in_words(&self, places: &Places) -> Option<(String, &'static str)> {
        const STAYS: &str = "the version that you last approved stays in force";
        let words = match &self.change {
            Change::New | Change::Stricter => return None,
            Change::Weaker(hooks) => format!(
                "this project's policy may have become weaker ({}), so {STAYS}",
                commas(hooks)
            ),
            Change::AsksForMore(hooks) => format!(
                "this project's policy asks for rights or config that you have not approved ({}), so {STAYS}",
                commas(hooks)
            ),
            Change::Broken(problem) => {
                let meanwhile = match self.approved {
                    Some(_) => STAYS,
                    None => "the default preset runs in its place",
                };
                format!("this project's policy is broken, so {meanwhile}: {problem}")
            }
            Change::Gone => {
                format!("this project's policy is missing from this checkout, and {STAYS}")
            }
            Change::RecordDamaged(file) => format!(
                "the record of this project's approved policy, {}, is damaged, so the default preset runs, with whatever is stricter in the checkout's policy",
                places.show(file)
            ),
        };
        let fix = match self.change {
            Change::Broken(_) => "correct it; `hookhost validate` shows each fault",
            Change::Gone => "if you meant to end it, run `hookhost trust`",
            Change::RecordDamaged(_) => "approve the policy again with `hookhost trust`",
            _ => "review the change with `hookhost trust`",
        };
        Some((words, fix))
    }
}

impl Policy {
    /// The project's policy in force. None if there is no policy file and no approved version.
    pub fn in_force(places: &Places) -> Option<Self> {
        // A policy that appears in a subfolder counts as a new version of the enclosing policy.
        let recorded = places
            .project_policy_paths()
            .find_map(|path| Some((Approved::read(&path, places)?, path)));
        let is_in_reach = |file: &PathBuf| {
            recorded.as_ref().is_none_or(|(_, path)| file.iter().count() >= path.iter().count())
        };
        let file = places.project_policy().filter(is_in_reach);
        let mut written = file.map(|path| Policy::read(&path, Scope::Project, places));

        let Some((record, path)) = recorded else {
            return written.map(|new| first_seen(new, places));
        };
        if let Ok(record) = &record
            && let Some(mut policy) = written.take_if(|it| it.source.path == path && record.is(it))
        {
            record.add_stand_ins(&mut policy);
            return Some(policy);
        }
        let is_chosen =
            |new: &Policy| new.first_error().is_none() && branch_choice::is_chosen(new, places);
        if record.is_ok() && written.as_ref().is_some_and(is_chosen) {
            return written;
        }
        Some(match record.and_then(|record| record.policy()) {
            Ok(approved) => changed(approved, written, places),
            Err(Damaged(file)) => {
                let stand_in = Policy::default_preset(&path, Scope::Project, places);
                let mut policy = changed(stand_in, written, places);
                if let Some(proposal) = &mut policy.proposal {
                    (proposal.change, proposal.approved) = (Change::RecordDamaged(file), None);
                }
                policy
            }
        })
    }

    /// The project's file as it is now, approved or not.
    pub fn as_written(places: &Places) -> Option<Self> {
        let mut policy = Self::in_force(places)?;
        policy.proposal.take().map_or(Some(policy), |proposal| proposal.written)
    }
}

fn first_seen(written: Policy, places: &Places) -> Policy {
    let (policy, change) = match written.first_error() {
        None => (written.clone(), Change::New),
        Some(problem) => (
            Policy::default_preset(&written.source.path, Scope::Project, places),
            Change::Broken(problem.clone()),
        ),
    };
    with_proposal(policy, Proposal { change, written: Some(written), approved: None })
}

fn with_proposal(policy: Policy, proposal: Proposal) -> Policy {
    Policy { proposal: Some(proposal.into()), ..policy }
}

fn changed(approved: Policy, mut written: Option<Policy>, places: &Places) -> Policy {
    let (policy, change) = match &mut written {
        None => (approved.clone(), Change::Gone),
        Some(new) => match new.first_error() {
            Some(problem) => (approved.clone(), Change::Broken(problem.clone())),
            None => compare(&approved, new, places),
        },
    };
    with_proposal(policy, Proposal { change, written, approved: Some(approved) })
}

/// The approved version with whatever is stricter in `new`, and what kind of change `new` is.
fn compare(approved: &Policy, new: &mut Policy, places: &Places) -> (Policy, Change) {
    let trust = Trust::of(places);
    new.change_guests(|guest| {
        let old = &approved.guest(&guest.name)?.config;
        let inherits = *old != guest.config && inherits_approval(guest, old);
        inherits.then(|| Guest::with_approved_config(guest, old))
    });
    let (before, after) = (running(approved, &trust), running(new, &trust));
    let is_in = |hook: &Hook, hooks: &[Hook]| is_covered(hook, hooks.iter(), &places.cache);

    // A hook that awaits approval has not been removed, so report it only as asking for more.
    let as_written: Vec<Hook> = new.hooks.iter().map(|hook| Hook::clone(hook)).collect();
    let lost = before.iter().filter(|old| !only_approves(old) && !is_in(old, &after));
    let (awaiting_approval, weaker): (Vec<_>, Vec<_>) =
        lost.partition(|old| is_in(old, &as_written));
    let is_known = |hook: &Hook| approved.hooks.iter().any(|old| old.identity() == hook.identity());
    let asking = new.hooks.iter().filter(|hook| !trust.permits(hook) && !is_known(hook));
    let asking: BTreeSet<String> =
        asking.map(|hook| &**hook).chain(awaiting_approval).map(|hook| hook.name.clone()).collect();
    let weaker: BTreeSet<String> = weaker.into_iter().map(|hook| hook.name.clone()).collect();
    let change = match () {
        () if !weaker.is_subset(&asking) => Change::Weaker(&weaker - &asking),
        () if !asking.is_empty() => Change::AsksForMore(asking),
        () => Change::Stricter,
    };

    let mut hooks: Vec<Hook> = before.into_iter().filter(|old| !only_approves(old)).collect();
    let kept = hooks.len();
    for hook in as_written {
        let has_an_approved_version = hooks[..kept].iter().any(|old| old.name == hook.name);
        if !has_an_approved_version {
            hooks.push(hook);
        } else if has_only_default_effects(&hook)
            && trust.permits(&hook)
            && !is_in(&hook, &hooks[..kept])
        {
            // Only the approved version's `on_error` applies, so a typo here causes no prompts.
            hooks.push(Hook { on_error: None, ..hook });
        }
    }
    let hooks = hooks.into_iter().map(Arc::new).collect();
    let mut policy = Policy { hooks, commands: new.commands.clone(), ..approved.clone() };
    add_patterns(&mut policy, new, &trust);
    (policy, change)
}

/// The hooks that run, each with the config that has been approved for it.
fn running(policy: &Policy, trust: &Trust) -> Vec<Hook> {
    let bare = |guest: &Arc<Guest>| Arc::new(Guest::with_config(guest, Map::new()));
    let as_it_runs = |hook: &Arc<Hook>| match trust.permits(hook) {
        true => Some(Hook::clone(hook)),
        false => hook.runs_before_approval().then(|| hook.with_guests(bare)),
    };
    policy.hooks.iter().filter_map(as_it_runs).collect()
}

/// More patterns only redact more, so they apply at once. The store remembers only approved ones.
fn add_patterns(policy: &mut Policy, new: &Policy, trust: &Trust) {
    let filter = new.guests.iter().find_map(|guest| Some((guest, guest.patterns_key()?)));
    let Some((filter, key)) = filter else { return };
    let proposed = filter.config.get(key).and_then(Value::as_array);
    let is_sound = |pattern: &&Value| {
        pattern.as_str().is_some_and(|text| regex_lite::Regex::new(text).is_ok())
    };
    let more: Vec<Value> = proposed.into_iter().flatten().filter(is_sound).cloned().collect();
    if more.is_empty() {
        return;
    }
    let extended = |guest: &Arc<Guest>| {
        let mut extended = Guest::with_approved_config(guest, &guest.config);
        extended.add_config([(key.into(), more.clone().into())]);
        if guest.name == filter.name { Arc::new(extended) } else { Arc::clone(guest) }
    };
    for hook in policy.hooks.iter_mut().filter(|hook| trust.permits(hook)) {
        *hook = Arc::new(hook.with_guests(extended));
    }
    policy.guests = policy.guests.iter().map(extended).collect();
}
