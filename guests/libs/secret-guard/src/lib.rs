//! The guest `secrets`. It goes by what a text or a file holds, whatever its name, and stops a
//! secret on each way out that masking does not cover.

mod commits;
mod inspector;
mod outlets;
mod posts;
mod pushes;
mod rules;
mod staging;
mod writes;

use hookhost_guard_core::{AnalysisMode, Leaks, Override, Overrides, Workspace, analyze_call};
use hookhost_sdk::{Checker, Effect, Event, Fault, Result, config};
use hookhost_secrets::{Kind, Scanner};
use hookhost_shell::Analysis;
use serde::Deserialize;

use crate::inspector::Inspector;
pub use crate::rules::RULES;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Config {
    /// These three are as the sanitizer's.
    disable: Vec<Kind>,
    patterns: Vec<String>,
    exceptions: Vec<String>,
    allow: Vec<Override>,
    ask: Vec<Override>,
    deny: Vec<Override>,
}

#[derive(Default, Deserialize)]
struct Call {
    tool_input: serde_json::Value,
}

impl Config {
    fn overrides(&self) -> Overrides<'_> {
        Overrides { allow: &self.allow, ask: &self.ask, deny: &self.deny }
    }

    fn scanner(&self) -> Result<Scanner, Fault> {
        Scanner::new(&hookhost_secrets::Config {
            disable: self.disable.clone(),
            patterns: self.patterns.clone(),
            exceptions: self.exceptions.clone(),
            remembered_patterns: Vec::new(),
        })
    }
}

pub fn handle(event: &Event) -> Result<Vec<Effect>> {
    let config: Config = config::load()?;
    let workspace = Workspace::of(event);
    // The analysis of the line alone follows from this one, and not the other way round.
    let with_scripts = analyze_call(&workspace, AnalysisMode::Scripts)?;
    let analysis = analyze_call(&workspace, AnalysisMode::Line)?;
    let scanner = config.scanner().map_err(config::rejected)?.for_the_model();
    // No tool that writes a file has an input too deeply nested to be parsed.
    let input = event.parse::<Call>().unwrap_or_default().tool_input;
    let find = |part: &Analysis| {
        let inspector = Inspector { leaks: Leaks::new(event, part, &workspace, &scanner) };
        let mut findings = writes::findings(&input, &inspector);
        findings.extend(posts::findings(&inspector));
        findings.extend(outlets::findings(&inspector));
        let calls = if std::ptr::eq(part, &*analysis) { &with_scripts } else { part };
        findings.extend(outlets::of_scripts(calls, &inspector));
        findings.extend(commits::findings(calls, &inspector));
        findings.extend(pushes::findings(calls, &inspector));
        findings
    };
    Ok(config.overrides().decide(&analysis, &workspace, find))
}

pub struct Checks;

impl Checker for Checks {
    fn check_config(_events: &[String]) -> Vec<Fault> {
        let faults = |config: Config| {
            config.overrides().faults(&RULES).into_iter().chain(config.scanner().err()).collect()
        };
        config::parse().map_or_else(|fault| vec![fault], faults)
    }

    fn config_to_allow(rule: &str) -> Option<serde_json::Value> {
        config::parse().ok().map(|config: Config| config.overrides().allowing(rule))
    }
}
