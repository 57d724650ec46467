//! The asks and denials against a tool call: which of them the user has lifted, and the record of
//! those that stand.

use std::path::Path;
use std::sync::Arc;

use hookhost_base::limits::{LOG_ENTRY_CHARS, SUBJECTS_PER_HOOK};
use hookhost_base::text;
use hookhost_event::{Answer, Effect, Kind, LiftedBy, Payload, Subject, ToolCall};
use hookhost_policy::{Hook, Policies, Scope};
use hookhost_sandbox::RunContext;
use hookhost_store::approvals::{Digest, Slip};
use hookhost_store::logs::{self, Level};
use hookhost_store::stops::{self, Fate, Stop, Stops};

use crate::admit::from_host;
use crate::redact::Redactor;
use crate::{Mode, Report};

pub struct Objection {
    /// None for hookhost's own.
    hook: Option<Arc<Hook>>,
    effect: Effect,
    subjects: Vec<Subject>,
}

impl Objection {
    pub fn of_host(effect: Effect) -> Self {
        Self { hook: None, subjects: vec![Subject::exact_call(&effect)], effect }
    }

    pub fn of_hook(report: &Report, effect: Effect) -> Self {
        let named = report.handled.subjects.iter().filter(|subject| subject.is_behind(&effect));
        let mut subjects: Vec<Subject> = named.cloned().collect();
        // Past the limit, some of what the effect is about has gone unrecorded.
        if subjects.is_empty() || report.handled.subjects.len() > SUBJECTS_PER_HOOK {
            subjects.retain(|subject| subject.lifted_by == LiftedBy::Nothing);
            let states = report.handled.subjects.iter().map(|subject| subject.state.as_str());
            let is_cut_short = report.handled.subjects.len() > SUBJECTS_PER_HOOK;
            let state = states.filter(|_| is_cut_short).collect();
            subjects.push(Subject { state, ..Subject::exact_call(&effect) });
        }
        Self { hook: Some(Arc::clone(&report.hook)), effect, subjects }
    }

    fn can_be_lifted(&self) -> bool {
        self.hook
            .as_ref()
            .is_none_or(|hook| self.subjects.iter().all(|subject| hook.can_be_lifted(subject)))
    }

    fn rule_digest(&self) -> Digest {
        Digest::of_rule(self.hook.as_deref(), &Subject::exact_call(&self.effect))
    }
}

/// The objections to one call, as they are settled.
pub struct Objections<'a> {
    payload: &'a Payload,
    context: &'a Arc<RunContext>,
    given_policy: Option<&'a Path>,
    mode: Mode,
    standing: Vec<Objection>,
    /// The pass that this call has spent, and the objections that it has lifted.
    pass: Option<Slip>,
    passed: Vec<Objection>,
}

impl<'a> Objections<'a> {
    pub fn new(
        payload: &'a Payload,
        policies: &'a Policies,
        context: &'a Arc<RunContext>,
        mode: Mode,
    ) -> Self {
        Self {
            payload,
            context,
            given_policy: policies.given(),
            mode,
            standing: Vec::new(),
            pass: None,
            passed: Vec::new(),
        }
    }

    /// Puts into `answer` those that the user has not lifted, and returns the others.
    pub fn raise(&mut self, raised: Vec<Objection>, answer: &mut Answer) -> Vec<Effect> {
        let (approved, standing): (Vec<_>, Vec<_>) =
            raised.into_iter().partition(|one| self.is_approved(one));
        let mut lifted: Vec<Effect> = approved.into_iter().map(|one| one.effect).collect();
        if standing.is_empty() {
            return lifted;
        }
        // A pass is not spent on a call that is stopped anyway.
        if self.standing.is_empty() && self.uses_pass_for(&standing) {
            lifted.extend(standing.iter().map(|objection| objection.effect.clone()));
            self.passed.extend(standing);
            return lifted;
        }
        // The next pass must cover what the spent one did, or no pass would ever do.
        for objection in self.passed.drain(..).chain(standing) {
            // Two policies, or two versions of one, can run the same guard.
            if self.standing.iter().all(|earlier| earlier.effect != objection.effect) {
                answer.add(&objection.effect);
            }
            self.standing.push(objection);
        }
        lifted
    }

    fn is_approved(&self, objection: &Objection) -> bool {
        let (Some(session), approvals) = (self.payload.session_id(), self.context.approvals())
        else {
            return false;
        };
        let is_approved = |subject| approvals.holds(session, &self.digest(objection, subject));
        objection.can_be_lifted() && objection.subjects.iter().all(is_approved)
    }

    fn uses_pass_for(&mut self, objections: &[Objection]) -> bool {
        if self.mode != Mode::Live || !objections.iter().all(Objection::can_be_lifted) {
            return false;
        }
        let covers = |pass: &Slip, objection: &Objection| {
            let is_covered = |subject| pass.covers.contains(&self.digest(objection, subject));
            // A pass that release 1.1 gave names rules.
            objection.subjects.iter().all(is_covered)
                || pass.covers.contains(&objection.rule_digest())
        };
        let is_enough = |pass: &Slip| objections.iter().all(|objection| covers(pass, objection));
        if let Some(spent) = &self.pass {
            return is_enough(spent);
        }
        let Some(pass) = self.context.approvals().spend_pass(&self.call(), is_enough) else {
            return false;
        };
        let entry = format!("a call ran on the pass for the stop {}", pass.stop);
        self.context.logs.audit("hookhost", &entry);
        let stops = Stops::of(&self.context.places);
        report_failure(stops.record_fate(&pass.stop, Fate::PassSpent), self.context);
        self.pass = Some(pass);
        true
    }

    fn call(&self) -> Digest {
        self.context.call_digest(self.payload).under(self.given_policy)
    }

    fn digest(&self, objection: &Objection, subject: &Subject) -> Digest {
        let call = || self.context.call_digest(self.payload).clone();
        Digest::of_subject(objection.hook.as_deref(), subject, call)
    }

    /// Records the stop, if there is one, and tells the model how the user can lift it.
    pub fn close(self, answer: &mut Answer, redactor: &mut Redactor) {
        let tool_use = || Digest::of_tool_use(self.payload).under(self.given_policy);
        let approvals = self.context.approvals();
        // Where calls have no ids, only this tells a second try from the call that was denied.
        if self.mode == Mode::Live && approvals.has_denied() {
            approvals.take_denial(&tool_use());
        }
        let Some((verdict @ (Kind::Ask | Kind::Deny), _)) = answer.verdict else { return };
        let tool_use = tool_use();
        let id = tool_use.short().to_owned();
        if self.mode == Mode::Live {
            let stop = self.as_stop(id.clone(), verdict, redactor);
            let noted = if verdict == Kind::Ask {
                let remembered =
                    stop.objections.iter().filter(|one| one.lifted_by == LiftedBy::Prompt);
                let subjects = remembered.map(|one| one.of_subject.clone()).collect();
                approvals.note_ask(tool_use, &id, subjects)
            } else {
                approvals.note_denial(tool_use, &id)
            };
            report_failure(noted, self.context);
            report_failure(Stops::of(&self.context.places).record(stop), self.context);
        }
        let advice = match verdict {
            _ if !self.standing.iter().all(Objection::can_be_lifted) => {
                "`hookhost allow` cannot lift this.".into()
            }
            // hookhost's own question comes again on the next call, and names its cure.
            Kind::Ask if self.standing.iter().any(|one| one.hook.is_none()) => return,
            Kind::Ask => {
                format!("To stop being asked, the user can run `hookhost allow {id} --session`.")
            }
            _ => format!(
                "If the user wants this call, they can run `hookhost allow {id}` in their own terminal."
            ),
        };
        answer.add(&from_host(verdict, &advice));
    }

    fn as_stop(&self, id: String, verdict: Kind, redactor: &mut Redactor) -> Stop {
        let subjects = self
            .standing
            .iter()
            .flat_map(|one| one.subjects.iter().map(move |subject| (one, subject)));
        let mut objections: Vec<_> =
            subjects.map(|(objection, subject)| self.as_stored(objection, subject)).collect();
        let mut seen = Vec::new();
        objections.retain(|one| {
            let key = (one.of_subject.clone(), one.lifted_by, one.exception.clone());
            let is_new = !seen.contains(&key);
            seen.push(key);
            is_new
        });

        let mut command = Some(self.in_words());
        let exceptions: Vec<_> = objections.iter().map(|one| one.exception.clone()).collect();
        let texts = objections.iter_mut().flat_map(|one| [&mut one.target, &mut one.exception]);
        redactor.redact_each(texts.chain([&mut command]).collect());
        for (objection, exception) in objections.iter_mut().zip(exceptions) {
            // With a marker in it, an exception would match nothing.
            objection.exception.take_if(|redacted| Some(&*redacted) != exception.as_ref());
        }

        let name = |name: &str| text::clip(name, 128);
        Stop {
            schema_version: "1.1".into(),
            id,
            time: logs::now(),
            session: self.payload.session_id().map(name),
            event: name(&self.payload.event),
            tool: self.payload.tool_name().map(name),
            verdict: verdict.name().into(),
            command: command.map(|command| text::clip(&command, LOG_ENTRY_CHARS)),
            call: self.call(),
            objections,
            fate: None,
        }
    }

    fn as_stored(&self, objection: &Objection, subject: &Subject) -> stops::Objection {
        let hook = objection.hook.as_deref();
        let takes_users_config = |hook: &Hook| match hook.scope {
            Scope::User | Scope::Default => true,
            Scope::Project => hook.is_from_preset,
            Scope::Given => false,
        };
        stops::Objection {
            hook: hook
                .map_or("hookhost", |hook| hook.guest().map_or(&hook.name, |guest| &guest.name))
                .into(),
            policy: hook.map(|hook| hook.scope.name().into()),
            rule: subject.rule.clone(),
            target: subject.target.clone(),
            lifted_by: if objection.can_be_lifted() {
                subject.lifted_by
            } else {
                LiftedBy::Nothing
            },
            exception: subject.exception.clone().filter(|_| hook.is_some_and(takes_users_config)),
            of_rule: objection.rule_digest(),
            of_subject: self.digest(objection, subject),
        }
    }

    /// The command, or what stands for one. It leaves out the content of files.
    fn in_words(&self) -> String {
        let tool = self.payload.tool_name().unwrap_or_default();
        let words =
            match self.context.client.call(self.payload, &self.context.places).ok().flatten() {
                Some(ToolCall::Shell(line) | ToolCall::Powershell(line)) => line.text,
                Some(ToolCall::Files(files)) => {
                    format!("{tool} {}", text::commas(files.iter().map(|file| &file.path)))
                }
                Some(ToolCall::Mcp(mcp)) => format!("{tool} {}", mcp.arguments),
                Some(ToolCall::DiscardWorktree(folder)) => format!("{tool} {folder}"),
                Some(ToolCall::Other) | None => tool.into(),
            };
        // A secret that this cuts in two lies far beyond what is kept.
        text::clip(&words, 16 * LOG_ENTRY_CHARS)
    }
}

pub(super) fn report_failure(written: std::io::Result<()>, context: &RunContext) {
    if let Err(error) = written {
        let folder = context.approvals().folder;
        let words = format!("cannot record a stop or an approval in {}: {error}", folder.display());
        context.logs.error("hookhost", Level::Error, &words);
    }
}
