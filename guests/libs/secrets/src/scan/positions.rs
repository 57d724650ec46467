//! Secrets that are not assigned to a name, and are recognised by their position in a line.

use std::ops::Range;

use super::bytes::{
    at, before, contains, is_quote, line_before, line_end, skip, skip_back, skip_blanks,
    starts_with_any, within,
};
use super::finding::{Finding, Kind};
use super::literals::{quoted_at, value_at};
use super::names::{ABOUT, NameHint, classify};
use super::shape::{has_digit, has_random_case, has_word, is_hex, is_uuid, words};
use super::values::{ValueContext, is_secret};
use super::vocabulary::{Vocabulary, any_of};

/// The greatest distance at which a value is still linked to a secret-like word before it.
const NEARBY: usize = 60;

/// `host:5432:database:user:SECRET`, as in `.pgpass`. `colon` is one of its colons.
pub fn colon_separated(text: &[u8], colon: usize) -> Option<Finding> {
    let in_entry = |byte: u8| byte.is_ascii_graphic() && !is_quote(byte) && byte != b'\\';
    let near = colon.saturating_sub(256);
    let start = near + skip_back(&text[near..], colon - near, in_entry);
    let end = skip(within(text, colon, 256), colon, in_entry);
    let fields: Vec<&[u8]> = text[start..end].splitn(5, |&byte| byte == b':').collect();
    let [_, port, database, user, password] = fields[..] else { return None };
    let is_name = |name: &[u8]| name == b"*" || at(name, 0).is_ascii_alphabetic();
    let is_entry = any_of!("5432 6432 *").has(port) && is_name(database) && is_name(user);
    (is_entry && is_secret(password, NameHint::Password, ValueContext::Plain))
        .then(|| Finding::new(end - password.len()..end, Kind::Password))
}

/// `auth=("user", "SECRET")`, `login("user", "SECRET")`.
pub fn after_user(text: &[u8], name: Range<usize>) -> Option<Finding> {
    let text = within(text, name.end, 300);
    let open = skip(text, name.end, |byte| b" =:".contains(&byte));
    let takes_a_user = any_of!("auth authenticate authentication credential credentials login");
    if !matches!(at(text, open), b'(' | b'[') || !takes_a_user.has(words(&text[name]).last()?) {
        return None;
    }
    let user = quoted_at(text, skip_blanks(text, open + 1))?;
    let comma = skip(text, user.end, |byte| byte == b'\\' || is_quote(byte));
    let start =
        Some(skip_blanks(text, (comma + 1).min(text.len()))).filter(|_| at(text, comma) == b',')?;
    let password = quoted_at(text, start)
        .and_then(|_| value_at(text, start, NameHint::Password, ValueContext::Quoted))?;
    let is_plain_word = text[password.clone()]
        .iter()
        .all(|&byte| byte.is_ascii_lowercase() || b"_/.".contains(&byte));
    (!is_plain_word || password.len() >= 12 && !text[password.clone()].contains(&b'_'))
        .then(|| Finding::new(password, Kind::Password))
}

/// `getConnection(url, "user", "SECRET")`, `jwt.sign(claims, "SECRET")`, `htpasswd -b FILE user SECRET`.
pub fn among_arguments(text: &[u8], name: Range<usize>) -> Option<Finding> {
    let spelling = &text[name.clone()];
    if spelling != b"htpasswd" && at(text, name.end) != b'(' {
        return None;
    }
    let line = &text[..line_end(within(text, name.end, 300), name.end)];
    if spelling == b"htpasswd" && at(line, name.end) == b' ' {
        let mut position = name.end;
        let starts = line[name.end..].split(|&byte| byte == b' ').map(|word| {
            position += word.len() + 1;
            (position - word.len() - 1, word)
        });
        let (flags, operands): (Vec<_>, Vec<_>) =
            starts.filter(|(_, word)| !word.is_empty()).partition(|(_, word)| word[0] == b'-');
        let has = |letter: u8| flags.iter().any(|(_, flag)| flag.contains(&letter));
        let (start, _) = operands.get(if has(b'n') { 1 } else { 2 }).filter(|_| has(b'b'))?;
        return value_at(line, *start, NameHint::Password, ValueContext::Plain)
            .map(|range| Finding::new(range, Kind::Password));
    }
    let takes_one =
        || has_word(spelling, any_of!("connect connection pdo hmac jwt sign login authenticate"));
    let mut position = Some(name.end + 1).filter(|_| at(line, name.end) == b'(' && takes_one())?;
    while position < line.len() && line[position] != b';' {
        let Some(literal) = quoted_at(line, position) else {
            position += 1;
            continue;
        };
        let is_later_argument = line[..position].trim_ascii_end().ends_with(b",");
        let value = value_at(line, position, NameHint::Password, ValueContext::Nearby)
            .filter(|_| is_later_argument);
        if let Some(range) = value.filter(|range| {
            !line[range.clone()].iter().any(|byte| b" /".contains(byte))
                && !is_uuid(&line[range.clone()])
        }) {
            return Some(Finding::new(range, Kind::Password));
        }
        position = skip(line, literal.end, |byte| byte == b'\\') + 1;
    }
    None
}

/// The parts of a JSON Web Key that are private.
pub static WEB_KEY_PARTS: &Vocabulary = any_of!("d p q dp dq qi k");

/// Finds the private parts of the JSON Web Key whose object continues at `start`.
pub fn in_web_key(text: &[u8], start: usize, findings: &mut Vec<Finding>) {
    let text = within(text, start, 4096);
    let text = &text[..skip(text, start, |byte| byte != b'}' && byte != b'{')];
    for colon in memchr::memchr_iter(b':', &text[start..]).map(|offset| start + offset) {
        let name_end = skip_back(text, colon, |byte| is_quote(byte) || byte == b'\\');
        if WEB_KEY_PARTS
            .has(&text[skip_back(text, name_end, |byte| byte.is_ascii_alphanumeric())..name_end])
        {
            let value =
                value_at(text, skip_blanks(text, colon + 1), NameHint::Maybe, ValueContext::Nearby);
            findings.extend(value.map(|range| Finding::new(range, Kind::PrivateKey)));
        }
    }
}

/// `echo SECRET | docker login --password-stdin`, `printf SECRET | gh secret set NAME`.
pub fn piped_in(text: &[u8], name: Range<usize>) -> Option<Finding> {
    let lead = line_before(text, name.start, 400);
    let pipe = name.start - lead.len() + memchr::memrchr(b'|', lead)?;
    let holds = held_by_input(text, pipe, name.clone())?;
    let near = line_before(text, pipe, 300);
    let printers = ["echo ", "printf "]
        .map(|printer| Some(memchr::memmem::rfind(near, printer.as_bytes())? + printer.len()));
    let (lead, mut start) = (&text[..pipe], pipe - near.len() + printers.into_iter().max()??);
    // Skips the options of `echo`, or the format of `printf`.
    let first_end = skip(lead, start, |byte| byte != b' ');
    if matches!(lead[start..first_end], [b'-', b'n' | b'e', ..])
        || contains(&lead[start..first_end], "%s")
    {
        start = skip_blanks(lead, first_end);
    }
    let value = value_at(lead, start, holds, ValueContext::Plain)?;
    // If another command comes in between, the pipe carries its output and not this value.
    if lead[value.end..].iter().any(|byte| b"|;&".contains(byte))
        && !text[name.clone()].starts_with(b"--")
    {
        return None;
    }
    let user = text[value.clone()]
        .iter()
        .position(|&byte| byte == b':')
        .filter(|_| text[name.start] == b'c');
    Some(Finding::new(value.start + user.map_or(0, |colon| colon + 1)..value.end, Kind::Password))
}

/// The kind of secret that the command after `pipe` reads from stdin, judged by `name`.
fn held_by_input(text: &[u8], pipe: usize, name: Range<usize>) -> Option<NameHint> {
    let spelling = &text[name.clone()];
    let is_sudo = spelling == b"sudo" && starts_with_any(&text[name.end..], &[" -S", " -kS"]);
    if is_sudo || any_of!("--password-stdin --passwd-stdin --with-token chpasswd").has(spelling) {
        return Some(NameHint::Password);
    }
    let end = skip(within(text, name.end, 120), name.end, |byte| !b"|;&\n".contains(&byte));
    let mut command =
        text[pipe + 1..end].split(|&byte| byte == b' ').filter(|word| !word.is_empty());
    let only_filters = any_of!("grep egrep rg sed awk jq tr cut xargs").has(command.next()?);
    let sets = command.any(|word| {
        any_of!("set put add create insert store update write put-parameter").has(word)
    });
    let plural = any_of!("secrets").has(spelling).then_some(NameHint::Credential(Kind::Token));
    (sets && !only_filters && before(text, pipe) != b'|')
        .then(|| plural.or_else(|| classify(spelling)))?
}

/// A generated value soon after a secret-like word that has no value of its own, as in
/// `set DEPLOY_TOKEN --body SECRET` or `the password for root is: SECRET`.
pub fn nearby(text: &[u8], name: Range<usize>, holds: NameHint) -> Option<Finding> {
    let line = &text[..line_end(within(text, name.end, NEARBY + 200), name.end)];
    let needs_digit = holds != NameHint::Password;
    if needs_digit && !has_digit(&within(line, name.end, 2 * NEARBY)[name.end..]) {
        return None;
    }
    let is_gap = |byte| matches!(byte, b' ' | b'\t' | b'(' | b',');
    let starts_value = |index: &usize| {
        let mut word =
            line[*index..].iter().take(NEARBY).take_while(|byte| !byte.is_ascii_whitespace());
        is_gap(before(line, *index))
            && !is_gap(line[*index])
            && word.any(|byte| byte.is_ascii_digit() || (!needs_digit && byte.is_ascii_uppercase()))
    };
    (name.end..line.len().min(name.end + NEARBY)).filter(starts_value).find_map(|start| {
        let range = value_at(line, start, holds, ValueContext::Nearby)?;
        let (value, between) = (&line[range.clone()], &line[name.end..start]);
        let is_set_off = range.start > start || between.trim_ascii_end().ends_with(b":");
        let is_mixed = (has_digit(value) || (!needs_digit && is_set_off && has_random_case(value)))
            && value.iter().any(u8::is_ascii_uppercase)
            && value.iter().any(u8::is_ascii_lowercase);
        // Ids and digests are random too, but most have a prefix, a label or a recognisable form.
        let is_id = is_uuid(value)
            || is_hex(value)
            || value.iter().take(12).any(|byte| b"_-=:/.".contains(byte))
                && holds != NameHint::Password;
        let is_about_it = words(between).last().is_some_and(|word| ABOUT.has(word))
            || has_word(between, any_of!("id hash sha commit fingerprint"));
        let is_code = value.iter().any(|byte| b"()[]{}<>=/\\".contains(byte))
            || value.contains(&b'.') && !is_set_off;
        let is_certain = value.len() >= 20 && value.iter().all(u8::is_ascii_alphanumeric);
        (is_mixed && (is_set_off || is_certain) && !is_id && !is_about_it && !is_code)
            .then(|| Finding::new(range, holds.kind()))
    })
}
