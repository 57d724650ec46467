//! Which policies apply, and which of their hooks.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hookhost_base::Diagnostic;
use hookhost_repo::Places;
use serde_json::Value;

use crate::guest::{Code, Guest};
use crate::hook::Hook;
use crate::origin::Scope;
use crate::policy::{Policy, Proposal};
use crate::scripts;
use crate::trust::Trust;

/// The policies that apply, with the user's policy first.
#[derive(Clone, Default)]
pub struct Policies(pub Vec<Policy>);

impl Policies {
    /// Loads the policies in force. Writes nothing.
    pub fn load(places: &Places, given: Option<&Path>) -> Self {
        match given {
            Some(path) => Self(vec![Policy::read(path, Scope::Given, places)]),
            None => Self::beside(Policy::in_force(places), places),
        }
    }

    /// The files as they are now, approved or not.
    pub fn as_written(places: &Places) -> Self {
        Self::beside(Policy::as_written(places), places)
    }

    /// Loads the user's policy, and combines it with `project`.
    pub fn beside(mut project: Option<Policy>, places: &Places) -> Self {
        let path = places.user_policy();
        let mut user =
            fs::symlink_metadata(&path).ok().map(|_| Policy::read(&path, Scope::User, places));
        if let Some((user, project)) = user.as_mut().zip(project.as_mut()) {
            user.exceptions.apply_to(project);
            if user.is_fallback {
                user.hooks.retain(|hook| !hook.is_from_preset || outlasts_fallback(hook, project));
            }
        }
        let stand_in = user.as_ref().and_then(|user| stand_in_for(user, project.as_ref(), places));
        let mut policies: Vec<Policy> = user.into_iter().chain(project).chain(stand_in).collect();
        if policies.is_empty() {
            policies.push(Policy::default_preset(&path, Scope::Default, places));
        }
        Self(policies)
    }

    pub fn of_project(&self) -> Option<&Policy> {
        self.0.iter().find(|policy| policy.scope == Scope::Project)
    }

    /// The checkout's policy, if it differs from the approved version.
    pub fn proposal(&self) -> Option<&Proposal> {
        self.0.iter().find_map(|policy| policy.proposal.as_deref())
    }

    /// As [`Self::proposal`], but only if the change needs the user's action.
    pub fn pending(&self) -> Option<&Proposal> {
        self.proposal().filter(|proposal| proposal.is_pending())
    }

    /// The policies' files, and the components and scripts that the policies run.
    pub fn files(&self, places: &Places) -> Vec<PathBuf> {
        let mut files = Vec::new();
        let written = self.proposal().and_then(|proposal| proposal.written.as_ref());
        for policy in self.0.iter().chain(written) {
            files.extend(policy.files().cloned());
            files.extend(policy.guests.iter().filter_map(|guest| match &guest.code {
                Code::File { path, .. } => Some(path.clone()),
                Code::Builtin(_) => None,
            }));
            files.extend(policy.hooks.iter().flat_map(|hook| scripts::files_run_by(hook, places)));
        }
        files
    }

    /// The SHA-256 of the files in force, one after the other: the user's first, and each before
    /// the files that it extends.
    pub fn digest(&self) -> String {
        let sources = self.0.iter().flat_map(Policy::sources);
        hookhost_base::disk::sha256(sources.map(|source| &*source.text).collect::<String>())
    }

    /// The file that `--policy` names.
    pub fn given(&self) -> Option<&Path> {
        self.0.iter().find(|policy| policy.scope == Scope::Given).map(|policy| &*policy.source.path)
    }

    pub fn holding(&self, hook: &Hook) -> Option<&Policy> {
        self.0.iter().find(|policy| policy.scope == hook.scope)
    }

    pub fn sound(&self) -> impl Iterator<Item = &Policy> {
        self.0.iter().filter(|policy| policy.first_error().is_none())
    }

    pub fn require_sound(&self) -> Result<(), Diagnostic> {
        self.0.iter().find_map(Policy::first_error).cloned().map_or(Ok(()), Err)
    }

    /// The hooks of the policies that have no errors, trusted or not.
    pub fn hooks(&self) -> impl Iterator<Item = &Arc<Hook>> {
        self.sound().flat_map(|policy| &policy.hooks).filter(|hook| !self.is_superseded(hook))
    }

    /// If both policies run a built-in guest that writes files, only the user's hook runs.
    /// Otherwise two configs would work on the same files.
    pub fn is_superseded(&self, hook: &Hook) -> bool {
        let builtin = hook.guest().filter(|guest| guest.builtin().is_some());
        hook.scope == Scope::Project
            && hook.rights.writes()
            && builtin.is_some_and(|guest| {
                self.sound()
                    .any(|policy| policy.scope == Scope::User && writes(policy, &guest.name))
            })
    }

    /// The hooks whose rights, or whose config for stored data, await the user's approval.
    pub fn awaiting_trust(&self, trust: &Trust) -> Vec<&Arc<Hook>> {
        let gives_safeguards = |hook: &Hook| {
            hook.guests().any(|guest| guest.config.keys().any(|key| guest.is_remembered(key)))
        };
        let hooks = self.sound().flat_map(|policy| &policy.hooks);
        let in_effect = hooks.filter(|hook| !self.is_superseded(hook) || gives_safeguards(hook));
        in_effect.filter(|hook| !trust.permits(hook)).collect()
    }

    /// Warns of project config that only superseded hooks use, and that the user's policy lacks.
    pub fn unused_config(&self) -> Vec<Diagnostic> {
        let mut problems = Vec::new();
        let is_idle = |guest: &&Arc<Guest>| {
            let users = self.0.first().and_then(|policy| policy.guest(&guest.name));
            let is_covered =
                |(key, value)| users.is_some_and(|users| covers(users.config.get(key), value));
            !guest.config.iter().filter(|(key, _)| !guest.is_remembered(key)).all(is_covered)
        };
        for policy in self.sound() {
            let superseded = policy.hooks.iter().filter(|hook| self.is_superseded(hook));
            for guest in superseded.flat_map(|hook| hook.guests()).filter(is_idle) {
                let message = format!(
                    "your own policy runs the guests that store data, so what they store ignores this config of `{}`",
                    guest.name
                );
                let problem = policy.warning("idle-config", guest.config_place(&[]), message);
                problems.push(
                    problem.fix("copy it to ~/.claude/hookhost.toml, under `[project.\"PATH\"]`"),
                );
            }
        }
        Diagnostic::sort(&mut problems);
        problems.dedup_by(|a, b| a.repeats(b));
        problems
    }

    /// The table for `hookhost NAME ARGUMENT...`: a policy's own table, or else a built-in table.
    /// A subcommand's table takes precedence over the whole command's table.
    pub fn command(&self, name: &str, first_argument: Option<&str>) -> Option<Arc<Hook>> {
        let names = [first_argument.map(|word| format!("{name} {word}")), Some(name.into())];
        let among = |commands: &[Arc<Hook>]| {
            names
                .iter()
                .flatten()
                .find_map(|name| commands.iter().find(|hook| hook.name == *name))
                .cloned()
        };
        self.sound().find_map(|policy| among(&policy.commands)).or_else(|| {
            let candidates = self.sound().filter_map(|policy| {
                let command = among(&policy.builtin_commands())?;
                let guest = command.guest()?;
                // The command must use the same config as the hooks that write its files.
                let keeps_files = writes(policy, &guest.name);
                Some(((!keeps_files, !keeps_files && guest.config.is_empty()), command))
            });
            candidates.min_by_key(|(rank, _)| *rank).map(|(_, command)| command)
        })
    }
}

/// Whether a preset's hook runs beside a project's policy in spite of `fallback`. A hook that
/// masks or stores takes the user's patterns, prices and retention wherever its guest runs.
fn outlasts_fallback(hook: &Hook, project: &Policy) -> bool {
    let Some(builtin) = hook.guest().and_then(|guest| guest.builtin()) else { return false };
    builtin.ignores_fallback
        || ((builtin.is_filter || builtin.stores.is_some())
            && hook.guests().any(|guest| !guest.config.is_empty())
            && project.hooks.iter().any(|theirs| theirs.runs_guest(builtin.name)))
}

/// While the user's policy is broken, each call asks. An approved call must still be masked, and
/// be saved if the user seems to want checkpoints. The project's masking lacks the user's patterns.
fn stand_in_for(user: &Policy, project: Option<&Policy>, places: &Places) -> Option<Policy> {
    user.first_error()?;
    let keeps = |policy: &Policy| policy.hooks.iter().any(|hook| hook.rights.takes_snapshots());
    // A fault can hide all of the policy's hooks. The checkpoints on disk then show what it wanted.
    let has_kept = |hook: &Hook| {
        user.hooks.is_empty()
            && places.snapshots().exists()
            && !user.source.text.contains(&hook.name)
    };
    let mut policy = Policy::default_preset(&user.source.path, Scope::Default, places);
    policy.hooks.retain(|hook| match hook.rights.takes_snapshots() {
        true => (keeps(user) || has_kept(hook)) && !project.is_some_and(keeps),
        false => hook.masks_output(),
    });
    let with_users_patterns = |guest: &Arc<Guest>| {
        let mut config = user.guest(&guest.name).map(|it| it.config.clone()).unwrap_or_default();
        config.retain(|key, _| Some(key.as_str()) == guest.patterns_key());
        Arc::new(guest.with_config(config))
    };
    for hook in &mut policy.hooks {
        *hook = hook.with_guests(with_users_patterns).into();
    }
    Some(policy).filter(|policy| !policy.hooks.is_empty())
}

fn writes(policy: &Policy, guest: &str) -> bool {
    policy.hooks.iter().any(|hook| hook.runs_guest(guest) && hook.rights.writes())
}

fn covers(given: Option<&Value>, wanted: &Value) -> bool {
    match (given, wanted) {
        (Some(Value::Array(given)), Value::Array(wanted)) => {
            wanted.iter().all(|v| given.contains(v))
        }
        _ => given == Some(wanted),
    }
}
