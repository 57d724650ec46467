//! A line of a worktree's log. Later releases must be able to read every field.

use std::path::PathBuf;

use chrono::{DateTime, NaiveDate, SubsecRound, Utc};
use hookhost_base::{disk, path_text};
use serde::{Deserialize, Serialize};

use crate::id::Id;
use crate::trees::Moment;

#[derive(Clone, Serialize, Deserialize)]
pub struct Checkpoint {
    pub id: String,
    /// For people, and for age. The order of checkpoints is that of their lines.
    pub time: DateTime<Utc>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    /// The subagent, if it is one's event.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    pub event: Event,
    /// None until the whole checkout has been looked at.
    pub tree: Option<Id>,
    /// How many lines, up to this one, the next event must read to follow the calls under way.
    pub window: usize,
    /// How many scans in a row have been slow.
    #[serde(default, skip_serializing_if = "is_default")]
    pub slow_scans: u8,
    /// The last listing of paths outside the checkout, which spares the next one from reading them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_listing: Option<Id>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub outcomes: Vec<Outcome>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    /// The checkpoint's id is that of the turn. The words are redacted.
    Prompt {
        words: String,
    },
    Call(Call),
    End {
        call: String,
        /// When the call began to run, if it waited for the user's approval first.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        began: Option<DateTime<Utc>>,
        /// The files that were last changed before then.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        changed_earlier: Vec<String>,
    },
    Stop,
    SessionEnd,
    /// A command has looked at the checkout.
    Look,
    Undo(Undo),
    /// An undo has finished. Until then, it counts as not made.
    Undone {
        undo: String,
        outside: Option<Id>,
    },
    Snapshot(Snapshot),
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Call {
    /// What the client's two events about the call have in common.
    pub key: String,
    pub turn: String,
    /// The command, redacted, or else the tool.
    pub words: String,
    /// Whether it may write anywhere in the checkout, and not only to what it names.
    #[serde(skip_serializing_if = "is_default")]
    pub is_whole: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub named: Vec<Named>,
    /// The named paths that the checkout's tree does not cover, and their listing.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub listed: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outside: Option<Id>,
    /// The linked worktrees before a call that may write anywhere. One that appears is the call's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub worktrees: Option<Vec<String>>,
    /// It was asked about or denied, so it may never have run.
    #[serde(skip_serializing_if = "is_default")]
    pub is_stopped: bool,
    /// It goes on until its turn ends.
    #[serde(skip_serializing_if = "is_default")]
    pub is_background: bool,
    /// What it does that no checkpoint can take back.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub lasting: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Named {
    /// From the checkout's root, or absolute if it lies outside.
    #[serde(with = "path_text")]
    pub path: PathBuf,
    /// The call edits or moves it, so its old content is no loss to tell of.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_quiet: bool,
}

/// What a call has come to so far. A later outcome of the same call replaces it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Outcome {
    pub call: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outside: Option<Id>,
    /// A stored list of [`Taken`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub taken: Option<Id>,
    /// The remote branches that it was seen to push to.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pushed: Vec<String>,
}

/// Something of the user's that a call deleted or replaced.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Taken {
    #[serde(with = "path_text")]
    pub path: PathBuf,
    /// Git has no copy either.
    pub is_lost: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Undo {
    pub words: String,
    /// A stored list of the changes that it makes.
    pub plan: Id,
    /// A stored list of what it takes back: each change's checkpoint and path.
    pub covers: Id,
    /// The digest of what it was asked to take back, by which a rerun finds it.
    pub choice: Id,
    /// The steps that it dealt with as far as it could, and that the same command then passes over.
    pub steps: Vec<String>,
    /// It brought lost work back, and took back nothing else of those steps.
    #[serde(default, skip_serializing_if = "is_default")]
    pub only_recovers: bool,
    /// A stored list of [`Taken`]: other people's work that it overwrites.
    pub taken: Id,
    pub outside: Option<Id>,
    /// For a redo, the undo that it reverses.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub redoes: Option<String>,
}

/// Files that were saved at one moment, with no record of what became of them: a snapshot of
/// release 1.1, one that a guest asked for, or the lost work of a call that has expired.
#[derive(Clone, Serialize, Deserialize)]
pub struct Snapshot {
    pub occasion: Occasion,
    pub words: String,
    /// A listing.
    pub files: Id,
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_undone: bool,
    /// When the user was told that it will be deleted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub warned: Option<NaiveDate>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Occasion {
    Prompt,
    Call,
    Undo,
    Event,
}

impl Checkpoint {
    pub fn new(event: Event) -> Self {
        let now = Utc::now();
        Self {
            id: disk::sha256(format!(
                "{now:?} {:?} {}",
                std::time::Instant::now(),
                std::process::id()
            ))[..8]
                .into(),
            time: now.trunc_subsecs(6),
            session: None,
            agent: None,
            event,
            tree: None,
            window: 1,
            slow_scans: 0,
            last_listing: None,
            outcomes: Vec::new(),
        }
    }

    pub fn call(&self) -> Option<&Call> {
        if let Event::Call(call) = &self.event { Some(call) } else { None }
    }

    pub fn is_prompt(&self) -> bool {
        matches!(self.event, Event::Prompt { .. })
    }

    /// Migration and expiry put such snapshots at the start of a log.
    pub fn is_snapshot_without_tree(&self) -> bool {
        matches!(self.event, Event::Snapshot(_)) && self.tree.is_none()
    }

    /// The prompt or the command.
    pub fn words(&self) -> &str {
        match &self.event {
            Event::Prompt { words }
            | Event::Call(Call { words, .. })
            | Event::Undo(Undo { words, .. })
            | Event::Snapshot(Snapshot { words, .. }) => words,
            _ => "",
        }
    }

    pub fn ends_a_turn(&self) -> bool {
        matches!(self.event, Event::Prompt { .. } | Event::Stop | Event::SessionEnd)
    }

    /// Whether calls no longer scan the whole checkout. One slow scan may only have met a cold disk.
    pub fn is_slow(&self) -> bool {
        self.slow_scans >= 2
    }

    pub fn moment(&self, outside: Option<Id>) -> Moment {
        Moment { checkout: self.tree, outside }
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
