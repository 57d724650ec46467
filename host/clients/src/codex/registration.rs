//! Codex's hook files, and the reasons why Codex silently skips a hook.

use std::path::{Path, PathBuf};

use hookhost_base::text::commas;
use hookhost_base::{Diagnostic, Source, disk};
use hookhost_repo::Places;
use serde_json::{Value, json};

use crate::registration::{Registration, folder_from};
use crate::translate::object;

fn untrusted_events<'a>(file: &Path, hooks: &'a Value, state: &Value) -> Vec<&'a str> {
    let numbered = |list: &'a Value| list.as_array().into_iter().flatten().enumerate();
    let mut events = Vec::new();
    for (event, groups) in hooks["hooks"].as_object().into_iter().flatten() {
        let name = snake_case(event);
        for (group_index, group) in numbered(groups) {
            for (index, handler) in numbered(&group["hooks"])
                .filter(|(_, handler)| handler["command"].to_string().contains("hookhost run"))
            {
                let record = &state[format!("{}:{name}:{group_index}:{index}", file.display())];
                if record["trusted_hash"] != hash(&name, group, handler)
                    || record["enabled"] == false
                {
                    events.push(event.as_str());
                }
            }
        }
    }
    events
}

/// The hash that the client records when the user trusts a handler.
fn hash(event: &str, group: &Value, handler: &Value) -> String {
    let mut handler = handler.clone();
    for (key, usual) in [("timeout", json!(600)), ("async", json!(false))] {
        if handler[key].is_null() {
            handler[key] = usual;
        }
    }
    let mut identity =
        object(json!({"event_name": event, "matcher": group["matcher"], "hooks": [handler]}));
    identity.sort_all_objects();
    format!("sha256:{}", disk::sha256(identity.to_string()))
}

fn snake_case(event: &str) -> String {
    let letters = event
        .chars()
        .flat_map(|c| c.is_uppercase().then_some('_').into_iter().chain(c.to_lowercase()));
    letters.skip(1).collect()
}

pub struct Files;

impl Registration for Files {
    fn user_folder(&self, places: &Places) -> PathBuf {
        folder_from("CODEX_HOME", ".codex", places)
    }

    /// In a linked worktree, the client reads the main checkout's file.
    fn settings_file(&self, places: &Places, is_users: bool) -> PathBuf {
        let checkout = if places.git_folder().as_ref() == Some(&places.main_checkout) {
            &places.project
        } else {
            &places.main_checkout
        };
        let folder = if is_users { self.user_folder(places) } else { checkout.join(".codex") };
        folder.join("hooks.json")
    }

    fn controls(&self, _: &Places) -> Vec<PathBuf> {
        vec!["/etc/codex".into()]
    }

    fn obstacles(&self, places: &Places, _: bool) -> Vec<Diagnostic> {
        let config_file = self.user_folder(places).join("config.toml");
        let config: Value = Source::read(&config_file)
            .ok()
            .and_then(|source| toml::from_str(&source.text).ok())
            .unwrap_or_default();
        let mut obstacles = Vec::new();
        if ["hooks", "codex_hooks"].iter().any(|feature| config["features"][feature] == false) {
            let message = format!("{} switches all hooks off", places.show(&config_file));
            let fix = "remove that key from `[features]`";
            obstacles.push(Diagnostic::error("hooks-disabled", message).fix(fix));
        }
        for is_users in [true, false] {
            let file = self.settings_file(places, is_users);
            let source =
                Source::read(&file).ok().filter(|source| source.text.contains("hookhost run"));
            let Some(hooks) =
                source.and_then(|source| serde_json::from_str::<Value>(&source.text).ok())
            else {
                continue;
            };
            let name = places.show(&file);
            let mut keys = hooks.as_object().into_iter().flatten().map(|(key, _)| key);
            if let Some(key) = keys.find(|key| !["hooks", "description"].contains(&key.as_str())) {
                let message =
                    format!("Codex ignores all of {name}, because it has the key `{key}`");
                obstacles
                    .push(Diagnostic::error("ignored-settings", message).fix("remove that key"));
            }
            let is_trusted = |folder: &PathBuf| {
                config["projects"][&*folder.to_string_lossy()]["trust_level"] == "trusted"
            };
            let folders = [&places.start, &places.project, &places.main_checkout];
            if !is_users && !folders.into_iter().any(is_trusted) {
                let message = "Codex runs a project's hooks only once you trust the project";
                let fix = "start `codex` here, and say yes when it asks";
                obstacles.push(Diagnostic::error("untrusted-folder", message).fix(fix));
            }
            let waiting = untrusted_events(&file, &hooks, &config["hooks"]["state"]);
            if !waiting.is_empty() {
                let message = format!(
                    "Codex skips hookhost in {name} until you trust or enable its entries, on {}",
                    commas(waiting)
                );
                let fix = "start `codex`, and review them with `/hooks`";
                obstacles.push(Diagnostic::error("untrusted-hook", message).fix(fix));
            }
        }
        obstacles
    }
}
