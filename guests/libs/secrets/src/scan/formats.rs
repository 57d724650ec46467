//! Secrets known by their format alone.

use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::addresses;
use super::bytes::{
    BASE64, BLOCK, Class, URL_SAFE, after_escape, at, before, contains, is_quote, skip, skip_back,
    starts_with_any, within,
};
use super::finding::{Finding, Kind};
use super::provider_rows::{Marked, Webhook};
use super::providers::{MARKED, PREFIXED, WEBHOOKS};
use super::shape::{
    could_be_random, has_digit, has_random_case, has_word, is_hex, is_placeholder, is_random,
    is_uuid,
};
use super::trigrams::Trigrams;
use super::vocabulary::{Vocabulary, any_of};

/// No token is shorter, so shorter words are never looked at.
const SHORTEST: usize = BLOCK;
/// Longer base64 is taken for a file, in which any short prefix or mark occurs by chance.
const LONGEST_BASE64_KEY: usize = 200;
/// How much of a candidate is read before it is judged.
const LOOKAHEAD: usize = 256;

/// How the URLs of PostgreSQL, MySQL, MongoDB, Redis, AMQP and HTTPS start in base64.
const ENCODED_SCHEMES: &[&str] = &["cG9zdGdy", "bXlzcW", "bW9uZ29k", "cmVkaX", "YW1xc", "aHR0cHM6"];

static IN_TOKEN: Class = Class::alphanumeric_and("-_.+/=:~|%!$");
static ALPHANUMERIC: Class = Class::alphanumeric_and("");
static IN_JWT: Class = Class::alphanumeric_and("-_.");

static PREFIX_STARTS: Trigrams = {
    let (mut starts, mut row) = (Trigrams::EMPTY, 0);
    while row < PREFIXED.len() {
        let mut index = 0;
        while index < PREFIXED[row].prefixes.len() {
            starts.add(PREFIXED[row].prefixes[index], row);
            index += 1;
        }
        row += 1;
    }
    starts
};

static MARK_STARTS: Trigrams = {
    let (mut starts, mut row) = (Trigrams::EMPTY, 0);
    while row < MARKED.len() + WEBHOOKS.len() {
        let is_mark = row < MARKED.len();
        starts
            .add(if is_mark { MARKED[row].mark } else { WEBHOOKS[row - MARKED.len()].start }, row);
        row += 1;
    }
    starts
};

pub fn scan(text: &[u8], findings: &mut Vec<Finding>) {
    let mut position = 0;
    while let Some(run) = IN_TOKEN.next_long_run(text, position) {
        position = run.end;
        scan_run(text, run, findings);
    }
}

fn scan_run(text: &[u8], run: Range<usize>, findings: &mut Vec<Finding>) {
    if is_uuid(&text[run.clone()]) {
        return;
    }
    let mut start = run.start;
    while start < run.end {
        let stretch_end = BASE64.skip(text, start);
        let stretch = &text[start..stretch_end];
        let is_a_file = stretch.len() > LONGEST_BASE64_KEY
            && is_random(stretch)
            && !stretch[..LONGEST_BASE64_KEY].contains(&b'=');
        let mut taken = start;
        let mut take = |found: Option<Finding>, taken: &mut usize| {
            *taken = found.as_ref().map_or(*taken, |find| find.range.end.max(*taken));
            findings.extend(found);
        };

        let mut word = after_escape(text, start);
        while word + SHORTEST <= run.end && word <= stretch_end {
            take(starting_at(text, word), &mut taken);
            if is_a_file {
                break;
            }
            word = ALPHANUMERIC.skip(text, word.max(taken)) + 1;
        }
        let (with_last_mark, mut position) = (&text[..run.end.min(stretch_end + 3)], start);
        while !is_a_file && let Some(mark) = MARK_STARTS.find(with_last_mark, position) {
            take(at_mark(text, mark), &mut taken);
            position = (mark + 1).max(taken.saturating_sub(2));
        }
        start = taken.max(stretch_end) + 1;
    }
}

fn issued(provider: &'static str, range: Range<usize>, kind: Kind) -> Finding {
    Finding { provider: Some(provider), ..Finding::new(range, kind) }
}

/// Finds a token that begins at `start`. At least [`SHORTEST`] bytes must follow `start`.
fn starting_at(text: &[u8], start: usize) -> Option<Finding> {
    let rest = &text[start..];
    let known = PREFIX_STARTS.may_start(rest).then(|| prefixed_at(text, start)).flatten();
    known.or_else(|| {
        let (provider, kind, length) = structured(within(rest, 0, 1 << 16))?;
        Some(Finding { provider, ..Finding::new(start..start + length, kind) })
    })
}

fn prefixed_at(text: &[u8], start: usize) -> Option<Finding> {
    let rows = PREFIX_STARTS.rows_at(&text[start..]).map(|row| &PREFIXED[row]);
    let matching = rows.filter_map(|row| {
        let prefixes = row.prefixes.iter().filter(|prefix| {
            prefix.as_bytes()[0] == text[start] && text[start..].starts_with(prefix.as_bytes())
        });
        let prefix = prefixes.max_by_key(|prefix| prefix.len())?;
        let body_start = start + prefix.len();
        let body = &text[body_start
            ..skip(within(text, body_start, LOOKAHEAD), body_start, |byte| row.alphabet.has(byte))];
        // Ordinary names can start with a short prefix too, so its body needs the stricter test.
        let is_generated =
            if prefix.len() <= 4 && !prefix.ends_with('_') { is_random } else { could_be_random };
        let is_in_a_name = matches!(before(text, start), b'_' | b'-' | b'.')
            && prefix.len() <= 5
            && at(text, start.wrapping_sub(2)).is_ascii_alphanumeric();
        (body.len() >= row.least_length
            && !is_in_a_name
            && (is_generated(body)
                || (prefix.len() >= 8
                    && has_digit(body)
                    && !body.contains(&b'_')
                    && !body.contains(&b'-')))
            && !is_placeholder(body))
        .then(|| {
            let end = skip(text, body_start, |byte| row.alphabet.has(byte));
            issued(row.provider, start..token_end(text, end), Kind::ApiKey)
        })
    });
    matching.max_by_key(|find| find.range.end)
}

/// Token formats gain new parts, so any random text joined to a token is redacted with it.
fn token_end(text: &[u8], mut end: usize) -> usize {
    loop {
        end = skip(text, end, |byte| URL_SAFE.has(byte));
        if !b".+/:%~=".contains(&at(text, end)) {
            return skip_back(text, end, |byte| byte == b'.' || byte == b':');
        }
        let part = &text[end + 1..skip(text, end + 1, |byte| URL_SAFE.has(byte))];
        if !(b"+%=".contains(&text[end]) || (part.len() >= 8 && is_random(part))) {
            return end;
        }
        end += 1;
    }
}

fn at_mark(text: &[u8], position: usize) -> Option<Finding> {
    let is_here = |mark: &str| text[position..].starts_with(mark.as_bytes());
    MARK_STARTS.rows_at(&text[position..]).find_map(|row| match MARKED.get(row) {
        Some(row) => is_here(row.mark).then(|| marked_at(text, position, row))?,
        None => Some(&WEBHOOKS[row - MARKED.len()])
            .filter(|row| is_here(row.start))
            .and_then(|row| webhook_at(text, position, row)),
    })
}

fn marked_at(text: &[u8], position: usize, row: &Marked) -> Option<Finding> {
    let (mark_end, near) = (position + row.mark.len(), position.saturating_sub(LOOKAHEAD));
    let start = near
        + skip_back(&text[near..], position - near, |byte| row.alphabet.has(byte) && byte != b'=');
    let start = after_escape(text, start).min(position);
    let end = skip(within(text, mark_end, LOOKAHEAD), mark_end, |byte| row.alphabet.has(byte));
    let fits = position - start >= row.least_before && end - mark_end >= row.least_after;
    // Azure's four-letter marks stand at a fixed distance from the end.
    let is_misplaced = row.provider == "Azure"
        && row.mark.len() == 4
        && (end - mark_end > row.least_after + 3 || position - start > row.least_before + 8);
    (fits && !is_misplaced && is_random(&text[start..end]))
        .then(|| issued(row.provider, start..token_end(text, end), Kind::ApiKey))
}

fn webhook_at(text: &[u8], position: usize, row: &Webhook) -> Option<Finding> {
    let start = position + row.start.len();
    let end = skip(within(text, start, 4 * LOOKAHEAD), start, |byte| {
        byte.is_ascii_graphic() && !is_quote(byte) && !b"\\<>()[]{},;*".contains(&byte)
    });
    let end = skip_back(text, end, |byte| byte == b'.').max(start);
    let path = &text[start..end];
    let has_secret = path
        .split(|&byte| !URL_SAFE.has(byte))
        .any(|step| step.len() >= 6 && could_be_random(step));
    (has_secret && !is_placeholder(path)).then(|| issued(row.provider, start..end, Kind::Token))
}

/// Matches formats that a prefix and an alphabet cannot describe. The number is the token's length.
fn structured(text: &[u8]) -> Option<(Option<&'static str>, Kind, usize)> {
    let alphanumeric_end = |start| ALPHANUMERIC.skip(within(text, start, LOOKAHEAD), start);
    let url_safe_end = |start| skip(text, start, |byte| URL_SAFE.has(byte));
    let first = &text[..alphanumeric_end(0)];
    let (next, after) = (at(text, first.len()), (first.len() + 1).min(text.len()));
    match first {
        [b'A', b'K' | b'S' | b'B' | b'C', b'I' | b'C', b'A', id @ ..]
            if (16..=17).contains(&id.len()) && !id.iter().any(u8::is_ascii_lowercase) =>
        {
            (!is_placeholder(id)).then_some((Some("AWS"), Kind::AwsKey, first.len()))
        }
        [b'e', b'y', b'J', ..] if first.len() >= 8 || next == b'.' => {
            memchr::memchr(b'.', text)?;
            let token = &text
                [..skip_back(text, skip(text, 0, |byte| IN_JWT.has(byte)), |byte| byte == b'.')];
            let parts = token.split(|&byte| byte == b'.').count();
            (parts >= 3 && token.len() >= 40 && !contains(&token[..40], "...")).then_some((
                Some("JWT"),
                Kind::Token,
                token.len(),
            ))
        }
        _ if next == b':'
            && text[after..].starts_with(b"AA")
            && first.len() >= 6
            && first[3..].iter().all(u8::is_ascii_digit) =>
        {
            Some(url_safe_end(after))
                .filter(|end| end - after >= 33)
                .map(|end| (Some("Telegram"), Kind::ApiKey, end))
        }
        [b'M' | b'N' | b'O', ..]
            if next == b'.' && (23..=28).contains(&first.len()) && at(text, after + 6) == b'.' =>
        {
            Some(url_safe_end(after + 7))
                .filter(|end| end - after >= 34 && is_random(&text[..*end]))
                .map(|end| (Some("Discord"), Kind::ApiKey, end))
        }
        [b'p', b'a', b't', ..]
            if next == b'.' && first.len() == 17 && alphanumeric_end(after) == after + 64 =>
        {
            Some((Some("Airtable"), Kind::ApiKey, after + 64))
        }
        [b'0', b'0', b'D', ..] if next == b'!' && first.len() >= 15 => {
            Some(skip(text, after, |byte| IN_JWT.has(byte)))
                .filter(|end| end - after >= 40)
                .map(|end| (Some("Salesforce"), Kind::Token, end))
        }
        b"1000"
            if next == b'.'
                && alphanumeric_end(after) == after + 32
                && at(text, after + 32) == b'.' =>
        {
            Some((Some("Zoho"), Kind::Token, alphanumeric_end(after + 33)))
        }
        [b'S', b'K', id @ ..] if id.len() == 32 && is_hex(id) => {
            Some((Some("Twilio"), Kind::ApiKey, first.len()))
        }
        [b'S', b'U' | b'A' | b'O' | b'N' | b'C' | b'X', b'A'..=b'D', ..]
            if first.len() == 58
                && first.iter().all(|byte| matches!(byte, b'A'..=b'Z' | b'2'..=b'7')) =>
        {
            (!is_placeholder(first)).then_some((Some("NATS"), Kind::ApiKey, first.len()))
        }
        b"A3" => {
            let key = &text[..url_safe_end(0)];
            let is_shouted = !key.iter().any(|byte| byte.is_ascii_lowercase() || *byte == b'_');
            let fits =
                has_groups(key, &[2, 6, 6, 5, 5, 5, 5]) || has_groups(key, &[2, 6, 11, 5, 5, 5]);
            (fits && is_shouted && !is_placeholder(key)).then_some((
                Some("1Password"),
                Kind::ApiKey,
                key.len(),
            ))
        }
        _ if first.len() == 32 && next == b'-' && is_hex(first) => {
            let key = &text[..url_safe_end(0)];
            (has_groups(key, &[32, 8, 8]) && is_hex(&key[33..41]) && is_hex(&key[42..]))
                .then_some((Some("Mailgun"), Kind::ApiKey, key.len()))
        }
        // An account's or an app's id, and then its secret.
        [b'1'..=b'9', ..] if first.len() >= 7 && first.iter().all(u8::is_ascii_digit) => {
            let (provider, end) = match next {
                b'-' => ("X", alphanumeric_end(after)),
                b'|' if first.len() >= 15 => ("Meta", url_safe_end(after)),
                _ => return None,
            };
            let secret = &text[after..end];
            let fits = match provider {
                "X" => (39..=41).contains(&secret.len()) && has_random_case(secret),
                _ => {
                    (secret.len() == 32 && is_hex(secret))
                        || (secret.len() == 27 && is_random(secret))
                }
            };
            fits.then_some((Some(provider), Kind::Token, end))
        }
        // Base64 of zeros starts the same way, so the length and the alphabet must fit too.
        _ if first.starts_with(&[b'A'; 19]) => {
            let token = &text[..skip(within(text, 0, LOOKAHEAD), 0, |byte| {
                ALPHANUMERIC.has(byte) || byte == b'%'
            })];
            let is_whole = !BASE64.has(at(text, token.len()));
            ((100..=130).contains(&token.len())
                && is_whole
                && !contains(&token[40..], "AAAAAA")
                && is_random(&token[40..]))
            .then_some((Some("X"), Kind::Token, token.len()))
        }
        _ if starts_with_any(first, ENCODED_SCHEMES) => {
            let encoded = &text[..BASE64.skip(within(text, 0, 4 * LOOKAHEAD), 0)];
            let mut findings = Vec::new();
            addresses::scan(&STANDARD.decode(encoded).ok()?, &mut findings);
            let has_login = findings.iter().any(|find| find.kind != Kind::Email);
            has_login.then_some((Some("URL"), Kind::Password, encoded.len()))
        }
        [b'a'..=b'z' | b'A'..=b'Z', ..]
            if (2..=12).contains(&first.len()) && (next == b'_' || next == b'-') =>
        {
            unlisted(text).map(|length| (None, Kind::ApiKey, length))
        }
        _ => None,
    }
}

/// Whether dashes part a key into groups of these lengths.
fn has_groups(key: &[u8], lengths: &[usize]) -> bool {
    key.split(|&byte| byte == b'-').map(<[u8]>::len).eq(lengths.iter().copied())
}

/// The usual form of a token from a provider that is not listed: `name_live_` and random text.
fn unlisted(text: &[u8]) -> Option<usize> {
    static TELLING: &Vocabulary =
        any_of!("sk key apikey token tok pat secret api live prod sat oat");
    static IDS: &Vocabulary = any_of!(
        "sha md toolu srvtoolu mcptoolu msg req call id pk pub public publishable cs pi chatcmpl resp cache index chunk main"
    );
    let token = &text[..URL_SAFE.skip(within(text, 0, LOOKAHEAD), 0)];
    let body_start = token.iter().take(24).rposition(|&byte| byte == b'_' || byte == b'-')? + 1;
    let body = &token[body_start..ALPHANUMERIC.skip(token, body_start)];
    let prefix = &token[..body_start];
    if body.len() < 24
        || !has_digit(body)
        || has_word(prefix, IDS)
        || !is_random(body)
        || is_placeholder(body)
        || b"./+".contains(&at(text, token.len())) && IN_TOKEN.has(at(text, token.len() + 1))
    {
        return None;
    }
    let is_mixed_case =
        body.iter().any(u8::is_ascii_uppercase) && body.iter().any(u8::is_ascii_lowercase);
    let is_plain_prefix =
        prefix.len() <= 16 && !prefix.iter().any(u8::is_ascii_uppercase) && prefix.ends_with(b"_");
    (has_word(prefix, TELLING) && !(is_hex(body) && body.len() == 40)
        || (is_mixed_case && is_plain_prefix && body.len() >= 32))
        .then(|| token_end(text, token.len()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scan::provider_rows::Alphabet;

    #[test]
    fn every_listed_prefix_is_found_whole_and_its_placeholder_is_not() {
        let mut random = fastrand::Rng::with_seed(1);
        for row in PREFIXED {
            for prefix in row.prefixes {
                let is_hex = matches!(row.alphabet, Alphabet::Hex);
                let body: String = (0..row.least_length.max(SHORTEST))
                    .map(|index| {
                        if is_hex || index % 4 == 0 {
                            random.digit(if is_hex { 16 } else { 10 })
                        } else {
                            random.alphanumeric()
                        }
                    })
                    .collect();
                let found = |body: &str| {
                    let mut findings = Vec::new();
                    scan(format!("use {prefix}{body}, please").as_bytes(), &mut findings);
                    findings.first().map(|find| find.range.clone())
                };
                assert_eq!(
                    found(&body),
                    Some(4..4 + prefix.len() + body.len()),
                    "{} {prefix}",
                    row.provider
                );
                assert_eq!(found(&"x".repeat(body.len())), None, "{prefix}");
            }
        }
    }
}
