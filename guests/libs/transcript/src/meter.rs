//! Counts what each request is billed for, once, and in a form that any price list can be put to.

use std::borrow::Cow;
use std::collections::VecDeque;

use hookhost_sdk::time::day_of;
use serde::{Deserialize, Serialize};

use crate::record::Record;
use crate::usage::Metered;

/// The prompt lengths above which a model can cost more. Stored bills are split at these.
pub const TIERS: [u64; 7] = [32_000, 100_000, 128_000, 200_000, 256_000, 272_000, 512_000];
/// The records of one reply are never further apart than this.
const WINDOW: usize = 24;

/// The requests to one model on one day that have the same rates.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Charge {
    pub day: String,
    pub model: String,
    /// The highest of [`TIERS`] that their prompts were longer than, or zero.
    pub above: u64,
    pub is_fast: bool,
    pub counts: Metered,
}

impl Charge {
    /// The name under which its price goes.
    pub fn name(&self) -> String {
        format!("{}{}", self.model, if self.is_fast { "-fast" } else { "" })
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Bill(pub Vec<Charge>);

impl Bill {
    pub fn add(&mut self, new: Charge) {
        let has_its_rates = |old: &&mut Charge| {
            (&old.day, &old.model, old.above, old.is_fast)
                == (&new.day, &new.model, new.above, new.is_fast)
        };
        match self.0.iter_mut().rev().take(WINDOW).find(has_its_rates) {
            Some(old) => old.counts = old.counts.zip(new.counts, u64::saturating_add),
            None => self.0.push(new),
        }
    }
}

/// The newest replies by id. Each record of a reply repeats its usage, which grows as it does.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Meter(VecDeque<(String, Metered)>);

impl Meter {
    /// What an assistant's record adds, and whether it starts a reply. `time` dates the charges.
    pub fn add(&mut self, record: &Record, time: Option<&str>) -> (Vec<Charge>, bool) {
        let id = record.reply_id().unwrap_or_default();
        let (is_new, mut charges) =
            (self.0.iter().all(|(known, _)| id.is_empty() || *known != id), Vec::new());
        let mut charge = |id: &str, model: Option<Cow<str>>, usage: Metered| {
            let counts = self.growth(id, usage);
            let model = model.or((counts != Metered::default()).then(|| "unknown".into()));
            let prompt = if record.is_total() { 0 } else { usage.tokens.prompt() };
            charges.extend(model.map(|model| Charge {
                day: time.map_or("unknown", day_of).into(),
                model: model.into(),
                above: TIERS.into_iter().rfind(|tier| prompt > *tier).unwrap_or_default(),
                is_fast: record.is_fast(),
                counts,
            }));
        };
        charge(&id, record.model(), record.usage());
        for (index, (model, usage)) in record.side_usage().into_iter().enumerate() {
            let step = if id.is_empty() { String::new() } else { format!("{id} step {index}") };
            charge(&step, model.or_else(|| record.model()), usage);
        }
        (charges, is_new)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Keeps only the newest replies.
    pub fn truncate(&mut self, count: usize) {
        self.0.truncate(count);
    }

    fn growth(&mut self, id: &str, usage: Metered) -> Metered {
        if id.is_empty() {
            return usage;
        }
        let Some((_, counted)) = self.0.iter_mut().find(|(known, _)| known == id) else {
            self.0.push_front((id.into(), usage));
            self.0.truncate(WINDOW);
            return usage;
        };
        let growth = usage.zip(*counted, u64::saturating_sub);
        *counted = counted.zip(usage, u64::max);
        growth
    }
}
