//! An ask or a denial against a tool call, and the approvals that would lift it.

use std::sync::Arc;

use hookhost_base::limits::SUBJECTS_PER_HOOK;
use hookhost_event::{Effect, LiftedBy, Subject};
use hookhost_policy::Hook;
use hookhost_sandbox::Facts;
use hookhost_store::approvals::{Digest, Ticket};

use crate::report::Report;

pub struct Objection {
    /// None for an objection by hookhost itself.
    pub hook: Option<Arc<Hook>>,
    pub effect: Effect,
    pub subjects: Vec<Subject>,
}

impl Objection {
    pub fn of_host(effect: Effect) -> Self {
        Self { hook: None, subjects: vec![Subject::exact_call(&effect)], effect }
    }

    pub fn of_hook(report: &Report, effect: Effect) -> Self {
        let named = report.handled.subjects.iter().filter(|subject| subject.explains(&effect));
        let mut subjects: Vec<Subject> = named.cloned().collect();
        // Past the limit, some of the effect's subjects were not recorded.
        let is_cut_short = report.handled.subjects.len() > SUBJECTS_PER_HOOK;
        if subjects.is_empty() || is_cut_short {
            subjects.retain(|subject| subject.lifted_by == LiftedBy::Nothing);
            let states = report.handled.subjects.iter().map(|subject| subject.state.as_str());
            let state = states.filter(|_| is_cut_short).collect();
            subjects.push(Subject { state, ..Subject::exact_call(&effect) });
        }
        Self { hook: Some(Arc::clone(&report.hook)), effect, subjects }
    }

    pub fn can_be_lifted(&self) -> bool {
        self.hook
            .as_ref()
            .is_none_or(|hook| self.subjects.iter().all(|subject| hook.can_be_lifted(subject)))
    }

    pub fn rule_digest(&self) -> Digest {
        Digest::of_rule(self.hook.as_deref(), &Subject::exact_call(&self.effect))
    }

    pub fn digest(&self, subject: &Subject, facts: &Facts) -> Digest {
        Digest::of_subject(self.hook.as_deref(), subject, || facts.call_digest().clone())
    }

    /// Whether the user has approved all of the objection's subjects for this session.
    pub fn is_approved(&self, facts: &Facts) -> bool {
        let holds = |session| {
            self.subjects
                .iter()
                .all(|subject| facts.approvals().holds(session, &self.digest(subject, facts)))
        };
        self.can_be_lifted() && facts.payload.session_id().is_some_and(holds)
    }

    pub fn is_covered_by(&self, pass: &Ticket, facts: &Facts) -> bool {
        let is_covered = |subject: &Subject| pass.covers.contains(&self.digest(subject, facts));
        // A pass stored by release 1.1 lists rules, not subjects.
        self.can_be_lifted()
            && (self.subjects.iter().all(is_covered) || pass.covers.contains(&self.rule_digest()))
    }
}
