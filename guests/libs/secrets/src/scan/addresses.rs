//! Finds secrets around an `@`: a password in a URL, or an e-mail address.

use std::ops::Range;

use super::bytes::{
    Class, after_escape, at, before, contains, is_quote, line_before, skip, skip_back, within,
};
use super::finding::{Finding, Kind};
use super::shape::{has_word, is_placeholder, is_random, is_reference};
use super::vocabulary::{Vocabulary, any_of};

const LONGEST_USER_INFO: usize = 512;

static IN_MAILBOX: Class = Class::alphanumeric_and("._+-'");
static IN_DOMAIN: Class = Class::alphanumeric_and(".-");

/// Accepted besides country codes. A fixed list rules out `weights@self.bias` and `logo@2x.png`.
static TOP_LEVEL_DOMAINS: &Vocabulary = any_of!(
    "com org net edu gov mil int info biz name pro dev app xyz tech cloud online site store shop blog \
    email mail live life world work works team group agency studio design digital media news network systems solutions \
    services software tools company consulting engineering finance health legal academy education school university \
    social space club art page link zone one top global ninja rocks codes run museum travel coop aero asia berlin london \
    nyc paris tokyo swiss inc ltd llc bank capital ventures partners energy law photography games test example invalid corp"
);
static EXTENSIONS: &Vocabulary = any_of!("js ts py rs md sh go rb cs gz po");

pub fn scan(text: &[u8], findings: &mut Vec<Finding>) {
    for sign in memchr::memchr_iter(b'@', text) {
        match user_info(text, sign) {
            Some(user_info) => findings.extend(credential(text, user_info)),
            None => {
                findings.extend(email(text, sign).map(|range| Finding::new(range, Kind::Email)))
            }
        }
    }
}

/// `user:password` in a URL or a driver's connection string.
fn user_info(text: &[u8], sign: usize) -> Option<Range<usize>> {
    let near = sign.saturating_sub(LONGEST_USER_INFO);
    let in_word = |byte: u8| !byte.is_ascii_whitespace() && !is_quote(byte);
    let after_label = memchr::memrchr_iter(b':', &text[near..sign]).find_map(|offset| {
        let rest = &text[near + offset..sign];
        let label =
            ["://", ":\\/\\/", ":thin:"].iter().find(|label| rest.starts_with(label.as_bytes()))?;
        Some(near + offset + label.len())
    });
    let is_go_mysql = text[sign..].starts_with(b"@tcp(") || text[sign..].starts_with(b"@unix(");
    let start = after_label
        .filter(|&start| text[start..sign].iter().rev().all(|&byte| in_word(byte)))
        .or_else(|| is_go_mysql.then(|| near + skip_back(&text[near..], sign - near, in_word)))?;

    let mut parts = text[start..sign].splitn(2, |&byte| byte == b':');
    let (user, password) = (parts.next()?, parts.next().unwrap_or_default());
    let is_port = at(password, skip(password, 0, |byte| byte.is_ascii_digit())) == b'/'
        && password[0] != b'/';
    let is_in_path =
        user.iter().any(|byte| b"/?,".contains(byte)) && !text[..start].ends_with(b":thin:");
    (!is_in_path && !is_port).then_some(start..sign)
}

fn credential(text: &[u8], user_info: Range<usize>) -> Option<Finding> {
    let whole = &text[user_info.clone()];
    let user = whole.split(|&byte| byte == b':' || byte == b'/').next()?;
    let password = whole.get(user.len() + 1..).unwrap_or_default();
    let stands_in = |value: &[u8]| {
        is_placeholder(value)
            || is_reference(value)
            || any_of!("password pass passwd pwd pw secret token x-oauth-basic %s").has(value)
    };
    if user.len() >= 20 && is_random(user) && !stands_in(user) {
        return Some(Finding::new(user_info, Kind::Token));
    }
    // `[user[:password]@]host`, in a description of the syntax.
    let is_optional = user.ends_with(b"[") && password.ends_with(b"]");
    (!is_optional && !stands_in(password))
        .then(|| Finding::new(user_info.end - password.len()..user_info.end, Kind::Password))
}

/// Whether an address is a no-reply address, which is meant to be public.
fn reaches_nobody(mailbox: &[u8], domain: &[u8]) -> bool {
    static NO_REPLY: &Vocabulary =
        any_of!("noreply no-reply no_reply no.reply donotreply do-not-reply do_not_reply");
    let untagged = mailbox.split(|&byte| byte == b'+').next().unwrap_or(mailbox);
    let mut starts = memchr::memchr2_iter(b'-', b'.', untagged).map(|sign| sign + 1).chain([0]);
    starts.any(|start| NO_REPLY.has(&untagged[start..]))
        || domain.split(|&byte| byte == b'.').any(|label| NO_REPLY.has(label))
}

fn email(text: &[u8], sign: usize) -> Option<Range<usize>> {
    // Accented Latin letters count as part of a name. Other scripts do not, as some use no spaces.
    let is_accented = |index: usize| {
        matches!(at(text, index), 0xc3..=0xc5) || matches!(before(text, index), 0xc3..=0xc5)
    };
    let start = (sign.saturating_sub(64)..sign)
        .rev()
        .take_while(|&index| IN_MAILBOX.has(text[index]) || is_accented(index))
        .last()?;
    let start =
        skip(&text[..sign], after_escape(text, start).min(sign), |byte| b"._+-'".contains(&byte));
    let end = skip(within(text, sign, 256), sign + 1, |byte| IN_DOMAIN.has(byte));
    let end = skip_back(text, end, |byte| byte == b'.' || byte == b'-');
    let (mailbox, domain) = (&text[start..sign], &text[sign + 1..end]);
    let top_level =
        &domain[domain.iter().rposition(|&byte| byte == b'.').filter(|&dot| dot > 0)? + 1..];

    let is_country = top_level.len() == 2
        && top_level.iter().all(u8::is_ascii_alphabetic)
        && !EXTENSIONS.has(top_level);
    let is_address = !mailbox.is_empty() && (is_country || TOP_LEVEL_DOMAINS.has(top_level));
    let lead = line_before(text, start, 120);
    let is_login = || {
        mailbox == b"git"
            || (at(text, end) == b':'
                && (at(text, end + 1).is_ascii_alphanumeric()
                    || b"/~".contains(&at(text, end + 1)))
                && !contains(lead, "-u"))
            || (has_word(lead, any_of!("ssh scp sftp rsync mosh"))
                && !has_word(lead, any_of!("keygen rsa ed ecdsa email mail")))
    };
    let is_code = b"(_@".contains(&at(text, end))
        || before(text, start) == b'@'
        || (before(text, start) == b'/' && at(domain, 0).is_ascii_digit())
        || mailbox.last().is_some_and(|last| b"-.".contains(last))
        // `@item.Id` in a template.
        || (top_level.len() == 2 && top_level[0].is_ascii_uppercase() && top_level[1].is_ascii_lowercase())
        || any_of!("openssh.com libssh.org").has(domain);
    (is_address && !is_code && !is_login() && !reaches_nobody(mailbox, domain))
        .then_some(start..end)
}
