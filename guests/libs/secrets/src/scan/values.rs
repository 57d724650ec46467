//! Decides whether the value assigned to a secret-like name is really a secret.

use super::bytes::{at, contains, skip};
use super::code::{is_camel_case, is_login, is_notation, names_an_algorithm};
use super::names::NameHint;
use super::shape::{
    could_be_random, has_digit, has_random_case, has_word, is_hash, is_hex, is_placeholder,
    is_random, is_reference, is_uuid, words,
};
use super::vocabulary::{Vocabulary, any_of};

/// The syntax around a value, which shows how surely it is a literal assigned to the name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueContext {
    /// `NAME=value`, `--name=value`, `<name>value</name>`: a bare word here is not a variable.
    Plain,
    Quoted,
    /// `name: value`, alone on its line.
    Yaml,
    /// `name = value`, which may be code.
    Bare,
    /// The value is only near the name, with no assignment.
    Nearby,
}

pub static KEYWORDS: &Vocabulary = any_of!(
    "true false yes no on off none null nil undefined empty unset required optional string str text number \
    boolean bool bytes object any unknown never varchar enabled disabled default auto prompt ask stdin env include omit \
    same-origin inherit invalid missing expired incorrect failed denied unchanged generated encrypted hashed value input"
);
static SECRET_WORDS: &Vocabulary = any_of!(
    "password passwd pass pwd pw passphrase secret secrets token key apikey credential credentials creds \
    passwort kennwort wachtwoord senha passe"
);
static PROSE: &Vocabulary = any_of!(
    "the a an is are was be to of for and or not must should please enter your you this that with at in it has no"
);

pub fn is_secret(value: &[u8], holds: NameHint, setting: ValueContext) -> bool {
    let shortest = match (holds, setting) {
        (NameHint::Maybe, _) | (NameHint::Credential(_), ValueContext::Nearby) => 16,
        (NameHint::Credential(_), _) | (_, ValueContext::Nearby) => 8,
        (NameHint::Password, _) => 4,
    };
    let is_keyword = |rule: &[u8]| rule.len() >= 4 && KEYWORDS.has(rule);
    value.len() >= shortest
        && fits(value, holds, setting)
        && (matches!(setting, ValueContext::Quoted | ValueContext::Plain) || !is_code(value))
        && !value.split(|&byte| byte == b'|').any(is_keyword)
        && !is_placeholder(value)
        && !is_reference(value)
        && !is_hash(value)
        && !is_notation(value)
        && (setting != ValueContext::Nearby || !is_login(value))
}

/// Whether the value looks like a secret for this kind of name and this syntax.
fn fits(value: &[u8], holds: NameHint, setting: ValueContext) -> bool {
    let has_spaces = value.iter().any(u8::is_ascii_whitespace);
    let is_generated =
        || !has_spaces && value.len() >= 16 && is_random(value) && !is_named_thing(value);
    match (holds, setting) {
        (NameHint::Maybe, _) => {
            let is_commit = value.len() == 40 && is_hex(value);
            is_generated()
                && !is_joined_words(value)
                && !is_camel_case(value)
                && (setting == ValueContext::Plain || !is_uuid(value))
                && !is_commit
                && !is_labelled_id(value)
        }
        (NameHint::Credential(_), ValueContext::Nearby) => {
            is_generated() || (has_digit(value) && is_scrambled(value))
        }
        (NameHint::Password, ValueContext::Nearby) => {
            is_generated() || is_typical_password(value) || is_scrambled(value)
        }
        (NameHint::Credential(_), _) if has_spaces => false,
        (NameHint::Credential(_), ValueContext::Plain) => {
            !is_constant(value)
                && !is_name_of_a_secret(value)
                && !is_named_thing(value)
                && (value.len() >= 16 || value.iter().any(u8::is_ascii_alphabetic))
        }
        (NameHint::Credential(_), _) => {
            let is_long_enough = value.len() >= 16 || has_digit(value);
            is_long_enough
                && !is_named_thing(value)
                && (could_be_random(value) || is_typical_password(value))
        }
        (NameHint::Password, _) => is_chosen_password(value, setting),
    }
}

fn is_chosen_password(value: &[u8], setting: ValueContext) -> bool {
    let is_only_words = || {
        value.iter().all(|&byte| byte.is_ascii_alphabetic() || b" _-.:/".contains(&byte))
            && (value.len() < 12 || !is_random(value))
            && !is_scrambled(value)
    };
    let names_a_secret = || has_word(value, SECRET_WORDS) && !is_random(value);
    match setting {
        _ if is_constant(value) || SECRET_WORDS.has(value) => false,
        _ if value.contains(&b' ') => {
            let is_sentence =
                has_word(value, PROSE) || (is_only_words() && value[0].is_ascii_uppercase());
            !is_sentence && !names_a_secret() && value.is_ascii()
        }
        ValueContext::Plain => true,
        ValueContext::Quoted => {
            !(names_a_secret() && is_only_words()) && value.iter().any(u8::is_ascii_alphanumeric)
        }
        ValueContext::Yaml if is_only_words() => {
            value.len() >= 6
                && !names_a_secret()
                && value.iter().all(|&byte| byte.is_ascii_lowercase() || byte == b'-')
        }
        _ => {
            let is_variable = names_a_secret()
                && value.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_')
                && value.iter().filter(|byte| byte.is_ascii_digit()).count() < 2;
            value.len() >= 6
                && !is_only_words()
                && !is_variable
                && value.is_ascii()
                && !has_word(value, any_of!("string array buffer"))
        }
    }
}

/// Whether a value is what a secret store calls a secret, such as `stripe-api-key`.
fn is_name_of_a_secret(value: &[u8]) -> bool {
    let parts = || value.split(|byte| b"-_/".contains(byte));
    parts().all(|part| part.len() <= 12 && part.iter().all(u8::is_ascii_lowercase))
        && parts().count() > 1
        && parts().next_back().is_some_and(|last| SECRET_WORDS.has(last))
}

/// Whether a value is random letters, and not a variable such as `myDbPasswordURL`.
fn is_scrambled(value: &[u8]) -> bool {
    has_random_case(value) && !has_word(value, SECRET_WORDS) && !is_camel_case(value)
}

/// Whether a value looks like a human's password, such as `Summer2024` or `tr0ub4dor&3`.
pub fn is_typical_password(value: &[u8]) -> bool {
    let has = |test: fn(&u8) -> bool| value.iter().any(test);
    let has_symbol = has(|byte| b"!#%*+@$^&?".contains(byte));
    let is_capitalised = has(u8::is_ascii_uppercase)
        && (words(value).count() == 1
            || is_random(value)
            || value.ends_with(b"!")
            || value[value.len() - 2..].iter().all(u8::is_ascii_digit));
    has(u8::is_ascii_digit)
        && has(u8::is_ascii_lowercase)
        && (is_capitalised || has_symbol)
        && !has(u8::is_ascii_whitespace)
        && !is_named_thing(value)
}

/// Whether a value is the name of another variable, such as `DB_PASSWORD`.
fn is_constant(value: &[u8]) -> bool {
    value.contains(&b'_')
        && value
            .iter()
            .all(|&byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_')
        && !is_random(value)
}

/// `string.attribute`, `STANDARD_RIGHTS_READ`: short runs of letters in one case.
fn is_joined_words(value: &[u8]) -> bool {
    let parts = || value.split(|byte| b"._".contains(byte));
    let all_are =
        |test: fn(&u8) -> bool| parts().all(|part| part.len() <= 12 && part.iter().all(test));
    all_are(u8::is_ascii_lowercase) || all_are(u8::is_ascii_uppercase)
}

/// Whether a value is words joined to an id, like the cache or bucket key `linux-cargo-3f9a…`.
fn is_labelled_id(value: &[u8]) -> bool {
    let parts = || value.split(|byte| b"-/:.".contains(byte));
    let is_word = |part: &&[u8]| {
        part.len() >= 4 && part[1..].iter().all(u8::is_ascii_lowercase) && !is_random(part)
    };
    parts().next().is_some_and(|first| is_word(&first))
        && (parts().filter(is_word).count() >= 2 || parts().count() >= 4)
}

/// Whether a value is a file name, a path, a date, or an id of a well-known kind.
fn is_named_thing(value: &[u8]) -> bool {
    let extension =
        value.rsplit(|&byte| byte == b'.').next().filter(|extension| extension.len() < value.len());
    let is_date = value.len() >= 10
        && value[..4].iter().all(u8::is_ascii_digit)
        && value[4] == b'-'
        && value[7] == b'-';
    let is_path = value.contains(&b'/')
        && value
            .split(|&byte| byte == b'/')
            .filter(|step| {
                step.len() >= 3
                    && step.iter().all(|&byte| byte.is_ascii_lowercase() || byte == b'-')
            })
            .count()
            >= 2;
    let is_id = [&b"toolu_"[..], b"msg_", b"req_", b"pk_", b"ssh-"]
        .iter()
        .any(|prefix| value.starts_with(prefix));
    is_date || is_path || is_id || extension.is_some_and(|extension| any_of!("pem key json txt yaml yml env crt pub p12 js ts tsx py rs go png jpg pdf csv gz zip md html").has(extension))
}

/// Whether a value is code: `self.password`, `next_token()`, `Option<String>`, `os.environ[`.
pub fn is_code(value: &[u8]) -> bool {
    let start = skip(value, 0, |byte| b"&*!([{".contains(&byte));
    let end = skip(value, start, |byte| byte.is_ascii_alphanumeric() || b"_.:$?!-".contains(&byte));
    let name = &value[start..end];
    let is_member = contains(name, ".") || contains(name, "::");
    let is_followed = b"([<>{".contains(&at(value, end));
    let is_ordinary = || {
        name.len() < 8 && !has_digit(name)
            || !is_random(name)
            || (is_followed && name.len() < 16 && value.len() == end + 1)
    };
    let is_type = name.len() < 20 && (name.ends_with(b"Array") || name.ends_with(b"Buffer"));
    is_type
        || names_an_algorithm(value)
        || contains(value, "()")
        || !at(name, 0).is_ascii_digit()
            && (is_followed
                || (end == value.len()
                    && (is_member
                        || start > 0
                        || (name.ends_with(b"?") && words(name).count() > 1))
                    && !name.ends_with(b"!")))
            && is_ordinary()
}
