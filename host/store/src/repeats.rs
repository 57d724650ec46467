//! Some clients run hookhost once for each file that registers it. The first run answers the event,
//! and the other runs only repeat that verdict.

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::path::Path;

use chrono::{DateTime, TimeDelta, Utc};
use hookhost_base::disk;
use hookhost_event::{Effect, Kind, Payload};
use serde::{Deserialize, Serialize};
use serde_json::json;

/// Longer than another registration's hooks take, and shorter than a user takes to resume.
const WINDOW: TimeDelta = TimeDelta::seconds(60);

/// What kind of registration started a run.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Route {
    /// The registered command names the client.
    Own,
    /// Claude Code's registration, which some other clients run too.
    Borrowed,
    Standby,
}

#[derive(Serialize, Deserialize)]
struct Note {
    event: String,
    time: DateTime<Utc>,
    /// How each run so far was started.
    runs: Vec<Route>,
    /// The kind of a stop, and its redacted reason.
    stop: Option<(String, String)>,
}

/// Held while an event is answered, so that a concurrent run waits for the verdict.
pub struct Claim {
    file: File,
    note: Note,
}

pub enum RunKind {
    /// None if no note can be stored. Handling an event twice is better than not at all.
    First(Option<Claim>),
    Repeat(Option<Effect>),
}

/// `registrations` counts all but the standby, and is called only for a recently seen event.
pub fn arrive(
    session: &Path,
    payload: &Payload,
    policy: Option<&Path>,
    route: Route,
    registrations: impl FnOnce() -> usize,
) -> RunKind {
    #[rustfmt::skip]
    let facts = [
        "timestamp", "tool_use_id", "prompt_id", "agent_id", "source", "tool_name", "tool_input",
        "stop_hook_active",
    ];
    let mut identity = json!([
        payload.event,
        policy.map(Path::to_string_lossy),
        facts.map(|key| payload.field::<serde_json::Value>(key))
    ]);
    identity.sort_all_objects();
    let event = disk::sha256(identity.to_string());
    // Events share 16 files, so no cleanup is needed.
    let Ok((file, earlier)) = lock(session, &format!("event-{}", &event[..1])) else {
        return RunKind::First(None);
    };
    let is_repeated = |earlier: &Note| {
        let counted = earlier.runs.iter().filter(|&&run| run != Route::Standby).count();
        let has_more_to_come = || route != Route::Standby && counted < registrations();
        earlier.event == event
            && (Utc::now() - earlier.time).abs() < WINDOW
            && (!earlier.runs.contains(&route) || has_more_to_come())
    };
    match earlier.filter(is_repeated) {
        Some(mut earlier) => {
            let stop = earlier
                .stop
                .clone()
                .and_then(|(kind, reason)| Some(Effect::new(Kind::named(&kind)?, reason)));
            earlier.runs.push(route);
            Claim { file, note: earlier }.save();
            RunKind::Repeat(stop)
        }
        None => RunKind::First(Some(Claim {
            file,
            note: Note { event, time: Utc::now(), runs: vec![route], stop: None },
        })),
    }
}

fn lock(session: &Path, name: &str) -> std::io::Result<(File, Option<Note>)> {
    let mut file =
        disk::open_private(&session.join(name), |options| options.read(true).write(true))?;
    file.lock()?;
    let mut text = Vec::new();
    file.read_to_end(&mut text)?;
    // The file is never truncated, so ignore any tail left by an earlier, longer note.
    let note = serde_json::Deserializer::from_slice(&text).into_iter().next().and_then(Result::ok);
    Ok((file, note))
}

impl Claim {
    pub fn settle(mut self, stop: Option<(Kind, String)>) {
        self.note.stop = stop.map(|(kind, reason)| (kind.name().into(), reason));
        self.save();
    }

    /// If the write fails, the next run judges the event again.
    fn save(mut self) {
        let note = serde_json::to_vec(&self.note).unwrap_or_default();
        let _ = self.file.rewind().and_then(|()| self.file.write_all(&note));
    }
}
