//! The format of `skill-usage.json`.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

pub const FILE: &str = "skill-usage.json";
pub const INDEX_FILE: &str = "skill-usage-index.json";

pub type Names = BTreeSet<String>;

/// Only `skills` is required, since earlier scripts wrote this file too.
#[derive(Serialize, Deserialize)]
pub struct Usage {
    #[serde(default)]
    pub schema_version: String,
    pub last_updated: Option<String>,
    #[serde(default)]
    pub total_invocations: u64,
    pub skills: BTreeMap<String, SkillUsage>,
    #[serde(default)]
    pub sessions: BTreeMap<String, Session>,
    #[serde(default)]
    pub daily_stats: BTreeMap<String, DayCounts>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct SkillUsage {
    pub count: u64,
    pub first_used: Option<String>,
    pub last_used: Option<String>,
    pub invocations: Vec<Listed>,
    pub sessions: Names,
    pub success_rate: Option<f64>,
    pub avg_duration_ms: Option<f64>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Listed {
    pub timestamp: String,
    pub session_id: String,
    pub context: Option<String>,
    pub success: bool,
    pub duration_ms: Option<serde_json::Number>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Session {
    pub started: Option<String>,
    pub ended: Option<String>,
    pub skills_used: Names,
    pub total_invocations: u64,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct DayCounts {
    pub invocations: u64,
    pub unique_skills: usize,
    pub sessions: usize,
}
