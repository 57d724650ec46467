//! Builds a [`Policy`] from its files, merging their presets, hooks and exceptions.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use hookhost_base::disk::real_path_or_given;
use hookhost_base::{Diagnostic, Source};
use hookhost_repo::Places;
use toml::de::DeTable;

use crate::builtin::{self, DEFAULT_PRESET, PRESETS};
use crate::chain::{Chain, Layer, POLICY_KEYS, folder_of};
use crate::guest::Guest;
use crate::hook::Hook;
use crate::origin::Scope;
use crate::parse_hook::{self, HookParser};
use crate::policy::Policy;
use crate::reader::Reader;
use crate::{parse_guest, version};

pub const STATE_CHOICES: [&str; 2] = ["project", "user"];
pub const EXCEPTION_KEYS: [&str; 3] = ["preset", "disable", "guest"];
const MOVE_TO_USER_POLICY: &str = "move it to ~/.claude/hookhost.toml";

/// The value of a `preset` key.
struct Presets {
    names: Vec<&'static str>,
    inherited_from: Option<Arc<Source>>,
}

impl Policy {
    pub fn read(path: &Path, scope: Scope, places: &Places) -> Self {
        match Source::read(path) {
            Ok(source) => Self::parse(source, scope, places),
            Err(error) => {
                let problems = vec![Diagnostic::unreadable(path, &error)];
                Self { problems, ..Self::empty(Source::new(path, ""), scope) }
            }
        }
    }

    fn empty(source: Arc<Source>, scope: Scope) -> Self {
        let folder = folder_of(&source.path);
        let (bases, guests, hooks, commands, problems, exceptions) = Default::default();
        Self {
            source,
            bases,
            scope,
            folder,
            guests,
            hooks,
            commands,
            problems,
            proposal: None,
            is_fallback: false,
            exceptions,
        }
    }

    /// The policy that runs in place of a missing or unusable policy at `path`.
    pub fn default_preset(path: &Path, scope: Scope, places: &Places) -> Self {
        Self::parse(Source::new(path, "version = 1\n"), scope, places)
    }

    pub fn parse(source: Arc<Source>, scope: Scope, places: &Places) -> Self {
        Self::parse_with(source, None, scope, places)
    }

    /// With `saved_bases`, no file is read.
    pub(super) fn parse_with(
        source: Arc<Source>,
        saved_bases: Option<Vec<Arc<Source>>>,
        scope: Scope,
        places: &Places,
    ) -> Self {
        let mut policy = Self::empty(Arc::clone(&source), scope);
        let chain = Chain::starting_at(source, saved_bases);
        policy.problems = match chain.layers(places) {
            Ok(mut layers) => {
                policy.fill(&mut layers, places);
                layers.into_iter().flat_map(|layer| layer.reader.problems).collect()
            }
            Err(problems) => problems,
        };
        policy.bases = chain.bases().cloned().collect();
        Diagnostic::sort(&mut policy.problems);
        policy
    }

    fn fill(&mut self, layers: &mut [Layer], places: &Places) {
        let mut guests: Vec<Guest> = builtin::GUESTS.iter().map(Guest::of).collect();
        let mut presets = Presets { names: vec![DEFAULT_PRESET], inherited_from: None };
        let mut disabled_by_layer = Vec::new();
        for Layer { table, reader } in layers.iter_mut() {
            version::check_format(table, reader);
            reader.only_keys(table, POLICY_KEYS);
            self.read_users_keys(table, reader);
            parse_guest::declare(table, &mut guests, reader);
            presets = Presets::of(table, reader).unwrap_or(presets);
            disabled_by_layer.push(parse_guest::disabled_in(table, &guests, reader));
        }
        for (Layer { table, reader }, disabled) in layers.iter_mut().zip(&mut disabled_by_layer) {
            for exception in self.exceptions(table, &guests, reader, places) {
                presets = Presets::of(exception, reader).unwrap_or(presets);
                let names = parse_guest::disabled_in(exception, &guests, reader);
                disabled.extend(names.iter().cloned());
                self.exceptions.disabled.extend(names);
                parse_guest::configure_for_project(exception, &mut guests, reader);
                self.exceptions.configs.extend(parse_guest::configs_in(exception));
            }
        }
        self.guests = guests.into_iter().map(Arc::new).collect();
        self.add_hooks(&presets, layers, &disabled_by_layer);
    }

    fn add_hooks(&mut self, presets: &Presets, layers: &mut [Layer], disabled: &[Vec<String>]) {
        let (mut hooks, mut commands) = (Vec::new(), Vec::<Hook>::new());
        for name in &presets.names {
            self.add_preset(name, &mut Vec::new(), &mut hooks);
        }
        hooks.iter_mut().for_each(|hook| hook.inherited_from.clone_from(&presets.inherited_from));

        let is_within_limits = parse_hook::is_within_limits(layers);
        for (Layer { table, reader }, disabled) in layers.iter_mut().zip(disabled) {
            let folder = &folder_of(&reader.source.path);
            let (scope, guests) = (self.scope, &self.guests);
            let mut parser = HookParser { reader, scope, folder, guests, is_preset: false };
            // `disable` removes a guest's inherited hooks, and the file can add a built-in guest
            // back with other rights. For any other guest, the file's own hooks are removed too.
            let is_disabled = |guest: &Guest| disabled.contains(&guest.name);
            hooks.retain(|hook| !hook.guest().is_some_and(|guest| is_disabled(guest)));
            let mut own = if is_within_limits { parser.hooks(table) } else { Vec::new() };
            own.retain(|hook| {
                !hook.guest().is_some_and(|guest| guest.builtin().is_none() && is_disabled(guest))
            });
            hooks.extend(own);

            for command in parser.commands(table) {
                commands.retain(|inherited| inherited.name != command.name);
                commands.push(command);
            }
        }
        self.hooks = hooks.into_iter().map(Arc::new).collect();
        self.commands = commands.into_iter().map(Arc::new).collect();
    }

    /// The state folder is chosen before any policy is fully parsed, so `state` is only validated.
    fn read_users_keys(&mut self, table: &DeTable, reader: &mut Reader) {
        if let Some(item) = table.get("state") {
            reader.choice(item, "place for state", &STATE_CHOICES);
        }
        if let Some(item) = table.get("fallback") {
            self.is_fallback = reader.flag(item).unwrap_or_default();
        }
        for key in ["state", "fallback"] {
            let is_misplaced = self.scope == Scope::Project || reader.is_inherited;
            if let Some(item) = table.get(key).filter(|_| is_misplaced) {
                let message = format!("`{key}` belongs in the user's policy only");
                reader.error("misplaced-key", item.span(), message, MOVE_TO_USER_POLICY);
            }
        }
    }

    fn add_preset(&self, name: &str, seen: &mut Vec<&'static str>, hooks: &mut Vec<Hook>) {
        let Some(&(name, text)) = PRESETS.iter().find(|(known, _)| *known == name) else { return };
        if !seen.contains(&name) {
            seen.push(name);
            self.with_embedded(text, |table, parser| {
                for base in Presets::of(table, parser.reader).into_iter().flat_map(|p| p.names) {
                    self.add_preset(base, seen, hooks);
                }
                hooks.extend(parser.hooks(table));
            });
        }
    }

    /// The commands that every policy has, with this policy's guest config.
    pub fn builtin_commands(&self) -> Vec<Arc<Hook>> {
        let commands =
            self.with_embedded(builtin::COMMANDS, |table, parser| parser.commands(table));
        commands.into_iter().map(Arc::new).collect()
    }

    fn with_embedded<T>(&self, text: &str, read: impl FnOnce(&DeTable, &mut HookParser) -> T) -> T {
        let (table, errors) = DeTable::parse_recoverable(text);
        let source = Arc::clone(&self.source);
        let mut reader = Reader { source, is_inherited: false, problems: Vec::new() };
        let parser = &mut HookParser {
            reader: &mut reader,
            scope: self.scope,
            folder: &self.folder,
            guests: &self.guests,
            is_preset: true,
        };
        let result = read(table.get_ref(), parser);
        debug_assert!(errors.is_empty() && reader.problems.is_empty(), "{:?}", reader.problems);
        result
    }

    /// Checks every `[project."PATH"]`, and returns those that apply here.
    fn exceptions<'t, 'a>(
        &self,
        table: &'t DeTable<'a>,
        guests: &[Guest],
        reader: &mut Reader,
        places: &Places,
    ) -> Vec<&'t DeTable<'a>> {
        let mut applying = Vec::new();
        let projects = table.get("project").and_then(|item| reader.table(item));
        for (key, item) in projects.into_iter().flatten() {
            let folder = match key.get_ref().strip_prefix("~") {
                Some(rest) => places.home.join(rest.trim_start_matches('/')),
                None => PathBuf::from(key.get_ref().as_ref()),
            };
            if self.scope == Scope::Project {
                let message = "`[project]` belongs in the user's policy only".into();
                reader.error("misplaced-key", key.span(), message, MOVE_TO_USER_POLICY);
            } else if !folder.is_absolute() {
                let message = "this is not an absolute path".into();
                reader.error("bad-path", key.span(), message, "start it with `/` or `~/`");
            } else if !folder.is_dir() {
                let (message, fix) = match key.get_ref().contains(['*', '?', '[', '{']) {
                    true => (
                        "this is taken as a folder's name, and not as a glob",
                        "name the folder; it covers all projects beneath it",
                    ),
                    false => (
                        "there is no such folder, so this table does nothing",
                        "correct the path, or remove the table",
                    ),
                };
                reader.warn("unknown-project", key.span(), message.into(), fix);
            }
            let Some(exception) = reader.table(item) else { continue };
            reader.only_keys(exception, EXCEPTION_KEYS);
            let folder = real_path_or_given(&folder);
            if places.start.starts_with(&folder) || places.main_checkout.starts_with(&folder) {
                applying.push(exception);
            } else {
                Presets::of(exception, reader);
                parse_guest::disabled_in(exception, guests, reader);
                parse_guest::configure_for_project(exception, &mut guests.to_vec(), reader);
            }
        }
        applying
    }
}

impl Presets {
    fn of(table: &DeTable, reader: &mut Reader) -> Option<Self> {
        let written = reader.strings(Some(table.get("preset")?)).into_iter();
        let names = written
            .filter_map(|(name, span)| reader.one_of(name, span, "preset", &PRESETS.map(|p| p.0)))
            .collect();
        Some(Self { names, inherited_from: reader.inherited_from() })
    }
}
