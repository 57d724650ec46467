//! `hookhost completions`, and the answers to the script that it prints.

use anyhow::Context;
use clap::builder::PossibleValuesParser;
use clap::{Arg, ArgAction, Command};
use clap_complete::env::Shells;
use clap_complete::{CompleteEnv, CompletionCandidate, Shell};
use hookhost_base::text::{clip, one_line};
use hookhost_policy::{Policy, Scope};
use hookhost_repo::Places;
use hookhost_sandbox::Sandbox;
use serde::Deserialize;

use crate::print;

const PROGRAM: &str = "hookhost";
const VARIABLE: &str = "HOOKHOST_COMPLETE";
const LONGEST_HELP: usize = 70;
/// How many of the newest stops or turns are offered.
pub const MOST_OFFERED: usize = 20;

/// A command's grammar, as the SDK describes it.
#[derive(Deserialize)]
struct Described {
    name: String,
    about: Option<String>,
    options: Vec<DescribedOption>,
    subcommands: Vec<Described>,
}

#[derive(Deserialize)]
struct DescribedOption {
    long: String,
    short: Option<char>,
    help: Option<String>,
    takes_value: bool,
    values: Vec<String>,
}

/// The script calls hookhost on each completion, with [`VARIABLE`] set.
pub fn print_script(shell: Shell) -> anyhow::Result<()> {
    let shells = Shells::builtins();
    let shell = shells.completer(&shell.to_string()).context("that shell is not supported")?;
    let mut script = Vec::new();
    shell.write_registration(VARIABLE, PROGRAM, PROGRAM, PROGRAM, &mut script)?;
    print::to_stdout(format_args!("{}", String::from_utf8_lossy(&script)));
    Ok(())
}

/// Prints the candidates and exits, if the script has started this process.
pub fn answer_if_asked(grammar: fn() -> Command) {
    CompleteEnv::with_factory(|| with_guest_commands(grammar())).var(VARIABLE).complete();
}

/// Adds the options of a guest's command, but only if the line names it, since the guest must run.
fn with_guest_commands(mut cli: Command) -> Command {
    let places = Places::find(None);
    let policy = Policy::default_preset("".as_ref(), Scope::Default, &places);
    for command in policy.builtin_commands().iter() {
        let name = &command.name;
        if std::env::args_os().any(|word| word == **name)
            && cli.find_subcommand(name).is_some()
            && let Ok(json) = Sandbox::detached(&places).describe_command(command)
            && let Ok(described) = serde_json::from_slice::<Described>(&json)
        {
            cli = cli.mut_subcommand(name, |own| described.added_to(own));
        }
    }
    cli
}

/// An id, with the words by which the user knows it. The shell keeps the order given.
pub fn candidate(id: &str, words: &str) -> CompletionCandidate {
    CompletionCandidate::new(id).help(Some(clip(&one_line(words), LONGEST_HELP).into()))
}

impl Described {
    fn added_to(&self, command: Command) -> Command {
        let subcommands = self.subcommands.iter().map(|described| {
            let about = described.about.clone().unwrap_or_default();
            described.added_to(Command::new(&described.name).about(about))
        });
        command.args(self.options.iter().map(DescribedOption::to_arg)).subcommands(subcommands)
    }
}

impl DescribedOption {
    fn to_arg(&self) -> Arg {
        let help = self.help.clone().unwrap_or_default();
        let option = Arg::new(&self.long).long(&self.long).short(self.short).help(help);
        match self.values.as_slice() {
            _ if !self.takes_value => option.action(ArgAction::SetTrue),
            [] => option,
            values => option.value_parser(PossibleValuesParser::new(values)),
        }
    }
}
