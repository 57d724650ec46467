//! The conditions of a rule, or of its `unless`.

use std::collections::BTreeMap;

use hookhost_sdk::{Event, Fault, Result};
use hookhost_shell::Invocation;
use hookhost_shell::command::{Command, CommandOption};
use hookhost_shell::options::abbreviates;
use regex_lite::Regex;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::subcommand;

#[derive(Clone, Default, Deserialize, PartialEq)]
#[serde(default, deny_unknown_fields)]
pub struct Conditions {
    /// A regex for the tool's whole name.
    pub tool: Option<String>,
    /// The command must run one of these programs.
    #[serde(deserialize_with = "one_or_many")]
    pub program: Vec<String>,
    /// Regexes, one of which must match that program's subcommand, whatever options come before it.
    #[serde(deserialize_with = "one_or_many")]
    pub subcommand: Vec<String>,
    /// Regexes, each of which must match one whole argument of that program.
    #[serde(deserialize_with = "one_or_many")]
    pub args: Vec<String>,
    /// A regex for the whole value of each option. `|` separates an option's spellings.
    pub options: BTreeMap<String, String>,
    #[serde(deserialize_with = "one_or_many")]
    pub path: Vec<String>,
    pub access: Option<AccessKind>,
    /// A regex for each payload field, by its dotted path.
    pub fields: BTreeMap<String, String>,
    /// Regexes, one of which must match the whole name of the branch.
    #[serde(deserialize_with = "one_or_many")]
    pub branch: Vec<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum AccessKind {
    #[default]
    Write,
    Read,
    Any,
}

/// The variants are ordered so that `min` is "and" and `max` is "or".
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Truth {
    No,
    /// The answer depends on a value that is not known until the command runs.
    Unknown,
    Yes,
}

impl Truth {
    pub fn negated(self) -> Self {
        match self {
            Self::No => Self::Yes,
            Self::Unknown => Self::Unknown,
            Self::Yes => Self::No,
        }
    }

    fn of_value(regex: &Regex, value: &hookhost_shell::Value) -> Self {
        if value.is_known() { regex.is_match(value).into() } else { Self::Unknown }
    }
}

impl From<bool> for Truth {
    fn from(holds: bool) -> Self {
        if holds { Self::Yes } else { Self::No }
    }
}

pub fn one_or_many<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    match Value::deserialize(deserializer)? {
        Value::String(one) => Ok(vec![one]),
        many => serde_json::from_value(many).map_err(|_| {
            serde::de::Error::custom("wrong type, expected a string or a list of strings")
        }),
    }
}

fn regex(pattern: &str) -> Result<Regex> {
    Regex::new(pattern).map_err(|error| format!("`{pattern}` is no regex: {error}").into())
}

pub fn whole(pattern: &str) -> Result<Regex> {
    regex(pattern).and_then(|_| regex(&format!("^(?:{pattern})$")))
}

impl Conditions {
    pub fn name_a_command(&self) -> bool {
        !(self.program.is_empty()
            && self.subcommand.is_empty()
            && self.args.is_empty()
            && self.options.is_empty())
    }

    /// Whether the conditions need the tool call analysed, beyond the payload's fields.
    pub fn need_the_call(&self) -> bool {
        self.name_a_command() || !self.path.is_empty() || !self.branch.is_empty()
    }

    pub fn fit_event(&self, event: &Event, payload: &Value) -> Result<bool> {
        if let Some(tool) = &self.tool
            && !whole(tool)?.is_match(event.tool_name.as_deref().unwrap_or_default())
        {
            return Ok(false);
        }
        for (field, pattern) in &self.fields {
            let text = match payload.pointer(&format!("/{}", field.replace('.', "/"))) {
                None => return Ok(false),
                Some(Value::String(text)) => text,
                Some(other) => &other.to_string(),
            };
            if !regex(pattern)?.is_match(text) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Whether `call` could run one of the listed programs. This check builds no regex.
    pub fn may_name(&self, call: &Invocation) -> bool {
        self.program.is_empty()
            || self.program.iter().any(|it| call.program == **it)
            || !call.program.is_known()
    }

    pub fn compile_for_commands(&self) -> Result<CommandTest<'_>> {
        let option = |(names, value): (&String, &String)| Ok((names.clone(), whole(value)?));
        Ok(CommandTest {
            programs: &self.program,
            subcommands: self
                .subcommand
                .iter()
                .map(|pattern| whole(pattern))
                .collect::<Result<_>>()?,
            args: self.args.iter().map(|pattern| whole(pattern)).collect::<Result<_>>()?,
            options: self.options.iter().map(option).collect::<Result<_>>()?,
        })
    }

    /// Fault paths are relative to these conditions.
    pub fn faults(&self) -> Vec<Fault> {
        let mut faults = Vec::new();
        let mut fault = |path: &[&str], message: String, fix: &str| {
            let path = path.iter().map(|&step| step.into()).collect();
            faults.push(Fault { path, message, fix: fix.into() });
        };
        for program in self.program.iter().filter(|name| name.contains(char::is_whitespace)) {
            let message = format!("`{program}` is no program's name");
            fault(&["program"], message, "move its arguments to `args`, as a list");
        }
        let is_option =
            |name: &str| name.len() > 1 && name.starts_with('-') && !name.contains([' ', '=']);
        for names in self.options.keys().filter(|names| !names.split('|').all(is_option)) {
            let fix = "write it with its dashes, as in \"--context\" or \"-s|--stage\"";
            fault(&["options", names], format!("`{names}` is no option"), fix);
        }
        for broken in hookhost_guard_core::glob_faults("path", &self.path) {
            fault(&["path"], broken.message, &broken.fix);
        }
        let mut check = |path: &[&str], pattern: &str| {
            if let Err(error) = regex(pattern) {
                fault(path, error.to_string(), "correct the regex; look-around is not supported");
            }
        };
        self.tool.iter().for_each(|pattern| check(&["tool"], pattern));
        for (key, patterns) in
            [("subcommand", &self.subcommand), ("args", &self.args), ("branch", &self.branch)]
        {
            for (index, pattern) in patterns.iter().enumerate() {
                check(&[key, &index.to_string()], pattern);
            }
        }
        for (key, patterns) in [("options", &self.options), ("fields", &self.fields)] {
            patterns.iter().for_each(|(name, pattern)| check(&[key, name], pattern));
        }
        faults
    }
}

/// `program`, `subcommand`, `args` and `options`, with their regexes built.
pub struct CommandTest<'a> {
    programs: &'a [String],
    subcommands: Vec<Regex>,
    args: Vec<Regex>,
    options: Vec<(String, Regex)>,
}

impl CommandTest<'_> {
    /// Tests a rule's conditions. `args` match visible words only; any value of an option counts.
    pub fn selects(&self, call: &Invocation) -> Truth {
        let is_there = |regex: &Regex| call.arguments.iter().any(|word| regex.is_match(word));
        if !self.args.iter().all(is_there) {
            return Truth::No;
        }
        let subcommand = self.subcommand_readings(call).into_iter().max().unwrap_or(Truth::No);
        let options = self.options_hold(call, |values| values.into_iter().max()).min(subcommand);
        match self.programs.is_empty() || self.programs.iter().any(|it| call.program == **it) {
            true => options,
            // An unknown program may be the one meant, as in `$KUBECTL --context prod`.
            false if !self.options.is_empty() && options == Truth::Yes => Truth::Unknown,
            false => Truth::No,
        }
    }

    /// Tests an `unless`. Only an option's last value counts, since that is the one in force.
    pub fn exempts(&self, call: &Invocation) -> Truth {
        let program =
            match self.programs.is_empty() || self.programs.iter().any(|it| call.program == **it) {
                false if !call.program.is_known() => Truth::Unknown,
                is_named => is_named.into(),
            };
        let is_there = |regex| {
            let truths = call.arguments.iter().map(|word| Truth::of_value(regex, word));
            truths.max().unwrap_or(Truth::No)
        };
        let options = self.options_hold(call, |mut values| values.pop());
        let readings = self.subcommand_readings(call).into_iter();
        let subcommand = readings.reduce(|a, b| if a == b { a } else { Truth::Unknown });
        let named = program.min(subcommand.unwrap_or(Truth::No));
        self.args.iter().map(is_there).fold(named.min(options), Truth::min)
    }

    /// One answer for each way to read the command. A regex can span words, as in `stash drop`.
    fn subcommand_readings(&self, call: &Invocation) -> Vec<Truth> {
        if self.subcommands.is_empty() {
            return vec![Truth::Yes];
        }
        let answer = |words: Vec<hookhost_shell::Value>| {
            let matches = |count: usize| {
                let joined = hookhost_shell::Value::join(&words[..count], " ");
                let spans_words = |regex: &&Regex| count == 1 || regex.as_str().contains(' ');
                let regexes = self.subcommands.iter().filter(spans_words);
                regexes.map(|regex| Truth::of_value(regex, &joined)).max().unwrap_or(Truth::No)
            };
            (1..=words.len()).map(matches).max()
        };
        subcommand::readings(call).into_iter().filter_map(answer).collect()
    }

    fn options_hold(&self, call: &Invocation, decide: fn(Vec<Truth>) -> Option<Truth>) -> Truth {
        if self.options.is_empty() {
            return Truth::Yes;
        }
        let command = Command::of(call);
        let if_absent = if command.may_hide_options { Truth::Unknown } else { Truth::No };
        let holds = |(names, regex): &(String, Regex)| {
            let given = command.options.iter().filter(|option| is_one_of(option, names));
            let values = given
                .map(|option| Truth::of_value(regex, &option.value.clone().unwrap_or_default()));
            decide(values.collect()).unwrap_or(if_absent)
        };
        self.options.iter().map(holds).fold(Truth::Yes, Truth::min)
    }
}

fn is_one_of(option: &CommandOption, spellings: &str) -> bool {
    let is_given =
        |full| option.names.iter().any(|given| given == full || abbreviates(given, full));
    spellings.split('|').any(is_given)
}
