//! The values of a loop variable, for loops over a list or a glob.

use super::program::{Loops, MOST_LIST_ITEMS, Program, list};
use super::tokens::Token::{self, Mark, Name, Text};
use crate::Value;

/// Loops are found up front, since a comprehension uses its variable before declaring it.
pub fn find<'a>(program: &Program<'a>) -> Loops<'a> {
    let mut loops = Loops::new();
    for at in 0..program.tokens.len() {
        let (variable, start) = match program.tokens[at..] {
            [Name("for"), Name(variable), Name("in"), ..] => (variable, at + 3),
            [Name("for"), Mark('('), Name(_), Name(variable), Name("of"), ..] => (variable, at + 5),
            [Name("forEach"), Mark('('), Name(variable), Mark('='), ..]
            | [Name("forEach"), Mark('('), Mark('('), Name(variable), Mark(')'), ..] => {
                (variable, at.saturating_sub(program.receiver(at).len() + 1))
            }
            _ => continue,
        };
        loops.entry(variable).or_default().push(start);
    }
    loops
}

impl<'a> Program<'a> {
    /// The values of an expression: one per iteration, if it contains a loop variable.
    pub fn values(&self, tokens: &[Token<'a>]) -> Vec<Value> {
        let variable = tokens.iter().find_map(|token| match token {
            Name(name) if self.loops.contains_key(name) => Some(*name),
            _ => None,
        });
        let Some(variable) = variable else { return vec![self.value(tokens)] };
        let in_round = |value: Value| {
            let item = Token::Item(value);
            let filled =
                tokens.iter().map(|token| if *token == Name(variable) { &item } else { token });
            self.value(&Vec::from_iter(filled.cloned()))
        };
        self.rounds(variable).into_iter().map(in_round).collect()
    }

    /// Scopes are not tracked, so the values come from every loop over a variable of this name, and
    /// from an assignment to it.
    fn rounds(&self, variable: &str) -> Vec<Value> {
        let mut values = Vec::from_iter(self.variables.get(variable).cloned());
        for &start in &self.loops[variable] {
            values
                .extend(self.items(self.iterable(start)).unwrap_or_else(|| vec![Value::unknown()]));
            if values.len() >= MOST_LIST_ITEMS {
                return vec![Value::unknown()];
            }
        }
        values
    }

    /// The tokens of a loop's iterable, which starts at the token `start`.
    pub fn iterable(&self, start: usize) -> &[Token<'a>] {
        let tokens = self.expression(start);
        let end =
            tokens.iter().position(|token| matches!(token, Mark(':') | Name("for" | "forEach")));
        let tokens = &tokens[..end.unwrap_or(tokens.len())];
        tokens.strip_suffix(&[Mark('.')]).unwrap_or(tokens)
    }

    fn items(&self, iterable: &[Token<'a>]) -> Option<Vec<Value>> {
        match iterable {
            [Name("list" | "sorted"), Mark('('), inner @ .., Mark(')')] => self.items(inner),
            [Mark('[' | '('), items @ .., Mark(']' | ')')] => {
                let is_plain = |token: &Token| matches!(token, Text { .. } | Mark(',' | '\n'));
                let texts = || list(items).into_iter().map(|item| self.value(item)).collect();
                (!items.is_empty() && items.iter().all(is_plain)).then(texts)
            }
            _ => self.glob(iterable).map(|glob| vec![glob]),
        }
    }

    fn glob(&self, call: &[Token<'a>]) -> Option<Value> {
        let is_finder =
            |token: &Token| matches!(token, Name("glob" | "iglob" | "rglob" | "globSync"));
        let (receiver, rest) = call.split_at(call.iter().rposition(is_finder)?);
        let [Name(finder), Mark('('), arguments @ .., Mark(')')] = rest else { return None };
        let pattern = self.value(list(arguments).first()?);
        // A loop over `*` selects its files in its body, which is not followed.
        if pattern.rsplit('/').next()?.chars().all(|c| c == '*') {
            return None;
        }
        let is_on_module = matches!(receiver, [] | [Name("glob"), _]) || *finder == "globSync";
        Some(match *finder {
            "rglob" => self.value(receiver) + "/**/" + pattern,
            _ if is_on_module => pattern,
            _ => self.value(receiver) + "/" + pattern,
        })
    }
}
