//! The guest's `config` table.

use serde::de::DeserializeOwned;
use serde_path_to_error::Segment;

use crate::{Error, Fault, host};

/// The config as `T`. Give `T` `#[serde(default, deny_unknown_fields)]`, so that a typo is an error.
pub fn load<T: DeserializeOwned>() -> Result<T, Error> {
    parse().map_err(rejected)
}

/// As [`load`], for a checker, which reports the fault itself.
pub fn parse<T: DeserializeOwned>() -> Result<T, Fault> {
    parse_text(&host::config())
}

/// As [`parse`], for one value of the config. A fault's path starts at that value.
pub fn parse_part<T: DeserializeOwned>(part: &serde_json::Value) -> Result<T, Fault> {
    parse_text(&part.to_string())
}

fn parse_text<T: DeserializeOwned>(json: &str) -> Result<T, Fault> {
    let mut reader = serde_json::Deserializer::from_str(json);
    serde_path_to_error::deserialize(&mut reader).map_err(|error| {
        let path = error.path().iter().filter_map(|step| match step {
            Segment::Seq { index } => Some(index.to_string()),
            Segment::Map { key } => Some(key.clone()),
            Segment::Enum { .. } | Segment::Unknown => None,
        });
        let cause = error.inner().to_string();
        // The position is in JSON that the user never saw.
        let cause = cause.rsplit_once(" at line ").map_or(&*cause, |(cause, _)| cause);
        let (message, fix) = match cause.split_once(", expected ") {
            Some((message, expected)) => (message, fix_for(message, expected)),
            None => (cause, "correct it".into()),
        };
        Fault { path: path.collect(), message: message.into(), fix }
    })
}

/// Serde quotes names in backticks, and calls types by their names in Rust.
fn fix_for(message: &str, expected: &str) -> String {
    let given = message.split('`').nth(1).unwrap_or_default();
    let names = expected.split('`').skip(1).step_by(2);
    match (names.map(|name| (strsim::osa_distance(given, name), name)).min(), expected) {
        (Some((..=2, closest)), _) => format!("did you mean `{closest}`?"),
        (_, "u32" | "u64" | "usize") => "use a whole number, 0 or more".into(),
        (_, "a nonzero usize") => "use a whole number, 1 or more".into(),
        (_, "a sequence") => "use a list".into(),
        _ => format!("use {expected}"),
    }
}

/// The error of a guest that cannot run because of this fault.
pub fn rejected(Fault { path, message, .. }: Fault) -> Error {
    format!("its config is wrong at `{}`: {message}; run `hookhost validate`", path.join("."))
        .into()
}
