//! A stand-in for the host, for native tests. It works on real files and checks no grants:
//! `hookhost guest test` does that. Each thread, and so each test, has its own.

pub use self::state::{Host, with_host};
use crate::Event;

/// The event that the host would make of a payload. From here on, `call` describes it.
pub fn event(payload: &str) -> Event {
    let fields: serde_json::Value = serde_json::from_str(payload).expect("the payload is JSON");
    let field = |key: &str| fields[key].as_str().map(String::from);
    let event = Event {
        name: field("hook_event_name").unwrap_or_default(),
        session_id: field("session_id"),
        prompt_id: field("prompt_id"),
        cwd: field("cwd"),
        transcript_path: field("transcript_path"),
        agent_id: field("agent_id"),
        agent_type: field("agent_type"),
        agent_transcript_path: field("agent_transcript_path"),
        tool_name: field("tool_name"),
        tool_use_id: field("tool_use_id"),
        payload: payload.into(),
    };
    with_host(|host| host.event = Some(event.clone()));
    event
}

pub mod call;
pub mod files;
pub mod repo;
mod state;

/// Shell lines, read by the parser that the host uses.
#[allow(missing_docs)]
pub mod shell {
    use super::call::{self, ToolCall};
    use crate::shell::Line;
    use crate::shell_parser;

    pub fn current() -> Result<Option<Line>, String> {
        Ok(match call::current()? {
            Some(ToolCall::Shell(line)) => Some(parse(&line.text, &line.cwd)),
            Some(ToolCall::Powershell(line)) => {
                Some(shell_parser::parse(&line.text, &line.cwd, true))
            }
            _ => None,
        })
    }

    pub fn parse(text: &str, cwd: &str) -> Line {
        shell_parser::parse(text, cwd, false)
    }
}

/// Approvals, in a session that has none.
#[allow(missing_docs)]
pub mod approvals {
    pub use crate::bindings::hookhost::guest::approvals::{LiftedBy, Subject};

    pub fn is_approved(_subject: &Subject) -> bool {
        false
    }

    pub fn is_waived(subject: &Subject) -> bool {
        is_approved(subject)
    }
}

/// A timeline that is empty.
#[allow(missing_docs)]
pub mod timeline {
    pub use crate::bindings::hookhost::guest::timeline::{
        Action, Change, Commit, LineCounts, Step, Turn,
    };

    pub fn turns(_since_ms: u64) -> Result<Vec<Turn>, String> {
        Ok(Vec::new())
    }

    pub fn changes(_steps: &[String], _with_diffs: bool) -> Result<Vec<Change>, String> {
        Ok(Vec::new())
    }

    pub fn mask_earlier_values(_files: &[String]) -> Result<(), String> {
        Ok(())
    }

    pub fn commits(_step: &str) -> Result<Vec<Commit>, String> {
        Ok(Vec::new())
    }
}

/// Snapshots, which note their files in [`Host::kept`] and copy none.
#[allow(missing_docs)]
pub mod snapshots {
    pub use crate::bindings::hookhost::guest::snapshots::Fit;

    pub fn keep(paths: &[String], _announce: bool) -> Result<(), String> {
        let kept =
            super::with_host(|host| host.kept.as_mut().map(|kept| kept.extend_from_slice(paths)));
        kept.ok_or("the stand-in host takes no snapshots".into())
    }

    pub fn keep_references(
        _folder: &str,
        names: &[String],
        _surviving: &[String],
    ) -> Result<(), String> {
        keep(names, false)
    }

    pub fn would_fit(_paths: &[String]) -> Fit {
        if keep(&[], false).is_ok() { Fit::Fits } else { Fit::NotKept }
    }

    pub fn rely_on(_paths: &[String]) {}

    pub fn watch_until_stop() {}

    pub fn note_lasting(_words: &str) {}
}

/// Programs, for which [`Host::programs`] answers. None is started.
#[allow(missing_docs)]
pub mod programs {
    pub use crate::bindings::hookhost::guest::programs::{FailureKind, Outcome, ProgramError};

    pub fn run(command: &[String], stdin: &str) -> Result<Outcome, ProgramError> {
        let message = "the stand-in host has no `programs`".into();
        let stand_in = super::with_host(|host| host.programs);
        stand_in
            .map(|run| run(command, stdin))
            .ok_or(ProgramError { kind: FailureKind::Unavailable, message })
    }

    pub fn complaint(command: &[String]) -> Result<Option<String>, ProgramError> {
        let Outcome { status, stdout, stderr, .. } = run(command, "")?;
        Ok((status != Some(0)).then(|| (stdout + &stderr).trim_end().into()))
    }
}

/// State, in [`Host::values`].
#[allow(missing_docs)]
pub mod keyvalue {
    use super::with_host;
    use crate::keyvalue::Scope;

    pub fn get(scope: Scope, key: &str) -> Result<Option<String>, String> {
        Ok(with_host(|host| host.values.get(&(scope, key.into())).cloned()))
    }

    pub fn set(scope: Scope, key: &str, value: &str) -> Result<(), String> {
        with_host(|host| host.values.insert((scope, key.into()), value.into()));
        Ok(())
    }

    pub fn remove(scope: Scope, key: &str) -> Result<(), String> {
        with_host(|host| host.values.remove(&(scope, key.into())));
        Ok(())
    }

    pub fn keys(scope: Scope) -> Result<Vec<String>, String> {
        let all = with_host(|host| host.values.keys().cloned().collect::<Vec<_>>());
        Ok(all.into_iter().filter(|(of, _)| *of == scope).map(|(_, key)| key).collect())
    }
}

/// Notices, which go to [`Host::notices`].
#[allow(missing_docs)]
pub mod notices {
    pub fn notify(text: &str) -> Result<(), String> {
        super::with_host(|host| host.notices.push(text.into()));
        Ok(())
    }
}

/// The host's own records, of which the stand-in has none.
#[allow(missing_docs)]
pub mod records {
    pub use crate::bindings::hookhost::guest::records::{ActiveSession, Stop};

    pub fn sessions(_since_ms: u64) -> Result<Vec<ActiveSession>, String> {
        Ok(Vec::new())
    }

    pub fn open_stops(_since_ms: u64) -> Result<Vec<Stop>, String> {
        Ok(Vec::new())
    }

    pub fn forget_session(_id: &str) -> Result<(), String> {
        Ok(())
    }

    pub fn filter_again() -> Result<(), String> {
        Ok(())
    }
}

/// Config, places and time.
#[allow(missing_docs)]
pub mod host {
    use super::with_host;

    pub fn name() -> String {
        with_host(|host| host.name.clone())
    }

    pub fn config() -> String {
        with_host(|host| if host.config.is_null() { "{}".into() } else { host.config.to_string() })
    }

    pub fn variable(name: &str) -> Vec<String> {
        with_host(|host| host.variables.get(name).cloned().unwrap_or_default())
    }

    pub fn enter_project(_index: u32) -> Result<(), String> {
        Ok(())
    }

    pub fn env(name: &str) -> Option<String> {
        with_host(|host| host.env.get(name).cloned())
    }

    pub fn environment() -> Vec<(String, String)> {
        with_host(|host| host.env.clone().into_iter().collect())
    }

    pub fn now_ms() -> u64 {
        with_host(|host| host.now_ms)
    }

    pub fn time_left_ms() -> Option<u64> {
        with_host(|host| host.time_left_ms)
    }

    pub fn filter_name() -> Option<String> {
        with_host(|host| host.filter.map(|_| "filter".into()))
    }

    pub fn apply_filter(lines: &[u8]) -> Result<crate::Filtered, String> {
        with_host(|host| host.filter)
            .map(|filter| filter(lines))
            .ok_or("the hook has no `through`".into())
    }
}

/// The logs.
#[allow(missing_docs)]
pub mod log {
    pub use crate::bindings::hookhost::guest::log::Level;

    pub fn write(_level: Level, message: &str) {
        audit(message);
    }

    pub fn trial(effect: &crate::Effect) {
        super::with_host(|host| host.trials.push(effect.clone()));
    }

    pub fn audit(message: &str) {
        super::with_host(|host| host.log.push(message.into()));
    }
}

/// The active skills and agent. No file is the session's own.
#[allow(missing_docs)]
pub mod session {
    pub use crate::bindings::hookhost::guest::session::Authorship;

    pub fn authorship_of(_path: &str) -> Authorship {
        Authorship::Other
    }

    pub fn work_moved_to(_path: &str) -> Vec<String> {
        Vec::new()
    }

    pub fn own_commits() -> Vec<String> {
        Vec::new()
    }

    pub fn active_skills() -> Vec<String> {
        super::with_host(|host| host.skills.clone())
    }

    pub fn active_agent() -> Option<String> {
        super::with_host(|host| host.agent.clone())
    }
}

/// A command's streams. It is never a terminal.
#[allow(missing_docs)]
pub mod terminal {
    use super::with_host;

    pub fn read_stdin(length: u32) -> Result<Vec<u8>, String> {
        Ok(with_host(|host| host.stdin.drain(..host.stdin.len().min(length as usize)).collect()))
    }

    pub fn write_stdout(data: &[u8]) -> Result<(), String> {
        with_host(|host| host.stdout.extend(data));
        Ok(())
    }

    pub fn write_stderr(data: &[u8]) {
        with_host(|host| host.stderr.extend(data));
    }

    pub fn width() -> Option<u16> {
        None
    }

    pub fn colour() -> bool {
        false
    }

    pub fn progress(_label: &str, _done: u64, _total: u64) {}
}

/// There is one thread.
#[allow(missing_docs)]
pub mod workers {
    pub fn capacity() -> u32 {
        0
    }

    pub fn start(_part: &[u8]) -> Result<(), String> {
        Err("the stand-in host has no workers".into())
    }

    pub fn finish() -> Result<crate::Filtered, String> {
        Err("the stand-in host has no workers".into())
    }
}
