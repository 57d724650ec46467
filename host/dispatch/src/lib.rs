//! One event's way through the hooks: select, order, run, merge.

mod admit;
mod call_end;
mod notices;
mod objections;
mod record;
mod redact;
mod select;
mod snapshot;
mod unregistering;

use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use hookhost_base::{Deadline, Failure};
use hookhost_event::catalog::{CALL_ENDS, GATES, PERMISSION_REQUEST, PRE_TOOL_USE};
use hookhost_event::{Answer, Effect, Event, Kind, Payload};
use hookhost_policy::registration::time_budget;
use hookhost_policy::{Hook, Policies, Program};
use hookhost_sandbox::handled::Handled;
use hookhost_sandbox::watchdog::{self, Job};
use hookhost_sandbox::{RunContext, Sandbox, script};
use hookhost_store::logs::Level;
use hookhost_store::safeguards::Safeguards;

use crate::objections::{Objection, Objections};

pub use admit::Dropped;
pub use notices::tell;
pub use redact::Redactor;
pub use select::Skip;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Live,
    /// Changes nothing: scripts and hooks that write are listed, and not run.
    Explain,
}

/// What became of one hook that matched the event.
pub struct Report {
    pub hook: Arc<Hook>,
    /// The condition that selected it.
    pub because: Option<String>,
    pub skipped: Option<Skip>,
    /// It is a preset's, and runs without the config that awaits approval.
    pub lacks_config: bool,
    /// Once it has run, `effects` holds only those that count.
    pub handled: Handled,
    pub dropped: Vec<Dropped>,
    /// The objections that the user has lifted.
    pub lifted: Vec<Effect>,
    pub duration: Duration,
}

impl Report {
    pub fn new(hook: &Arc<Hook>) -> Self {
        let (because, skipped, handled, dropped, lifted, duration) = Default::default();
        Self {
            hook: Arc::clone(hook),
            because,
            skipped,
            lacks_config: false,
            handled,
            dropped,
            lifted,
            duration,
        }
    }

    pub fn outcome(&self) -> &'static str {
        let failure = self.handled.failure.as_ref().map(|failure| failure.kind.name());
        self.skipped.map(Skip::name).or(failure).unwrap_or("ok")
    }
}

pub struct Outcome {
    pub reports: Vec<Report>,
    pub answer: Answer,
    /// Only started if some guest had to run.
    pub sandbox: Option<Arc<Sandbox>>,
}

impl Outcome {
    /// The ask or the denial of a tool call, in a form that can be stored.
    pub fn redacted_stop(
        &mut self,
        payload: &Payload,
        policies: &Policies,
        context: &Arc<RunContext>,
    ) -> Option<(Kind, String)> {
        let is_a_stop = |(kind, _): &&(Kind, String)| {
            *kind != Kind::Allow && GATES.contains(&payload.event.as_str())
        };
        let (kind, reason) = self.answer.verdict.as_ref().filter(is_a_stop)?;
        Some((
            *kind,
            Redactor { policies, context, sandbox: &mut self.sandbox }
                .redact(reason)
                .unwrap_or_default(),
        ))
    }
}

pub fn dispatch(
    payload: &Payload,
    policies: &Policies,
    context: &Arc<RunContext>,
    mode: Mode,
) -> Outcome {
    let began = SystemTime::now();
    if mode == Mode::Live {
        select::track_skills(payload, policies, context);
    }
    if !payload.parts.is_empty() {
        // An approval is of the whole call, even where a hook has seen only a part of it.
        context.call_digest(payload);
    }
    let mut reports = select::select(payload, policies, context, mode);
    settle_safeguards(&reports, policies, context, mode);
    note_keepers(&reports, context);
    let mut sandbox = run(&mut reports, payload, context);
    if payload.event == PERMISSION_REQUEST {
        judge_rewrite(&mut reports, payload, policies, context, mode);
    }
    let mut answer = merge(
        &mut reports,
        payload,
        mode,
        &mut Redactor { policies, context, sandbox: &mut sandbox },
    );
    if mode == Mode::Live && CALL_ENDS.contains(&payload.event.as_str()) {
        call_end::note(payload, policies, context).iter().for_each(|message| answer.add(message));
    }
    // A call that no hook looks at, such as a subagent's whole run, changes no file by itself.
    let is_call_edge = CALL_ENDS.contains(&payload.event.as_str())
        || (payload.event == PRE_TOOL_USE && !reports.is_empty());
    if mode == Mode::Live && is_call_edge {
        snapshot::track_call(payload, policies, context, began);
    }
    if let Some(length) = answer.overlong_context() {
        let words = format!(
            "The hooks' context comes to {length} characters together, so the model gets only a preview and a file's path. Shorten it to less than 10,000."
        );
        context.logs.error("hookhost", Level::Warning, &format!("{}: {words}", payload.event));
        answer.add(&admit::from_host(Kind::Message, &words));
    }

    let mut outcome = Outcome { reports, answer, sandbox };
    if mode == Mode::Live {
        record::record(&mut outcome, payload, policies, context);
    }
    outcome
}

/// Lets a guard know that a snapshot is to be had.
fn note_keepers(reports: &[Report], context: &RunContext) {
    let running =
        reports.iter().filter(|report| report.skipped.is_none()).map(|report| &report.hook);
    let keepers: Vec<_> = running.filter(|hook| hook.rights.takes_snapshots()).cloned().collect();
    if !keepers.is_empty() {
        context.keepers.get_or_init(|| keepers);
    }
}

/// Makes one answer of all effects, less the objections that the user has lifted.
fn merge(reports: &mut [Report], payload: &Payload, mode: Mode, redactor: &mut Redactor) -> Answer {
    let (policies, context) = (redactor.policies, redactor.context);
    let is_gate = GATES.contains(&payload.event.as_str());
    let mut answer = Answer::default();
    let mut raised: Vec<_> =
        own_doubts(payload, policies, context).map(Objection::of_host).collect();
    raised.extend(unregistering::question(payload, redactor).map(Objection::of_host));
    let mut said: Vec<Effect> = Vec::new();
    for report in reports.iter() {
        let said_by_others = said.len();
        for effect in effects_of(report, payload) {
            match effect.kind {
                Kind::Deny | Kind::Ask if is_gate => {
                    raised.push(Objection::of_hook(report, effect))
                }
                // Two versions of one policy can run side by side.
                _ if report.hook.runs_a_builtin() && said[..said_by_others].contains(&effect) => {}
                _ => {
                    answer.add(&effect);
                    said.push(effect);
                }
            }
        }
    }
    let mut objections = Objections::new(payload, policies, context, mode);
    let lifted = objections.raise(raised, &mut answer);
    for report in reports {
        report
            .lifted
            .extend(report.handled.effects.extract_if(.., |effect| lifted.contains(effect)));
    }

    // A denied call needs no snapshot, and a snapshot that fails can make the call ask.
    let deny_unless_it_can_ask = |answer: &mut Answer| {
        if !context.client.can_prompt(payload) {
            answer.deny_in_place_of_asking();
        }
    };
    deny_unless_it_can_ask(&mut answer);
    if mode == Mode::Live
        && let Some(ask) = snapshot::take(&mut answer, payload, context)
    {
        objections.raise(vec![Objection::of_host(ask)], &mut answer);
        deny_unless_it_can_ask(&mut answer);
    }
    if is_gate {
        objections.close(&mut answer, redactor);
    }
    answer
}

/// The asks of a host that could not give the event to every hook.
fn own_doubts(
    payload: &Payload,
    policies: &Policies,
    context: &RunContext,
) -> impl Iterator<Item = Effect> {
    let broken = policies.0.iter().filter_map(|policy| {
        let (scope, problem) = (policy.scope.name(), policy.first_error()?);
        Some(format!("the {scope} policy is broken, so none of its hooks ran: {problem}"))
    });
    let lacks_tool = GATES.contains(&payload.event.as_str())
        && payload.tool_name().is_none()
        && policies.hooks().any(|hook| hook.runs_on(&payload.event));
    let causes = broken.chain(lacks_tool.then(|| "the payload names no tool".into()));
    causes.filter_map(|cause| cannot_judge(&payload.event, &cause, context))
}

/// Decides, before any guest reads its config, what the store's own record adds to it.
fn settle_safeguards(reports: &[Report], policies: &Policies, context: &RunContext, mode: Mode) {
    let running = || reports.iter().filter(|report| report.skipped.is_none()).map(|r| &r.hook);
    if mode == Mode::Live && running().any(|hook| hook.rights.writes()) {
        // The note only speeds up what the next session's start would do anyway.
        let _ = context.session.note_main_checkout(&context.places);
    }
    let mut concerned = running().filter(|hook| Safeguards::concern(hook)).peekable();
    if concerned.peek().is_some() {
        context.safeguards.get_or_init(|| match concerned.any(|hook| hook.rights.writes()) {
            true => Safeguards::learn(policies, &context.places, &context.logs),
            false => Safeguards::in_effect(policies, &context.places),
        });
    }
}

/// A rewrite on PermissionRequest comes after the guards have had their say, so they get another.
fn judge_rewrite(
    reports: &mut Vec<Report>,
    payload: &Payload,
    policies: &Policies,
    context: &Arc<RunContext>,
    mode: Mode,
) {
    let mut effects = reports.iter().flat_map(|report| &report.handled.effects);
    let rewrite = effects.rfind(|effect| effect.kind == Kind::Rewrite);
    let Some(input) = rewrite.and_then(|effect| serde_json::from_str(&effect.text).ok()) else {
        return;
    };
    let call = payload.as_event(PRE_TOOL_USE).with_tool_input(&input);
    let mut judges = select::select(&call, policies, context, mode);
    let is_objection = |kind: &Kind| matches!(kind, Kind::Deny | Kind::Ask);
    judges.retain(|judge| judge.hook.may.iter().any(is_objection));
    for judge in &mut judges {
        // A second rewrite would go out unjudged in its turn.
        Arc::make_mut(&mut judge.hook).may.retain(|kind| *kind != Kind::Rewrite);
    }
    settle_safeguards(&judges, policies, context, mode);
    note_keepers(&judges, context);
    run(&mut judges, &call, context);
    let mut has_objection = policies.require_sound().is_err();
    for judge in &mut judges {
        judge.handled.effects.retain(|effect| is_objection(&effect.kind));
        has_objection |= !effects_of(judge, &call).is_empty();
    }
    if has_objection {
        for report in reports.iter_mut() {
            admit::withdraw_approval(report, "a guard objects to the rewritten input");
        }
    }
    reports.extend(judges);
}

/// Logs why an event could not be judged in full. Before a tool call, the user is asked.
pub fn cannot_judge(event: &str, cause: &str, context: &RunContext) -> Option<Effect> {
    context.logs.error("hookhost", Level::Error, &format!("{event}: {cause}"));
    let words = format!("This call could not be checked: {cause}");
    GATES.contains(&event).then(|| admit::from_host(Kind::Ask, &words))
}

/// Runs the hooks that are not skipped. Those that may change the payload go first, one at a
/// time, so that the others judge what will really be used.
pub fn run(
    reports: &mut [Report],
    payload: &Payload,
    context: &Arc<RunContext>,
) -> Option<Arc<Sandbox>> {
    let event = Event::named(&payload.event);
    let may_change = |hook: &Hook| {
        hook.may.iter().any(|kind| kind.changes_the_payload() && event.carries(*kind))
    };
    let running = reports.iter_mut().filter(|report| report.skipped.is_none());
    let (mut changers, mut others): (Vec<_>, Vec<_>) = running.partition(|r| may_change(&r.hook));

    let hooks = || changers.iter().chain(&others).map(|report| &report.hook);
    let sandbox = hooks()
        .any(|hook| !hook.is_script())
        .then(|| Sandbox::new(&context.places).map_err(Failure::unusable));
    let runner = Runner { sandbox, context, give_up: Instant::now() + time_budget(hooks()) };

    let mut payload = payload.clone();
    for index in 0..changers.len() {
        runner.run_together(&mut changers[index..=index], &payload);
        let (earlier, rest) = changers.split_at_mut(index);
        for effect in &rest[0].handled.effects {
            payload = match (effect.kind, serde_json::from_str(&effect.text)) {
                (Kind::Rewrite, Ok(input)) => {
                    for report in earlier.iter_mut() {
                        admit::withdraw_approval(report, "a later hook rewrote the input");
                    }
                    payload.with_tool_input(&input)
                }
                (Kind::Replace, Ok(output)) => payload.with_tool_output(&output),
                _ => payload,
            };
        }
    }
    runner.run_together(&mut others, &payload);
    runner.sandbox.and_then(Result::ok)
}

struct Runner<'a> {
    sandbox: Option<Result<Arc<Sandbox>, Failure>>,
    context: &'a Arc<RunContext>,
    give_up: Instant,
}

impl Runner<'_> {
    fn run_together(&self, reports: &mut [&mut Report], payload: &Payload) {
        if reports.is_empty() {
            return;
        }
        let jobs = reports.iter().map(|report| self.job(&report.hook, payload)).collect();
        let sandbox = self.sandbox.as_ref().and_then(|sandbox| sandbox.as_deref().ok());
        let results = watchdog::supervise(sandbox.map(|found| &found.engine), jobs, self.give_up);
        for (report, result) in reports.iter_mut().zip(results) {
            let given_up_after = report.hook.timeout.unwrap_or_default();
            (report.handled, report.duration) =
                result.unwrap_or_else(|failure| (Handled::failed(failure), given_up_after));
            admit::admit(report, payload, self.context.client);
        }
    }

    fn job(&self, hook: &Arc<Hook>, payload: &Payload) -> Job<(Handled, Duration)> {
        // A preset's guests that write share no file, and each waits for the disk.
        let in_parallel = hook.is_script() || (hook.is_from_preset && hook.rights.writes());
        let (hook, payload) = (Arc::clone(hook), payload.clone());
        let (sandbox, context) = (self.sandbox.clone(), Arc::clone(self.context));
        let work = Box::new(move |deadline: &Deadline| {
            let start = Instant::now();
            let handle = |payload: &Payload| match (&hook.program, &sandbox) {
                (Program::Script(script), _) => {
                    script::handle(script, &hook, &context.places, payload, deadline)
                }
                (Program::Guest(_), Some(Ok(sandbox))) => {
                    sandbox.handle(&hook, &context, payload, deadline)
                }
                (Program::Guest(_), failed) => {
                    Handled { failure: failed.clone().and_then(Result::err), ..Handled::default() }
                }
            };
            let parts = payload
                .parts
                .iter()
                .filter(|part| !hook.sees_whole_calls() && part.is_selected_by(&hook.matcher));
            let handled =
                parts.map(&handle).reduce(Handled::and).unwrap_or_else(|| handle(&payload));
            (handled, start.elapsed())
        });
        Job { work, in_parallel }
    }
}

/// All effects of a report that reach the answer.
pub fn effects_of(report: &Report, payload: &Payload) -> Vec<Effect> {
    let from_host =
        admit::on_error(report, payload).or_else(|| admit::when_untrusted(report, payload));
    report.handled.effects.iter().cloned().chain(from_host).collect()
}
