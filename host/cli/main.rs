//! The command line: one module per command, which parses its arguments and prints.

mod all_projects;
mod allow;
mod call_text;
mod completions;
mod doctor;
mod explain;
mod guest;
mod guest_command;
mod import;
mod init;
mod lint;
mod log;
mod otlp;
mod output;
mod print;
mod run;
mod target;
mod trust;
mod undo;
mod uninstall;
mod validate;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use hookhost_base::{Diagnostic, text};
use hookhost_policy::trust::Trust;
use hookhost_policy::{Guest, Policies};
use hookhost_repo::Places;
use hookhost_sandbox::{COMPILE_COMMAND, Sandbox};

use crate::print::eprintln;

/// A policy written for release 1.0 may have commands of its own with these names.
const NEWER_COMMANDS: [&str; 2] = ["undo", "allow"];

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
    /// Answer one hook event, read from stdin (the client runs this)
    Run(run::Args),
    /// Bring back work that an agent deleted or overwrote
    Undo(undo::Args),
    /// Let through a call that was stopped
    Allow(allow::Args),
    /// Check policies and their guests, and show who may do what
    Validate(validate::Args),
    /// Show what the hooks would say to a shell command, or to a payload on stdin
    Explain(explain::Args),
    /// Show what was decided
    Log(log::Args),
    /// Check the installation and the stored data
    Doctor(doctor::Args),
    /// Review and approve what has changed in this project's policy, and the rights that it asks for
    Trust(trust::Args),
    /// Write, test and install guests
    #[command(subcommand)]
    Guest(guest::Command),
    /// Check the hooks in settings files, plugins, skills and agents
    Lint(lint::Args),
    /// Move those hooks into a policy
    Import(import::Args),
    /// Search, read and maintain the archived sessions
    Archive(guest_command::Args),
    /// Show which skills get used
    Skills(guest_command::Args),
    /// Redact secrets from files or stdin
    Sanitize(guest_command::Args),
    /// Take hookhost out of the client's settings; no data is removed
    Uninstall(uninstall::Args),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    #[command(name = COMPILE_COMMAND, hide = true)]
    Compile { file: PathBuf },
    #[command(external_subcommand)]
    FromPolicy(#[expect(dead_code, reason = "`guest_command` reads them as typed")] Vec<String>),
}

fn main() -> ExitCode {
    hookhost_base::platform::tune_allocator();
    // clap exits 2 on a usage error, which the client takes for a block. It is also slow to set up.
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
    let is_users_own = arguments
        .first()
        .is_some_and(|name| NEWER_COMMANDS.iter().any(|newer| name == newer && has_own(newer)));
    let command = if is_users_own { Command::FromPolicy(Vec::new()) } else { Cli::parse().command };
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

/// Only an approved command counts, or a clone could take the way back away.
fn has_own(name: &str) -> bool {
    let places = Places::find(None);
    Policies::load(&places, None)
        .command(name)
        .is_some_and(|command| Trust::of(&places).permits(&command))
}

impl Command {
    /// Whether it reads a policy, settings or approvals, and then writes them back.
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

/// Commands that edit take turns, so that neither's change is lost. Where no lock can be made,
/// [`Source::save`](hookhost_base::Source::save) still refuses to overwrite a newer file.
fn wait_for_turn(places: &Places) -> std::io::Result<std::fs::File> {
    // The home folder is there already, so a command that changes nothing leaves nothing behind.
    let lock = std::fs::File::open(&places.home)?;
    if let Err(std::fs::TryLockError::WouldBlock) = lock.try_lock() {
        eprintln!("Waiting for another hookhost command to finish.");
        lock.lock()?;
    }
    Ok(lock)
}

/// The commands that a policy cannot take over. Guests answer three of those that are left out.
fn reserved_commands() -> Vec<String> {
    let mut names = built_in_commands();
    names.retain(|name| !["archive", "skills", "sanitize"].contains(&name.as_str()));
    names.retain(|name| !NEWER_COMMANDS.contains(&name.as_str()));
    names
}

fn built_in_commands() -> Vec<String> {
    let cli = Cli::command();
    cli.get_subcommands().map(clap::Command::get_name).chain(["help"]).map(String::from).collect()
}

fn execute(command: Command) -> anyhow::Result<ExitCode> {
    let mut places = Places::find(None);
    let _turn = if command.edits_files() { Some(wait_for_turn(&places)) } else { None };
    let sets_a_project_up = command.edits_files() && places.project != places.home;
    hookhost_store::projects::settle(&mut places, sets_a_project_up, None)
        .unwrap_or_else(|error| output::warn(format!("{error:#}")));
    match command {
        Command::Init(args) => init::run(&args, &places),
        Command::Run(args) => Ok(run::run(&args)),
        Command::Undo(args) => undo::run(&args, &places),
        Command::Allow(args) => allow::run(&args, &places),
        Command::Validate(args) => validate::run(&args, &places),
        Command::Explain(args) => explain::run(&args, &places),
        Command::Log(args) => log::run(&args, &places),
        Command::Doctor(args) => doctor::run(&args, &places),
        Command::Trust(args) => trust::run(&args, &places),
        Command::Guest(command) => guest::run(&command, &places),
        Command::Lint(args) => lint::run(&args, &places),
        Command::Import(args) => import::run(&args, &places),
        Command::Uninstall(args) => uninstall::run(&args, &places),
        Command::Archive(_)
        | Command::Skills(_)
        | Command::Sanitize(_)
        | Command::FromPolicy(_) => guest_command::run(&places),
        Command::Completions { shell } => {
            completions::run(shell, &places).map(|()| ExitCode::SUCCESS)
        }
        Command::Compile { file } => {
            Sandbox::new(&places)?.compile(&Guest::from_file(&file))?;
            Ok(ExitCode::SUCCESS)
        }
    }
}
