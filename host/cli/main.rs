//! The command line: one module per command, which parses its arguments and prints.

mod all_projects;
mod allow;
mod call_text;
mod completions;
mod demo;
mod doctor;
mod exceptions;
mod explain;
mod guest;
mod guest_command;
mod help;
mod import;
mod init;
mod job;
mod lint;
mod log;
mod otlp;
mod output;
mod pager;
mod print;
mod replay;
mod run;
mod target;
mod trust;
mod undo;
mod uninstall;
mod upkeep;
mod validate;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use hookhost_base::{Diagnostic, text};
use hookhost_policy::Guest;
use hookhost_policy::builtin::COMMAND_SUMMARIES;
use hookhost_repo::Places;
use hookhost_sandbox::{COMPILE_COMMAND, Sandbox};

use crate::print::eprintln;

/// Keeps a coding agent from destroying your work, with hooks that run in a WebAssembly sandbox.
#[derive(Parser)]
#[command(name = "hookhost", version, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Write a policy, and register hookhost in the client's settings
    Init(init::Args),
    /// Play a short session in a scratch project, with no agent
    Demo,
    /// Answer one hook event, read from stdin
    Run(run::Args),
    /// Take back what an agent did: a loss, a call or a whole turn
    Undo(undo::Args),
    /// Take back the last undo
    Redo(undo::RedoArgs),
    /// Let through a call that was stopped
    Allow(allow::Args),
    /// Check policies and their guests, and show who may do what
    Validate(validate::Args),
    /// Show what the hooks would say to a shell command, or to a payload on stdin
    Explain(explain::Args),
    /// Show what a policy would stop of the archive's calls
    Replay(replay::Args),
    /// Show what was decided
    Log(log::Args),
    /// Check the installation and the stored data
    Doctor(doctor::Args),
    /// Review and approve this project's policy, and the rights that it asks for
    Trust(trust::Args),
    /// Write, test and install guests
    #[command(subcommand)]
    Guest(guest::Command),
    /// Check the hooks in settings files, plugins, skills and agents
    Lint(lint::Args),
    /// Move such hooks into a policy
    Import(import::Args),
    /// Take hookhost out of the client's settings; no data is removed
    Uninstall(uninstall::Args),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    // These two are kept from clap, whose completion scripts would offer them even if hidden.
    #[command(skip)]
    CompleteIds(Vec<String>),
    #[command(skip)]
    Compile { file: PathBuf },
    #[command(external_subcommand)]
    FromPolicy(#[expect(dead_code, reason = "`guest_command` reads them as typed")] Vec<String>),
}

fn main() -> ExitCode {
    hookhost_base::platform::tune_allocator();
    // Bypass clap: it is slow to set up, and its usage error exits 2, which blocks the call.
    let mut arguments: Vec<OsString> = std::env::args_os().skip(1).collect();
    let command = arguments.iter().position(|word| !word.as_encoded_bytes().starts_with(b"-"));
    if let Some(index) = command.filter(|&index| arguments[index] == "run")
        && !arguments.iter().any(|argument| argument == "--help" || argument == "-h")
    {
        arguments.remove(index);
        return run::run(&run::Args::parse_leniently(&arguments));
    }

    let printed = |status| match print::failure() {
        Some(error) => anyhow::bail!("cannot write to stdout: {error}"),
        None => Ok(status),
    };
    let command = match arguments.first().and_then(|name| name.to_str()) {
        Some(name) if COMMAND_SUMMARIES.iter().any(|(known, _)| *known == name) => {
            Command::FromPolicy(Vec::new())
        }
        Some(completions::ids::COMMAND) => Command::CompleteIds(
            arguments[1..].iter().map(|word| word.display().to_string()).collect(),
        ),
        Some(COMPILE_COMMAND) if arguments.len() == 2 => {
            Command::Compile { file: arguments[1].clone().into() }
        }
        _ => {
            Cli::from_arg_matches(&grammar().get_matches())
                .unwrap_or_else(|error| error.exit())
                .command
        }
    };
    execute(command).and_then(printed).unwrap_or_else(|error| {
        match error.downcast_ref::<Diagnostic>() {
            Some(problem) => eprintln!("{}", problem.render()),
            None => {
                eprintln!("{} {}", output::red("error:"), text::printable(&format!("{error:#}")))
            }
        }
        ExitCode::FAILURE
    })
}

/// hookhost's own commands, and those that the built-in guests provide.
fn grammar() -> clap::Command {
    let provided = COMMAND_SUMMARIES.map(|(name, about)| clap::Command::new(name).about(about));
    help::grouped(Cli::command().subcommands(provided))
}

/// The commands that a policy cannot take over.
fn own_names() -> Vec<String> {
    Cli::command()
        .get_subcommands()
        .map(clap::Command::get_name)
        .chain(["help"])
        .map(String::from)
        .collect()
}

impl Command {
    /// Whether the command reads a policy, settings or approvals, and then writes them back.
    fn edits_files(&self) -> bool {
        match self {
            Self::Init(args) => !args.dry_run,
            Self::Uninstall(args) => !args.dry_run,
            Self::Import(args) => args.write,
            Self::Allow(args) => args.always,
            Self::Trust(_) | Self::Guest(guest::Command::Add(_) | guest::Command::Remove(_)) => {
                true
            }
            _ => false,
        }
    }
}

/// Serialises the commands that edit files, so that no change is lost. If locking fails,
/// [`Source::save`](hookhost_base::Source::save) still refuses to overwrite a newer file.
fn lock_for_edit(places: &Places) -> std::io::Result<std::fs::File> {
    // Lock the existing home folder, so that no lock file is left behind.
    let lock = std::fs::File::open(&places.home)?;
    if let Err(std::fs::TryLockError::WouldBlock) = lock.try_lock() {
        eprintln!("Waiting for another hookhost command to finish.");
        lock.lock()?;
    }
    Ok(lock)
}

fn execute(command: Command) -> anyhow::Result<ExitCode> {
    let mut places = Places::find(None);
    let _turn = command.edits_files().then(|| lock_for_edit(&places));
    let sets_a_project_up = command.edits_files() && places.project != places.home;
    hookhost_store::projects::settle(&mut places, sets_a_project_up)
        .unwrap_or_else(|error| output::warn(format!("{error:#}")));
    match command {
        Command::Init(args) => init::run(&args, &places)?,
        Command::Demo => demo::run(&places)?,
        Command::Run(args) => return Ok(run::run(&args)),
        Command::Undo(args) => return undo::run(&args, &places),
        Command::Redo(args) => return undo::redo(&args, &places),
        Command::Allow(args) => allow::run(&args, &places)?,
        Command::Validate(args) => return validate::run(&args, &own_names(), &places),
        Command::Explain(args) => explain::run(&args, &places)?,
        Command::Replay(args) => return replay::run(&args, &places),
        Command::Log(args) => return log::run(&args, &places),
        Command::Doctor(args) => return doctor::run(&args, &own_names(), &places),
        Command::Trust(args) => trust::run(&args, &places)?,
        Command::Guest(command) => return guest::run(&command, &own_names(), &places),
        Command::Lint(args) => return lint::run(&args, &places),
        Command::Import(args) => import::run(&args, &places)?,
        Command::Uninstall(args) => uninstall::run(&args, &places)?,
        Command::FromPolicy(_) => return guest_command::run(&own_names(), &places),
        Command::Completions { shell } => completions::run(shell, grammar(), &places)?,
        Command::CompleteIds(typed) => completions::ids::run(&typed, &places)?,
        Command::Compile { file } => {
            Sandbox::detached(&places).compile(&Guest::from_file(&file))?
        }
    }
    Ok(ExitCode::SUCCESS)
}
