//! Recognises the subsets of sed, awk and jq that can only print.

/// Allows addresses with `p`, `d`, `q` or `=`, and `s` without a flag that writes or executes.
pub fn is_harmless_sed(script: &str) -> bool {
    let mut rest = script;
    while !rest.is_empty() {
        match after_sed_command(rest).filter(|_| !script.contains('\n')) {
            Some(after) if after.is_empty() || after.starts_with([';', '}']) => {
                rest = after.trim_start_matches([';', '}', ' ']);
            }
            _ => return false,
        }
    }
    true
}

fn after_sed_command(mut text: &str) -> Option<&str> {
    loop {
        text = text.trim_start_matches(|c: char| c.is_ascii_digit() || "$,+~!{ ".contains(c));
        let Some(regex) = text.strip_prefix('/') else { break };
        text = after_delimiter(regex, '/')?;
    }
    let mut characters = text.chars();
    let after = match characters.next()? {
        'p' | 'd' | 'q' | '=' => characters.as_str(),
        's' => {
            let delimiter = characters.next().filter(|c| "/|#,@:".contains(*c))?;
            let flags =
                after_delimiter(after_delimiter(characters.as_str(), delimiter)?, delimiter)?;
            flags.trim_start_matches(|c: char| c.is_ascii_digit() || "gpI".contains(c))
        }
        _ => return None,
    };
    Some(after.trim_start_matches(' '))
}

/// Rejects a delimiter inside brackets, since seds disagree on whether it ends the regex.
fn after_delimiter(text: &str, delimiter: char) -> Option<&str> {
    let mut characters = text.chars();
    let mut open_brackets = 0_usize;
    loop {
        match characters.next()? {
            c if c == delimiter => return (open_brackets == 0).then_some(characters.as_str()),
            '\\' if open_brackets == 0 => drop(characters.next()?),
            '[' if characters.as_str().trim_start_matches('^').starts_with(']') => return None,
            '[' if open_brackets > 0 => {
                let (class, rest) = characters.as_str().strip_prefix(':')?.split_once(":]")?;
                characters = class.chars().all(|c| c.is_ascii_lowercase()).then_some(rest)?.chars();
            }
            '[' => open_brackets = 1,
            ']' => open_brackets = 0,
            _ => {}
        }
    }
}

/// awk redirects output only with a `>` or a `|` after a `print`.
pub fn is_harmless_awk(program: &str) -> bool {
    const FORBIDDEN: [&str; 9] =
        ["system", "getline", "ENVIRON", "ARGV", "SYMTAB", "PROCINFO", "extension", "@", "\\\n"];
    let from_print = program.split_once("print").map_or("", |(_, rest)| rest);
    !FORBIDDEN.iter().any(|word| program.contains(word)) && !from_print.contains(['>', '|'])
}

/// Rejects the builtins that show the environment or load a file.
pub fn is_harmless_jq(filter: &str) -> bool {
    let mut names = filter.split(|c: char| !c.is_ascii_alphabetic() && c != '_');
    !names.any(|name| ["env", "ENV", "import", "include", "modulemeta"].contains(&name))
}
