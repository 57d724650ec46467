//! Entries that the client accepts, and that do not do what their author meant.

mod command;
mod variables;

use hookhost_base::{Diagnostic, Severity};
use hookhost_event::catalog::{SESSION_END, TOOLS};
use hookhost_event::{Event, Matcher};

use super::discover::Origin;
use super::entries::Entry;

struct Checker<'a> {
    entry: &'a Entry,
    problems: Vec<Diagnostic>,
}

pub fn of_entry(entry: &Entry) -> Vec<Diagnostic> {
    let mut checker = Checker { entry, problems: Vec::new() };
    if entry.file.origin != Origin::Policy {
        checker.matcher();
        checker.timeout_unit();
        checker.ignored_once();
        checker.misplaced_matcher();
        checker.ignored_timeout();
        checker.ignored_if();
    }
    if let Some(line) = entry.line_to_check() {
        checker.command(line);
        checker.variables(line);
        line.files().for_each(|file| checker.script(file));
    }
    checker.problems
}

impl Checker<'_> {
    fn add(
        &mut self,
        severity: Severity,
        id: &'static str,
        key: &str,
        [message, consequence, fix]: [&str; 3],
    ) {
        let problem = Diagnostic::new(severity, id, message).consequence(consequence).fix(fix);
        self.problems.push(self.entry.locate(key, problem));
    }

    fn error(&mut self, id: &'static str, key: &str, words: [&str; 3]) {
        self.add(Severity::Error, id, key, words);
    }

    fn warn(&mut self, id: &'static str, key: &str, words: [&str; 3]) {
        self.add(Severity::Warning, id, key, words);
    }

    fn matcher(&mut self) {
        let text = self.entry.group.get("matcher").and_then(|matcher| matcher.text());
        let Some((text, event)) = text.zip(Event::known(&self.entry.position.event)) else {
            return;
        };
        let matcher = match Matcher::parse(text) {
            Ok(matcher) => matcher,
            Err(_) if event.subject.is_none() => return,
            Err(error) => {
                let words = [
                    &format!("the matcher is no valid regex: {error}"),
                    "it matches nothing, so its hooks never run",
                    "write names (`Write|Edit`), or a regex (`mcp__notes__.*`)",
                ];
                return self.error("dead-matcher", "matcher", words);
            }
        };
        let Some((message, fix)) = matcher.doubt(event) else { return };
        if event.subject.is_none() {
            let consequence = "the hook runs more often than it seems to";
            return self.warn("ignored-matcher", "matcher", [&message, consequence, &fix]);
        }
        // Any other unknown name may be a tool that is newer than this list.
        let is_miscased =
            |name: &str| TOOLS.iter().any(|tool| *tool != name && tool.eq_ignore_ascii_case(name));
        let is_permission_rule = TOOLS.iter().any(|tool| text.starts_with(&format!("{tool}(")));
        let is_certain =
            is_permission_rule || matcher.names().all(is_miscased) || text.contains("==");
        let severity = if is_certain { Severity::Error } else { Severity::Warning };
        let consequence = "its hooks never run for what it was meant to match";
        self.add(severity, "dead-matcher", "matcher", [&message, consequence, &fix]);
    }

    fn is_set_on_group(&self, key: &str) -> bool {
        self.entry.position.handler.is_some()
            && self.entry.group.get(key).is_some_and(|value| value.to_json() != false)
    }

    fn timeout_unit(&mut self) {
        let entry = self.entry;
        if let Some(number) = entry.timeout_in_milliseconds().filter(|_| !entry.runs_hookhost()) {
            let consequence = format!(
                "the client reads seconds, so a stuck hook holds the session for {:.0} minutes",
                number / 60.0
            );
            let message = format!("`timeout` is {number}, which looks like milliseconds");
            let fix = format!("write {}", number / 1000.0);
            self.warn("timeout-in-milliseconds", "timeout", [&message, &consequence, &fix]);
        }
    }

    fn ignored_once(&mut self) {
        let entry = self.entry;
        if self.is_set_on_group("once")
            || (entry.value("once") == true && !matches!(entry.file.origin, Origin::Skill(_)))
        {
            let words = [
                "`once` works only on a hook in a skill's front matter",
                "the hook runs every time",
                "run `hookhost import`: a policy's `once` works everywhere",
            ];
            self.warn("ignored-once", "once", words);
        }
    }

    fn misplaced_matcher(&mut self) {
        let entry = self.entry;
        if entry.position.handler.is_some() && entry.handler.get("matcher").is_some() {
            let words = [
                "`matcher` stands on the hook",
                "it is ignored there",
                "move it onto the group, beside `hooks`",
            ];
            self.warn("ignored-matcher", "matcher", words);
        }
    }

    fn ignored_timeout(&mut self) {
        let entry = self.entry;
        let is_plugins_session_end =
            entry.file.origin == Origin::Plugin && entry.event() == SESSION_END;
        if is_plugins_session_end
            && entry.timeout().as_secs_f64() > 1.5
            && !entry.runs_hookhost()
            && entry.value("async") != true
        {
            let words = [
                "a plugin cannot raise the timeout of SessionEnd",
                "the client ends the hook after 1.5 s",
                "make it quick, or set `\"async\": true`",
            ];
            self.warn("ignored-timeout", "timeout", words);
        }
    }

    fn ignored_if(&mut self) {
        let entry = self.entry;
        if self.is_set_on_group("if") {
            let words = [
                "`if` stands on the group",
                "the hook runs whatever it says",
                "move it onto the hook",
            ];
            self.warn("ignored-if", "if", words);
        } else if entry.handler.get("if").is_some()
            && !Event::named(entry.event()).is_about_a_tool()
        {
            let message = format!("`if` tests a tool call, and {} has none", entry.event());
            self.error("ignored-if", "if", [&message, "the hook never runs", "remove `if`"]);
        }
    }
}
