//! `validate --expand`: a policy with its presets and commands spelled out.

use std::sync::Arc;

use anyhow::ensure;
use hookhost_policy::edit::{Draft, Keys};
use hookhost_policy::{Hook, Policy};
use serde_json::Value;

/// A policy with no preset and no `extends` that has the same effect.
pub fn expanded(policy: &Policy) -> anyhow::Result<String> {
    let mut draft = Draft::parse("version = 1\npreset = \"none\"\n")?;
    for guest in policy.guests_in_use().filter(|guest| guest.is_declared()) {
        draft.set("guest", &guest.name, &guest.to_keys(&policy.folder))?;
    }
    for hook in &policy.hooks {
        let mut keys = keys_in(policy, hook)?;
        if !hook.runs_guest(&hook.name) {
            keys.insert("name".into(), hook.name.as_str().into());
        }
        draft.add_hook(&keys)?;
    }
    let is_replaced = |command: &Arc<Hook>| {
        policy
            .commands
            .iter()
            .any(|own| own.name == command.name || own.name == command.command_word())
    };
    let built_in = policy.builtin_commands().into_iter().filter(|command| !is_replaced(command));
    for command in built_in.chain(policy.commands.iter().cloned()) {
        draft.set("command", &command.name, &keys_in(policy, &command)?)?;
    }
    Ok(draft.text())
}

/// The keys that declare `hook` in the policy's own file, where `{policy}` may be another folder.
fn keys_in(policy: &Policy, hook: &Hook) -> anyhow::Result<Keys> {
    let keys = hook.to_keys();
    let json = Value::from(keys.clone()).to_string();
    if hook.folder == policy.folder || !json.contains("{policy}") {
        return Ok(keys);
    }
    let folder = hook.folder.to_string_lossy();
    ensure!(
        folder.chars().all(|c| c.is_alphanumeric() || "/._-+@".contains(c)),
        "`{}` uses `{{policy}}`, and {folder} cannot be written in its place without quoting; expand the file in that folder by itself",
        hook.name
    );
    Ok(serde_json::from_str(&json.replace("{policy}", &folder))?)
}
