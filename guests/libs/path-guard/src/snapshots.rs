//! Keeps the agent away from the snapshots, which hold raw secrets and are the user's backup.

use hookhost_guard_core::{Rule, Surroundings, Target, ask, deny};
use hookhost_sdk::place;
use hookhost_shell::options::Grammar;
use hookhost_shell::paths::{self, beneath};
use hookhost_shell::{Access, Action, Invocation, Machine};

pub static REACH: Rule = deny(
    "path.reach-snapshots",
    "read, change or delete the user's snapshots, which hold raw secrets",
    "Tell the user that `hookhost undo` brings lost work back.",
);
pub static RESTORE: Rule = ask(
    "path.restore-snapshot",
    "overwrite the user's files from a snapshot",
    "Tell the user what was lost; they can run `hookhost undo`.",
);

/// Whether the access reaches the snapshots: directly, by a glob, or by reading their parent.
pub fn are_reached_by(access: &Access, target: &Target) -> bool {
    let (store, path) = (place("snapshots").to_lowercase(), target.path().to_lowercase());
    let (mut steps, mut store_steps) = (path.split('/'), store.split('/'));
    let leads_in = store_steps.all(|wanted| {
        steps.next().is_some_and(|step| paths::expands_to(step, wanted) && step != "**")
    });
    let reads_parent = access.action == Action::Read
        && access.is_recursive
        && target.fixed.to_lowercase() == paths::parent(&store);
    access.machine == Machine::Local && !store.is_empty() && (leads_in || reads_parent)
}

/// Whether a search or a copy of a client's whole folder includes the snapshots.
pub fn are_searched_by(access: &Access, target: &Target, surroundings: &Surroundings) -> bool {
    let is_clients = surroundings.clients.iter().any(|client| client.user_folder == target.fixed);
    is_clients
        && access.is_recursive
        && target.is_everything()
        && beneath(&place("snapshots"), &target.fixed).is_some()
}

pub fn rule_for(call: &Invocation) -> Option<&'static Rule> {
    let options = Grammar::exact(&[]).parse(&call.arguments);
    if call.program != "hookhost" || options.operand(0) != "undo" || options.has(&["-h", "--help"])
    {
        return None;
    }
    match options.operand(1) {
        "list" | "help" => None,
        "show" | "clear" => Some(&REACH),
        _ => Some(&RESTORE),
    }
}
