//! Runs a classic hook script as the client would. Scripts are not sandboxed.

use std::path::{Path, PathBuf};
use std::process::Command;

use hookhost_base::limits::OUTPUT_BYTES;
use hookhost_base::{Deadline, platform, process};
use hookhost_event::Payload;
use hookhost_policy::grants::Variables;
use hookhost_policy::{Hook, Script, scripts};
use hookhost_repo::Places;

use crate::handled::Handled;

/// The client substitutes these variables itself when a command runs without a shell.
const CLIENT_VARIABLES: [&str; 3] =
    ["CLAUDE_PROJECT_DIR", "CLAUDE_PLUGIN_ROOT", "CLAUDE_PLUGIN_DATA"];

pub fn handle(
    script: &Script,
    hook: &Hook,
    places: &Places,
    payload: &Payload,
    deadline: &Deadline,
) -> Handled {
    let inherited =
        CLIENT_VARIABLES.iter().filter_map(|name| Some((*name, std::env::var_os(name)?.into())));
    let mut inherited: Vec<_> = inherited.collect();
    // Scripts rely on `CLAUDE_PROJECT_DIR`, which only Claude Code is sure to set.
    if payload.has("client") {
        inherited.retain(|(name, _)| *name != CLIENT_VARIABLES[0]);
        inherited.push((CLIENT_VARIABLES[0], places.start.clone()));
    }
    deadline.start(hook.timeout);
    match process::run(
        command(&scripts::with_stand_ins(script, hook, places), &hook.folder, places, &inherited),
        format!("{}\n", payload.json()).as_bytes(),
        OUTPUT_BYTES,
        deadline,
    ) {
        Ok(output) => Handled::from_script(&payload.event, &output),
        Err(failure) => Handled::failed(failure),
    }
}

/// The command line holds the policy's text and the project's paths, and nothing from a payload.
pub fn command(
    script: &Script,
    policy_folder: &Path,
    places: &Places,
    client_variables: &[(&str, PathBuf)],
) -> Command {
    let values = Variables::new(places, policy_folder, Some(Vec::new()));
    let variables =
        Script::VARIABLES.map(|name| (name, values.get(name).pop().unwrap_or_default()));
    match script {
        Script::Exec(words) => {
            let mut words = words.iter().map(|word| {
                let mut word = word.clone();
                for (name, path) in &variables {
                    word = word.replace(&format!("{{{name}}}"), &path.to_string_lossy());
                }
                for (name, path) in client_variables {
                    word = word.replace(&format!("${{{name}}}"), &path.to_string_lossy());
                }
                word
            });
            let mut command = Command::new(words.next().unwrap_or_default());
            command.args(words).envs(client_variables.iter().cloned());
            command
        }
        Script::Shell(line) => {
            let mut command = Command::new(platform::SHELL);
            let mut line = line.clone();
            // Pass each path as a variable, so that none of its characters can become shell syntax.
            for (name, path) in variables {
                let (placeholder, variable) =
                    (format!("{{{name}}}"), format!("HOOKHOST_{}", name.to_uppercase()));
                if line.contains(&placeholder) {
                    line = refer_to_variable(&line, &placeholder, &variable);
                    command.env(variable, path);
                }
            }
            command.arg("-c").arg(line).envs(client_variables.iter().cloned());
            command
        }
    }
}

/// Replaces `placeholder` with an expansion of `variable`, quoted to suit its context.
fn refer_to_variable(line: &str, placeholder: &str, variable: &str) -> String {
    // The open quotes and substitutions, innermost last. Quoting restarts in a substitution.
    let mut open: Vec<char> = Vec::new();
    let (mut result, mut rest, mut is_escaped) = (String::new(), line, false);
    while let Some(c) = rest.chars().next() {
        let innermost = open.last().copied();
        if let Some(after) = rest.strip_prefix(placeholder).filter(|_| !result.ends_with('$')) {
            result += &match innermost {
                Some('"') => format!("${{{variable}}}"),
                Some('\'') => format!("'\"${variable}\"'"),
                _ => format!("\"${variable}\""),
            };
            (rest, is_escaped) = (after, false);
            continue;
        }
        match (c, innermost) {
            _ if std::mem::take(&mut is_escaped) => {}
            ('\'', Some('\'')) | ('"', Some('"')) | ('`', Some('`')) | (')', Some('(')) => {
                open.pop();
            }
            (_, Some('\'')) => {}
            ('\\', _) => is_escaped = true,
            ('(', Some('"')) if !result.ends_with('$') || result.ends_with("\\$") => {}
            ('\'', Some('"')) => {}
            ('\'' | '"' | '`' | '(', _) => open.push(c),
            _ => {}
        }
        result.push(c);
        rest = &rest[c.len_utf8()..];
    }
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_variable_is_quoted_wherever_it_stands() {
        let line = r#"a {p}/x "{p}/y" '{p}/z' ${p} \"{p} "$(b "{p}" {p} '{p}') ({p}" "`c {p}`""#;
        let expected = r#"a "$V"/x "${V}/y" ''"$V"'/z' ${p} \""$V" "$(b "${V}" "$V" ''"$V"'') (${V}" "`c "$V"`""#;
        assert_eq!(refer_to_variable(line, "{p}", "V"), expected);
    }
}
