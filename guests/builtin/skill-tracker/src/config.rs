//! The tracker's config.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;

use serde::Deserialize;

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub batch_size: NonZeroUsize,
    pub max_invocations_per_skill: usize,
    /// Skill names by category.
    pub categories: BTreeMap<String, Vec<String>>,
}

impl Default for Config {
    fn default() -> Self {
        let batch_size = const { NonZeroUsize::new(10).unwrap() };
        Self { batch_size, max_invocations_per_skill: 100, categories: BTreeMap::new() }
    }
}
