//! What keeps a store's data safe: how long archives stay, and which patterns are secrets.
//!
//! Every branch, worktree and scope shares the store, and each can have another policy. So the
//! store remembers the longest retention and every pattern that a trusted policy gave it, and only
//! `hookhost trust --lower` takes any back. What it remembers only lengthens a retention that a
//! policy in view has set: with none, no archive expires. The host keeps the record, since a filter has no files.

use std::collections::BTreeSet;
use std::fs::File;
use std::io;
use std::path::Path;

use hookhost_base::disk;
use hookhost_base::limits::READ_BYTES;
use hookhost_base::text::counted;
use hookhost_policy::builtin::{ARCHIVER, PATTERNS_KEY, RETENTION_KEY, SANITIZER};
use hookhost_policy::trust::{self, Trust};
use hookhost_policy::{Guest, Hook, Policies, Policy, Scope};
use hookhost_repo::Places;
use hookhost_repo::places::SAFEGUARDS_FILE;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::logs::{Level, Logs};

/// Records of version 1.0 hold this number wherever no policy had set one.
const FORMER_DEFAULT_MONTHS: u64 = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Retention {
    Months(u64),
    ForEver,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Safeguards {
    pub retention: Option<Retention>,
    pub patterns: BTreeSet<String>,
}

#[derive(Serialize, Deserialize)]
struct Record {
    schema_version: String,
    /// Zero is for ever.
    retention_months: Option<u64>,
    /// In hex, because a pattern can be the secret itself, which a search of the store must not show.
    patterns_hex: Vec<String>,
}

impl Retention {
    fn of(months: u64) -> Self {
        if months == 0 { Self::ForEver } else { Self::Months(months) }
    }

    fn months(self) -> u64 {
        match self {
            Self::Months(months) => months,
            Self::ForEver => 0,
        }
    }
}

impl std::fmt::Display for Retention {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Months(months) => write!(f, "for {}", counted(*months as usize, "month")),
            Self::ForEver => f.write_str("for ever"),
        }
    }
}

impl Safeguards {
    /// Whether a hook runs a guest that these bear on.
    pub fn concern(hook: &Hook) -> bool {
        hook.guests().any(|guest| guest.is_builtin(ARCHIVER) || guest.is_builtin(SANITIZER))
    }

    /// What the trusted hooks of the policies in view ask for.
    pub fn given_by(policies: &Policies, places: &Places) -> Self {
        let (trust, mut given) = (Trust::of(places), Self::default());
        for hook in
            policies.sound().flat_map(|policy| &policy.hooks).filter(|hook| Self::concern(hook))
        {
            let is_approved = || {
                hook.scope != Scope::Project || (trust::is_needed_by(hook) && trust.permits(hook))
            };
            for guest in hook.guests() {
                if !guest.config.is_empty() && is_approved() {
                    given.add(Self::in_config(guest, guest.config_as_approved()));
                }
            }
        }
        given
    }

    fn in_config(guest: &Guest, config: &Map<String, Value>) -> Self {
        let value = |name, key| config.get(key).filter(|_| guest.is_builtin(name));
        let patterns =
            value(SANITIZER, PATTERNS_KEY).and_then(Value::as_array).into_iter().flatten();
        Self {
            retention: value(ARCHIVER, RETENTION_KEY).and_then(Value::as_u64).map(Retention::of),
            patterns: patterns.filter_map(Value::as_str).map(Into::into).collect(),
        }
    }

    fn add(&mut self, other: Self) {
        self.retention = self.retention.max(other.retention);
        self.patterns.extend(other.patterns);
    }

    /// Those that hold now. Nothing is written.
    pub fn in_effect(policies: &Policies, places: &Places) -> Self {
        let (given, stored) = (Self::given_by(policies, places), Self::stored(&places.state()));
        given.with_remembered(stored.unwrap_or_else(|salvaged| salvaged), policies, places)
    }

    /// As [`Self::in_effect`], and the store remembers what is new to it.
    pub fn learn(policies: &Policies, places: &Places, logs: &Logs) -> Self {
        let state = places.state();
        let (given, stored) = (Self::given_by(policies, places), Self::stored(&state));
        let mut all = given.clone();
        all.add(stored.clone().unwrap_or_else(|salvaged| salvaged));
        let path = state.join(SAFEGUARDS_FILE);
        if stored.is_err() {
            let message = format!(
                "{} was damaged, so archives are now kept for ever; `hookhost trust --lower` ends that",
                path.display()
            );
            logs.error("hookhost", Level::Error, &message);
        }
        if stored.as_ref() != Ok(&all)
            && let Err(error) = all.add_to_store(&state)
        {
            logs.error(
                "hookhost",
                Level::Error,
                &format!("cannot write {}: {error}", path.display()),
            );
        }
        given.with_remembered(all, policies, places)
    }

    fn with_remembered(mut self, remembered: Self, policies: &Policies, places: &Places) -> Self {
        let trust = Trust::of(places);
        let mut archivers = policies.sound().flat_map(|policy| &policy.hooks);
        // A policy that is broken or awaits approval may ask for a longer retention.
        let is_in_doubt = policies.require_sound().is_err()
            || policies.pending().is_some()
            || archivers.any(|hook| hook.runs_guest(ARCHIVER) && !trust.permits(hook));
        let sets_retention = |policy: &Policy| {
            policy.guest(ARCHIVER).is_some_and(|guest| guest.config.contains_key(RETENTION_KEY))
        };
        self.add(remembered);
        if is_in_doubt || !policies.sound().any(sets_retention) {
            self.retention = Some(Retention::ForEver);
        }
        self
    }

    /// A guest's config, made no weaker than these.
    pub fn config_of(&self, guest: &Guest) -> Map<String, Value> {
        let (mut config, own) = (guest.config.clone(), Self::in_config(guest, &guest.config));
        // A wrong value stays, for the archiver to refuse.
        let is_valid = own.retention.is_some() || !config.contains_key(RETENTION_KEY);
        if let Some(retention) = self.retention.filter(|_| guest.is_builtin(ARCHIVER) && is_valid) {
            let longest = own.retention.map_or(retention, |own| own.max(retention));
            config.insert(RETENTION_KEY.into(), longest.months().into());
        }
        let others: Vec<&str> =
            self.patterns.difference(&own.patterns).map(String::as_str).collect();
        if guest.is_builtin(SANITIZER) && !others.is_empty() {
            config.insert("remembered_patterns".into(), others.into());
        }
        config
    }

    /// In words, what these hold beyond `given`. Empty if nothing.
    pub fn beyond(&self, given: &Self) -> Vec<String> {
        let mut words = Vec::new();
        if let Some(retention) = self.retention.filter(|_| self.retention > given.retention) {
            words.push(match (retention, given.retention) {
                (Retention::Months(_), None) => {
                    format!("any retention would keep archives {retention} at least")
                }
                _ => format!("archives are kept {retention}"),
            });
        }
        match self.patterns.difference(&given.patterns).count() {
            0 => {}
            count => words.push(format!("redaction has {} more", counted(count, "pattern"))),
        }
        words
    }

    /// An error holds what could be saved of a damaged record, with nothing allowed to expire.
    pub fn stored(state: &Path) -> Result<Self, Self> {
        let decode =
            |text: &str| String::from_utf8(hex::decode(text).ok()?).ok().filter(|p| !p.is_empty());
        let bytes = match disk::read(&state.join(SAFEGUARDS_FILE), READ_BYTES) {
            Err(error)
                if matches!(
                    error.kind(),
                    io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
                ) =>
            {
                return Ok(Self::default());
            }
            read => read.unwrap_or_default(),
        };
        match serde_json::from_slice::<Record>(&bytes) {
            Ok(record) => Ok(Self {
                retention: (record.retention_months)
                    .filter(|&months| {
                        record.schema_version != "1.0" || months != FORMER_DEFAULT_MONTHS
                    })
                    .map(Retention::of),
                patterns: record.patterns_hex.iter().filter_map(|text| decode(text)).collect(),
            }),
            Err(_) => Err(Self {
                retention: Some(Retention::ForEver),
                patterns: String::from_utf8_lossy(&bytes).split('"').filter_map(decode).collect(),
            }),
        }
    }

    /// Adds one store's to another's.
    pub fn merge(from: &Path, to: &Path) -> io::Result<()> {
        Self::stored(from).unwrap_or_else(|salvaged| salvaged).add_to_store(to)
    }

    fn add_to_store(&self, state: &Path) -> io::Result<()> {
        let _lock = lock(state)?;
        // A record that cannot be read is not one to replace.
        match File::open(state.join(SAFEGUARDS_FILE)) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
            _ => {}
        }
        let mut all = Self::stored(state).unwrap_or_else(|salvaged| salvaged);
        all.add(self.clone());
        all.write(state)
    }

    /// Makes the store forget all but these.
    pub fn replace_stored(&self, state: &Path) -> io::Result<()> {
        let _lock = lock(state)?;
        self.write(state)
    }

    fn write(&self, state: &Path) -> io::Result<()> {
        let record = Record {
            schema_version: "2.0".into(),
            retention_months: self.retention.map(Retention::months),
            patterns_hex: self.patterns.iter().map(hex::encode).collect(),
        };
        disk::replace_private(
            &state.join(SAFEGUARDS_FILE),
            format!("{:#}\n", serde_json::json!(record)).as_bytes(),
        )
    }
}

/// A process that was stopped while it held the lock must not hold up an event for long.
fn lock(state: &Path) -> io::Result<File> {
    super::prepare(state)?;
    let folder = File::open(state)?;
    for _ in 0..200 {
        match folder.try_lock() {
            Err(std::fs::TryLockError::WouldBlock) => {
                std::thread::sleep(std::time::Duration::from_millis(5))
            }
            // Some network file systems have no locks on folders.
            _ => return Ok(folder),
        }
    }
    Err(io::Error::other("another process holds the lock"))
}
