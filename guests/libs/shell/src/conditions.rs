//! Predicts the outcome of a test without running it, where possible.

use shuck_ast::{ConditionalBinaryOp, ConditionalExpr, ConditionalUnaryOp};

use crate::files::Files;
use crate::scope::Status;
use crate::shell::Shell;
use crate::words::values;
use crate::{Entry, Invocation, Source, Value};

pub fn status_of(shell: &Shell, call: &Invocation) -> Status {
    let words = &call.arguments[..];
    match call.program.as_str() {
        "true" | ":" | "echo" | "printf" | "pwd" => Status::Success,
        "mkdir"
            if call.has_argument(&["-p"])
                || words.iter().all(|word| shell.entry_at(word) == Entry::Missing) =>
        {
            Status::Success
        }
        "false" => Status::Failure,
        "test" => Status::of_test(test(shell, words)),
        "[" => Status::of_test(test(shell, words.strip_suffix(&["]".into()]).unwrap_or(words))),
        "grep" | "cmp" | "diff" | "which" | "type" | "hash" => Status::Undecided,
        _ => Status::Unknown,
    }
}

fn test(shell: &Shell, words: &[Value]) -> Option<bool> {
    if !words.iter().all(|word| word.is_known()) {
        return None;
    }
    match Vec::from_iter(words.iter().map(Value::as_str))[..] {
        [] => Some(false),
        [word] => Some(!word.is_empty()),
        ["!", ref rest @ ..] if rest.len() <= 3 => test(shell, &words[1..]).map(|holds| !holds),
        ["-z", word] => Some(word.is_empty()),
        ["-n", word] => Some(!word.is_empty()),
        [test @ ("-e" | "-f" | "-d"), _] => match (test, shell.entry_at(&words[1])) {
            (_, Entry::Unknown) => None,
            (_, Entry::Missing) | ("-f", Entry::Folder) | ("-d", Entry::File) => Some(false),
            _ => Some(true),
        },
        [left, "=" | "==", right] => Some(left == right),
        [left, "!=", right] => Some(left != right),
        _ => None,
    }
}

/// Evaluates `[[ ... ]]`. Every word is expanded, since any of them can run a command.
pub fn conditional(
    shell: &mut Shell,
    expression: &ConditionalExpr,
    source: &Source,
) -> Option<bool> {
    use {ConditionalBinaryOp as Binary, ConditionalUnaryOp as Unary};
    match expression {
        ConditionalExpr::Binary(both) if matches!(both.op, Binary::And | Binary::Or) => {
            let sides = [&both.left, &both.right].map(|side| conditional(shell, side, source));
            let decisive = both.op == Binary::Or;
            if sides.contains(&Some(decisive)) { Some(decisive) } else { sides[0].and(sides[1]) }
        }
        ConditionalExpr::Binary(both) => {
            let [left, right] =
                [&both.left, &both.right].map(|side| operand_of(shell, side, source));
            let operator = match both.op {
                Binary::PatternEq | Binary::PatternEqShort => "=",
                Binary::PatternNe => "!=",
                _ => return None,
            };
            test(shell, &[left?, operator.into(), right?])
        }
        ConditionalExpr::Unary(one) if one.op == Unary::Not => {
            conditional(shell, &one.expr, source).map(|holds| !holds)
        }
        ConditionalExpr::Unary(one) => {
            let operand = operand_of(shell, &one.expr, source)?;
            let option = match one.op {
                Unary::Exists => "-e",
                Unary::RegularFile => "-f",
                Unary::Directory => "-d",
                Unary::EmptyString => "-z",
                Unary::NonEmptyString => "-n",
                _ => return None,
            };
            test(shell, &[option.into(), operand])
        }
        ConditionalExpr::Parenthesized(inner) => conditional(shell, &inner.expr, source),
        ConditionalExpr::Word(word) | ConditionalExpr::Regex(word) => {
            values(shell, word, source);
            None
        }
        ConditionalExpr::Pattern(_) | ConditionalExpr::VarRef(_) => None,
    }
}

/// The value of a single-valued word, or of a pattern that is plain text.
fn operand_of(shell: &mut Shell, expression: &ConditionalExpr, source: &Source) -> Option<Value> {
    match expression {
        ConditionalExpr::Word(word) => {
            <[Value; 1]>::try_from(values(shell, word, source)).ok().map(|[only]| only)
        }
        ConditionalExpr::Pattern(pattern) => {
            Some(source.value(&pattern.render(source).replace(['"', '\''], "")))
                .filter(|text| !text.contains(['$', '`', '*', '?', '[', '(']))
        }
        other => {
            conditional(shell, other, source);
            None
        }
    }
}
