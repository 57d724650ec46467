//! Adds a guest to a policy: drafts its lines, reviews them, and writes them once approved.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, bail};
use hookhost_base::limits::{COMPONENT_BYTES, CONFIG_FILE_BYTES};
use hookhost_base::{Diagnostic, disk};
use hookhost_checks::validate::review;
use hookhost_policy::builtin::COMMAND_SUMMARIES;
use hookhost_policy::edit::{Draft, Keys};
use hookhost_policy::trust::Trust;
use hookhost_policy::{Hook, Policy};
use hookhost_repo::Places;
use hookhost_sandbox::Sandbox;

use super::manifest::Manifest;
use super::oci::Reference;
use super::{CASES_EXTENSION, FOLDER, check_name};
use crate::approve;
use crate::target::Target;

/// The ids of the diagnostics that [`Addition::write`] settles, by approving and registering.
const SETTLED_BY_WRITING: [&str; 3] = ["untrusted", "unregistered", "short-timeout"];

pub struct Addition<'a> {
    file: &'a Path,
    /// Where the file was downloaded from.
    origin: Option<&'a Reference>,
    name: &'a str,
    code: Vec<u8>,
    pub sha256: String,
    target: &'a Target,
    /// The policy as it is now.
    pub old: Policy,
    draft: Draft,
    places: &'a Places,
}

impl<'a> Addition<'a> {
    pub fn new(
        file: &'a Path,
        origin: Option<&'a Reference>,
        name: &'a str,
        target: &'a Target,
        places: &'a Places,
    ) -> anyhow::Result<Self> {
        check_name(name)?;
        let code = disk::read(file, COMPONENT_BYTES)
            .with_context(|| format!("cannot read {}", file.display()))?;
        let sha256 = disk::sha256(&code);
        let old = target.policy_to_extend(places)?;
        // Settings that cannot be edited are reported before the user is asked anything.
        target.register(&target.needs(&old, places), false)?;
        let draft = Draft::parse(&old.source.text)?;
        let mut addition = Self { file, origin, name, code, sha256, target, old, draft, places };
        // The guest is reviewed in place, so that nothing is copied before approval.
        addition.declare(&disk::real_path_or_given(file).to_string_lossy())?;
        Ok(addition)
    }

    fn declare(&mut self, source: &str) -> anyhow::Result<()> {
        let keys =
            [("source".into(), source.into()), ("sha256".into(), self.sha256.as_str().into())];
        let mut keys = Keys::from_iter(keys);
        match self.origin {
            Some(origin) => drop(keys.insert("origin".into(), origin.to_string().into())),
            None => self.draft.unset("guest", self.name, "origin"),
        }
        self.draft.set("guest", self.name, &keys)
    }

    /// The path of the guest's copy, relative to the policy's folder.
    fn copy_path(&self) -> String {
        format!("{FOLDER}/{}.wasm", self.name)
    }

    /// The hooks and commands of `policy` that use this guest.
    pub fn hooks_in<'p>(&self, policy: &'p Policy) -> Vec<&'p Arc<Hook>> {
        let uses_it = |hook: &&Arc<Hook>| hook.guests().any(|used| used.name == self.name);
        policy.hooks_and_commands().filter(uses_it).collect()
    }

    /// Replaces the guest's hooks with this one hook.
    pub fn set_hook(&mut self, mut keys: Keys) -> anyhow::Result<()> {
        keys.shift_insert(1, "guest".into(), self.name.into());
        self.draft.remove_hooks_of(self.name);
        self.draft.add_hook(&keys)
    }

    /// Gives the guest the hooks and commands that its author asks for.
    pub fn follow_manifest(&mut self, reserved: &[String]) -> anyhow::Result<()> {
        let path = Manifest::path_for(self.file);
        let Some(manifest) = Manifest::beside(self.file)? else {
            let cause = match self.origin {
                Some(_) => "it was published with no policy lines".into(),
                None => format!("there is no {}", path.display()),
            };
            bail!("{cause}, so say when it runs: --on PreToolUse --matcher Bash");
        };
        let is_in_policy = |name: &&String| self.old.commands.iter().any(|old| old.name == **name);
        if let Some(taken) = manifest.command_names().find(is_in_policy) {
            bail!("the policy has a `[command.{taken}]` already; remove that first");
        }
        if let Some(taken) = manifest.command_names().find(|name| {
            reserved.contains(name)
                || COMMAND_SUMMARIES.iter().any(|(built_in, _)| built_in == name)
        }) {
            bail!("`hookhost {taken}` is built in; rename that command in {}", path.display());
        }
        manifest.add_to(&mut self.draft, self.name)
    }

    /// The problems that the addition would introduce into the policy.
    pub fn review(&self, sandbox: &Arc<Sandbox>, reserved: &[String]) -> Vec<Diagnostic> {
        let policy = self.target.parse(&self.draft, self.places);
        let mut diagnostics = review(&policy, self.places, sandbox, reserved);
        let known = review(&self.old, self.places, sandbox, reserved);
        diagnostics.retain(|new| {
            !SETTLED_BY_WRITING.contains(&new.id)
                && !known.iter().any(|old| old.message == new.message)
        });
        diagnostics
    }

    /// The policy to write, which names the guest's copy.
    pub fn final_policy(&mut self) -> anyhow::Result<Policy> {
        self.declare(&self.copy_path())?;
        Ok(self.target.parse(&self.draft, self.places))
    }

    /// Copies the guest, saves `policy`, and approves and registers the guest's hooks.
    pub fn write(&self, policy: &Policy) -> anyhow::Result<()> {
        let (target, places) = (self.target, self.places);
        let settings = target.register(&target.needs(policy, places), false)?;
        approve::with_edit(target.project(places).as_slice(), Some(self.name), || {
            let copy = policy.folder.join(self.copy_path());
            disk::save(&copy, &self.code)?;
            self.copy_cases(&copy)?;
            self.old.source.save(&policy.source.text)?;
            Trust::of(places).approve(self.hooks_in(policy).into_iter().map(|hook| &**hook))
        })?;
        settings.save()?;
        target.finish(places)
    }

    fn copy_cases(&self, copy: &Path) -> anyhow::Result<()> {
        let cases = copy.with_extension(CASES_EXTENSION);
        match disk::read(&self.file.with_file_name("cases.toml"), CONFIG_FILE_BYTES) {
            Ok(text) => disk::save(&cases, &text)?,
            // The cases of an earlier version may no longer hold.
            Err(_) if disk::real_path_or_given(self.file) != copy => {
                let _ = fs::remove_file(cases);
            }
            Err(_) => {}
        }
        Ok(())
    }
}
