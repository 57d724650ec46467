//! What all the sessions under one policy have cost today.

use std::collections::BTreeMap;

use hookhost_sdk::keyvalue::{self, Scope};
use hookhost_sdk::{Result, time};

/// Dollars by day. It holds only today's, and those of days that a wrong clock has put after it.
const KEY: &str = "days";

pub fn today() -> String {
    time::day_of(&time::format(time::now())).into()
}

/// Adds what a session has gained on each day, and returns today's sum.
pub fn add(gains: &BTreeMap<String, f64>) -> Result<f64> {
    let stored = keyvalue::get(Scope::Policy, KEY)?;
    let mut days: BTreeMap<String, f64> = serde_json::from_str(stored.as_deref().unwrap_or("{}"))?;
    let today = today();
    for (day, dollars) in gains {
        *days.entry(day.clone()).or_default() += dollars;
    }
    if !gains.is_empty() {
        keyvalue::set(
            Scope::Policy,
            KEY,
            &serde_json::to_string(&BTreeMap::from_iter(days.range(today.clone()..)))?,
        )?;
    }
    Ok(days.get(&today).copied().unwrap_or_default())
}
