//! For guests that provide a command: arguments in, text out.

use hookhost_common::columns;
use serde::Serialize;

use crate::{Result, terminal};

/// The value of `--format`.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
#[allow(missing_docs)]
pub enum Format {
    Text,
    Json,
}

/// The argument with which `hookhost completions` asks a command for its grammar.
const DESCRIBE: &str = "--describe-command";

fn describe(command: &clap::Command) -> serde_json::Value {
    let option = |argument: &clap::Arg| {
        let values = argument.get_possible_values();
        Some(serde_json::json!({
            "long": argument.get_long()?,
            "short": argument.get_short(),
            "help": argument.get_help().map(ToString::to_string),
            "takes_value": argument.get_action().takes_values(),
            "values": values.iter().map(|value| value.get_name()).collect::<Vec<_>>(),
        }))
    };
    serde_json::json!({
        "name": command.get_name(),
        "about": command.get_about().map(ToString::to_string),
        "options": command.get_arguments().filter_map(option).collect::<Vec<_>>(),
        "subcommands": command.get_subcommands().map(describe).collect::<Vec<_>>(),
    })
}

/// Parses `arguments` with clap, and hands them to `run`. Prints help and usage errors itself.
pub fn run<Args: clap::Parser>(
    name: &str,
    arguments: &[String],
    run: impl FnOnce(Args) -> Result<u8>,
) -> Result<u8> {
    if arguments == [DESCRIBE] {
        return print_json(&describe(&Args::command())).map(|()| 0);
    }
    match Args::try_parse_from([name].into_iter().chain(arguments.iter().map(String::as_str))) {
        Ok(args) => run(args),
        Err(error) if error.use_stderr() => {
            note(printable(&error.to_string()).trim_end());
            Ok(2)
        }
        Err(help) => print(help.to_string().trim_end()).map(|()| 0),
    }
}

/// Prints a line to stdout.
pub fn print(line: impl AsRef<str>) -> Result<()> {
    Ok(terminal::write_stdout(format!("{}\n", line.as_ref()).as_bytes())?)
}

/// Prints a line to stderr.
pub fn note(line: impl AsRef<str>) {
    terminal::write_stderr(format!("{}\n", line.as_ref()).as_bytes());
}

/// Prints indented JSON to stdout.
pub fn print_json(value: &impl Serialize) -> Result<()> {
    print(serde_json::to_string_pretty(value)?)
}

/// Makes text bold, if colours are wanted.
pub fn bold(text: &str) -> String {
    if terminal::colour() { format!("\x1b[1m{text}\x1b[0m") } else { text.to_owned() }
}

/// Spells out control characters other than newline and tab, so that text cannot drive a terminal.
pub fn printable(text: &str) -> String {
    let mut printable = String::with_capacity(text.len());
    for c in text.replace("\r\n", "\n").chars() {
        match c {
            '\n' | '\t' => printable.push(c),
            '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
                printable.extend(c.escape_default())
            }
            _ if c.is_control() => printable.extend(c.escape_default()),
            _ => printable.push(c),
        }
    }
    printable
}

/// [`printable`] on one line of at most `width` columns.
pub fn one_line(text: &str, width: usize) -> String {
    columns::cut(
        &printable(&text.split_whitespace().take(width).collect::<Vec<_>>().join(" ")),
        width,
    )
}

/// Prints aligned columns. Numbers go right, and on a terminal text is cut to fit.
pub fn print_table(heading: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> Result<()> {
    let cells = |row: Vec<String>| row.iter().map(|cell| one_line(cell, 200)).collect::<Vec<_>>();
    let heading = heading.iter().map(|&title| title.into()).collect();
    let rows: Vec<Vec<String>> = [heading].into_iter().chain(rows.into_iter().map(cells)).collect();
    let is_number = |cell: &str| cell.chars().all(|c| c.is_ascii_digit() || ".%-$".contains(c));
    let has_numbers = |index: usize| rows[1..].iter().all(|row| is_number(&row[index]));
    let lines = columns::lay_out(&rows, terminal::width().map(Into::into), has_numbers);
    lines
        .iter()
        .enumerate()
        .try_for_each(|(index, line)| print(if index == 0 { bold(line) } else { line.clone() }))
}
