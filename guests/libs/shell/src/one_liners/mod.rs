//! The plain deletions, writes, reads and shell-outs in a short Python, Node, Perl or Ruby program.

mod calls;
mod loops;
mod printing;
mod program;
mod tokens;

use std::collections::BTreeMap;

use self::program::Program;
use self::tokens::Token::{Mark, Name, Shell};
use crate::Invocation;
use crate::interpreter::Interpreter;
use crate::secrets::marks_in;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Python,
    JavaScript,
    Perl,
    Ruby,
}

impl Interpreter {
    /// Follows a one-liner, and returns the taint marks of the secrets that it prints.
    pub fn one_liner(&mut self, language: Language, code: &str, call: &Invocation) -> String {
        let mut marks = String::new();
        let (home, cwd) = (self.variable("HOME").concat(), self.scope.cwd.clone());
        let mut program = Program {
            language,
            tokens: tokens::tokenize(language, code),
            variables: BTreeMap::new(),
            loops: BTreeMap::new(),
            home,
            cwd,
        };
        program.loops = loops::find(&program);
        if printing::lists_environment(&program) {
            marks += &marks_in(&self.environment());
        }
        for at in 0..program.tokens.len() {
            match program.tokens[at..] {
                [Shell(ref line), ..] => drop(self.in_new_shell(call, line, Vec::new())),
                // The parameter of `forEach(name => ...)` is not assigned to.
                [Name(name), Mark('='), Mark('>'), ..] if program.loops.contains_key(name) => {}
                [Name(name), Mark('='), ref next, ..] if *next != Mark('=') => {
                    let value = program.value(program.expression(at + 2));
                    self.afford_bytes(value.len());
                    program.variables.insert(name, value);
                }
                [Name(name), ..] if !self.analysis.is_incomplete => {
                    marks += &self.variables_printed(&program, name, at);
                    self.function_call(&program, name, at, call)
                }
                _ => {}
            }
        }
        marks
    }
}
