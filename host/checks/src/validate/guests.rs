//! Whether each guest can do what the policy asks. These checks give the guests no grants.

use std::sync::Arc;

use hookhost_base::Diagnostic;
use hookhost_policy::{Guest, Hook, Policy, builtin};
use hookhost_sandbox::surface::{GuestInterface, Role};
use hookhost_sandbox::{Sandbox, preopen_obstacle};

pub fn review(policy: &Policy, sandbox: &Arc<Sandbox>) -> Vec<Diagnostic> {
    let mut problems = Vec::new();
    for guest in policy.guests_in_use() {
        let place = guest.place.clone().unwrap_or_default();
        let fitting = sandbox.surface(guest).and_then(|surface| {
            surface.roles.iter().try_for_each(|role| sandbox.check_fit(guest, *role))?;
            Ok(surface)
        });
        let surface = match fitting {
            Ok(surface) => surface,
            Err(failure) => {
                let (cause, fix) = failure.cause_and_fix();
                let fix = fix.unwrap_or("build the guest, or correct `source`");
                let message = format!("the guest `{}` cannot be used: {cause}", guest.name);
                problems.push(policy.error("bad-guest", place, message).fix(fix));
                continue;
            }
        };
        if surface.has(Role::Checker) {
            problems.extend(sandbox.config_faults(policy, guest));
        }
        problems.extend(policy.unmet_needs(guest));
        if surface.imports("shell") {
            // A compile failure is reported later, when the guest uses `shell`.
            let _ = sandbox.compile(&Guest::of(&builtin::SHELL_PARSER));
        }
        let own_hooks = policy.hooks_and_commands().filter(|hook| !hook.is_from_preset);
        problems.extend(own_hooks.flat_map(|hook| misuses(policy, hook, guest, &surface)));
        let is_used = policy
            .hooks_and_commands()
            .flat_map(|hook| hook.guests())
            .any(|used| used.name == guest.name);
        if !is_used && guest.builtin().is_none() {
            let message = format!("no hook runs `{}`", guest.name);
            let fix = format!("add a `[[hook]]` with `guest = \"{}\"`", guest.name);
            problems.push(policy.warning("unused-guest", place, message).fix(fix));
        }
    }
    problems
}

fn misuses(
    policy: &Policy,
    hook: &Hook,
    guest: &Guest,
    surface: &GuestInterface,
) -> Vec<Diagnostic> {
    let name = &guest.name;
    let mut problems = Vec::new();
    if hook.rights.through.as_ref().is_some_and(|filter| filter.name == *name)
        && !surface.has(Role::Filter)
    {
        let problem =
            policy.error("not-a-filter", hook.place("through"), format!("`{name}` is no filter"));
        problems.push(problem.fix("name a guest that exports `filter`, such as `sanitizer`"));
    }
    if !hook.runs_guest(name) {
        return problems;
    }
    let role = if hook.is_command() { Role::Command } else { Role::Handler };
    if !surface.has(role) {
        let message = format!("`{name}` does not export `{}`", role.interface());
        let fix = "`hookhost guest inspect` shows what it exports";
        problems.push(policy.error("bad-guest", hook.place("guest"), message).fix(fix));
    }
    // The toolchains for JavaScript and Python import the whole world, whatever the guest uses.
    let imports_everything = surface.imports("workers") && surface.imports("approvals");
    let files_are_optional =
        imports_everything || guest.builtin().is_some_and(|builtin| builtin.files_are_optional);
    if surface.imports("files") && hook.rights.files.is_empty() && !files_are_optional {
        let message = format!("`{name}` imports files, and this hook grants none");
        let fix = "if it needs any, add a grant such as `read = [\"{project}/src/**\"]`";
        problems.push(policy.warning("no-grant", hook.place("guest"), message).fix(fix));
    }
    for (grant, pattern) in
        hook.rights.files.iter().filter(|_| !surface.imports("files") && !hook.runs_programs())
    {
        let (message, fix) = match preopen_obstacle(&hook.rights, *grant, pattern) {
            _ if !surface.imports_wasi_files() => {
                (format!("`{name}` cannot use files at all"), "remove the grant")
            }
            Some(obstacle) => (
                format!("`{}` is not preopened for `{name}`: {obstacle}", pattern.text),
                "grant `read` on a whole folder, or use hookhost's own `files` import",
            ),
            None => continue,
        };
        let place = hook.item_place(grant.name(), &pattern.text);
        problems.push(policy.warning("unused-grant", place, message).fix(fix));
    }
    problems
}
