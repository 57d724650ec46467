//! Commands that guests provide: `archive`, `skills`, `sanitize` and any `[command.NAME]`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, bail};
use clap::CommandFactory;
use hookhost_base::{disk, text};
use hookhost_clients as clients;
use hookhost_policy::grants::{Grant, Pattern, Variables};
use hookhost_policy::trust::Trust;
use hookhost_policy::{Hook, Policies};
use hookhost_repo::Places;
use hookhost_repo::places::ERROR_LOG;
use hookhost_sandbox::{RunContext, Sandbox};
use hookhost_store::logs::{self, Logs};
use hookhost_store::projects::{self, Project};
use hookhost_store::safeguards::Safeguards;
use hookhost_store::session;
use hookhost_store::stops::Stops;

use crate::all_projects;

/// The guest parses these, `--help` included.
#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub struct Args {
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<String>,
}

pub fn run(places: &Places) -> anyhow::Result<ExitCode> {
    // As typed: clap would swallow a `--`.
    let mut arguments = std::env::args().skip(1);
    let name = arguments.next().unwrap_or_default();
    let arguments: Vec<String> = arguments.collect();

    let job = Job { name, arguments };
    let sandbox = Sandbox::new(places)?;
    let status = match all_projects::is_asked_for(&job, places) {
        true => all_projects::run(&job, places, &sandbox)?,
        false => run_in(&job, places, &sandbox, None, None)?,
    };
    Ok(status.into())
}

/// `hookhost NAME ARGUMENTS...`
pub struct Job {
    pub name: String,
    pub arguments: Vec<String>,
}

impl Job {
    /// The command and its subcommand.
    pub fn words(&self) -> [&str; 2] {
        [&self.name, self.arguments.first().map_or("", String::as_str)]
    }
}

/// Runs the command as the policies at `places` have it. With `projects`, it sees their stores.
pub fn run_in(
    job: &Job,
    places: &Places,
    sandbox: &Arc<Sandbox>,
    projects: Option<&[Project]>,
    captured: Option<&mut Vec<u8>>,
) -> anyhow::Result<u8> {
    let (Job { name, arguments }, job) = (job, job.words());
    let policies = Policies::load(places, None);
    policies.require_sound()?;
    let mut command = policies.command(name).with_context(|| {
        let cli = super::Cli::command();
        let own = cli.get_subcommands().map(clap::Command::get_name);
        let from_policies =
            policies.sound().flat_map(|policy| &policy.commands).map(|hook| hook.name.as_str());
        match text::closest(name, own.chain(from_policies)) {
            Some(closest) => format!("unknown command `{name}`; did you mean `{closest}`?"),
            None => format!("unknown command `{name}`; `hookhost --help` lists them"),
        }
    })?;
    if !Trust::of(places).permits(&command) {
        bail!(
            "this project's policy sets up `{name}` in a way that you have not approved; review it with `hookhost trust`"
        );
    }
    if command.rights.through.is_some() {
        policies.idle_config().iter().for_each(super::output::warn);
    }
    if job == ["archive", "restore"] && command.is_from_preset {
        let_restore(Arc::make_mut(&mut command), places)?;
    }
    let logs = if projects.is_some() { Logs::kept() } else { Logs::Stored(places.state()) };
    let context = RunContext { logs, ..RunContext::detached(places, policies.files(places)) };
    if Safeguards::concern(&command) && projects.is_none() {
        let has_a_store = places.state().is_dir() || job == ["archive", "import"];
        let safeguards = match command.rights.writes() && has_a_store {
            true => Safeguards::learn(&policies, places, &context.logs),
            false => Safeguards::in_effect(&policies, places),
        };
        context.safeguards.get_or_init(|| safeguards);
    }
    let (context, mut variables) =
        (Arc::new(context), Variables::new(places, &command.folder, None));
    variables.args = typed_paths(arguments);
    variables.projects =
        projects.map(|all| all.iter().map(|one| (one.path.clone(), one.state.clone())).collect());
    if job == ["archive", "prune"] {
        say_what_is_remembered(&policies, places);
    }
    let status = sandbox.run_command(&command, &context, arguments.clone(), variables, captured)?;
    if job == ["archive", "import"] {
        projects::settle(&mut places.clone(), false, None)?;
    }
    if let Some(id) = removed_session(job, arguments).filter(|_| status == 0) {
        for project in projects.unwrap_or(&[Project::here(places)]) {
            session::forget(id, &project.without_checkout(places))?;
        }
    }
    // No guest may write the host's logs, so this part of the job is the host's.
    if let Some(filter) =
        command.rights.through.as_ref().filter(|_| job == ["archive", "resanitize"])
    {
        // Of these logs, only two hold what hooks printed or the agent typed.
        for log in [logs::path_of(&places.state(), ERROR_LOG), Stops::of(places).path] {
            logs::rewrite(log.clone(), |text| Ok(sandbox.filter_text(filter, &context, text)?))
                .with_context(|| format!("cannot redact {}", places.show(&log)))?;
        }
    }
    Ok(status)
}

/// The id in `archive remove ID`. The host's own stores hold that session's commands too.
fn removed_session<'a>(job: [&str; 2], arguments: &'a [String]) -> Option<&'a str> {
    let asks_for_help = arguments.iter().any(|word| word == "-h" || word == "--help");
    let mut pairs = arguments.windows(2).filter(|_| job == ["archive", "remove"] && !asks_for_help);
    let id = pairs.find(|pair| pair[0] != "--format" && !pair[1].starts_with("--"))?;
    Some(&id[1])
}

/// No other job of `archive` may write among the transcripts, since what a guest may write it also
/// reads with no filter.
fn let_restore(command: &mut Hook, places: &Places) -> anyhow::Result<()> {
    command.rights.grant(Grant::Write, Vec::from_iter(Pattern::parse("{histories}/**")));
    let folder = clients::DEFAULT.history_folder(places).unwrap_or_default();
    disk::create_private_folders(&folder)
        .with_context(|| format!("cannot make {}", places.show(&folder)))
}

fn say_what_is_remembered(policies: &Policies, places: &Places) {
    let (given, in_effect) =
        (Safeguards::given_by(policies, places), Safeguards::in_effect(policies, places));
    if policies.pending().is_some() {
        super::output::warn("no archive expires while the policy awaits `hookhost trust`");
    } else if given.retention.is_none() {
        super::output::warn("no archive expires, since no policy sets `retention_months`");
    } else if let Some(retention) = in_effect.retention.filter(|&it| Some(it) > given.retention) {
        super::output::warn(format!(
            "archives are kept {retention}, as another policy asked; `hookhost trust --lower` ends that"
        ));
    }
}

/// `{args}`. A path that does not exist counts too, so that a typo reads as one and not as a refusal.
fn typed_paths(arguments: &[String]) -> Vec<PathBuf> {
    let values = arguments.iter().map(|argument| match argument.split_once('=') {
        Some((flag, value)) if flag.starts_with("--") => value,
        _ => argument,
    });
    values
        .filter(|value| !value.is_empty())
        .map(|value| disk::real_path_or_given(Path::new(value)))
        .collect()
}
