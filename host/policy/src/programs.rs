//! The `run` grant: the command lines that a guest may start.

/// The variables in a command line. Each has the same meaning as in a grant.
pub const VARIABLES: [&str; 4] = ["policy", "project", "state", "home"];
/// One argument that is no option.
const ONE: &str = "*";
/// Any further arguments.
const REST: &str = "**";

/// A program and its arguments, some of which may be wildcards.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CommandPattern {
    pub words: Vec<String>,
}

impl CommandPattern {
    /// An error is a message and its fix.
    pub fn parse(words: Vec<String>) -> Result<Self, (&'static str, &'static str)> {
        let program = words.first().map_or("", |program| program.trim());
        let example = r#"write `run = [["ruff", "format", "*"]]`"#;
        match () {
            () if program.is_empty() => Err(("no program is named", example)),
            () if program.contains('*') => Err(("the program cannot be a wildcard", example)),
            () if program.contains(' ') && !program.contains('/') => {
                Err(("no shell runs this, so each word needs its own quotes", example))
            }
            () if words.iter().rev().skip(1).any(|word| word == REST) => {
                Err(("`**` can only come last", "use `*` for one argument"))
            }
            () if words.iter().any(|word| word.contains("{file}")) => {
                Err(("only a rule knows `{file}`", "write `*` here, which stands for one argument"))
            }
            () => Ok(Self { words }),
        }
    }

    /// The narrowest pattern for a rule's `run`.
    pub fn of_rule(words: &[&str]) -> Self {
        let widened = |word: &&str| if word.contains("{file}") { ONE } else { word }.to_owned();
        Self { words: words.iter().map(widened).collect() }
    }

    /// `fill_in` gives a word of the pattern with its variables replaced.
    pub fn permits(&self, command: &[String], fill_in: impl Fn(&str) -> String) -> bool {
        let mut given = command.iter();
        for word in &self.words {
            let fits = match word.as_str() {
                REST => return true,
                // Many programs read further options from a file that is named as `@FILE`.
                ONE => given.next().is_some_and(|given| !given.starts_with(['-', '@'])),
                _ => given.next().is_some_and(|given| *given == fill_in(word)),
            };
            if !fits {
                return false;
            }
        }
        given.next().is_none()
    }
}

impl std::fmt::Display for CommandPattern {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let shown = |word: &String| match word.is_empty() || word.contains([' ', ',']) {
            true => format!("{word:?}"),
            false => word.clone(),
        };
        f.write_str(&self.words.iter().map(shown).collect::<Vec<_>>().join(" "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(line: &str) -> Vec<String> {
        line.split(' ').map(Into::into).collect()
    }

    #[test]
    fn a_wildcard_takes_one_argument_that_is_no_option() {
        for (pattern, command, is_permitted) in [
            ("ruff format *", "ruff format /a/-b.py", true),
            ("ruff format *", "ruff format --config=x", false),
            ("ruff format *", "ruff format @options", false),
            ("ruff format *", "ruff format", false),
            ("ruff format *", "ruff format a b", false),
            ("ruff format *", "./ruff format a", false),
            ("ruff *.py", "ruff a.py", false),
            ("ruff check **", "ruff check", true),
            ("ruff check **", "ruff check --fix a", true),
            ("ruff check **", "ruff format a", false),
        ] {
            let parsed = CommandPattern::parse(words(pattern)).unwrap();
            let permits = parsed.permits(&words(command), str::to_owned);
            assert_eq!(permits, is_permitted, "{pattern}: {command}");
        }
    }

    #[test]
    fn a_pattern_names_its_program() {
        for bad in [words("*"), words("** a"), words("a ** b"), words("a {file}"), vec![]] {
            assert!(CommandPattern::parse(bad.clone()).is_err(), "{bad:?}");
        }
        assert!(CommandPattern::parse(vec!["ruff format".into()]).is_err());
    }
}
