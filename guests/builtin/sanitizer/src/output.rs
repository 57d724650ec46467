//! Masks a tool's output.

use std::collections::BTreeSet;

use hookhost_sdk::call::{self, Masking};
use hookhost_sdk::{Effect, EffectKind, Event, Result, log};
use hookhost_secrets::{Known, Markers, Scanner, redact, sources};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::exposed;

/// Wrapping a value in an object makes it a JSON line, whatever its type.
const OPEN: &str = "{\"text\":";

#[derive(Deserialize)]
struct Payload<'a> {
    #[serde(borrow)]
    tool_response: Option<&'a RawValue>,
    #[serde(borrow)]
    error: Option<&'a RawValue>,
}

/// A hook that may read the secrets masks their values, and what has a credential's sure form. One
/// that may not has only names and places to go by, and masks all that they suggest.
pub fn mask(event: &Event, scanner: Scanner) -> Result<Vec<Effect>> {
    let payload: Payload = event.parse()?;
    let Some(output) = payload.tool_response.or(payload.error) else { return Ok(Vec::new()) };
    let learns = sources::may_be_read();
    let known = if learns { Known::for_call(event, &scanner) } else { Known::default() };
    let mut scanner = if learns { scanner.only_sure_forms() } else { scanner };

    let line = format!("{OPEN}{}}}", output.get()).into_bytes();
    let findings = known.find_in_line(&line, &scanner);
    let mut labels = BTreeSet::from_iter(findings.iter().map(|find| find.label()));
    let line = redact(&line, &findings, Markers::Labelled);
    let line = scanner.lines(&line, |_, find| labels.extend([find.label()]));
    if labels.is_empty() {
        return Ok(Vec::new());
    }
    let tool = event.tool_name.as_deref().unwrap_or("a tool");
    if payload.tool_response.is_none() || (learns && call::output_masking() == Masking::Never) {
        return Ok(vec![exposed::by_output(tool, &labels, &known)]);
    }
    log::audit(&format!("masked in the output of {tool}: {}", Vec::from_iter(labels).join(", ")));
    let masked = String::from_utf8_lossy(&line[OPEN.len()..line.len() - 1]);
    Ok(vec![Effect::new(EffectKind::Replace, masked).by_rule("sanitizer.output")])
}
