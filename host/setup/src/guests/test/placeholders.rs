//! `{project}`, `{home}` and `{state}` in a case's strings and paths.

use std::path::{Component, Path, PathBuf};

use anyhow::ensure;
use hookhost_repo::Places;
use serde_json::Value;

/// A path in a case, which must not leave the scratch folders.
pub fn path_of(name: &Path, places: &Places) -> anyhow::Result<PathBuf> {
    let path = places.project.join(fill_in(&name.to_string_lossy(), places));
    let is_inside = (path.starts_with(&places.project) || path.starts_with(&places.home))
        && !path.components().any(|step| step == Component::ParentDir);
    ensure!(is_inside, "the file `{}` is outside the scratch folders", name.display());
    Ok(path)
}

pub fn fill_in(text: &str, places: &Places) -> String {
    let folders =
        [("{project}", &places.project), ("{home}", &places.home), ("{state}", &places.state())];
    folders
        .iter()
        .fold(text.into(), |text, (name, path)| text.replace(name, &path.to_string_lossy()))
}

pub fn fill_in_json(value: &Value, places: &Places) -> Value {
    match value {
        Value::String(text) => fill_in(text, places).into(),
        Value::Array(items) => items.iter().map(|item| fill_in_json(item, places)).collect(),
        Value::Object(keys) => {
            keys.iter().map(|(key, value)| (key, fill_in_json(value, places))).collect()
        }
        other => other.clone(),
    }
}
