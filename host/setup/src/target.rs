//! Which policy and which settings file a command changes.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use hookhost_base::limits::CLIENT_MARGIN;
use hookhost_base::{Diagnostic, Source, disk};
use hookhost_clients as clients;
use hookhost_clients::claude::settings::{LOCAL_FILE, SHARED_FILE};
use hookhost_clients::{Client, EntryOptions, Need, Needs};
use hookhost_event::catalog::{PRE_TOOL_USE, SESSION_START};
use hookhost_policy::builtin::DEFAULT_PRESET;
use hookhost_policy::edit::Draft;
use hookhost_policy::{Hook, Policies, Policy, Scope, registration};
use hookhost_repo::Places;
use hookhost_repo::places::POLICY_FILE;

use crate::edit::Edit;
use crate::managed::Managed;
use crate::standby;

/// Whose settings the user asked to change.
#[derive(PartialEq, Eq)]
pub enum Choice {
    Project,
    /// The project's settings that the team does not share.
    Local,
    User,
    Plugin(PathBuf),
    Managed(Managed),
    /// A client other than Claude Code.
    Other {
        client: &'static str,
        is_users: bool,
    },
}

impl Choice {
    pub fn is_users(&self) -> bool {
        matches!(self, Self::User | Self::Other { is_users: true, .. })
    }
}

/// A policy, and the file that registers it with the client.
#[derive(Clone, PartialEq, Eq)]
pub struct Target {
    pub policy: PathBuf,
    pub settings: PathBuf,
    pub scope: Scope,
    pub managed: Option<Managed>,
    pub(super) client: &'static str,
    /// The settings file is the main checkout's, and this is a worktree with a policy of its own.
    pub(super) borrows_settings: bool,
}

impl Target {
    fn new(policy: PathBuf, settings: PathBuf, scope: Scope) -> Self {
        let client = clients::DEFAULT.name;
        Self { policy, settings, scope, managed: None, client, borrows_settings: false }
    }

    pub fn chosen(choice: &Choice, places: &Places) -> Self {
        match choice {
            Choice::Project => Self::in_folder(places.project_config(), SHARED_FILE, places),
            Choice::Local => Self::in_folder(places.project_config(), LOCAL_FILE, places),
            Choice::User => Self::in_folder(places.claude.clone(), SHARED_FILE, places),
            Choice::Plugin(root) => Self::plugin(root),
            Choice::Managed(managed) => Self {
                managed: Some(managed.clone()),
                ..Self::new(managed.policy(), managed.settings(), Scope::Given)
            },
            &Choice::Other { client, is_users } => {
                // All clients share one policy.
                let target = Self {
                    client,
                    ..Self::chosen(if is_users { &Choice::User } else { &Choice::Project }, places)
                };
                let settings = target.client().registration.settings_file(places, is_users);
                let borrows_settings = !is_users && !settings.starts_with(&places.project);
                Self { settings, borrows_settings, ..target }
            }
        }
    }

    pub fn client(&self) -> &'static Client {
        clients::named(self.client).unwrap_or(clients::DEFAULT)
    }

    pub fn is_for_claude_code(&self) -> bool {
        self.client().is_claude_code()
    }

    pub fn in_folder(folder: PathBuf, settings: &str, places: &Places) -> Self {
        let scope = if folder == places.claude { Scope::User } else { Scope::Project };
        Self::new(folder.join(POLICY_FILE), folder.join(settings), scope)
    }

    /// The places as seen from the project that the policy is for.
    pub fn places(&self, here: &Places) -> Places {
        match self.policy.ancestors().nth(2).filter(|_| self.scope == Scope::Project) {
            Some(project) => here.starting_in(project),
            None => here.clone(),
        }
    }

    /// `places`, if the target is a project's policy.
    pub fn project<'a>(&self, places: &'a Places) -> Option<&'a Places> {
        Some(places).filter(|_| self.scope == Scope::Project)
    }

    /// The policy, which must be valid. A new policy keeps the current behaviour: where hookhost
    /// already runs with no policy, the default preset stays in effect.
    pub fn policy_to_extend(&self, places: &Places) -> anyhow::Result<Policy> {
        let in_force = Policies::load(places, None);
        let has_default =
            in_force.0.first().is_some_and(|it| it.scope == Scope::Default || it.is_fallback);
        let is_registered =
            || clients::ALL.iter().any(|client| !client.registered_events(places).is_empty());
        let source = match self.scope {
            // Some other project may be running on the default preset.
            Scope::User if is_registered() => Source::read_or(&self.policy, FALLBACK_POLICY)?,
            Scope::Project if has_default && is_registered() => {
                self.policy_source(DEFAULT_PRESET, places)?
            }
            _ => self.policy_source("none", places)?,
        };
        Ok(sound(Policy::parse(source, self.scope, places))?)
    }

    /// The policy that `draft` would become once saved at this target.
    pub fn parse(&self, draft: &Draft, places: &Places) -> Policy {
        Policy::parse(Source::new(&self.policy, &draft.text()), self.scope, places)
    }

    pub fn plugin(root: &Path) -> Self {
        let folder = disk::real_path_or_given(root).join("hooks");
        Self::new(folder.join(POLICY_FILE), folder.join("hooks.json"), Scope::Given)
    }

    pub fn is_plugin(&self) -> bool {
        self.scope == Scope::Given && self.managed.is_none()
    }

    /// The preset that `init` writes into a new policy here, unless the user names another.
    pub fn usual_preset(&self) -> &'static str {
        match self.scope {
            // The user's own policy keeps the archive, and two archivers would share files.
            _ if self.managed.is_some() => "guards",
            Scope::Given => "none",
            _ => DEFAULT_PRESET,
        }
    }

    /// The last step of any change to this target.
    pub fn finish(&self, places: &Places) -> anyhow::Result<()> {
        match &self.managed {
            Some(managed) => managed.share(),
            None if self.scope != Scope::Project => Ok(()),
            None => standby::refresh(self.client(), &Policies::load(places, None), places),
        }
    }

    /// The policy's text; or the approved version, if the file is gone; or else a new policy's.
    fn policy_source(&self, preset: &str, places: &Places) -> anyhow::Result<Arc<Source>> {
        match self.approved_version(places) {
            Some(approved) => Ok(Source::read_or(&self.policy, &approved.source.text)?),
            None => self.policy_with_presets(&[preset.into()]),
        }
    }

    /// The approved policy, if the checkout's policy differs from it.
    pub fn approved_version(&self, places: &Places) -> Option<Policy> {
        let in_force = (self.scope == Scope::Project).then(|| Policy::in_force(places))??;
        in_force.proposal?.approved
    }

    /// The policy's text, or the text of a new policy with these presets.
    pub fn policy_with_presets(&self, presets: &[String]) -> anyhow::Result<Arc<Source>> {
        let template = match self.scope {
            _ if self.managed.is_some() => MANAGED_POLICY,
            Scope::Given => PLUGIN_POLICY,
            _ => NEW_POLICY,
        };
        Ok(Source::read_or(&self.policy, &template.replace("\"PRESET\"", &preset_value(presets)))?)
    }

    /// The events that the client must send for `policy`, and for any other version in force.
    pub fn needs(&self, policy: &Policy, places: &Places) -> Needs {
        let in_force = (self.scope == Scope::Project).then(|| Policy::in_force(places)).flatten();
        let pending = in_force.filter(|it| it.proposal.as_ref().is_some_and(|it| it.is_pending()));
        let hooks = policy.hooks.iter().chain(pending.iter().flat_map(|other| &other.hooks));
        let mut distinct: Vec<&Arc<Hook>> = Vec::new();
        for (index, hook) in hooks.enumerate() {
            let repeats =
                |own: &&Arc<Hook>| own.name == hook.name && own.to_keys() == hook.to_keys();
            if index < policy.hooks.len() || !distinct.iter().any(repeats) {
                distinct.push(hook);
            }
        }
        let mut needs = registration::needs(&distinct);
        if self.is_plugin() && needs.is_empty() {
            let timeout = registration::time_budget([]) + CLIENT_MARGIN;
            needs.insert(SESSION_START.into(), Need { timeout, ..Need::default() });
        }
        needs.retain(|event, _| self.client().sends(event));
        needs
    }

    /// The edit that registers these events in the settings.
    pub fn register(&self, needs: &Needs, fail_closed: bool) -> anyhow::Result<Edit> {
        let plugin_policy = format!(" --policy \"${{CLAUDE_PLUGIN_ROOT}}/hooks/{POLICY_FILE}\"");
        let arguments = if self.is_plugin() { plugin_policy } else { String::new() };
        let source = Source::read_or(&self.settings, "")?;
        let how = match &self.managed {
            Some(managed) => managed.registration()?,
            None => EntryOptions {
                fail_closed,
                arguments,
                only_adds: self.borrows_settings,
                ..EntryOptions::default()
            },
        };
        let text = self.client().format.register(&source, needs, &how)?;
        Ok(Edit { source, text })
    }

    /// Whether the user wrote the PreToolUse entry, which [`Self::register`] then leaves alone.
    pub fn has_handwritten_gate(&self) -> bool {
        self.unregister().is_ok_and(|rest| {
            let source = Source::new(&self.settings, &rest.text);
            self.client().format.events_in(&source).contains_key(PRE_TOOL_USE)
        })
    }

    /// The settings without the entries that [`Self::register`] puts there.
    pub fn unregister(&self) -> anyhow::Result<Edit> {
        let source = Source::read_or(&self.settings, "")?;
        let text = self.client().format.unregister(&source)?;
        Ok(Edit { source, text })
    }
}

/// The policy, or its first error.
pub fn sound(policy: Policy) -> Result<Policy, Diagnostic> {
    match policy.first_error() {
        Some(error) => Err(error.clone()),
        None => Ok(policy),
    }
}

/// A user policy that has the same effect as having no user policy.
pub const FALLBACK_POLICY: &str = "\
version = 1
fallback = true   # the default preset runs only where a project has no policy of its own
";

const NEW_POLICY: &str = r#"# Which hooks run, and with which rights. After a change, run `hookhost validate`.
version = 1

# default: the guards, skill statistics and a sanitized archive of your sessions.
# Others: guards, observe (statistics and archive), strict (masks more, and checks your messages), none.
# To add one, list it: ["default", "secrets", "approve-reads"].
preset = "PRESET"

# disable = ["archiver"]

# Archives are kept for ever, and compressed after a month. To have old ones deleted:
# [guest.archiver.config]
# retention_months = 6

# [guest.command-guard]
# config = { allow = ["git.reset-hard"] }   # `hookhost explain 'COMMAND'` names the rule
"#;

const PLUGIN_POLICY: &str = r#"# This plugin's hooks. `{policy}` is this folder.
# After adding a hook, run `hookhost init --plugin DIR` again to register its event.
version = 1
preset = "PRESET"

# [[hook]]
# on = "Stop"
# command = ["node", "{policy}/stop.js"]
# when = { skill = "review" }
"#;

const MANAGED_POLICY: &str = r#"# An administrator's hooks. They run beside those of users and projects, which cannot change them.
# After a change, run `hookhost validate FILE`, and `hookhost init --managed` for any new event.
version = 1
requires = "1.1"

preset = "PRESET"

# A user can approve what a guard asks about, and not what it denies.
# [guest.command-guard]
# config = { deny = ["git.force-push"] }
"#;

/// The TOML value of `preset` for these presets.
pub fn preset_value(presets: &[String]) -> String {
    if let [only] = presets { format!("{only:?}") } else { format!("{presets:?}") }
}
