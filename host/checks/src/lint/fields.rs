//! The fields of each type of hook, and some other settings, as the client validates them.

use Expected::{
    Flag, List, Number, Object, OneOf, Seconds, SomeText, Text, TextByName, Texts, Url,
};
use serde_json::Value;

#[derive(Clone, Copy)]
pub enum Expected {
    Text,
    SomeText,
    Texts,
    TextByName,
    Flag,
    Seconds,
    Number,
    List,
    Object,
    Url,
    OneOf(&'static [&'static str]),
}

pub struct HookType {
    pub name: &'static str,
    pub required: &'static [(&'static str, Expected)],
    /// Besides [`COMMON`]. A field of another type is ignored, whatever its value.
    pub optional: &'static [(&'static str, Expected)],
}

pub const COMMON: &[(&str, Expected)] =
    &[("if", Text), ("timeout", Seconds), ("statusMessage", Text), ("once", Flag)];

const ON_FAILURE: (&str, Expected) = ("onFailure", OneOf(&["continue", "block"]));

pub const TYPES: &[HookType] = &[
    HookType {
        name: "command",
        required: &[("command", Text)],
        optional: &[
            ("args", Texts),
            ("shell", OneOf(&["bash", "powershell"])),
            ON_FAILURE,
            ("async", Flag),
            ("asyncRewake", Flag),
            ("rewakeMessage", SomeText),
            ("rewakeSummary", SomeText),
        ],
    },
    HookType {
        name: "http",
        required: &[("url", Url)],
        optional: &[("headers", TextByName), ("allowedEnvVars", Texts), ON_FAILURE],
    },
    HookType {
        name: "prompt",
        required: &[("prompt", Text)],
        optional: &[("model", Text), ("continueOnBlock", Flag)],
    },
    HookType { name: "agent", required: &[("prompt", Text)], optional: &[("model", Text)] },
    HookType {
        name: "mcp_tool",
        required: &[("server", Text), ("tool", Text)],
        optional: &[("input", Object)],
    },
];

/// A wrong value here makes the client ignore the whole file and its hooks. The list is partial.
pub const SETTINGS: &[(&[&str], Expected)] = &[
    (&["cleanupPeriodDays"], Number),
    (&["disableAllHooks"], Flag),
    (&["env"], Object),
    (&["model"], Text),
    (&["permissions"], Object),
    (&["permissions", "allow"], List),
    (&["permissions", "ask"], List),
    (&["permissions", "deny"], List),
    (
        &["permissions", "defaultMode"],
        OneOf(&[
            "default",
            "manual",
            "acceptEdits",
            "auto",
            "bypassPermissions",
            "dontAsk",
            "plan",
        ]),
    ),
];

impl Expected {
    pub fn is_met_by(self, value: &Value) -> bool {
        match self {
            Text => value.is_string(),
            SomeText => value.as_str().is_some_and(|text| !text.is_empty()),
            Texts => value.as_array().is_some_and(|all| all.iter().all(Value::is_string)),
            TextByName => value.as_object().is_some_and(|all| all.values().all(Value::is_string)),
            Flag => value.is_boolean(),
            Seconds => value.as_f64().is_some_and(|seconds| seconds > 0.0),
            Number => value.is_number(),
            List => value.is_array(),
            Object => value.is_object(),
            Url => value.as_str().is_some_and(|text| url::Url::parse(text).is_ok()),
            OneOf(words) => value.as_str().is_some_and(|word| words.contains(&word)),
        }
    }

    pub fn in_words(self) -> String {
        match self {
            Text => "a string",
            SomeText => "a string that is not empty",
            Texts => "a list of strings",
            TextByName => "an object of strings",
            Flag => "true or false",
            Seconds => "a positive number of seconds, without quotes",
            Number => "a number, without quotes",
            List => "a list",
            Object => "an object",
            Url => "a whole URL, with no variable in its host or port",
            OneOf(words) => return format!("one of: {}", words.join(", ")),
        }
        .into()
    }
}
