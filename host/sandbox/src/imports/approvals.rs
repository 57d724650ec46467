//! The `approvals` import. It only looks approvals up; `dispatch` records them.

use hookhost_base::limits::SUBJECTS_PER_HOOK;
use hookhost_event::{LiftedBy, Subject};
use hookhost_store::approvals::Digest;

use crate::bindings::approvals as wit;
use crate::state::{Run, State};

impl wit::Host for State {
    fn is_approved(&mut self, subject: wit::Subject) -> bool {
        self.look_up(subject.into())
    }

    fn is_waived(&mut self, subject: wit::Subject) -> bool {
        let subject = Subject::from(subject);
        self.look_up(Subject { is_to_every_call: subject.target.is_some(), ..subject })
    }
}

impl State {
    fn look_up(&mut self, mut subject: Subject) -> bool {
        let Some(Run { facts, .. }) = self.run.as_deref() else { return false };
        // Past the limit, further subjects are hashed into the last subject.
        if let Some(last) = self.subjects.get_mut(SUBJECTS_PER_HOOK) {
            last.state = hookhost_base::disk::sha256(format!(
                "{} {:?} {}",
                last.state, subject.target, subject.state
            ));
            return false;
        }
        let call = || facts.call_digest().clone();
        subject.is_approved = self.subjects.len() < SUBJECTS_PER_HOOK
            && self.hook.can_be_lifted(&subject)
            && facts.payload.session_id().is_some_and(|session| {
                let digest = Digest::of_subject(Some(&self.hook), &subject, call);
                facts.approvals().holds(session, &digest)
            });
        let is_approved = subject.is_approved;
        self.subjects.push(subject);
        is_approved
    }
}

impl From<wit::Subject> for Subject {
    fn from(subject: wit::Subject) -> Self {
        const LONGEST_BYTES: usize = 16 << 10;
        let is_short = |text: &String| text.len() <= LONGEST_BYTES;
        Self {
            kind: subject.kind.into(),
            rule: Some(subject.rule).filter(is_short),
            // Clipping would widen a long target. Dropping it narrows approval to the exact call.
            target: subject.target.filter(is_short),
            state: hookhost_base::disk::sha256(subject.state),
            lifted_by: match subject.lifted_by {
                wit::LiftedBy::Prompt => LiftedBy::Prompt,
                wit::LiftedBy::Command => LiftedBy::Command,
                wit::LiftedBy::Nothing => LiftedBy::Nothing,
            },
            exception: subject.exception.filter(is_short),
            is_to_every_call: false,
            is_approved: false,
        }
    }
}
