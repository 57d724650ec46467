//! Just enough of Python, JavaScript, Perl and Ruby to tell code from strings and comments.

use crate::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Python,
    JavaScript,
    Perl,
    Ruby,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Token<'a> {
    Name(&'a str),
    /// `text` is spelled as in the [`crate::source::Source`].
    /// `interpolates` is true for f-strings, template literals, and Perl and Ruby double quotes.
    Text {
        text: String,
        interpolates: bool,
    },
    /// A shell command in Perl and Ruby.
    Backticks(String),
    Mark(char),
    /// The value of a loop variable in one iteration.
    Item(Value),
}

pub fn tokenize(language: Language, code: &str) -> Vec<Token<'_>> {
    let is_name = |c: char| c.is_alphanumeric() || c == '_' || c == '$';
    let is_perlish = matches!(language, Language::Perl | Language::Ruby);
    let comment = if language == Language::JavaScript { "//" } else { "#" };
    let (mut tokens, mut rest) = (Vec::new(), code);
    while let Some(first) = rest.chars().next() {
        let length = if rest.starts_with(comment) {
            rest.find('\n').unwrap_or(rest.len())
        } else if is_name(first) {
            let length = rest.find(|c| !is_name(c)).unwrap_or(rest.len());
            tokens.push(Token::Name(&rest[..length]));
            length
        } else if matches!(first, '"' | '\'' | '`') {
            let (text, length) = string(rest, language);
            let prefix = tokens.pop_if(|last| {
                language == Language::Python && matches!(last, Token::Name("f" | "r" | "b" | "rf"))
            });
            let interpolates = matches!(prefix, Some(Token::Name("f" | "rf")))
                || first == '`'
                || (is_perlish && first == '"');
            tokens.push(if first == '`' && is_perlish {
                Token::Backticks(text)
            } else {
                Token::Text { text, interpolates }
            });
            length
        } else {
            if first == '\n' || !first.is_whitespace() {
                tokens.push(Token::Mark(first));
            }
            first.len_utf8()
        };
        rest = &rest[length..];
    }
    tokens
}

/// The text of the string that `code` starts with, and the length of its source.
fn string(code: &str, language: Language) -> (String, usize) {
    let is_triple =
        language == Language::Python && (code.starts_with("\"\"\"") || code.starts_with("'''"));
    let quote = &code[..if is_triple { 3 } else { 1 }];
    let mut text = String::new();
    let mut characters = code.char_indices().skip(quote.len());
    while let Some((at, c)) = characters.next() {
        match c {
            _ if code[at..].starts_with(quote) => return (text, at + quote.len()),
            '\\' => text
                .extend(characters.next().map(|(_, next)| if next == 'n' { '\n' } else { next })),
            _ => text.push(c),
        }
    }
    (text, code.len())
}
