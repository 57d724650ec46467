//! Hooks that read a variable which the client never sets.

use hookhost_base::Source;
use regex_lite::Regex;

use super::Checker;
use crate::lint::command_line::CommandLine;

#[rustfmt::skip]
const SET_BY_CLIENT: [&str; 8] = [
    "CLAUDE_CONFIG_DIR", "CLAUDE_EFFORT", "CLAUDE_ENV_FILE", "CLAUDE_PID", "CLAUDE_PLUGIN_DATA",
    "CLAUDE_PLUGIN_ROOT", "CLAUDE_PROJECT_DIR", "CLAUDE_SKILL_DIR",
];
const PREFIXES_SET_BY_CLIENT: [&str; 2] = ["CLAUDE_CODE_", "CLAUDE_PLUGIN_OPTION_"];
/// Words for data that people expect in a variable, but that is only in the JSON on stdin. A name
/// with none of these words may be the user's own variable.
#[rustfmt::skip]
const PAYLOAD_WORDS: [&str; 17] = [
    "AGENT", "ARGS", "COMMAND", "CWD", "EVENT", "FILE", "FILES", "INPUT", "MESSAGE", "MODEL",
    "NOTIFICATION", "OUTPUT", "PROMPT", "RESPONSE", "SESSION", "TOOL", "TRANSCRIPT",
];
const CONSEQUENCE: &str = "it is empty, so the hook works on nothing";
const FIX: &str = "read the JSON on stdin instead, as in `jq -r .tool_input.file_path`";

impl Checker<'_> {
    pub fn variables(&mut self, line: &CommandLine) {
        let in_settings = self.entry.file.root.get("env");
        let is_given = |name: &str| in_settings.is_some_and(|env| env.get(name).is_some());
        let command = line.text();
        for (name, _) in unset_in(&command).into_iter().filter(|(name, _)| !is_given(name)) {
            let message = format!("the client never sets `{name}`");
            self.warn("unset-variable", "command", [&message, CONSEQUENCE, FIX]);
        }
        for source in line.paths().filter_map(|path| Source::read(path).ok()) {
            for (name, at) in unset_in(&source.text) {
                if !is_given(name) && !command.contains(&format!("{name}=")) {
                    let message = format!("the client never sets `{name}`");
                    let problem = source.warning("unset-variable", at..at + name.len(), message);
                    self.problems.push(problem.consequence(CONSEQUENCE).fix(FIX));
                }
            }
        }
    }
}

/// The payload-like variables that `code` reads with no default and never sets, with offsets.
fn unset_in(code: &str) -> Vec<(&str, usize)> {
    const READ: &str = r#"(?:\$\{?|process\.env\.|(?:environ\.get\(|getenv\(|environ\[|env\[|ENV\[)["'])((?:CLAUDE_|TOOL_(?:INPUT|NAME|OUTPUT))[A-Z_]*)(:?[-=+][^}]|["']\s*,|\s*(?:\|\||\?\?))?"#;
    let mut found: Vec<(&str, usize)> = Vec::new();
    if !code.contains("CLAUDE_") && !code.contains("TOOL_") {
        return found;
    }
    let regex = Regex::new(READ).expect("it is a constant");
    for read in regex.captures_iter(code).filter(|read| read.get(2).is_none()) {
        let Some(variable) = read.get(1) else { continue };
        let name = variable.as_str();
        let line_start = code[..variable.start()].rfind('\n').map_or(0, |newline| newline + 1);
        let is_comment =
            ["#", "//"].iter().any(|mark| code[line_start..].trim_start().starts_with(mark));
        let is_set = SET_BY_CLIENT.contains(&name)
            || PREFIXES_SET_BY_CLIENT.iter().any(|prefix| name.starts_with(prefix))
            || found.iter().any(|(known, _)| *known == name)
            || code.contains(&format!("{name}="))
            || code
                .lines()
                .any(|line| line.contains("read ") && line.contains(&format!(" {name}")));
        if !is_comment && !is_set && name.split('_').any(|word| PAYLOAD_WORDS.contains(&word)) {
            found.push((name, variable.start()));
        }
    }
    found
}
