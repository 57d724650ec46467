//! An invocation's options and operands, for callers that do not know the program's grammar. Where
//! an option may or may not take the next word, both interpretations are kept.

use crate::git::{Git, OWN_VALUED};
use crate::options::{Spellings, is_option};
use crate::tool_options::valued_options_of;
use crate::{DOWNLOADED, Invocation, UNKNOWN, git_grammars, is_known, is_one_of};

/// A longer word after one dash is a value or a name, not a bundle of switches.
const LONGEST_BUNDLE: usize = 8;
const MOST_SUBCOMMANDS: usize = 8;

#[derive(Debug, PartialEq, Eq)]
pub struct CommandOption {
    /// The name as typed, followed by the option's other spellings.
    pub names: Vec<String>,
    pub value: Option<String>,
}

#[derive(Debug, Default)]
pub struct Command {
    pub folder: String,
    pub options: Vec<CommandOption>,
    pub operands: Vec<String>,
    /// The operands that could be the subcommand.
    pub subcommands: Vec<String>,
    /// Whether an unknown word appears where it could be an option.
    pub may_hide_options: bool,
    synonyms: &'static [Spellings],
    has_subcommand: bool,
}

impl Command {
    pub fn of(call: &Invocation) -> Self {
        let synonyms = valued_options_of(&call.program);
        let mut command = Self { folder: call.cwd.clone(), synonyms, ..Self::default() };
        if call.program != "git" {
            let is_listed = |name: &str| synonyms.iter().any(|names| is_one_of(name, names));
            command.read(&call.arguments, &is_listed);
            return command;
        }
        let git = Git::of(call);
        let (own, rest) = call.arguments.split_at(call.arguments.len() - git.arguments.len());
        let grammar = git_grammars::of(&git.subcommand);
        command.read(own, &|name| is_one_of(name, OWN_VALUED));
        command.has_subcommand = true;
        command.read(rest, &|name| grammar.takes_value(name));
        Self { folder: git.cwd, ..command }
    }

    fn read(&mut self, arguments: &[String], takes_value: &dyn Fn(&str) -> bool) {
        let mut words = arguments.iter().map(String::as_str).peekable();
        let mut may_be_value = false;
        while let Some(word) = words.next_if(|word| *word != "--") {
            let name = word.split('=').next().unwrap_or(word);
            let is_hidden = word.trim_start_matches('-').starts_with([UNKNOWN, DOWNLOADED]);
            self.may_hide_options |= is_hidden;
            if is_hidden || !is_option(word) {
                self.add_operand(word, std::mem::take(&mut may_be_value));
                continue;
            }
            let next = words.peek().copied();
            let takes_next = if word.starts_with("--") {
                self.may_hide_options |= !is_known(name);
                self.read_long(word, next, takes_value)
            } else {
                self.read_short(word, next, takes_value)
            };
            may_be_value = takes_next == Next::Perhaps;
            words.next_if(|_| takes_next == Next::Taken);
        }
        words.skip(1).for_each(|word| self.add_operand(word, false));
    }

    fn add_operand(&mut self, word: &str, may_be_value: bool) {
        if !self.has_subcommand && self.subcommands.len() < MOST_SUBCOMMANDS {
            self.subcommands.push(word.into());
            self.has_subcommand = !may_be_value;
        }
        self.operands.push(word.into());
    }

    fn add_option(&mut self, name: &str, value: Option<&str>) {
        let spellings = self.synonyms.iter().find(|names| is_one_of(name, names)).copied();
        let others = spellings.into_iter().flatten().copied().filter(|other| *other != name);
        let names = [name].into_iter().chain(others).map(Into::into).collect();
        if is_known(name) {
            self.options.push(CommandOption { names, value: value.map(Into::into) });
        }
    }

    fn read_long(
        &mut self,
        word: &str,
        next: Option<&str>,
        takes_value: &dyn Fn(&str) -> bool,
    ) -> Next {
        let (name, value, use_of_next) = match word.split_once('=') {
            Some((name, value)) => (name, Some(value), Next::Left),
            None if takes_value(word) => (word, next, Next::Taken),
            None => (word, next.filter(|next| !is_option(next)), Next::Perhaps),
        };
        self.add_option(name, value);
        use_of_next
    }

    /// Reads `-n`, `-nVALUE`, a bundle such as `-rf`, or a Terraform-style single-dash option.
    fn read_short(
        &mut self,
        word: &str,
        next: Option<&str>,
        takes_value: &dyn Fn(&str) -> bool,
    ) -> Next {
        let letters = word.char_indices().skip(1).take_while(|(_, c)| c.is_ascii_alphanumeric());
        for (at, letter) in letters.take(LONGEST_BUNDLE) {
            let (name, rest) = (format!("-{letter}"), &word[at + 1..]);
            if rest.is_empty() || rest.starts_with('=') {
                if at > 1 && self.synonyms.is_empty() {
                    self.read_long(word, next, takes_value);
                }
                return self.read_long(&format!("{name}{rest}"), next, takes_value);
            }
            let is_valued = takes_value(&name);
            self.add_option(&name, Some(rest).filter(|_| is_valued || at == 1));
            if is_valued {
                return Next::Left;
            }
        }
        self.read_long(word, next, takes_value)
    }
}

/// Whether an option consumes the next word.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Next {
    Left,
    Perhaps,
    Taken,
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::examples;

    fn command(line: &str) -> Command {
        Command::of(&examples::analysis(line).invocations[0])
    }

    #[test]
    fn a_value_is_found_however_its_option_is_spelled() {
        for (line, name) in [
            ("kubectl --namespace prod get", "--namespace"),
            ("kubectl get --namespace=prod", "-n"),
            ("kubectl -n prod get", "--namespace"),
            ("kubectl -nprod get", "--namespace"),
            ("kubectl -n=prod get", "--namespace"),
            ("kubectl exec -itn prod", "--namespace"),
            ("git -C x commit -am prod", "--message"),
            ("tool --stage prod deploy", "--stage"),
            ("tool -sprod deploy", "-s"),
            ("terraform -chdir=prod apply", "-chdir"),
            ("terraform apply -var-file prod", "-var-file"),
        ] {
            let has = |option: &CommandOption| {
                option.names.contains(&name.into()) && option.value.as_deref() == Some("prod")
            };
            assert!(command(line).options.iter().any(has), "{line}");
        }
    }

    #[test]
    fn a_subcommand_is_in_doubt_only_after_an_option_that_is_not_known() {
        for (line, subcommands) in [
            ("kubectl --context prod delete pod", &["delete"][..]),
            ("git -c a=b commit -m x file", &["commit"]),
            ("tool --stage prod deploy now", &["prod", "deploy"]),
            ("tool --stage=prod deploy now", &["deploy"]),
            ("tool -- --stage", &["--stage"]),
        ] {
            assert_eq!(command(line).subcommands, subcommands, "{line}");
        }
    }
}
