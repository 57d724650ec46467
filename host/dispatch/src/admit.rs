//! Answers are rights too: which of a hook's effects count, and in what words.

use hookhost_base::limits::{CONTEXT_CHARS, EFFECTS_PER_HOOK, REASON_CHARS};
use hookhost_base::{FailureKind, text};
use hookhost_clients::Client;
use hookhost_event::catalog::{Decision, GATES};
use hookhost_event::{Effect, Event, Kind, Payload, answer};

use crate::Report;
use crate::select::Skip;

/// What a reason leaves free for the line that names `hookhost allow`.
const ADVICE_CHARS: usize = 120;

pub struct Dropped {
    pub effect: Effect,
    pub why: String,
    /// The hook lacks the right, as opposed to the event being unable to carry it.
    pub is_forbidden: bool,
}

/// Leaves in `report.handled.effects` only what the hook may say and the event can carry.
pub fn admit(report: &mut Report, payload: &Payload, client: &dyn Client) {
    let hook = &report.hook;
    let mut effects = std::mem::take(&mut report.handled.effects);
    let rewrites = count(&effects, Kind::Rewrite);
    if effects.len() > EFFECTS_PER_HOOK {
        // The strictest first, so that a flood of messages cannot push out a deny.
        effects.sort_by_key(|effect| effect.kind);
        effects.truncate(EFFECTS_PER_HOOK);
    }
    let mut room = Kind::ALL.map(|kind| match kind {
        Kind::Context => CONTEXT_CHARS,
        Kind::Deny | Kind::Ask => REASON_CHARS - ADVICE_CHARS,
        _ => REASON_CHARS,
    });
    for mut effect in effects {
        effect.rule = effect.rule.filter(|rule| is_rule_id(rule));
        // Release 1.0 imported such scripts without `deny`, and showed their refusal as a message.
        let is_gate =
            hook.is_script() && Event::named(&payload.event).decision == Decision::ExitStatus;
        if is_gate && effect.kind == Kind::Deny && !hook.may.contains(&Kind::Deny) {
            let text = format!(
                "{}\n[hookhost] To let `{}` block, add `deny` to its `may`.",
                effect.text, hook.name
            );
            effect = Effect::new(Kind::Message, text);
        }
        let is_forbidden = !hook.may.contains(&effect.kind);
        let refusal = if is_forbidden {
            Err("it is not in the hook's `may`".into())
        } else {
            answer::check(&effect, payload).and_then(|()| {
                let is_carried = client.carries(&payload.event, effect.kind, Some(payload));
                match is_carried || hook.is_relayed(effect.kind) {
                    true => Ok(()),
                    false => Err(format!("{} cannot carry it here", client.name())),
                }
            })
        };
        if let Err(why) = refusal {
            effect.text = text::clip(&effect.text, REASON_CHARS);
            report.dropped.push(Dropped { effect, why, is_forbidden });
            continue;
        }
        // A script's words reach the client as they always did.
        if let Some(guest) = hook.guest().filter(|_| !effect.kind.holds_json()) {
            let room = &mut room[effect.kind as usize];
            let words = text::printable(&text::clip(&effect.text, *room).replace("\r\n", "\n"));
            let named = format!("[{}] {words}", guest.name);
            effect.text = if *room == 0 { String::new() } else { text::clip(&named, *room) };
            *room = room.saturating_sub(effect.text.chars().count() + 1);
        }
        report.handled.effects.push(effect);
    }
    if count(&report.handled.effects, Kind::Rewrite) < rewrites {
        withdraw_approval(report, "the rewrite that it was for was dropped");
    } else if count(&report.handled.effects, Kind::Allow) == 0 {
        withdraw_approval(report, "`updatedPermissions` needs the same hook's `allow`");
    }
}

fn count(effects: &[Effect], kind: Kind) -> usize {
    effects.iter().filter(|effect| effect.kind == kind).count()
}

/// An id goes into the journal, which must hold no free text.
fn is_rule_id(rule: &str) -> bool {
    (1..=64).contains(&rule.len())
        && rule.chars().all(|c| c.is_ascii_alphanumeric() || ".-_:/".contains(c))
}

/// An approval covers only the input that its hook meant.
pub fn withdraw_approval(report: &mut Report, why: &str) {
    for effect in report.handled.effects.extract_if(.., |effect| answer::approves(effect)) {
        report.dropped.push(Dropped { effect, why: why.into(), is_forbidden: false });
    }
}

/// A hook that must not fail unnoticed must not be skipped unnoticed either.
pub fn when_untrusted(report: &Report, payload: &Payload) -> Option<Effect> {
    let hook = &report.hook;
    let is_a_guard = hook.on_error.is_some() && !hook.may.is_empty();
    (report.skipped == Some(Skip::Untrusted) && is_a_guard && GATES.contains(&payload.event.as_str())).then(|| {
        let words = format!(
            "The hook `{}` is new or has changed, and did not check this call. The user can review it with `hookhost trust`.",
            hook.name
        );
        from_host(Kind::Ask, &words)
    })
}

/// What a failed hook's `on_error` asks for.
pub fn on_error(report: &Report, payload: &Payload) -> Option<Effect> {
    let (failure, kind) = (report.handled.failure.as_ref()?, report.hook.on_error?);
    let is_on_trial = report.hook.may.is_empty();
    // A broken Stop hook would otherwise keep the model working for ever.
    if is_on_trial || !Event::named(&payload.event).carries(kind) || payload.is_repeated_stop() {
        return None;
    }
    // A hook's own words would be an effect that its `may` was never asked about.
    let is_own_words = failure.kind == FailureKind::Error && !report.hook.may.contains(&kind);
    let cause = if is_own_words { "see hook-errors.log" } else { &failure.message };
    Some(from_host(kind, &format!("The hook `{}` failed: {cause}", report.hook.name)))
}

pub fn from_host(kind: Kind, words: &str) -> Effect {
    Effect::new(kind, format!("[hookhost] {}", text::printable(&text::clip(words, REASON_CHARS))))
}
