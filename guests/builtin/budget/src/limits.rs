//! What to tell the user, and when to stop the calls.

use std::collections::BTreeSet;

use hookhost_sdk::approvals::{self, LiftedBy, Subject};
use hookhost_sdk::{Effect, EffectKind, Event};
use hookhost_transcript::Charge;
use hookhost_transcript::prices::dollars;
use serde::{Deserialize, Serialize};

use crate::config::{Config, Limit};
use crate::days;
use crate::spending::Spending;

/// The user is told at this share of a limit.
const WARNING_SHARE: f64 = 0.8;
/// Each further attempt costs a request, so after this many the turn is ended.
const MOST_DENIALS: u32 = 3;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Notices {
    /// The topics of what the user has been told.
    told: BTreeSet<String>,
    /// The calls that have been denied in a row.
    denials: u32,
}

impl Notices {
    fn once(&mut self, topic: String, words: impl Into<String>) -> Option<Effect> {
        self.told.insert(topic).then(|| Effect::message(words))
    }
}

struct Account {
    rule: &'static str,
    /// Who has spent it, as the subject of a sentence.
    spender: &'static str,
    /// What `hookhost allow` lifts. Another limit, or another day, is another target.
    target: String,
    spent: f64,
    limit: f64,
}

pub fn judge(
    event: &Event,
    config: &Config,
    spending: &Spending,
    today: f64,
    notices: &mut Notices,
) -> Vec<Effect> {
    let of_session = config.session_usd.map(|Limit(limit)| Account {
        rule: "budget.session",
        spender: "This session has",
        target: format!("the session's budget of {}", dollars(limit)),
        spent: spending.dollars,
        limit,
    });
    let of_day = config.day_usd.map(|Limit(limit)| Account {
        rule: "budget.day",
        spender: "Today's sessions have",
        target: format!("the budget of {} for {} (UTC)", dollars(limit), days::today()),
        spent: today,
        limit,
    });
    let accounts = Vec::from_iter(of_session.into_iter().chain(of_day));
    let mut effects = Vec::new();
    // On the other events, no client shows a message.
    if !["SessionEnd", "SubagentStop"].contains(&&*event.name) {
        effects.extend(doubts(event, accounts.is_empty(), spending, notices));
        effects.extend(accounts.iter().filter_map(|account| account.warning(notices)));
    }
    let is_a_call = event.name == "PreToolUse";
    let denials = Vec::from_iter(accounts.iter().filter(|_| is_a_call).filter_map(Account::denial));
    notices.denials = if denials.is_empty() { 0 } else { notices.denials + 1 };
    if notices.denials > MOST_DENIALS {
        let text = "The budget is spent. To go on, run `hookhost allow` in a terminal of your own.";
        effects.push(Effect::new(EffectKind::Halt, text));
    }
    effects.extend(denials);
    effects
}

/// What keeps the budget from working as the user would think.
fn doubts(
    event: &Event,
    has_no_limit: bool,
    spending: &Spending,
    notices: &mut Notices,
) -> Vec<Effect> {
    if has_no_limit {
        let words = "No limit is set. Add `session_usd` or `day_usd` under [guest.budget.config].";
        return Vec::from_iter(notices.once("no limit".into(), words));
    }
    let unpriced = spending.unpriced.0.iter().map(Charge::name).map(|model| {
        let words = format!(
            "No price is known for {model}, so it counts as one of the dearest models. Add its price under [guest.budget.config.prices]."
        );
        (format!("model {model}"), words)
    });
    let is_blind = event.name == "Stop"
        && !spending.has_counts
        && (spending.has_replies || event.transcript_path.is_none());
    let blind = is_blind.then(|| {
        let words = "This client has given no counts of tokens, so the budget cannot see what this session costs.";
        ("no counts".into(), words.into())
    });
    unpriced.chain(blind).filter_map(|(topic, words)| notices.once(topic, words)).collect()
}

impl Account {
    fn in_words(&self) -> String {
        let Self { spender, spent, limit, .. } = *self;
        format!(
            "{spender} cost {} at list price, of a budget of {}.",
            dollars(spent),
            dollars(limit)
        )
    }

    /// Once near the limit, once at it, and once at each doubling if the session goes on.
    fn warning(&self, notices: &mut Notices) -> Option<Effect> {
        let share = Some(self.spent / self.limit).filter(|share| *share >= WARNING_SHARE - 1e-9)?;
        let topic = format!("{} {}", self.target, (share + 1e-9).log2().floor());
        notices.once(topic, format!("{} That is {:.0}%.", self.in_words(), 100.0 * share))
    }

    fn denial(&self) -> Option<Effect> {
        let subject = Subject {
            kind: EffectKind::Deny,
            rule: self.rule.into(),
            target: Some(self.target.clone()),
            state: String::new(),
            lifted_by: LiftedBy::Command,
            exception: None,
        };
        (self.spent >= self.limit - 1e-9 && !approvals::is_waived(&subject)).then(|| {
            let advice = "No tool call runs until the user lifts this. Tell them what is done and what is left, and end your turn.";
            Effect::deny(format!("{} {advice}", self.in_words())).by_rule(self.rule)
        })
    }
}
