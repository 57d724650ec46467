//! The entries under a file's `hooks`, and what is wrong with their shape.

use std::sync::Arc;
use std::time::Duration;

use hookhost_base::{Consequence, Diagnostic, Span, text};
use hookhost_clients::claude::settings;
use hookhost_event::Event;
use hookhost_event::catalog::{
    GATES, PERMISSION_REQUEST, SESSION_END, STOP, SUBAGENT_STOP, USER_PROMPT_SUBMIT,
};
use hookhost_policy::Script;
use hookhost_repo::Places;
use serde_json::Value;

use super::command_line::CommandLine;
use super::discover::{HookFile, Origin};
use super::fields::{self, TYPES};
use super::tree::{Field, Node};

/// Where an entry is under `hooks`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Position {
    pub event: String,
    pub group: usize,
    /// None for a flat entry: a handler written in place of a group.
    pub handler: Option<usize>,
}

pub struct Entry {
    pub file: Arc<HookFile>,
    pub position: Position,
    pub group: Node,
    pub handler: Node,
    /// None unless the entry runs a command.
    pub line: Option<CommandLine>,
}

impl Entry {
    /// The event on which the entry is meant to run.
    pub fn event(&self) -> &str {
        match (&self.file.origin, self.position.event.as_str()) {
            (Origin::Agent(_), STOP) => SUBAGENT_STOP,
            (_, event) => event,
        }
    }

    /// The intended matcher, even if misplaced. Empty if the event takes no matcher.
    pub fn matcher(&self) -> &str {
        let is_tested = Event::named(&self.position.event).subject.is_some();
        let matcher = self.group.get("matcher").or(self.handler.get("matcher"));
        matcher.and_then(Node::text).filter(|_| is_tested).unwrap_or_default()
    }

    pub fn value(&self, key: &str) -> Value {
        self.handler.get(key).map(Node::to_json).unwrap_or_default()
    }

    /// The span of a key in the handler or its group, or else of the handler's first key.
    pub fn span(&self, key: &str) -> Span {
        let field = self.handler.field(key).or(self.group.field(key));
        field.map_or_else(|| first_key(&self.handler), |field| field.key_span.clone())
    }

    /// Points `problem` at the [`span`](Self::span) of `key`.
    pub(super) fn locate(&self, key: &str, problem: Diagnostic) -> Diagnostic {
        problem.at(&self.file.source, self.span(key))
    }

    /// The entry's command, unless it runs hookhost itself.
    pub(super) fn line_to_check(&self) -> Option<&CommandLine> {
        self.line.as_ref().filter(|_| !self.runs_hookhost())
    }

    /// `script`, under the shell that this entry asks for.
    pub fn under_its_shell(&self, script: &Script) -> Script {
        match script {
            Script::Shell(line) if self.value("shell") == "bash" => {
                Script::Exec(vec!["bash".into(), "-c".into(), line.clone()])
            }
            other => other.clone(),
        }
    }

    pub fn runs_hookhost(&self) -> bool {
        let entry = self.handler.to_json();
        // Catch unknown wrappers too, or an imported entry would make hookhost run itself.
        let may_run_it =
            entry["command"].as_str().is_some_and(|line| line.contains("hookhost run"));
        may_run_it || settings::runs_hookhost(&entry) || settings::is_ours(&entry)
    }

    /// The number in `timeout`, if it looks like milliseconds. Most multiples of 600 do not.
    pub fn timeout_in_milliseconds(&self) -> Option<f64> {
        self.timeout_number().filter(|n| *n >= 1000.0 && (n % 600.0 != 0.0 || n % 500.0 == 0.0))
    }

    fn timeout_number(&self) -> Option<f64> {
        let value = self.handler.get("timeout").or(self.group.get("timeout"))?.to_json();
        value.as_f64().or_else(|| value.as_str()?.parse().ok()).filter(|number| *number > 0.0)
    }

    /// The timeout that the entry's author intended.
    pub fn timeout(&self) -> Duration {
        let usual = match self.event() {
            USER_PROMPT_SUBMIT => 30.0,
            SESSION_END => 1.5,
            _ => 600.0,
        };
        let seconds =
            self.timeout_in_milliseconds().map(|ms| ms / 1000.0).or(self.timeout_number());
        let longest = hookhost_base::limits::LONGEST_TIMEOUT.as_secs_f64();
        Duration::from_millis((seconds.unwrap_or(usual).min(longest) * 1000.0).ceil() as u64)
    }
}

fn first_key(node: &Node) -> Span {
    let first = node.fields().and_then(<[Field]>::first);
    first.map_or(node.span.clone(), |field| field.key_span.clone())
}

struct Walk<'a> {
    file: &'a Arc<HookFile>,
    places: &'a Places,
    entries: Vec<Entry>,
    problems: Vec<Diagnostic>,
}

pub fn entries_of(file: &Arc<HookFile>, places: &Places) -> (Vec<Entry>, Vec<Diagnostic>) {
    let mut walk = Walk { file, places, entries: Vec::new(), problems: Vec::new() };
    let stray =
        file.root.fields().into_iter().flatten().filter(|field| Event::known(&field.key).is_some());
    for field in stray {
        let message = format!("`{}` stands outside `hooks`", field.key);
        walk.malformed(&field.key, field.key_span.clone(), &message, "move it into `hooks`");
    }
    if file.origin == Origin::Settings {
        walk.other_settings();
    }
    if let Some(hooks) = file.root.field("hooks") {
        // A plugin's manifest can name its hook files instead.
        let names_files = file.path.ends_with("plugin.json") || hooks.value.to_json().is_null();
        match hooks.value.fields() {
            Some(events) => events.iter().for_each(|event| walk.event(event, events)),
            None if names_files => walk.named_files(&hooks.value),
            None => {
                let fix = "write `hooks: {\"Stop\": [...]}`";
                walk.malformed("", hooks.key_span.clone(), "`hooks` is not a map of events", fix);
            }
        }
        if matches!(file.origin, Origin::Agent(_))
            && file.plugin.is_some()
            && !walk.entries.is_empty()
        {
            let problem = Diagnostic::error("plugin-agent-hooks", "a plugin's agent has hooks")
                .consequence("the client never runs them")
                .fix("run `hookhost import`, which ties them to the agent with `when`");
            walk.problems.push(problem.at(&file.source, hooks.key_span.clone()));
        }
    }
    (walk.entries, walk.problems)
}

impl Walk<'_> {
    fn other_settings(&mut self) {
        for (steps, expected) in fields::SETTINGS {
            let Some((key, parents)) = steps.split_last() else { continue };
            let parent = parents.iter().try_fold(&self.file.root, |node, step| node.get(step));
            let field = parent.and_then(|parent| parent.field(key));
            if let Some(field) = field.filter(|field| !expected.is_met_by(&field.value.to_json())) {
                let message = format!("`{}` has a wrong value", steps.join("."));
                let problem =
                    self.file.source.error("malformed-setting", field.key_span.clone(), message);
                let fix = format!("make it {}", expected.in_words());
                self.problems.push(problem.consequence(Consequence::FileIgnored).fix(fix));
            }
        }
    }

    fn named_files(&mut self, names: &Node) {
        let is_the_usual = |name: &&Node| {
            name.text().is_some_and(|name| name.trim_start_matches("./") == "hooks/hooks.json")
        };
        for name in names.one_or_many().iter().filter(is_the_usual) {
            let message = "`hooks/hooks.json` is loaded anyway, and is named here again".into();
            let problem =
                self.file.source.warning("duplicate-hook-file", name.span.clone(), message);
            let consequence = "older clients report the duplicate as an error in the plugin";
            self.problems
                .push(problem.consequence(consequence).fix("name only further files here"));
        }
    }

    fn event(&mut self, event: &Field, all: &[Field]) {
        let (name, span, source) = (&event.key, event.key_span.clone(), &self.file.source);
        if all.iter().any(|later| later.key == *name && later.key_span.start > span.start) {
            let problem =
                source.error("repeated-event", span, format!("`{name}` comes again further down"));
            let consequence = "only the last one counts, so these hooks never run";
            return self.problems.push(problem.consequence(consequence).fix("merge the two lists"));
        }
        if Event::known(name).is_none() {
            let message = format!("unknown event `{name}`");
            self.problems.push(match text::closest(name, Event::names()) {
                Some(known) => source
                    .error("unknown-event", span.clone(), message)
                    .consequence("its hooks never run")
                    .fix(format!("did you mean `{known}`?")),
                None => source
                    .warning("unknown-event", span.clone(), message)
                    .consequence("its hooks never run, unless a newer client has this event")
                    .fix("check the name"),
            });
        }
        if event.value.to_json().is_null() {
            return;
        }
        let Some(groups) = event.value.items() else {
            let fix = "write `[{\"hooks\": [{\"type\": \"command\", \"command\": ...}]}]`";
            return self.malformed(name, span, &format!("`{name}` is not a list"), fix);
        };
        for (index, group) in groups.iter().enumerate() {
            self.group(&Position { event: name.clone(), group: index, handler: None }, group);
        }
    }

    fn group(&mut self, position: &Position, group: &Node) {
        let event = &position.event;
        if let Some(matcher) =
            group.field("matcher").filter(|matcher| matcher.value.text().is_none())
        {
            let fix = "write it as in \"Write|Edit\"";
            let span = matcher.key_span.clone();
            return self.malformed(event, span, "`matcher` is not a string", fix);
        }
        let fix = "wrap it: `{\"hooks\": [{\"type\": \"command\", \"command\": ...}]}`";
        let Some(handlers) = group.get("hooks").and_then(Node::items) else {
            let span = first_key(group);
            if group.get("command").is_none() && group.get("type").is_none() {
                return self.malformed(event, span, "this entry has no `hooks` list", fix);
            }
            self.malformed(event, span, "this entry is flat, with no `hooks` list around it", fix);
            self.problems.last_mut().into_iter().for_each(|problem| problem.id = "flat-entry");
            return self.add(position.clone(), group, group);
        };
        for (index, handler) in handlers.iter().enumerate() {
            self.check_handler(event, handler);
            self.add(Position { handler: Some(index), ..position.clone() }, group, handler);
        }
    }

    fn check_handler(&mut self, event: &str, handler: &Node) {
        let kind = handler.get("type").and_then(Node::text);
        let span = handler
            .field("type")
            .map_or_else(|| first_key(handler), |field| field.key_span.clone());
        let Some(hook_type) = TYPES.iter().find(|known| kind == Some(known.name)) else {
            let (message, fix) = match kind {
                Some(kind) => (
                    format!("unknown hook type `{kind}`"),
                    text::suggest(kind, TYPES.iter().map(|known| known.name)),
                ),
                None => (
                    "this hook has no `type`".into(),
                    "write `{\"type\": \"command\", \"command\": ...}`".into(),
                ),
            };
            return self.malformed(event, span, &message, &fix);
        };
        for (key, _) in hook_type.required {
            let message = format!("this hook has no `{key}`");
            match handler.get(key).map(Node::text) {
                None => self.malformed(event, span.clone(), &message, "add it, as a string"),
                // The client keeps the file, and has nothing to run.
                Some(Some("")) if *key != "url" => {
                    self.malformed("", span.clone(), &message, "fill it in")
                }
                Some(_) => {}
            }
        }
        for (key, expected) in
            hook_type.required.iter().chain(hook_type.optional).chain(fields::COMMON)
        {
            if let Some(field) =
                handler.field(key).filter(|f| !expected.is_met_by(&f.value.to_json()))
            {
                let message = match expected {
                    fields::Expected::OneOf(_) | fields::Expected::Url => {
                        format!("`{key}` has a wrong value")
                    }
                    _ => format!("`{key}` has the wrong type"),
                };
                let fix = format!("make it {}", expected.in_words());
                self.malformed(event, field.key_span.clone(), &message, &fix);
            }
        }
    }

    fn add(&mut self, position: Position, group: &Node, handler: &Node) {
        let line = CommandLine::of(handler, self.file, self.places);
        self.entries.push(Entry {
            file: Arc::clone(self.file),
            position,
            group: group.clone(),
            handler: handler.clone(),
            line,
        });
    }

    fn malformed(&mut self, event: &str, span: Span, message: &str, fix: &str) {
        let is_fatal = (GATES.contains(&event) || event == PERMISSION_REQUEST)
            && self.file.origin == Origin::Settings;
        let consequence = if is_fatal {
            Consequence::FileIgnored
        } else {
            "the hook never runs, and the client says nothing".into()
        };
        let problem = self.file.source.error("malformed-entry", span, message.into());
        self.problems.push(problem.consequence(consequence).fix(fix));
    }
}
