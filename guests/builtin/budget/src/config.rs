//! The budget's config.

use hookhost_transcript::prices::Prices;
use serde::Deserialize;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub session_usd: Option<Limit>,
    pub day_usd: Option<Limit>,
    pub prices: Prices,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "serde_json::Value")]
pub struct Limit(pub f64);

impl TryFrom<serde_json::Value> for Limit {
    type Error = String;

    fn try_from(given: serde_json::Value) -> Result<Self, String> {
        let fault = || {
            format!("the limit is {given}, expected a number of dollars above 0, such as 20 or 7.5")
        };
        given.as_f64().filter(|dollars| *dollars > 0.0).map(Self).ok_or_else(fault)
    }
}
