//! The context in which guests run: one project's folders, policies and logs.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};

use hookhost_base::lock;
use hookhost_clients::Client;
use hookhost_event::catalog::POST_TOOL_USE;
use hookhost_policy::grants::Grant;
use hookhost_policy::trust::Trust;
use hookhost_policy::{Guest, Hook, Policies, Rights};
use hookhost_repo::Places;
use hookhost_store::logs::Logs;
use hookhost_store::projects::Project;
use hookhost_store::safeguards::Safeguards;
use serde_json::{Map, Value};

use crate::installations::Installations;
use crate::stand_ins::Mode;

pub struct Sandbox {
    pub places: Places,
    pub policies: Policies,
    pub logs: Logs,
    /// The policy is an administrator's, so the client's settings cannot widen its boundary.
    pub is_managed: bool,
    /// The environment that `env` grants read. None means the process's own environment.
    pub env: Option<Vec<(String, String)>>,
    pub mode: Mode,
    /// The projects that a command covers under `--all`.
    pub all_projects: Vec<Project>,
    installations: OnceLock<Installations>,
    policy_files: OnceLock<Vec<PathBuf>>,
    safeguards: OnceLock<Safeguards>,
    /// By the client's name.
    ends_of_calls: Mutex<BTreeMap<&'static str, bool>>,
}

impl Sandbox {
    /// Costs nothing until a guest runs.
    pub fn new(places: &Places, policies: Policies, logs: Logs) -> Self {
        let (is_managed, env, mode, installations, policy_files, safeguards, ends_of_calls) =
            Default::default();
        Self {
            places: places.clone(),
            policies,
            logs,
            is_managed,
            env,
            mode,
            all_projects: Vec::new(),
            installations,
            policy_files,
            safeguards,
            ends_of_calls,
        }
    }

    /// For trying a guest out, under no policy and with its logs in memory.
    pub fn detached(places: &Places) -> Arc<Self> {
        Arc::new(Self::new(places, Policies::default(), Logs::kept()))
    }

    /// For asking what hooks would say. No program runs, and nothing is stored.
    pub fn dry(places: &Places, policies: Policies) -> Arc<Self> {
        Arc::new(Self { mode: Mode::Dry, ..Self::new(places, policies, Logs::kept()) })
    }

    /// The approved hooks that may have files saved. With none, no checkpoint is taken.
    pub fn keeping_hooks(&self) -> Vec<Arc<Hook>> {
        self.hooks_that_run(|hook| hook.rights.takes_snapshots())
    }

    pub(crate) fn masking_hooks(&self) -> Vec<Arc<Hook>> {
        self.hooks_that_run(Hook::masks_output)
    }

    /// Whether the client's settings send hookhost the event in which output is masked.
    pub(crate) fn gets_ends_of_calls(&self, client: &Client) -> bool {
        *lock(&self.ends_of_calls).entry(client.name).or_insert_with(|| {
            // A plugin's or an administrator's registration is in no file that is looked at here.
            !client.omits(POST_TOOL_USE, &self.places)
        })
    }

    fn hooks_that_run(&self, is_wanted: fn(&Hook) -> bool) -> Vec<Arc<Hook>> {
        let (trust, hooks) = (Trust::of(&self.places), self.policies.hooks());
        let runs = |hook: &&Arc<Hook>| hook.runs_before_approval() || trust.permits(hook);
        hooks.filter(|hook| is_wanted(hook)).filter(runs).cloned().collect()
    }

    /// A filter has no rights. The built-in one may learn the values that it masks elsewhere, so
    /// that no log or archive gets them either.
    pub(crate) fn grant_to_filter(&self, filter: &Guest, rights: &mut Rights) {
        let is_its_own = |hook: &Arc<Hook>| hook.runs_guest(&filter.name);
        if let Some(hook) = self.masking_hooks().into_iter().find(is_its_own) {
            let readable = hook.rights.files.iter().filter(|(grant, _)| *grant == Grant::Read);
            rights.files = readable.cloned().collect();
            (rights.env, rights.repo) = (hook.rights.env.clone(), hook.rights.repo);
        }
    }

    pub(crate) fn installations(&self) -> &Installations {
        self.installations.get_or_init(|| Installations::find(&self.places))
    }

    /// Lazy, since finding a script's files takes many look-ups and only writing calls need them.
    pub(crate) fn policy_files(&self) -> &[PathBuf] {
        self.policy_files.get_or_init(|| self.policies.files(&self.places))
    }

    /// A guest's config, with the safeguards that the project's store remembers.
    pub(crate) fn config_of(&self, guest: &Guest) -> Map<String, Value> {
        if self.policies.0.is_empty() || !Safeguards::concern(guest) {
            return guest.config.clone();
        }
        self.safeguards
            .get_or_init(|| Safeguards::in_effect(&self.policies, &self.places))
            .config_of(guest)
    }
}
