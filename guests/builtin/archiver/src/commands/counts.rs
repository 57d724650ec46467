//! An archive's counts and their cost, as the reports need them.

use hookhost_sdk::Result;
use hookhost_transcript::clients::CLAUDE;
use hookhost_transcript::prices::{AS_OF, Cost};
use hookhost_transcript::{archives, damage};

use crate::archive::stored_keys;
use crate::checkpoint::Checkpoint;
use crate::digest::Digest;
use crate::entry::Entry;
use crate::seen::Seen;
use crate::store::Store;

/// Counts the records not in `seen`, since a fork repeats its origin's records. Most archives share
/// no records, so their checkpoints already have the counts.
pub fn unseen_part(store: &Store, entry: &Entry, seen: &mut Seen) -> Digest {
    let mut count = || -> Result<Digest> {
        if let Some(checkpoint) = Checkpoint::read(&entry.subject())?
            && checkpoint.content.bytes == entry.size_bytes
            && !checkpoint.content.digest.is_outdated
            && stored_keys(&checkpoint)?.is_some_and(|keys| seen.absorb_if_apart(&keys))
        {
            return Ok(checkpoint.content.digest);
        }
        let mut digest = Digest::default();
        archives::read_lines(&entry.archive_path, |line| {
            digest.add(line, seen, &store.config);
            Ok(())
        })?;
        Ok(digest)
    };
    damage::tolerate(&entry.archive_path, count()).unwrap_or_default()
}

/// A cost of nothing, which says so if the session has had replies and its client gave no counts.
/// Claude Code always gives them, and a subagent's may be among its session's.
pub fn gap_in(entry: &Entry, digest: &Digest) -> Cost {
    let has_replies = digest.replies > 0 || digest.last_words.is_some();
    let has_counts = digest.bill.0.iter().any(|charge| charge.counts != Default::default());
    let is_uncounted =
        has_replies && !has_counts && entry.client != CLAUDE && entry.agent_type.is_none();
    let uncounted_clients = is_uncounted.then(|| entry.client.clone()).into_iter().collect();
    Cost { uncounted_clients, ..Cost::default() }
}

/// What the reader of a cost must know about it, in sentences.
pub fn caveats(cost: &Cost) -> Vec<String> {
    let listed = |names: &std::collections::BTreeSet<String>| {
        (!names.is_empty()).then(|| Vec::from_iter(names.iter().cloned()).join(", "))
    };
    let basis = format!("Costs are at the list prices of {AS_OF}, whatever your plan charges.");
    let unpriced = listed(&cost.unpriced_models).map(|models| {
        format!("No price is known for {models}; add one under [guest.archiver.config.prices].")
    });
    let uncounted = listed(&cost.uncounted_clients).map(|clients| {
        format!("A session of {clients} has no counts of tokens, so its cost is unknown.")
    });
    [basis].into_iter().chain(unpriced).chain(uncounted).collect()
}
