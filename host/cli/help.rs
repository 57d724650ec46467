//! The list of commands in `hookhost --help`, grouped by job.

use std::fmt::Write;

use clap::Command;

const GROUPS: [(&str, &[&str]); 6] = [
    ("Every day", &["undo", "redo", "allow", "report", "log"]),
    ("Setting up", &["demo", "init", "doctor", "completions", "uninstall"]),
    ("Policies", &["explain", "validate", "trust", "replay"]),
    ("Your own hooks", &["guest", "lint", "import"]),
    ("Stored data", &["archive", "skills", "sanitize"]),
    ("For the agent's client", &["run"]),
];

/// clap has one heading for all subcommands, so the list goes into the template.
pub fn grouped(cli: Command) -> Command {
    let (header, literal) = (cli.get_styles().get_header(), cli.get_styles().get_literal());
    let width =
        GROUPS.iter().flat_map(|(_, names)| *names).map(|name| name.len()).max().unwrap_or(0);
    let mut template = String::from("{about-with-newline}\n{usage-heading} {usage}\n");
    for (job, names) in GROUPS {
        let _ = writeln!(template, "\n{header}{job}:{header:#}");
        for command in names.iter().filter_map(|name| cli.find_subcommand(name)) {
            let (name, about) = (command.get_name(), command.get_about().unwrap_or_default());
            let _ = writeln!(template, "  {literal}{name:width$}{literal:#}  {about}");
        }
    }
    let _ = write!(template, "\n{header}Options:{header:#}\n{{options}}{{after-help}}");
    cli.help_template(template).after_help("`hookhost COMMAND --help` says more.")
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_command_is_in_one_group() {
        let cli = crate::grammar();
        let mut commands: Vec<&str> = cli.get_subcommands().map(clap::Command::get_name).collect();
        let mut listed: Vec<&str> = super::GROUPS.iter().flat_map(|it| it.1).copied().collect();
        commands.sort_unstable();
        listed.sort_unstable();
        assert_eq!(listed, commands);
    }
}
