//! TOML syntax errors, with fixes for common mistakes.

use crate::reader::Reader;

pub fn report(errors: &[toml::de::Error], reader: &mut Reader) {
    // One mistake can cause several errors on a line, so report only the first.
    let mut last_line = None;
    for error in errors {
        let span = error.span().unwrap_or_default();
        let line = Some(reader.source.position(span.start).0);
        if std::mem::replace(&mut last_line, line) != line {
            let fix =
                fix(reader.source.text.get(span.start..).unwrap_or_default(), error.message());
            reader.error("syntax", span, error.message().to_owned(), fix);
        }
    }
}

/// `rest` is the text from the error on.
fn fix(rest: &str, message: &str) -> &'static str {
    let line = rest.split('\n').next().unwrap_or_default().trim_end_matches('\r');
    match () {
        () if message.contains("duplicate") => "keep one of the two, or merge them",
        () if line.contains(['“', '”', '‘', '’']) => "use straight quotes",
        () if line.contains('\u{a0}') => "replace the no-break space with a plain one",
        () if line.contains('\r') => "save the file with LF or CRLF line endings",
        () if line.starts_with("```") => "remove the code fence",
        () => "correct the TOML; text goes in quotes, and a backslash in single ones",
    }
}
