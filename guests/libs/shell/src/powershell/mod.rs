//! Analyses PowerShell by translating it into an equivalent bash line.

mod cmdlets;
mod syntax;

use crate::interpreter::{Interpreter, PARSING_COST};
use crate::{Invocation, UNKNOWN};

impl Interpreter {
    pub fn powershell(&mut self, code: &str) -> String {
        match self.afford(PARSING_COST * code.len()).then(|| syntax::as_bash(code)).flatten() {
            Some(line) => self.script(&line, ""),
            None => {
                self.analysis.is_incomplete = true;
                UNKNOWN.into()
            }
        }
    }

    /// `pwsh -Command CODE`, or code on its stdin.
    pub fn start_powershell(&mut self, call: &Invocation) -> String {
        let is_command =
            |word: &String| word.len() > 1 && "-command".starts_with(&word.to_lowercase());
        let code = match call
            .arguments
            .iter()
            .position(is_command)
            .map(|at| call.arguments[at + 1..].join(" "))
        {
            Some(code) if code != "-" => code,
            _ => call.stdin.clone(),
        };
        self.note_download(call, &code);
        self.subshell(|this| this.powershell(&code))
    }
}
