//! Commands that guests provide: each `[command.NAME]` of a policy or of `commands.toml`.

use std::process::ExitCode;

use anyhow::bail;
use hookhost_base::{path_text, text};
use hookhost_policy::Policies;
use hookhost_policy::builtin::COMMAND_SUMMARIES;
use hookhost_repo::Places;

use crate::all_projects;
use crate::job::Job;

/// `own_names` are hookhost's own commands, which a typo may have meant.
pub fn run(own_names: &[String], places: &Places) -> anyhow::Result<ExitCode> {
    // The arguments as typed: clap would swallow a `--`.
    let mut arguments = std::env::args_os().skip(1).map(path_text::encode);
    let job = Job { name: arguments.next().unwrap_or_default(), arguments: arguments.collect() };
    let policies = Policies::load(places, None);
    if let Some((job, command)) = all_projects::asked_for(&job, &policies, places) {
        return Ok(all_projects::run(&job, &command, places)?.into());
    }
    policies.require_sound()?;
    if job.command_in(&policies).is_none() {
        let provided =
            policies.sound().flat_map(|policy| &policy.commands).map(|hook| hook.command_word());
        let known =
            own_names.iter().map(String::as_str).chain(COMMAND_SUMMARIES.map(|(name, _)| name));
        match text::closest(&job.name, known.chain(provided)) {
            Some(closest) => bail!("unknown command `{}`; did you mean `{closest}`?", job.name),
            None => bail!("unknown command `{}`; `hookhost --help` lists them", job.name),
        }
    }
    Ok(job.run(places, None, None)?.into())
}
