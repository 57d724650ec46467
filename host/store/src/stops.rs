//! The calls that were asked about or denied, and what became of each. `hookhost allow` acts on this
//! log, so it lives with the user, where no clone can bring one along.

use std::collections::HashMap;
use std::io;

use hookhost_base::Log;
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
    /// `ask` or `deny`, as it went out.
    pub verdict: String,
    /// Redacted. None if that has failed.
    pub command: Option<String>,
    pub call: Digest,
    pub objections: Vec<Objection>,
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
    /// Redacted. None for the exact call.
    pub target: Option<String>,
    pub lifted_by: LiftedBy,
    /// The config that the user's policy would need, as JSON.
    pub exception: Option<String>,
    pub of_rule: Digest,
    pub of_subject: Digest,
}

impl Objection {
    /// The rule, or else the hook.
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
    /// The call came again, and spent its pass.
    PassSpent,
    AllowedForSession,
    AllowedAlways,
    /// It was denied, and ran all the same.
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

    /// Each once, in order.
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

    /// Oldest first. A line that is damaged is passed over.
    pub fn read(&self) -> Vec<Stop> {
        let (mut stops, mut newest) = (Vec::<Stop>::new(), HashMap::new());
        for line in self.log.entries().into_iter().flatten() {
            match line {
                Line::Stop(stop) => {
                    newest.insert(stop.id.clone(), stops.len());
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

    /// Takes out a session's stops, and any damaged line that names it.
    pub fn forget(&self, session: &str) -> anyhow::Result<()> {
        let field = format!("\"session\":{}", serde_json::json!(session));
        self.log.rewrite(|text| {
            Ok(text.split_inclusive('\n').filter(|line| !line.contains(&field)).collect())
        })
    }

    /// Whether the newest line cannot be read, so that nobody can tell which stop was the last.
    pub fn ends_in_damage(&self) -> bool {
        let text = self.log.text().unwrap_or_default();
        text.lines().last().is_some_and(|line| serde_json::from_str::<Line>(line).is_err())
    }
}
