//! What a bill costs at list price, in US dollars.
//!
//! Each request is priced by the list of its own day, at the time of a report, so a configured
//! price reaches past sessions too. A model in fast mode is named `MODEL-fast`.

mod rates;
mod table;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

pub use self::rates::Rates;
pub use self::table::AS_OF;
use crate::meter::{Charge, TIERS};
use crate::usage::Metered;

/// The built-in prices, and before them those of a config's `prices` table, by model.
#[derive(Default, Deserialize)]
pub struct Prices(BTreeMap<String, Configured>);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Configured {
    input: Rate,
    output: Rate,
    cache_read: Option<Rate>,
    cache_write: Option<Rate>,
    cache_write_1h: Option<Rate>,
    /// In `long`: the length of prompt above which its rates hold, for the whole request.
    #[serde(default)]
    above: Tier,
    long: Option<Box<Configured>>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "f64")]
struct Rate(f64);

impl TryFrom<f64> for Rate {
    type Error = String;

    fn try_from(rate: f64) -> Result<Self, String> {
        let fault =
            || format!("the price is {rate}, expected dollars for a million tokens, 0 or more");
        (rate >= 0.0).then_some(Self(rate)).ok_or_else(fault)
    }
}

#[derive(Deserialize)]
#[serde(try_from = "u64")]
struct Tier(u64);

impl Default for Tier {
    fn default() -> Self {
        Self(200_000)
    }
}

impl TryFrom<u64> for Tier {
    type Error = String;

    fn try_from(length: u64) -> Result<Self, String> {
        let fault =
            || format!("no counts are kept apart at {length} tokens, expected one of {TIERS:?}");
        TIERS.contains(&length).then_some(Self(length)).ok_or_else(fault)
    }
}

impl Configured {
    fn rates(&self, above: u64) -> Rates {
        let own = self.long.as_deref().filter(|long| above >= long.above.0).unwrap_or(self);
        let usual = Rates::new(own.input.0, own.output.0, own.input.0 / 10.0);
        let or = |rate: Option<Rate>, usual| rate.map_or(usual, |Rate(rate)| rate);
        Rates {
            cache_read: or(own.cache_read, usual.cache_read),
            cache_write: or(own.cache_write, usual.cache_write),
            cache_write_1h: or(own.cache_write_1h, usual.cache_write_1h),
            ..usual
        }
    }
}

impl Prices {
    /// An error is the name under which the model lacks a price.
    pub fn cost_of(&self, charge: &Charge) -> Result<f64, String> {
        if charge.counts == Metered::default() {
            return Ok(0.0);
        }
        let suffix = if charge.is_fast { "-fast" } else { "" };
        let (name, plain) = (charge.name(), plain_name(&charge.model) + suffix);
        let is_meant = |(known, _): &(&String, &Configured)| plain_name(known) == plain;
        let configured = self.0.get(&name).or_else(|| Some(self.0.iter().find(is_meant)?.1));
        let rates = configured.map(|configured| configured.rates(charge.above));
        let rates = rates.or_else(|| table::rates(&plain, &charge.day, charge.above));
        rates.map(|rates| rates.cost_of(charge.counts)).ok_or(name)
    }
}

/// A model's name without what providers and snapshots add to it, and with `-` for each `.`.
fn plain_name(model: &str) -> String {
    let model = model.to_lowercase();
    let name = model.rsplit('/').next().unwrap_or_default();
    let name = name.rsplit("anthropic.").next().unwrap_or_default();
    let name = name.split(['@', '[']).next().unwrap_or_default().replace('.', "-");
    let is_number = |word: &str| word.bytes().all(|byte| byte.is_ascii_digit());
    let is_addition = |word: &str| {
        ["latest", "preview", "customtools", "v1", "v1:0", "v2:0"].contains(&word)
            || (is_number(word) && [4, 8].contains(&word.len()) && word.starts_with("20"))
    };
    let words = Vec::from_iter(name.split('-'));
    // Any other word after a date names another model, such as one for speech.
    let is_the_end = |at: &usize| {
        is_addition(words[*at]) && words[*at..].iter().all(|it| is_addition(it) || is_number(it))
    };
    words[..(0..words.len()).find(is_the_end).unwrap_or(words.len())].join("-")
}

/// A sum of money, and what is missing from it.
#[derive(Clone, Debug, Default)]
pub struct Cost {
    /// For the models that have a price.
    pub known: f64,
    pub unpriced_models: BTreeSet<String>,
    /// The clients of which a transcript has replies, and no counts of tokens.
    pub uncounted_clients: BTreeSet<String>,
}

impl Cost {
    /// Returns the dollars that the known part has gained.
    pub fn add(&mut self, charge: &Charge, prices: &Prices) -> f64 {
        let dollars = prices.cost_of(charge).unwrap_or_else(|model| {
            self.unpriced_models.insert(model);
            0.0
        });
        self.known += dollars;
        dollars
    }

    pub fn join(&mut self, other: &Self) {
        self.known += other.known;
        self.unpriced_models.extend(other.unpriced_models.iter().cloned());
        self.uncounted_clients.extend(other.uncounted_clients.iter().cloned());
    }

    pub fn is_whole(&self) -> bool {
        self.unpriced_models.is_empty() && self.uncounted_clients.is_empty()
    }

    /// None if something was used, and none of it has a price.
    pub fn usd(&self) -> Option<f64> {
        (self.is_whole() || self.known > 0.0).then(|| (self.known * 1e6).round() / 1e6)
    }
}

impl std::fmt::Display for Cost {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.usd() {
            None => f.write_str("unknown"),
            Some(_) if self.is_whole() => f.write_str(&dollars(self.known)),
            Some(_) => write!(f, "{} + unknown", dollars(self.known)),
        }
    }
}

impl Serialize for Cost {
    fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let keys = serde_json::json!({
            "cost_usd": self.usd(),
            "unpriced_models": self.unpriced_models,
            "uncounted_clients": self.uncounted_clients,
        });
        keys.serialize(to)
    }
}

/// In cents, except that a smaller sum must not look like nothing.
pub fn dollars(sum: f64) -> String {
    if sum > 0.0 && sum < 0.01 { format!("${:.4}", sum.max(0.0001)) } else { format!("${sum:.2}") }
}
