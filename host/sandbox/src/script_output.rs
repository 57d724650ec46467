//! Reads the answer of a classic hook (stdout, stderr and exit status) into effects.
//!
//! Where the client would discard an answer, this module recovers what the author meant and notes
//! the repair. A repair never produces an approval.

use hookhost_base::text;
use hookhost_event::answer::{PLAIN_TEXT, takes_extra};
use hookhost_event::catalog::{Decision, PlainText};
use hookhost_event::{Effect, Event, Kind};
use serde_json::{Map, Value};

pub use hookhost_base::process::Output;

/// How many `{` at the start of a line are tried as the start of an answer.
const MOST_CANDIDATES: usize = 64;

/// The known fields of an answer, apart from the extra fields of individual events.
#[rustfmt::skip]
pub const FIELDS: [&str; 16] = [
    "continue", "stopReason", "decision", "reason", "systemMessage", "suppressOutput",
    "terminalSequence", "hookSpecificOutput", "hookEventName", "permissionDecision",
    "permissionDecisionReason", "additionalContext", "updatedInput", "updatedToolOutput",
    "updatedMCPToolOutput", "sessionTitle",
];

#[derive(Debug, Default)]
pub struct Reading {
    pub effects: Vec<Effect>,
    pub repairs: Vec<Repair>,
    /// Set when the hook failed and gave no answer.
    pub failure: Option<String>,
}

/// A fault in an answer that the client would have rejected or ignored.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Repair {
    pub id: &'static str,
    pub problem: String,
    pub fix: String,
}

type Object = Map<String, Value>;

pub fn read(event_name: &str, output: &Output) -> Reading {
    let event = Event::named(event_name);
    let mut reader = Reader { event, event_name, reading: Reading::default(), extra: Map::new() };
    let stderr = String::from_utf8_lossy(&output.stderr);
    if output.status == Some(2) {
        let kind = if event.carries(Kind::Deny) { Kind::Deny } else { Kind::Message };
        reader.say(kind, stderr.trim());
        return reader.reading;
    }

    let stdout = text::decode(&output.stdout);
    let answered = reader
        .stdout(text::without_lone_surrogates(stdout.trim()).as_ref(), output.status == Some(0));
    let voided = reader.reading.repairs.iter().any(|repair| VOIDS_THE_ANSWER.contains(&repair.id));
    if voided || output.status != Some(0) {
        reader.reading.effects.retain(|effect| effect.kind != Kind::Allow);
        reader.extra.retain(|key, value| key != "action" || value != "accept");
    }
    if !reader.extra.is_empty() {
        let extra = Value::from(std::mem::take(&mut reader.extra));
        reader.say(Kind::Extra, &extra.to_string());
    }

    let mut reading = reader.reading;
    if !answered && output.status != Some(0) {
        let ending =
            output.status.map_or("was killed".into(), |s| format!("exited with status {s}"));
        reading.failure =
            Some(format!("{ending}: {}", stderr.trim()).trim_end_matches([':', ' ']).into());
    }
    reading
}

/// The faults for which the client discards a whole answer, including any approval.
#[rustfmt::skip]
pub const VOIDS_THE_ANSWER: [&str; 7] = [
    "stray-output", "broken-json", "null-field", "wrong-type", "invalid-decision",
    "missing-event-name", "unsupported-field",
];

struct Reader<'a> {
    event: &'static Event,
    event_name: &'a str,
    reading: Reading,
    extra: Object,
}

impl Reader<'_> {
    /// Returns whether there was a JSON answer.
    fn stdout(&mut self, stdout: &str, succeeded: bool) -> bool {
        if let Ok(answer) = serde_json::from_str(stdout) {
            self.answer(answer);
            return true;
        }
        let (answers, prose) = split_answers(stdout);
        if !answers.is_empty() {
            self.repair(
                "stray-output",
                "stdout holds more than one JSON answer, or text beside it, so the client ignores it",
                "print one JSON object and nothing else; send other text to stderr",
            );
        } else if stdout.starts_with('{') && self.event.plain_text == PlainText::Dropped {
            self.repair(
                "broken-json",
                "stdout is not valid JSON, so the client ignores it",
                "build the answer with a JSON library or `jq -n`",
            );
            // Typically a reason with unescaped quotes.
            let packed: String = stdout.split_whitespace().collect();
            let refusals = ["ecision\":\"deny\"", "ecision\":\"block\"", "\"behavior\":\"deny\""];
            if refusals.iter().any(|refusal| packed.contains(refusal)) {
                self.say(Kind::Deny, "A hook refused this; its reason was not valid JSON.");
                return true;
            }
            // The client ignores truncated JSON, but reports invalid JSON in braces as an error.
            if stdout.ends_with('}') {
                self.reading.failure = Some("its answer is not valid JSON".into());
            }
        }
        if succeeded && !prose.is_empty() {
            match self.event.plain_text {
                PlainText::Context => self.say(Kind::Context, &prose),
                PlainText::Verbatim => drop(self.extra.insert(PLAIN_TEXT.into(), prose.into())),
                PlainText::Dropped => {}
            }
        }
        let answered = !answers.is_empty();
        answers.into_iter().for_each(|answer| self.answer(answer));
        answered
    }

    fn answer(&mut self, mut top: Object) {
        self.drop_nulls(&mut top);
        let specific = top.shift_remove("hookSpecificOutput");
        let reason = self.text(&mut top, "reason").unwrap_or_default();
        let message = self.text(&mut top, "systemMessage");
        let stop_reason = self.text(&mut top, "stopReason");
        let decision = top.shift_remove("decision");

        match specific {
            Some(Value::Object(specific)) => self.specific(specific, &reason),
            Some(_) => self.wrong_type("hookSpecificOutput", "an object"),
            None => {}
        }
        if let Some(decision) = decision {
            let fallback = message.as_deref().unwrap_or_default();
            self.decision(&decision, if reason.is_empty() { fallback } else { &reason });
        }
        match top.shift_remove("continue") {
            Some(Value::Bool(false)) => self.say(Kind::Halt, &stop_reason.unwrap_or_default()),
            Some(Value::Bool(true)) | None => {}
            Some(_) => self.wrong_type("continue", "true or false"),
        }
        if let Some(message) = message {
            self.say(Kind::Message, &message);
        }
        self.misplaced(top, &reason);

        let blocked = self.reading.effects.iter().any(|effect| effect.kind == Kind::Deny);
        if self.event.plain_text == PlainText::Verbatim && !blocked {
            self.repair(
                "json-as-text",
                &format!("on {} the client uses stdout as text, JSON included", self.event_name),
                "print nothing",
            );
        }
    }

    fn decision(&mut self, decision: &Value, reason: &str) {
        if decision == "block" {
            if self.event.decision == Decision::Behavior {
                let problem = format!("{} ignores `decision` at the top level", self.event_name);
                let fix = "put `\"decision\": {\"behavior\": \"deny\"}` into `hookSpecificOutput`";
                self.repair("misplaced-field", &problem, fix);
            }
            self.say(Kind::Deny, reason);
        } else if decision == "approve" {
            if self.event.decision == Decision::Permission {
                self.say(Kind::Allow, reason);
            }
        } else {
            self.objection(word_of(decision), decision["message"].as_str().unwrap_or(reason));
            let problem = format!(
                "`decision` can only be \"approve\" or \"block\", so the client rejects {decision}"
            );
            let fix = "for no objection, print nothing; to refuse, use \"block\"";
            self.repair("invalid-decision", &problem, fix);
        }
    }

    /// Recovers only a deny or an ask from a decision that is misspelled or misplaced.
    fn objection(&mut self, word: &str, reason: &str) {
        match word.to_lowercase().as_str() {
            "deny" | "denied" | "block" | "blocked" | "reject" => self.say(Kind::Deny, reason),
            "ask" => self.say(Kind::Ask, reason),
            _ => {}
        }
    }

    fn specific(&mut self, mut fields: Object, reason: &str) {
        self.drop_nulls(&mut fields);
        if fields.shift_remove("hookEventName").is_none_or(|name| name != self.event_name) {
            self.repair(
                "missing-event-name",
                "`hookSpecificOutput` lacks the right `hookEventName`, so the client rejects the answer",
                &format!("add \"hookEventName\": \"{}\"", self.event_name),
            );
        }
        let own_reason = self.text(&mut fields, "permissionDecisionReason");
        let reason = own_reason.as_deref().unwrap_or(reason);
        for (key, value) in fields {
            match (key.as_str(), self.event.decision) {
                _ if takes_extra(self.event, &key, &value) => drop(self.extra.insert(key, value)),
                ("permissionDecision", Decision::Permission) => self.verdict(&key, &value, reason),
                ("decision", Decision::Behavior) if value.is_object() => self.behavior(&value),
                ("permissionDecision" | "decision", _) => {
                    self.objection(word_of(&value), reason);
                    self.unsupported(&key);
                }
                _ => self.content(&key, value),
            }
        }
    }

    fn verdict(&mut self, key: &str, value: &Value, reason: &str) {
        let word = value.as_str().unwrap_or_default();
        match Kind::named(word) {
            Some(kind @ (Kind::Deny | Kind::Ask | Kind::Allow)) => self.say(kind, reason),
            _ => {
                self.objection(word, reason);
                self.repair(
                    "invalid-decision",
                    &format!("{value} is no `{key}`, so the client rejects the answer"),
                    "use \"deny\", \"ask\" or \"allow\"",
                );
            }
        }
    }

    fn behavior(&mut self, decision: &Value) {
        self.verdict("behavior", &decision["behavior"], decision["message"].as_str().unwrap_or(""));
        for (key, value) in decision.as_object().into_iter().flatten() {
            if takes_extra(self.event, key, value) {
                self.extra.insert(key.clone(), value.clone());
            } else {
                self.content(key, value.clone());
            }
        }
    }

    fn content(&mut self, key: &str, value: Value) {
        let kind = match key {
            "additionalContext" => Kind::Context,
            "updatedInput" => Kind::Rewrite,
            "updatedToolOutput" | "updatedMCPToolOutput" => Kind::Replace,
            _ => return,
        };
        let accepted_and_unused =
            kind == Kind::Context && ["Setup", "Notification"].contains(&self.event_name);
        match value {
            _ if accepted_and_unused => {}
            _ if !self.event.carries(kind) => self.unsupported(key),
            Value::String(text) if kind == Kind::Context => self.say(kind, &text),
            _ if kind == Kind::Context => self.wrong_type(key, "a string"),
            value => self.say(kind, &value.to_string()),
        }
    }

    /// Handles the top-level fields that belong in `hookSpecificOutput`, and the extra fields.
    fn misplaced(&mut self, top: Object, reason: &str) {
        let reason = top.get("permissionDecisionReason").and_then(Value::as_str).unwrap_or(reason);
        for (key, value) in &top {
            match key.as_str() {
                "suppressOutput" | "terminalSequence" if takes_extra(self.event, key, value) => {
                    self.extra.insert(key.clone(), value.clone());
                    continue;
                }
                "permissionDecision" => self.objection(value.as_str().unwrap_or_default(), reason),
                "additionalContext" => self.content(key, value.clone()),
                // The client ignores these at the top level, and a repair must not add a rewrite.
                "updatedInput" | "updatedToolOutput" => {}
                _ => continue,
            }
            self.repair(
                "misplaced-field",
                &format!("the client ignores `{key}` at the top level"),
                "move it into `hookSpecificOutput`, beside `hookEventName`",
            );
        }
    }

    fn drop_nulls(&mut self, fields: &mut Object) {
        if let Some(key) = FIELDS.iter().find(|key| fields.get(**key).is_some_and(Value::is_null)) {
            self.repair(
                "null-field",
                &format!("`{key}` is null, so the client rejects the answer"),
                "leave the field out",
            );
        }
        fields.retain(|_, value| !value.is_null());
    }

    fn text(&mut self, fields: &mut Object, key: &str) -> Option<String> {
        match fields.shift_remove(key)? {
            Value::String(text) => Some(text),
            other => {
                self.wrong_type(key, "a string");
                Some(other.to_string())
            }
        }
    }

    fn wrong_type(&mut self, key: &str, expected: &str) {
        let problem = format!("`{key}` is not {expected}, so the client rejects the answer");
        self.repair("wrong-type", &problem, &format!("make it {expected}"));
    }

    fn unsupported(&mut self, key: &str) {
        let problem = format!("{} does not take `{key}` in `hookSpecificOutput`", self.event_name);
        let fix = "remove it, or move the hook to an event that does";
        self.repair("unsupported-field", &problem, fix);
    }

    fn say(&mut self, kind: Kind, text: &str) {
        self.reading.effects.push(Effect::new(kind, text));
    }

    fn repair(&mut self, id: &'static str, problem: &str, fix: &str) {
        let repair = Repair { id, problem: text::clip(problem, 200), fix: fix.into() };
        if !self.reading.repairs.contains(&repair) {
            self.reading.repairs.push(repair);
        }
    }
}

/// A decision is a word, or an object with the word in `behavior`.
fn word_of(decision: &Value) -> &str {
    decision.as_str().or(decision["behavior"].as_str()).unwrap_or_default()
}

/// Separates the JSON answers that start a line from the text around them.
fn split_answers(stdout: &str) -> (Vec<Object>, String) {
    #[rustfmt::skip]
    const MARKER_KEYS: [&str; 7] = [
        "hookSpecificOutput", "decision", "continue", "systemMessage", "permissionDecision",
        "additionalContext", "suppressOutput",
    ];
    let (mut answers, mut prose, mut rest, mut tried) = (Vec::new(), String::new(), stdout, 0);
    while !rest.is_empty() {
        if rest.trim_start_matches([' ', '\t']).starts_with('{') && tried < MOST_CANDIDATES {
            tried += 1;
            let mut stream = serde_json::Deserializer::from_str(rest).into_iter::<Object>();
            if let Some(Ok(answer)) = stream.next()
                && MARKER_KEYS.iter().any(|key| answer.contains_key(*key))
            {
                answers.push(answer);
                rest = &rest[stream.byte_offset()..];
                continue;
            }
        }
        let (line, after) = rest.split_at(rest.find('\n').map_or(rest.len(), |end| end + 1));
        prose.push_str(line);
        rest = after;
    }
    (answers, prose.trim().to_owned())
}
