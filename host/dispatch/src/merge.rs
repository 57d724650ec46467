//! Merges all hooks' requests into one verdict, with no side effects.

use std::sync::Arc;

use hookhost_event::{Answer, Effect, Kind};
use hookhost_sandbox::{Facts, Run};
use hookhost_store::logs::Level;
use hookhost_timeline::Request;

use crate::objection::Objection;
use crate::report::{Report, effects_of, from_host};
use crate::stop;

pub struct Verdict {
    pub run: Arc<Run>,
    pub reports: Vec<Report>,
    /// All effects except the objections to a call.
    pub(crate) effects: Answer,
    /// The objections that the user has not lifted.
    pub(crate) standing: Vec<Objection>,
    pub(crate) snapshot: Option<Request>,
    /// The entries to write to the error log.
    problems: Vec<(Level, String)>,
}

/// `question` is the host's own objection, if it has one.
pub fn merge(mut reports: Vec<Report>, question: Option<Effect>, run: Arc<Run>) -> Verdict {
    let (facts, payload) = (Arc::clone(&run.facts), &run.facts.payload);
    let doubts = doubts(&facts);
    let asks = doubts.iter().filter(|_| payload.is_gate()).map(|cause| unchecked(cause));
    let mut raised: Vec<_> = asks.chain(question).map(Objection::of_host).collect();
    let mut problems: Vec<_> = doubts.into_iter().map(|cause| (Level::Error, cause)).collect();

    let (mut effects, mut merged) = (Answer::default(), Vec::<Effect>::new());
    for report in &reports {
        let of_others = merged.len();
        for effect in effects_of(report, payload) {
            if effect.kind.objects() && payload.is_gate() {
                raised.push(Objection::of_hook(report, effect));
            // Two versions of one policy can run side by side, and return the same effect.
            } else if !(report.hook.runs_a_builtin() && merged[..of_others].contains(&effect)) {
                effects.add(&effect);
                merged.push(effect);
            }
        }
    }
    if let Some(length) = effects.overlong_context() {
        let words = format!(
            "The hooks' context comes to {length} characters together, so the model gets only a preview and a file's path. Shorten it to less than 10,000."
        );
        effects.add(&from_host(Kind::Message, &words));
        problems.push((Level::Warning, words));
    }

    let requests = reports.iter_mut().filter_map(|report| report.handled.snapshot.take());
    let snapshot = requests.reduce(Request::merge);
    let (approved, standing): (Vec<_>, _) =
        raised.into_iter().partition(|one| one.is_approved(&facts));
    let mut verdict = Verdict { run, reports, effects, standing, snapshot, problems };
    verdict.note_lifted(&approved);
    verdict
}

/// The reasons for which the event has not reached every hook.
fn doubts(facts: &Facts) -> Vec<String> {
    let (payload, policies) = (&facts.payload, facts.policies());
    let broken = policies.0.iter().filter_map(|policy| {
        let (scope, problem) = (policy.scope.name(), policy.first_error()?);
        Some(format!("the {scope} policy is broken, so none of its hooks ran: {problem}"))
    });
    let lacks_tool = payload.is_gate()
        && payload.tool_name().is_none()
        && policies.hooks().any(|hook| hook.runs_on(&payload.event));
    broken.chain(lacks_tool.then(|| "the payload names no tool".into())).collect()
}

pub fn unchecked(cause: &str) -> Effect {
    from_host(Kind::Ask, &format!("This call could not be checked: {cause}"))
}

impl Verdict {
    /// The answer, including the objections that still stand.
    pub fn answer(&self) -> Answer {
        let (facts, mut answer) = (&self.run.facts, self.effects.clone());
        for (index, Objection { effect, .. }) in self.standing.iter().enumerate() {
            // Two policies, or two versions of one, can run the same guard.
            if self.standing[..index].iter().all(|earlier| earlier.effect != *effect) {
                answer.add(effect);
            }
        }
        if !facts.client.protocol.can_prompt(&facts.payload) {
            answer.deny_in_place_of_asking();
        }
        let stop = answer.kind().filter(|kind| kind.objects() && facts.payload.is_gate());
        stop.and_then(|kind| self.advice(kind)).iter().for_each(|advice| answer.add(advice));
        answer
    }

    /// The rule, or else the hook, behind each objection that stands.
    pub fn objectors(&self) -> impl Iterator<Item = &str> {
        self.standing.iter().map(|Objection { hook, effect, .. }| {
            let hook = hook.as_ref().map_or("hookhost", |hook| &hook.name);
            effect.rule.as_deref().unwrap_or(hook)
        })
    }

    /// Tells the model how the user can lift a stop.
    fn advice(&self, kind: Kind) -> Option<Effect> {
        let id = stop::tool_use(&self.run.facts);
        let (id, standing) = (id.short(), &self.standing);
        let advice = match kind {
            _ if !standing.iter().all(Objection::can_be_lifted) => {
                "`hookhost allow` cannot lift this.".into()
            }
            // hookhost's own question recurs on the next call, and already names its fix.
            Kind::Ask if standing.iter().any(|one| one.hook.is_none()) => return None,
            _ if standing.iter().flat_map(|one| &one.subjects).all(|it| it.is_to_every_call) => {
                format!(
                    "To let the session go on, the user can run `hookhost allow {id}` in their own terminal."
                )
            }
            Kind::Ask => {
                format!("To stop being asked, the user can run `hookhost allow {id} --session`.")
            }
            _ => format!(
                "If the user wants this call, they can run `hookhost allow {id}` in their own terminal."
            ),
        };
        Some(from_host(kind, &advice))
    }

    pub(crate) fn note_lifted(&mut self, lifted: &[Objection]) {
        let is_lifted = |effect: &mut Effect| lifted.iter().any(|one| one.effect == *effect);
        for report in &mut self.reports {
            report.lifted.extend(report.handled.effects.extract_if(.., is_lifted));
        }
    }

    pub(crate) fn log_problems(&self) {
        let Facts { sandbox, payload, .. } = &*self.run.facts;
        for (level, words) in &self.problems {
            sandbox.logs.error("hookhost", *level, &format!("{}: {words}", payload.event));
        }
    }
}
