//! Moving existing hooks into a policy. All changes are worked out first, so that an error changes
//! nothing.

mod convert;
mod effects;
mod front_matter;
mod names;
mod write;

use std::collections::BTreeSet;
use std::sync::Arc;

use hookhost_base::{Diagnostic, Source};
use hookhost_checks::lint::{self, Entry, HookFile, Origin, Position};
use hookhost_clients::Settings;
use hookhost_clients::claude::settings::{LOCAL_FILE, SHARED_FILE};
use hookhost_event::catalog::GATES;
use hookhost_policy::edit::Draft;
use hookhost_policy::{Hook, Policy, Scope, default_name};
use hookhost_repo::Places;

use crate::edit::Edit;
use crate::target::{Target, sound};

#[derive(Clone, Copy)]
pub struct Options {
    /// Hooks move even from files that the client does not load here.
    pub include_unloaded: bool,
    /// A skill's hooks stay on to the session's end, and not only to the next prompt.
    pub whole_session: bool,
}

#[derive(Default)]
pub struct Plan {
    /// Each file with its new text, in the order in which to write them.
    pub changes: Vec<Edit>,
    /// The hooks to trust, with the project that each is for.
    added: Vec<(Places, Arc<Hook>)>,
    pub moved: usize,
    /// Each hook or file that stays where it is, with the reason.
    pub left: Vec<String>,
    /// How the moved hooks will behave differently.
    pub notes: BTreeSet<String>,
    /// The moved scripts that show no sign of needing more than the project.
    pub confinable: BTreeSet<String>,
}

/// The entries that leave a file, and the file's text without them.
struct Taken {
    positions: Vec<Position>,
    text: String,
}

impl Plan {
    pub fn new(files: &[Arc<HookFile>], options: Options, places: &Places) -> anyhow::Result<Self> {
        let mut plan = Self::default();
        for (target, files) in plan.group_by_target(files, options, places) {
            plan.add(&target, &files, options, places)?;
        }
        Ok(plan)
    }

    /// Groups the files by the policy that their hooks move to.
    fn group_by_target<'a>(
        &mut self,
        files: &'a [Arc<HookFile>],
        options: Options,
        places: &Places,
    ) -> Vec<(Target, Vec<&'a Arc<HookFile>>)> {
        let mut by_target: Vec<(Target, Vec<&Arc<HookFile>>)> = Vec::new();
        for file in files.iter().filter(|file| file.origin != Origin::Policy) {
            let target = target_of(file, places);
            let is_loaded = file.plugin.is_some()
                || file.config_folder.as_ref() == Some(&places.project_config());
            let mut leave =
                |why: &str| self.left.push(format!("{}: {why}", places.show(&file.path)));
            match by_target.iter_mut().find(|(known, _)| known.policy == target.policy) {
                _ if !options.include_unloaded && !is_loaded => {
                    leave("the client does not load it here; to move its hooks anyway, name it")
                }
                Some((known, _)) if *known != target => {
                    leave("another plugin's file is in this folder; put each in its own plugin")
                }
                Some((_, files)) => files.push(file),
                None => by_target.push((target, vec![file])),
            }
        }
        by_target
    }

    fn add(
        &mut self,
        target: &Target,
        files: &[&Arc<HookFile>],
        options: Options,
        places: &Places,
    ) -> anyhow::Result<()> {
        let places = &target.places(places);
        let old = target.policy_to_extend(places)?;
        let (mut hooks, mut emptied) = (Vec::new(), Vec::new());
        // A personal file goes last, so that its hooks can be compared with the shared hooks.
        let mut files = files.to_vec();
        files.sort_by_key(|file| is_personal(file));
        for file in files {
            let taken = self.take_from(file, &old, options, &mut hooks, places)?;
            emptied.extend(taken.map(|taken| (file, taken)));
        }
        if emptied.is_empty() {
            return Ok(());
        }

        let hooks: Vec<Hook> = hooks.into_iter().map(|(_, hook)| hook).collect();
        let fail_closed = hooks
            .iter()
            .any(|hook| hook.on_error.is_some() && GATES.iter().any(|gate| hook.runs_on(gate)));
        self.note_changes(&hooks, target, fail_closed);

        let draft = draft_with(&old, &hooks)?;
        let policy = sound(target.parse(&draft, places))?;
        let is_imported =
            |hook: &&Arc<Hook>| hooks.iter().any(|new| new.to_keys() == hook.to_keys());
        self.added.extend(
            policy.hooks.iter().filter(is_imported).map(|hook| (places.clone(), Arc::clone(hook))),
        );

        // Registering before removing keeps `hooks` and its events at their positions in the file.
        let mut settings = target.register(&target.needs(&policy, places), fail_closed)?;
        for (_, taken) in emptied.extract_if(.., |(file, _)| file.path == target.settings) {
            let registered = Source::new(&target.settings, &settings.text);
            settings.text = settings_without(registered, &taken.positions)?;
        }
        // Write each hook to the policy before removing it from its old file.
        let mut edits =
            vec![Edit { source: Arc::clone(&old.source), text: draft.text() }, settings];
        for (file, taken) in emptied {
            edits.push(Edit { source: Arc::clone(&file.source), text: taken.text });
        }
        self.changes.extend(edits.into_iter().filter(Edit::changes_the_file));
        Ok(())
    }

    fn note_changes(&mut self, hooks: &[Hook], target: &Target, fail_closed: bool) {
        let changers =
            hooks.iter().filter(|hook| hook.may.iter().any(|kind| kind.changes_the_payload()));
        if changers.count() > 1 {
            self.notes.insert("Hooks with `rewrite` or `replace` in `may` run one after another. Take those out where a script has no use for them, and it runs side by side with the others.".into());
        }
        if target.scope == Scope::Project {
            self.notes.insert("Each teammate needs hookhost, and has to run `hookhost trust` once, before these scripts run for them again.".into());
        }
        if fail_closed {
            self.notes.insert("A hook had `onFailure`, so tool calls are now blocked wherever hookhost is missing.".into());
        }
    }

    /// Adds a file's hooks to `hooks`. None if the file stays as it is.
    fn take_from(
        &mut self,
        file: &Arc<HookFile>,
        policy: &Policy,
        options: Options,
        hooks: &mut Vec<(String, Hook)>,
        places: &Places,
    ) -> anyhow::Result<Option<Taken>> {
        let (entries, problems) = lint::entries_of(file, places);
        let mut taken: Vec<(&Entry, Hook)> = Vec::new();
        let mut leave = |offset: usize, why: &str| {
            let (line, _) = file.source.position(offset);
            self.left.push(format!("{}:{line}: {why}", places.show(&file.path)));
        };
        for entry in entries.iter().filter(|entry| !entry.runs_hookhost()) {
            let is_shared =
                |new: &Hook| hooks.iter().any(|(_, old)| old.to_keys() == new.to_keys());
            match convert::hook_for(entry, &policy.folder, options.whole_session) {
                Ok(hook) if !is_personal(file) || is_shared(&hook) => taken.push((entry, hook)),
                Ok(_) => leave(
                    entry.span("command").start,
                    "it is yours alone, and the policy is your team's; to move it anyway, name this file",
                ),
                Err(why) => leave(entry.span("type").start, &format!("{}: {why}", entry.event())),
            }
        }
        let is_in_an_entry =
            |offset: usize| entries.iter().any(|entry| entry.group.span.contains(&offset));
        for problem in problems.iter().filter(|p| {
            ["malformed-entry", "repeated-event"].contains(&p.id) && !is_in_an_entry(p.span.start)
        }) {
            leave(problem.span.start, &problem.message);
        }
        if taken.is_empty() {
            return Ok(None);
        }

        let positions: Vec<Position> =
            taken.iter().map(|(entry, _)| entry.position.clone()).collect();
        let Some(text) = text_without(file, &positions)? else {
            leave(0, "other keys of its front matter refer to its hooks");
            return Ok(None);
        };
        self.note_surprises(file, &problems, places);
        let local = taken.iter().filter(|(entry, _)| effects::seems_local(entry));
        self.confinable.extend(local.map(|(_, hook)| default_name(&hook.program)));
        self.moved += taken.len();
        taken.into_iter().for_each(|(entry, hook)| convert::merge(hooks, entry, hook));
        Ok(Some(Taken { positions, text }))
    }

    fn note_surprises(&mut self, file: &HookFile, problems: &[Diagnostic], places: &Places) {
        let is_dead =
            |problem: &Diagnostic| ["flat-entry", "plugin-agent-hooks"].contains(&problem.id);
        if problems.iter().any(is_dead) {
            self.notes.insert(format!(
                "{} has hooks that the client never ran. They will run now.",
                places.show(&file.path)
            ));
        }
        if file.path.ends_with(LOCAL_FILE) && file.is_named {
            self.notes.insert("Your personal hooks go into a policy that your team may share. Check their commands for secrets before you commit it.".into());
        }
    }
}

fn target_of(file: &HookFile, places: &Places) -> Target {
    match (&file.plugin, &file.config_folder) {
        (Some(plugin), _) => Target::plugin(plugin),
        (None, None) if file.origin == Origin::Plugin => {
            Target { settings: file.path.clone(), ..Target::plugin(file.folder()) }
        }
        (None, folder) => {
            let folder = folder.clone().unwrap_or(places.project_config());
            Target::in_folder(folder, SHARED_FILE, places)
        }
    }
}

/// The policy's text, with each of `hooks` added unless it is already there.
fn draft_with(policy: &Policy, hooks: &[Hook]) -> anyhow::Result<Draft> {
    let mut draft = Draft::parse(&policy.source.text)?;
    let known: Vec<&Hook> = policy.hooks.iter().map(|hook| &**hook).collect();
    let is_new = |hook: &&Hook| known.iter().all(|known| known.to_keys() != hook.to_keys());
    let new: Vec<&Hook> = hooks.iter().filter(is_new).collect();
    for (hook, name) in new.iter().zip(names::distinct(&new, &known)) {
        let name = name.map(|name| ("name".to_owned(), name.into()));
        draft.add_hook(&name.into_iter().chain(hook.to_keys()).collect())?;
    }
    Ok(draft)
}

/// None if the entries cannot be removed without changing other content.
fn text_without(file: &HookFile, positions: &[Position]) -> anyhow::Result<Option<String>> {
    if file.is_markdown() {
        return Ok(front_matter::without(&file.source.text, &file.root, positions));
    }
    settings_without(Arc::clone(&file.source), positions).map(Some)
}

fn settings_without(source: Arc<Source>, positions: &[Position]) -> anyhow::Result<String> {
    let settings = Settings::parse(source)?;
    settings.remove_at(positions.iter().map(|at| (at.event.as_str(), at.group, at.handler)));
    Ok(settings.text())
}

/// A personal file's commands may hold text that its owner would not commit.
fn is_personal(file: &HookFile) -> bool {
    file.path.ends_with(LOCAL_FILE) && !file.is_named
}
