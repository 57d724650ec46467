//! The state kept between the events of one session: the active skills, and the one-time actions
//! that have already run.

use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::Context;
use hookhost_base::limits::{READ_BYTES, SESSION_TIME, STORED_NAME_CHARS};
use hookhost_base::{Deadline, Log, disk, platform, text};
use hookhost_event::{Payload, SkillEvent};
use hookhost_repo::Places;
use hookhost_timeline::Timeline;
use serde::{Deserialize, Serialize};

use crate::stops::Stops;

/// This many of the newest sessions are kept whatever their age, since the clock may be wrong.
const ALWAYS_KEPT: usize = 100;
const SKILL_LOG: &str = "skills.jsonl";
const POSTPONED: &str = "messages.jsonl";
const CHECKOUT_NOTE: &str = "main-checkout";

pub struct Session {
    /// None when the payload names no session.
    folder: Option<PathBuf>,
    agent_id: Option<String>,
    /// What this event adds to the skill log.
    step: Option<Step>,
}

/// A line of the skill log. The log is append-only, so racing events need no lock.
#[derive(Clone, Serialize, Deserialize)]
struct Step {
    event: SkillEvent,
    prompt_id: Option<String>,
    agent_id: Option<String>,
}

#[derive(Default)]
pub struct Skills {
    /// Loaded since the user's last prompt.
    pub active: Vec<String>,
    /// Loaded at any time in the session.
    pub ever: Vec<String>,
}

impl Session {
    pub fn of(places: &Places, payload: &Payload) -> Self {
        let (prompt_id, agent_id) =
            (payload.prompt_id().map(Into::into), payload.agent_id().map(String::from));
        Self {
            folder: payload.session_id().map(|id| folder_of(id, places)),
            step: payload.skill_event().map(|event| Step {
                event,
                prompt_id,
                agent_id: agent_id.clone(),
            }),
            agent_id,
        }
    }

    pub fn folder(&self) -> Option<&Path> {
        self.folder.as_deref()
    }

    /// True for exactly one caller per session and `key`. Also true if the marker cannot be
    /// written, since acting twice is better than not at all.
    pub fn first_time(&self, key: &str) -> bool {
        let Some(folder) = &self.folder else { return true };
        let marker = folder.join(&disk::sha256(key)[..32]);
        let created = disk::create_private_folders(folder)
            .and_then(|()| platform::private_options().write(true).create_new(true).open(marker));
        !created.is_err_and(|error| error.kind() == io::ErrorKind::AlreadyExists)
    }

    /// Keeps a message for the user until an event can carry it.
    pub fn postpone(&self, message: &str) -> io::Result<()> {
        self.log(POSTPONED).map_or(Ok(()), |log| log.append_json(&message))
    }

    /// If several events race for the postponed messages, only one event gets them.
    pub fn take_postponed(&self) -> Option<Vec<String>> {
        let file = self.log(POSTPONED)?.path;
        let taken = Log::new(file.with_extension(std::process::id().to_string()));
        fs::rename(file, &taken.path).ok()?;
        let messages = taken.entries();
        let _ = fs::remove_file(taken.path);
        messages
    }

    /// Records the main checkout, so that a session finds its store after its worktree is removed.
    pub fn note_main_checkout(&self, places: &Places) -> io::Result<()> {
        let Some(folder) = self.folder.as_ref().filter(|_| places.project != places.main_checkout)
        else {
            return Ok(());
        };
        let note = folder.join(CHECKOUT_NOTE);
        if note.exists() {
            return Ok(());
        }
        disk::create_private_folders(folder)?;
        disk::replace_private(&note, places.main_checkout.to_string_lossy().as_bytes())
    }

    pub fn noted_main_checkout(&self) -> Option<PathBuf> {
        let note = disk::read_text(&self.folder.as_ref()?.join(CHECKOUT_NOTE), READ_BYTES).ok()?;
        Some(PathBuf::from(note)).filter(|checkout| checkout.is_dir())
    }

    /// Appends this event's step to the skill log.
    pub fn record_skills(&self) -> io::Result<()> {
        let Some((step, log)) = self.step.as_ref().zip(self.log(SKILL_LOG)) else { return Ok(()) };
        if matches!(step.event, SkillEvent::Prompt { .. }) && !log.path.exists() {
            return Ok(());
        }
        log.append_json(step)
    }

    /// The session's skills, including this event's step.
    pub fn skills(&self) -> Skills {
        let earlier = self.log(SKILL_LOG).and_then(|log| log.entries()).into_iter().flatten();
        replay(earlier.chain(self.step.clone()), self.agent_id.as_deref())
    }

    fn log(&self, name: &str) -> Option<Log> {
        Some(Log::new(self.folder.as_ref()?.join(name)))
    }
}

fn replay(steps: impl Iterator<Item = Step>, agent_id: Option<&str>) -> Skills {
    let mut current: Vec<Step> = Vec::new();
    let mut ever = Vec::new();
    for step in steps.filter(|step| step.agent_id.is_none() || step.agent_id.as_deref() == agent_id)
    {
        if let SkillEvent::Prompt { command } | SkillEvent::Typed { name: command } = &step.event {
            // A typed skill and its own prompt arrive in either order.
            let same_prompt = |earlier: &Step| match (&earlier.prompt_id, &step.prompt_id) {
                (Some(a), Some(b)) => a == b,
                _ => matches!(&earlier.event, SkillEvent::Typed { name } if name == command),
            };
            current.retain(|earlier| earlier.agent_id.is_some() || same_prompt(earlier));
        }
        if let SkillEvent::Typed { name } | SkillEvent::Loaded { name } = &step.event {
            ever.push(name.clone());
        }
        current.push(step);
    }
    let mut active: Vec<String> = (current.into_iter())
        .filter_map(|step| match step.event {
            SkillEvent::Typed { name } | SkillEvent::Loaded { name } => Some(name),
            // A forked skill runs as a subagent before its call has ended.
            SkillEvent::Called { name } if agent_id.is_some() && step.agent_id.is_none() => {
                Some(name)
            }
            _ => None,
        })
        .collect();
    active.sort();
    active.dedup();
    ever.extend(active.iter().cloned());
    Skills { active, ever }
}

pub fn clear_old(places: &Places) {
    let modified = |path: &PathBuf| fs::metadata(path).and_then(|found| found.modified()).ok();
    let folders = fs::read_dir(sessions_folder(places)).into_iter().flatten().flatten();
    let mut sessions: Vec<_> = (folders.map(|entry| entry.path()))
        .map(|folder| (modified(&folder).max(modified(&folder.join(SKILL_LOG))), folder))
        .collect();
    sessions.sort();
    for (last_used, folder) in sessions.iter().rev().skip(ALWAYS_KEPT) {
        if last_used.and_then(|time| time.elapsed().ok()).is_some_and(|age| age > SESSION_TIME) {
            let _ = fs::remove_dir_all(folder);
        }
    }
}

/// Deletes a session's folder, and its commands from one repository's stops and timeline.
pub fn forget(id: &str, places: &Places) -> anyhow::Result<()> {
    let stops = Stops::of(places);
    stops.forget(id).with_context(|| format!("cannot rewrite {}", stops.log.path.display()))?;
    let (timeline, stored) = (Timeline::of(places), text::clip(id, STORED_NAME_CHARS));
    hookhost_timeline::migrate(&timeline.store, &places.digest(), &Deadline::default())
        .and_then(|()| timeline.forget_session(&stored))
        .context("cannot rewrite the timeline")?;
    match fs::remove_dir_all(folder_of(id, places)) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error.into()),
        _ => Ok(()),
    }
}

fn folder_of(id: &str, places: &Places) -> PathBuf {
    sessions_folder(places).join(&disk::sha256(id)[..32])
}

fn sessions_folder(places: &Places) -> PathBuf {
    places.user_state().join("sessions")
}
