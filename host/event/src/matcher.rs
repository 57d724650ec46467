//! A hook's `matcher`, with the meaning that it has in the client.

use hookhost_base::limits::MATCHER_BYTES;
use hookhost_base::text;
use regex_lite::{Regex, RegexBuilder};

use crate::catalog::{self, Event, TOOLS};

const MOST_BACKTRACKS: usize = 10_000;
/// Old and new tool names. The client still accepts the old names.
const RENAMED_TOOLS: [(&str, &str); 9] = [
    ("Task", "Agent"),
    ("KillShell", "TaskStop"),
    ("KillBash", "TaskStop"),
    ("ListPeers", "ListAgents"),
    ("Brief", "SendUserMessage"),
    ("ProposeGoal", "SetGoal"),
    ("ListMcpResources", "ListMcpResourcesTool"),
    ("ReadMcpResource", "ReadMcpResourceTool"),
    ("ReadMcpResourceDir", "ReadMcpResourceDirTool"),
];

#[derive(Clone, Debug, Default)]
pub struct Matcher {
    pub text: String,
    form: Form,
}

#[derive(Clone, Debug, Default)]
enum Form {
    #[default]
    Everything,
    Names,
    /// A regex such as `^(Bash|mcp__.*)$`. Presets use this form, so it is matched uncompiled.
    WholeNames,
    /// Matching takes linear time, so a project's matcher cannot stall the user's hooks.
    Regex(Regex),
    /// Slower to compile. Matching gives up after [`MOST_BACKTRACKS`].
    LookAround(Box<fancy_regex::Regex>),
}

fn whole_names(text: &str) -> Option<impl Iterator<Item = &str>> {
    Some(text.strip_prefix("^(")?.strip_suffix(")$")?.split('|'))
}

fn is_name_or_prefix(text: &str) -> bool {
    text.strip_suffix(".*").unwrap_or(text).chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

impl Matcher {
    pub fn parse(text: &str) -> anyhow::Result<Self> {
        let in_a_list = |c: char| c.is_ascii_alphanumeric() || "_-|, ".contains(c);
        let form = match text {
            "" | "*" | ".*" => Form::Everything,
            _ if text.chars().all(in_a_list) => Form::Names,
            _ if whole_names(text).is_some_and(|mut names| names.all(is_name_or_prefix)) => {
                Form::WholeNames
            }
            _ if Self::looks_around(text) => {
                let mut regex = fancy_regex::RegexBuilder::new(text);
                regex.backtrack_limit(MOST_BACKTRACKS).delegate_size_limit(MATCHER_BYTES);
                Form::LookAround(regex.build()?.into())
            }
            _ => Form::Regex(RegexBuilder::new(text).size_limit(MATCHER_BYTES).build()?),
        };
        Ok(Self { text: text.to_owned(), form })
    }

    pub fn looks_around(text: &str) -> bool {
        let syntax = ["(?=", "(?!", "(?<=", "(?<!", "\\1", "\\k<"];
        text.match_indices(['(', '\\'])
            .any(|(at, _)| syntax.iter().any(|one| text[at..].starts_with(one)))
    }

    pub fn matches_everything(&self) -> bool {
        matches!(self.form, Form::Everything)
    }

    /// Whether this matcher is certain to match everything that `other` matches.
    pub fn includes(&self, other: &Self) -> bool {
        let lists_names = matches!((&self.form, &other.form), (Form::Names, Form::Names));
        self.matches_everything()
            || self.text == other.text
            || (lists_names && other.names().all(|name| self.names().any(|own| own == name)))
    }

    pub fn matches(&self, subject: &str) -> bool {
        let older = RENAMED_TOOLS.iter().filter(|(_, new)| *new == subject).map(|(old, _)| *old);
        let mut names = [subject].into_iter().chain(older);
        match &self.form {
            Form::Everything => true,
            Form::Names => names.any(|name| self.names().any(|listed| listed == name)),
            Form::WholeNames => names.any(|name| {
                whole_names(&self.text).into_iter().flatten().any(|listed| {
                    listed
                        .strip_suffix(".*")
                        .map_or(name == listed, |start| name.starts_with(start))
                })
            }),
            Form::Regex(regex) => names.any(|name| regex.is_match(name)),
            Form::LookAround(regex) => regex.is_match(subject).unwrap_or(false),
        }
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.text.split(['|', ',']).map(str::trim).filter(|name| !name.is_empty())
    }

    /// Why the matcher will not do what it seems to on `event`, and the fix.
    pub fn doubt(&self, event: &Event) -> Option<(String, String)> {
        if self.matches_everything() || event.name == catalog::FILE_CHANGED {
            return None;
        }
        if event.subject.is_none() {
            let message = format!("{} ignores matchers, so this runs every time", event.name);
            return Some((message, "remove the matcher".into()));
        }
        let (known, noun) = match event.subjects {
            _ if event.is_about_a_tool() => (TOOLS, "tool".to_owned()),
            [] => return None,
            subjects => (subjects, format!("{} {}", event.name, event.subject?)),
        };
        if let Form::WholeNames | Form::Regex(_) | Form::LookAround(_) = self.form {
            if self.text.contains("mcp") || known.iter().any(|name| self.matches(name)) {
                return None;
            }
            let fix = "a matcher tests only the name, as in `Bash` or `Write|Edit`";
            return Some((format!("`{}` matches no known {noun}", self.text), fix.into()));
        }
        let is_mcp_tool = |name: &str| name.strip_prefix("mcp__").is_some_and(|n| n.contains("__"));
        let stray = self.names().find(|name| !known.contains(name) && !is_mcp_tool(name))?;
        let fix = if stray.starts_with("mcp__") {
            format!("for all of a server's tools, write `{stray}__.*`")
        } else {
            text::suggest(stray, known.iter().copied())
        };
        Some((format!("`{stray}` is no known {noun}, so it matches nothing"), fix))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matches_as_the_client_does() {
        for (matcher, subject, expected) in [
            ("", "Bash", true),
            ("*", "Bash", true),
            ("Bash", "Bash", true),
            ("bash", "Bash", false),
            ("Bas", "Bash", false),
            ("mcp__notes", "mcp__notes__lookup", false),
            ("mcp__notes__.*", "mcp__notes__lookup", true),
            ("Task", "Agent", true),
            ("Write|Edit", "NotebookEdit", false),
            ("Write, Edit", "Edit", true),
            ("^Ba", "Bash", true),
            ("as+h", "Bash", true),
            ("^(?!Bash)", "Bash", false),
            ("^(?!Bash)", "Read", true),
            (r"^(?!mcp__git)\w+__\w+__\w+$", "mcp__notes__lookup", true),
            ("Bash(echo *)", "Bash", false),
        ] {
            let actual = Matcher::parse(matcher).unwrap().matches(subject);
            assert_eq!(actual, expected, "{matcher} on {subject}");
        }
    }
}
