//! The parts of files that an output quotes. A diff or a search of git's history shows values that
//! are no longer on the disk.

use serde_json::Value;

/// Some lines of one version of a file.
#[derive(Debug, PartialEq, Eq)]
pub struct Excerpt {
    /// As the output spells it.
    pub path: String,
    pub text: String,
}

/// `output` is JSON.
pub fn excerpts_in(output: &str) -> Vec<Excerpt> {
    let has = |sign: &str| memchr::memmem::find(output.as_bytes(), sign.as_bytes()).is_some();
    let may_quote = has("+++ ") || has(".env");
    let mut values = Vec::from_iter(may_quote.then(|| serde_json::from_str(output).ok()).flatten());
    let mut excerpts = Vec::new();
    while let Some(value) = values.pop() {
        match value {
            Value::String(text) => {
                excerpts.extend(of_diffs(&text));
                excerpts.extend(text.lines().filter_map(of_match));
            }
            Value::Array(items) => values.extend(items),
            Value::Object(fields) => values.extend(fields.into_values()),
            _ => {}
        }
    }
    excerpts
}

/// The old and the new side of each file in a unified diff.
fn of_diffs(text: &str) -> Vec<Excerpt> {
    let (lines, mut excerpts) = (Vec::from_iter(text.lines()), Vec::new());
    let header_at = |index: usize| {
        lines[index].strip_prefix("--- ").zip(lines.get(index + 1)?.strip_prefix("+++ "))
    };
    for (index, (old, new)) in (0..lines.len()).filter_map(|it| Some((it, header_at(it)?))) {
        let is_in_a_hunk = |index: &usize| {
            lines[*index].starts_with(['@', ' ', '-', '+', '\\']) && header_at(*index).is_none()
        };
        let hunks = (index + 2..lines.len()).take_while(is_in_a_hunk);
        for (header, prefix, sign) in [(old, "a/", '-'), (new, "b/", '+')] {
            let path = header.split('\t').next().unwrap_or(header).trim_matches('"');
            let side = hunks.clone().filter_map(|index| lines[index].strip_prefix([' ', sign]));
            excerpts.push(Excerpt {
                path: path.strip_prefix(prefix).unwrap_or(path).into(),
                text: Vec::from_iter(side).join("\n"),
            });
        }
    }
    excerpts
}

/// A search's line from a dotenv file: `[REVISION:]PATH:[NUMBER:]TEXT`.
fn of_match(line: &str) -> Option<Excerpt> {
    let (first, rest) = line.split_once(':')?;
    let (path, rest) = if first.contains(".env") { (first, rest) } else { rest.split_once(':')? };
    let is_a_path = path.contains(".env") && !path.contains([' ', '(', '=']);
    let text = rest.trim_start_matches(|c: char| c.is_ascii_digit() || c == ':');
    is_a_path.then(|| Excerpt { path: path.into(), text: text.into() })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn quoted(text: &str) -> Vec<String> {
        let excerpts = excerpts_in(&json!({"content": [{"text": text}]}).to_string());
        excerpts.into_iter().map(|it| format!("{}: {}", it.path, it.text)).collect()
    }

    #[test]
    fn a_diff_quotes_both_sides_of_each_file() {
        let log = "--- a/.env\n+++ b/.env\n@@ -1,2 +1,2 @@\n A=1\n-B=2\n+B=3\n\
            --- old key\t2026-01-01\n+++ /dev/null\n@@ -1 +0,0 @@\n-C\n\\ No newline at end of file\n\
            commit 1a2b\n\n    D=4\n--- a/cut";
        assert_eq!(quoted(log), [".env: A=1\nB=2", ".env: A=1\nB=3", "old key: C", "/dev/null: "]);
    }

    #[test]
    fn a_search_quotes_a_dotenv_file_with_or_without_a_revision() {
        let found =
            "./.env:A=x:1\nHEAD~2:web/.env.local:12:B=2\napp.js:3:key = process.env.A ? b : c";
        assert_eq!(quoted(found), ["./.env: A=x:1", "web/.env.local: B=2"]);
    }
}
