//! The values that Terraform's state marks as sensitive, whatever their names and forms.

use serde_json::Value;

/// Each value with its output's or resource's name. Providers also mark plain settings, such as a
/// region, so only a password counts without `looks_secret`.
pub fn sensitive_values(text: &str, looks_secret: fn(&str) -> bool) -> Vec<(String, String)> {
    let state: Value = serde_json::from_str(text).unwrap_or_default();
    let (mut found, mut passwords) = (Vec::new(), Vec::new());
    for (name, output) in state["outputs"].as_object().into_iter().flatten() {
        if output["sensitive"] == true {
            add_strings(name, &output["value"], &mut found);
        }
    }
    for resource in items(&state["resources"]) {
        let name = resource["name"].as_str().unwrap_or_default();
        for instance in items(&resource["instances"]) {
            let attributes = &instance["attributes"];
            for path in items(&instance["sensitive_attributes"]) {
                add_strings(name, items(path).iter().fold(attributes, step_into), &mut found);
            }
            if resource["type"] == "random_password" {
                add_strings(name, &attributes["result"], &mut passwords);
            }
        }
    }
    found.retain(|(_, value)| looks_secret(value));
    [passwords, found].concat()
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// A step names an attribute, or holds a map's key or a list's index as a typed value.
fn step_into<'a>(value: &'a Value, step: &Value) -> &'a Value {
    match step["value"].get("value").unwrap_or(&step["value"]) {
        Value::String(key) => &value[key],
        index => index.as_u64().map_or(&Value::Null, |index| &value[index as usize]),
    }
}

fn add_strings(name: &str, value: &Value, found: &mut Vec<(String, String)>) {
    match value {
        Value::String(text) => found.push((name.into(), text.clone())),
        Value::Array(list) => list.iter().for_each(|item| add_strings(name, item, found)),
        Value::Object(fields) => fields.iter().for_each(|(key, it)| add_strings(key, it, found)),
        _ => {}
    }
}
