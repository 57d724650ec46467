//! Stops shell commands that destroy work, data or infrastructure. It guards against accidents
//! and shortcuts, and does not contain an attacker.

mod approvals;
mod credentials;
#[cfg(test)]
mod examples;
mod filesystem;
mod git;
mod infrastructure;
mod loss_policy;
mod processes;

use hookhost_guard_core::{
    AnalysisMode, Approval, ApprovalScope, Finding, McpCall, Override, Overrides, Rule, Workspace,
    analyze_call, ask,
};
use hookhost_loss::Losses;
use hookhost_sdk::call::{self, ToolCall};
use hookhost_sdk::{Checker, Effect, Event, Fault, Result, config};
use hookhost_shell::{Analysis, Machine, Value};
use serde::Deserialize;

use crate::loss_policy::LossPolicy;

static RUN_DOWNLOAD: Rule = ask(
    "remote-code.run-download",
    "run code straight from the network, unread",
    "Download it to a file, read it, and run it in a separate step; or use a package manager.",
);
static TOO_COMPLEX: Rule = ask(
    "shell.too-complex",
    "run a command line that is too long or too deeply nested to check",
    "Split it into shorter commands.",
);

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Config {
    packs: Packs,
    allow: Vec<Override>,
    ask: Vec<Override>,
    deny: Vec<Override>,
}

/// A pack is on unless it is set to false.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Packs {
    git: Option<bool>,
    filesystem: Option<bool>,
    remote_code: Option<bool>,
    infrastructure: Option<bool>,
    credentials: Option<bool>,
    processes: Option<bool>,
}

impl Config {
    fn overrides(&self) -> Overrides<'_> {
        Overrides { allow: &self.allow, ask: &self.ask, deny: &self.deny }
    }
}

/// Every rule, by pack.
pub fn packs() -> [(&'static str, Vec<&'static Rule>); 7] {
    [
        ("git", git::RULES.to_vec()),
        ("filesystem", filesystem::RULES.to_vec()),
        ("remote-code", vec![&RUN_DOWNLOAD]),
        ("infrastructure", infrastructure::rules()),
        ("credentials", vec![&credentials::PRINT_SECRET]),
        ("processes", vec![&processes::KILL_BROADLY]),
        ("always on", vec![&TOO_COMPLEX]),
    ]
}

pub fn handle(event: &Event) -> Result<Vec<Effect>> {
    let config: Config = config::load()?;
    let workspace = Workspace::of(event);
    let analysis = analyze_call(&workspace, AnalysisMode::Scripts)?;
    let find = |part: &Analysis| {
        let mut findings = findings_in(event, part, &config, &workspace);
        if std::ptr::eq(part, &*analysis) && is_on(config.packs.infrastructure) {
            findings.extend(mcp_finding(event, &workspace));
        }
        findings
    };
    Ok(config.overrides().decide(&analysis, &workspace, find))
}

fn is_on(pack: Option<bool>) -> bool {
    pack != Some(false)
}

fn mcp_finding(event: &Event, workspace: &Workspace) -> Option<Finding> {
    let name = event.tool_name.as_ref().filter(|name| name.starts_with("mcp__"))?;
    let Ok(Some(ToolCall::Mcp(tool))) = call::current() else { return None };
    let finding = Finding::new(
        infrastructure::mcp::broken_rule(&McpCall::of(&tool))?,
        Value::literal(name),
        workspace.cwd.clone(),
    );
    Some(Finding { command: Some(Value::literal(name)), ..finding })
}

fn findings_in(
    event: &Event,
    analysis: &Analysis,
    config: &Config,
    workspace: &Workspace,
) -> Vec<Finding> {
    let cwd = workspace.cwd.clone();
    let judges_loss = is_on(config.packs.git) || is_on(config.packs.filesystem);
    let losses = if judges_loss { Losses::of(analysis, workspace) } else { Losses::default() };
    let loss_policy = LossPolicy::new(&losses, workspace);

    let mut findings = Vec::new();
    for (index, call) in analysis.invocations.iter().enumerate() {
        let (first, calls) = (findings.len(), &analysis.invocations[..=index]);
        if is_on(config.packs.git) {
            git::check(
                calls,
                losses.of_invocations.get(&index),
                &loss_policy,
                workspace,
                &mut findings,
            );
        }
        let mut by_text = Vec::new();
        if is_on(config.packs.filesystem) {
            filesystem::check_program(call, workspace, &mut by_text);
        }
        if is_on(config.packs.infrastructure) {
            infrastructure::check(call, &mut by_text);
        }
        findings.extend(by_text.into_iter().map(|finding| approvals::for_command(finding, calls)));
        if let Some(target) = processes::too_broad(calls)
            .map(Value::literal)
            .filter(|_| is_on(config.packs.processes))
        {
            let finding = Finding::new(&processes::KILL_BROADLY, target.clone(), call.cwd.clone());
            let mut finding = approvals::for_command(finding, calls);
            if call.machine == Machine::Local {
                finding.approval = Approval::of(ApprovalScope::Named(target));
            }
            findings.push(finding);
        }
        findings[first..].iter_mut().for_each(|finding| finding.step = call.step);
    }
    for (index, access) in
        analysis.accesses.iter().enumerate().filter(|_| is_on(config.packs.filesystem))
    {
        let loss = losses.of_accesses.get(&index);
        let finding = filesystem::check_access(access, loss, &loss_policy, workspace);
        findings.extend(finding.map(|finding| approvals::for_loss(finding, loss)));
    }
    if is_on(config.packs.credentials) {
        findings.extend(credentials::findings(event, analysis, workspace));
    }
    if is_on(config.packs.remote_code) {
        let finding = |program: &Value| {
            Finding::new(&RUN_DOWNLOAD, Value::from("by ") + program, cwd.clone())
        };
        findings.extend(analysis.download_runners.iter().map(finding));
    }
    if analysis.is_incomplete {
        findings.push(Finding::new(&TOO_COMPLEX, "only its start was checked".into(), cwd));
    }
    findings
}

pub struct Checks;

impl Checker for Checks {
    fn check_config(_events: &[String]) -> Vec<Fault> {
        let rules = packs().map(|(_, rules)| rules).concat();
        config::parse()
            .map_or_else(|fault| vec![fault], |config: Config| config.overrides().faults(&rules))
    }

    fn config_to_allow(rule: &str) -> Option<serde_json::Value> {
        config::parse().ok().map(|config: Config| config.overrides().allowing(rule))
    }
}
