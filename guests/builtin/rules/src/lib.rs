//! Custom hooks with no code: each `[[guest.rules.config.rule]]` says what to match and what to say.

mod branch;
mod conditions;
mod matching;
mod paths;
mod rule;
use hookhost_sdk::approvals::{self, LiftedBy, Subject};
use hookhost_sdk::{Checker, Effect, EffectKind, Event, Fault, Result, config};
use serde::Deserialize;
use serde_json::Value;

use self::conditions::Truth;
use self::matching::Occasion;
use self::rule::Rule;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Config {
    rule: Vec<Rule>,
}

pub fn handle(event: &Event) -> Result<Vec<Effect>> {
    let config: Config = config::load()?;
    let payload: Value = event.parse()?;
    // The model has been sent back once in this turn. Doing it again would never end.
    if payload["stop_hook_active"] == true {
        return Ok(Vec::new());
    }
    let occasion = Occasion::new(event, &payload);
    let (mut effects, mut trouble) = (Vec::new(), Ok(()));
    for rule in &config.rule {
        let effects_for = |truth| match truth {
            Truth::Yes => rule.effects(),
            Truth::Unknown => Ok(Vec::from_iter(rule.question())),
            Truth::No => Ok(Vec::new()),
        };
        match occasion.matches(rule).and_then(effects_for) {
            Ok(more) => effects.extend(more),
            Err(error) => trouble = Err(error),
        }
    }
    effects.retain(|effect| !is_approved(effect));
    // One rule's trouble must not cost another its objection.
    let objects = |effect: &Effect| matches!(effect.kind, EffectKind::Deny | EffectKind::Ask);
    if effects.iter().any(objects) { Ok(effects) } else { trouble.map(|()| effects) }
}

/// A rule has no target of its own, so an approved prompt covers the same call again, and no other.
fn is_approved(effect: &Effect) -> bool {
    effect.kind == EffectKind::Ask
        && approvals::is_approved(&Subject {
            kind: effect.kind,
            rule: effect.rule.clone().unwrap_or_default(),
            target: None,
            state: String::new(),
            lifted_by: LiftedBy::Prompt,
            exception: None,
        })
}

pub struct Rules;

impl Checker for Rules {
    fn check_config(events: &[String]) -> Vec<Fault> {
        let rules = match config::parse::<Config>() {
            Ok(config) => config.rule,
            Err(fault) => return vec![fault],
        };
        let faults_of = |(index, rule): (usize, &Rule)| {
            let mut faults = rule.faults(events);
            if rules[..index].iter().any(|earlier| earlier.id == rule.id) {
                faults.push(Fault::at(
                    "id",
                    format!("two rules are called `{}`", rule.id),
                    "rename one",
                ));
            }
            faults.into_iter().map(move |mut fault| {
                fault.path.splice(..0, ["rule".into(), index.to_string()]);
                fault
            })
        };
        rules.iter().enumerate().flat_map(faults_of).collect()
    }

    fn examples() -> Vec<Value> {
        config::parse::<Config>().unwrap_or_default().rule.iter().flat_map(Rule::cases).collect()
    }
}

hookhost_sdk::export_handler!(handle);
hookhost_sdk::export_checker!(Rules);
