//! Whether each client sends the events that the hooks need, and waits for their answers.
//! `init` registers one client at a time, so the others fall behind when the shared policy grows.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use hookhost_base::Diagnostic;
use hookhost_base::text::commas;
use hookhost_clients as clients;
use hookhost_clients::{Client, claude};
use hookhost_policy::{Hook, Policies, Policy, Scope, registration};
use hookhost_repo::Places;

/// The events that a client sends, each with its timeout.
type Registered = BTreeMap<String, Duration>;

/// What a client's registration lacks for the hooks of one policy.
struct Shortfall<'a> {
    missing: Vec<&'a str>,
    /// The events on which the client gives up before a hook's own timeout.
    cut_short: Vec<&'a str>,
    fix: String,
}

impl<'a> Shortfall<'a> {
    fn of(
        client: &Client,
        registered: &Registered,
        hooks: &[&'a Arc<Hook>],
        is_users: bool,
    ) -> Self {
        let needed = registration::required_events(hooks).into_iter();
        let (mut cut_short, missing): (Vec<&str>, Vec<&str>) = needed
            .filter(|event| client.sends(event))
            .partition(|event| registered.contains_key(*event));
        cut_short.retain(|event| {
            let running = hooks.iter().filter(|hook| hook.runs_on(event));
            let longest = running.filter_map(|hook| hook.timeout).max().unwrap_or_default();
            client.format.timeout_granted(event, longest) > registered[*event]
        });
        let scope = if is_users { " --user" } else { "" };
        Self { missing, cut_short, fix: format!("run `{}{scope}`", client.init_command()) }
    }
}

/// The clients in use. Claude Code is left out if only other clients are set up.
pub fn clients_in_use(places: &Places) -> Vec<(&'static Client, Registered)> {
    let others = clients::others_set_up(places);
    let mut in_use: Vec<_> =
        others.map(|client| (client, client.registered_events(places))).collect();
    let with_claude_code = claude::settings::registered_events(places);
    if in_use.is_empty() || !with_claude_code.is_empty() {
        in_use.insert(0, (clients::DEFAULT, with_claude_code));
    }
    in_use
}

/// The shortfalls for `validate`, each located in the policy.
pub fn review(policy: &Policy, places: &Places) -> Vec<Diagnostic> {
    let hooks: Vec<_> = policy.hooks.iter().collect();
    let place_for = |event: &&str| {
        let own = hooks.iter().find(|hook| !hook.is_from_preset && hook.runs_on(event));
        own.map(|hook| hook.item_place("on", event)).unwrap_or_default()
    };
    let mut problems = Vec::new();
    for (client, registered) in clients_in_use(places) {
        let Shortfall { missing, cut_short, fix } =
            Shortfall::of(client, &registered, &hooks, policy.scope == Scope::User);
        let (files, name) = match client.name {
            _ if client.is_claude_code() => (String::new(), "the client"),
            name => (format!(" of {name}"), name),
        };
        if !missing.is_empty() {
            let place = missing.iter().map(place_for).find(|place| !place.span.is_empty());
            let message =
                format!("no settings file{files} registers hookhost for {}", commas(&missing));
            let problem = policy.warning("unregistered", place.unwrap_or_default(), message);
            problems.push(problem.fix(&fix));
        }
        for event in &cut_short {
            let message = format!("{name} gives up on {event} before a hook's own timeout");
            problems.push(policy.warning("short-timeout", place_for(event), message).fix(&fix));
        }
    }
    problems
}

/// The shortfalls for all policies in effect. Each message follows the client's name.
pub fn shortfalls(
    client: &Client,
    registered: &Registered,
    policies: &Policies,
) -> Vec<Diagnostic> {
    let mut problems = Vec::new();
    for is_users in [true, false] {
        let hooks = policies.hooks().filter(|hook| (hook.scope == Scope::User) == is_users);
        let Shortfall { missing, cut_short, fix } =
            Shortfall::of(client, registered, &hooks.collect::<Vec<_>>(), is_users);
        if !missing.is_empty() {
            let message = format!("not registered for {}", commas(missing));
            problems.push(Diagnostic::error("unregistered", message).fix(&fix));
        }
        if !cut_short.is_empty() {
            let message = format!("gives up on {} before a hook's own timeout", commas(cut_short));
            problems.push(Diagnostic::warning("short-timeout", message).fix(&fix));
        }
    }
    problems
}
