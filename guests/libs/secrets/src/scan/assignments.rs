//! The ways in which a name is given a value, from `NAME=value` to `<name>value</name>`.

use std::ops::Range;

use super::bytes::{
    Class, after_escape, at, before, contains, is_quote, line_before, line_end, skip, skip_back,
    skip_blanks, within,
};
use super::finding::{Finding, Kind};
use super::later_lines::{Awaiting, Layout, REACH, column_of, look_for};
use super::literals::{JUDGED, SCHEMES, quoted_at, value_at};
use super::names::NameHint;
use super::shape::words;
use super::values::{ValueContext, is_secret};
use super::vocabulary::any_of;

/// Finds the value of the name at `name`. Returns the pending search if the text ends too soon.
pub fn at_name(
    whole: &[u8],
    name: Range<usize>,
    holds: NameHint,
    findings: &mut Vec<Finding>,
) -> Option<Awaiting> {
    let name = Name::new(within(whole, name.end, REACH), name, holds);
    let (start, setting) = match name.syntax()? {
        Syntax::Value { start, setting } => (start, setting),
        Syntax::Later { from, layout } => return look_for(whole, from, holds, layout, findings),
        Syntax::Element => {
            findings.extend(name.element_text());
            return None;
        }
    };
    if let Some(phrase) = name.passphrase(start, setting) {
        findings.push(phrase);
        return None;
    }
    let start = skip_blanks(name.text, start);
    if let Some(line_end) = value_is_on_next_line(name.text, start, setting) {
        return look_for(whole, line_end, holds, Layout::Alone, findings);
    }
    let value = (value_at(name.text, start, holds, setting))
        .or_else(|| name.credential_after_scheme(start))
        .or_else(|| name.string_in_expression(start, setting));
    findings.extend(value.map(|range| Finding::new(range, holds.kind())));
    None
}

/// Where a name's value stands.
enum Syntax {
    Value {
        start: usize,
        setting: ValueContext,
    },
    /// The value comes after `from`, perhaps on another line.
    Later {
        from: usize,
        layout: Layout,
    },
    /// The name is an XML tag.
    Element,
}

/// A name that suggests a secret, and the text around it.
struct Name<'a> {
    text: &'a [u8],
    range: Range<usize>,
    holds: NameHint,
    /// The end of the quotes and brackets that close the name.
    closed: usize,
    /// The start of the operator or word that joins the name to a value.
    operator: usize,
}

impl<'a> Name<'a> {
    fn new(text: &'a [u8], range: Range<usize>, holds: NameHint) -> Self {
        // `char name[32] = "value"`
        let size_end = skip(text, (range.end + 1).min(text.len()), |byte| byte.is_ascii_digit());
        let is_array = at(text, range.end) == b'[' && at(text, size_end) == b']';
        let closed = skip(text, if is_array { size_end } else { range.end }, |byte| {
            is_quote(byte) || b"\\]*".contains(&byte)
        });
        let next = skip_blanks(text, closed);
        // `Key 1: value`, `password 0 value`
        let is_numbered =
            next > closed && at(text, next).is_ascii_digit() && b": ".contains(&at(text, next + 1));
        let operator = if is_numbered { skip_blanks(text, next + 1) } else { next };
        Self { text, range, holds, closed, operator }
    }

    fn spelling(&self) -> &[u8] {
        &self.text[self.range.clone()]
    }

    fn byte_before(&self) -> u8 {
        before(self.text, self.range.start)
    }

    fn is_flag(&self) -> bool {
        let spelling = self.spelling();
        spelling.starts_with(b"-")
            && spelling[1..].iter().any(u8::is_ascii_lowercase)
            && (spelling.starts_with(b"--") || self.byte_before() == b' ')
    }

    fn syntax(&self) -> Option<Syntax> {
        if let Some(column) = self.column_heading() {
            return Some(column);
        }
        match &self.text[self.operator..] {
            // A name in a path, a URL or a closing tag has no value.
            [b':', b':' | b'/', ..] => None,
            [b'>', ..] if self.byte_before() != b'/' => Some(Syntax::Element),
            _ => (self.assignment())
                .or_else(|| self.pair())
                .or_else(|| self.argument())
                .or_else(|| self.next_word()),
        }
    }

    fn column_heading(&self) -> Option<Syntax> {
        let next = at(self.text, skip(self.text, self.closed, |byte| byte == b' '));
        if !b",|\t\r\n\0".contains(&next) {
            return None;
        }
        let (layout, from) = column_of(self.text, self.range.clone())?;
        Some(Syntax::Later { from, layout })
    }

    /// An operator such as `=`, `:`, `=>` or `==`.
    fn assignment(&self) -> Option<Syntax> {
        let Self { text, operator, .. } = *self;
        let (start, setting) = match &text[operator..] {
            [b'=' | b'!', b'=', ..] => {
                (skip(text, operator, |byte| b"=! ".contains(&byte)), ValueContext::Nearby)
            }
            [b'=', b'>', ..] | [b':' | b'?' | b'+', b'=', ..] | [b'<', b'-', ..] => {
                (operator + 2, ValueContext::Bare)
            }
            [b'|' | b'?', b'|' | b'?', b'=', ..] => (operator + 3, ValueContext::Bare),
            [b'{', b'"' | b'\\', ..] => (operator + 1, ValueContext::Bare),
            // `${NAME:-default}`
            [b':', b'-', ..] if self.byte_before() == b'{' => (operator + 2, ValueContext::Plain),
            [b'=', next, ..] if operator == self.range.end && !next.is_ascii_whitespace() => {
                let is_shouted = !self.spelling().iter().any(u8::is_ascii_lowercase);
                let is_in_list = b"?&;".contains(&self.byte_before());
                let is_plain = self.is_flag() || is_shouted || is_in_list;
                let setting = match self.byte_before() {
                    _ if is_plain => ValueContext::Plain,
                    // In an ini file, a setting starts in the first column.
                    0 | b'\n' => ValueContext::Yaml,
                    _ => ValueContext::Bare,
                };
                (operator + 1, setting)
            }
            // A query inside another URL's query.
            [b'%', b'3', b'D' | b'd', ..] if operator == self.range.end => {
                (operator + 3, ValueContext::Bare)
            }
            [b'=', ..] => (operator + 1, ValueContext::Bare),
            [b':', ..] => {
                let lead = line_before(text, self.range.start, 40);
                let starts_line = !lead.iter().any(u8::is_ascii_alphabetic);
                (operator + 1, if starts_line { ValueContext::Yaml } else { ValueContext::Bare })
            }
            _ => return None,
        };
        Some(Syntax::Value { start, setting })
    }

    /// The name is itself the value of a `name` or `key`, and its own value follows.
    fn pair(&self) -> Option<Syntax> {
        if !is_pair_name(self.text, self.range.start) {
            return None;
        }
        let is_form_field = contains(line_before(self.text, self.range.start, 20), "form-data");
        let layout = if is_form_field { Layout::Alone } else { Layout::Labelled };
        Some(Syntax::Later { from: self.closed, layout })
    }

    /// `name("value")`, `("name", "value")`, or the next cell of a row.
    fn argument(&self) -> Option<Syntax> {
        let Self { text, operator, .. } = *self;
        let is_call = operator == self.range.end;
        let is_quoted = || text[self.range.end..self.closed].iter().any(|&byte| is_quote(byte));
        let (start, setting) = match text[operator..] {
            [b'(', quote, ..]
                if is_call && (is_quote(quote) || quote == b'\\') && is_setter(self.spelling()) =>
            {
                (operator + 1, ValueContext::Quoted)
            }
            [b'(', ..] if is_call => (operator, ValueContext::Nearby),
            [b',', ..] if is_quoted() || self.byte_before() == b'{' => (
                operator + 1,
                if self.is_flag() { ValueContext::Plain } else { ValueContext::Nearby },
            ),
            [b'|', ..] => (operator + 1, ValueContext::Nearby),
            _ => return None,
        };
        Some(Syntax::Value { start, setting })
    }

    /// `--name value`, `PASSWORD 'value'`, `the name is value`.
    fn next_word(&self) -> Option<Syntax> {
        let Self { text, operator, .. } = *self;
        // In `result=PASS time=…`, the apparent name `PASS` is itself a value.
        if operator <= self.closed || self.byte_before() == b'=' {
            return None;
        }
        let word_end = skip(text, operator, |byte| byte.is_ascii_lowercase());
        let start = if any_of!("is was to").has(&text[operator..word_end]) {
            skip(text, word_end, |byte| byte == b':')
        } else {
            operator
        };
        let is_sql = self.spelling() == b"PASSWORD" && at(text, operator) == b'\'';
        let is_plain = is_sql || (self.is_flag() && is_quote(at(text, operator)));
        Some(Syntax::Value {
            start,
            setting: if is_plain { ValueContext::Plain } else { ValueContext::Nearby },
        })
    }

    /// `<name>value</name>`
    fn element_text(&self) -> Option<Finding> {
        const CDATA: &[u8] = b"<![CDATA[";
        let text = self.text;
        memchr::memrchr(b'<', line_before(text, self.range.start, JUDGED))?;
        let start = skip_blanks(text, self.operator + 1);
        let start = start + if text[start..].starts_with(CDATA) { CDATA.len() } else { 0 };
        let end = skip(text, start, |byte| !b"<\n]\\".contains(&byte) && !is_quote(byte));
        let is_closed = matches!(text[end..], [b'<', b'/', ..] | [b']', b']', ..]);
        (is_closed && is_secret(&text[start..end], self.holds, ValueContext::Quoted))
            .then(|| Finding::new(start..end, self.holds.kind()))
    }

    /// `"NAME=several words"`
    fn passphrase(&self, start: usize, setting: ValueContext) -> Option<Finding> {
        if self.holds != NameHint::Password || setting != ValueContext::Plain {
            return None;
        }
        let (text, quote) = (self.text, self.byte_before());
        let end = skip(text, start, |byte| byte.is_ascii_alphabetic() || byte == b' ');
        let is_phrase = is_quote(quote)
            && at(text, skip(text, end, |byte| byte == b'\\')) == quote
            && text[start..end].split(|&byte| byte == b' ').count() > 2;
        (is_phrase && is_secret(&text[start..end], self.holds, ValueContext::Quoted))
            .then(|| Finding::new(start..end, Kind::Password))
    }

    /// `name: Bearer value`
    fn credential_after_scheme(&self, start: usize) -> Option<Range<usize>> {
        let text = self.text;
        let scheme_end = skip(text, start + usize::from(is_quote(at(text, start))), |byte| {
            byte.is_ascii_alphabetic() || byte == b'-'
        });
        if at(text, scheme_end) != b' ' || !SCHEMES.has(text[start..scheme_end].trim_ascii_start())
        {
            return None;
        }
        value_at(text, scheme_end + 1, self.holds, ValueContext::Bare)
    }

    /// `name: Type = "value"`, `name = Secret::new("value")`, `name = env.NAME || "value"`
    fn string_in_expression(&self, start: usize, setting: ValueContext) -> Option<Range<usize>> {
        let text = self.text;
        let is_expression = match setting {
            ValueContext::Plain => false,
            ValueContext::Nearby => at(text, start) == b'(' || is_declaration(text, start),
            _ => true,
        };
        if !is_expression {
            return None;
        }
        let (near, mut position, mut depth) = (within(text, start, 100), start, 0);
        while position < near.len() && depth >= 0 {
            match near[position] {
                b'\n' | b';' | b'#' => break,
                b',' if depth == 0 => break,
                b'(' | b'[' => depth += 1,
                b')' | b']' | b'}' => depth -= 1,
                _ => {}
            }
            let Some(literal) = quoted_at(text, position) else {
                position += 1;
                continue;
            };
            let is_assigned = depth == 0
                && text[start..position].trim_ascii_end().ends_with(b" =")
                && is_declaration(text, start);
            let setting = if is_assigned { ValueContext::Bare } else { ValueContext::Nearby };
            if position > start
                && let Some(value) = value_at(text, position, self.holds, setting)
            {
                return Some(value);
            }
            position = skip(text, literal.end, |byte| byte == b'\\') + 1;
        }
        None
    }
}

/// The line's end, if the rest of the line (such as `|` or `\`) puts the value on the next line.
fn value_is_on_next_line(text: &[u8], start: usize, setting: ValueContext) -> Option<usize> {
    let rest = text[start..line_end(within(text, start, 8), start)].trim_ascii_end();
    let announces = matches!(rest, b"" | b"|" | b">" | b"|-" | b">-" | b"(" | b"[" | b"\\");
    (announces && (setting != ValueContext::Nearby || rest == b"\\")).then_some(start + rest.len())
}

/// `setPassword`, `builder.password`; not `getPassword`, whose argument names something else.
fn is_setter(name: &[u8]) -> bool {
    let method = name.rsplit(|&byte| byte == b'.').next().unwrap_or(name);
    let first = words(method).next().unwrap_or_default();
    any_of!("set with").has(first)
        || (first == b"password" && method.len() == first.len() && method.len() < name.len())
}

/// Whether a type and an `=` follow at `start`, as in `name: String = `.
fn is_declaration(text: &[u8], start: usize) -> bool {
    let end = skip(within(text, start, 40), start, |byte| {
        byte.is_ascii_alphanumeric() || b"&'[]<>?_.:".contains(&byte)
    });
    text[end..].starts_with(b" = ")
        || text[start..].starts_with(b"&'static str = ")
        || text[start..].starts_with(b"As String = ")
}

/// `name: NAME`, `key="NAME"`, `<key>NAME`, `variable "NAME"`.
fn is_pair_name(text: &[u8], start: usize) -> bool {
    let lead = line_before(text, start, 80);
    // The name can be the last segment of a path.
    let path_start =
        skip_back(lead, lead.len(), |byte| byte.is_ascii_alphanumeric() || b"/_-".contains(&byte));
    let lead = if lead.ends_with(b"/") { &lead[..path_start] } else { lead };
    let label_end =
        skip_back(lead, lead.len(), |byte| is_quote(byte) || b" \t\\:=>".contains(&byte));
    let label = &lead[skip_back(lead, label_end, |byte| byte.is_ascii_alphabetic())..label_end];
    let is_flag = lead[..label_end - label.len()].ends_with(b"--");
    any_of!("name key variable ParameterKey ParameterName OptionName").has(label)
        && (is_flag || lead[label_end..] != *b" ")
}

/// The name around `position`: letters, digits, `_`, `-` and `.`.
pub fn name_around(text: &[u8], position: usize) -> Range<usize> {
    static IN_NAME: Class = Class::alphanumeric_and("_-.");
    let end = IN_NAME.skip(text, position);
    let start = skip_back(text, position, |byte| IN_NAME.has(byte));
    after_escape(text, start).min(position)..end
}
