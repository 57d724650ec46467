//! A guest as a policy names it: its code, and its config.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use hookhost_base::limits::COMPONENT_BYTES;
use hookhost_base::{Failure, disk, platform};
use serde_json::{Map, Value};

use crate::builtin::Builtin;
use crate::origin::Place;

#[derive(Clone, Debug)]
pub enum Code {
    Builtin(&'static Builtin),
    File { path: PathBuf, pin: Option<String> },
}

#[derive(Clone, Debug)]
pub struct Guest {
    pub name: String,
    pub code: Code,
    pub config: Map<String, Value>,
    /// The config that the user approved, if `config` has since changed without needing approval.
    pub approved_config: Option<Map<String, Value>>,
    /// Where `guest add` downloaded the guest from. This value never causes a download.
    pub origin: Option<String>,
    /// The position of the guest's `source`, or else of its name. None if the policy has neither.
    pub place: Option<Place>,
    /// The position of each config value, by its path of keys and indexes.
    pub config_places: Vec<(Vec<String>, Place)>,
    /// Computed once, so that the code that was trusted is the code that runs.
    sha256: OnceLock<Result<String, String>>,
}

impl Guest {
    pub fn new(name: &str, code: Code) -> Self {
        let (config, approved_config, origin, place, config_places, sha256) = Default::default();
        let name = name.to_owned();
        Self { name, code, config, approved_config, origin, place, config_places, sha256 }
    }

    /// The same guest, run from another file.
    pub fn with_file(&self, path: PathBuf, pin: &str) -> Self {
        let code = Code::File { path, pin: Some(pin.into()) };
        Self { code, sha256: OnceLock::new(), ..self.clone() }
    }

    /// The build of this guest that has its commands, if that is a separate one.
    pub fn with_commands(&self) -> Option<Self> {
        Some(Self { code: Code::Builtin(self.builtin()?.with_commands?), ..self.clone() })
    }

    pub fn with_config(&self, config: Map<String, Value>) -> Self {
        Self { config, approved_config: None, ..self.clone() }
    }

    pub fn with_approved_config(&self, approved: &Map<String, Value>) -> Self {
        Self { approved_config: Some(approved.clone()), ..self.clone() }
    }

    pub fn config_as_approved(&self) -> &Map<String, Value> {
        self.approved_config.as_ref().unwrap_or(&self.config)
    }

    pub fn of(builtin: &'static Builtin) -> Self {
        Self::new(builtin.name, Code::Builtin(builtin))
    }

    /// A component outside any policy.
    pub fn from_file(path: &Path) -> Arc<Self> {
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        Arc::new(Self::new(&name, Code::File { path: path.to_owned(), pin: None }))
    }

    pub fn is_declared(&self) -> bool {
        self.place.is_some()
    }

    /// The base file that gives the guest's `source`, if the guest is inherited through `extends`.
    pub fn declared_in(&self) -> Option<&Path> {
        let base = self.place.as_ref()?.base.as_ref().filter(|_| self.builtin().is_none())?;
        Some(&base.path)
    }

    /// Where the `[[rule]]` with this id is written, for a guest whose config has such a list.
    pub fn place_of_rule(&self, id: &str) -> Option<Place> {
        let index =
            self.config.get("rule")?.as_array()?.iter().position(|rule| rule["id"] == id)?;
        Some(self.config_place(&["rule".into(), index.to_string()]))
    }

    pub fn builtin(&self) -> Option<&'static Builtin> {
        match self.code {
            Code::Builtin(builtin) => Some(builtin),
            Code::File { .. } => None,
        }
    }

    /// The key of its config that says how long stored data is kept.
    pub fn retention_key(&self) -> Option<&'static str> {
        self.builtin()?.retention_key
    }

    /// The key of its config that lists more patterns to redact.
    pub fn patterns_key(&self) -> Option<&'static str> {
        self.builtin()?.patterns_key
    }

    /// Whether the store remembers this config key, whichever policy runs the guest.
    pub fn is_remembered(&self, key: &str) -> bool {
        [self.retention_key(), self.patterns_key()].contains(&Some(key))
    }

    pub fn shares_analysis(&self) -> bool {
        self.builtin().is_some_and(|builtin| builtin.shares_analysis)
    }

    /// Appends a list to the existing list. Any other value replaces the existing value.
    pub fn add_config(&mut self, keys: impl IntoIterator<Item = (String, Value)>) {
        for (key, value) in keys {
            match (self.config.get_mut(&key), value) {
                (Some(Value::Array(all)), Value::Array(more)) => all.extend(more),
                (_, value) => drop(self.config.insert(key, value)),
            }
        }
    }

    /// The place of the config value nearest to `path`.
    pub fn config_place(&self, path: &[String]) -> Place {
        let around = self.config_places.iter().rev().filter(|(known, _)| path.starts_with(known));
        let nearest = around.max_by_key(|(known, _)| known.len()).map(|(_, place)| place);
        nearest.or(self.place.as_ref()).cloned().unwrap_or_default()
    }

    /// The digest of its file, checked against its pin. A built-in guest has no file.
    pub fn sha256(&self, cache: &Path) -> Result<&str, Failure> {
        let Code::File { path, pin } = &self.code else {
            return Err(Failure::unusable("it is built in"));
        };
        let digest = self.sha256.get_or_init(|| {
            remembered_sha256(path, cache)
                .map_err(|e| format!("cannot read {}: {e}", path.display()))
        });
        let actual = digest.as_deref().map_err(Failure::unusable)?;
        match pin {
            Some(pin) if !pin.eq_ignore_ascii_case(actual) => Err(Failure::unusable(format!(
                "{} has changed: its sha256 is {actual}, and the policy pins {pin}",
                path.display()
            ))
            .with_fix("if you meant that, run `hookhost guest add` on it again")),
            _ => Ok(actual),
        }
    }
}

/// Hashes a file only if it has changed since it was last hashed.
fn remembered_sha256(path: &Path, cache: &Path) -> std::io::Result<String> {
    let note = cache.join("digests").join(disk::sha256_of_path(path));
    let stamp = platform::change_stamp(&fs::metadata(path)?).filter(|_| !disk::is_exposed(cache));
    if let Some(stamp) = &stamp
        && let Ok(noted) = disk::read_text(&note, 1024)
        && let Some(digest) = noted.strip_prefix(&format!("{stamp} "))
        && disk::is_sha256(digest)
    {
        return Ok(digest.to_owned());
    }
    let digest = disk::sha256(disk::read(path, COMPONENT_BYTES)?);
    if let Some(stamp) = stamp {
        // If the cached digest is missing or half written, the next event hashes the file again.
        let _ = disk::create_private_folders(&cache.join("digests"))
            .and_then(|()| fs::write(note, format!("{stamp} {digest}")));
    }
    Ok(digest)
}
