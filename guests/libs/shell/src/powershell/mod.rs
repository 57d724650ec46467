//! Analyses PowerShell by translating it into an equivalent bash line.

mod cmdlets;
mod syntax;
mod word;

use crate::budget::PARSING_COST;
use crate::new_shell::note_download;
use crate::shell::Shell;
use crate::value::EMPTY;
use crate::{Invocation, Source, Value};

pub fn run(shell: &mut Shell, code: &Value) -> Value {
    let source = Source::new(code);
    match shell.budget.charge(PARSING_COST * code.len()).then(|| syntax::as_bash(&source)).flatten()
    {
        Some(line) => shell.script(&source.value(&line), &EMPTY),
        None => {
            shell.budget.is_exceeded = true;
            Value::unknown()
        }
    }
}

/// `pwsh -Command CODE`, or code on its stdin.
pub fn start_powershell(shell: &mut Shell, call: &Invocation) -> Value {
    let is_command = |word: &Value| word.len() > 1 && "-command".starts_with(&word.to_lowercase());
    let position = call.arguments.iter().position(is_command);
    let code = match position.map(|at| Value::join(&call.arguments[at + 1..], " ")) {
        Some(code) if code != "-" => code,
        _ => call.stdin.clone(),
    };
    note_download(shell, call, &code);
    shell.subshell(|shell| run(shell, &code))
}
