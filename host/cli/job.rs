//! One run of a command that a guest provides, with the rights that a policy gives it.

use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, ensure};
use hookhost_base::{disk, path_text};
use hookhost_policy::grants::Variables;
use hookhost_policy::trust::Trust;
use hookhost_policy::{Hook, Policies};
use hookhost_repo::Places;
use hookhost_sandbox::Sandbox;
use hookhost_store::logs::Logs;
use hookhost_store::projects::{self, Project};
use hookhost_store::safeguards::Safeguards;

use crate::output;

/// `hookhost NAME ARGUMENTS...`
pub struct Job {
    pub name: String,
    pub arguments: Vec<String>,
}

impl Job {
    pub fn command_in(&self, policies: &Policies) -> Option<Arc<Hook>> {
        policies.command(&self.name, self.arguments.first().map(String::as_str))
    }

    /// Runs the command under the policies at `places`. `all` exposes those projects' stores.
    pub fn run(
        &self,
        places: &Places,
        all: Option<&[Project]>,
        captured: Option<Box<dyn Write + Send>>,
    ) -> anyhow::Result<u8> {
        let (name, policies) = (&self.name, Policies::load(places, None));
        policies.require_sound()?;
        let command =
            self.command_in(&policies).filter(|command| all.is_none() || command.all.is_some());
        let command = command.with_context(|| {
            format!("no policy sets up `{name}` for {}", places.show(&places.project))
        })?;
        ensure!(
            Trust::of(places).permits(&command),
            "this project's policy sets up `{name}` in a way that you have not approved; review it with `hookhost trust`"
        );
        if command.rights.through.is_some() {
            policies.unused_config().iter().for_each(output::warn);
        }
        let mut variables = Variables::new(places, &command.folder, None);
        variables.args = typed_paths(&self.arguments);
        variables.projects =
            all.map(|all| all.iter().map(|one| (one.path.clone(), one.state.clone())).collect());

        let logs = if all.is_some() { Logs::kept() } else { Logs::Stored(places.state()) };
        let mut sandbox = Sandbox::new(places, policies, logs);
        sandbox.all_projects = all.unwrap_or_default().to_vec();
        let sandbox = Arc::new(sandbox);
        let status = sandbox.run_command(&command, self.arguments.clone(), variables, captured);
        // The command may have created the project's store.
        if all.is_none() && command.rights.writes() && places.state().is_dir() {
            projects::record(places, false);
            if command.guests().any(|guest| Safeguards::concern(guest)) {
                Safeguards::learn(&sandbox.policies, places, &sandbox.logs);
            }
        }
        Ok(status?)
    }
}

/// The paths for `{args}`. A missing path counts too, so a typo gives "not found", not a refusal.
fn typed_paths(arguments: &[String]) -> Vec<PathBuf> {
    let values = arguments.iter().map(|argument| match argument.split_once('=') {
        Some((flag, value)) if flag.starts_with("--") => value,
        _ => argument,
    });
    values
        .filter(|value| !value.is_empty())
        .map(|value| disk::real_path_or_given(&path_text::decode(value)))
        .collect()
}
