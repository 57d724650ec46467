//! Whether a hook entry's command line runs hookhost, or only mentions it.

use std::path::Path;

/// A word after one of these is still a command.
#[rustfmt::skip]
const WRAPPERS: &[&str] = &[
    "exec", "env", "command", "nice", "nohup", "time", "timeout", "sh", "bash", "zsh", "then", "else", "do", "{",
    "uvx", "uv", "tool", "pipx", "run", "mise", "direnv", "x",
];

/// The words after `hookhost run`, if the line runs that command.
pub fn run_arguments(line: &str) -> Option<Vec<&str>> {
    line.split([';', '&', '|', '(', '\n']).find_map(|command| {
        let words: Vec<&str> =
            command.split_whitespace().map(|word| word.trim_matches(['"', '\'', ')'])).collect();
        let is_run = |pair: &[&str]| Path::new(pair[0]).ends_with("hookhost") && pair[1] == "run";
        let at = words.windows(2).position(is_run)?;
        let leads_up = |word: &&str| {
            let name = word.rsplit('/').next().unwrap_or(word);
            WRAPPERS.contains(&name)
                || word.contains('=')
                || word.starts_with(|c: char| c == '-' || c.is_ascii_digit())
        };
        // A quoted path can have spaces in it.
        let is_one_path =
            words[0].starts_with('/') && words[at].contains('/') && !words[at].starts_with('/');
        (is_one_path || words[..at].iter().all(leads_up)).then(|| words[at + 2..].to_vec())
    })
}

#[cfg(test)]
mod tests {
    use super::run_arguments;

    #[test]
    fn only_a_command_counts() {
        for line in [
            "hookhost run",
            "command -v hookhost >/dev/null || exit 0; exec hookhost run",
            "A=1 /usr/bin/env timeout 5 ~/bin/hookhost run",
            "sh -c 'cd app && hookhost run'",
            "\"/opt/my tools/hookhost\" run",
        ] {
            assert_eq!(run_arguments(line), Some(vec![]), "{line}");
        }
        for line in [
            "echo 'hookhost run is off'",
            "./log.sh hookhost run",
            "my-hookhost run",
            "hookhost log",
        ] {
            assert_eq!(run_arguments(line), None, "{line}");
        }
    }
}
