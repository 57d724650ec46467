//! Writing a first policy, and registering hookhost with the client.

use anyhow::bail;
use hookhost_base::{Diagnostic, Source};
use hookhost_checks::validate;
use hookhost_clients::Settings;
use hookhost_policy::builtin::{self, ADD_ON_PRESETS, Builtin};
use hookhost_policy::edit::Draft;
use hookhost_policy::trust::Trust;
use hookhost_policy::{Policies, Policy, Scope};
use hookhost_repo::Places;
use hookhost_store::logs::Logs;
use hookhost_store::safeguards::{Retention, Safeguards};

use crate::edit::Edit;
use crate::standby;
use crate::target::{Choice, Target, preset_value, sound};

pub struct Plan {
    pub target: Target,
    pub policy: Policy,
    pub origin: Origin,
    /// The policy's file, as it is and as it will be.
    pub policy_file: Edit,
    /// The presets that a new policy gets.
    pub presets: Vec<String>,
    /// The settings, with hookhost registered for `events`.
    pub settings: Edit,
    pub events: Vec<String>,
    /// The files that keep hookhost registered whatever git does.
    pub standby: Vec<Edit>,
}

/// Where the policy's text comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Kept,
    New,
    /// The file was missing, and is restored from the approved version.
    Restored,
    /// The user's policy, which until now ran only in projects with no policy.
    Fallback,
}

pub struct Stored {
    /// Each kind of data that a guest keeps, and for how long.
    pub by_guests: Vec<String>,
    pub snapshots: bool,
}

impl Plan {
    pub fn new(
        choice: &Choice,
        presets: &[String],
        fail_closed: bool,
        places: &Places,
    ) -> anyhow::Result<Self> {
        let target = Target::chosen(choice, places);
        if let Choice::Plugin(plugin) = choice
            && !plugin.is_dir()
        {
            bail!("{} is not a folder; give the plugin's root", plugin.display());
        }
        if target.scope == Scope::User && !choice.is_users() {
            bail!(
                "this is your home folder, whose settings hold for all your projects; add --user if you mean that, or run it in a project"
            );
        }
        let is_chosen = !presets.is_empty();
        let mut presets = presets.to_vec();
        if presets.iter().all(|preset| ADD_ON_PRESETS.contains(&preset.as_str())) {
            let usual = Some(target.usual_preset()).filter(|usual| !is_chosen || *usual != "none");
            presets.splice(..0, usual.map(String::from));
        }
        let approved = target.approved_version(places).filter(|_| !is_chosen);
        let (source, mut origin) = match approved {
            _ if target.policy.exists() => (target.policy_with_presets(&presets)?, Origin::Kept),
            Some(approved) => {
                (Source::new(&target.policy, &approved.source.text), Origin::Restored)
            }
            None => (target.policy_with_presets(&presets)?, Origin::New),
        };
        let mut policy = sound(Policy::parse(source, target.scope, places))?;
        if policy.is_fallback && target.scope == Scope::User {
            let mut draft = Draft::parse(&policy.source.text)?;
            draft.end_fallback(is_chosen.then(|| preset_value(&presets)))?;
            (policy, origin) = (sound(target.parse(&draft, places))?, Origin::Fallback);
        }
        let policy_file =
            Edit { source: Source::read_or(&target.policy, "")?, text: policy.source.text.clone() };

        let needs = target.needs(&policy, places);
        let settings = target.register(&needs, fail_closed)?;
        let shared = Source::new(&target.settings, &settings.text);
        let mut standby = match target.scope {
            Scope::Project => standby::plan(target.client(), &needs, &shared, places)?,
            _ => Vec::new(),
        };
        // With --local, the standby and the target's settings can be the same file.
        standby.retain(|edit| edit.source.path != target.settings);
        let events = needs.into_keys().collect();
        Ok(Self { target, policy, origin, policy_file, presets, settings, events, standby })
    }

    /// Records the safeguards in the project's store, and describes the data that will be kept.
    pub fn prepare_store(&self, in_effect: &Policies, places: &Places) -> Stored {
        let (hooks, safeguards): (Vec<_>, _) = if self.policy.scope == Scope::Project {
            Safeguards::learn(in_effect, places, &Logs::kept());
            (in_effect.hooks().collect(), Safeguards::in_effect(in_effect, places))
        } else {
            (self.policy.hooks.iter().collect(), Safeguards::default())
        };
        let describe = |builtin: &Builtin| {
            let guest = hooks
                .iter()
                .filter_map(|hook| hook.guest())
                .find(|guest| guest.name == builtin.name)?;
            let months = builtin
                .retention_key
                .and_then(|key| safeguards.config_of(guest).get(key)?.as_u64());
            Some(format!("{}, {}", builtin.stores?, Retention::of(months.unwrap_or_default())))
        };
        Stored {
            by_guests: builtin::GUESTS.iter().rev().filter_map(describe).collect(),
            snapshots: hooks.iter().any(|hook| hook.rights.takes_snapshots()),
        }
    }

    /// Why the client might still not send the events.
    pub fn gaps(&self, places: &Places) -> Vec<Diagnostic> {
        if !self.target.is_for_claude_code() {
            return self.target.client().obstacles(places);
        }
        let mut gaps = match Settings::open(&self.target.settings) {
            Ok(settings) => validate::settings::gaps(&settings, places),
            Err(unreadable) => vec![unreadable],
        };
        if self.target.scope != Scope::Given {
            gaps.extend(validate::settings::gaps_at_start(places));
        }
        gaps
    }

    pub fn awaits_trust(&self, places: &Places) -> bool {
        let trust = Trust::of(places);
        self.policy.hooks.iter().any(|hook| !trust.permits(hook))
    }
}
