//! Predicts the outcome of a test without running it, where possible.

use shuck_ast::{ConditionalBinaryOp, ConditionalExpr, ConditionalUnaryOp};

use crate::interpreter::{Interpreter, Status};
use crate::paths::{self, beneath};
use crate::{Action, Entry, FRESH_TEMP, Invocation, Machine, is_known};

/// How many of the line's latest accesses are searched for changes to a path.
const RECENT_ACCESSES: usize = 64;

impl Interpreter {
    pub fn status_of(&self, call: &Invocation) -> Status {
        let words: Vec<&str> = call.arguments.iter().map(String::as_str).collect();
        match call.program.as_str() {
            "true" | ":" | "echo" | "printf" | "pwd" => Status::Success,
            "mkdir"
                if words.contains(&"-p")
                    || words.iter().all(|word| self.entry_at(word) == Entry::Missing) =>
            {
                Status::Success
            }
            "false" => Status::Failure,
            "test" => Status::of_test(self.test(&words)),
            "[" => Status::of_test(self.test(words.strip_suffix(&["]"]).unwrap_or(&words))),
            "grep" | "cmp" | "diff" | "which" | "type" | "hash" => Status::Undecided,
            _ => Status::Unknown,
        }
    }

    /// The expected entry at a path, given the disk and the line's earlier accesses.
    pub fn entry_at(&self, path: &str) -> Entry {
        let path = self.file_key(path);
        let is_temp = beneath(&path, FRESH_TEMP).is_some() || path.ends_with("/tmp.mktemp");
        if !is_known(&path)
            || paths::is_glob(&path)
            || is_temp
            || self.scope.machine != Machine::Local
        {
            return Entry::Unknown;
        }
        for access in self.analysis.accesses.iter().rev().take(RECENT_ACCESSES) {
            let touched = paths::normalize(&access.path);
            match access.action {
                Action::Write if beneath(&touched, &path).is_some() => return Entry::Unknown,
                Action::Delete | Action::Move if beneath(&path, &touched).is_some() => {
                    return Entry::Missing;
                }
                _ => {}
            }
        }
        (self.disk.entry)(&path)
    }

    fn test(&self, words: &[&str]) -> Option<bool> {
        if !words.iter().all(|word| is_known(word)) {
            return None;
        }
        match *words {
            [] => Some(false),
            [word] => Some(!word.is_empty()),
            ["!", ref rest @ ..] if rest.len() <= 3 => self.test(rest).map(|holds| !holds),
            ["-z", word] => Some(word.is_empty()),
            ["-n", word] => Some(!word.is_empty()),
            [test @ ("-e" | "-f" | "-d"), path] => match (test, self.entry_at(path)) {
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
    pub fn conditional(&mut self, expression: &ConditionalExpr, source: &str) -> Option<bool> {
        use {ConditionalBinaryOp as Binary, ConditionalUnaryOp as Unary};
        match expression {
            ConditionalExpr::Binary(both) if matches!(both.op, Binary::And | Binary::Or) => {
                let sides = [&both.left, &both.right].map(|side| self.conditional(side, source));
                let decisive = both.op == Binary::Or;
                if sides.contains(&Some(decisive)) {
                    Some(decisive)
                } else {
                    sides[0].and(sides[1])
                }
            }
            ConditionalExpr::Binary(both) => {
                let [left, right] =
                    [&both.left, &both.right].map(|side| self.operand(side, source));
                let operator = match both.op {
                    Binary::PatternEq | Binary::PatternEqShort => "=",
                    Binary::PatternNe => "!=",
                    _ => return None,
                };
                self.test(&[&left?, operator, &right?])
            }
            ConditionalExpr::Unary(one) if one.op == Unary::Not => {
                self.conditional(&one.expr, source).map(|holds| !holds)
            }
            ConditionalExpr::Unary(one) => {
                let operand = self.operand(&one.expr, source)?;
                let test = match one.op {
                    Unary::Exists => "-e",
                    Unary::RegularFile => "-f",
                    Unary::Directory => "-d",
                    Unary::EmptyString => "-z",
                    Unary::NonEmptyString => "-n",
                    _ => return None,
                };
                self.test(&[test, &operand])
            }
            ConditionalExpr::Parenthesized(inner) => self.conditional(&inner.expr, source),
            ConditionalExpr::Word(word) | ConditionalExpr::Regex(word) => {
                self.values(word, source);
                None
            }
            ConditionalExpr::Pattern(_) | ConditionalExpr::VarRef(_) => None,
        }
    }

    /// The value of a single-valued word, or of a pattern that is plain text.
    fn operand(&mut self, expression: &ConditionalExpr, source: &str) -> Option<String> {
        match expression {
            ConditionalExpr::Word(word) => {
                <[String; 1]>::try_from(self.values(word, source)).ok().map(|[only]| only)
            }
            ConditionalExpr::Pattern(pattern) => {
                Some(pattern.render(source).replace(['"', '\''], ""))
                    .filter(|text| !text.contains(['$', '`', '*', '?', '[', '(']))
            }
            other => {
                self.conditional(other, source);
                None
            }
        }
    }
}
