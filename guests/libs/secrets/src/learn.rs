//! Tells the secrets in a file or a variable from its plain settings.

use std::rc::Rc;

use crate::file_names::FileClass;
use crate::scan::bytes::{contains, is_quote, line_before};
use crate::scan::names::{self, NameHint};
use crate::scan::shape::{
    has_digit, has_random_case, has_word, is_generated, is_hex, is_placeholder, is_reference,
    is_uuid, words,
};
use crate::scan::values::{KEYWORDS, is_typical_password};
use crate::scan::vocabulary::{Vocabulary, any_of};
use crate::scan::{Finding, Kind, Scanner};
use crate::settings::{Setting, Settings};
use crate::terraform;

/// No shorter value is worth hiding, and one would be found everywhere.
const SHORTEST: usize = 4;

/// Default passwords, which every tutorial prints.
static COMMON: &Vocabulary = any_of!(
    "password passwd pass secret admin root guest user test testing demo dev development local \
    localhost postgres postgresql mysql mariadb mongo mongodb redis rabbitmq minio minioadmin \
    elastic elasticsearch opensearch clickhouse keycloak grafana airflow kafka oracle neo app docker \
    sail homestead mysecretpassword supersecret foobar"
);
/// With the words above, these make up a value that is meant for development, as `my-dev-key` is.
static FILLERS: &Vocabulary = any_of!("my key token jwt api db only for not a super insecure");
/// A setting whose name ends in one of these is no secret, however random its value looks.
static PLAIN_ENDINGS: &Vocabulary = any_of!(
    "id ids name names type kind path file dir hash digest checksum fingerprint sha md commit rev \
    revision ref version uuid guid arn model host hostname port region zone bucket domain user \
    username email mail env environment mode level timeout size limit ttl tag image branch project \
    database db adapter encoding pool scope scopes issuer audience address enabled locale"
);
/// How the ids of Stripe, OpenAI and AWS start.
static ID_PREFIXES: &Vocabulary =
    any_of!("pk price prod plan acct cus org proj asst vs vpc subnet sg ami i vol snap");
static PUBLIC: &Vocabulary = any_of!("public publishable pub");
/// A setting whose name ends in one of these is a secret, whatever else its name says.
static SECRET_ENDINGS: &Vocabulary = any_of!("secret password passphrase passcode pin");

#[derive(Clone, Debug)]
pub struct Secret {
    /// The name of the setting or the variable.
    pub name: Rc<str>,
    pub value: String,
    pub kind: Kind,
    /// Set for a value that could also be an ordinary word. Such a value counts only after this
    /// word, which stands before it in its file.
    pub after: Option<String>,
}

/// What a file holds.
#[derive(Default)]
pub struct Content {
    pub secrets: Vec<Secret>,
    /// The variables that the file sets to a program's output, which cannot be learned here.
    pub computed: Vec<String>,
    pub has_settings: bool,
    /// Every line was understood, so that the file holds no secret but those that were found.
    pub is_understood: bool,
}

impl Content {
    pub(crate) fn of(text: &str, class: FileClass, scanner: &Scanner) -> Self {
        let mut content = Self::default();
        let settings =
            matches!(class, FileClass::Dotenv | FileClass::Secrets).then(|| Settings::parse(text));
        let all = settings.as_ref().map_or(&[][..], |settings| &settings.all);
        all.iter().for_each(|setting| content.add_setting(setting));
        scanner.find(text).iter().for_each(|find| content.add_finding(text, find));
        if class == FileClass::Opaque {
            for (name, value) in terraform::sensitive_values(text, looks_secret) {
                content.add(&name, &value, Kind::Password, &name);
            }
        }

        // A password that is also the database's name is all over the project.
        let plain = Vec::from_iter(all.iter().filter(|it| is_plain(&it.name)).map(|it| &it.value));
        content
            .secrets
            .retain(|it| is_generated(it.value.as_bytes()) || !plain.contains(&&it.value));
        let is_accounted_for = |Setting { name, value, is_comment }: &Setting| {
            *is_comment
                || value.len() < SHORTEST
                || is_plain(name)
                || is_common(value)
                || content.secrets.iter().any(|secret| value.contains(&secret.value))
        };
        content.is_understood = settings.as_ref().is_some_and(|settings| !settings.has_stray_text)
            && (class == FileClass::Dotenv || all.iter().all(is_accounted_for));
        content.has_settings = all.iter().any(|setting| !setting.is_comment);
        content.secrets.retain(|secret| scanner.permits(secret.kind, &secret.value));
        content.computed.extend(computed_in(text));
        content
    }

    /// Forgets the made-up values that a dotenv file has kept from the sample it was copied from.
    pub(crate) fn forget_defaults(&mut self, sample: impl FnOnce() -> String) {
        let is_made_up = |secret: &Secret| !is_generated(secret.value.as_bytes());
        if self.secrets.iter().any(is_made_up) {
            let sample = Settings::parse(&sample()).all;
            let is_default = |secret: &Secret| {
                sample.iter().any(|it| *it.name == *secret.name && it.value.contains(&secret.value))
            };
            self.secrets.retain(|secret| !(is_made_up(secret) && is_default(secret)));
        }
    }

    /// Takes a file's one line for a secret, unless the file's name or the line is plain.
    pub(crate) fn add_whole_file(&mut self, name: &str, text: &str, scanner: &Scanner) {
        let value = text.trim();
        if !value.contains(char::is_whitespace)
            && is_strong(value)
            && !names_a_file(value)
            && !is_plain(name.trim_end_matches(".txt"))
            && scanner.permits(Kind::Token, value)
        {
            self.add(&name.replace(|c| !is_in_a_name(c), "_"), value, Kind::Token, "");
        }
    }

    /// Many variables hold ids that look generated, so looks alone make no secret here.
    pub(crate) fn of_environment(variables: Vec<(String, String)>, scanner: &Scanner) -> Self {
        let mut content = Self::default();
        // To the scanner, `PWD` is short for a password.
        for (name, value) in
            variables.into_iter().filter(|(name, _)| name != "PWD" && name != "OLDPWD")
        {
            let line = format!("{name}={value}");
            let findings = scanner.find(&line);
            if findings.iter().any(|find| find.range.start == name.len() + 1) {
                let setting = Setting { name: name.clone(), value, is_comment: false };
                content.add_setting(&setting);
            }
            let first = content.secrets.len();
            findings.iter().for_each(|find| content.add_finding(&line, find));
            content.secrets[first..]
                .iter_mut()
                .for_each(|secret| secret.name = name.as_str().into());
        }
        content.secrets.retain(|secret| scanner.permits(secret.kind, &secret.value));
        content
    }

    fn add_setting(&mut self, Setting { name, value, is_comment }: &Setting) {
        let bytes = value.as_bytes();
        let is_a_variable = value.starts_with("${")
            || value.starts_with("$(")
            || !value.contains(char::is_lowercase);
        let points_elsewhere =
            value.starts_with(['/', '.', '~']) || (value.starts_with('$') && is_a_variable);
        if value.len() < SHORTEST
            || (points_elsewhere && is_reference(bytes))
            || value.contains("PRIVATE KEY")
            || names_a_file(value)
        {
            return;
        }
        let hint = names::classify(name.as_bytes())
            .or_else(|| ends_as_a_secret(name).then_some(NameHint::Password));
        let kind = hint.map_or(Kind::Token, NameHint::kind);
        match hint {
            _ if *is_comment && value.contains(' ') => {}
            // The scanner finds a URL's login. A key can also be a step of its path.
            _ if value.contains("://") => {
                let steps = value.split(['/', '?', '&', '=', '@']).skip(3);
                let keys = steps.filter(|step| step.len() >= 20 && !step.contains(['.', ':']));
                for key in keys.filter(|step| !is_plain(name) && looks_secret(step)) {
                    self.add(name, key, kind, name);
                }
            }
            Some(NameHint::Password | NameHint::Credential(_)) => self.add(name, value, kind, name),
            _ if is_plain(name) => {}
            _ if looks_secret(value) || (hint.is_some() && is_generated(bytes)) => {
                self.add(name, value, kind, name)
            }
            _ => {}
        }
        if !value.contains("://") && !is_plain(name) {
            let is_secret = |part: &&str| {
                (looks_secret(part) && !is_hex(part.as_bytes()))
                    || (hint.is_some() && is_strong(part) && !part.contains(' '))
            };
            parts_of(value).filter(is_secret).for_each(|part| self.add(name, part, kind, name));
        }
    }

    fn add_finding(&mut self, text: &str, find: &Finding) {
        let Some(value) = text.get(find.range.clone()) else { return };
        let lead = String::from_utf8_lossy(line_before(text.as_bytes(), find.range.start, 200));
        let name = name_in(&lead).map_or_else(|| find.label(), Into::into);
        let after = lead.rsplit(|c| !is_in_a_name(c)).find(|word| !word.is_empty());
        match find.kind {
            Kind::Email => {}
            // The header of a key is the same in every key.
            Kind::PrivateKey => {
                let lines = value.split("\\n").flat_map(str::split_whitespace);
                lines
                    .filter(|line| line.len() >= 32)
                    .for_each(|line| self.add(&name, line, find.kind, ""));
            }
            kind => self.add(&name, value, kind, after.unwrap_or_default()),
        }
    }

    fn add(&mut self, name: &str, value: &str, kind: Kind, after: &str) {
        let is_new = !self.secrets.iter().rev().take(64).any(|secret| secret.value == value);
        if value.len() >= SHORTEST && is_new && !is_common(value) {
            let after = (!is_distinctive(value)).then(|| after.to_owned());
            self.secrets.push(Secret { name: name.into(), value: value.into(), kind, after });
        }
    }
}

fn is_plain(name: &str) -> bool {
    (has_word(name.as_bytes(), PUBLIC) && !ends_as_a_secret(name))
        || words(name.as_bytes()).last().is_some_and(|last| PLAIN_ENDINGS.has(last))
}

fn ends_as_a_secret(name: &str) -> bool {
    words(name.as_bytes()).last().is_some_and(|last| SECRET_ENDINGS.has(last))
}

/// A relative path such as `keys/private.pem`.
fn names_a_file(value: &str) -> bool {
    let extension = value.rsplit_once('.').map_or("", |(_, extension)| extension);
    ["pem", "key", "json", "p12", "p8", "txt"].contains(&extension) && !value.contains([':', ' '])
}

/// What a program may print apart: a list's items, or the password of `user:password` and of
/// `user/password@host`.
fn parts_of(value: &str) -> impl Iterator<Item = &str> {
    let items = value.split(',').map(|item| item.trim_matches([' ', '[', ']', '"', '\'']));
    let passwords = items.clone().filter_map(|item| {
        let login = item.rsplit_once('@').map(|(login, _)| login);
        let (user, password) =
            login.and_then(|it| it.split_once([':', '/'])).or(item.split_once(':'))?;
        user.chars().all(is_in_a_name).then_some(password)
    });
    items.filter(|item| item.len() < value.len()).chain(passwords)
}

/// Whether a value is a key or a password by its looks alone.
fn looks_secret(value: &str) -> bool {
    let bytes = value.as_bytes();
    let has_prefix_of_an_id =
        value.split_once(['_', '-']).is_some_and(|(start, _)| ID_PREFIXES.has(start.as_bytes()));
    // `owner/action@COMMIT`, `image@sha256:DIGEST`, or a wallet's address.
    let is_pinned = value.rsplit(['@', ':']).next().is_some_and(|last| {
        last.len() < value.len() && last.len() >= 40 && is_hex(last.as_bytes())
    });
    let is_id = has_prefix_of_an_id
        || is_uuid(bytes)
        || is_pinned
        || (value.starts_with("0x") && value.len() == 42);
    let is_a_password =
        value.len() >= 8 && is_typical_password(bytes) && !value.contains(['/', '.', '-']);
    !is_id && !value.contains(' ') && ((value.len() >= 16 && is_generated(bytes)) || is_a_password)
}

fn is_in_a_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || "_-.".contains(c)
}

/// The name of the setting whose value starts within `lead`, or right after it.
fn name_in(lead: &str) -> Option<&str> {
    // A URL's login belongs to the setting that holds the URL.
    let lead =
        lead.rsplit_once("://").map_or(lead, |(start, _)| start.trim_end_matches(is_in_a_name));
    let named = lead[..lead.rfind(['=', ':'])?]
        .trim_end_matches(|c: char| c.is_ascii() && (c == ' ' || is_quote(c as u8)));
    let name = named.rsplit(|c| !is_in_a_name(c)).next()?;
    // A name that looks generated could be part of a secret, and a marker shows the name.
    (name.len() > 3 && name.len() <= 64 && !is_generated(name.as_bytes())).then_some(name)
}

fn computed_in(text: &str) -> impl Iterator<Item = String> {
    let starts = ["=$(", "=\"$(", "=`"].into_iter().flat_map(|sign| text.match_indices(sign));
    let names = starts.filter_map(|(end, _)| text[..end].rsplit(|c| !is_in_a_name(c)).next());
    names.filter(|name| names::classify(name.as_bytes()).is_some()).map(Into::into)
}

fn is_common(value: &str) -> bool {
    let bytes = value.as_bytes();
    let stem = value.trim_end_matches('!').trim_end_matches(|c: char| c.is_ascii_digit());
    let is_counting = "1234567890".starts_with(value[stem.len()..].trim_end_matches('!'));
    let is_filler = |word: &str| [COMMON, FILLERS].iter().any(|list| list.has(word.as_bytes()));
    KEYWORDS.has(bytes)
        || (stem.contains(['-', '_']) && stem.split(['-', '_']).all(is_filler) && is_counting)
        || ((stem.is_empty() || COMMON.has(stem.as_bytes())) && is_counting)
        || (is_placeholder(bytes) && !is_generated(bytes))
        || contains(bytes, "***REDACTED")
}

/// Whether a value is unlikely to turn up in other text by chance.
fn is_distinctive(value: &str) -> bool {
    (value.len() >= 16 && !is_common(value)) || is_strong(value)
}

/// Whether a value is more than words, as a password is and `auth/RESET_PASSWORD` is not.
pub fn is_strong(value: &str) -> bool {
    let bytes = value.as_bytes();
    let has_letter = value.contains(char::is_alphabetic);
    let has_symbol = value.contains(|c: char| !c.is_alphanumeric() && !"_-./: ".contains(c));
    let is_mixed = has_letter && (has_digit(bytes) || has_symbol || has_random_case(bytes));
    value.len() >= 8 && is_mixed && !is_common(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    const KEY: &str = concat!("q7Xk29vL", "m4TzB8wn3R");

    /// Each secret as `name=value`, with a `~` in front if it counts only beside its name.
    fn learned(text: &str, class: FileClass) -> Vec<String> {
        let content = Content::of(&text.replace('§', KEY), class, &Scanner::default());
        let in_words = |it: Secret| {
            format!(
                "{}{}={}",
                if it.after.is_some() { "~" } else { "" },
                it.name,
                it.value.replace(KEY, "§")
            )
        };
        content.secrets.into_iter().map(in_words).collect()
    }

    #[test]
    fn a_dotenv_value_is_secret_by_its_name_or_its_looks() {
        for (line, expected) in [
            ("SESSION_SECRET=§", "SESSION_SECRET=§"),
            ("WEATHER=§", "WEATHER=§"),
            ("# OLD_TOKEN=§", "OLD_TOKEN=§"),
            ("DB_PASSWORD='a b&c;d=e 9'", "DB_PASSWORD=a b&c;d=e 9"),
            ("DB_PASSWORD=hunter2", "~DB_PASSWORD=hunter2"),
            ("DATABASE_URL=postgres://app:§@db/app", "DATABASE_URL=§"),
            ("RPC_URL=https://rpc.example.test/v3/§x1y2", "RPC_URL=§x1y2"),
            ("PUBLIC_API_SECRET=§", "PUBLIC_API_SECRET=§"),
            ("CARD_PIN=4831", "~CARD_PIN=4831"),
        ] {
            assert_eq!(learned(line, FileClass::Dotenv)[0], expected);
        }
    }

    #[test]
    fn a_part_that_a_program_prints_apart_is_a_secret_too() {
        for line in ["A=§,x§", "A=[\"x§\", \"§\"]", "A=admin:§", "A=scott/§@db"] {
            assert!(learned(line, FileClass::Dotenv).contains(&"A=§".into()), "{line}");
        }
    }

    #[test]
    fn a_file_of_one_line_is_a_secret_by_its_name() {
        let learned = |name, text: &str| {
            let mut content = Content::default();
            content.add_whole_file(name, &text.replace('§', KEY), &Scanner::default());
            Vec::from_iter(content.secrets.iter().map(|it| format!("{}={}", it.name, it.value)))
        };
        assert_eq!(learned("master.key", "§\r\n"), [format!("master.key={KEY}")]);
        for (name, text) in [("db_user.txt", "§"), ("key.txt", "see §"), (".pass", "postgres")] {
            assert_eq!(learned(name, text), [""; 0], "{name}");
        }
    }

    #[test]
    fn plain_settings_and_common_values_are_no_secrets() {
        let text = "PORT=3000\nDB_PASSWORD=postgres\nADMIN_PASSWORD=admin123\nUSE_TOKEN=true\n\
            API_KEY=your-key-here\nTOKEN=${OTHER}\nKEY_FILE=./certs/a.pem\nCLIENT_ID=§\nGIT_SHA=§\n\
            NEXT_PUBLIC_MAPS=§\nPRO=price_§\nDB=shop_development_1\nPGPASSWORD=shop_development_1\nLLM=claude-3-5-sonnet-20241022\nOWNER=jo@corp.io\n\
            SECRET_KEY=dev-secret-key\nJWT_KEY=keys/private2.pem\nIMAGE=redis:7.2.4-alpine\n\
            DATABASE_URL=postgres://postgres:postgres@db/app\n# Token: ask the team for one";
        assert_eq!(learned(text, FileClass::Dotenv), [""; 0]);
    }

    #[test]
    fn a_variable_is_secret_by_its_name_or_its_form() {
        let variables = [
            ("PWD", "/w/§"),
            ("TOKEN_DIR", "/tmp/§"),
            ("TERM_SESSION", "§"),
            ("CACHE", "redis://:§@db"),
        ];
        let variables = variables.map(|(name, value)| (name.into(), value.replace('§', KEY)));
        let content = Content::of_environment(variables.into(), &Scanner::default());
        let learned = Vec::from_iter(content.secrets.iter().map(|it| (&*it.name, &*it.value)));
        assert_eq!(learned, [("CACHE", KEY)]);
    }

    #[test]
    fn any_value_in_a_file_of_secrets_could_be_one() {
        let is_understood =
            |text: &str, class| Content::of(text, class, &Scanner::default()).is_understood;
        assert!(is_understood("host: db.internal\npassword: tiger\n", FileClass::Secrets));
        assert!(!is_understood("smtp: marmalade\n", FileClass::Secrets));
        assert!(is_understood("THEME=marmalade\n", FileClass::Dotenv));
        assert_eq!(learned("smtp: marmalade\nmaps: §\n", FileClass::Secrets), ["maps=§"]);
        assert_eq!(learned("maps: §\npassword: x§\n", FileClass::Config), ["password=x§"]);
    }

    #[test]
    fn a_default_from_the_sample_is_no_secret_unless_it_is_generated() {
        let text = format!("JWT_SECRET=local-signing-secret-1\nAPI_KEY={KEY}\n");
        let mut content = Content::of(&text, FileClass::Dotenv, &Scanner::default());
        assert_eq!(content.secrets.len(), 2);
        content.forget_defaults(|| text.clone());
        assert_eq!(Vec::from_iter(content.secrets.iter().map(|it| &*it.name)), ["API_KEY"]);
    }
}
