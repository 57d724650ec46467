//! Passes what is about to be logged through the built-in filter.

use std::sync::Arc;

use hookhost_policy::builtin::{self, PATTERNS_KEY};
use hookhost_policy::{Code, Guest, Policies};
use hookhost_sandbox::{RunContext, Sandbox};
use hookhost_store::safeguards::Safeguards;

pub struct Redactor<'a> {
    pub policies: &'a Policies,
    pub context: &'a Arc<RunContext>,
    /// Started here if no guest has needed it.
    pub sandbox: &'a mut Option<Arc<Sandbox>>,
}

impl Redactor<'_> {
    /// None if the filter fails.
    pub fn redact(&mut self, text: &str) -> Option<String> {
        let context = self.context;
        context.safeguards.get_or_init(|| Safeguards::in_effect(self.policies, &context.places));
        *self.sandbox = self.sandbox.take().or_else(|| Sandbox::new(&context.places).ok());
        let filter = builtin::GUESTS.iter().find(|guest| guest.is_filter)?;
        let mut filter = Guest::new(filter.name, Code::Builtin(filter));
        // Every policy's patterns count, since they only redact more. One that is wrong fails the filter.
        let configs = self
            .policies
            .sound()
            .filter_map(|policy| policy.guest(&filter.name)?.config.get(PATTERNS_KEY));
        let patterns: Vec<_> = configs
            .flat_map(|list| list.as_array().cloned().unwrap_or(vec![list.clone()]))
            .collect();
        filter.config.insert(PATTERNS_KEY.into(), patterns.into());
        self.sandbox.as_ref()?.filter_text(&Arc::new(filter), context, text).ok()
    }

    /// Redacts many texts with one instance of the filter. If that fails, none of them is left.
    pub fn redact_each(&mut self, mut texts: Vec<&mut Option<String>>) {
        let raw: Vec<Option<String>> = texts.iter_mut().map(|text| text.take()).collect();
        let redacted = serde_json::to_string(&raw).ok().and_then(|json| self.redact(&json));
        let redacted: Vec<Option<String>> =
            redacted.and_then(|json| serde_json::from_str(&json).ok()).unwrap_or_default();
        texts.into_iter().zip(redacted).for_each(|(text, redacted)| *text = redacted);
    }
}
