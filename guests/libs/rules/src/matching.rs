//! Whether a rule applies to an event. All of its conditions must hold.

use std::cell::OnceCell;
use std::rc::Rc;

use hookhost_guard_core::{AnalysisMode, Workspace, analyze_call};
use hookhost_sdk::{Event, Result, files};
use hookhost_shell::command::Command;
use hookhost_shell::{Access, Action, Analysis, Invocation, Machine};
use serde_json::Value;

use crate::conditions::{CommandTest, Conditions, Truth};
use crate::rule::Rule;
use crate::{branch, paths};

/// One event and its lazily computed analyses, shared by all rules.
pub struct MatchContext<'a> {
    event: &'a Event,
    payload: &'a Value,
    workspace: Workspace,
    estimated: OnceCell<Result<Rc<Analysis>, String>>,
    exact: OnceCell<Result<Rc<Analysis>, String>>,
}

/// The unit that a rule and its `unless` are both tested on: one command, or one path access.
struct Candidate<'a> {
    call: Option<&'a Invocation>,
    /// `None` stands for all of the command's accesses.
    access: Option<&'a Access>,
    /// The analysis, certain or guessed, that contains the command or access.
    part: &'a Analysis,
}

impl<'a> MatchContext<'a> {
    pub fn new(event: &'a Event, payload: &'a Value) -> Self {
        let (workspace, estimated, exact) =
            (Workspace::of(event), OnceCell::new(), OnceCell::new());
        Self { event, payload, workspace, estimated, exact }
    }

    /// The cheap conditions come first, so that most events parse no command and build no regex.
    pub fn matches(&self, rule: &Rule) -> Result<Truth> {
        let (event, conditions) = (self.event, rule.conditions());
        // A skill's inline shell command counts as a tool call.
        let is_inline_command = event.name == "PreSkillShellCommand";
        let is_on = |on: &String| *on == event.name || (is_inline_command && on == "PreToolUse");
        if !rule.on.iter().any(is_on) || !conditions.fit_event(event, self.payload)? {
            return Ok(Truth::No);
        }
        let unless = match &rule.unless {
            Some(unless) if unless.fit_event(event, self.payload)? => Some(unless),
            _ => None,
        };
        match unless {
            Some(unless) if !unless.need_the_call() => return Ok(Truth::No),
            None if !conditions.need_the_call() => return Ok(Truth::Yes),
            _ => {}
        }
        let needs_values = !conditions.options.is_empty()
            || !conditions.subcommand.is_empty()
            || unless.is_some_and(Conditions::name_a_command);
        let analysis = self.analysis(needs_values)?;
        let truth = self.judge(&conditions, unless, analysis)?;
        if truth != Truth::No || !(analysis.is_incomplete || analysis.guessed.is_some()) {
            return Ok(truth);
        }
        match (needs_values, conditions.name_a_command() || !conditions.path.is_empty()) {
            (true, _) | (_, true) if analysis.is_incomplete => Ok(Truth::Unknown),
            (_, false) => Ok(Truth::No),
            // Each word of the part that does not parse has been looked at, and none matched.
            (_, true) => Err(format!(
                "rule `{}` could not check all of the command, which does not parse",
                rule.id
            )
            .into()),
        }
    }

    /// The files in the project, or under the rule's `path`, that the call names and that are there.
    pub fn files_for(&self, rule: &Rule) -> Result<Vec<String>> {
        let Conditions { path, access, .. } = rule.conditions();
        let globs = if path.is_empty() { vec!["./**".into()] } else { path };
        let spared = rule.unless.as_ref().map_or(&[][..], |unless| &unless.path);
        let is_under = |globs, access| paths::stays_within(globs, access, &self.workspace);
        let mut found = Vec::new();
        for one in &self.analysis(true)?.accesses {
            let is_wanted = one.machine == Machine::Local
                && matches!(one.action, Action::Read | Action::Write)
                && paths::is_of_kind(one, access.unwrap_or_default())
                && is_under(&globs, one)
                && !is_under(spared, one);
            let file = self.workspace.locate(one).path().to_string();
            let is_there = || match files::stat(&file) {
                Ok(found) => found.kind == files::FileKind::File,
                Err(error) => error.kind == files::ErrorKind::Denied,
            };
            if is_wanted && !found.contains(&file) && is_there() {
                found.push(file);
            }
        }
        Ok(found)
    }

    fn analysis(&self, is_exact: bool) -> Result<&Analysis, String> {
        let (cell, mode) = if is_exact {
            (&self.exact, AnalysisMode::ExactLine)
        } else {
            (&self.estimated, AnalysisMode::Line)
        };
        let analyze = || analyze_call(&self.workspace, mode).map_err(|error| error.to_string());
        cell.get_or_init(analyze).as_deref().map_err(Clone::clone)
    }

    fn judge(
        &self,
        conditions: &Conditions,
        unless: Option<&Conditions>,
        analysis: &Analysis,
    ) -> Result<Truth> {
        let candidates = self.candidates(conditions, analysis);
        if candidates.is_empty() {
            return Ok(Truth::No);
        }
        let test = conditions.compile_for_commands()?;
        let exception = unless
            .map(|unless| unless.compile_for_commands().map(|test| (unless, test)))
            .transpose()?;
        let mut strongest = Truth::No;
        for candidate in &candidates {
            let mut truth = candidate.call.map_or(Truth::Yes, |call| test.selects(call));
            if truth != Truth::No {
                truth = truth.min(self.is_on_branch(conditions, candidate)?);
            }
            if let Some((unless, test)) = exception.as_ref().filter(|_| truth != Truth::No) {
                truth = truth.min(self.is_exempt(conditions, unless, test, candidate)?.negated());
            }
            strongest = strongest.max(truth);
            if strongest == Truth::Yes {
                break;
            }
        }
        Ok(strongest)
    }

    fn candidates<'p>(
        &self,
        conditions: &Conditions,
        analysis: &'p Analysis,
    ) -> Vec<Candidate<'p>> {
        let touches = |access: &&Access| {
            conditions.path.is_empty()
                || paths::touches(
                    &conditions.path,
                    conditions.access.unwrap_or_default(),
                    access,
                    &self.workspace,
                )
        };
        let mut accesses = analysis.with_guesses().flat_map(|part| {
            part.accesses.iter().filter(touches).map(move |access| {
                let is_cause = |call: &&Invocation| Some(call.step.order) == access.step.within;
                Candidate {
                    call: part.invocations.iter().find(is_cause),
                    access: Some(access),
                    part,
                }
            })
        });
        let calls = analysis.with_guesses().flat_map(|part| {
            let named = part.invocations.iter().filter(|call| conditions.may_name(call));
            named.map(move |call| Candidate { call: Some(call), access: None, part })
        });
        match (conditions.name_a_command(), !conditions.path.is_empty()) {
            (true, true) if accesses.next().is_none() => Vec::new(),
            (true, _) => calls.collect(),
            (false, true) => accesses.collect(),
            (false, false) if !analysis.invocations.is_empty() => calls.collect(),
            (false, false) if !analysis.accesses.is_empty() => accesses.collect(),
            (false, false) => vec![Candidate { call: None, access: None, part: analysis }],
        }
    }

    fn is_exempt(
        &self,
        rule: &Conditions,
        unless: &Conditions,
        test: &CommandTest,
        candidate: &Candidate,
    ) -> Result<Truth> {
        let truth = match candidate.call {
            Some(call) => test.exempts(call),
            None => (!unless.name_a_command()).into(),
        };
        let is_its_own = |access: &&Access| match candidate.access {
            Some(own) => std::ptr::eq(own, *access),
            None => candidate.call.is_some_and(|call| access.step.within == Some(call.step.order)),
        };
        let kind = unless.access.or(rule.access).unwrap_or_default();
        let stays_within = || {
            let own = candidate.part.accesses.iter().filter(is_its_own);
            let mut own = own.filter(|access| paths::is_of_kind(access, kind)).peekable();
            own.peek().is_some()
                && own.all(|access| paths::stays_within(&unless.path, access, &self.workspace))
        };
        if truth == Truth::No || !(unless.path.is_empty() || stays_within()) {
            return Ok(Truth::No);
        }
        Ok(truth.min(self.is_on_branch(unless, candidate)?))
    }

    fn is_on_branch(&self, conditions: &Conditions, candidate: &Candidate) -> Result<Truth> {
        if conditions.branch.is_empty() {
            return Ok(Truth::Yes);
        }
        let (path, machine, order) = match (candidate.access, candidate.call) {
            (Some(access), _) => (access.path.clone(), access.machine, access.step.order),
            (None, Some(call)) => (Command::of(call).folder, call.machine, call.step.order),
            (None, None) => (self.workspace.cwd.clone(), Machine::Local, 0),
        };
        let calls = &candidate.part.invocations;
        let earlier = &calls[..calls.partition_point(|call| call.step.order < order)];
        if machine == Machine::Local {
            branch::is_on(&conditions.branch, &path, earlier)
        } else {
            Ok(Truth::No)
        }
    }
}
