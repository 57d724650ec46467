//! A JSON settings file with hooks in it. Edits go through a concrete syntax tree, so that the rest
//! of the file stays byte for byte.

use std::path::Path;
use std::sync::Arc;

use hookhost_base::text::without_lone_surrogates;
use hookhost_base::{Diagnostic, Source};
use hookhost_event::Matcher;
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::Value;

pub struct Settings {
    pub source: Arc<Source>,
    pub(super) root: CstRootNode,
}

impl Settings {
    /// A missing or empty file counts as `{}`.
    pub fn open(path: &Path) -> Result<Self, Diagnostic> {
        Self::parse(Source::read_or(path, "")?)
    }

    /// One top-level setting of a file. Null if it is not there, or the file is broken.
    pub fn value_in(path: &Path, key: &str) -> Value {
        let settings = Source::read(path).ok().and_then(|source| strict_json(&source).ok());
        settings.unwrap_or_default()[key].take()
    }

    pub fn parse(source: Arc<Source>) -> Result<Self, Diagnostic> {
        // The client accepts only strict JSON, so check for that before editing the file.
        strict_json(&source)?;
        let text = hide_lone_surrogates(text_of(&source));
        let root = CstRootNode::parse(&text, &ParseOptions::default())
            .map_err(|error| broken(&source, error.range().start, error.kind().to_string()))?;
        Ok(Self { source, root })
    }

    /// As [`Self::parse`], for a client that also takes comments.
    pub fn parse_with_comments(source: Arc<Source>) -> Result<Self, Diagnostic> {
        Self::parse(Arc::clone(&source)).or_else(|problem| {
            let only_comments = ParseOptions {
                allow_loose_object_property_names: false,
                allow_trailing_commas: false,
                allow_missing_commas: false,
                allow_single_quoted_strings: false,
                ..ParseOptions::default()
            };
            let root = CstRootNode::parse(&source.text, &only_comments).ok();
            root.filter(|root| root.object_value().is_some())
                .map(|root| Self { source, root })
                .ok_or(problem)
        })
    }

    pub fn text(&self) -> String {
        self.root.to_string().replace(SURROGATE_MARK, "\\u")
    }

    /// A top-level setting. Null if it is not there.
    pub fn value(&self, key: &str) -> Value {
        self.all()[key].take()
    }

    pub(super) fn all(&self) -> Value {
        self.root.to_serde_value().unwrap_or_default()
    }

    /// Every well-formed hook entry with its event, in file order.
    pub(super) fn entries(&self) -> impl Iterator<Item = (String, CstObject)> {
        self.flat_entries().flat_map(|(event, group)| {
            let entries = group.array_value("hooks").into_iter().flat_map(|list| objects(&list));
            entries.map(move |entry| (event.clone(), entry))
        })
    }

    /// As [`Self::entries`], for a file whose entries are directly in each event's list.
    pub(super) fn flat_entries(&self) -> impl Iterator<Item = (String, CstObject)> {
        let events = self.root.object_value().and_then(|root| root.object_value("hooks"));
        events.into_iter().flat_map(|events| events.properties()).flat_map(|event| {
            let name = event.decoded_name().unwrap_or_default();
            event
                .array_value()
                .into_iter()
                .flat_map(|list| objects(&list))
                .map(move |entry| (name.clone(), entry))
        })
    }

    pub(super) fn groups_of(&self, event: &str) -> Result<CstArray, Diagnostic> {
        let root = self.root.object_value_or_set();
        let events = root.object_value_or_create("hooks");
        events.and_then(|events| events.array_value_or_create(event)).ok_or_else(|| {
            let at = self.source.text.find("\"hooks\"").unwrap_or_default();
            let message = format!("`hooks` is not an object that holds a list for {event}");
            self.source
                .error("malformed-entry", at..at + 7, message)
                .fix("run `hookhost lint` on it")
        })
    }

    /// Removes the entries chosen by their event and their content. Returns the number removed.
    pub fn remove(&self, chosen: impl Fn(&str, &Value) -> bool) -> usize {
        let doomed: Vec<_> =
            self.entries().filter(|(event, entry)| chosen(event, &plain(entry))).collect();
        doomed.iter().for_each(|(_, entry)| remove_with_empty_parents(entry));
        doomed.len()
    }

    /// Removes entries by event, group index and, unless the file is flat, index within the group.
    pub fn remove_at<'a>(&self, positions: impl Iterator<Item = (&'a str, usize, Option<usize>)>) {
        let entry = |(event, group, handler): (&str, usize, Option<usize>)| {
            let events = self.root.object_value()?.object_value("hooks")?.properties();
            let event =
                events.into_iter().rfind(|found| found.decoded_name().as_deref() == Some(event))?;
            let group = event.array_value()?.elements().get(group)?.as_object()?;
            handler.map_or(Some(group.clone()), |at| {
                group.array_value("hooks")?.elements().get(at)?.as_object()
            })
        };
        positions.filter_map(entry).collect::<Vec<_>>().iter().for_each(remove_with_empty_parents);
    }
}

fn text_of(source: &Source) -> &str {
    if source.text.trim().is_empty() { "{\n}\n" } else { &source.text }
}

/// A file's settings, for reading alone. A syntax tree takes several times as long to build.
pub(super) fn strict_json(source: &Arc<Source>) -> Result<Value, Diagnostic> {
    let text = text_of(source);
    let value: Value = serde_json::from_str(&without_lone_surrogates(text)).map_err(|error| {
        let lines = text.split_inclusive('\n').take(error.line().saturating_sub(1));
        let offset = lines.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
        broken(source, offset, format!("this is not valid JSON: {error}"))
    })?;
    match value.is_object() {
        true => Ok(value),
        false => Err(broken(source, 0, "this is not a JSON object".into())),
    }
}

fn broken(source: &Arc<Source>, offset: usize, cause: String) -> Diagnostic {
    let fix = match text_of(source).get(offset..) {
        _ if cause.contains("trailing comma") => "remove the comma",
        Some(rest) if rest.starts_with('/') => "remove the comment",
        _ => "make it one JSON object, with straight double quotes",
    };
    let problem = source.error("invalid-json", offset..offset + 1, cause);
    problem.consequence("the client ignores the whole file").fix(fix)
}

/// Each hook entry of [`strict_json`] with its event. Entries may be nested in groups.
pub(super) fn entries_of(settings: &Value, has_groups: bool) -> Vec<(&String, &Value)> {
    let mut entries = Vec::new();
    for (event, list) in settings["hooks"].as_object().into_iter().flatten() {
        for item in list.as_array().into_iter().flatten() {
            match has_groups {
                true => entries.extend(
                    item["hooks"].as_array().into_iter().flatten().map(|entry| (event, entry)),
                ),
                false => entries.push((event, item)),
            }
        }
    }
    entries
}

/// Replaces the `\u` of a lone surrogate during an edit, so that the escape is saved unchanged.
const SURROGATE_MARK: char = '\u{fdd0}';

fn hide_lone_surrogates(json: &str) -> String {
    let (replaced, mut hidden, mut copied) = (without_lone_surrogates(json), String::new(), 0);
    for (at, escape) in replaced.match_indices("\\ufffd") {
        if !json[at..].starts_with(escape) {
            hidden.push_str(&json[copied..at]);
            hidden.push(SURROGATE_MARK);
            copied = at + "\\u".len();
        }
    }
    hidden + &json[copied..]
}

pub(super) fn remove_with_empty_parents(entry: &CstObject) {
    // From the inside out: its list, the group's `hooks` and the group, unless it is flat; then
    // the event's list, the event, the object of events, and the top-level `hooks`.
    let around: Vec<CstNode> = entry.ancestors().map(CstNode::from).collect();
    const ANCESTORS_IN_A_GROUP: usize = 9;
    let is_flat = around.len() < ANCESTORS_IN_A_GROUP;
    let layers: &[(usize, usize)] =
        if is_flat { &[(0, 1), (2, 3)] } else { &[(0, 2), (3, 4), (5, 6)] };
    entry.clone().remove();
    for &(container, owner) in layers {
        let is_empty = around[container].children_exclude_trivia_and_tokens().is_empty();
        if !is_empty || holds_a_comment(&around[owner]) {
            break;
        }
        around[owner].clone().remove();
    }
}

fn holds_a_comment(node: &CstNode) -> bool {
    node.is_comment() || node.children().iter().any(holds_a_comment)
}

/// The events whose entries all satisfy `is_chosen`, in file order.
pub(super) fn events_served_only_by(
    entries: impl Iterator<Item = (String, CstObject)>,
    is_chosen: impl Fn(&str, &CstObject) -> bool,
) -> Vec<String> {
    let (chosen, others): (Vec<_>, Vec<_>) =
        entries.partition(|(event, entry)| is_chosen(event, entry));
    let events = chosen.into_iter().map(|(event, _)| event);
    events.filter(|event| others.iter().all(|(other, _)| other != event)).collect()
}

/// The matcher of an entry or of its group, unless it lets everything through.
pub(super) fn narrowing_matcher(entry: &CstObject) -> Option<String> {
    let group = entry.ancestors().nth(2).and_then(|group| group.as_object());
    let matcher_of = |owner: &CstObject| Some(plain(owner)["matcher"].as_str()?.to_owned());
    let matcher = group.as_ref().and_then(matcher_of).or_else(|| matcher_of(entry))?;
    (!Matcher::parse(&matcher).is_ok_and(|parsed| parsed.matches_everything())).then_some(matcher)
}

/// `timeout` is the key under which this client has an entry's timeout.
pub(super) fn update(entry: &CstObject, mut wanted: Value, timeout: &str, watched: Option<String>) {
    let set = |object: &CstObject, key: &str, value: Value| match object.get(key) {
        Some(_) if plain(object)[key] == value => {}
        Some(property) => property.set_value(input(value)),
        None => drop(object.append(key, input(value))),
    };
    // Keep a longer timeout that the user has set.
    if plain(entry)[timeout].as_f64() > wanted[timeout].as_f64() {
        wanted[timeout] = plain(entry)[timeout].take();
    }
    for (key, value) in wanted.as_object().into_iter().flatten() {
        set(entry, key, value.clone());
    }
    let group = entry.ancestors().nth(2).and_then(|group| group.as_object());
    if let Some((group, watched)) = group.zip(watched) {
        set(&group, "matcher", watched.into());
    }
}

pub(super) fn objects(list: &CstArray) -> impl Iterator<Item = CstObject> + use<> {
    list.elements().into_iter().filter_map(|element| element.as_object())
}

pub(super) fn plain(object: &CstObject) -> Value {
    object.to_serde_value().unwrap_or_default()
}

pub(super) fn input(value: Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text),
        Value::Array(items) => CstInputValue::Array(items.into_iter().map(input).collect()),
        Value::Object(fields) => CstInputValue::Object(
            fields.into_iter().map(|(key, value)| (key, input(value))).collect(),
        ),
    }
}

/// The value in a JSON file, which may have comments. Null if the file is missing or invalid.
pub(super) fn json_in(file: &Path) -> Value {
    let settings =
        Source::read(file).ok().and_then(|source| Settings::parse_with_comments(source).ok());
    settings.and_then(|settings| settings.root.to_serde_value()).unwrap_or_default()
}
