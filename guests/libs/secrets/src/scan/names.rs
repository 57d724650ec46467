//! Classifies a name by the kind of secret that its value may be.

use super::finding::Kind;
use super::shape::words;
use super::vocabulary::{Vocabulary, any_of};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NameHint {
    /// A person may have chosen the value, so it can look like anything.
    Password,
    /// The value is machine-generated.
    Credential(Kind),
    /// The name has harmless uses too, so only a clearly random value counts.
    Maybe,
}

impl NameHint {
    pub fn kind(self) -> Kind {
        match self {
            Self::Password => Kind::Password,
            Self::Credential(kind) => kind,
            Self::Maybe => Kind::Token,
        }
    }
}

/// Final words that do not change a name's meaning, as in `API_KEY_PROD`.
static QUALIFIERS: &Vocabulary = any_of!(
    "prod production dev development staging stage test live local old new current primary secondary \
    value val string str text plain plaintext raw data base b hex bytes confirm confirmation v default override"
);
/// Final words that make a name describe a secret without holding it, as in `token_type`.
pub static ABOUT: &Vocabulary = any_of!(
    "id ids name names type kind url uri endpoint path file dir hash digest checksum fingerprint thumbprint sha md \
    count length len size limit ttl expiry expires at time timeout arn ref version prefix header field label hint \
    policy regex pattern address contract mint index commit rev uuid guid etag algorithm alg method mode provider \
    alphabet charset chars characters"
);
static SECRET_KEYS: &Vocabulary = any_of!(
    "api secret private priv access account auth license licence signing sign encryption encrypt crypto \
    master client app application shared subscription session service role admin write deploy hmac jwt aes consumer \
    webhook integration server developer ingest ingestion recovery unseal root security functions activation"
);
static HARMLESS_KEYS: &Vocabulary = any_of!(
    "public pub publishable site cache foreign partition sort range idempotency row object host \
    translation routing map lookup dedup dedupe unique project issue hash lock redis query group message entity item \
    record composite shard index blob file bucket gpg pgp react restore s"
);
static HARMLESS_TOKENS: &Vocabulary = any_of!(
    "next page pagination continuation cursor cancellation cancel sync resume idempotency request eos bos \
    pad unk sep cls mask stop start end design lock change delta"
);

/// What can stand before `PASS` in a name that holds no password.
static NO_PASSWORDS: &Vocabulary = any_of!(
    "by com encom sur over under tres low high band all sub render multi one two ask get no first last"
);

pub fn classify(name: &[u8]) -> Option<NameHint> {
    let mut words: Vec<&[u8]> = words(name).collect();
    while words.len() > 1 && words.last().is_some_and(|last| QUALIFIERS.has(last)) {
        words.pop();
    }
    let (&last, earlier) = words.split_last()?;
    let previous = earlier.last().copied().unwrap_or_default();
    let is_a_stage =
        any_of!("pass").has(last) && any_of!("one two three multi single render").has(previous);
    let is_preceded_by = |list: &Vocabulary| earlier.iter().any(|word| list.has(word));

    // `SMTPPASS`. In lower case, such a word is more often `bypass` or `subpass`.
    let is_joined_pass = last.len() >= 6
        && last.ends_with(b"PASS")
        && !NO_PASSWORDS.has(&last[..last.len() - "PASS".len()]);
    let is_bundler_login = name.starts_with(b"BUNDLE_")
        && name[..name.len() - last.len().min(name.len())].ends_with(b"__")
        && any_of!("com org net io dev co app ai cloud tech internal").has(last);

    if is_preceded_by(any_of!("hashed public publishable")) || is_a_stage {
        None
    } else if any_of!("password passwd passphrase passcode pwd pswd storepass keypass requirepass sshpass dbpass rootpw bindpw masterauth psk mnemonic").has_end_of(last) || (any_of!("pass pw").has(last)
        && !earlier.is_empty()
        && !any_of!("first second third one two render multi single tests test must should").has(previous))
        || (any_of!("phrase").has(last) && any_of!("seed recovery pass secret").has(previous))
        || is_joined_pass
        || name.eq_ignore_ascii_case(b"pw")
    {
        Some(NameHint::Password)
    } else if any_of!("secret").has_end_of(last)
        || is_bundler_login
        || name.ends_with(b"sonar.login")
        || (any_of!("seed").has(last) && any_of!("otp totp hotp mfa").has(previous))
        || any_of!("credential credentials creds pass pw pat authorization bearer").has(last)
        || (last.eq_ignore_ascii_case(b"id")
            && any_of!("secret").has(previous)
            && is_preceded_by(any_of!("vault role")))
    {
        Some(NameHint::Credential(Kind::Token))
    } else if any_of!("token").has_end_of(last) {
        (!HARMLESS_TOKENS.has(previous)).then_some(NameHint::Credential(Kind::Token))
    } else if any_of!("apikey secretkey accesskey privatekey privkey authkey appkey masterkey licensekey").has_end_of(last) || (any_of!("key keys").has(last) && SECRET_KEYS.has(previous))
    {
        Some(NameHint::Credential(Kind::ApiKey))
    } else if any_of!("key").has(last) {
        // `primary_key` may be a cloud secret or a table's key. Only the secret looks random.
        (!HARMLESS_KEYS.has(previous)).then_some(NameHint::Maybe)
    } else if any_of!("auth salt pepper cookie jwt hmac secrets passwords tokens").has(last)
        || (any_of!("api").has(last) && (is_preceded_by(any_of!("x")) || name.ends_with(b"_API")))
    {
        Some(NameHint::Maybe)
    } else {
        let is_api_key = earlier
            .windows(2)
            .any(|pair| any_of!("api secret access").has(pair[0]) && any_of!("key").has(pair[1]));
        let mentions = is_api_key || is_preceded_by(any_of!("password passwd secret token apikey"));
        (mentions && !ABOUT.has(last)).then_some(NameHint::Maybe)
    }
}
