//! The user's approvals, for a session or for one call. Each approval is a file that stores its own
//! name, so racing events need no lock, and a damaged file approves nothing.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use chrono::{DateTime, Utc};
use hookhost_base::limits::{PASS_TIME, SESSION_TIME};
use hookhost_base::{Record, disk};
use hookhost_event::{Payload, Subject};
use hookhost_policy::{Hook, Scope};
use hookhost_repo::Places;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// The hash of a call or a subject, whose text may hold a secret and so is not stored.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Digest(String);

impl Digest {
    fn of(mut parts: Value) -> Self {
        parts.sort_all_objects();
        Self(disk::sha256(parts.to_string())[..32].into())
    }

    pub fn of_call(payload: &Payload) -> Self {
        Self::of(json!([payload.tool_name(), essential_input(payload), payload.cwd()]))
    }

    /// Leaves out the working directory, which can change while the call runs.
    pub fn of_tool_use(payload: &Payload) -> Self {
        let (session, id) = (payload.session_id(), payload.tool_use_id());
        Self::of(json!([session, id, payload.tool_name(), essential_input(payload)]))
    }

    /// Identifies a hook's rule, whatever its target. With no hook, the rule is hookhost's own.
    pub fn of_rule(hook: Option<&Hook>, subject: &Subject) -> Self {
        // A clone's guest could take a user's guest's name, so only built-ins share approvals.
        let folder = hook
            .filter(|hook| !hook.runs_a_builtin() || hook.scope == Scope::Given)
            .map(|hook| hook.folder.to_string_lossy());
        Self::of(json!([hook.map(|hook| &hook.name), folder, subject.kind.name(), subject.rule]))
    }

    pub fn of_subject(hook: Option<&Hook>, subject: &Subject, call: impl FnOnce() -> Self) -> Self {
        let call = subject.target.is_none().then(call);
        Self::of(json!([Self::of_rule(hook, subject), subject.target, call, subject.state]))
    }

    /// Ties the digest to a policy, since each registration's policy needs its own pass.
    pub fn under(&self, given_policy: Option<&Path>) -> Self {
        Self::of(json!([self, given_policy.map(Path::to_string_lossy)]))
    }

    pub fn short(&self) -> &str {
        &self.0[..8]
    }
}

/// Leaves out a command's description, which the model rewords on each attempt.
fn essential_input(payload: &Payload) -> Value {
    let mut input: Value = payload.field("tool_input").unwrap_or_default();
    if !payload.is_mcp_call() && input["command"].is_string() {
        input["command"].take()
    } else {
        input
    }
}

#[derive(Clone, Copy)]
enum Category {
    /// A subject, approved for one session.
    Approved,
    /// The subjects of a prompt that the user is being shown.
    Asked,
    /// The subjects that one exact call may touch, once.
    Passes,
    /// A call that was denied, so no end event should follow.
    Denied,
}

impl Category {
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

/// One stored approval, pass, question or denial.
#[derive(Serialize, Deserialize)]
pub struct Ticket {
    /// The name of the ticket's file.
    name: Digest,
    time: DateTime<Utc>,
    /// The id of the stop that the ticket comes from.
    pub stop: String,
    pub covers: Vec<Digest>,
}

impl Record for Ticket {
    const VERSION: &str = "1.1";
    /// A ticket damaged by a crash approves nothing, and a prompt should not wait for the disk.
    const IS_SYNCED: bool = false;
}

impl Ticket {
    fn load(path: &Path) -> Option<Self> {
        let ticket = Self::read(path).ok()?;
        path.ends_with(&ticket.name.0).then_some(ticket)
    }

    fn has_expired(&self, category: Category) -> bool {
        (Utc::now() - self.time).to_std().is_ok_and(|age| age > category.kept_for())
    }
}

/// The approvals of one repository.
pub struct Approvals {
    pub folder: PathBuf,
}

impl Approvals {
    pub fn of(places: &Places) -> Self {
        Self { folder: places.approvals().join(places.digest()) }
    }

    pub fn holds(&self, session: &str, subject: &Digest) -> bool {
        self.read(Category::Approved, &Digest::of(json!([session, subject]))).is_some()
    }

    pub fn approve(&self, session: &str, subjects: &[Digest], stop: &str) -> io::Result<()> {
        let name = |subject| Digest::of(json!([session, subject]));
        subjects
            .iter()
            .try_for_each(|subject| self.write(Category::Approved, name(subject), stop, Vec::new()))
    }

    pub fn note_ask(&self, tool_use: Digest, stop: &str, subjects: Vec<Digest>) -> io::Result<()> {
        self.write(Category::Asked, tool_use, stop, subjects)
    }

    /// False if no call in this project ever prompted, so that callers can skip hashing the call.
    pub fn has_asked(&self) -> bool {
        self.folder.join(Category::Asked.folder()).exists()
    }

    pub fn take_ask(&self, tool_use: &Digest) -> Option<Ticket> {
        self.take(Category::Asked, tool_use, |_| true)
    }

    pub fn note_denial(&self, tool_use: Digest, stop: &str) -> io::Result<()> {
        self.write(Category::Denied, tool_use, stop, Vec::new())
    }

    /// Like [`Self::has_asked`], for denials.
    pub fn has_denied(&self) -> bool {
        self.folder.join(Category::Denied.folder()).exists()
    }

    pub fn take_denial(&self, tool_use: &Digest) -> Option<Ticket> {
        self.take(Category::Denied, tool_use, |_| true)
    }

    pub fn give_pass(&self, call: Digest, stop: &str, subjects: Vec<Digest>) -> io::Result<()> {
        self.write(Category::Passes, call, stop, subjects)
    }

    /// Uses up the call's pass, if it has one that `is_enough`.
    pub fn spend_pass(&self, call: &Digest, is_enough: impl Fn(&Ticket) -> bool) -> Option<Ticket> {
        self.take(Category::Passes, call, is_enough)
    }

    pub fn damaged_files(&self) -> Vec<PathBuf> {
        let files = Category::ALL.into_iter().flat_map(|category| self.files(category));
        files.filter(|file| Ticket::load(file).is_none() && file.exists()).collect()
    }

    /// The folders that approvals are written to, or their nearest existing ancestors.
    pub fn folders(&self) -> impl Iterator<Item = PathBuf> {
        let folders = Category::ALL.into_iter().map(|category| self.folder.join(category.folder()));
        folders.filter_map(|category| {
            Some(category.ancestors().find(|folder| folder.exists())?.to_owned())
        })
    }

    pub fn clear_old(&self) {
        for category in Category::ALL {
            for file in self.files(category) {
                if Ticket::load(&file).is_some_and(|ticket| ticket.has_expired(category)) {
                    let _ = fs::remove_file(file);
                }
            }
        }
    }

    fn files(&self, category: Category) -> impl Iterator<Item = PathBuf> + use<> {
        let entries =
            fs::read_dir(self.folder.join(category.folder())).into_iter().flatten().flatten();
        // Names that start with a dot are temporary files.
        entries
            .filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."))
            .map(|entry| entry.path())
    }

    fn path(&self, category: Category, name: &Digest) -> PathBuf {
        self.folder.join(category.folder()).join(&name.0)
    }

    fn read(&self, category: Category, name: &Digest) -> Option<Ticket> {
        Ticket::load(&self.path(category, name)).filter(|ticket| !ticket.has_expired(category))
    }

    /// Reads and removes a ticket. Of several racing processes, exactly one gets the ticket.
    fn take(
        &self,
        category: Category,
        name: &Digest,
        is_wanted: impl Fn(&Ticket) -> bool,
    ) -> Option<Ticket> {
        let ticket = self.read(category, name).filter(is_wanted)?;
        fs::remove_file(self.path(category, name)).is_ok().then_some(ticket)
    }

    fn write(
        &self,
        category: Category,
        name: Digest,
        stop: &str,
        covers: Vec<Digest>,
    ) -> io::Result<()> {
        let path = self.path(category, &name);
        Ticket { name, time: Utc::now(), stop: stop.into(), covers }.write(&path)
    }
}
