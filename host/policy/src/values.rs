//! Reads the kinds of value that a hook's keys take, and reports the bad ones.

use std::sync::Arc;

use hookhost_base::text;
use hookhost_event::{Event, Kind, Matcher};

use crate::grants::Pattern;
use crate::guest::Guest;
use crate::hook::{Condition, Script};
use crate::programs::CommandPattern;
use crate::reader::{Item, Reader};

pub const ON_ERROR_CHOICES: [&str; 4] = ["ignore", "ask", "deny", "replace"];
pub const SCOPE_CHOICES: [&str; 2] = ["prompt", "session"];
pub const CONDITION_KEYS: [&str; 3] = ["skill", "agent", "scope"];

pub struct ValueReader<'a> {
    pub reader: &'a mut Reader,
    /// The guests that a value can name.
    pub guests: &'a [Arc<Guest>],
}

impl ValueReader<'_> {
    pub fn names(&mut self, item: Option<&Item>) -> Vec<String> {
        self.reader.strings(item).into_iter().map(|(name, _)| name.into()).collect()
    }

    pub fn guest(&mut self, item: &Item) -> Option<Arc<Guest>> {
        let name = self.reader.string(item)?;
        let guest = self.guests.iter().find(|guest| guest.name == name).cloned();
        if guest.is_none() {
            let known = self.guests.iter().map(|guest| guest.name.as_str());
            let fix = match text::closest(name, known) {
                Some(closest) => format!("did you mean `{closest}`?"),
                None => format!("declare it: `[guest.{name}]` with `source = \"FILE.wasm\"`"),
            };
            self.reader.error("unknown-guest", item.span(), format!("unknown guest `{name}`"), fix);
        }
        guest
    }

    pub fn events(&mut self, item: &Item) -> Vec<String> {
        if item.get_ref().as_array().is_some_and(|events| events.is_empty()) {
            self.reader.error("missing-key", item.span(), "no event is named".into(), "name one");
        }
        let events = self.reader.strings(Some(item));
        for (name, span) in events.iter().filter(|(name, _)| Event::known(name).is_none()) {
            let message = format!("unknown event `{name}`");
            // Only a likely typo is an error, so that the client's new events are accepted.
            match text::closest(name, Event::names()) {
                Some(event) => {
                    let fix = format!("did you mean `{event}`?");
                    self.reader.error("misspelt-event", span.clone(), message, fix);
                }
                None => {
                    let fix = "if your client sends it, the hook will get it; else check the name";
                    self.reader.warn("unknown-event", span.clone(), message, fix);
                }
            }
        }
        events.into_iter().map(|(name, _)| name.into()).collect()
    }

    pub fn matcher(&mut self, item: &Item) -> Option<Matcher> {
        let parsed = Matcher::parse(self.reader.string(item)?);
        let fix = "write names (`Write|Edit`), or a regex (`mcp__notes__.*`)";
        parsed
            .map_err(|e| {
                self.reader.error("bad-matcher", item.span(), format!("bad matcher: {e}"), fix)
            })
            .ok()
    }

    pub fn condition(&mut self, item: &Item) -> Option<Condition> {
        let table = self.reader.table(item)?;
        self.reader.only_keys(table, CONDITION_KEYS);
        let skills = self.names(table.get("skill"));
        let agents = self.names(table.get("agent"));
        if skills.is_empty() && agents.is_empty() {
            let message = "`when` names no skill and no agent".into();
            self.reader.error("missing-key", item.span(), message, "add `skill` or `agent`");
        }
        let scope =
            (table.get("scope")).and_then(|item| self.reader.choice(item, "scope", &SCOPE_CHOICES));
        Some(Condition { skills, agents, whole_session: scope == Some("session") })
    }

    pub fn effects(&mut self, item: &Item) -> Vec<Kind> {
        let names = Kind::ALL.map(Kind::name);
        let mut effects: Vec<Kind> = (self.reader.strings(Some(item)).into_iter())
            .filter_map(|(name, span)| {
                Kind::named(self.reader.one_of(name, span, "effect", &names)?)
            })
            .collect();
        effects.sort();
        effects.dedup();
        effects
    }

    /// `ignore` is no effect, and so gives `None`.
    pub fn on_error(&mut self, item: &Item) -> Option<Kind> {
        Kind::named(self.reader.choice(item, "`on_error`", &ON_ERROR_CHOICES)?)
    }

    pub fn patterns(&mut self, item: &Item) -> Vec<Pattern> {
        let mut patterns = Vec::new();
        for (text, span) in self.reader.strings(Some(item)) {
            match Pattern::parse(text) {
                Ok(pattern) => patterns.push(pattern),
                Err((message, fix)) => self.reader.error("bad-pattern", span, message, fix),
            }
        }
        patterns
    }

    /// A list of commands, each a list of words. One command can stand alone.
    pub fn commands(&mut self, item: &Item) -> Vec<CommandPattern> {
        let listed = item.get_ref().as_array();
        let nested =
            listed.filter(|list| list.is_empty() || list.iter().any(|it| it.get_ref().is_array()));
        let mut commands = Vec::new();
        for item in nested.map_or(std::slice::from_ref(item), |list| list) {
            match CommandPattern::parse(self.names(Some(item))) {
                Ok(command) => commands.push(command),
                Err((message, fix)) => {
                    self.reader.error("bad-command", item.span(), message.into(), fix)
                }
            }
        }
        commands
    }

    /// A string is a line for the shell, and a list is a program with its arguments.
    pub fn script(&mut self, item: &Item) -> Option<Script> {
        let words = self.names(Some(item));
        let Some(first) = words.first().filter(|first| !first.trim().is_empty()) else {
            let fix = "name a program: `command = [\"node\", \"{policy}/hook.js\"]`";
            self.reader.error("missing-key", item.span(), "the command is empty".into(), fix);
            return None;
        };
        let is_line = item.get_ref().is_str();
        Some(if is_line { Script::Shell(first.clone()) } else { Script::Exec(words) })
    }
}
