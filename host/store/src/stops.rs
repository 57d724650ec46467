//! The calls that were asked about or denied, and what became of each. `hookhost allow` acts on this
//! log, so it lives with the user, where no clone can bring one along.

use std::collections::HashMap;
use std::io;
use std::path::PathBuf;

use hookhost_base::disk;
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
    pub fate: Option<Fate>,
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
pub enum Fate {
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
    Fate { id: String, time: String, fate: Fate },
}

impl Stop {
    pub fn outcome(&self) -> &'static str {
        match self.fate {
            None if self.verdict == "deny" => "denied",
            None => "not-run",
            Some(Fate::Approved) => "approved",
            Some(Fate::AllowedOnce) => "allowed-once",
            Some(Fate::PassSpent) => "allowed-once-and-used",
            Some(Fate::AllowedForSession) => "allowed-for-session",
            Some(Fate::AllowedAlways) => "allowed-always",
            Some(Fate::Overruled) => "overruled",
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
    pub path: PathBuf,
}

impl Stops {
    pub fn of(places: &Places) -> Self {
        Self { path: Approvals::of(places).folder.join("stops.jsonl") }
    }

    pub fn record(&self, stop: Stop) -> io::Result<()> {
        self.append(&Line::Stop(stop.into()))
    }

    pub fn record_fate(&self, id: &str, fate: Fate) -> io::Result<()> {
        self.append(&Line::Fate { id: id.into(), time: logs::now(), fate })
    }

    /// Oldest first. A line that is damaged is passed over.
    pub fn read(&self) -> Vec<Stop> {
        let (mut stops, mut newest) = (Vec::<Stop>::new(), HashMap::new());
        for line in self.lines().into_iter().flatten() {
            match line {
                Line::Stop(stop) => {
                    newest.insert(stop.id.clone(), stops.len());
                    stops.push(*stop);
                }
                Line::Fate { id, fate, .. } => {
                    if let Some(&index) = newest.get(&id) {
                        stops[index].fate = Some(fate);
                    }
                }
            }
        }
        stops
    }

    /// Takes out a session's stops, and any damaged line that names it.
    pub fn forget(&self, session: &str) -> anyhow::Result<()> {
        let field = format!("\"session\":{}", serde_json::json!(session));
        logs::rewrite(self.path.clone(), |text| {
            Ok(text.split_inclusive('\n').filter(|line| !line.contains(&field)).collect())
        })
    }

    /// Whether the newest line cannot be read, so that nobody can tell which stop was the last.
    pub fn ends_in_damage(&self) -> bool {
        self.lines().last().is_some_and(Option::is_none)
    }

    fn lines(&self) -> Vec<Option<Line>> {
        logs::read_rotating(self.path.clone())
            .lines()
            .map(|line| serde_json::from_str(line).ok())
            .collect()
    }

    fn append(&self, line: &Line) -> io::Result<()> {
        self.path.parent().map_or(Ok(()), disk::create_private_folders)?;
        logs::append(&self.path, &serde_json::to_string(line)?)
    }
}
