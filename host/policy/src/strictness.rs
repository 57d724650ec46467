//! Whether a new version of a hook blocks and saves all that the old does. If in doubt, no.

use std::path::Path;

use hookhost_event::Kind;
use hookhost_event::catalog::PRE_TOOL_USE;
use serde_json::{Map, Value, json};

use crate::builtin::Tightening;
use crate::guest::Guest;
use crate::hook::{Hook, Program};
use crate::keys::Group;

type Table = Map<String, Value>;

/// The keys that hold a rule's text, strictest effect first.
const RULE_TEXTS: [&str; 5] = ["deny", "ask", "message", "context", "notify"];
/// With these keys a rule uses its hook's grants, so the user approves each value.
const RULE_ACTIONS: [&str; 2] = ["context_file", "run"];
/// These keys do not affect what a rule does.
const RULE_NOTES: [&str; 2] = ["id", "examples"];
/// Keys whose lists are alternatives: a rule applies if any one item matches.
const ALTERNATIVES: [&str; 5] = ["on", "program", "subcommand", "path", "branch"];

/// Whether `hooks` together do all that `old` does.
pub fn is_covered<'a>(
    old: &Hook,
    hooks: impl Iterator<Item = &'a Hook> + Clone,
    cache: &Path,
) -> bool {
    let is_covered_on =
        |event: &String| hooks.clone().any(|new| new.runs_on(event) && covers(new, old, cache));
    old.on.iter().all(is_covered_on)
}

fn covers(new: &Hook, old: &Hook, cache: &Path) -> bool {
    let runs_the_same = match (&new.program, &old.program) {
        (Program::Guest(new), Program::Guest(old)) => guest_covers(new, old, cache),
        (Program::Script(new), Program::Script(old)) => new == old,
        _ => false,
    };
    let has_the_same_filter = || match (&new.rights.through, &old.rights.through) {
        (Some(new), Some(old)) => guest_covers(new, old, cache),
        (new, old) => new.is_none() && old.is_none(),
    };
    let access = |hook: &Hook| hook.keys_where(|key| key.group == Group::Access);
    let names_its_folder = || Value::Object(old.to_keys()).to_string().contains("{policy}");
    // `Kind` is ordered so that the stricter answer is the smaller.
    let fails_as_safely = old.on_error.is_none_or(|old| new.on_error.is_some_and(|new| new <= old));
    runs_the_same
        && has_the_same_filter()
        && access(new) == access(old)
        && (new.folder == old.folder || !names_its_folder())
        && new.matcher.includes(&old.matcher)
        && (new.when.is_none() || new.when == old.when)
        && (old.once || !new.once)
        && old.may.iter().all(|kind| new.may.contains(kind))
        && fails_as_safely
        && new.timeout >= old.timeout
        && new.rights.memory >= old.rights.memory
        && new.rights.quota >= old.rights.quota
}

fn guest_covers(new: &Guest, old: &Guest, cache: &Path) -> bool {
    let is_the_same_code = || match (new.builtin(), old.builtin()) {
        (None, None) => {
            old.sha256(cache).ok().is_none_or(|old| new.sha256(cache).ok() == Some(old))
        }
        (new, old) => new.is_some() == old.is_some(),
    };
    new.name == old.name && config_covers(new, &old.config) && is_the_same_code()
}

fn config_covers(new: &Guest, old: &Table) -> bool {
    new.config.keys().chain(old.keys()).all(|key| {
        let [now, before] =
            [&new.config, old].map(|config| config.get(key).unwrap_or(&Value::Null));
        now == before
            || match tightening_of(new, key) {
                Some(Tightening::MoreItems) => includes(now, before),
                Some(Tightening::FewerItems) => includes(before, now),
                Some(Tightening::MovedTo(stricter)) => {
                    let stricter = items(new.config.get(stricter).unwrap_or(&Value::Null));
                    includes(before, now)
                        && items(before)
                            .iter()
                            .all(|it| items(now).contains(it) || stricter.contains(it))
                }
                Some(Tightening::FewerSwitchedOff) => {
                    let mut switches = now.as_object().into_iter().flatten();
                    switches.all(|(name, is_on)| is_on == true || before[name] == false)
                }
                Some(Tightening::MoreRules) => {
                    let mut enforced = rules(before).filter(|old| !is_on_trial(old));
                    enforced.all(|old| rules(now).any(|new| rule_covers(&new, &old)))
                }
                Some(Tightening::Lower) => now
                    .as_f64()
                    .is_some_and(|now| before.as_f64().is_none_or(|before| now <= before)),
                None => false,
            }
    })
}

fn tightening_of(guest: &Guest, key: &str) -> Option<Tightening> {
    let keys = guest.builtin()?.tightened_by;
    keys.iter().find(|(name, _)| *name == key).map(|(_, tightening)| *tightening)
}

/// Whether the rights approved with the config `old` also cover `new`. They do if the guest only
/// denies, asks or adds text, and no rule has a new `context_file` or `run`.
pub fn inherits_approval(new: &Guest, old: &Table) -> bool {
    let actions = |config: &Table| -> Vec<Value> {
        let lists =
            config.iter().filter(|(key, _)| tightening_of(new, key) == Some(Tightening::MoreRules));
        lists
            .flat_map(|(_, list)| rules(list))
            .flat_map(|mut rule| RULE_ACTIONS.map(|key| rule.remove(key)))
            .flatten()
            .collect()
    };
    let approved = actions(old);
    new.builtin().is_some_and(|builtin| !builtin.tightened_by.is_empty())
        && actions(&new.config).iter().all(|action| approved.contains(action))
}

/// A lone value counts as a list of one.
fn items(list: &Value) -> &[Value] {
    match list {
        Value::Null => &[],
        Value::Array(items) => items,
        one => std::slice::from_ref(one),
    }
}

fn includes(all: &Value, some: &Value) -> bool {
    items(some).iter().all(|item| items(all).contains(item))
}

/// Each rule, with the defaults that narrow it spelled out.
fn rules(list: &Value) -> impl Iterator<Item = Table> {
    items(list).iter().filter_map(Value::as_object).map(|rule| {
        let mut rule = rule.clone();
        rule.entry("on").or_insert(json!(PRE_TOOL_USE));
        rule.entry("access").or_insert(json!("write"));
        rule
    })
}

fn is_on_trial(rule: &Table) -> bool {
    rule.get("trial") == Some(&Value::Bool(true))
}

fn rule_covers(new: &Table, old: &Table) -> bool {
    let is_an_effect = |key: &str| RULE_TEXTS.contains(&key) || key == "context_file";
    let narrows_no_further = |(key, now): (&String, &Value)| {
        let before = old.get(key).unwrap_or(&Value::Null);
        match key.as_str() {
            key if now == before || is_an_effect(key) || RULE_NOTES.contains(&key) => true,
            key if ALTERNATIVES.contains(&key) => {
                !items(before).is_empty() && includes(now, before)
            }
            "args" => includes(before, now),
            "access" => now == "any",
            "trial" => now == false,
            _ => false,
        }
    };
    let keeps_effect = |key: &str| {
        !old.contains_key(key)
            || new.contains_key(key)
            || (key == "ask" && new.contains_key("deny"))
    };
    new.iter().all(narrows_no_further)
        && RULE_TEXTS.into_iter().all(keeps_effect)
        && RULE_ACTIONS.iter().all(|key| old.get(*key).is_none_or(|old| new.get(*key) == Some(old)))
}

/// Whether the hook can only allow calls, so that removing it weakens nothing.
pub fn only_approves(hook: &Hook) -> bool {
    hook.may == [Kind::Allow] && !hook.has_side_effects()
}

/// Whether two versions of the hook can safely run on one event.
pub fn has_only_default_effects(hook: &Hook) -> bool {
    !hook.has_side_effects()
        && !hook.rights.takes_snapshots()
        && hook.may.iter().all(|kind| Kind::DEFAULT.contains(kind))
}
