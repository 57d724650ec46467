//! `hookhost completions`

pub mod ids;

use clap::builder::PossibleValuesParser;
use clap::{Arg, ArgAction, Command};
use clap_complete::Shell;
use hookhost_policy::{Policy, Scope};
use hookhost_repo::Places;
use hookhost_sandbox::Sandbox;
use serde::Deserialize;

use crate::print;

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

pub fn run(shell: Shell, mut cli: Command, places: &Places) -> anyhow::Result<()> {
    let policy = Policy::default_preset("".as_ref(), Scope::Default, places);
    for command in
        policy.builtin_commands().iter().filter(|command| command.name == command.command_word())
    {
        let name = command.name.clone();
        let described: Described =
            serde_json::from_slice(&Sandbox::detached(places).describe_command(command)?)?;
        cli = cli.mut_subcommand(&name, |own| {
            described
                .added_to(Command::new(&name).about(own.get_about().cloned().unwrap_or_default()))
        });
    }
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut cli, "hookhost", &mut script);
    let with_ids = match shell {
        Shell::Bash => include_str!("ids.bash"),
        Shell::Zsh => include_str!("ids.zsh"),
        Shell::Fish => include_str!("ids.fish"),
        _ => "",
    };
    print::to_stdout(format_args!("{}\n{with_ids}", String::from_utf8_lossy(&script)));
    Ok(())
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
