//! Masks a tool's output.

use std::collections::BTreeSet;

use hookhost_sdk::call::{self, Masking};
use hookhost_sdk::{Effect, EffectKind, Event, Result, log};
use hookhost_secrets::{Call, Known, Markers, Scanner, redact, sources};

use crate::exposed;

/// Wrapping a value in an object makes it a JSON line, whatever its type.
const OPEN: &str = "{\"text\":";

/// A hook that may read the secrets masks their values, and what has a credential's sure form. One
/// that may not has only names and places to go by, and masks all that they suggest.
pub fn mask(event: &Event, scanner: Scanner) -> Result<Vec<Effect>> {
    let call = Call::of(event)?;
    let Some(output) = call.output() else { return Ok(Vec::new()) };
    let learns = sources::may_be_read();
    let known = if learns { Known::for_call(&call, &scanner) } else { Known::default() };
    let mut scanner = if learns { scanner.only_sure_forms() } else { scanner };

    let line = [OPEN, output, "}"].concat().into_bytes();
    let mut findings = known.find_in_line(&line, &scanner);
    if findings.is_empty() {
        findings = scanner.find(&line);
    }
    if findings.is_empty() {
        return Ok(Vec::new());
    }
    let mut labels = BTreeSet::from_iter(findings.iter().map(|find| find.label()));
    // Masking one secret can uncover another.
    let line = scanner.lines(&redact(&line, &findings, Markers::Labelled), |_, find| {
        labels.extend([find.label()])
    });
    let masked = String::from_utf8_lossy(&line[OPEN.len()..line.len() - 1]);
    let mut effects = vec![Effect::new(EffectKind::Replace, masked).by_rule("sanitizer.output")];

    let tool = event.tool_name.as_deref().unwrap_or("a tool");
    if learns && call::output_masking() == Masking::Never {
        effects.push(exposed::by_output(tool, &labels, &known));
    } else {
        log::audit(&format!(
            "masked in the output of {tool}: {}",
            Vec::from_iter(labels).join(", ")
        ));
    }
    Ok(effects)
}
