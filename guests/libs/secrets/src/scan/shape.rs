//! Classifies a value by its appearance: random, made of words, a placeholder or a reference.

use std::ops::Range;

use super::bytes::{Class, at, contains, skip, starts_with_any};
use super::vocabulary::{Vocabulary, any_of};

/// A longer value is judged by its start.
const SAMPLE: usize = 128;

/// The runs of letters in a name, also split where `camelCase` or `HTTPServer` changes case.
pub fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut position = 0;
    std::iter::from_fn(move || {
        let start = skip(text, position, |byte| !byte.is_ascii_alphabetic());
        let capitals_end = skip(text, start, |byte| byte.is_ascii_uppercase());
        position = match at(text, capitals_end).is_ascii_lowercase() {
            true if capitals_end > start + 1 => capitals_end - 1,
            _ => skip(text, capitals_end, |byte| byte.is_ascii_lowercase()),
        };
        (position > start).then(|| &text[start..position])
    })
}

pub fn has_word(text: &[u8], list: &Vocabulary) -> bool {
    words(text).any(|word| list.has(word))
}

pub fn has_digit(text: &[u8]) -> bool {
    text.iter().any(u8::is_ascii_digit)
}

fn is_pronounceable(word: &[u8]) -> bool {
    let is_vowel = |byte: &u8| b"aeiouy".contains(&byte.to_ascii_lowercase());
    let vowels = word.iter().filter(|byte| is_vowel(byte)).count();
    (word.len() >= 3
        && vowels * 5 >= word.len()
        && word.split(is_vowel).all(|consonants| consonants.len() < 5))
        || any_of!("id db to of in is on by or as at no my js ts ui io src str css html http https xml sql ssh ssl tls jwt std cfg ctx pkg").has(word,
        )
}

/// The percentage of a text's letters and digits that are in words. About 30 for random text.
fn wordiness(text: &[u8]) -> usize {
    let in_words: usize = words(text).filter(|word| is_pronounceable(word)).map(<[u8]>::len).sum();
    100 * in_words / text.iter().filter(|byte| byte.is_ascii_alphanumeric()).count().max(1)
}

fn is_less_wordy_than(percent: usize, value: &[u8]) -> bool {
    let sample = &value[..value.len().min(SAMPLE)];
    let mixes = |pair: &&[u8]| {
        pair.iter().any(u8::is_ascii_digit) && pair.iter().any(u8::is_ascii_alphabetic)
    };
    sample.iter().any(u8::is_ascii_alphabetic)
        && (sample.windows(2).filter(mixes).nth(4).is_some() || wordiness(sample) < percent)
}

/// Whether a value looks generated. This strict test is for values with no other evidence.
pub fn is_random(value: &[u8]) -> bool {
    is_less_wordy_than(68, value)
}

/// Whether a machine surely made a value: it is long, and is no name with a number after it.
pub fn is_generated(value: &[u8]) -> bool {
    let sample = &value[..value.len().min(SAMPLE)];
    let mixes = |pair: &&[u8]| {
        pair.iter().any(u8::is_ascii_digit) && pair.iter().any(u8::is_ascii_alphabetic)
    };
    let mut runs = sample.split(|byte| !byte.is_ascii_alphanumeric() && !b"+/".contains(byte));
    is_drawn_with_symbols(sample)
        || runs.any(|run| {
            run.len() >= 12 && (run.windows(2).filter(mixes).count() >= 3 || is_scrambled_run(run))
        })
}

/// Whether the case of the letters changes more often than in any name.
fn is_scrambled_run(run: &[u8]) -> bool {
    let short = words(run).filter(|word| word.len() <= 3).count();
    has_random_case(run) && short >= 2 || (words(run).count() * 4 >= run.len() && short >= 4)
}

/// Whether a value could be generated. This looser test is for values with a known prefix or name.
pub fn could_be_random(value: &[u8]) -> bool {
    is_less_wordy_than(if value.contains(&b'_') || value.contains(&b'-') { 80 } else { 92 }, value)
}

/// Whether capitals are scattered through a value, unlike in any identifier. This matters because
/// one in twelve random passwords of 14 letters and digits has no digit.
pub fn has_random_case(value: &[u8]) -> bool {
    let sample = &value[..value.len().min(SAMPLE)];
    let is_a_quarter =
        |test: fn(&u8) -> bool| 4 * sample.iter().filter(|byte| test(byte)).count() >= sample.len();
    sample.len() >= 12
        && is_a_quarter(u8::is_ascii_uppercase)
        && is_a_quarter(u8::is_ascii_lowercase)
        && !sample.iter().any(|byte| b"_-.:/ ".contains(byte))
        && words(sample).filter(|word| !is_pronounceable(word)).count()
            >= if has_digit(sample) { 1 } else { 2 }
}

/// Whether a value was drawn from letters, digits and symbols alike. By chance, such a value can
/// hold the brackets of code or the sigils of a template.
pub fn is_drawn_with_symbols(value: &[u8]) -> bool {
    let sample = &value[..value.len().min(64)];
    let class =
        |byte: &u8| (byte.is_ascii_lowercase(), byte.is_ascii_uppercase(), byte.is_ascii_digit());
    let changes = || sample.windows(2).filter(|pair| class(&pair[0]) != class(&pair[1])).count();
    let letters = || sample.iter().filter(|byte| byte.is_ascii_alphanumeric());
    let distinct = || letters().fold(0_u128, |seen, byte| seen | 1 << byte).count_ones() as usize;
    // Code and templates have a name of some length. Chance seldom spells one.
    let has_a_name =
        || words(sample).filter(|word| is_pronounceable(word)).any(|word| word.len() >= 8);
    sample.len() >= 16
        && sample.iter().any(|byte| b"!@#$%^&*()[]{}<>?".contains(byte))
        && sample.iter().all(|byte| (b' '..=b'~').contains(byte))
        && 5 * changes() >= 2 * sample.len()
        && 2 * letters().count() >= sample.len()
        && 5 * distinct() >= 2 * sample.len().min(40)
        && sample.iter().filter(|byte| **byte == b' ').count() <= sample.len() / 16
        && (sample.len() >= 40 && wordiness(sample) < 50 || wordiness(sample) < 68 && !has_a_name())
        && !contains(sample, "REDACTED")
        && !is_format_string(sample)
}

/// Whether a value has two fields or more, as `{user}:{password}` does.
fn is_format_string(value: &[u8]) -> bool {
    let opens_a_field = |&brace: &usize| {
        let end =
            skip(value, brace + 1, |byte| byte.is_ascii_alphanumeric() || b"_.".contains(&byte));
        at(value, brace + 1).is_ascii_alphabetic() && at(value, end) == b'}'
    };
    memchr::memchr_iter(b'{', value).filter(opens_a_field).nth(1).is_some()
}

pub fn is_hex(value: &[u8]) -> bool {
    value.iter().all(u8::is_ascii_hexdigit)
}

pub fn is_uuid(value: &[u8]) -> bool {
    // Random hex digits would defeat the branch predictor, so each byte is looked up.
    static HEX: Class = Class::of("0123456789abcdefABCDEF");
    let is_group = |range: Range<usize>| value[range].iter().all(|&byte| HEX.has(byte));
    value.len() == 36
        && [8, 13, 18, 23].iter().all(|&dash| value[dash] == b'-')
        && [0..8, 9..13, 14..18, 19..23, 24..36].into_iter().all(is_group)
}

/// Whether a value is a placeholder (`xxxx`, `<your-key>`, `sk-...`) or is already redacted.
pub fn is_placeholder(value: &[u8]) -> bool {
    let value = &value[..value.len().min(SAMPLE)];
    let is_filler = |run: &[u8]| {
        run[0] == run[4] && b"xX*#_".contains(&run[0]) && run.iter().all(|byte| *byte == run[0])
    };
    let letters = || value.iter().filter(|byte| byte.is_ascii_alphanumeric());
    let is_described = || {
        has_word(
            value,
            any_of!(
                "your yours example placeholder changeme change changeit replace replaceme insert here dummy fake sample todo tbd fixme redacted hidden masked filtered removed omitted xxx"
            ),
        )
    };
    value.windows(5).any(is_filler)
        || (value.iter().any(|byte| matches!(byte, b'*' | b'.' | 0x80..))
            && ["***", "...", "…", "•"].iter().any(|sign| contains(value, sign)))
        || letters().all(|letter| Some(letter) == letters().next())
        || matches!(
            value,
            [b'<', .., b'>'] | [b'[', .., b']'] | [b'(', .., b')'] | [b'_', b'_', .., b'_', b'_']
        )
        || (is_described() && !is_random(value))
}

/// Whether a value only points to a secret: a variable, a template, a path or a URL.
pub fn is_reference(value: &[u8]) -> bool {
    #[rustfmt::skip]
    const TEMPLATES: &[&str] = &[
        "${", "$(", "{{", "#{", "%(", "%{", "<%", "{%", "((", "\\(", "ENC[", "ENC(", "arn:", "vault:",
        "ssm:", "env:", "file:", "ref+", "@Microsoft.", "$ANSIBLE_VAULT",
    ];
    #[rustfmt::skip]
    const SYSTEM_FOLDERS: &[&str] = &[
        "/home/", "/Users/", "/root/", "/tmp/", "/var/", "/private/", "/run/", "/etc/", "/usr/", "/opt/",
    ];
    const PATHS: &[&str] = &["/", "./", "../", "~/", "C:\\", "projects/", "secret/"];
    if value.iter().all(u8::is_ascii_alphanumeric) {
        return false;
    }
    let is_name = |name: &[u8]| {
        name.iter().all(|&byte| byte.is_ascii_alphanumeric() || b"_.:->@/".contains(&byte))
            && (name.len() < 12 || !is_random(name))
    };
    let has_pair = |open: &str, close: &str| contains(value, open) && contains(value, close);
    let is_in_lower_case =
        || value.iter().all(|&byte| byte.is_ascii_lowercase() || b"/._-".contains(&byte));
    let variable_end = skip(value, 1, |byte| byte.is_ascii_uppercase() || byte == b'_');
    let is_in_a_folder = value[0] == b'$' && variable_end > 3 && at(value, variable_end) == b'/';
    let is_path = is_in_a_folder
        || starts_with_any(value, SYSTEM_FOLDERS)
        || (starts_with_any(value, PATHS) && (is_in_lower_case() || !is_random(value)));
    match value {
        [b'$' | b'@' | b':' | b'!' | b'*' | b'&', name @ ..]
            if is_name(name) && (value[0] == b'$' || !has_digit(name)) =>
        {
            true
        }
        [b'%', name @ .., b'%'] | [b'{' | b'@', name @ .., b'}' | b'@'] if is_name(name) => true,
        _ => {
            is_path
                || starts_with_any(value, TEMPLATES)
                || is_format_string(value)
                || has_pair("${", "}")
                || has_pair("{{", "}}")
                || contains(value, "://")
        }
    }
}

/// A stored password hash or a digest that names its algorithm.
pub fn is_hash(value: &[u8]) -> bool {
    #[rustfmt::skip]
    const STARTS: &[&str] = &[
        "$1$", "$2a$", "$2b$", "$2y$", "$5$", "$6$", "$y$", "$apr1$", "$argon2", "$scrypt", "$pbkdf2",
        "pbkdf2_", "pbkdf2:", "scrypt:", "{SSHA}", "{SHA}", "{bcrypt}", "SCRAM-SHA-", "sha1-", "sha256",
        "sha384", "sha512", "SHA256:", "md5:",
    ];
    starts_with_any(value, STARTS)
}
