//! Reads shell text for the lint checks, with the parser that the guards use.

use std::process::{Command, Stdio};

use hookhost_base::platform;
use shuck_ast::raw_shell::QuoteState;
use shuck_ast::{BinaryOp, Stmt};
use shuck_parser::parser::Parser;

/// The words of the first command, and of each that follows a pipe or a `cd`. Quotes are removed,
/// and variables stay as they are written.
pub fn commands_sure_to_run(line: &str) -> Vec<Vec<String>> {
    let mut commands = Vec::new();
    let parsed = Parser::new(line).parse();
    parsed.file.body.stmts.iter().find(|statement| !collect(statement, line, &mut commands));
    commands
}

/// Returns whether the next command is sure to run too.
fn collect(statement: &Stmt, line: &str, commands: &mut Vec<Vec<String>>) -> bool {
    let words: Vec<String> = match &statement.command {
        shuck_ast::Command::Binary(both) => {
            let goes_on = collect(&both.left, line, commands);
            let is_sure = if both.op == BinaryOp::And { goes_on } else { both.op != BinaryOp::Or };
            return is_sure && collect(&both.right, line, commands);
        }
        shuck_ast::Command::Simple(simple) => {
            let words = [&simple.name].into_iter().chain(&simple.args);
            words.filter_map(|word| Some(shlex::split(word.span.slice(line))?.join(" "))).collect()
        }
        _ => Vec::new(),
    };
    commands.push(words);
    commands.last().and_then(|words| words.first()).is_some_and(|program| program == "cd")
}

/// The variables that are expanded outside quotes, other than at the start of an assignment's value.
pub fn unquoted_variables(line: &str) -> impl Iterator<Item = &str> {
    let mut quotes = QuoteState::default();
    // Quoting restarts inside `$(...)`, which this scan does not track.
    let line = line.split("$(").next().unwrap_or_default();
    let bare = line.char_indices().filter(move |(_, c)| !quotes.consume_raw_char(*c, false));
    bare.filter(|(at, c)| *c == '$' && !line[..*at].ends_with('='))
        .map(|(at, _)| variable_at(&line[at + 1..]))
}

/// The variables that a line expands.
pub fn variables(line: &str) -> impl Iterator<Item = &str> {
    line.split('$').skip(1).map(variable_at)
}

fn variable_at(after_dollar: &str) -> &str {
    let mut words = after_dollar
        .trim_start_matches('{')
        .split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    words.next().unwrap_or_default()
}

pub fn syntax_error(text: &str) -> Option<(usize, String)> {
    let parsed = Parser::new(text).parse();
    let first =
        parsed.diagnostics.first().map(|found| (found.span.start.offset(), found.message.clone()));
    first.or_else(|| parsed.terminal_error.as_ref().map(|error| (0, error.to_string())))
}

/// The syntax error that `/bin/sh` finds in a script that bash accepts. `-n` runs nothing.
pub fn sh_syntax_error(text: &str) -> Option<String> {
    let mut shell = Command::new(platform::SHELL);
    let output = shell.args(["-n", "-c", "--", text]).stdin(Stdio::null()).output().ok()?;
    let said = String::from_utf8_lossy(&output.stderr);
    (!output.status.success()).then(|| said.lines().next().unwrap_or_default().to_owned())
}
