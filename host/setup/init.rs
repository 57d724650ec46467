//! Writing a first policy, and registering hookhost with the client.

use anyhow::bail;
use serde_json::Value;

use super::edit::Edit;
use super::target::{Choice, Target, sound};
use crate::checks::validate;
use crate::clients::claude::settings::Settings;
use crate::diagnostic::Diagnostic;
use crate::places::Places;
use crate::policy::builtin::{ARCHIVER, RETENTION_KEY};

use crate::policy::trust::Trust;
use crate::policy::{Policies, Policy, Scope};
use crate::store::logs::Logs;
use crate::store::safeguards::{Safeguards, USUAL_MONTHS};

pub struct Plan {
    pub target: Target,
    pub policy: Policy,
    pub is_policy_new: bool,
    /// The presets that a new policy gets.
    pub presets: Vec<String>,
    /// The settings, with hookhost registered for `events`.
    pub settings: Edit,
    pub events: Vec<String>,
}

/// What the hooks will keep, besides the log of their decisions.
pub struct Stored {
    /// How long transcripts are kept, if they are. Zero is for ever.
    pub transcript_months: Option<u64>,
    pub skill_uses: bool,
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
        let usual = target.usual_preset();

        let presets = if presets.is_empty() { vec![usual.to_owned()] } else { presets.to_vec() };
        let is_policy_new = !target.policy.exists();
        let policy = sound(Policy::parse(target.policy_source(&presets)?, target.scope, places))?;
        let (settings, events) = target.register(&policy, fail_closed)?;
        Ok(Self { target, policy, is_policy_new, presets, settings, events })
    }

    pub fn save_policy(&self) -> anyhow::Result<()> {
        self.policy.source.save(&self.policy.source.text)
    }

    /// Has the project's store remember its safeguards, and says what will be kept under them.
    pub fn prepare_store(&self, in_effect: &Policies, places: &Places) -> Stored {
        let (hooks, safeguards): (Vec<_>, _) = if self.policy.scope == Scope::Project {
            (in_effect.hooks().collect(), Safeguards::learn(in_effect, places, &Logs::kept()))
        } else {
            (self.policy.hooks.iter().collect(), Safeguards::default())
        };
        let guest = |name: &str| {
            hooks.iter().filter_map(|hook| hook.guest()).find(|guest| guest.name == name)
        };
        let transcript_months = guest(ARCHIVER).map(|archiver| {
            let config = safeguards.config_of(archiver);
            config.get(RETENTION_KEY).and_then(Value::as_u64).unwrap_or(USUAL_MONTHS)
        });
        Stored {
            transcript_months,
            skill_uses: guest("skill-tracker").is_some(),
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
