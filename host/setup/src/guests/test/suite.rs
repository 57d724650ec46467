//! Which guests are tested, under which hooks, and with which cases.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, bail, ensure};
use hookhost_base::Source;
use hookhost_policy::trust::Trust;
use hookhost_policy::{Code, Guest, Hook, Policies, Policy};
use hookhost_repo::Places;
use hookhost_sandbox::Sandbox;
use hookhost_sandbox::surface::{GuestInterface, Role};

use super::case::{Case, CaseFile};
use super::confine::confine;
use crate::guests::manifest::Manifest;
use crate::guests::{CASES_EXTENSION, read_toml};

pub struct Suite {
    pub guest: Arc<Guest>,
    /// If empty, each case gets a hook that may return any effect and has no grants.
    pub(super) hooks: Vec<Arc<Hook>>,
    case_files: Vec<PathBuf>,
    /// Whether the guest's examples may read the user's real project.
    examples_see_project: bool,
}

/// The suite of a component or a named guest, or with no `guest`, the suites of all guests in use.
/// With no `case_files`, each suite takes the cases beside its component.
pub fn suites(
    guest: Option<&Path>,
    case_files: &[PathBuf],
    places: &Places,
) -> anyhow::Result<Vec<Suite>> {
    if let Some(file) = guest.filter(|path| path.is_file() || path.extension().is_some()) {
        return Ok(vec![Suite::of_component(file, case_files, places)?]);
    }
    let policies = Policies::as_written(places);
    policies.require_sound()?;
    let is_wanted = |used: &&Arc<Guest>| guest.is_none_or(|name| name == Path::new(&used.name));
    let trust = Trust::of(places);
    let mut suites = Vec::new();
    for policy in policies.sound() {
        for used in policy.guests_in_use().filter(is_wanted) {
            suites.push(Suite::of_guest_in_use(policy, used, case_files, &trust)?);
        }
    }
    ensure!(
        guest.is_none() || !suites.is_empty(),
        "that is no file, and no guest in use; `hookhost guest list` shows them"
    );
    Ok(suites)
}

impl Suite {
    /// A component's manifest has not been approved, so its hooks are always confined.
    fn of_component(file: &Path, case_files: &[PathBuf], places: &Places) -> anyhow::Result<Self> {
        let policy = Manifest::beside(file)?.unwrap_or_default().policy_for(file, places)?;
        let guest = policy.guest(&Guest::from_file(file).name).context("the file has no name")?;
        let mut hooks = hooks_of(guest, &policy);
        confine(&mut hooks)?;
        let case_files = given_or_first_of(case_files, [file.with_file_name("cases.toml")]);
        Ok(Self { guest: Arc::clone(guest), hooks, case_files, examples_see_project: false })
    }

    fn of_guest_in_use(
        policy: &Policy,
        guest: &Arc<Guest>,
        case_files: &[PathBuf],
        trust: &Trust,
    ) -> anyhow::Result<Self> {
        let mut hooks = hooks_of(guest, policy);
        let is_trusted = hooks.iter().all(|hook| trust.permits(hook));
        let examples_see_project = is_trusted && !hooks.iter().any(|hook| hook.rights.writes());
        if !is_trusted {
            confine(&mut hooks)?;
        }
        let case_files = match &guest.code {
            Code::File { path, .. } => {
                let beside =
                    [path.with_extension(CASES_EXTENSION), path.with_file_name("cases.toml")];
                given_or_first_of(case_files, beside)
            }
            Code::Builtin(_) => case_files.to_vec(),
        };
        Ok(Self { guest: Arc::clone(guest), hooks, case_files, examples_see_project })
    }

    /// The cases in the suite's files, and then the guest's own examples.
    pub fn cases(
        &self,
        surface: &GuestInterface,
        sandbox: &Arc<Sandbox>,
    ) -> anyhow::Result<Vec<Case>> {
        let mut cases = Vec::new();
        for path in &self.case_files {
            let source =
                Source::read(path).with_context(|| format!("cannot read {}", path.display()))?;
            cases.extend(read_toml::<CaseFile>(&source)?.case);
        }
        if surface.has(Role::Checker) {
            for mut example in self.examples(sandbox)? {
                example.is_example = true;
                cases.push(example);
            }
        }
        cases.iter().try_for_each(Case::check)?;
        Ok(cases)
    }

    /// Whether `case` runs in the user's project, and not in a scratch project.
    pub(super) fn runs_in_real_project(&self, case: &Case) -> bool {
        self.examples_see_project && case.is_example && !case.needs_scratch_folders()
    }

    fn examples(&self, sandbox: &Arc<Sandbox>) -> anyhow::Result<Vec<Case>> {
        let name = &self.guest.name;
        let events = self.hooks.iter().flat_map(|hook| hook.on.clone()).collect();
        if let Some(fault) = sandbox.check_config(&self.guest, events)?.first() {
            bail!("`{name}` rejects its config: {}; {}", fault.message, fault.fix);
        }
        let examples = sandbox.examples(&self.guest)?;
        serde_json::from_str(&examples)
            .with_context(|| format!("the examples of `{name}` are no cases"))
    }
}

fn hooks_of(guest: &Guest, policy: &Policy) -> Vec<Arc<Hook>> {
    policy.hooks.iter().filter(|hook| hook.runs_guest(&guest.name)).cloned().collect()
}

/// The files that the user gave, or else the first of `usual` that exists.
fn given_or_first_of(given: &[PathBuf], usual: impl IntoIterator<Item = PathBuf>) -> Vec<PathBuf> {
    if !given.is_empty() {
        return given.to_vec();
    }
    Vec::from_iter(usual.into_iter().find(|path| path.exists()))
}
