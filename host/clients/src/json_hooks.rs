//! hookhost's entries in a client's hook file.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use hookhost_base::text::commas;
use hookhost_base::{Diagnostic, Source};
use hookhost_event::catalog::PRE_TOOL_USE;
use hookhost_repo::Places;
use jsonc_parser::cst::CstObject;
use serde_json::{Value, json};

use crate::command;
use crate::registration::{EntryOptions, HookFormat, Needs, STANDBY_FLAG};
use crate::settings::{
    Settings, entries_of, events_served_only_by, input, narrowing_matcher, plain,
    remove_with_empty_parents, strict_json, update,
};
use crate::translate::object;
use crate::vocabulary::Vocabulary;

pub struct JsonHooks {
    pub vocabulary: &'static Vocabulary,
    /// Whether entries are nested in groups, as in Claude Code. An ungrouped file has a `version`.
    pub has_groups: bool,
    pub has_comments: bool,
    /// The key of an entry's timeout, and the timeout's unit.
    pub timeout: (&'static str, Duration),
    /// Printed if hookhost is not installed, for a client that treats empty output as a failure.
    pub if_missing: &'static str,
    /// Adds the client's own keys to an entry. A `matcher` key moves to the entry's group.
    pub finish: fn(&mut Value, &Entry),
}

#[derive(Default)]
pub struct Entry<'a> {
    pub event: &'a str,
    pub fails_closed: bool,
    is_standby: bool,
}

impl JsonHooks {
    fn parse(&self, source: Arc<Source>) -> Result<Settings, Diagnostic> {
        if self.has_comments {
            Settings::parse_with_comments(source)
        } else {
            Settings::parse(source)
        }
    }

    fn entries(&self, settings: &Settings) -> Vec<(String, CstObject)> {
        if self.has_groups {
            settings.entries().collect()
        } else {
            settings.flat_entries().collect()
        }
    }

    fn runs_hookhost(&self, entry: &Value) -> bool {
        ["command", "bash"].iter().any(|key| {
            let arguments =
                entry[key].as_str().and_then(command::run_arguments).unwrap_or_default();
            arguments.windows(2).any(|pair| pair == ["--client", self.vocabulary.client])
        })
    }

    fn timeout_of(&self, entry: &Value) -> Duration {
        let (key, unit) = self.timeout;
        entry[key].as_u64().map_or(Duration::MAX, |count| unit.saturating_mul(count as u32))
    }

    /// The events on which each of hookhost's entries has a matcher that `init` did not write.
    fn narrowed_events(&self, settings: &Settings) -> BTreeSet<String> {
        let ours = self
            .entries(settings)
            .into_iter()
            .filter(|(_, entry)| self.runs_hookhost(&plain(entry)));
        let is_narrow = |event: &str, entry: &CstObject| {
            let usual = self.entry(&Entry { event, ..Entry::default() }, Duration::ZERO);
            narrowing_matcher(entry).is_some_and(|matcher| usual["matcher"] != matcher)
        };
        events_served_only_by(ours, is_narrow).into_iter().collect()
    }

    /// Only the PreToolUse entry fails closed. On other events, a failure would block prompts.
    fn entry(&self, entry: &Entry, timeout: Duration) -> Value {
        let mut run = format!("exec hookhost run --client {}", self.vocabulary.client);
        if entry.is_standby {
            run += &format!(" {STANDBY_FLAG}");
        }
        let command = match self.if_missing {
            _ if entry.fails_closed => run,
            "" => format!("command -v hookhost >/dev/null || exit 0; {run}"),
            text => format!("command -v hookhost >/dev/null || exec echo '{text}'; {run}"),
        };
        let (key, unit) = self.timeout;
        let mut wanted = json!({"type": "command", "command": command, key: timeout.div_duration_f64(unit).ceil() as u64});
        (self.finish)(&mut wanted, entry);
        wanted
    }
}

impl HookFormat for JsonHooks {
    fn register(
        &self,
        source: &Arc<Source>,
        needs: &Needs,
        how: &EntryOptions,
    ) -> Result<String, Diagnostic> {
        let timeouts = &self.vocabulary.native_timeouts(needs);
        let settings = self.parse(Arc::clone(source))?;
        let before = settings.text();
        let wanted_on = |event: &str, fails_closed: bool, timeout: Duration| {
            self.entry(&Entry { event, fails_closed, is_standby: how.is_standby }, timeout)
        };
        let has_our_command = |event: &str, entry: &CstObject, fails_closed: bool| {
            plain(entry)["command"] == wanted_on(event, fails_closed, Duration::ZERO)["command"]
        };
        let is_ours = |event: &str, entry: &CstObject| {
            has_our_command(event, entry, true) || has_our_command(event, entry, false)
        };
        let existing = self.entries(&settings);
        // A fail-closed file stays fail-closed.
        let fail_closed = how.fail_closed
            || existing.iter().any(|(event, entry)| has_our_command(event, entry, true));

        let root = settings.root.object_value_or_set();
        if !self.has_groups && !timeouts.is_empty() && root.get("version").is_none() {
            root.insert(0, "version", input(1.into()));
        }
        for (&event, &timeout) in timeouts {
            let fails_closed = fail_closed && self.vocabulary.common_name(event) == PRE_TOOL_USE;
            let mut wanted = wanted_on(event, fails_closed, timeout);
            let matcher = wanted.as_object_mut().and_then(|keys| keys.shift_remove("matcher"));
            match existing
                .iter()
                .find(|(name, entry)| name == event && self.runs_hookhost(&plain(entry)))
            {
                Some((_, entry)) if is_ours(event, entry) => {
                    update(entry, wanted, self.timeout.0, None)
                }
                // The user wrote this entry. A second entry would run every hook twice.
                Some(_) => {}
                None => {
                    let list = settings.groups_of(event)?;
                    list.ensure_multiline();
                    list.append(input(if self.has_groups {
                        object(json!({"matcher": matcher, "hooks": [wanted]}))
                    } else {
                        wanted
                    }));
                }
            }
        }
        for (event, entry) in &existing {
            if !how.only_adds && !timeouts.contains_key(&**event) && is_ours(event, entry) {
                remove_with_empty_parents(entry);
            }
        }
        // A symlinked file is never deleted, because its target is someone's dotfile.
        let is_bare = !source.path.is_symlink()
            && plain(&root).as_object().is_some_and(|keys| keys.keys().all(|key| key == "version"));
        Ok(match settings.text() {
            after if after == before => source.text.clone(),
            after if is_bare && !after.contains('/') => String::new(),
            after => after,
        })
    }

    fn events_in(&self, file: &Arc<Source>) -> BTreeMap<String, Duration> {
        let with_comments = |_| self.parse(Arc::clone(file)).map(|settings| settings.all());
        let settings = strict_json(file).or_else(with_comments).unwrap_or_default();
        let entries = entries_of(&settings, self.has_groups);
        let ours = entries.into_iter().filter(|(_, entry)| self.runs_hookhost(entry));
        let timeouts = ours.map(|(event, entry)| (event.clone(), self.timeout_of(entry)));
        self.vocabulary.common_timeouts(timeouts)
    }

    fn timeout_granted(&self, event: &str, wanted: Duration) -> Duration {
        let Some(row) = self.vocabulary.row(event) else { return wanted };
        let entry = self.entry(&Entry { event: row.1, ..Entry::default() }, wanted);
        self.timeout_of(&entry).min(wanted)
    }

    fn problem_in(&self, file: &Arc<Source>, places: &Places) -> Option<Diagnostic> {
        file.text.find("hookhost")?;
        let narrowed = match self.parse(Arc::clone(file)) {
            Ok(settings) => self.narrowed_events(&settings),
            Err(problem) => {
                return Some(
                    Diagnostic::error("invalid-json", problem.to_string()).fix("correct the file"),
                );
            }
        };
        let (name, events) = (places.show(&file.path), commas(&narrowed));
        let message = format!("{name} sends hookhost only some {events} events");
        let fix = "remove the `matcher` from its entry, since the policy has its own";
        (!narrowed.is_empty()).then(|| Diagnostic::warning("narrowed-events", message).fix(fix))
    }
}
