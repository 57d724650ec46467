//! The list of rules. Each is parsed separately, so that a broken rule does not disable the rest.

use hookhost_sdk::{Fault, config};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::rule::Rule;

pub struct Config {
    rules: Vec<Result<Rule, Fault>>,
}

#[derive(Default, Deserialize)]
struct Unchecked {
    #[serde(default)]
    rule: Vec<Value>,
}

/// Used only to reject unknown top-level keys.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Outline {
    #[serde(default, rename = "rule")]
    _rules: Vec<IgnoredAny>,
}

impl Config {
    pub fn read() -> Self {
        let written: Unchecked = config::parse().unwrap_or_default();
        Self { rules: written.rule.iter().map(config::parse_part).collect() }
    }

    /// The rules that could be read.
    pub fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.rules.iter().flatten()
    }

    pub fn faults(&self, hooked_events: &[String]) -> Vec<Fault> {
        let mut faults = Vec::from_iter(config::parse::<Outline>().err());
        for (index, rule) in self.rules.iter().enumerate() {
            let mut own = match rule {
                Ok(rule) => rule.faults(hooked_events),
                Err(fault) => vec![fault.clone()],
            };
            if let Ok(Rule { id, .. }) = rule
                && self.rules[..index].iter().flatten().any(|earlier| earlier.id == *id)
            {
                own.push(Fault::at("id", format!("two rules are called `{id}`"), "rename one"));
            }
            for mut fault in own {
                fault.path.splice(..0, ["rule".into(), index.to_string()]);
                faults.push(fault);
            }
        }
        faults
    }
}
