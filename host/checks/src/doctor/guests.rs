//! The health checks that guests run on their own data.

use std::sync::Arc;

use hookhost_policy::trust::Trust;
use hookhost_policy::{Hook, Policies};
use hookhost_repo::Places;
use hookhost_sandbox::Sandbox;
use hookhost_sandbox::surface::Role;
use hookhost_store::logs::Logs;

use super::check::Check;

/// Asks each guest once, with the rights of its first trusted command or hook.
pub fn health(policies: &Policies, places: &Places, fix: bool) -> Vec<Check> {
    let logs = if fix { Logs::Stored(places.state()) } else { Logs::kept() };
    let sandbox = Arc::new(Sandbox::new(places, policies.clone(), logs));
    let trust = Trust::of(places);

    let (mut checks, mut asked) = (Vec::new(), Vec::new());
    for hook in commands(policies).iter().chain(policies.hooks()) {
        let Some(guest) = hook.guest() else { continue };
        if asked.contains(&guest.name) || !trust.permits(hook) {
            continue;
        }
        asked.push(guest.name.clone());
        if !sandbox.surface(guest).is_ok_and(|surface| surface.has(Role::Checker)) {
            continue;
        }
        match sandbox.check_health(hook, fix) {
            Ok(found) => checks.extend(found.into_iter().map(Check::from)),
            Err(failure) => {
                let cure = "report this to the guest's author";
                checks.push(Check::failed(&guest.name, failure.message, cure));
            }
        }
    }
    checks
}

/// The commands in effect, the built-in ones first.
fn commands(policies: &Policies) -> Vec<Arc<Hook>> {
    let builtin =
        policies.sound().flat_map(|policy| policy.builtin_commands()).map(|hook| hook.name.clone());
    let declared =
        policies.sound().flat_map(|policy| &policy.commands).map(|hook| hook.name.clone());
    builtin.chain(declared).filter_map(|name| policies.command(&name, None)).collect()
}
