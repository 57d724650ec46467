//! The plain deletions, writes, reads and shell-outs in a short Python, Node, Perl or Ruby program.

mod calls;
mod loops;
mod printing;
mod program;
mod tokens;

use std::collections::BTreeMap;

use self::calls::function_call;
use self::printing::variables_printed;
use self::program::Program;
use self::tokens::Token::{Backticks, Mark, Name};
use crate::new_shell::in_new_shell;
use crate::shell::Shell;
use crate::value::Taints;
use crate::{Invocation, Source, Value};

pub use self::tokens::Language;

/// Follows a one-liner, and returns the taints of the secrets that it prints.
pub fn one_liner(shell: &mut Shell, language: Language, code: &Value, call: &Invocation) -> Taints {
    let (mut taints, source) = (Taints::new(), Source::new(code));
    let (home, cwd) = (shell.variable("HOME"), shell.scope.cwd.clone());
    let mut program = Program {
        language,
        tokens: tokens::tokenize(language, &source),
        source: &source,
        variables: BTreeMap::new(),
        loops: BTreeMap::new(),
        home,
        cwd,
    };
    program.loops = loops::find(&program);
    if printing::lists_environment(&program) {
        taints.extend(shell.all_variables().taints());
    }
    for at in 0..program.tokens.len() {
        match program.tokens[at..] {
            [Backticks(ref line), ..] => {
                drop(in_new_shell(shell, call, &source.value(line), Vec::new()))
            }
            // The parameter of `forEach(name => ...)` is not assigned to.
            [Name(name), Mark('='), Mark('>'), ..] if program.loops.contains_key(name) => {}
            [Name(name), Mark('='), ref next, ..] if *next != Mark('=') => {
                let value = program.value(program.expression(at + 2));
                shell.budget.charge_bytes(value.size());
                program.variables.insert(name, value);
            }
            [Name(name), ..] if !shell.budget.is_exceeded => {
                taints.extend(variables_printed(shell, &program, name, at));
                function_call(shell, &program, name, at, call)
            }
            _ => {}
        }
    }
    taints
}
