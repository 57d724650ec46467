//! What the commands on a timeline work with.

use std::path::Path;
use std::sync::Arc;

use anyhow::Context;
use hookhost_base::Deadline;
use hookhost_policy::Policies;
use hookhost_repo::Places;
use hookhost_sandbox::{Sandbox, may_keep};
use hookhost_store::logs::Logs;
use hookhost_timeline::{self as timeline, Store};

pub struct UndoContext<'a> {
    pub places: &'a Places,
    pub sandbox: Arc<Sandbox>,
    pub may_keep: Box<dyn Fn(&Path) -> bool + Sync>,
}

impl<'a> UndoContext<'a> {
    pub fn of(places: &'a Places) -> anyhow::Result<Self> {
        timeline::migrate(&Store::of(places), &places.digest(), &Deadline::default())
            .context("cannot convert the snapshots of release 1.1")?;
        Ok(Self::without_migrating(places))
    }

    pub fn without_migrating(places: &'a Places) -> Self {
        let sandbox = Arc::new(Sandbox::new(places, Policies::load(places, None), Logs::kept()));
        let hooks = sandbox.keeping_hooks();
        // With checkpoints switched off, an undo must still save what it overwrites.
        let (is_off, grants) = (hooks.is_empty(), may_keep(&hooks, places));
        Self { places, sandbox, may_keep: Box::new(move |file| is_off || grants(file)) }
    }
}
