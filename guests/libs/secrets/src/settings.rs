//! Reads names and values from dotenv, ini, TOML, YAML and JSON files alike.

use serde_json::Value;

/// The commands of an `.envrc` that take only paths and the names of tools.
#[rustfmt::skip]
const DIRENV: &[&str] = &[
    "use", "layout", "dotenv", "dotenv_if_exists", "source", "source_up", "source_up_if_exists",
    "source_env", "source_env_if_exists", "PATH_add", "watch_file", "strict_env", "unset",
];

#[derive(Debug, PartialEq, Eq)]
pub struct Setting {
    pub name: String,
    /// As it is written, less its quotes.
    pub value: String,
    /// The value of a setting that is commented out is still a secret.
    pub is_comment: bool,
}

#[derive(Default)]
pub struct Settings {
    pub all: Vec<Setting>,
    /// Some line is no setting, comment or punctuation, and could be a secret by itself.
    pub has_stray_text: bool,
}

impl Settings {
    pub fn parse(text: &str) -> Self {
        let mut settings = Self::default();
        if let Ok(json @ (Value::Object(_) | Value::Array(_))) = serde_json::from_str(text) {
            settings.add_json("", &json);
            return settings;
        }
        let mut rest = text;
        while !rest.is_empty() {
            rest = settings.add_line(rest);
        }
        settings
    }

    fn add_json(&mut self, name: &str, json: &Value) {
        let value = match json {
            Value::Object(fields) => {
                return fields.iter().for_each(|(key, it)| self.add_json(key, it));
            }
            Value::Array(items) => return items.iter().for_each(|item| self.add_json(name, item)),
            Value::String(text) => text.clone(),
            other => other.to_string(),
        };
        self.all.push(Setting { name: name.into(), value, is_comment: false });
    }

    /// Returns the text after the line, or after all the lines of a quoted value.
    fn add_line<'a>(&mut self, text: &'a str) -> &'a str {
        let (line, later) = text.split_once('\n').unwrap_or((text, ""));
        let content = line.trim_start();
        let is_comment = content.starts_with(['#', ';']);
        let content = content.trim_start_matches(['#', ';', ' ', '\t']);
        let Some((name, value)) = name_and_value(content) else {
            let is_section = content.starts_with('[') && content.trim_end().ends_with(']');
            let is_command =
                content.split_whitespace().next().is_some_and(|word| DIRENV.contains(&word));
            self.has_stray_text |= content.contains(char::is_alphanumeric)
                && !(is_comment || is_section || is_command);
            return later;
        };
        let onward = if is_comment { value } else { &text[line.len() - value.len()..] };
        let (value, later) = match quoted(onward) {
            Some(inside) if inside.contains('\n') => {
                (inside, onward[inside.len() + 1..].split_once('\n').map_or("", |(_, rest)| rest))
            }
            Some(inside) => (inside, later),
            None => (value.split(" #").next().unwrap_or(value).trim_end(), later),
        };
        self.all.push(Setting { name: name.into(), value: value.into(), is_comment });
        later
    }
}

fn name_and_value(line: &str) -> Option<(&str, &str)> {
    let line =
        ["export ", "- "].iter().fold(line, |line, lead| line.strip_prefix(lead).unwrap_or(line));
    let line = line.trim_start_matches([' ', '"', '\'']);
    let (name, rest) =
        line.split_at(line.find(|c: char| !c.is_alphanumeric() && !"_-.".contains(c))?);
    let rest = rest.trim_start_matches([' ', '\t', '"', '\'']);
    // `user:password` and `https://host` are values, and have no blank after the colon.
    let value = rest.strip_prefix('=').or_else(|| {
        rest.strip_prefix(':').filter(|value| value.chars().next().is_none_or(char::is_whitespace))
    })?;
    // Base64 that is alone on its line can end with `=`.
    let is_padding =
        name.len() >= 16 && !name.contains('_') && value.trim_matches(['=', '\r']).is_empty();
    (!name.is_empty() && !is_padding).then(|| (name, value.trim_start_matches([' ', '\t'])))
}

/// The inside of the string that starts `text`.
fn quoted(text: &str) -> Option<&str> {
    let inside = text.strip_prefix(['"', '\'', '`'])?;
    let quote = char::from(text.as_bytes()[0]);
    let is_the_end = |&(at, _): &(usize, &str)| {
        let escapes = inside[..at].bytes().rev().take_while(|byte| *byte == b'\\').count();
        quote == '\'' || escapes % 2 == 0
    };
    let (end, _) = inside.match_indices(quote).find(is_the_end)?;
    let next = inside[end + 1..].chars().next();
    next.is_none_or(|c| c.is_whitespace() || ",;#".contains(c)).then(|| &inside[..end])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_the_same_however_it_is_written() {
        for text in [
            "KEY=a b",
            "export KEY='a b'\r\n",
            "  KEY = \"a b\"  # the key",
            "KEY=a b # the key",
            "[db]\nKEY: a b\r\n",
            "# KEY=a b",
            "use flake\nexport KEY='a b'",
            r#"{"db": {"KEY": "a b"}}"#,
        ] {
            let Settings { all, has_stray_text } = Settings::parse(text);
            let pairs = Vec::from_iter(all.iter().map(|it| (&*it.name, &*it.value)));
            assert_eq!((pairs, has_stray_text), (vec![("KEY", "a b")], false), "{text}");
        }
    }

    #[test]
    fn a_quoted_value_can_span_lines_and_an_unclosed_one_cannot() {
        let values =
            |text| Vec::from_iter(Settings::parse(text).all.into_iter().map(|it| it.value));
        assert_eq!(values("A=\"one\ntwo\"\nB=3"), ["one\ntwo", "3"]);
        assert_eq!(values("A=\"one\nB=\"two\""), ["\"one", "two"]);
    }

    #[test]
    fn a_line_that_is_no_setting_is_noticed() {
        for text in ["hunter2", "admin:hunter2", "A=1\nc2VjcmV0IHRleHQgaGVyZQ==", "key: |\n  text"]
        {
            assert!(Settings::parse(text).has_stray_text, "{text}");
        }
    }
}
