//! Judges past calls as `explain` would, under the policies in force and the one that is tried.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use hookhost_clients as clients;
use hookhost_dispatch as dispatch;
use hookhost_policy::Policies;
use hookhost_repo::{Answers, Places};
use hookhost_sandbox::{Facts, Sandbox, Shared};
use hookhost_setup::approve;
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use regex_lite::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::output;

/// The calls that one thread judges with one instance of the built-in guards.
const CALLS_PER_INSTANCE: usize = 64;
const MOST_THREADS: usize = 8;
const GIT_ANSWERS_BYTES: usize = 4 << 20;

pub struct Judge {
    in_force: Arc<Sandbox>,
    tried: Option<Arc<Sandbox>>,
    git: Arc<Answers>,
    /// The compiler works on rayon's global threads, so a call that waits for it must not hold those.
    threads: ThreadPool,
}

#[derive(Deserialize)]
struct Call {
    session: String,
    client: String,
    time: Option<String>,
    cwd: Option<String>,
    tool: String,
    input: Value,
}

#[derive(Serialize)]
pub struct Judged {
    project: String,
    session: String,
    client: String,
    time: Option<String>,
    tool: String,
    pub command: String,
    #[serde(flatten)]
    pub finding: Finding,
    /// Only if another policy is tried.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub in_force: Option<Finding>,
}

#[derive(Serialize)]
pub struct Finding {
    /// `deny`, `ask` or `none`.
    pub verdict: &'static str,
    pub rules: BTreeSet<String>,
    /// The rules on trial that would stop the call.
    pub trials: BTreeSet<String>,
    /// The hooks that gave no answer, each with the reason.
    #[serde(skip)]
    pub unheard: Vec<String>,
}

impl Judge {
    pub fn new(places: &Places, tried: Option<&Path>) -> anyhow::Result<Self> {
        let sandbox = |file| -> anyhow::Result<_> {
            let mut policies = Policies::load(places, file);
            approve::adopt(&mut policies, places);
            policies.require_sound()?;
            output::pending(&policies, places);
            let sandbox = Sandbox::dry(places, policies);
            // A guest passes over a faulty rule, which would then seem to stop nothing.
            for policy in sandbox.policies.sound() {
                let configured = policy.guests_in_use().filter(|guest| !guest.config.is_empty());
                let checked = configured
                    .filter(|guest| guest.builtin().is_some_and(|it| !it.tightened_by.is_empty()));
                for guest in checked {
                    let faults = sandbox.config_faults(policy, guest).into_iter();
                    faults.chain(policy.unmet_needs(guest)).for_each(output::warn);
                }
            }
            Ok(sandbox)
        };
        let tried = tried.map(|file| sandbox(Some(file))).transpose()?;
        // Each thread spends much of its time waiting for a hook's thread, or for git.
        let threads = ThreadPoolBuilder::new()
            .num_threads(MOST_THREADS.min(2 * rayon::current_num_threads()))
            .build()?;
        Ok(Self { in_force: sandbox(None)?, tried, git: Arc::default(), threads })
    }

    pub fn places(&self) -> &Places {
        &self.in_force.places
    }

    /// One result for each line, in order. None for a line that holds no call.
    pub fn each(&self, lines: &[String]) -> Vec<Option<Judged>> {
        self.git.limit_to(GIT_ANSWERS_BYTES);
        let parts = lines.par_chunks(CALLS_PER_INSTANCE).flat_map_iter(|lines| {
            let shared = Shared::with_answers(&self.git);
            lines.iter().map(move |line| self.one(line, &shared))
        });
        self.threads.install(|| parts.collect())
    }

    fn one(&self, line: &str, shared: &Arc<Shared>) -> Option<Judged> {
        let call = serde_json::from_str(&without_markers(line));
        let Call { session, client, time, cwd, tool, input } = call.ok()?;
        let project = self.places().project.to_string_lossy().into_owned();
        let sender = clients::named(&client)?;
        // A worktree or a folder of that time may have gone.
        let cwd = cwd.filter(|cwd| Path::new(cwd).is_dir());
        let payload = sender.event_before(&tool, input, cwd.as_ref().unwrap_or(&project)).ok()?;

        let facts = |sandbox| Facts::new(sandbox, sender, payload.clone());
        let judged = facts(self.tried.as_ref().unwrap_or(&self.in_force));
        let (command, finding) = (dispatch::call_in_words(&judged), find(&judged, shared));
        let in_force = self.tried.as_ref().map(|_| find(&facts(&self.in_force), shared));
        Some(Judged { project, session, client, time, tool, command, finding, in_force })
    }
}

/// The archive's markers were not in the call. A guard would object to one, or take it for a glob.
fn without_markers(line: &str) -> Cow<'_, str> {
    static MARKER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\*{3}[A-Z_]+(:[\w.-]+)?\*{3}").expect("it is a regex"));
    if line.contains("***") { MARKER.replace_all(line, "REDACTED") } else { line.into() }
}

fn find(facts: &Arc<Facts>, shared: &Arc<Shared>) -> Finding {
    let verdict = dispatch::replay(facts, Arc::clone(shared));
    facts.sandbox.logs.take();
    let mut finding = Finding {
        verdict: verdict
            .answer()
            .kind()
            .filter(|kind| kind.objects())
            .map_or("none", |kind| kind.name()),
        rules: verdict.objectors().map(Into::into).collect(),
        trials: BTreeSet::new(),
        unheard: Vec::new(),
    };
    for report in &verdict.reports {
        let name = &report.hook.name;
        // A hook with `may = []` is on trial as a whole.
        let unpermitted = report.dropped.iter().filter(|_| report.hook.may.is_empty());
        let tried = report.trials().chain(unpermitted.map(|dropped| &dropped.effect));
        let objections = tried.filter(|effect| effect.kind.objects());
        finding
            .trials
            .extend(objections.map(|effect| effect.rule.as_ref().unwrap_or(name).clone()));
        finding.unheard.extend(report.why_unheard().map(|why| format!("`{name}` {why}")));
    }
    finding
}
