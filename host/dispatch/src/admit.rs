//! Decides which of a hook's effects count under its rights, and clips and labels their text.

use hookhost_base::limits::{CONTEXT_CHARS, EFFECTS_PER_HOOK, REASON_CHARS, TASK_CHARS};
use hookhost_base::text;
use hookhost_clients::{Client, Replacing};
use hookhost_event::{Effect, Kind, Payload, answer, withheld};

use crate::report::{Dropped, Report};

/// The room that a reason leaves for the line that names `hookhost allow`.
const ADVICE_CHARS: usize = 120;

/// Keeps in `report.handled.effects` only the effects that the hook and the event permit.
pub fn admit(report: &mut Report, payload: &Payload, client: &Client) {
    let hook = &report.hook;
    let mut effects = std::mem::take(&mut report.handled.effects);
    effects.extend(withholding(report, &effects, payload));
    if hook.masks_output() && client.replaces_output(payload) == Replacing::Never {
        report.masked_for_hooks =
            effects.extract_if(.., |effect| effect.kind == Kind::Replace).last();
    }
    let rewrites = count(&effects, Kind::Rewrite);
    if effects.len() > EFFECTS_PER_HOOK {
        // The strictest first, so that a flood of messages cannot push out a deny.
        effects.sort_by_key(|effect| effect.kind);
        effects.truncate(EFFECTS_PER_HOOK);
    }
    let mut room = Kind::ALL.map(|kind| match kind {
        Kind::Context => CONTEXT_CHARS,
        Kind::Deny if payload.is_stop() => TASK_CHARS,
        Kind::Deny if payload.is_call_end() => CONTEXT_CHARS,
        Kind::Deny | Kind::Ask => REASON_CHARS - ADVICE_CHARS,
        _ => REASON_CHARS,
    });
    for effect in effects.iter_mut().chain(&mut report.handled.asked.trials) {
        effect.rule.take_if(|rule| !is_rule_id(rule));
    }
    for mut effect in effects {
        let is_forbidden = !hook.may.contains(&effect.kind);
        let refusal = if is_forbidden {
            Err("it is not in the hook's `may`".into())
        } else {
            answer::check(&effect, payload).and_then(|()| {
                let is_carried = client.carries(&payload.event, effect.kind, Some(payload));
                match is_carried || hook.is_relayed(effect.kind) {
                    true => Ok(()),
                    false => Err(format!("{} cannot carry it here", client.name)),
                }
            })
        };
        if let Err(why) = refusal {
            effect.text = text::clip(&effect.text, REASON_CHARS);
            report.dropped.push(Dropped { effect, why, is_forbidden });
            continue;
        }
        // Only a guest's text is clipped and labelled. A script's text passes unchanged.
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

/// With `on_error = "replace"`, the output that a hook failed to check does not pass.
fn withholding(report: &Report, effects: &[Effect], payload: &Payload) -> Option<Effect> {
    let hook = &report.hook;
    let has_output = payload.is_call_end() && payload.has(payload.output_key());
    if hook.on_error != Some(Kind::Replace) || !has_output {
        return None;
    }
    let mut replacements = effects.iter().filter(|effect| effect.kind == Kind::Replace);
    let failure = match &report.handled.failure {
        Some(failure) => failure.kind.name().into(),
        None => {
            replacements.find_map(|effect| answer::check_output(&effect.text, payload).err())?
        }
    };
    let cause = format!(
        "the hook `{}`, which checks it, failed ({failure}). Try a call that prints less, or ask the user to run `hookhost doctor`",
        hook.name
    );
    Some(Effect::new(Kind::Replace, withheld(payload, &cause).to_string()))
}

fn count(effects: &[Effect], kind: Kind) -> usize {
    effects.iter().filter(|effect| effect.kind == kind).count()
}

/// A rule id goes into the journal, which must hold no free text.
fn is_rule_id(rule: &str) -> bool {
    (1..=64).contains(&rule.len())
        && rule.chars().all(|c| c.is_ascii_alphanumeric() || ".-_:/".contains(c))
}

/// Drops a hook's approval, which covers only the input that the hook meant to approve.
pub fn withdraw_approval(report: &mut Report, why: &str) {
    for effect in report.handled.effects.extract_if(.., |effect| answer::approves(effect)) {
        report.dropped.push(Dropped { effect, why: why.into(), is_forbidden: false });
    }
}
