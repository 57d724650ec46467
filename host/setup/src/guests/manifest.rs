//! `NAME.hookhost.toml`: the policy lines that a guest's author ships beside it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::bail;
use hookhost_base::Source;
use hookhost_base::disk::real_path_or_given;
use hookhost_policy::edit::{Draft, Keys};
use hookhost_policy::{Guest, Policy, Scope};
use hookhost_repo::Places;
use serde::Deserialize;
use serde_json::Value;

use super::read_toml;

/// A manifest is untrusted, so it may configure only its own guest.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Manifest {
    hook: Vec<Keys>,
    command: BTreeMap<String, Keys>,
    guest: BTreeMap<String, Declared>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Declared {
    config: Keys,
}

impl Manifest {
    /// The path of the manifest that ships with a component.
    pub fn path_for(component: &Path) -> PathBuf {
        component.with_extension("hookhost.toml")
    }

    pub fn beside(component: &Path) -> anyhow::Result<Option<Self>> {
        let path = Self::path_for(component);
        if !path.exists() {
            return Ok(None);
        }
        let manifest: Self = read_toml(&Source::read_or(&path, "")?)?;
        let own = Guest::from_file(component).name.clone();
        let tables = || manifest.hook.iter().chain(manifest.command.values());
        let mut named = tables()
            .filter_map(|keys| keys.get("guest")?.as_str())
            .chain(manifest.guest.keys().map(String::as_str));
        if let Some(other) = named.find(|name| *name != own) {
            bail!("{} names the guest `{other}`, and may only name `{own}`", path.display());
        }
        if tables().any(|keys| keys.contains_key("command")) {
            bail!(
                "{} has a `command`, which would run outside the sandbox; remove it",
                path.display()
            );
        }
        Ok(Some(manifest))
    }

    /// Adds the manifest's lines to a policy, for the guest `name`.
    pub fn add_to(&self, draft: &mut Draft, name: &str) -> anyhow::Result<()> {
        let for_guest = |keys: &Keys| {
            let mut keys = keys.clone();
            keys.insert("guest".into(), name.into());
            keys
        };
        for Declared { config } in self.guest.values() {
            let keys = Keys::from_iter([("config".into(), Value::from(config.clone()))]);
            draft.set("guest", name, &keys)?;
        }
        self.hook.iter().try_for_each(|keys| draft.add_hook(&for_guest(keys)))?;
        self.command
            .iter()
            .try_for_each(|(command, keys)| draft.set("command", command, &for_guest(keys)))
    }

    pub fn command_names(&self) -> impl Iterator<Item = &String> {
        self.command.keys()
    }

    /// A policy made of the manifest's lines alone.
    pub fn policy_for(&self, component: &Path, places: &Places) -> anyhow::Result<Policy> {
        let name = &Guest::from_file(component).name;
        let source = real_path_or_given(component).to_string_lossy().into();
        let mut draft = Draft::parse("version = 1\npreset = \"none\"\n")?;
        draft.set("guest", name, &Keys::from_iter([("source".into(), source)]))?;
        self.add_to(&mut draft, name)?;
        let path = Self::path_for(component);
        let policy = Policy::parse(Source::new(&path, &draft.text()), Scope::Given, places);
        match policy.first_error() {
            // Omit the line numbers, which refer to a draft that the user never sees.
            Some(problem) => bail!("{}: {}; {}", path.display(), problem.message, problem.fix),
            None => Ok(policy),
        }
    }
}
