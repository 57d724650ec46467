//! An invocation's options and operands, for callers that do not know the program's grammar. Where
//! an option may or may not take the next word, both interpretations are kept.

use crate::git::{Git, OWN_VALUED};
use crate::options::{Spellings, is_option};
use crate::{Invocation, Path, Value, git_grammars, is_one_of, tools};

/// A longer word after one dash is a value or a name, not a bundle of switches.
const LONGEST_BUNDLE: usize = 8;
const MOST_SUBCOMMANDS: usize = 8;

#[derive(Debug, PartialEq, Eq)]
pub struct CommandOption {
    /// The name as typed, followed by the option's other spellings.
    pub names: Vec<String>,
    pub value: Option<Value>,
}

#[derive(Debug, Default)]
pub struct Command {
    pub folder: Path,
    pub options: Vec<CommandOption>,
    pub operands: Vec<Value>,
    /// The indexes of the operands that may instead be an option's value.
    pub possible_values: Vec<usize>,
    /// The operands that could be the subcommand.
    pub subcommands: Vec<Value>,
    /// Whether an unknown word appears where it could be an option.
    pub may_hide_options: bool,
    synonyms: &'static [Spellings],
    has_subcommand: bool,
}

impl Command {
    pub fn of(call: &Invocation) -> Self {
        let synonyms = tools::named(&call.program).map_or(&[][..], |tool| tool.valued);
        let mut command = Self { folder: call.cwd.clone(), synonyms, ..Self::default() };
        if call.program != "git" {
            let is_listed = |name: &str| synonyms.iter().any(|names| is_one_of(name, names));
            command.read(&call.arguments, &is_listed);
            return command;
        }
        let git = Git::of(call);
        let (own, rest) = call.arguments.split_at(git.own_words);
        let grammar = git_grammars::of(&git.subcommand);
        command.read(own, &|name| is_one_of(name, OWN_VALUED));
        command.has_subcommand = true;
        command.read(rest, &|name| grammar.takes_value(name));
        Self { folder: git.cwd, ..command }
    }

    fn read(&mut self, arguments: &[Value], takes_value: &dyn Fn(&str) -> bool) {
        let mut words = arguments.iter().peekable();
        let mut may_be_value = false;
        while let Some(word) = words.next_if(|word| *word != "--") {
            let name = word.part(word.split('=').next().unwrap_or(word));
            let is_hidden = word.part(word.trim_start_matches('-')).starts_with_gap();
            self.may_hide_options |= is_hidden;
            if is_hidden || !is_option(word) {
                self.add_operand(word, std::mem::take(&mut may_be_value));
                continue;
            }
            let next = words.peek().copied();
            let takes_next = if word.starts_with("--") {
                self.may_hide_options |= !name.is_known();
                self.read_long(word, next, takes_value)
            } else {
                self.read_short(word, next, takes_value)
            };
            may_be_value = takes_next == Next::Maybe;
            words.next_if(|_| takes_next == Next::Taken);
        }
        words.skip(1).for_each(|word| self.add_operand(word, false));
    }

    fn add_operand(&mut self, word: &Value, may_be_value: bool) {
        if !self.has_subcommand && self.subcommands.len() < MOST_SUBCOMMANDS {
            self.subcommands.push(word.into());
            self.has_subcommand = !may_be_value;
        }
        self.possible_values.extend(may_be_value.then_some(self.operands.len()));
        self.operands.push(word.into());
    }

    fn add_option(&mut self, name: &Value, value: Option<Value>) {
        let spellings = self.synonyms.iter().find(|names| is_one_of(name, names)).copied();
        let others = spellings.into_iter().flatten().copied().filter(|other| name != other);
        let names = [name.as_str()].into_iter().chain(others).map(Into::into).collect();
        if name.is_known() {
            self.options.push(CommandOption { names, value });
        }
    }

    fn read_long(
        &mut self,
        word: &Value,
        next: Option<&Value>,
        takes_value: &dyn Fn(&str) -> bool,
    ) -> Next {
        let (name, value, use_of_next) = match word.split_at_first('=') {
            Some((name, value)) => (name, Some(value), Next::Left),
            None if takes_value(word) => (word.clone(), next.cloned(), Next::Taken),
            None => (word.clone(), next.filter(|next| !is_option(next)).cloned(), Next::Maybe),
        };
        self.add_option(&name, value);
        use_of_next
    }

    /// Reads `-n`, `-nVALUE`, a bundle such as `-rf`, or a Terraform-style single-dash option.
    fn read_short(
        &mut self,
        word: &Value,
        next: Option<&Value>,
        takes_value: &dyn Fn(&str) -> bool,
    ) -> Next {
        let letters = word.char_indices().skip(1).take_while(|(_, c)| c.is_ascii_alphanumeric());
        for (at, letter) in letters.take(LONGEST_BUNDLE) {
            let (name, rest) = (Value::literal(format!("-{letter}")), word.part(&word[at + 1..]));
            if rest.is_empty() || rest.starts_with('=') {
                if at > 1 && self.synonyms.is_empty() {
                    self.read_long(word, next, takes_value);
                }
                return self.read_long(&(name + rest), next, takes_value);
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
    Maybe,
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
