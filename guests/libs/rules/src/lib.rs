//! Custom hooks without code: each `[[guest.rules.config.rule]]` has conditions and a response.

mod branch;
mod conditions;
mod config;
mod matching;
mod paths;
mod rule;

use hookhost_sdk::approvals::{self, LiftedBy, Subject};
use hookhost_sdk::{Checker, Effect, EffectKind, Event, Fault, Result, log};
use serde_json::Value;

use crate::conditions::Truth;
use crate::config::Config;
use crate::matching::MatchContext;
use crate::rule::Rule;

pub fn handle(event: &Event) -> Result<Vec<Effect>> {
    let config = Config::read();
    let payload: Value = event.parse()?;
    // A stop hook has already sent the model back in this turn. Repeating that would loop forever.
    if payload["stop_hook_active"] == true {
        return Ok(Vec::new());
    }
    let context = MatchContext::new(event, &payload);
    let (mut effects, mut trouble) = (Vec::new(), Ok(()));
    for rule in config.rules() {
        let effects_for = |truth| match truth {
            Truth::Yes => rule.effects(),
            Truth::Unknown => Ok(Vec::from_iter(rule.question())),
            Truth::No => Ok(Vec::new()),
        };
        match context.matches(rule).and_then(effects_for) {
            Ok(more) => effects.extend(more),
            // The checker reports a rule that is written wrongly.
            Err(_) if !rule.condition_faults().is_empty() => {}
            Err(error) if rule.can_object() => trouble = Err(error),
            Err(error) => log::write(log::Level::Error, &format!("rule `{}`: {error}", rule.id)),
        }
    }
    effects.retain(|effect| !is_approved(effect));
    // An error in one rule must not discard another rule's deny or ask.
    let objects = |effect: &Effect| matches!(effect.kind, EffectKind::Deny | EffectKind::Ask);
    if effects.iter().any(objects) { Ok(effects) } else { trouble.map(|()| effects) }
}

/// Custom rules have no target, so an approved prompt covers only a repeat of the same call.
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

pub struct Checks;

impl Checker for Checks {
    fn check_config(events: &[String]) -> Vec<Fault> {
        Config::read().faults(events)
    }

    fn examples() -> Vec<Value> {
        Config::read().rules().flat_map(Rule::cases).collect()
    }
}
