//! Judges from a variable's name, or a part of it, whether the value is secret.

use crate::is_one_of;

#[rustfmt::skip]
const SECRET_ENDINGS: &[&str] = &[
    "SECRET", "TOKEN", "PASSWORD", "PASSWD", "PASSPHRASE", "APIKEY", "_KEY", "_PASS", "_PWD",
    "_PAT", "_AUTH", "_DSN", "_CREDENTIAL", "_CREDS", "_COOKIE", "_JWT", "_KEY_BASE",
    "CONNECTION_STRING", "WEBHOOK_URL",
];
/// With one of these words in its name, a `_KEY` variable is not secret.
const PUBLIC_WORDS: &[&str] =
    &["PUBLIC", "PUB", "PUBLISHABLE", "CACHE", "SORT", "PRIMARY", "PARTITION", "ISSUE", "PROJECT"];
/// The URL of one of these services usually contains a password.
#[rustfmt::skip]
const DATABASES: &[&str] = &[
    "DATABASE", "DB", "POSTGRES", "POSTGRESQL", "PG", "MYSQL", "MONGO", "MONGODB", "REDIS", "AMQP", "RABBITMQ",
];
/// A search for one of these is likely to find a secret.
#[rustfmt::skip]
const SERVICES: &[&str] = &[
    "API", "AWS", "AZURE", "ARM", "GCP", "GOOGLE", "GEMINI", "GITHUB", "GH", "GITLAB", "NPM", "OPENAI",
    "OPENROUTER", "ANTHROPIC", "STRIPE", "SLACK", "TWILIO", "SENDGRID", "SUPABASE", "SMTP", "JWT", "VAULT", "HF",
    "SENTRY", "CLOUDFLARE", "VERCEL", "DATADOG", "DISCORD", "TELEGRAM", "SK",
];
const SECRET_PARTS: &[&str] = &[
    "KEY", "TOKEN", "SECRET", "PASS", "_PWD", "CRED", "AUTH", "PRIVATE", "DSN", "SALT", "COOKIE",
    "WEBHOOK",
];
/// A name that ends in one of these holds a plain setting.
#[rustfmt::skip]
const PLAIN_ENDINGS: &[&str] = &[
    "PORT", "HOST", "HOSTNAME", "ENV", "ENVIRONMENT", "DEBUG", "MODE", "LEVEL", "REGION", "PROFILE", "NAME",
    "VERSION", "ENABLED", "DISABLED", "TIMEOUT", "MODEL", "PATH", "DIR", "FILE", "HOME", "SOCK", "LANG", "LOCALE",
    "TZ", "TIMEZONE", "BUCKET", "DOMAIN", "DRIVER", "PROVIDER", "ARN", "TOKENS", "TTL", "LIMIT", "SIZE", "USER",
];

pub fn is_dotenv(file_name: &str) -> bool {
    let name = file_name.to_lowercase();
    let is_a_pattern = ["example", "sample", "template"].iter().any(|word| name.contains(word));
    !is_a_pattern
        && (name.starts_with(".env") || name.ends_with(".env") || name.starts_with(".dev.vars"))
}

pub fn is_secret_variable(name: &str) -> bool {
    let words: Vec<&str> = name.split('_').collect();
    let has = |list: &[&str]| words.iter().any(|word| is_one_of(word, list));
    let is_address = name.ends_with("_URL") || name.ends_with("_URI");
    let ends_as_secret = SECRET_ENDINGS.iter().any(|ending| name.ends_with(ending));
    (ends_as_secret && !(name.ends_with("_KEY") && has(PUBLIC_WORDS)))
        || (is_address && has(DATABASES))
}

/// Whether the variables that a search pattern finds are likely to be secret. This guess is for an
/// environment that cannot be looked at, such as another machine's.
pub fn hints_at_a_secret(pattern: &str) -> bool {
    let is_whole_name =
        pattern.trim_end_matches([')', '\\']).ends_with('=') && !pattern.contains(['.', '[']);
    search_terms(pattern).any(|term| {
        let has_word = |list| term.split('_').any(|word| is_one_of(word, list));
        let is_telling = SECRET_PARTS.iter().any(|part| term.contains(part))
            || has_word(DATABASES)
            || (!is_whole_name && has_word(SERVICES));
        is_telling && !term.rsplit('_').next().is_some_and(|last| is_one_of(last, PLAIN_ENDINGS))
    })
}

/// Each alternative of a search pattern, in upper case and without regex syntax.
pub fn search_terms(pattern: &str) -> impl Iterator<Item = String> {
    pattern.split('|').map(|alternative| {
        // Text in brackets is a character class, not part of a name.
        let outside =
            alternative.split('[').map(|part| part.split_once(']').map_or(part, |(_, rest)| rest));
        let text = outside.collect::<String>().replace("\\w", "").replace("\\S", "").to_uppercase();
        text.replace(|c: char| !c.is_ascii_alphanumeric(), "_").trim_matches('_').into()
    })
}
