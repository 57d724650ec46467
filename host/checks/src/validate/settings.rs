//! Why the client might not send hookhost the events that a settings file registers.
//! An error means that no hook runs at all. These diagnostics name their file in the message.

use std::path::{Path, PathBuf};

use hookhost_base::text::commas;
use hookhost_base::{Diagnostic, platform};
use hookhost_clients::Settings;
use hookhost_clients::claude::settings::{self, LOCAL_FILE, OFF_SWITCH};
use hookhost_repo::Places;
use serde_json::Value;

use crate::lint;

/// The problems within one settings file.
pub fn gaps(settings: &Settings, places: &Places) -> Vec<Diagnostic> {
    let (name, mut gaps) = (places.show(&settings.source.path), Vec::new());
    if let Some(problem) = lint::why_ignored(&settings.source.path, places) {
        let message = format!("the client ignores all of {name}, because {}", problem.message);
        let fix = "`hookhost lint` shows the place and the fix";
        gaps.push(Diagnostic::error("ignored-settings", message).fix(fix));
    }
    let narrowed = settings.narrowed_events();
    if !narrowed.is_empty() {
        let message = format!("{name} sends hookhost only some {} events", commas(narrowed));
        let fix = "remove the `matcher` or `if` from its entry, since the policy has its own";
        gaps.push(Diagnostic::warning("narrowed-events", message).fix(fix));
    }
    gaps
}

/// The problems that come from which files the client loads here, and from their off switches.
pub fn gaps_at_start(places: &Places) -> Vec<Diagnostic> {
    let managed = settings::managed_files(platform::managed_settings_folder());
    let mut own = settings::files_at_start(places);
    own.retain(|file| !managed.contains(file));
    let mut gaps = Vec::new();

    if let Some(file) = switching_off(&managed, &own) {
        let message = format!("{} switches all hooks off", places.show(file));
        gaps.push(Diagnostic::error("hooks-disabled", message).fix("remove `disableAllHooks`"));
    }
    let locks_hooks = |value: &Value| {
        *value == true
            || value.as_array().is_some_and(|kinds| kinds.iter().any(|kind| kind == "hooks"))
    };
    for key in ["allowManagedHooksOnly", "strictPluginOnlyCustomization"] {
        if let Some((file, _)) = last_set(&managed, key).filter(|(_, value)| locks_hooks(value))
            && settings::events_registered_in(&managed).is_empty()
        {
            let message = format!(
                "`{key}` in {} keeps the client from running your hooks",
                places.show(file)
            );
            let fix = "ask your administrator to register hookhost in the managed settings";
            gaps.push(Diagnostic::error("managed-hooks-only", message).fix(fix));
        }
    }
    let loaded = settings::events_registered_in(&settings::files_at_start(places));
    if settings::registered_events(places).keys().any(|event| !loaded.contains_key(event)) {
        let message = format!(
            "a client that starts in {} does not load the hooks in {}",
            places.show(&places.start),
            places.show(&places.project_config())
        );
        let fix = "start it in the project's root, or run `hookhost init --user`, or `hookhost init --local` in the main checkout";
        gaps.push(Diagnostic::error("settings-not-loaded", message).fix(fix));
    }
    gaps
}

/// The file that switches hooks off. A managed or personal file overrides all other files.
fn switching_off<'a>(managed: &'a [PathBuf], own: &'a [PathBuf]) -> Option<&'a Path> {
    let personal = own.iter().filter(|file| file.ends_with(LOCAL_FILE));
    match last_set(managed, OFF_SWITCH).or_else(|| last_set(personal, OFF_SWITCH)) {
        Some((file, value)) => (value == true).then_some(file),
        None => own
            .iter()
            .find(|file| Settings::value_in(file, OFF_SWITCH) == true)
            .map(PathBuf::as_path),
    }
}

fn last_set<'a>(
    files: impl IntoIterator<Item = &'a PathBuf>,
    key: &str,
) -> Option<(&'a Path, Value)> {
    let values = files.into_iter().map(|file| (file.as_path(), Settings::value_in(file, key)));
    values.filter(|(_, value)| !value.is_null()).last()
}
