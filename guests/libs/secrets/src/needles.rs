//! Finds known values in text, whole or in long parts, however they are escaped.

use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;

use crate::escapes::{Decoded, Escapes};
use crate::learn::Secret;
use crate::scan::Kind;
use crate::scan::bytes::{at, before, line_before};
use crate::scan::finding::{Finding, merge};
use crate::scan::json;
use crate::scan::names::{self, NameHint};
use crate::scan::shape::is_generated;

/// Values are looked up by pieces of this length. No distinctive value is shorter.
const GRAM: usize = 8;
/// A part of a generated value counts if it has this many letters and digits in a row. Fewer
/// identify a key without revealing it, or are a prefix that all keys of its kind share.
const SHORTEST_PART: usize = 13;
const FILTER_BITS: u32 = 16;
/// How many times a value may have been escaped over, as in JSON within JSON.
const MOST_ESCAPINGS: usize = 3;
/// How a query, a shell's trace, Python's `shlex`, Compose and HTML write some characters.
const RESPELLINGS: [&[(char, &str)]; 5] = [
    &[(' ', "+")],
    &[('\'', r"'\''")],
    &[('\'', r#"'"'"'"#)],
    &[('$', "$$")],
    &[('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&quot;")],
];

struct Needle {
    bytes: Vec<u8>,
    secret: usize,
    counts_in_part: bool,
}

#[derive(Default)]
pub struct Needles {
    secrets: Vec<Secret>,
    needles: Vec<Needle>,
    /// Each gram with its needle and its offset there, sorted.
    grams: Vec<(u64, usize, usize)>,
    /// Rules out most places in the text with one look-up.
    filter: Vec<u8>,
    /// Some value has a character that an escape could stand for.
    may_be_escaped: bool,
}

/// A gram's byte and bit in the filter.
fn slot(gram: u64) -> (usize, u8) {
    let hash = gram.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - FILTER_BITS);
    (hash as usize >> 3, 1 << (hash & 7))
}

impl Needles {
    /// With `whole_only`, a reader cannot learn a value a letter at a time from what gets hidden.
    pub fn new(secrets: Vec<Secret>, whole_only: bool) -> Self {
        let mut needles = Vec::new();
        for (index, secret) in secrets.iter().enumerate().filter(|(_, it)| it.after.is_none()) {
            // A key's first line names its algorithm, in the same letters as a certificate does.
            let starts_a_key = secret.kind == Kind::PrivateKey && secret.value.starts_with("MI");
            let counts_in_part =
                !whole_only && !starts_a_key && is_generated(secret.value.as_bytes());
            let forms = forms_of(&secret.value).into_iter().filter(|bytes| bytes.len() >= GRAM);
            needles.extend(forms.map(|bytes| Needle { bytes, secret: index, counts_in_part }));
        }
        let (mut grams, mut filter) = (Vec::new(), Vec::new());
        for (index, needle) in needles.iter().enumerate() {
            filter.resize(1 << (FILTER_BITS - 3), 0);
            let windows = needle.bytes.array_windows().enumerate().step_by(GRAM / 2);
            for (offset, &gram) in windows.take(if needle.counts_in_part { usize::MAX } else { 1 })
            {
                let (byte, bit) = slot(u64::from_le_bytes(gram));
                filter[byte] |= bit;
                grams.push((u64::from_le_bytes(gram), index, offset));
            }
        }
        grams.sort_unstable();
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c);
        let may_be_escaped =
            secrets.iter().any(|it| !it.value.chars().all(is_plain) || it.after.is_some());
        Self { secrets, needles, grams, filter, may_be_escaped }
    }

    pub fn secrets(&self) -> &[Secret] {
        &self.secrets
    }

    pub fn find(&self, text: &[u8]) -> Vec<Finding> {
        let mut findings = self.find_escaped(text, MOST_ESCAPINGS);
        merge(&mut findings);
        findings
    }

    /// If the text is valid JSON, it stays so when the finds are replaced.
    pub fn find_in_json(&self, text: &[u8]) -> Vec<Finding> {
        let decoded =
            (!self.secrets.is_empty()).then(|| Decoded::of(text, Escapes::Json)).flatten();
        let mut findings = self.find(decoded.as_ref().map_or(text, |decoded| &decoded.text));
        if let Some(decoded) = decoded {
            findings.iter_mut().for_each(|it| it.range = decoded.in_original(it.range.clone()));
        }
        json::fit_to_values(text, findings)
    }

    fn find_escaped(&self, text: &[u8], escapings: usize) -> Vec<Finding> {
        let mut findings = self.find_verbatim(text);
        if !self.may_be_escaped || escapings == 0 {
            return findings;
        }
        for (escapes, left) in [(Escapes::Backslash, escapings - 1), (Escapes::Percent, 0)] {
            let Some(decoded) = Decoded::of(text, escapes) else { continue };
            let inner = self.find_escaped(&decoded.text, left).into_iter();
            findings.extend(
                inner
                    .map(|find| Finding { range: decoded.in_original(find.range.clone()), ..find }),
            );
        }
        findings
    }

    fn find_verbatim(&self, text: &[u8]) -> Vec<Finding> {
        let mut found: Vec<(Range<usize>, usize)> = Vec::new();
        let places = text.array_windows().enumerate().take(if self.grams.is_empty() {
            0
        } else {
            usize::MAX
        });
        for (place, gram) in places.map(|(place, &gram)| (place, u64::from_le_bytes(gram))) {
            let (byte, bit) = slot(gram);
            if self.filter[byte] & bit == 0 {
                continue;
            }
            let candidates = &self.grams[self.grams.partition_point(|entry| entry.0 < gram)..];
            for &(_, needle, offset) in candidates.iter().take_while(|entry| entry.0 == gram) {
                let needle = &self.needles[needle];
                let is_found = |(range, secret): &(Range<usize>, usize)| {
                    *secret == needle.secret && range.end >= place + GRAM
                };
                if !found.last().is_some_and(is_found) {
                    found.extend(
                        needle.around(text, place, offset).map(|range| (range, needle.secret)),
                    );
                }
            }
        }
        for (index, secret) in self.secrets.iter().enumerate() {
            let Some(word) = &secret.after else { continue };
            found.extend(after_word(text, word, &secret.value).map(|range| (range, index)));
        }
        let finding = |(range, index): (_, usize)| {
            let Secret { name, kind, .. } = &self.secrets[index];
            let mut find = Finding { name: Some(name.clone()), ..Finding::new(range, *kind) };
            find.widen_to_characters(text);
            find
        };
        found.into_iter().map(finding).collect()
    }
}

impl Needle {
    /// The stretch of `text` that agrees with the needle, whose `offset` lies at `place`.
    fn around(&self, text: &[u8], place: usize, offset: usize) -> Option<Range<usize>> {
        let agree = |(one, other): &(&u8, &u8)| one == other;
        let earlier = text[..place].iter().rev().zip(self.bytes[..offset].iter().rev());
        let later = text[place..].iter().zip(&self.bytes[offset..]);
        let range =
            place - earlier.take_while(agree).count()..place + later.take_while(agree).count();
        let mut runs = text[range.clone()].split(|byte| !byte.is_ascii_alphanumeric());
        let is_long_part = self.counts_in_part
            && (runs.any(|run| run.len() >= SHORTEST_PART) || range.len() >= 2 * SHORTEST_PART);
        (range.len() == self.bytes.len() || is_long_part).then_some(range)
    }
}

/// The spellings of a value that no decoding of the text would lead back to.
fn forms_of(value: &str) -> Vec<Vec<u8>> {
    let bytes = value.as_bytes();
    let mut forms = vec![bytes.to_vec()];
    if !bytes.iter().all(u8::is_ascii_alphanumeric) {
        // The file may hold the value escaped, and a program print it plain.
        let unescaped = [Escapes::Backslash, Escapes::Percent].map(|it| Decoded::of(bytes, it));
        forms.extend(unescaped.into_iter().flatten().map(|decoded| decoded.text));
        forms.extend(RESPELLINGS.map(|pairs| {
            pairs.iter().fold(value.to_owned(), |text, (from, to)| text.replace(*from, to)).into()
        }));
        let lines = value.lines().map(str::trim).filter(|line| is_generated(line.as_bytes()));
        forms.extend(lines.map(Vec::from));
    }
    // In base64, only whole groups of three bytes are spelled the same wherever the value starts.
    for skipped in 0..3.min(bytes.len()) {
        let groups = &bytes[skipped..][..(bytes.len() - skipped) / 3 * 3];
        forms.extend((groups.len() >= 9).then(|| STANDARD_NO_PAD.encode(groups).into_bytes()));
    }
    forms.sort_unstable();
    forms.dedup();
    forms
}

/// Each place where `value` is a URL's password, or follows `word` or any name for a password with
/// only an operator and quotes between them.
fn after_word<'a>(
    text: &'a [u8],
    word: &'a str,
    value: &'a str,
) -> impl Iterator<Item = Range<usize>> {
    let starts = memchr::memmem::find_iter(text, value.as_bytes());
    starts.map(|start| start..start + value.len()).filter(move |range| {
        let lead = line_before(text, range.start, word.len() + 40);
        let gap = lead.iter().rev().take_while(|byte| b" \t\"'\\=:>".contains(byte)).count();
        let named = &lead[..lead.len() - gap];
        let is_whole = |byte: u8| !byte.is_ascii_alphanumeric() && byte != b'_';
        let is_its_name =
            named.ends_with(word.as_bytes()) && is_whole(before(named, named.len() - word.len()));
        let last_word = named.rsplit(|&byte| is_whole(byte)).next().unwrap_or_default();
        let is_assigned = lead[named.len()..].iter().any(|byte| b"=:".contains(byte));
        let is_a_password =
            is_assigned && matches!(names::classify(last_word), Some(NameHint::Password));
        let is_in_a_url = lead.ends_with(b":") && at(text, range.end) == b'@';
        gap > 0 && (is_its_name || is_a_password || is_in_a_url) && is_whole(at(text, range.end))
    })
}

#[cfg(test)]
mod tests {
    use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
    use serde_json::json;

    use super::*;
    use crate::{Markers, redact};

    fn masked_json(value: &str, after: Option<&str>, json: &str) -> String {
        let secret = Secret {
            name: "KEY".into(),
            value: value.into(),
            kind: Kind::Token,
            after: after.map(Into::into),
        };
        let findings = Needles::new(vec![secret], false).find_in_json(json.as_bytes());
        String::from_utf8(redact(json.as_bytes(), &findings, Markers::Labelled)).unwrap()
    }

    fn masked(value: &str, after: Option<&str>, text: &str) -> String {
        let json = masked_json(value, after, &json!(text).to_string());
        let text: String = serde_json::from_str(&json).unwrap();
        text.replace("***REDACTED:KEY***", "§")
    }

    #[test]
    fn any_value_is_found_in_each_of_its_escaped_forms() {
        let (mut random, odd) =
            (fastrand::Rng::with_seed(1), Vec::from_iter("\"\\/ %&+'<é€🔑n".chars()));
        for _ in 0..500 {
            let mut pick = |index| {
                if index % 3 == 1 {
                    random.choice(&odd).copied().unwrap()
                } else {
                    random.alphanumeric()
                }
            };
            let value: String = (0..13).map(&mut pick).collect();
            let in_json =
                |text: &str| json!(text).to_string()[1..].strip_suffix('"').unwrap().to_owned();
            let in_ascii = |c: char| match c.is_ascii() {
                true => in_json(&c.to_string()),
                false => c
                    .encode_utf16(&mut [0; 2])
                    .iter()
                    .map(|unit| format!("\\u{unit:04x}"))
                    .collect(),
            };
            let in_url = utf8_percent_encode(&value, NON_ALPHANUMERIC).to_string();
            for form in [
                value.clone(),
                in_json(&value),
                in_json(&in_json(&value)),
                in_json(&value).replace('/', "\\/"),
                value.chars().map(in_ascii).collect(),
                in_url.replace("%20", "+"),
                in_url.replace("%2F", "/"),
                in_url,
            ] {
                assert_eq!(
                    masked(&value, None, &format!("a\n{form}\n50% \\")),
                    "a\n§\n50% \\",
                    "{value} as {form}"
                );
            }
        }
    }

    #[test]
    fn json_stays_valid_wherever_a_value_lies_in_it() {
        for (value, after, json, expected) in [
            ("4831", Some("PIN"), r#"{"PIN":4831,"n":4831}"#, r#"{"PIN":"§","n":4831}"#),
            ("4831920475610382", None, "[-14831920475610382.5e1,2]", r#"["§",2]"#),
            (r#"["a7Xk2","b9Lm4"]"#, None, r#"{"a":["a7Xk2","b9Lm4"]}"#, r#"{"a":["§","§"]}"#),
            (r#"q7Xk29vL"}"#, None, r#"{"a":"\n q7Xk29vL"}"#, r#"{"a":"\n §"}"#),
            ("q7Xk29vL", None, "[INFO] q7Xk29vL", "[INFO] §"),
        ] {
            let masked = masked_json(value, after, json);
            assert_eq!(masked.replace("***REDACTED:KEY***", "§"), expected);
        }
    }

    #[test]
    fn a_value_is_found_as_python_compose_and_html_spell_it() {
        for form in [r"a$b&c\'d\xc3\xa9-7", "a$$b&c'dé-7", "a$b&amp;c'dé-7", r#"a$b&c'"'"'dé-7"#]
        {
            assert_eq!(masked("a$b&c'dé-7", None, form), "§", "{form}");
        }
    }

    #[test]
    fn a_long_part_of_a_generated_value_counts_and_its_start_does_not() {
        let value = concat!("key_", "q7Xk29vLm4TzB8wn3RcY5hGd");
        assert_eq!(masked(value, None, &format!("{}…", &value[..20])), "§…");
        assert_eq!(masked(value, None, &format!("…{}", &value[11..])), "…§");
        assert_eq!(masked(value, None, &value[..12]), &value[..12]);
        let phrase = "internationalization is hard";
        assert_eq!(masked(phrase, None, "internationalization is"), "internationalization is");
    }

    #[test]
    fn a_certificate_is_no_part_of_a_key() {
        let value = concat!("MIIEvQIBADANBgkqhkiG9w0BAQEFAASC", "q7Xk29vLm4TzB8wn3RcY5hGd");
        let secret =
            Secret { name: "KEY".into(), value: value.into(), kind: Kind::PrivateKey, after: None };
        let needles = Needles::new(vec![secret], false);
        assert!(needles.find(b"MIIE2DCCA8CgAwIBAgIBADANBgkqhkiG9w0BAQUFADCB").is_empty());
        assert_eq!(needles.find(value.as_bytes()).len(), 1);
    }

    #[test]
    fn base64_of_a_value_is_found_wherever_the_value_starts() {
        let value = concat!("q7Xk29vL", "m4TzB8wn3R");
        for user in ["a:", "ab:", "abc:"] {
            let left = masked(value, None, &STANDARD_NO_PAD.encode(format!("{user}{value}")));
            assert!(left.replace('§', "").len() <= 11, "{left}");
        }
    }

    #[test]
    fn an_ordinary_word_counts_only_after_its_name() {
        let text =
            "PW=tiger {'PW': 'tiger'} a tiger, PW=tigers CAT=tiger password: tiger db://a:tiger@b";
        assert_eq!(
            masked("tiger", Some("PW"), text),
            "PW=§ {'PW': '§'} a tiger, PW=tigers CAT=tiger password: § db://a:§@b"
        );
    }
}
