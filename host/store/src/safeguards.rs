//! The settings that protect stored data: archive retention, and the patterns of secrets.
//!
//! Every branch, worktree and scope shares the store, and each can have a different policy. So the
//! store remembers the longest retention and every pattern that a trusted policy set, and only
//! `hookhost trust --lower` removes them. A remembered retention only lengthens one that a loaded
//! policy sets: if no policy sets a retention, no archive expires. The host keeps the record, since
//! a filter has no file access.
//!
//! The record holds the patterns in hex. If the record is damaged, nothing expires until the user
//! restores it or runs `hookhost trust --lower`.

use std::collections::BTreeSet;
use std::fs::{File, TryLockError};
use std::io;
use std::io::ErrorKind::{NotADirectory, NotFound};
use std::path::Path;
use std::time::Duration;

use hookhost_base::limits::READ_BYTES;
use hookhost_base::text::counted;
use hookhost_base::{Deadline, Record, disk};
use hookhost_policy::trust::{self, Trust};
use hookhost_policy::{Guest, Hook, Policies, Scope};
use hookhost_repo::Places;
use hookhost_repo::places::SAFEGUARDS_FILE;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::logs::Logs;
use crate::state_folder;

/// Records of version 1.0 hold this number wherever no policy had set a retention.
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
    /// Why data is kept for longer than the policies say, for the guest to tell the user.
    retention_note: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    #[serde(skip_serializing)]
    schema_version: String,
    /// Zero means for ever.
    retention_months: Option<u64>,
    /// In hex, because a pattern can be the secret itself, which a search must not reveal.
    patterns_hex: Vec<String>,
}

impl Record for Stored {
    const VERSION: &str = "2.0";
}

impl Retention {
    pub fn of(months: u64) -> Self {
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
    /// Whether the safeguards affect this guest's config.
    pub fn concern(guest: &Guest) -> bool {
        guest.retention_key().or(guest.patterns_key()).is_some()
    }

    /// The safeguards that the trusted hooks of `policies` set.
    pub fn given_by(policies: &Policies, places: &Places) -> Self {
        let (trust, mut given) = (Trust::of(places), Self::default());
        for hook in policies.sound().flat_map(|policy| &policy.hooks) {
            let is_approved = || {
                hook.scope != Scope::Project || (trust::is_needed_by(hook) && trust.permits(hook))
            };
            for guest in hook.guests() {
                if Self::concern(guest) && !guest.config.is_empty() && is_approved() {
                    given.add(Self::in_config(guest, guest.config_as_approved()));
                }
            }
        }
        given
    }

    fn in_config(guest: &Guest, config: &Map<String, Value>) -> Self {
        let months = guest.retention_key().and_then(|key| config.get(key)?.as_u64());
        let list = guest.patterns_key().and_then(|key| config.get(key)?.as_array());
        let patterns =
            list.into_iter().flatten().filter_map(Value::as_str).map(Into::into).collect();
        Self { retention: months.map(Retention::of), patterns, retention_note: None }
    }

    fn add(&mut self, other: Self) {
        self.retention = self.retention.max(other.retention);
        self.patterns.extend(other.patterns);
    }

    /// The safeguards in effect now. Writes nothing.
    pub fn in_effect(policies: &Policies, places: &Places) -> Self {
        let (mut all, trust) = (Self::given_by(policies, places), Trust::of(places));
        let given = all.retention;
        all.add(Self::stored(&places.state()).unwrap_or_else(|salvaged| salvaged));
        let expires_data =
            |hook: &Hook| hook.guest().is_some_and(|guest| guest.retention_key().is_some());
        // A policy that is broken or awaits approval may ask for a longer retention.
        let is_in_doubt = policies.require_sound().is_err()
            || policies.pending().is_some()
            || policies
                .sound()
                .flat_map(|policy| &policy.hooks)
                .any(|hook| expires_data(hook) && !trust.permits(hook));
        let sets_retention =
            |guest: &Guest| guest.retention_key().is_some_and(|key| guest.config.contains_key(key));
        let mut guests = policies.sound().flat_map(|policy| &policy.guests);
        if is_in_doubt || !guests.any(|guest| sets_retention(guest)) {
            all.retention = Some(Retention::ForEver);
        }
        all.retention_note = match all.retention.filter(|_| all.retention > given) {
            _ if policies.pending().is_some() => Some("no archive expires while the policy awaits `hookhost trust`".into()),
            _ if given.is_none() => Some("no archive expires, since no policy sets `retention_months`".into()),
            longer => longer.map(|retention| format!("archives are kept {retention}, as another policy asked; `hookhost trust --lower` ends that")),
        };
        all
    }

    /// Adds the policies' new safeguards to the store's record.
    pub fn learn(policies: &Policies, places: &Places, logs: &Logs) {
        let state = places.state();
        let (mut all, stored) = (Self::given_by(policies, places), Self::stored(&state));
        all.add(stored.clone().unwrap_or_else(|salvaged| salvaged));
        let path = state.join(SAFEGUARDS_FILE);
        if stored.is_err() {
            let message = format!(
                "{} was damaged, so archives are now kept for ever; `hookhost trust --lower` ends that",
                path.display()
            );
            logs.failure(message);
        }
        if stored.as_ref() != Ok(&all)
            && let Err(error) = all.add_to_store(&state)
        {
            logs.failure(format!("cannot write {}: {error}", path.display()));
        }
    }

    /// A guest's config, raised to at least these safeguards.
    pub fn config_of(&self, guest: &Guest) -> Map<String, Value> {
        let (mut config, own) = (guest.config.clone(), Self::in_config(guest, &guest.config));
        if let Some((key, retention)) = guest.retention_key().zip(self.retention) {
            // An invalid value stays, so that the guest rejects it.
            if own.retention.is_some() || !config.contains_key(key) {
                let longest = own.retention.map_or(retention, |own| own.max(retention));
                config.insert(key.into(), longest.months().into());
            }
            config.extend(
                self.retention_note.clone().map(|note| ("retention_note".into(), note.into())),
            );
        }
        let others: Vec<&str> =
            self.patterns.difference(&own.patterns).map(String::as_str).collect();
        if guest.patterns_key().is_some() && !others.is_empty() {
            config.insert("remembered_patterns".into(), others.into());
        }
        config
    }

    /// Describes each way in which these safeguards exceed `given`.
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

    /// For a damaged record, the error holds the salvaged patterns and an unlimited retention.
    pub fn stored(state: &Path) -> Result<Self, Self> {
        let decode =
            |text: &str| String::from_utf8(hex::decode(text).ok()?).ok().filter(|p| !p.is_empty());
        let file = state.join(SAFEGUARDS_FILE);
        match Stored::read(&file) {
            Ok(Stored { schema_version, retention_months, patterns_hex }) => {
                let is_chosen =
                    |&months: &u64| schema_version != "1.0" || months != FORMER_DEFAULT_MONTHS;
                let retention = retention_months.filter(is_chosen).map(Retention::of);
                let patterns = patterns_hex.iter().filter_map(|text| decode(text)).collect();
                Ok(Self { retention, patterns, retention_note: None })
            }
            Err(error) if matches!(error.kind(), NotFound | NotADirectory) => Ok(Self::default()),
            Err(_) => {
                let text = disk::read_text(&file, READ_BYTES).unwrap_or_default();
                let patterns = text.split('"').filter_map(decode).collect();
                Err(Self { retention: Some(Retention::ForEver), patterns, retention_note: None })
            }
        }
    }

    /// Adds the safeguards stored in `from` to those stored in `to`.
    pub fn merge(from: &Path, to: &Path) -> io::Result<()> {
        Self::stored(from).unwrap_or_else(|salvaged| salvaged).add_to_store(to)
    }

    fn add_to_store(&self, state: &Path) -> io::Result<()> {
        let _lock = lock(state)?;
        // Never replace a record that cannot be opened.
        match File::open(state.join(SAFEGUARDS_FILE)) {
            Err(error) if error.kind() != NotFound => return Err(error),
            _ => {}
        }
        let mut all = Self::stored(state).unwrap_or_else(|salvaged| salvaged);
        all.add(self.clone());
        all.write(state)
    }

    pub fn replace_stored(&self, state: &Path) -> io::Result<()> {
        let _lock = lock(state)?;
        self.write(state)
    }

    fn write(&self, state: &Path) -> io::Result<()> {
        let record = Stored {
            schema_version: String::new(),
            retention_months: self.retention.map(Retention::months),
            patterns_hex: self.patterns.iter().map(hex::encode).collect(),
        };
        record.write(&state.join(SAFEGUARDS_FILE))
    }
}

/// Waits only briefly, so that a suspended process that holds the lock cannot stall an event.
fn lock(state: &Path) -> io::Result<File> {
    state_folder::prepare(state)?;
    let folder = File::open(state)?;
    match disk::wait_for_lock(&Deadline::after(Duration::from_secs(1)), || folder.try_lock()) {
        Err(TryLockError::WouldBlock) => Err(io::Error::other("another process holds the lock")),
        // Some network file systems have no locks on folders.
        _ => Ok(folder),
    }
}
