//! Passwords that a program takes after a short flag, where no name gives them away.

use std::ops::Range;

use super::bytes::{at, before, contains, is_quote, line_end, skip, skip_blanks, within};
use super::finding::{Finding, Kind};
use super::literals::value_at;
use super::names::NameHint;
use super::values::ValueContext;
use super::vocabulary::{Vocabulary, any_of};

#[derive(Clone, Copy)]
enum Form {
    /// `-pSECRET`
    Attached,
    /// `-p SECRET`
    Separate,
    /// `-u user:SECRET`
    AfterUser,
    /// `user/SECRET@database`
    AfterSlash,
    /// `"SECRET"`, with no flag
    First,
}

/// Each row has program names and their password flag. `login` covers `docker login` and the like.
static FLAGS: &[(&Vocabulary, &str, Form)] = &[
    (any_of!("mysql mysqldump mysqladmin mariadb mariadb-dump 7z unrar"), "-p", Form::Attached),
    (
        any_of!("sshpass login mongo mongosh mongodump mongorestore cqlsh cypher-shell"),
        "-p",
        Form::Separate,
    ),
    (any_of!("sqlcmd bcp zip unzip mosquitto_pub mosquitto_sub ipmitool"), "-P", Form::Separate),
    (any_of!("redis-cli valkey-cli"), "-a", Form::Separate),
    (any_of!("ldapsearch ldapadd ldapmodify ldapwhoami"), "-w", Form::Separate),
    (any_of!("signtool signtool.exe"), "/p", Form::Separate),
    (any_of!("openssl"), "pass:", Form::Attached),
    (any_of!("ssh-keygen"), "-N", Form::Separate),
    (any_of!("curl"), "-u", Form::AfterUser),
    (any_of!("curl"), "--user", Form::AfterUser),
    (any_of!("curl"), "--proxy-user", Form::AfterUser),
    (any_of!("smbclient"), "-U", Form::AfterUser),
    (any_of!("ConvertTo-SecureString"), "-String", Form::Separate),
    (any_of!("ConvertTo-SecureString"), "", Form::First),
    (any_of!("sqlplus sqlldr"), "/", Form::AfterSlash),
    (any_of!("identified"), "by", Form::Separate),
    (any_of!("identified"), "BY", Form::Separate),
];

pub fn at_word(text: &[u8], word: Range<usize>, findings: &mut Vec<Finding>) {
    let spelling = &text[word.clone()];
    let name = spelling.strip_prefix(b"-").unwrap_or(spelling);
    for (_, flag, form) in
        FLAGS.iter().filter(|(programs, ..)| at(text, word.end) == b' ' && programs.has(name))
    {
        let line = &text[..line_end(within(text, word.end, 512), word.end)];
        let flags =
            memchr::memmem::find_iter(&line[word.end..], flag).map(|offset| word.end + offset);
        let mut in_command = flags.take_while(|&start| {
            !["&&", " | ", "; "].iter().any(|end| contains(&line[word.end..start], end))
        });
        let is_within_a_word = matches!(form, Form::AfterSlash);
        let stands_right = |&start: &usize| (before(line, start) == b' ') != is_within_a_word;
        let Some(flag_start) = in_command.find(stands_right) else {
            continue;
        };
        let flag_end = flag_start + flag.len();
        let next = skip_blanks(line, flag_end);
        if is_within_a_word {
            findings.extend(before_database(line, flag_end));
            continue;
        }
        let start = match form {
            Form::Attached if next == flag_end => flag_end,
            Form::Separate if next > flag_end && at(line, next) != b'-' => next,
            Form::First if is_quote(at(line, next)) || at(line, next) == b'\\' => next,
            Form::AfterUser => {
                let user = skip(line, next, |byte| is_quote(byte) || byte == b'\\');
                let user_end = skip(line, user, |byte| {
                    byte.is_ascii_graphic() && byte != b':' && byte != b'%'
                });
                if !b":%".contains(&at(line, user_end)) {
                    continue;
                }
                user_end + 1
            }
            _ => continue,
        };
        // Avoids false matches: `docker run mysql -p3306:3306`, or "identified by `name`" in prose.
        let is_certain = b"'\"".contains(&at(line, start))
            || matches!(form, Form::AfterUser)
            || flag.ends_with(':')
            || (name != b"login"
                && flag.starts_with(['-', '/'])
                && !at(line, start).is_ascii_digit());
        let value = value_at(
            line,
            start,
            NameHint::Password,
            if is_certain { ValueContext::Plain } else { ValueContext::Nearby },
        );
        findings.extend(value.map(|range| Finding::new(range, Kind::Password)));
    }
}

/// Finds the password in `user/SECRET@database`. Only the `@` distinguishes this from a path.
fn before_database(line: &[u8], start: usize) -> Option<Finding> {
    let end = skip(line, start, |byte| byte.is_ascii_graphic() && !b"@/".contains(&byte));
    let password = value_at(&line[..end], start, NameHint::Password, ValueContext::Plain);
    password.filter(|_| at(line, end) == b'@').map(|range| Finding::new(range, Kind::Password))
}
