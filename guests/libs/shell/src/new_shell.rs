//! Runs text as shell code.

use crate::flags::Flags;
use crate::shell::Shell;
use crate::value::EMPTY;
use crate::{Invocation, Machine, Path, Piece, Value, is_one_of};

pub const SHELLS: &[&str] =
    &["sh", "bash", "zsh", "dash", "ash", "ksh", "mksh", "fish", "csh", "tcsh"];

/// Whether a script starts with `set -e` in force. `None` if it is not a shell script.
pub fn starts_with_set_e(script: &str) -> Option<bool> {
    // A file with no `#!` line is run as a shell script.
    let first_line = script.lines().next().and_then(|line| line.strip_prefix("#!"));
    let mut words = first_line.unwrap_or("sh").split_whitespace();
    let is_for_a_shell = words.any(|word| is_one_of(&Path::literal(word).name(), SHELLS));
    is_for_a_shell.then(|| Flags::of(&words.map(Value::literal).collect::<Vec<_>>()).is_on('e'))
}

pub fn note_download(shell: &mut Shell, call: &Invocation, code: &Value) {
    // Inside a longer text, a download is more likely a value than the code itself.
    let is_code = |line: Value| {
        let first = line.pieces().find_map(|piece| match piece {
            Piece::Text(text) => (!text.trim_matches([' ', '\t']).is_empty()).then_some(false),
            Piece::Gap(gap) => gap.is_downloaded.then_some(true),
        });
        first == Some(true)
    };
    if code.has_download()
        && code.parts(str::lines).any(is_code)
        && call.machine != Machine::Throwaway
    {
        let program =
            if call.program.has_download() { "the shell".into() } else { call.program.clone() };
        shell.analysis.download_runners.push(program);
    }
}

pub fn shell_code(shell: &mut Shell, call: &Invocation, code: &Value) -> Value {
    note_download(shell, call, code);
    if !code
        .pieces()
        .any(|piece| matches!(piece, Piece::Text(text) if text.contains(|c| c != '\n')))
    {
        return Value::unknown();
    }
    // The code may be stdin itself, and must not be fed to itself again.
    shell.script(code, if *code == call.stdin { &EMPTY } else { &call.stdin })
}

pub fn in_new_shell(
    shell: &mut Shell,
    call: &Invocation,
    code: &Value,
    positional: Vec<Value>,
) -> Value {
    start_shell(shell, call, code, positional, false)
}

pub fn start_shell(
    shell: &mut Shell,
    call: &Invocation,
    code: &Value,
    positional: Vec<Value>,
    exits_on_error: bool,
) -> Value {
    shell.subshell(|shell| {
        shell.scope.positional = positional;
        (shell.scope.exits_on_error, shell.scope.heeds_set_e) = (exits_on_error, true);
        shell_code(shell, call, code)
    })
}
