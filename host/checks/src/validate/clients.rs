//! The events and effects that each hook loses under a client that does not support them.

use hookhost_clients::Client;
use hookhost_event::{Event, Kind};
use hookhost_policy::Hook;
use serde::Serialize;

#[derive(Serialize)]
pub struct Gap<'a> {
    pub hook: &'a str,
    pub event: &'a str,
    /// False if the client has no such event, so that the hook never runs on it.
    pub runs: bool,
    pub dropped: Vec<&'static str>,
}

pub fn gaps<'a>(client: &Client, hooks: impl Iterator<Item = &'a Hook>) -> Vec<Gap<'a>> {
    let gap = |hook: &'a Hook, event: &'a String| {
        let is_lost = |kind: &&Kind| {
            Event::named(event).carries(**kind)
                && !client.carries(event, **kind, None)
                && !hook.is_relayed(**kind)
        };
        let dropped: Vec<Kind> = hook.may.iter().filter(is_lost).copied().collect();
        let (runs, dropped) =
            (client.sends(event), dropped.iter().map(|kind| kind.name()).collect());
        Gap { hook: &hook.name, event, runs, dropped }
    };
    let all = hooks.flat_map(|hook| hook.on.iter().map(move |event| gap(hook, event)));
    all.filter(|gap| !gap.runs || !gap.dropped.is_empty()).collect()
}
