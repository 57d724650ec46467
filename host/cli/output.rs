//! Output helpers for commands. Colours are dropped where they are not wanted.

use std::fmt::Display;
use std::io::{self, IsTerminal};
use std::process::ExitCode;
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use anyhow::bail;
use hookhost_base::Diagnostic;
use hookhost_base::text::{counted, one_line, printable};
use hookhost_common::columns;
use hookhost_policy::{Hook, Policies};
use hookhost_repo::Places;
use indicatif::ProgressBar;

use crate::print::{self, eprintln, println};

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
}

fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}

pub fn bold(text: impl Display) -> String {
    paint(Style::new().bold(), text)
}

pub fn red(text: impl Display) -> String {
    paint(AnsiColor::Red.on_default().bold(), text)
}

pub fn yellow(text: impl Display) -> String {
    paint(AnsiColor::Yellow.on_default().bold(), text)
}

pub fn green(text: impl Display) -> String {
    paint(AnsiColor::Green.on_default().bold(), text)
}

pub fn warn(words: impl Display) {
    eprintln!("{} {}", yellow("warning:"), printable(&words.to_string()));
}

/// Warns of problems that have no location in a file.
pub fn obstacles(obstacles: &[Diagnostic]) {
    obstacles.iter().for_each(|obstacle| warn(format!("{}; {}", obstacle.message, obstacle.fix)));
}

/// Warns if the project's policy in force differs from the policy in the checkout.
pub fn pending(policies: &Policies, places: &Places) {
    if let Some((state, cure)) = policies.pending().and_then(|pending| pending.in_words(places)) {
        warn(format!("{state}; {cure}"));
    }
}

/// Prints an error for each item that a command skipped. Returns whether there were any.
pub fn passed_over(faults: &[String]) -> bool {
    faults.iter().for_each(|fault| eprintln!("{} {}", red("error:"), printable(fault)));
    !faults.is_empty()
}

pub fn json(value: &serde_json::Value) {
    println!("{value:#}");
}

pub fn exit_code(succeeded: bool) -> ExitCode {
    if succeeded { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// Aligned columns. The first row is the heading.
pub fn table(rows: impl IntoIterator<Item = Vec<String>>) {
    let rows: Vec<Vec<String>> =
        rows.into_iter().map(|row| row.iter().map(|cell| one_line(cell)).collect()).collect();
    let room = terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| width.0.into());
    for (index, line) in columns::lay_out(&rows, room, |_| false).into_iter().enumerate() {
        println!("{}", if index == 0 { bold(line) } else { line });
    }
}

/// Prints CSV, from the same rows that [`table`] takes.
pub fn csv(rows: impl IntoIterator<Item = Vec<String>>) -> anyhow::Result<()> {
    // A spreadsheet would run a cell that starts like a formula.
    let inert = |cell: &String| {
        let quote = if cell.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
        format!("{quote}{}", one_line(cell))
    };
    let mut writer = csv::Writer::from_writer(Vec::new());
    rows.into_iter().try_for_each(|row| writer.write_record(row.iter().map(inert)))?;
    println!("{}", String::from_utf8(writer.into_inner()?)?.trim_end());
    Ok(())
}

/// Prints each problem, and returns a line that counts them.
pub fn problems(problems: &[Diagnostic]) -> String {
    for problem in problems {
        println!("{}\n", problem.render());
    }
    let errors = problems.iter().filter(|problem| problem.is_error()).count();
    format!("{}, {}", counted(errors, "error"), counted(problems.len() - errors, "warning"))
}

pub fn rights(hook: &Hook, places: &Places) {
    println!("  {} on {}", bold(one_line(&hook.name)), one_line(&hook.trigger_in_words()));
    if let Some(base) = &hook.inherited_from {
        println!("      from {}", one_line(&base.path.to_string_lossy()));
    }
    for right in hook.rights_in_words() {
        println!("      {}", one_line(&right));
    }
    for caution in hook.cautions(places) {
        println!("      {} {}", yellow("!"), one_line(&caution));
    }
}

pub fn diff(name: &str, old: &str, new: &str) {
    print::to_stdout(format_args!("{}", diff_text(name, old, new)));
}

pub fn diff_text(name: &str, old: &str, new: &str) -> String {
    let diff = similar::TextDiff::configure().timeout(Duration::from_secs(2)).diff_lines(old, new);
    let diff = diff.unified_diff().header(name, name).to_string();
    let coloured = diff.lines().map(printable).map(|line| match line.chars().next() {
        Some('+') => green(line),
        Some('-') => red(line),
        _ => line,
    });
    coloured.map(|line| line + "\n").collect()
}

/// Shows a spinner on a terminal while `work` runs.
pub fn spinning<T>(label: &str, work: impl FnOnce() -> T) -> T {
    let spinner = ProgressBar::new_spinner().with_message(one_line(label));
    spinner.enable_steady_tick(Duration::from_millis(100));
    let result = work();
    spinner.finish_and_clear();
    result
}

/// Asks the user. Approval is never read from a pipe, which an agent could feed.
pub fn confirm(question: &str, already_agreed: bool) -> anyhow::Result<()> {
    if already_agreed {
        return Ok(());
    }
    if !io::stdin().is_terminal() {
        bail!("nothing was changed, because there is no terminal to ask on; to approve, add --yes");
    }
    print::to_stderr(format_args!("{question} [y/N] "));
    let mut reply = String::new();
    io::stdin().read_line(&mut reply)?;
    if !["y", "yes"].contains(&reply.trim().to_lowercase().as_str()) {
        bail!("nothing was changed");
    }
    Ok(())
}
