//! The policy format as JSON Schema, for editors. Its keys are the parser's own lists.

use hookhost_event::{Event, Kind};
use serde_json::{Map, Value, json};

use crate::builtin::PRESETS;
use crate::chain::POLICY_KEYS;
use crate::keys::{self, Key, Setting};
use crate::parse::{EXCEPTION_KEYS, STATE_CHOICES};
use crate::parse_guest::{GUEST_KEYS, PROJECT_GUEST_KEYS};
use crate::values::{CONDITION_KEYS, ON_ERROR_CHOICES, SCOPE_CHOICES};

pub fn policy() -> Value {
    let mut schema = object(&POLICY_KEYS, top_key);
    schema["$schema"] = "http://json-schema.org/draft-07/schema#".into();
    schema["title"] = "hookhost policy".into();
    schema
}

fn top_key(key: &str) -> (&'static str, Value) {
    match key {
        "version" => ("The policy format.", json!({"const": 1})),
        "requires" => ("The oldest hookhost that can read this policy, such as \"1.1\".", string()),
        "extends" => ("A policy to build on, relative to this file.", string()),
        "preset" => {
            ("Ready-made hooks to start from.", one_or_many(json!({"enum": PRESETS.map(|p| p.0)})))
        }
        "state" => (
            "In the user's policy: where each project's state is kept.",
            json!({"enum": STATE_CHOICES}),
        ),
        "fallback" => (
            "In the user's policy: its preset runs only where a project has no policy.",
            json!({"type": "boolean"}),
        ),
        "disable" => ("Guests to take out of the preset.", one_or_many(string())),
        "guest" => ("Guests by name.", named(object(&GUEST_KEYS, guest_key))),
        "hook" => {
            let mut hook = hook_object(keys::all().filter(|key| key.is_for_hooks()));
            hook["required"] = json!(["on"]);
            hook["oneOf"] = json!([{"required": ["guest"]}, {"required": ["command"]}]);
            (
                "What runs on which event, with which rights.",
                json!({"type": "array", "items": hook}),
            )
        }
        "command" => {
            let keys = keys::all().filter(|key| key.is_for_guests());
            ("Commands that guests provide.", named(hook_object(keys)))
        }
        _ => (
            "The user's exceptions, by project folder.",
            named(object(&EXCEPTION_KEYS, exception_key)),
        ),
    }
}

fn project_guest_key(key: &str) -> (&'static str, Value) {
    match key {
        "add" => ("Lists that are added to those of its config.", json!({"type": "object"})),
        _ => guest_key(key),
    }
}

fn exception_key(key: &str) -> (&'static str, Value) {
    match key {
        "guest" => (
            "Config for this project, by guest.",
            named(object(&PROJECT_GUEST_KEYS, project_guest_key)),
        ),
        _ => top_key(key),
    }
}

fn guest_key(key: &str) -> (&'static str, Value) {
    match key {
        "source" => ("The WebAssembly file, relative to the policy.", string()),
        "origin" => ("Where `guest add` downloaded the file from.", string()),
        "sha256" => ("Pins the file.", json!({"type": "string", "pattern": "^[0-9a-fA-F]{64}$"})),
        _ => ("Reaches the guest as JSON.", json!({"type": "object"})),
    }
}

fn condition_key(key: &str) -> (&'static str, Value) {
    match key {
        "scope" => ("How long a skill stays active.", json!({"enum": SCOPE_CHOICES})),
        _ => ("Any one of these is enough.", one_or_many(string())),
    }
}

fn hook_object(keys: impl Iterator<Item = &'static Key<'static>>) -> Value {
    closed_object(keys.map(|key| (key.name, (key.help, type_of(key.setting)))))
}

fn type_of(setting: Setting) -> Value {
    match setting {
        Setting::Commands(_) => one_or_many(one_or_many(string())),
        Setting::Flag(_) | Setting::Switch(_) => json!({"type": "boolean"}),
        Setting::Text(_) => string(),
        Setting::Names(_) | Setting::Script(_) => one_or_many(string()),
        Setting::Patterns(_) | Setting::Files(..) => {
            one_or_many(json!({"type": "string", "pattern": "^[{/]"}))
        }
        Setting::Size { .. } | Setting::Duration(_) => {
            json!({"type": "string", "pattern": "^[0-9].*[A-Za-z]$"})
        }
        Setting::Events(_) => {
            one_or_many(json!({"anyOf": [{"enum": Event::names().collect::<Vec<_>>()}, string()]}))
        }
        Setting::Condition(_) => object(&CONDITION_KEYS, condition_key),
        Setting::Effects(_) => one_or_many(json!({"enum": Kind::ALL.map(Kind::name)})),
        Setting::OnError(_) => json!({"enum": ON_ERROR_CHOICES}),
    }
}

fn object(keys: &[&str], describe: fn(&str) -> (&'static str, Value)) -> Value {
    closed_object(keys.iter().map(|key| (*key, describe(key))))
}

/// An object that takes only these keys, each with its description and its type.
fn closed_object<'a>(keys: impl Iterator<Item = (&'a str, (&'static str, Value))>) -> Value {
    let mut properties = Map::new();
    for (key, (description, mut schema)) in keys {
        schema["description"] = description.into();
        properties.insert(key.to_owned(), schema);
    }
    json!({"type": "object", "properties": properties, "additionalProperties": false})
}

fn named(schema: Value) -> Value {
    json!({"type": "object", "additionalProperties": schema})
}

fn one_or_many(schema: Value) -> Value {
    json!({"anyOf": [schema, {"type": "array", "items": schema}]})
}

fn string() -> Value {
    json!({"type": "string"})
}
