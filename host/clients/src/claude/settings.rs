//! hookhost's entries in Claude Code's settings files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use hookhost_base::disk::real_path_or_given;
use hookhost_base::{Diagnostic, Source, platform};
use hookhost_event::catalog::{FILE_CHANGED, GATES, SESSION_START};
use hookhost_repo::{Family, Places};
use jsonc_parser::cst::CstObject;
use serde_json::{Value, json};

use crate::command;
use crate::registration::{EntryOptions, Needs, longest_timeouts};
use crate::settings::{
    Settings, entries_of, events_served_only_by, input, narrowing_matcher, plain, strict_json,
    update,
};

/// Lets a teammate who lacks hookhost go on working. The client merges only identical commands,
/// so this spelling must never change.
const IF_INSTALLED: &str = "command -v hookhost >/dev/null || exit 0; ";
const RUN: &str = "exec hookhost run";
/// A client that is started from a desktop often has a shorter `PATH` than a terminal.
const HINT: &str = "command -v hookhost >/dev/null || echo '{\"systemMessage\":\"hookhost is not on \
    the PATH that this client started with, so the guards here are off. Add its folder to that PATH.\"}'";
/// The hint in settings files that release 1.0 wrote.
const FORMER_HINT: &str = "command -v hookhost >/dev/null || echo '{\"systemMessage\":\"The hooks here \
    need hookhost, which is not on PATH. Its guards are off until you install it.\"}'";
/// What follows `run` in an administrator's entry, up to the policy's path.
pub const MANAGED_ARGUMENTS: &str = " --managed --policy ";
pub const MANAGED_DROP_INS: &str = "managed-settings.d";

pub const OFF_SWITCH: &str = "disableAllHooks";

pub const SHARED_FILE: &str = "settings.json";
pub const LOCAL_FILE: &str = "settings.local.json";

/// The drop-in that `init --managed` writes in an administrator's folder.
pub fn own_drop_in(folder: &Path) -> PathBuf {
    folder.join(MANAGED_DROP_INS).join("hookhost.json")
}

/// An administrator's settings files. A later file overrides an earlier file.
pub fn managed_files(folder: &Path) -> Vec<PathBuf> {
    let listed = std::fs::read_dir(folder.join(MANAGED_DROP_INS)).into_iter().flatten().flatten();
    let is_read = |name: &str| name.ends_with(".json") && !name.starts_with('.');
    let mut drop_ins: Vec<PathBuf> = listed
        .filter(|entry| is_read(&entry.file_name().to_string_lossy()))
        .map(|e| e.path())
        .collect();
    drop_ins.sort();
    [folder.join("managed-settings.json")].into_iter().chain(drop_ins).collect()
}

/// The files that the client loads when it starts in `places.start`. From parent folders, the
/// client reads only the main checkout's personal file.
pub fn files_at_start(places: &Places) -> Vec<PathBuf> {
    let own = places.start.join(".claude");
    let mut files =
        vec![places.claude.join(SHARED_FILE), own.join(SHARED_FILE), own.join(LOCAL_FILE)];
    files.extend(personal_file(places));
    files.dedup();
    files.extend(managed_files(platform::managed_settings_folder()));
    files
}

/// The main checkout's personal file, which serves its worktrees too. Where there is no main
/// checkout, each worktree has only its own personal file.
pub fn personal_file(places: &Places) -> Option<PathBuf> {
    let has_main = places.repository.as_ref()?.family != Family::NoMain;
    Some(
        if has_main { &places.main_checkout } else { &places.project }
            .join(".claude")
            .join(LOCAL_FILE),
    )
}

/// Each of [`files_at_start`] that has `additionalDirectories`, with those folders resolved.
pub fn added_folders(places: &Places) -> Vec<(PathBuf, Vec<PathBuf>)> {
    let real = |name: String| match Path::new(&name).strip_prefix("~") {
        Ok(rest) => real_path_or_given(&places.home.join(rest)),
        Err(_) => real_path_or_given(&places.start.join(name)),
    };
    let folders_in = |file: PathBuf| {
        let list = Settings::value_in(&file, "permissions").get("additionalDirectories")?.clone();
        let names: Vec<String> = serde_json::from_value(list).ok()?;
        Some((file, names.into_iter().map(real).collect()))
    };
    files_at_start(places).into_iter().filter_map(folders_in).collect()
}

/// [`files_at_start`], plus the settings files beside the project's policy.
pub fn files_of_project(places: &Places) -> Vec<PathBuf> {
    let mut files = files_at_start(places);
    for file in [SHARED_FILE, LOCAL_FILE].map(|name| places.project_config().join(name)) {
        if !files.contains(&file) {
            files.push(file);
        }
    }
    files
}

/// The events for which one of the project's files runs hookhost, each with its longest timeout.
pub fn registered_events(places: &Places) -> BTreeMap<String, Duration> {
    events_registered_in(&files_of_project(places))
}

pub fn events_registered_in(files: &[PathBuf]) -> BTreeMap<String, Duration> {
    let sources = files.iter().filter_map(|path| Source::read(path).ok());
    longest_timeouts(sources.flat_map(|source| events_in(&source)))
}

pub fn events_in(file: &Arc<Source>) -> BTreeMap<String, Duration> {
    let timeout_of = |entry: &Value| {
        Duration::try_from_secs_f64(entry["timeout"].as_f64().unwrap_or(600.0)).unwrap_or_default()
    };
    let settings = strict_json(file).unwrap_or_default();
    let ours =
        entries_of(&settings, true).into_iter().filter(|(_, entry)| runs_the_policies(entry));
    longest_timeouts(ours.map(|(event, entry)| (event.clone(), timeout_of(entry))))
}

/// Whether a hook entry calls `hookhost run`, in any spelling.
pub fn runs_hookhost(entry: &Value) -> bool {
    let arguments = entry["args"].as_array().into_iter().flatten();
    let words: Vec<&str> =
        [&entry["command"]].into_iter().chain(arguments).filter_map(Value::as_str).collect();
    managed_binary_in(entry).is_some() || command::run_arguments(&words.join(" ")).is_some()
}

/// The binary that an `init --managed` entry runs, whatever the binary is named.
fn managed_binary_in(entry: &Value) -> Option<PathBuf> {
    let command = entry["command"].as_str()?.strip_prefix("exec ")?;
    let (binary, _) = command.split_once(&format!(" run{MANAGED_ARGUMENTS}"))?;
    shlex::split(binary)?.pop().map(PathBuf::from)
}

/// Whether the entry runs the user's and the project's policies, and the client awaits the answer.
fn runs_the_policies(entry: &Value) -> bool {
    let names_a_policy = [&entry["command"], &entry["args"]]
        .iter()
        .any(|part| part.to_string().contains("--policy"));
    runs_hookhost(entry) && !names_a_policy && entry["async"] != true
}

/// Whether `init` wrote this entry.
pub fn is_ours(entry: &Value) -> bool {
    let command = entry["command"].as_str().unwrap_or_default();
    let run = command
        .trim_start_matches(&format!("{HINT}; "))
        .trim_start_matches(&format!("{FORMER_HINT}; "))
        .trim_start_matches(IF_INSTALLED)
        .strip_prefix(RUN);
    let for_a_plugin = |arguments: &str| arguments.starts_with(" --policy \"${CLAUDE_PLUGIN_ROOT}");
    is_hint(entry)
        || managed_binary_in(entry).is_some()
        || run.is_some_and(|arguments| arguments.is_empty() || for_a_plugin(arguments))
}

fn is_hint(entry: &Value) -> bool {
    entry["command"] == HINT || entry["command"] == FORMER_HINT
}

impl Settings {
    pub fn managed_binary(&self) -> Option<PathBuf> {
        self.entries().find_map(|(_, entry)| managed_binary_in(&plain(&entry)))
    }

    /// The events on which a matcher or an `if` narrows every one of hookhost's entries.
    pub fn narrowed_events(&self) -> Vec<String> {
        let ours = self
            .entries()
            .filter(|(event, entry)| event != FILE_CHANGED && runs_the_policies(&plain(entry)));
        events_served_only_by(ours, |_, entry| {
            entry.get("if").is_some() || narrowing_matcher(entry).is_some()
        })
    }

    pub fn fails_closed(&self) -> bool {
        self.entries().any(|(_, entry)| plain(&entry)["command"] == RUN)
    }

    /// Sets `disableAllHooks` to false if unset, so that a pulled team file cannot turn hooks off.
    pub fn keep_hooks_on(&self) {
        let root = self.root.object_value_or_set();
        if root.get(OFF_SWITCH).is_none() {
            root.append(OFF_SWITCH, input(false.into()));
        }
    }

    /// Reverses [`Self::keep_hooks_on`].
    pub fn unset_disable_all_hooks(&self) {
        let switch = self.root.object_value().and_then(|root| root.get(OFF_SWITCH));
        switch.filter(|_| self.value(OFF_SWITCH) == false).into_iter().for_each(|key| key.remove());
    }

    /// Makes hookhost's entries match `needs` exactly. A fail-closed file stays fail-closed.
    pub fn register(&self, needs: &Needs, registration: &EntryOptions) -> Result<(), Diagnostic> {
        let program = registration.program.as_deref().unwrap_or("hookhost");
        let run = format!("exec {program} run{}", registration.arguments);
        let fail_closed = registration.fail_closed
            || self.entries().any(|(_, entry)| plain(&entry)["command"] == run);
        let command = if fail_closed { run } else { format!("{IF_INSTALLED}{run}") };

        let is_plugin = !registration.arguments.is_empty();

        for (event, need) in needs {
            let groups = self.groups_of(event)?;
            let existing: Vec<CstObject> =
                self.entries().filter(|(name, _)| name == event).map(|(_, entry)| entry).collect();
            let mut wanted =
                json!({"type": "command", "command": command, "timeout": need.timeout.as_secs()});
            // The client never merges a plugin's command with another, so the hint can share it.
            if is_plugin && !fail_closed && event == SESSION_START {
                wanted["command"] = format!("{HINT}; {command}").into();
            }
            if fail_closed && GATES.contains(&event.as_str()) {
                wanted["onFailure"] = "block".into();
            }
            let watched = (!need.watched.is_empty()).then(|| need.watched.join("|"));
            let serves = if is_plugin { runs_hookhost } else { runs_the_policies };
            match existing.iter().find(|entry| serves(&plain(entry))) {
                Some(entry) if is_ours(&plain(entry)) => update(entry, wanted, "timeout", watched),
                // The user wrote this entry. A second entry would run every hook twice.
                Some(_) => {}
                None => {
                    let mut entries = vec![wanted];
                    if event == SESSION_START && !fail_closed && !is_plugin {
                        entries.push(json!({"type": "command", "command": HINT, "timeout": 5}));
                    }
                    groups.ensure_multiline();
                    groups.append(input(match watched {
                        Some(matcher) => json!({"matcher": matcher, "hooks": entries}),
                        None => json!({"hooks": entries}),
                    }));
                }
            }
        }
        for (_, entry) in self.entries().filter(|(_, entry)| plain(entry)["command"] == FORMER_HINT)
        {
            update(&entry, json!({"command": HINT}), "timeout", None);
        }
        self.remove(|event, entry| {
            let is_spare = !needs.contains_key(event) && !registration.only_adds;
            is_ours(entry) && (is_spare || (fail_closed && is_hint(entry)))
        });
        Ok(())
    }
}
