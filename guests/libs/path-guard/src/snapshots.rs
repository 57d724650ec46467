//! Keeps the agent away from the snapshots, which hold raw secrets and are the user's backup.

use hookhost_guard_core::{Rule, Target, Workspace};
use hookhost_sdk::place;
use hookhost_shell::options::Grammar;
use hookhost_shell::{Access, Action, Invocation, Machine, Path};

use crate::rules::{REACH, RESTORE};

/// Whether the access reaches the snapshots: directly, by a glob, or by reading their parent.
pub fn are_reached_by(access: &Access, target: &Target) -> bool {
    let (store, path) = (Path::literal(place("snapshots")), target.path().ignoring_case());
    let mut leading_steps = path.split('/').take(store.split('/').count());
    let leads_in = path.leads_into(&store) && leading_steps.all(|step| step != "**");
    let reads_parent = access.action == Action::Read
        && access.is_recursive
        && target.fixed.ignoring_case() == store.parent().ignoring_case();
    access.machine == Machine::Local && !store.is_empty() && (leads_in || reads_parent)
}

/// Whether a search or a copy of a client's whole folder includes the snapshots.
pub fn are_searched_by(access: &Access, target: &Target, workspace: &Workspace) -> bool {
    let is_clients = workspace.clients.iter().any(|client| *target.fixed == *client.user_folder);
    is_clients
        && access.is_recursive
        && target.is_everything()
        && Path::literal(place("snapshots")).is_within(&target.fixed)
}

pub fn rule_for(call: &Invocation) -> Option<&'static Rule> {
    let options = Grammar::exact(&[]).parse(&call.arguments);
    let command = options.operand(0);
    if call.program != "hookhost"
        || !["undo", "redo"].contains(&command.as_str())
        || options.has(&["-h", "--help"])
    {
        return None;
    }
    // After an option, `list` is a path.
    match call.arguments.get(1).map(|word| word.as_str()) {
        Some("list" | "help") if command == "undo" => None,
        _ if ["show", "clear"].contains(&options.operand(1).as_str()) => Some(&REACH),
        _ => Some(&RESTORE),
    }
}
