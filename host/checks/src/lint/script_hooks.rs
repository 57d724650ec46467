//! A policy's script hooks in the client's format, so that `lint` checks them after an import.

use std::sync::Arc;

use hookhost_base::Source;
use hookhost_policy::{Policy, Program, Scope, Script};
use hookhost_repo::Places;
use serde_json::json;

use super::tree::Node;

/// None for a policy with no scripts. `validate` reports the policy's own faults.
pub fn read(source: &Arc<Source>, places: &Places) -> Option<Node> {
    let mut events: Vec<(String, Vec<Node>)> = Vec::new();
    let policy = Policy::parse(Arc::clone(source), Scope::Given, places);
    for hook in policy.hooks.iter().filter(|hook| hook.inherited_from.is_none()) {
        let handler = match &hook.program {
            Program::Script(Script::Shell(line)) => json!({"type": "command", "command": line}),
            Program::Script(Script::Exec(words)) => {
                json!({"type": "command", "command": words[0], "args": words[1..]})
            }
            Program::Guest(_) => continue,
        };
        let group = json!({"matcher": hook.matcher.text, "hooks": [handler]});
        for event in &hook.on {
            let group = Node::at(&hook.place("command").span, &group);
            match events.iter_mut().find(|(name, _)| name == event) {
                Some((_, groups)) => groups.push(group),
                None => events.push((event.clone(), vec![group])),
            }
        }
    }
    let lists = events.into_iter().map(|(name, groups)| (name, Node::list(groups)));
    (lists.len() > 0).then(|| Node::map([("hooks".into(), Node::map(lists))]))
}
