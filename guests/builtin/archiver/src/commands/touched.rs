//! The conversations whose calls were seen to change a file, or to make a commit.

use std::collections::BTreeSet;

use hookhost_sdk::timeline::{self, Step, Turn};
use hookhost_sdk::{Result, place, repo};
use hookhost_transcript::damage;

use super::stores::Stores;
use crate::entry::Entry;

/// Each has the index of its store, the id of its session, and that of its subagent if it is one.
pub struct Touched(BTreeSet<(usize, String, Option<String>)>);

impl Touched {
    /// Goes through each project's timeline, for the steps that `fit`.
    pub fn find(stores: &Stores, fits: impl Fn(&Step) -> Result<bool>) -> Self {
        let mut found = BTreeSet::new();
        for (index, project) in stores.projects().enumerate() {
            let mut search = || -> Result<()> {
                project.enter_on_host()?;
                for Turn { session, steps, .. } in timeline::turns(0)? {
                    let Some(session) = session else { continue };
                    for step in steps {
                        if fits(&step)? {
                            found.extend([None, step.agent].map(|it| (index, session.clone(), it)));
                        }
                    }
                }
                Ok(())
            };
            damage::tolerate("timeline", search());
        }
        Self(found)
    }

    pub fn has(&self, entry: &Entry) -> bool {
        self.0.contains(&(entry.store, entry.resume_id().into(), entry.task_id.clone()))
    }

    /// The sessions that none of these entries is of.
    pub fn without_archive(&self, entries: &[Entry]) -> BTreeSet<&str> {
        let ids: BTreeSet<&str> = entries.iter().map(|entry| &*entry.id).collect();
        self.0.iter().map(|(_, id, _)| &**id).filter(|id| !ids.contains(id)).collect()
    }
}

/// Reads what a user gives to `--commit`: an id, the start of one, or a name that git knows here.
pub fn parse_commit(text: &str) -> Result<String, String> {
    let is_an_id = text.len() >= 4 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    let named =
        || repo::resolve(".", text).or_else(|_| repo::resolve(&place("project"), text)).ok()?;
    let id = if is_an_id { Some(text.to_ascii_lowercase()) } else { named() };
    id.ok_or("git knows no such commit here; give at least 4 characters of its id".into())
}

/// Whether two ids, of which either may be cut short, are of one commit.
pub fn is_same_commit(first: &str, second: &str) -> bool {
    first.starts_with(second) || second.starts_with(first)
}
