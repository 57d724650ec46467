//! What all the sessions under one policy have cost today.

use std::collections::BTreeMap;

use hookhost_sdk::keyvalue::{self, Scope};
use hookhost_sdk::{Result, time};
use serde::{Deserialize, Serialize};

const KEY: &str = "days";

pub fn today() -> String {
    time::day_of(&time::format(time::now())).into()
}

/// Dollars by day.
#[derive(Default, Serialize, Deserialize)]
pub struct Days(BTreeMap<String, f64>);

impl Days {
    pub fn load() -> Result<Self> {
        Ok(serde_json::from_str(keyvalue::get(Scope::Policy, KEY)?.as_deref().unwrap_or("{}"))?)
    }

    /// Keeps today's sum, and those of the days that a wrong clock has put after it.
    pub fn save(mut self) -> Result<()> {
        Ok(keyvalue::set(Scope::Policy, KEY, &serde_json::to_string(&self.0.split_off(&today()))?)?)
    }

    pub fn add(&mut self, day: String, dollars: f64) {
        *self.0.entry(day).or_default() += dollars;
    }

    pub fn of_today(&self) -> f64 {
        self.0.get(&today()).copied().unwrap_or_default()
    }
}
