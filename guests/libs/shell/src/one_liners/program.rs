//! Splits a one-liner's tokens into expressions, and evaluates those as strings.

use std::collections::BTreeMap;

use super::tokens::Language;
use super::tokens::Token::{self, Mark, Name, Text};
use crate::environment::FRESH_TEMP;
use crate::{Path, Source, Value, is_one_of};

/// The most tokens that are read for one expression.
const LONGEST_EXPRESSION: usize = 200;
/// A variable that would make a value this long counts as unknown.
const LONGEST_VALUE: usize = 4096;
pub const MOST_LIST_ITEMS: usize = 32;

/// For each loop variable, the token index of the iterable of each of its loops.
pub type Loops<'a> = BTreeMap<&'a str, Vec<usize>>;

pub struct Program<'a> {
    pub language: Language,
    pub tokens: Vec<Token<'a>>,
    pub variables: BTreeMap<&'a str, Value>,
    pub loops: Loops<'a>,
    pub source: &'a Source,
    pub home: Value,
    pub cwd: Path,
}

impl<'a> Program<'a> {
    /// The tokens from `start` up to a comma, a closing bracket or the statement's end.
    pub fn expression(&self, start: usize) -> &[Token<'a>] {
        first_expression(self.tokens.get(start..).unwrap_or_default())
    }

    /// The arguments of a call whose name ends at `start`. Perl and Ruby need no brackets.
    pub fn arguments(&self, start: usize) -> Option<Vec<&[Token<'a>]>> {
        let start = match self.tokens.get(start)? {
            Mark('(') => start + 1,
            Text { .. } | Name(_) if matches!(self.language, Language::Perl | Language::Ruby) => {
                start
            }
            _ => return None,
        };
        Some(list(&self.tokens[start..]))
    }

    /// The tokens before the dot that precedes the name at `at`.
    pub fn receiver(&self, at: usize) -> &[Token<'a>] {
        let Some((Mark('.'), before)) =
            self.tokens[at.saturating_sub(LONGEST_EXPRESSION)..at].split_last()
        else {
            return &[];
        };
        let mut depth = 0;
        let belongs = |token: &&Token| {
            depth += i32::from(matches!(token, Mark(')' | ']')))
                - i32::from(matches!(token, Mark('(' | '[')));
            depth > 0
                || (depth == 0
                    && !matches!(token, Name("with" | "in" | "await"))
                    && matches!(token, Name(_) | Mark('.' | '(' | '[')))
        };
        &before[before.len() - before.iter().rev().take_while(belongs).count()..]
    }

    /// The words of a command given as one string, as a list, or as a name and a list.
    pub fn command_words(&self, arguments: &[&[Token<'a>]]) -> Vec<Value> {
        let is_option = |tokens: &[Token]| {
            matches!(tokens, [Name(_), Mark('=' | ':'), ..] | [Mark('{' | '('), ..])
        };
        let positional = arguments.iter().take_while(|tokens| !is_option(tokens));
        let items = positional.flat_map(|tokens| {
            if let [Mark('['), items @ ..] = tokens { list(items) } else { vec![*tokens] }
        });
        items.map(|tokens| self.value(tokens)).collect()
    }

    /// The string value of an expression, as far as simple rules can determine it.
    pub fn value(&self, tokens: &[Token<'a>]) -> Value {
        let mut value = Value::default();
        for (at, token) in tokens.iter().enumerate() {
            let is_in_lookup = at >= 2
                && matches!(
                    tokens[at - 2],
                    Name("environ" | "ENV" | "$ENV" | "getenv" | "get" | "require" | "__import__")
                );
            match token {
                Text { text, .. } if is_in_lookup && text == "HOME" => value += &self.home,
                // Any other environment variable is unknown, and a module's name adds nothing.
                Text { text, .. } if is_in_lookup && text.starts_with(char::is_uppercase) => {
                    value += Value::unknown()
                }
                Text { .. } if is_in_lookup => {}
                Text { text, interpolates } => value += self.text(text, *interpolates),
                Token::Item(item) if !is_in_lookup => value += item,
                Token::Item(item) if item == "HOME" => value += &self.home,
                Token::Item(_) => value += Value::unknown(),
                Mark(',' | '/') => value += "/",
                Name("home" | "homedir" | "HOME") if !self.variables.contains_key("home") => {
                    value += &self.home
                }
                Name("getcwd" | "cwd" | "pwd" | "__dirname") => value += &self.cwd,
                Name("gettempdir" | "tmpdir") => value += "/tmp",
                Name("mkdtemp" | "mkdtempSync" | "mktmpdir" | "TemporaryDirectory") => {
                    return FRESH_TEMP.into();
                }
                Name("parent") => value += "/..",
                Name(name) => match (self.variables.get(name), tokens.get(at + 1)) {
                    (Some(known), _) if value.len() + known.len() < LONGEST_VALUE => value += known,
                    // Skip module and function names, such as `os.path.expanduser`.
                    (None, Some(Mark('.' | '(' | '[' | '{')))
                        if !is_one_of(name, &["argv", "args"]) => {}
                    _ => value += Value::unknown(),
                },
                _ => {}
            }
        }
        match value.strip_prefix('~') {
            Some(rest) => self.home.clone() + value.part(rest),
            None if value.is_empty() && !tokens.is_empty() => Value::unknown(),
            None => value,
        }
    }

    fn text(&self, text: &str, interpolates: bool) -> Value {
        let text = self.source.value(text).replaced("$ENV{HOME}", &self.home);
        let Some((start, rest)) = text.split_once('{').filter(|_| interpolates) else {
            return text;
        };
        let (inside, end) = rest.split_once('}').unwrap_or((rest, ""));
        let is_home = inside.contains("HOME") || inside.contains("home");
        let value = self.variables.get(inside).or(is_home.then_some(&self.home));
        text.part(start.trim_end_matches(['$', '#']))
            + value.unwrap_or(&Value::unknown())
            + text.part(end).replaced("{", Value::unknown())
    }
}

fn first_expression<'t, 'a>(tokens: &'t [Token<'a>]) -> &'t [Token<'a>] {
    let mut depth = 0;
    let belongs = |token: &&Token| {
        depth += i32::from(matches!(token, Mark('(' | '[' | '{')))
            - i32::from(matches!(token, Mark(')' | ']' | '}')));
        depth > 0
            || (depth == 0
                && !matches!(token, Mark(',' | ';' | '\n') | Name("or" | "if" | "unless")))
    };
    &tokens[..tokens.iter().take(LONGEST_EXPRESSION).take_while(belongs).count()]
}

/// Expressions separated by commas.
pub fn list<'t, 'a>(mut tokens: &'t [Token<'a>]) -> Vec<&'t [Token<'a>]> {
    let mut items = Vec::new();
    while items.len() < MOST_LIST_ITEMS {
        tokens = &tokens[tokens.iter().take_while(|token| **token == Mark('\n')).count()..];
        let item = first_expression(tokens);
        if !item.is_empty() {
            items.push(item);
        }
        let [Mark(','), rest @ ..] = &tokens[item.len()..] else { break };
        tokens = rest;
    }
    items
}
