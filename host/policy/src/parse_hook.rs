//! From a `[[hook]]` or `[command.NAME]` table to a [`Hook`].

use std::path::Path;
use std::sync::Arc;

use hookhost_base::limits::{HOOKS_PER_POLICY, LOOK_AROUND_CHARS_PER_POLICY};
use hookhost_base::text;
use hookhost_event::Matcher;
use toml::de::DeTable;

use crate::chain::Layer;
use crate::guest::Guest;
use crate::hook::{Hook, Program, Rights, Script};
use crate::keys::{self, Key};
use crate::origin::Scope;
use crate::reader::{Item, Reader};
use crate::values::ValueReader;

pub struct HookParser<'a> {
    pub reader: &'a mut Reader,
    pub scope: Scope,
    /// The folder of the file that is being read.
    pub folder: &'a Path,
    /// The guests that a hook can name.
    pub guests: &'a [Arc<Guest>],
    pub is_preset: bool,
}

impl HookParser<'_> {
    pub fn hooks(&mut self, policy: &DeTable) -> Vec<Hook> {
        let Some(item) = policy.get("hook") else { return Vec::new() };
        let Some(hooks) = item.get_ref().as_array() else {
            let message = "`hook` is a list of tables".into();
            let fix = "write `[[hook]]`, with two brackets";
            self.reader.error("wrong-type", item.span(), message, fix);
            return Vec::new();
        };
        hooks.iter().filter_map(|item| self.hook(item)).collect()
    }

    pub fn commands(&mut self, policy: &DeTable) -> Vec<Hook> {
        let commands = policy.get("command").and_then(|item| self.reader.table(item));
        let mut named: Vec<_> = commands.into_iter().flatten().collect();
        named.sort_by_key(|(name, _)| name.get_ref().contains(' '));
        let mut commands = Vec::<Hook>::new();
        for (name, item) in named {
            let parent = name
                .get_ref()
                .split_once(' ')
                .and_then(|(word, _)| commands.iter().find(|parent| parent.name == word));
            let command = self.command(name.get_ref(), item, parent);
            commands.extend(command);
        }
        commands
    }

    /// `[command."NAME SUBCOMMAND"]` inherits from the same file's `[command.NAME]`, adding grants.
    fn command(&mut self, name: &str, item: &Item, parent: Option<&Hook>) -> Option<Hook> {
        let table = self.reader.table(item)?;
        let mut command =
            Hook { name: name.into(), may: Vec::new(), timeout: None, ..self.blank_hook(item) };
        command.rights.quota = Rights::COMMAND_QUOTA;
        if let Some(Hook { program, rights, all, .. }) = parent.cloned() {
            command = Hook { program, rights, all, ..command };
        }
        self.read_keys(table, |key| key.is_for_guests(), &mut command);
        if parent.is_none() || table.contains_key("guest") {
            let guest = self.required(item, "guest", "add `guest = \"NAME\"`")?;
            command.program = Program::Guest(self.values().guest(guest)?);
        }
        self.check_programs(table, &command);
        Some(command)
    }

    fn hook(&mut self, item: &Item) -> Option<Hook> {
        let table = self.reader.table(item)?;
        let mut hook = self.blank_hook(item);
        // Read every key before any early return, so that all problems are reported.
        self.read_keys(table, |key| key.is_for_hooks(), &mut hook);
        self.required(item, "on", "add `on = \"PreToolUse\"`");
        hook.program = self.program(item, table)?;
        if hook.on.is_empty() {
            return None;
        }
        if !table.get("name").is_some_and(|name| name.get_ref().is_str()) {
            hook.name = default_name(&hook.program);
        }
        if !table.contains_key("timeout") {
            hook.timeout = Some(hook.default_timeout());
        }
        self.check_programs(table, &hook);
        Some(hook)
    }

    fn check_programs(&mut self, table: &DeTable, hook: &Hook) {
        if let Some(item) = table.get("run").filter(|_| hook.rights.through.is_some()) {
            let message = "`run` cannot go with `through`: a program reads files unfiltered".into();
            self.reader.error("misplaced-key", item.span(), message, "remove one of the two");
        }
        for key in ["network", "confine"].into_iter().filter(|_| !hook.runs_programs()) {
            if let Some(item) = table.get(key) {
                let message = format!("`{key}` is for programs, and this guest may start none");
                self.reader.warn("unused-grant", item.span(), message, "add `run`, or remove it");
            }
        }
    }

    /// A hook with its source positions set, and none of its keys yet.
    fn blank_hook(&self, item: &Item) -> Hook {
        let mut hook = Hook::blank(self.scope, self.folder);
        hook.inherited_from = self.reader.inherited_from();
        hook.is_from_preset = self.is_preset;
        if !self.is_preset {
            note_spans(item, &mut hook);
        }
        hook
    }

    fn read_keys(&mut self, table: &DeTable, is_taken: fn(&Key) -> bool, hook: &mut Hook) {
        let known = keys::all().filter(|key| is_taken(key));
        self.reader.only_keys(table, known.clone().map(|key| key.name));
        for key in known {
            if let Some(item) = table.get(key.name) {
                (key.read)(&mut self.values(), item, hook);
            }
        }
    }

    fn values(&mut self) -> ValueReader<'_> {
        ValueReader { reader: self.reader, guests: self.guests }
    }

    fn required<'t, 'a>(
        &mut self,
        table: &'t Item<'a>,
        key: &str,
        fix: &str,
    ) -> Option<&'t Item<'a>> {
        let item = table.get_ref().get(key);
        if item.is_none() {
            self.reader.error("missing-key", table.span(), format!("`{key}` is missing"), fix);
        }
        item
    }

    fn program(&mut self, item: &Item, table: &DeTable) -> Option<Program> {
        let Some(command) = table.get("command") else {
            let fix = "add `guest = \"NAME\"`, or `command = [...]` for a script";
            let guest = self.required(item, "guest", fix)?;
            return self.values().guest(guest).map(Program::Guest);
        };
        let is_confined = table.get("confine").and_then(|it| it.get_ref().as_bool()) == Some(true);
        for key in keys::all().filter(|key| key.is_for_guests() && key.name != "confine") {
            let Some(item) = table.get(key.name) else { continue };
            let (why, fix) = match (key.is_for_confined_scripts(), is_confined) {
                (true, true) => continue,
                (true, false) => {
                    ("the script is not sandboxed", "add `confine = true`, or remove it")
                }
                (false, _) => ("it is for a guest", "remove one of the two"),
            };
            let message = format!("`{}` cannot go with `command`: {why}", key.name);
            self.reader.error("misplaced-key", item.span(), message, fix);
        }
        self.values().script(command).map(Program::Script)
    }
}

/// The limits exist because every event parses all hooks of a policy before the watchdog starts.
pub fn is_within_limits(layers: &mut [Layer]) -> bool {
    let (mut count, mut chars) = (0, 0);
    for Layer { table, reader } in layers {
        for hook in
            table.get("hook").and_then(|item| item.get_ref().as_array()).into_iter().flatten()
        {
            count += 1;
            if count > HOOKS_PER_POLICY {
                let message = format!("this is past the limit of {HOOKS_PER_POLICY} hooks");
                reader.error("too-large", hook.span(), message, "merge hooks, or remove some");
                return false;
            }
            let Some(matcher) = hook.get_ref().get("matcher") else { continue };
            let text = matcher.get_ref().as_str().filter(|text| Matcher::looks_around(text));
            chars += text.map_or(0, |text| text.chars().count());
            if chars > LOOK_AROUND_CHARS_PER_POLICY {
                let message = format!(
                    "the matchers with look-around pass their limit of {LOOK_AROUND_CHARS_PER_POLICY} characters together"
                );
                reader.error("too-large", matcher.span(), message, "list the names instead");
                return false;
            }
        }
    }
    true
}

/// Notes where the hook, its values and the strings in its lists are, for later warnings.
fn note_spans(item: &Item, hook: &mut Hook) {
    for key in keys::all() {
        let Some(value) = item.get_ref().get(key.name) else { continue };
        hook.spans.push((key.name, value.span()));
        for listed in value.get_ref().as_array().into_iter().flatten() {
            if let Some(text) = listed.get_ref().as_str() {
                hook.item_spans.push((key.name, text.to_owned(), listed.span()));
            }
        }
    }
    hook.spans.push(("", item.span()));
}

/// A script is named after its file, since the rest of its command line could hold a secret.
pub fn default_name(program: &Program) -> String {
    let words: Vec<&str> = match program {
        Program::Guest(guest) => return guest.name.clone(),
        Program::Script(script) => script.words(),
    };
    let mut paths = (words.iter().filter(|word| !word.contains(['=', '>', ':'])))
        .map(|word| Path::new(word.trim_matches(['"', '\'', ';'])));
    let file =
        paths.clone().find(|path| Script::has_usual_extension(path)).or_else(|| paths.next());
    file.and_then(Path::file_name)
        .map_or("script".into(), |name| text::clip(&name.to_string_lossy(), Hook::NAME_CHARS))
}
