//! The change to the user's policy that prevents a stop from recurring in this project.

use std::sync::Arc;

use anyhow::{Context, ensure};
use hookhost_base::Source;
use hookhost_policy::edit::{Draft, Keys};
use hookhost_policy::{Policy, Scope};
use hookhost_repo::Places;
use hookhost_store::stops::{Objection, Stop};
use serde_json::Value;

use crate::target::{self, FALLBACK_POLICY};

pub struct Exception {
    pub source: Arc<Source>,
    /// The policy's text, including the exception.
    pub text: String,
}

impl Exception {
    pub fn for_stop(stop: &Stop, places: &Places) -> anyhow::Result<Self> {
        ensure!(
            !places.home.starts_with(&places.main_checkout),
            "this is no project's folder, and an exception for it would hold in all your projects; allow it once or with --session"
        );
        let source = Source::read_or(&places.user_policy(), "")?;
        let mut text = if source.path.exists() { &source.text } else { FALLBACK_POLICY }.to_owned();
        for objection in &stop.objections {
            text = with_exception(&sound(&text, places)?, objection, places)?;
        }
        sound(&text, places)?;
        Ok(Self { source, text })
    }
}

fn sound(text: &str, places: &Places) -> anyhow::Result<Policy> {
    let source = Source::new(places.user_policy(), text);
    Ok(target::sound(Policy::parse(source, Scope::User, places))?)
}

fn with_exception(
    policy: &Policy,
    objection: &Objection,
    places: &Places,
) -> anyhow::Result<String> {
    let more: Option<Keys> =
        objection.exception.as_ref().and_then(|json| serde_json::from_str(json).ok());
    let (more, guest) = more.zip(policy.guest(&objection.hook)).with_context(|| {
        format!(
            "no exception in your policy can lift `{}`; allow it once or with --session, or change the policy that has it",
            objection.name()
        )
    })?;
    let project = places.main_checkout.to_string_lossy();
    let written: Value = toml::from_str(&policy.source.text)?;
    let own = &written["project"][&*project]["guest"][&guest.name];
    let mut draft = Draft::parse(&policy.source.text)?;
    for (key, items) in more {
        // A list under `config` would replace the guest's general list.
        let replaces_none = !guest.config.contains_key(&key) || own["config"][&key].is_array();
        let table = if replaces_none { "config" } else { "add" };
        let mut list = own[table][&key].as_array().cloned().unwrap_or_default();
        for item in items.as_array().into_iter().flatten() {
            if !list.contains(item) {
                list.push(item.clone());
            }
        }
        let keys = Keys::from_iter([(key, list.into())]);
        draft.set_at(&["project", &project, "guest", &guest.name, table], &keys)?;
    }
    Ok(draft.text())
}
