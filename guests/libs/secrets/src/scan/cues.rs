//! The fast prefilter: finds the keywords that may be near a secret, and skips all other text.

use super::trigrams::Trigrams;

/// Every secret-like name, and every program that takes a password, holds one of these keywords.
#[rustfmt::skip]
const CUES: &[&str] = &[
    "key", "token", "secret", "pass", "pwd", "_pw", "tpw", "dpw", "psk", "auth", "cred", "bearer",
    "cookie", "salt", "pepper", "jwt", "hmac", "_pat", "phrase", "mnemonic", "sig", "sess", "code=",
    "private-lines", "mysql", "maria", "7z ", "unrar", "login", "mongo", "sql", "cql", "cypher",
    "bcp", "zip", "mosq", "ipmi", "redis", "valkey", "ldap", "curl", "smb", "identified",
    "securestring", "openssl", "sudo -",
    "connect", "pdo(", "-api", "sid=", "kty", ":5432:", ":6432:", ":*:",
    "_api", "pswd", "pw:", "pw=", "otp_", "mfa_", "bundle_", "unseal",
];

static STARTS: Trigrams = {
    let (mut starts, mut index) = (Trigrams::EMPTY, 0);
    while index < CUES.len() {
        starts.add(CUES[index], index);
        index += 1;
    }
    starts
};

pub fn next_cue(text: &[u8], mut position: usize) -> Option<usize> {
    loop {
        position = STARTS.find(text, position)?;
        let rest = &text[position..];
        let starts_it = |cue: &str| {
            rest.get(..cue.len()).is_some_and(|start| start.eq_ignore_ascii_case(cue.as_bytes()))
        };
        if STARTS.rows_at(rest).any(|row| starts_it(CUES[row])) {
            return Some(position);
        }
        position += 1;
    }
}
