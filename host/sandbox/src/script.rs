//! Runs a classic hook script as the client would, or with `confine = true`, within its grants.

use std::path::PathBuf;
use std::process::Command;

use hookhost_base::limits::OUTPUT_BYTES;
use hookhost_base::{Deadline, FailureKind, platform, process};
use hookhost_event::Payload;
use hookhost_policy::grants::Variables;
use hookhost_policy::{Hook, Script, programs, scripts};

use crate::facts::Facts;
use crate::handled::Handled;

/// The client substitutes these variables itself when a command runs without a shell.
const CLIENT_VARIABLES: [&str; 3] =
    ["CLAUDE_PROJECT_DIR", "CLAUDE_PLUGIN_ROOT", "CLAUDE_PLUGIN_DATA"];

pub fn handle(
    script: &Script,
    hook: &Hook,
    facts: &Facts,
    payload: &Payload,
    deadline: &Deadline,
) -> Handled {
    let (places, variables) = (facts.places(), facts.variables_of(hook, payload));
    let inherited =
        CLIENT_VARIABLES.iter().filter_map(|name| Some((*name, std::env::var_os(name)?.into())));
    let mut inherited: Vec<_> = inherited.collect();
    // Scripts rely on `CLAUDE_PROJECT_DIR`, which only Claude Code is sure to set.
    if payload.has("client") {
        inherited.retain(|(name, _)| *name != CLIENT_VARIABLES[0]);
        inherited.push((CLIENT_VARIABLES[0], places.start.clone()));
    }
    deadline.start(hook.timeout);
    let script = scripts::with_stand_ins(script, hook, places);
    let mut command = command(&script, &variables, &inherited);
    let input = format!("{}\n", payload.json()).into_bytes();
    let ran = if hook.confines_programs() {
        command.current_dir(std::env::current_dir().unwrap_or_else(|_| places.start.clone()));
        facts.sandbox.run_confined(&command, hook, &variables, &input, deadline)
    } else {
        process::run(command, &input, OUTPUT_BYTES, deadline)
    };
    let mut handled =
        ran.map_or_else(Handled::failed, |output| Handled::from_script(&payload.event, &output));
    // The likeliest cause is a grant that is missing, which only the user can add.
    if let Some(failure) = handled.failure.as_ref().filter(|_| hook.confines_programs()) {
        handled.asked.warnings.insert(match failure.kind {
            FailureKind::Unusable => format!("its script did not run: {failure}"),
            _ => "its confined script failed. `hookhost log --failed` and hook-errors.log say how"
                .into(),
        });
    }
    handled
}

/// The command line holds the policy's text and the project's paths, and nothing from a payload.
pub fn command(
    script: &Script,
    variables: &Variables,
    client_variables: &[(&str, PathBuf)],
) -> Command {
    match script {
        Script::Exec(words) => {
            let mut words = words.iter().map(|word| {
                let mut word = variables.fill_in(word);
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
            for name in programs::VARIABLES {
                let (placeholder, variable) =
                    (format!("{{{name}}}"), format!("HOOKHOST_{}", name.to_uppercase()));
                if line.contains(&placeholder) {
                    line = refer_to_variable(&line, &placeholder, &variable);
                    command.env(variable, variables.get(name).pop().unwrap_or_default());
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
