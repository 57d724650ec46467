//! Stops tool calls once a session or a day has cost too much. `docs/report.md` has the rules.
//!
//! A session that began before the budget was on counts whole from its next event. A price that is
//! configured later also applies to what the session has already used.

mod config;
mod counted;
mod days;
mod limits;
mod spending;

use hookhost_sdk::keyvalue::{self, Scope};
use hookhost_sdk::{Checker, Effect, Event, Fault, Result};
use serde::{Deserialize, Serialize};

use self::config::Config;
use self::days::Days;
use self::limits::Notices;
use self::spending::Spending;

const KEY: &str = "session";

/// All that is kept about a session.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Session {
    spending: Spending,
    notices: Notices,
}

pub fn handle(event: &Event) -> Result<Vec<Effect>> {
    let config: Config = hookhost_sdk::config::load()?;
    let Some(id) = &event.session_id else { return Ok(Vec::new()) };
    let stored = keyvalue::get(Scope::Session, KEY)?;
    let mut session: Session =
        stored.as_deref().map_or(Ok(Session::default()), serde_json::from_str)?;

    let mut days = Days::load()?;
    session.spending.read_on(event, id, &config.prices, &mut days)?;
    let effects =
        limits::judge(event, &config, &session.spending, days.of_today(), &mut session.notices);
    // In the other order, a session that cannot be saved would add to the day again and again.
    keyvalue::set(Scope::Session, KEY, &serde_json::to_string(&session)?)?;
    days.save()?;
    Ok(effects)
}

pub struct Budget;

impl Checker for Budget {
    fn check_config(_events: &[String]) -> Vec<Fault> {
        hookhost_sdk::config::parse::<Config>().err().into_iter().collect()
    }
}

hookhost_sdk::export_handler!(handle);
hookhost_sdk::export_checker!(Budget);
