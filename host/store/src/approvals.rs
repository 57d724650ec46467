//! What the user has approved: for a session, or for one call. Each approval is a file of its own
//! that names itself, so racing events need no lock, and a damaged one approves nothing.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use chrono::{DateTime, Utc};
use hookhost_base::disk;
use hookhost_base::limits::{CONFIG_FILE_BYTES, PASS_TIME, SESSION_TIME};
use hookhost_event::{Payload, Subject};
use hookhost_policy::{Hook, Scope};
use hookhost_repo::Places;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// Stands for a call or a subject, which may hold a secret and so is not stored.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Digest(String);

impl Digest {
    fn of(mut parts: Value) -> Self {
        parts.sort_all_objects();
        Self(disk::sha256(parts.to_string())[..32].into())
    }

    pub fn of_call(payload: &Payload) -> Self {
        Self::of(json!([payload.tool_name(), essential_input(payload), payload.cwd()]))
    }

    /// The same before and after a call, which the working directory is not.
    pub fn of_tool_use(payload: &Payload) -> Self {
        let (session, id) = (payload.session_id(), payload.tool_use_id());
        Self::of(json!([session, id, payload.tool_name(), essential_input(payload)]))
    }

    /// A rule of a hook, whatever its target. With no hook, the objection is hookhost's own.
    pub fn of_rule(hook: Option<&Hook>, subject: &Subject) -> Self {
        // A clone's guest could take the name of the user's own, so only built-in guests share.
        let folder = hook
            .filter(|hook| !hook.runs_a_builtin() || hook.scope == Scope::Given)
            .map(|hook| hook.folder.to_string_lossy());
        Self::of(json!([hook.map(|hook| &hook.name), folder, subject.kind.name(), subject.rule]))
    }

    pub fn of_subject(hook: Option<&Hook>, subject: &Subject, call: impl FnOnce() -> Self) -> Self {
        let call = subject.target.is_none().then(call);
        Self::of(json!([Self::of_rule(hook, subject), subject.target, call, subject.state]))
    }

    /// Two registrations with different policies each answer a call, and each needs its own pass.
    pub fn under(&self, given_policy: Option<&Path>) -> Self {
        Self::of(json!([self, given_policy.map(Path::to_string_lossy)]))
    }

    pub fn short(&self) -> &str {
        &self.0[..8]
    }
}

/// The model words a command's description anew each time that it tries.
fn essential_input(payload: &Payload) -> Value {
    let mut input: Value = payload.field("tool_input").unwrap_or_default();
    if !payload.is_mcp_call() && input["command"].is_string() {
        input["command"].take()
    } else {
        input
    }
}

#[derive(Clone, Copy)]
enum Shelf {
    /// A subject, approved for one session.
    Approved,
    /// The subjects of a prompt that the user is being shown.
    Asked,
    /// The subjects that one exact call may touch, once.
    Passes,
    /// A call that was denied, and so should never end.
    Denied,
}

impl Shelf {
    const ALL: [Self; 4] = [Self::Approved, Self::Asked, Self::Passes, Self::Denied];

    fn folder(self) -> &'static str {
        match self {
            Self::Approved => "approved",
            Self::Asked => "asked",
            Self::Passes => "passes",
            Self::Denied => "denied",
        }
    }

    fn kept_for(self) -> Duration {
        if matches!(self, Self::Passes | Self::Denied) { PASS_TIME } else { SESSION_TIME }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Slip {
    schema_version: String,
    /// Its own file's name.
    name: Digest,
    time: DateTime<Utc>,
    /// The id of the stop that it comes from.
    pub stop: String,
    pub covers: Vec<Digest>,
}

impl Slip {
    fn read(path: &Path) -> Option<Self> {
        let slip: Self = serde_json::from_slice(&disk::read(path, CONFIG_FILE_BYTES).ok()?).ok()?;
        path.ends_with(&slip.name.0).then_some(slip)
    }

    fn has_expired(&self, shelf: Shelf) -> bool {
        (Utc::now() - self.time).to_std().is_ok_and(|age| age > shelf.kept_for())
    }
}

/// Those of one repository.
pub struct Approvals {
    pub folder: PathBuf,
}

impl Approvals {
    pub fn of(places: &Places) -> Self {
        Self { folder: places.approvals().join(places.digest()) }
    }

    pub fn holds(&self, session: &str, subject: &Digest) -> bool {
        self.read(Shelf::Approved, &Digest::of(json!([session, subject]))).is_some()
    }

    pub fn approve(&self, session: &str, subjects: &[Digest], stop: &str) -> io::Result<()> {
        let name = |subject| Digest::of(json!([session, subject]));
        subjects
            .iter()
            .try_for_each(|subject| self.write(Shelf::Approved, name(subject), stop, Vec::new()))
    }

    pub fn note_ask(&self, tool_use: Digest, stop: &str, subjects: Vec<Digest>) -> io::Result<()> {
        self.write(Shelf::Asked, tool_use, stop, subjects)
    }

    /// False in a project where nothing was ever asked, which spares its calls their digests.
    pub fn has_asked(&self) -> bool {
        self.folder.join(Shelf::Asked.folder()).exists()
    }

    pub fn take_ask(&self, tool_use: &Digest) -> Option<Slip> {
        self.take(Shelf::Asked, tool_use, |_| true)
    }

    pub fn note_denial(&self, tool_use: Digest, stop: &str) -> io::Result<()> {
        self.write(Shelf::Denied, tool_use, stop, Vec::new())
    }

    /// As [`Self::has_asked`].
    pub fn has_denied(&self) -> bool {
        self.folder.join(Shelf::Denied.folder()).exists()
    }

    pub fn take_denial(&self, tool_use: &Digest) -> Option<Slip> {
        self.take(Shelf::Denied, tool_use, |_| true)
    }

    pub fn give_pass(&self, call: Digest, stop: &str, subjects: Vec<Digest>) -> io::Result<()> {
        self.write(Shelf::Passes, call, stop, subjects)
    }

    /// Uses up the call's pass, if it has one that `is_enough`.
    pub fn spend_pass(&self, call: &Digest, is_enough: impl Fn(&Slip) -> bool) -> Option<Slip> {
        self.take(Shelf::Passes, call, is_enough)
    }

    pub fn damaged_files(&self) -> Vec<PathBuf> {
        let files = Shelf::ALL.into_iter().flat_map(|shelf| self.files(shelf));
        files.filter(|file| Slip::read(file).is_none() && file.exists()).collect()
    }

    /// The folders that an approval is written to, or the nearest ones that are there.
    pub fn folders(&self) -> impl Iterator<Item = PathBuf> {
        let shelves = Shelf::ALL.into_iter().map(|shelf| self.folder.join(shelf.folder()));
        shelves
            .filter_map(|shelf| Some(shelf.ancestors().find(|folder| folder.exists())?.to_owned()))
    }

    pub fn clear_old(&self) {
        for shelf in Shelf::ALL {
            for file in self.files(shelf) {
                if Slip::read(&file).is_some_and(|slip| slip.has_expired(shelf)) {
                    let _ = fs::remove_file(file);
                }
            }
        }
    }

    fn files(&self, shelf: Shelf) -> impl Iterator<Item = PathBuf> + use<> {
        let entries =
            fs::read_dir(self.folder.join(shelf.folder())).into_iter().flatten().flatten();
        // A name with a dot is a draft's.
        entries
            .filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."))
            .map(|entry| entry.path())
    }

    fn path(&self, shelf: Shelf, name: &Digest) -> PathBuf {
        self.folder.join(shelf.folder()).join(&name.0)
    }

    fn read(&self, shelf: Shelf, name: &Digest) -> Option<Slip> {
        Slip::read(&self.path(shelf, name)).filter(|slip| !slip.has_expired(shelf))
    }

    /// Of several processes that remove one file, exactly one succeeds.
    fn take(&self, shelf: Shelf, name: &Digest, is_wanted: impl Fn(&Slip) -> bool) -> Option<Slip> {
        let slip = self.read(shelf, name).filter(is_wanted)?;
        fs::remove_file(self.path(shelf, name)).is_ok().then_some(slip)
    }

    fn write(&self, shelf: Shelf, name: Digest, stop: &str, covers: Vec<Digest>) -> io::Result<()> {
        disk::create_private_folders(&self.folder.join(shelf.folder()))?;
        let path = self.path(shelf, &name);
        let slip = Slip {
            schema_version: "1.1".into(),
            name,
            time: Utc::now(),
            stop: stop.into(),
            covers,
        };
        // No sync: what a crash spoils approves nothing, and a prompt should not wait for the disk.
        disk::replace_private_unsynced(&path, &serde_json::to_vec(&slip)?)
    }
}
