//! The log of calls that prompted or were denied, with their outcomes. `hookhost allow` acts on
//! this log, so the log lives in the user's home, where a cloned repository cannot supply it.

use std::collections::{HashMap, HashSet};
use std::io;

use hookhost_base::Log;
use hookhost_base::limits::STORED_NAME_CHARS;
use hookhost_event::LiftedBy;
use hookhost_repo::Places;
use serde::{Deserialize, Serialize};

use crate::approvals::{Approvals, Digest};
use crate::logs;

#[derive(Serialize, Deserialize)]
pub struct Stop {
    pub schema_version: String,
    pub id: String,
    pub time: String,
    pub session: Option<String>,
    pub event: String,
    pub tool: Option<String>,
    /// `ask` or `deny`, as sent to the client.
    pub verdict: String,
    /// Redacted. None if redaction failed.
    pub command: Option<String>,
    pub call: Digest,
    pub objections: Vec<Objection>,
    /// Rules on trial would have stopped the call, and did not.
    #[serde(default, rename = "trial", skip_serializing_if = "std::ops::Not::not")]
    pub is_trial: bool,
    /// Of the policies that were in force.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub policy_digest: Option<String>,
    #[serde(skip)]
    pub resolution: Option<Resolution>,
}

/// One rule of one hook, on one target.
#[derive(Serialize, Deserialize)]
pub struct Objection {
    pub hook: String,
    /// `user`, `project`, `given` or `default`. None if the objection is hookhost's own.
    pub policy: Option<String>,
    pub rule: Option<String>,
    /// Redacted. None if the objection is to the exact call.
    pub target: Option<String>,
    pub lifted_by: LiftedBy,
    /// The config that would allow the call in the user's policy, as JSON.
    pub exception: Option<String>,
    pub of_rule: Digest,
    pub of_subject: Digest,
    /// It stands against every call, so `allow` lifts it for the session.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_to_every_call: bool,
}

impl Objection {
    /// The rule's name, or else the hook's name.
    pub fn name(&self) -> &str {
        self.rule.as_ref().unwrap_or(&self.hook)
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Resolution {
    /// The user approved the prompt, and the call ran.
    Approved,
    AllowedOnce,
    /// The call was retried, and spent its pass.
    PassSpent,
    AllowedForSession,
    AllowedAlways,
    /// The call was denied, and ran anyway.
    Overruled,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Line {
    Stop(Box<Stop>),
    Resolution {
        id: String,
        time: String,
        #[serde(rename = "fate")]
        resolution: Resolution,
    },
}

impl Stop {
    pub fn outcome(&self) -> &'static str {
        match self.resolution {
            None if self.is_trial => "trial",
            None if self.verdict == "deny" => "denied",
            None => "not-run",
            Some(Resolution::Approved) => "approved",
            Some(Resolution::AllowedOnce) => "allowed-once",
            Some(Resolution::PassSpent) => "allowed-once-and-used",
            Some(Resolution::AllowedForSession) => "allowed-for-session",
            Some(Resolution::AllowedAlways) => "allowed-always",
            Some(Resolution::Overruled) => "overruled",
        }
    }

    /// Whether each of its objections stands against every call.
    pub fn is_to_every_call(&self) -> bool {
        self.objections.iter().all(|objection| objection.is_to_every_call)
    }

    /// The names of the objecting rules, in order and without duplicates.
    pub fn rules(&self) -> Vec<&str> {
        let mut rules = Vec::new();
        for name in self.objections.iter().map(Objection::name) {
            if !rules.contains(&name) {
                rules.push(name);
            }
        }
        rules
    }
}

pub struct Stops {
    pub log: Log,
}

impl Stops {
    pub fn of(places: &Places) -> Self {
        Self { log: Log::rotating(Approvals::of(places).folder.join("stops.jsonl")) }
    }

    pub fn record(&self, stop: Stop) -> io::Result<()> {
        self.log.append_json(&Line::Stop(stop.into()))
    }

    pub fn record_resolution(&self, id: &str, resolution: Resolution) -> io::Result<()> {
        self.log.append_json(&Line::Resolution { id: id.into(), time: logs::now(), resolution })
    }

    /// The stops, oldest first. A damaged line is skipped.
    pub fn read(&self) -> Vec<Stop> {
        self.read_with_trials().into_iter().filter(|stop| !stop.is_trial).collect()
    }

    pub fn read_with_trials(&self) -> Vec<Stop> {
        Self::resolved(self.log.entries().unwrap_or_default())
    }

    /// The stops from a time on that still wait for the user, and those that were overruled. A later
    /// stop of the same call replaces an earlier one.
    pub fn open_since(&self, time: &str) -> io::Result<Vec<Stop>> {
        let is_old = |line: &Line| matches!(line, Line::Stop(stop) if *stop.time < *time);
        let mut stops = Self::resolved(self.log.entries_back_to(is_old)?);
        stops.retain(|stop| !stop.is_trial && *stop.time >= *time);
        let key = |stop: &Stop, digest: &Digest| (stop.session.clone(), digest.clone());
        let mut lifted = HashSet::new();
        for stop in &stops {
            let lasts = |objection: &&Objection| match stop.resolution {
                None | Some(Resolution::Overruled) => false,
                Some(Resolution::AllowedOnce | Resolution::PassSpent) => objection.is_to_every_call,
                Some(_) => true,
            };
            lifted.extend(stop.objections.iter().filter(lasts).map(|it| key(stop, &it.of_subject)));
        }
        let mut later = HashSet::new();
        let is_open = |stop: &Stop| {
            let only = stop.objections.first().filter(|_| stop.is_to_every_call());
            let is_last = later.insert(key(stop, only.map_or(&stop.call, |it| &it.of_subject)));
            let stands = |it: &Objection| !lifted.contains(&key(stop, &it.of_subject));
            match stop.resolution {
                None => is_last && stop.objections.iter().any(stands),
                resolution => matches!(resolution, Some(Resolution::Overruled)),
            }
        };
        let mut open: Vec<Stop> = stops.into_iter().rev().filter(is_open).collect();
        open.reverse();
        Ok(open)
    }

    fn resolved(lines: Vec<Line>) -> Vec<Stop> {
        let (mut stops, mut newest) = (Vec::<Stop>::new(), HashMap::new());
        for line in lines {
            match line {
                Line::Stop(stop) => {
                    if !stop.is_trial {
                        newest.insert(stop.id.clone(), stops.len());
                    }
                    stops.push(*stop);
                }
                Line::Resolution { id, resolution, .. } => {
                    if let Some(&index) = newest.get(&id) {
                        stops[index].resolution = Some(resolution);
                    }
                }
            }
        }
        stops
    }

    /// Removes a session's stops, and any damaged line that names the session.
    pub fn forget(&self, session: &str) -> anyhow::Result<()> {
        let field = format!(
            "\"session\":{}",
            serde_json::json!(hookhost_base::text::clip(session, STORED_NAME_CHARS))
        );
        self.log.rewrite(|text| {
            Ok(text.split_inclusive('\n').filter(|line| !line.contains(&field)).collect())
        })
    }

    /// Whether the newest line is unreadable, which leaves the last stop unknown.
    pub fn ends_in_damage(&self) -> bool {
        let text = self.log.text().unwrap_or_default();
        text.lines().last().is_some_and(|line| serde_json::from_str::<Line>(line).is_err())
    }
}
