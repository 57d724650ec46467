//! Custom hooks without code: each `[[guest.rules.config.rule]]` has conditions and a response.

mod branch;
mod conditions;
mod config;
mod matching;
mod paths;
mod program;
mod rule;
mod subcommand;

use hookhost_sdk::approvals::{self, LiftedBy, Subject};
use hookhost_sdk::{Checker, Effect, EffectKind, Event, Fault, Result, log, notices};
use serde_json::Value;

use crate::conditions::Truth;
use crate::config::Config;
use crate::matching::MatchContext;
use crate::rule::Rule;

pub fn handle(event: &Event) -> Result<Vec<Effect>> {
    let config = Config::read();
    let payload: Value = event.parse()?;
    let context = MatchContext::new(event, &payload);
    let (mut effects, mut trouble) = (Vec::new(), Ok(()));
    // A stop hook has already sent the model back in this turn. Repeating that would loop forever.
    let may_apply = |rule: &&Rule| payload["stop_hook_active"] != true || rule.only_notifies();
    let mut rules: Vec<&Rule> = config.rules().filter(may_apply).collect();
    rules.sort_by_key(|rule| rule.only_notifies());
    for rule in rules {
        // The agent has not stopped if it is sent back.
        let denies = |effect: &Effect| effect.kind == EffectKind::Deny;
        if rule.only_notifies() && event.name.ends_with("Stop") && effects.iter().any(denies) {
            break;
        }
        match apply(rule, &context, event, &payload) {
            Ok(more) if rule.trial => more.iter().for_each(log::trial),
            Ok(more) => effects.extend(more),
            // The checker reports a rule that is written wrongly.
            Err(_) if !rule.condition_faults().is_empty() => {}
            Err(error) if rule.can_object() && !rule.trial => trouble = Err(error),
            Err(error) => log::write(log::Level::Error, &format!("rule `{}`: {error}", rule.id)),
        }
    }
    effects.retain(|effect| !is_approved(effect));
    // An error in one rule must not discard another rule's deny or ask.
    let objects = |effect: &Effect| matches!(effect.kind, EffectKind::Deny | EffectKind::Ask);
    if effects.iter().any(objects) { Ok(effects) } else { trouble.map(|()| effects) }
}

/// Runs the rule's program and gives its notice, if it applies. Returns its effects.
fn apply(
    rule: &Rule,
    context: &MatchContext,
    event: &Event,
    payload: &Value,
) -> Result<Vec<Effect>> {
    let output = match context.matches(rule)? {
        Truth::No => return Ok(Vec::new()),
        Truth::Unknown if rule.run.is_empty() => return Ok(Vec::from_iter(rule.question())),
        Truth::Yes if rule.run.is_empty() => String::new(),
        // In doubt, the program decides.
        Truth::Yes | Truth::Unknown => match program::complaint(rule, context)? {
            Some(output) => output,
            None => return Ok(Vec::new()),
        },
    };
    if let Some(notice) = rule.notice(payload).filter(|_| !rule.trial) {
        // Another hook of this guest may be the one that may notify. `validate` checks that.
        let _ = notices::notify(&notice);
    }
    let effects = rule.effects(&output, event)?;
    if effects.is_empty() && !rule.run.is_empty() {
        log::write(
            log::Level::Warning,
            &format!("rule `{}`: its program failed: {output}", rule.id),
        );
    }
    Ok(effects)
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
