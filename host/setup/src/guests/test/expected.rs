//! What a case can expect.

use hookhost_event::{Effect, Kind};
use hookhost_repo::Places;
use serde::Deserialize;

use super::placeholders::fill_in;

#[derive(Deserialize)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "an effect's name, or a table of `kind`, `contains` and `rule`"
)]
pub enum ExpectedEffect {
    Kind(Kind),
    Detailed { kind: Kind, contains: Option<String>, rule: Option<String> },
}

#[derive(Deserialize)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "the file's text, `{ contains = \"TEXT\" }`, or whether it exists"
)]
pub enum ExpectedFile {
    Exists(bool),
    Text(String),
    Part { contains: String },
}

impl ExpectedEffect {
    fn parts(&self) -> (Kind, Option<&String>, Option<&String>) {
        match self {
            Self::Kind(kind) => (*kind, None, None),
            Self::Detailed { kind, contains, rule } => (*kind, contains.as_ref(), rule.as_ref()),
        }
    }

    pub fn is_met_by(&self, effect: &Effect, places: &Places) -> bool {
        let (kind, contains, rule) = self.parts();
        kind == effect.kind
            && contains.is_none_or(|text| effect.text.contains(&fill_in(text, places)))
            && rule.is_none_or(|rule| effect.rule.as_ref() == Some(rule))
    }

    pub fn in_words(&self) -> String {
        let (kind, contains, rule) = self.parts();
        let rule = rule.map(|rule| format!(" by rule {rule}")).unwrap_or_default();
        let contains = contains.map(|text| format!(", containing {text:?}")).unwrap_or_default();
        format!("{kind}{rule}{contains}")
    }
}
