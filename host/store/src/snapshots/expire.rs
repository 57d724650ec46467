//! Enforces the limits on the snapshots' age and total size.

use std::path::PathBuf;
use std::time::{Duration, SystemTime};
use std::{fs, io};

use hookhost_base::disk;
use hookhost_base::limits::{MIB, SNAPSHOT_DAYS, SNAPSHOT_STORE_BYTES};
use serde::{Deserialize, Serialize};

use super::folder::{Listed, Store};

/// A full scan is due after this much time, or after this much growth.
const INTERVAL: Duration = Duration::from_secs(60 * 60);
const GROWTH_BYTES: u64 = 64 * MIB;

#[derive(Default, Serialize, Deserialize)]
struct LastExpiry {
    seconds: u64,
    bytes_added_since: u64,
}

/// Runs during upkeep. A failure only postpones expiry to a later event.
pub fn expire_if_due(store: &Store) {
    note_growth(store, None);
}

/// With `added` bytes, only growth triggers expiry. With None, elapsed time triggers it too.
pub(super) fn note_growth(store: &Store, added: Option<u64>) {
    let note = store.folder.join("last-expiry.json");
    let last = disk::read(&note, 1024).ok().and_then(|json| serde_json::from_slice(&json).ok());
    let mut last: LastExpiry = last.unwrap_or_default();
    last.bytes_added_since += added.unwrap_or_default();
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
    let is_due = (added.is_none() && now.abs_diff(last.seconds) > INTERVAL.as_secs())
        || last.bytes_added_since > GROWTH_BYTES;
    if is_due && store.folder.is_dir() && expire(store, SNAPSHOT_STORE_BYTES).is_ok() {
        last = LastExpiry { seconds: now, bytes_added_since: 0 };
    } else if added.unwrap_or_default() == 0 {
        return;
    }
    let _ = serde_json::to_vec(&last).map(|json| store.write(&note, &json));
}

struct Stored {
    path: PathBuf,
    last_use: SystemTime,
    size: u64,
}

fn expire(store: &Store, most_bytes: u64) -> io::Result<()> {
    let lock = store.open_lock()?;
    lock.try_lock()?;
    let manifests: Vec<Stored> = (store.all_manifests().filter_map(Listed::parse))
        .filter_map(|listed| {
            let size = fs::metadata(&listed.path).ok()?.len();
            Some(Stored { path: listed.path, last_use: listed.time.into(), size })
        })
        .collect();
    let mut objects = Vec::new();
    for path in store.all_objects() {
        let found = fs::symlink_metadata(&path)?;
        // No other process is writing, so a temporary file was left by a killed process.
        if path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".")) {
            fs::remove_file(path)?;
        } else {
            objects.push(Stored { path, last_use: found.modified()?, size: found.len() });
        }
    }

    let oldest_kept = oldest_kept(&manifests, &objects, most_bytes);
    // Some file systems round a time down to an even second.
    let oldest_object = oldest_kept - Duration::from_secs(2);
    let mut expired = (manifests.iter().filter(|manifest| manifest.last_use < oldest_kept))
        .chain(objects.iter().filter(|object| object.last_use < oldest_object));
    expired.try_for_each(|file| fs::remove_file(&file.path))
}

/// Files last used before this time expire. The size limit never removes the newest snapshot.
fn oldest_kept(manifests: &[Stored], objects: &[Stored], most_bytes: u64) -> SystemTime {
    let by_age = SystemTime::now() - Duration::from_secs(SNAPSHOT_DAYS * 24 * 60 * 60);
    let mut files: Vec<&Stored> = manifests.iter().chain(objects).collect();
    files.sort_by_key(|file| std::cmp::Reverse(file.last_use));
    let mut total = 0;
    let first_too_many = files.iter().find(|file| {
        total += file.size;
        total > most_bytes
    });
    let by_size = first_too_many.map(|file| {
        let times = || manifests.iter().map(|manifest| manifest.last_use);
        let next = times().filter(|time| *time > file.last_use).min();
        next.or_else(|| times().max()).unwrap_or(file.last_use)
    });
    by_size.map_or(by_age, |by_size| by_size.max(by_age))
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use chrono::TimeDelta;

    use super::*;
    use crate::snapshots::manifest::Trigger;
    use hookhost_repo::places::Places;

    #[test]
    fn the_oldest_go_until_the_rest_fit_and_shared_content_stays() {
        let home = tempfile::tempdir().unwrap();
        let places = Places::new(
            home.path().into(),
            home.path().into(),
            home.path().into(),
            Path::new("/app"),
        );
        let store = Store::of(&places);
        drop(store.open_for_writing().unwrap());
        let mut digests = Vec::new();
        for (hours, contents) in [(3, [1, 2]), (2, [3, 4]), (1, [1, 5])] {
            let mut snapshot = store.new_snapshot(Trigger::Call, hours.to_string());
            snapshot.time -= TimeDelta::hours(hours);
            for byte in contents {
                let digest = store.add_bytes(&[byte; 10_000], snapshot.time.into()).unwrap();
                let object = fs::File::open(store.verified_object(&digest).unwrap()).unwrap();
                object.set_modified(snapshot.time.into()).unwrap();
                digests.push(digest);
            }
            store.add_manifest(&snapshot).unwrap();
        }
        let left = |most_bytes| {
            expire(&store, most_bytes).unwrap();
            (
                store.list().len(),
                digests
                    .iter()
                    .map(|digest| store.verified_object(digest).is_ok())
                    .collect::<Vec<_>>(),
            )
        };
        assert_eq!(left(60_000), (3, vec![true; 6]));
        assert_eq!(left(45_000), (2, vec![true, false, true, true, true, true]));
        assert_eq!(left(1), (1, vec![true, false, false, false, true, true]));
    }
}
