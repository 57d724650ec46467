//! Passwords that a program takes after a short flag, where no name gives them away.

use std::ops::Range;

use super::bytes::{BASE64, at, before, is_quote, line_end, skip, skip_blanks, within};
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
    /// A long key in base64 or hex, with no flag
    Key,
}

const LONGEST_COMMAND: usize = 512;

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
    (any_of!("unseal"), "", Form::Key),
    (any_of!("sqlplus sqlldr"), "/", Form::AfterSlash),
    (any_of!("identified"), "by", Form::Separate),
    (any_of!("identified"), "BY", Form::Separate),
];

/// The rows of [`FLAGS`] that apply to a command, as a bit for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Program {
    rows: u32,
    is_login: bool,
}

/// Returns the program, if its command goes on past the end of the text.
pub fn at_word(text: &[u8], word: Range<usize>, findings: &mut Vec<Finding>) -> Option<Program> {
    let spelling = Some(&text[word.clone()]).filter(|_| at(text, word.end) == b' ')?;
    let name = spelling.strip_prefix(b"-").unwrap_or(spelling);
    let rows = FLAGS.iter().enumerate().filter(|(_, (programs, ..))| programs.has(name));
    let rows = rows.fold(0, |rows, (index, _)| rows | 1 << index);
    (rows != 0).then(|| {
        in_command(text, word.end, Program { rows, is_login: name == b"login" }, findings)
    })?
}

/// Searches a command from `start` on, through each line that a backslash continues.
pub fn in_command(
    text: &[u8],
    start: usize,
    program: Program,
    findings: &mut Vec<Finding>,
) -> Option<Program> {
    let near = within(text, start, LONGEST_COMMAND);
    let is_continued = |end: usize| near[..end].trim_ascii_end().ends_with(b"\\");
    let mut end = line_end(near, start);
    while end < near.len() && is_continued(end) {
        end = line_end(near, end + 1);
    }
    let separators = ["&&", " | ", "; "].iter();
    let separator =
        separators.filter_map(|it| memchr::memmem::find(&near[start..end], it.as_bytes())).min();
    let flags = start..separator.map_or(end, |offset| start + offset);
    for (_, (_, flag, form)) in
        FLAGS.iter().enumerate().filter(|(row, _)| program.rows >> row & 1 == 1)
    {
        findings.extend(after_flag(&near[..end], flags.clone(), flag, *form, program.is_login));
    }
    (separator.is_none() && end == text.len() && is_continued(end)).then_some(program)
}

/// The password after `flag`, which is looked for in `flags`.
fn after_flag(
    line: &[u8],
    flags: Range<usize>,
    flag: &str,
    form: Form,
    is_login: bool,
) -> Option<Finding> {
    let is_within_a_word = matches!(form, Form::AfterSlash);
    let stands_right = |&start: &usize| {
        matches!(before(line, start), 0 | b' ' | b'\t' | b'\n') != is_within_a_word
    };
    let offsets = memchr::memmem::find_iter(&line[flags.clone()], flag);
    let flag_end = offsets.map(|offset| flags.start + offset).find(stands_right)? + flag.len();
    let next = skip_blanks(line, flag_end);
    let start = match form {
        Form::AfterSlash => return before_database(line, flag_end),
        Form::Attached if next == flag_end => flag_end,
        Form::Separate if next > flag_end && at(line, next) != b'-' => next,
        Form::First if is_quote(at(line, next)) || at(line, next) == b'\\' => next,
        Form::Key => {
            let end = BASE64.skip(line, next);
            return (end - next >= 40).then(|| Finding::new(next..end, Kind::ApiKey));
        }
        Form::AfterUser => {
            let user = skip(line, next, |byte| is_quote(byte) || byte == b'\\');
            let user_end =
                skip(line, user, |byte| byte.is_ascii_graphic() && byte != b':' && byte != b'%');
            b":%".contains(&at(line, user_end)).then_some(user_end + 1)?
        }
        _ => return None,
    };
    // Avoids false matches: `docker run mysql -p3306:3306`, or "identified by `name`" in prose.
    let is_port = skip(line, start, |byte| byte.is_ascii_digit()) > start
        && !at(line, skip(line, start, |byte| byte.is_ascii_digit() || b":.-".contains(&byte)))
            .is_ascii_alphabetic();
    let is_long = skip(line, start, |byte| byte.is_ascii_alphanumeric()) >= start + 16;
    let is_certain = b"'\"".contains(&at(line, start))
        || matches!(form, Form::AfterUser)
        || flag.ends_with(':')
        || ((!is_login || is_long) && flag.starts_with(['-', '/']) && !is_port);
    let setting = if is_certain { ValueContext::Plain } else { ValueContext::Nearby };
    let value = value_at(line, start, NameHint::Password, setting)?;
    Some(Finding::new(value, Kind::Password))
}

/// Finds the password in `user/SECRET@database`. Only the `@` distinguishes this from a path.
fn before_database(line: &[u8], start: usize) -> Option<Finding> {
    let end = skip(line, start, |byte| byte.is_ascii_graphic() && !b"@/".contains(&byte));
    let password = value_at(&line[..end], start, NameHint::Password, ValueContext::Plain);
    password.filter(|_| at(line, end) == b'@').map(|range| Finding::new(range, Kind::Password))
}
