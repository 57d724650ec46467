//! Answers that are written out in a script's text, read as the client would read them.
//!
//! Shell, JavaScript, Python and jq all write an object in nearly the same way, so one tolerant
//! reader serves for all. A value that is computed is taken to be right.

use std::collections::BTreeMap;
use std::sync::Arc;

use hookhost_base::{Diagnostic, Source, Span};
use hookhost_event::{Event, Kind};
use hookhost_sandbox::script_output;
use serde_json::{Map, Value};

use super::answers::{self, printed, says};
use super::discover::Origin;
use super::entries::Entry;

#[rustfmt::skip]
const ANSWER_KEYS: [&str; 11] = [
    "hookSpecificOutput", "decision", "continue", "systemMessage", "permissionDecision",
    "additionalContext", "reason", "stopReason", "suppressOutput", "permissionDecisionReason", "message",
];
/// How many of the first [`ANSWER_KEYS`] mark an answer, since other objects seldom have them.
const MARKER_KEYS: usize = 6;
const PRINTERS: [&str; 7] = ["echo", "print", "console.log", "stdout", "cat <<", "jq ", "puts"];
const DEEPEST: usize = 8;
/// Answers are short, and this limit keeps a search through a bundled script linear.
const LONGEST_BYTES: usize = 4_000;

struct Literal {
    span: Span,
    answer: Map<String, Value>,
}

pub fn check(entries: &[Entry]) -> Vec<Diagnostic> {
    let (mut problems, mut entries_by_script) = (Vec::new(), BTreeMap::<_, Vec<&Entry>>::new());
    for entry in entries {
        let Some(line) = entry.line_to_check() else { continue };
        let inline = check_text(&Source::new("", &line.text()), &[entry.event()]);
        let place = |found: Diagnostic| entry.locate("command", found);
        problems.extend(inline.into_iter().filter(|found| matters(found, [entry])).map(place));
        if line.only_echoes_text() {
            let dropped = answers::dropped_text(entry.event());
            problems.extend(dropped.map(place));
        }
        if line.only_echoes_empty_object() && entry.file.origin != Origin::Policy {
            let reading = script_output::read(entry.event(), &printed("{}"));
            problems.extend(answers::of_repairs(&reading).into_iter().map(place));
        }
        if let Some(path) = line.answering_path() {
            entries_by_script.entry(path).or_default().push(entry);
        }
    }
    for (path, entries) in entries_by_script {
        let events: Vec<&str> = entries.iter().map(|entry| entry.event()).collect();
        let found = Source::read(path).into_iter().flat_map(|source| check_text(&source, &events));
        problems.extend(found.filter(|found| matters(found, entries.iter().copied())));
    }
    problems
}

/// False for an error in a script that only policies run, since hookhost repairs those answers.
fn matters<'a>(problem: &Diagnostic, entries: impl IntoIterator<Item = &'a Entry>) -> bool {
    !problem.is_error() || entries.into_iter().any(|entry| entry.file.origin != Origin::Policy)
}

fn check_text(source: &Arc<Source>, events: &[&str]) -> Vec<Diagnostic> {
    let (text, mut problems) = (&source.text, Vec::new());
    let literals = literals_in(text);
    for (index, literal) in literals.iter().enumerate() {
        let named = literal
            .answer
            .get("hookSpecificOutput")
            .and_then(|specific| specific["hookEventName"].as_str());
        // A script that serves several events has answers for each.
        let serves = |event: &&str| {
            events.contains(event)
                || (Event::known(event).is_some() && text.contains("hook_event_name"))
        };
        let events = named.filter(serves).map_or(events.to_vec(), |event| vec![event]);
        let is_fallback = index > 0 && index + 1 == literals.len();
        let mut diagnostics = events.iter().map(|event| judge(literal, event, text, is_fallback));
        let first = diagnostics.next().unwrap_or_default();
        let others: Vec<_> = diagnostics.collect();
        let certain = first
            .into_iter()
            .filter(|found| others.iter().all(|other| other.iter().any(|o| o.id == found.id)));
        problems.extend(certain.map(|diagnostic| diagnostic.at(source, literal.span.clone())));
    }
    problems
}

fn judge(literal: &Literal, event: &str, script: &str, is_fallback: bool) -> Vec<Diagnostic> {
    let mut answer = Value::from(literal.answer.clone());
    if let Some(name) =
        answer.pointer_mut("/hookSpecificOutput/hookEventName").filter(|name| *name == "")
    {
        *name = event.into();
    }
    let reading = script_output::read(event, &printed(&answer.to_string()));
    let mut diagnostics = answers::of_repairs(&reading);

    let before = line_before(script, literal.span.start);
    let is_conditional = before.starts_with([' ', '\t'])
        || ["&&", "||", "if ", "then", "?", ") "].iter().any(|word| before.contains(word))
        || script[..literal.span.start].contains("|| exit 0");
    let only_allows = says(&reading, Kind::Allow) && !says(&reading, Kind::Rewrite);
    if only_allows && (!is_conditional || is_fallback) {
        diagnostics.push(answers::blanket_allow());
    }
    diagnostics.extend(answers::halt_for_refusal(event, &reading));
    let only_tells_the_user = says(&reading, Kind::Message)
        && reading.effects.iter().all(|e| matches!(e.kind, Kind::Message | Kind::Extra));
    if only_tells_the_user && !script.contains("additionalContext") {
        diagnostics.extend(answers::message_for_context(event));
    }
    diagnostics
}

fn line_before(text: &str, offset: usize) -> &str {
    let start = text.floor_char_boundary(offset.saturating_sub(200));
    text[start..offset].rsplit('\n').next().unwrap_or_default()
}

fn literals_in(text: &str) -> Vec<Literal> {
    let (mut literals, mut next) = (Vec::new(), 0);
    for (start, _) in text.match_indices('{') {
        let before = line_before(text, start);
        let is_comment =
            ["#", "//", "*", "/*"].iter().any(|mark| before.trim_start().starts_with(mark));
        if start < next || is_comment {
            continue;
        }
        let mut reader =
            Reader { rest: &text[start..text.floor_char_boundary(start + LONGEST_BYTES)] };
        let length = reader.rest.len();
        let Some(answer) = reader.object(0) else { continue };
        next = start + length - reader.rest.len();

        let has = |keys: &[&str]| keys.iter().any(|key| answer.contains_key(*key));
        let previous_line = line_before(text, (start - before.len()).saturating_sub(1));
        let rest_of_line = text[next..].lines().next().unwrap_or_default();
        let goes_elsewhere = [">>", ">&2", "stderr", "> /", "> \"", "> $", ">/", ">\""]
            .iter()
            .any(|mark| before.contains(mark) || rest_of_line.contains(mark));
        let lead_in = if before.trim().is_empty() { previous_line } else { before };
        let is_printed = PRINTERS.iter().any(|printer| lead_in.contains(printer));
        // An object that is not printed may be a fragment, so it counts only as a whole answer.
        let is_whole =
            has(&ANSWER_KEYS[..4]) && answer.keys().all(|key| ANSWER_KEYS.contains(&key.as_str()));
        let is_finished_later = !is_printed
            && text.contains("hookEventName")
            && has(&ANSWER_KEYS[..1])
            && !text[start..next].contains("hookEventName");
        if has(&ANSWER_KEYS[..MARKER_KEYS])
            && (is_printed || is_whole)
            && !goes_elsewhere
            && !is_finished_later
        {
            literals.push(Literal { span: start..next, answer });
        }
    }
    literals
}

struct Reader<'a> {
    rest: &'a str,
}

impl<'a> Reader<'a> {
    fn eat(&mut self, token: &str) -> bool {
        self.rest = self.rest.trim_start();
        while let Some(comment) = self.rest.strip_prefix("//").or(self.rest.strip_prefix('#')) {
            self.rest = comment.split_once('\n').unwrap_or_default().1.trim_start();
        }
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn object(&mut self, depth: usize) -> Option<Map<String, Value>> {
        let mut fields = Map::new();
        (depth < DEEPEST && self.eat("{")).then_some(())?;
        while !self.eat("}") {
            let key = self.string().or_else(|| self.word())?;
            let has_value = self.eat(":") || self.eat("=>");
            let value = if has_value { self.value(depth) } else { None };
            let is_literal = value.is_some() && self.at_end_of_value();
            self.skip_expression()?;
            let value = value.filter(|_| is_literal).or_else(|| stand_in(key));
            fields.extend(value.map(|value| (key.to_owned(), value)));
            self.eat(",");
        }
        Some(fields)
    }

    fn at_end_of_value(&mut self) -> bool {
        self.eat("");
        self.rest.starts_with([',', '}'])
    }

    fn value(&mut self, depth: usize) -> Option<Value> {
        self.eat("");
        if self.rest.starts_with('{') {
            let mut inner = Self { rest: self.rest };
            return inner.object(depth + 1).inspect(|_| self.rest = inner.rest).map(Value::from);
        }
        if let Some(text) = self.string() {
            return (!text.contains(['$', '%', '{'])).then(|| text.into());
        }
        match self.word()? {
            "true" | "True" => Some(true.into()),
            "false" | "False" => Some(false.into()),
            "null" | "None" | "nil" => Some(Value::Null),
            _ => None,
        }
    }

    fn string(&mut self) -> Option<&'a str> {
        let quote = ["\\\"", "\"", "'", "`"].into_iter().find(|quote| self.eat(quote))?;
        let is_unescaped = |(end, _): &(usize, &str)| !self.rest[..*end].ends_with('\\');
        let (end, _) = self.rest.match_indices(quote).find(is_unescaped)?;
        let text = &self.rest[..end];
        self.rest = &self.rest[end + quote.len()..];
        Some(text)
    }

    fn word(&mut self) -> Option<&'a str> {
        let end =
            self.rest.find(|c: char| !c.is_alphanumeric() && c != '_').filter(|end| *end > 0)?;
        let (word, rest) = self.rest.split_at(end);
        self.rest = rest;
        Some(word)
    }

    fn skip_expression(&mut self) -> Option<()> {
        let mut depth = 0_usize;
        while !(self.at_end_of_value() && depth == 0) {
            if self.string().is_none() {
                let next = self.rest.chars().next().filter(|c| *c != ';')?;
                match next {
                    '(' | '[' | '{' => depth += 1,
                    ')' | ']' | '}' => depth = depth.checked_sub(1)?,
                    _ => {}
                }
                self.rest = &self.rest[next.len_utf8()..];
            }
        }
        Some(())
    }
}

/// A valid placeholder for a key whose real value is computed.
fn stand_in(key: &str) -> Option<Value> {
    match key {
        "hookEventName" => Some("".into()),
        "permissionDecision" | "behavior" => Some("deny".into()),
        "additionalContext" | "systemMessage" => Some("…".into()),
        "updatedInput" => Some(Map::new().into()),
        _ => (!ANSWER_KEYS.contains(&key)).then(|| "".into()),
    }
}
