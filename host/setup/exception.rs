//! The change to the user's policy with which a stop does not come again in this project.

use std::sync::Arc;

use anyhow::Context;
use serde_json::Value;

use super::target;
use crate::diagnostic::Source;
use crate::places::Places;
use crate::policy::edit::{Draft, Keys};
use crate::policy::{Policy, Scope};
use crate::store::stops::{Objection, Stop};

pub struct Exception {
    pub source: Arc<Source>,
    /// The policy with the exception in it.
    pub text: String,
}

impl Exception {
    pub fn for_stop(stop: &Stop, places: &Places) -> anyhow::Result<Self> {
        let source = Source::read_or(&places.user_policy(), "")?;
        let mut text = source.text.clone();
        if !source.path.exists() {
            text = first_policy(places).into();
        }
        for objection in &stop.objections {
            text = with_exception(&sound(&text, places)?, objection, places)?;
        }
        sound(&text, places)?;
        Ok(Self { source, text })
    }
}

/// A new policy must change nothing else. Beside a project's, it would bring the default preset to
/// that project. With no policy at all, that preset is what runs today.
fn first_policy(places: &Places) -> &'static str {
    match places.project_policy() {
        Some(_) => "version = 1\npreset = \"none\"\n",
        None => "version = 1\n",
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
    // A project's list takes the place of the general one, so it starts as a copy of that.
    let mut lists = Keys::new();
    for (key, items) in more {
        let mut list =
            guest.config.get(&key).and_then(Value::as_array).cloned().unwrap_or_default();
        for item in items.as_array().into_iter().flatten() {
            if !list.contains(item) {
                list.push(item.clone());
            }
        }
        lists.insert(key, list.into());
    }
    let mut draft = Draft::parse(&policy.source.text)?;
    let project = places.main_checkout.to_string_lossy();
    draft.set_at(&["project", &project, "guest", &guest.name, "config"], &lists)?;
    Ok(draft.text())
}
