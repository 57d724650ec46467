//! One rule as the user writes it.

use std::collections::BTreeMap;

use hookhost_sdk::{Effect, EffectKind, Event, Fault, Found, Result, files};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::conditions::{AccessKind, Conditions, one_or_many};

/// In `run`, each file that the call names.
pub const FILE: &str = "{file}";
/// How much of a program's output fits into a reason or a message.
const SHORT_OUTPUT_BYTES: usize = 1_200;
/// The events on which the host gives a denial more room than any other reason.
const LONG_DENIALS: [&str; 4] = ["PostToolUse", "PostToolUseFailure", "Stop", "SubagentStop"];

/// [`Conditions`] documents the keys. `serde(flatten)` would lose the location of a mistyped key.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    pub id: String,
    #[serde(default = "before_a_tool", deserialize_with = "one_or_many")]
    pub on: Vec<String>,
    tool: Option<String>,
    #[serde(default, deserialize_with = "one_or_many")]
    program: Vec<String>,
    #[serde(default, deserialize_with = "one_or_many")]
    subcommand: Vec<String>,
    #[serde(default, deserialize_with = "one_or_many")]
    args: Vec<String>,
    #[serde(default)]
    options: BTreeMap<String, String>,
    #[serde(default, deserialize_with = "one_or_many")]
    path: Vec<String>,
    access: Option<AccessKind>,
    #[serde(default)]
    fields: BTreeMap<String, String>,
    #[serde(default, deserialize_with = "one_or_many")]
    branch: Vec<String>,
    pub unless: Option<Conditions>,
    /// A program and its arguments. The rule has its effects only if the program fails.
    #[serde(default, deserialize_with = "one_or_many")]
    pub run: Vec<String>,
    #[serde(default)]
    pub trial: bool,
    deny: Option<String>,
    ask: Option<String>,
    message: Option<String>,
    context: Option<String>,
    context_file: Option<String>,
    notify: Option<String>,
    #[serde(default)]
    examples: Examples,
}

/// An example is a shell command, a path, a prompt or a table of payload fields, to suit the rule.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Examples {
    matches: Vec<Value>,
    passes: Vec<Value>,
}

fn before_a_tool() -> Vec<String> {
    vec!["PreToolUse".into()]
}

impl Rule {
    pub fn conditions(&self) -> Conditions {
        Conditions {
            tool: self.tool.clone(),
            program: self.program.clone(),
            subcommand: self.subcommand.clone(),
            args: self.args.clone(),
            options: self.options.clone(),
            path: self.path.clone(),
            access: self.access,
            fields: self.fields.clone(),
            branch: self.branch.clone(),
        }
    }

    /// The prompt that a deny or ask rule gives when it cannot tell whether it applies.
    pub fn question(&self) -> Option<Effect> {
        let reason = self.deny.as_ref().or(self.ask.as_ref())?;
        let doubt = "This rule may apply: it depends on a part of the command that is not known until it runs.";
        Some(Effect::ask(format!("{reason} {doubt}")).by_rule(&self.id))
    }

    pub fn can_object(&self) -> bool {
        self.deny.is_some() || self.ask.is_some()
    }

    pub fn only_notifies(&self) -> bool {
        self.texts().next().is_none() && self.context_file.is_none() && self.run.is_empty()
    }

    /// `{message}` stands for the payload's field of that name.
    pub fn notice(&self, payload: &Value) -> Option<String> {
        Some(
            self.notify
                .as_ref()?
                .replace("{message}", payload["message"].as_str().unwrap_or_default()),
        )
    }

    fn texts(&self) -> impl Iterator<Item = (EffectKind, &'static str, &String)> {
        let texts = [
            (EffectKind::Deny, "deny", &self.deny),
            (EffectKind::Ask, "ask", &self.ask),
            (EffectKind::Message, "message", &self.message),
            (EffectKind::Context, "context", &self.context),
        ];
        texts.into_iter().filter_map(|(kind, name, text)| Some((kind, name, text.as_ref()?)))
    }

    /// `output` is the end of what the rule's program has printed, and follows each text.
    pub fn effects(&self, output: &str, event: &Event) -> Result<Vec<Effect>> {
        let takes_a_long_denial = LONG_DENIALS.contains(&event.name.as_str());
        let effect = |(kind, _, text): (EffectKind, _, &String)| {
            // The host would cut the end off a text that is too long, and the end matters most.
            let fits =
                kind == EffectKind::Context || (kind == EffectKind::Deny && takes_a_long_denial);
            let cut = if fits { 0 } else { output.len().saturating_sub(SHORT_OUTPUT_BYTES) };
            match &output[output.ceil_char_boundary(cut)..] {
                "" => Effect::new(kind, text),
                end => Effect::new(kind, format!("{text}\n{end}")),
            }
        };
        let mut effects: Vec<Effect> = self.texts().map(effect).collect();
        if let Some(path) = &self.context_file {
            let named = path.strip_prefix('{').and_then(|rest| rest.split_once("}/"));
            let (variable, rest) = named.unwrap_or(("project", path));
            let path = hookhost_shell::Path::literal(hookhost_sdk::place(variable)).child(rest);
            effects.extend(files::read_text(&path).found()?.map(Effect::context));
        }
        Ok(effects.into_iter().map(|effect| effect.by_rule(&self.id)).collect())
    }

    /// The faults that prevent the rule from matching anything.
    pub fn condition_faults(&self) -> Vec<Fault> {
        let mut faults = self.conditions().faults();
        for mut fault in self.unless.iter().flat_map(Conditions::faults) {
            fault.path.insert(0, "unless".into());
            faults.push(fault);
        }
        faults
    }

    /// Fault paths are relative to the rule.
    pub fn faults(&self, hooked_events: &[String]) -> Vec<Fault> {
        let mut faults = self.condition_faults();
        let mut fault =
            |key: &str, message: String, fix: &str| faults.push(Fault::at(key, message, fix));
        if self.unless == Some(Conditions::default()) {
            fault(
                "unless",
                "with no condition, it switches the rule off".into(),
                "add one, or remove it",
            );
        }
        if !(1..=64).contains(&self.id.len())
            || !self.id.chars().all(|c| c.is_ascii_alphanumeric() || ".-_".contains(c))
        {
            fault("id", "this is no id".into(), "use up to 64 letters, digits, `.`, `-` and `_`");
        }
        if self.only_notifies() && self.notify.is_none() {
            fault(
                "id",
                format!("`{}` does nothing", self.id),
                "add `deny`, `ask`, `message`, `context`, `context_file`, `notify` or `run`",
            );
        }
        if self.run.first().is_some_and(|program| program.contains(' ') && !program.contains('/')) {
            let fix = r#"give each word its own quotes: `run = ["ruff", "format", "{file}"]`"#;
            fault("run", "no shell runs this".into(), fix);
        }
        let misspelt = ["{files}", "{path}", "{file_path}", "{filename}"];
        if let Some(name) =
            misspelt.iter().find(|name| self.run.iter().any(|word| word.contains(*name)))
        {
            fault("run", format!("nothing fills `{name}` in"), "write `{file}`");
        }
        let is_about_a_call =
            |event: &String| event.contains("Tool") || event.contains("Permission");
        if self.run.iter().any(|word| word.contains(FILE)) && !self.on.iter().any(is_about_a_call) {
            fault(
                "run",
                "only a tool call has a `{file}`".into(),
                "add `on = \"PostToolUse\"`, or take it out",
            );
        }
        for event in self.on.iter().filter(|event| !hooked_events.contains(event)) {
            let fix = format!("add a `[[hook]]` with `on = \"{event}\"` and `guest = \"rules\"`");
            fault(
                "on",
                format!("no hook runs `rules` on {event}, so `{}` never applies", self.id),
                &fix,
            );
        }
        faults
    }

    /// The first branch that the rule names, for an example that names none.
    fn branch_for_examples(&self) -> Option<&str> {
        let mut names = self.branch.iter().flat_map(|pattern| pattern.split('|'));
        names.find(|name| name.chars().all(|c| c.is_alphanumeric() || "/_-".contains(c)))
    }

    /// The rule's examples, as cases for `hookhost guest test`.
    pub fn cases(&self) -> Vec<Value> {
        let mut kinds: Vec<&str> = self.texts().map(|(_, name, _)| name).collect();
        kinds.extend(self.context_file.as_ref().map(|_| "context"));
        let case = |example: &Value, verb: &str, expected: &[&str]| {
            let event = self.on.first().map_or("", String::as_str);
            let mut case = json!({"name": format!("{} {verb} {example}", self.id), "event": event, "rule": self.id, "expect": expected});
            if let Some(program) = self.run.first() {
                case["programs"] = json!([{"run": [program, "**"], "status": 1}]);
            }
            if let Some(branch) = self.branch_for_examples() {
                case["branch"] = branch.into();
            }
            match example {
                Value::Object(keys) if keys.contains_key("branch") => {
                    keys.iter().for_each(|(key, value)| case[key] = value.clone());
                }
                Value::Object(_) => case["payload"] = example.clone(),
                _ if event == "UserPromptSubmit" => case["prompt"] = example.clone(),
                _ if self.path.is_empty() || !self.program.is_empty() => {
                    case["command"] = example.clone()
                }
                _ => {
                    case["tool"] =
                        if self.access == Some(AccessKind::Read) { "Read" } else { "Write" }.into();
                    case["input"] = json!({"file_path": example});
                    if let Some(file) = example.as_str().filter(|_| !self.run.is_empty()) {
                        case["files"] = json!({file: ""});
                    }
                }
            }
            case
        };
        let matching = self.examples.matches.iter().map(|example| case(example, "matches", &kinds));
        matching
            .chain(self.examples.passes.iter().map(|example| case(example, "passes", &[])))
            .collect()
    }
}
