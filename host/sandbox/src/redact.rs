//! Passes text that is about to be stored through the built-in filter.

use std::sync::Arc;

use hookhost_policy::{Guest, builtin};

use crate::sandbox::Sandbox;

impl Sandbox {
    /// None if the filter fails.
    pub fn redact(self: &Arc<Self>, text: &str) -> Option<String> {
        let mut filter = Guest::of(builtin::GUESTS.iter().find(|guest| guest.is_filter)?);
        let key = filter.patterns_key()?;
        // All policies' patterns apply, since they only redact more. A bad pattern is an error.
        let configs =
            self.policies.sound().filter_map(|policy| policy.guest(&filter.name)?.config.get(key));
        let patterns =
            configs.flat_map(|list| list.as_array().cloned().unwrap_or(vec![list.clone()]));
        filter.config.insert(key.into(), patterns.collect());
        self.filter_text(&Arc::new(filter), text).ok()
    }

    /// Redacts many texts with one filter instance. If the filter fails, every text becomes None.
    pub fn redact_each(self: &Arc<Self>, mut texts: Vec<&mut Option<String>>) {
        let raw: Vec<Option<String>> = texts.iter_mut().map(|text| text.take()).collect();
        let redacted = serde_json::to_string(&raw).ok().and_then(|json| self.redact(&json));
        let redacted: Vec<Option<String>> =
            redacted.and_then(|json| serde_json::from_str(&json).ok()).unwrap_or_default();
        texts.into_iter().zip(redacted).for_each(|(text, redacted)| *text = redacted);
    }
}
