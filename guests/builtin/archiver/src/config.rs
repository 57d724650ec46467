//! The archiver's config.

use std::collections::BTreeMap;

use hookhost_transcript::prices::Prices;
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// Zero keeps archives forever.
    pub retention_months: u32,
    /// The host sets this when archives are kept for longer than the policy says.
    pub retention_note: Option<String>,
    pub compress_old_archives: bool,
    /// A session gets a tag when one of its prompts holds one of the tag's keywords.
    pub tags: BTreeMap<String, Vec<String>>,
    pub prices: Prices,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            retention_months: 0,
            retention_note: None,
            compress_old_archives: true,
            tags: BTreeMap::new(),
            prices: Prices::default(),
        }
    }
}
