//! Finds the environment variables whose values a one-liner prints.

use super::program::Program;
use super::tokens::Token::{self, Mark, Name, Text};
use crate::secrets::names::hints_at_a_secret;
use crate::shell::Shell;
use crate::value::Taints;
use crate::{Value, is_one_of};

const PRINTS: &[&str] = &["print", "pprint", "log", "puts", "p", "pp", "say"];
/// These names preserve their argument's value. Others, such as `len` or `bool`, may not.
const WRAPPERS: &[&str] =
    &["dict", "str", "repr", "json", "dumps", "JSON", "stringify", "os", "process"];

/// Whether the program prints the values in a loop over `os.environ.items()`. A loop with a
/// condition counts only if the condition selects secrets.
pub fn lists_environment(program: &Program) -> bool {
    let tokens = &program.tokens;
    let value_of_loop = |at: usize| match tokens[at..] {
        [Name("for"), Name(_), Mark(','), Name(value), Name("in"), ..] => {
            let entries = [Name("environ"), Mark('.'), Name("items")];
            program.iterable(at + 5).windows(3).any(|window| window == entries).then_some(value)
        }
        _ => None,
    };
    let Some(value) = (0..tokens.len()).find_map(value_of_loop) else { return false };
    let is_the_value = |argument: &&[Token]| match argument {
        [Text { text, interpolates: true }] => text.contains(&format!("{{{value}}}")),
        _ => *argument == [Name(value)],
    };
    let prints_it = |at: usize| {
        tokens[at] == Name("print")
            && program.arguments(at + 1).is_some_and(|arguments| arguments.iter().any(is_the_value))
    };
    let is_secret = |token: &Token| match token {
        Text { text, interpolates: false } => hints_at_a_secret(text),
        _ => false,
    };
    let picks_secrets = || tokens.iter().any(is_secret) && !tokens.contains(&Name("not"));
    (0..tokens.len()).any(prints_it) && (!tokens.contains(&Name("if")) || picks_secrets())
}

/// The taints of the printed variables, if the token at `at` calls a print function.
pub fn variables_printed(
    shell: &mut Shell,
    program: &Program,
    function: &str,
    at: usize,
) -> Taints {
    let arguments = is_one_of(function, PRINTS).then(|| program.arguments(at + 1)).flatten();
    let printed = arguments.into_iter().flatten();
    printed.flat_map(|argument| variables_in(shell, argument).taints()).collect()
}

fn variables_in(shell: &mut Shell, argument: &[Token]) -> Value {
    let is_wrapping = |token: &&Token| match token {
        Name(name) => is_one_of(name, WRAPPERS),
        other => matches!(other, Mark('.' | '(' | '+') | Text { .. }),
    };
    let is_closing = |token: &Token| matches!(token, Mark(')' | ']' | '}' | ',') | Text { .. });
    let [Name("environ" | "env" | "getenv" | "ENV" | "$ENV"), rest @ ..] =
        &argument[argument.iter().take_while(is_wrapping).count()..]
    else {
        return Value::default();
    };
    let rest = rest.strip_prefix(&[Mark('.'), Name("get")]).unwrap_or(rest);
    match rest {
        [] | [Mark(')' | ','), ..] | [Mark('.'), Name("to_h" | "items" | "inspect"), ..] => {
            shell.all_variables()
        }
        [Mark('[' | '(' | '{'), Text { text, .. }, after @ ..] if after.iter().all(is_closing) => {
            Value::from_iter(shell.expanded(text))
        }
        [Mark('.' | '{'), Name(name), after @ ..] if after.iter().all(is_closing) => {
            Value::from_iter(shell.expanded(name))
        }
        _ => Value::default(),
    }
}
