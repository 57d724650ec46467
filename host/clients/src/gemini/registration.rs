//! Gemini CLI's hook files, and the reasons why Gemini CLI silently skips a hook.

use std::path::{Path, PathBuf};

use hookhost_base::Diagnostic;
use hookhost_repo::Places;
use serde_json::Value;

use crate::registration::{Registration, Standby, folder_from};
use crate::settings::json_in;

const EXTENSION_MANIFEST: &str = r#"{
  "name": "hookhost",
  "version": "1.0.0",
  "description": "Runs hookhost in the repositories where `hookhost init --client gemini` was run"
}
"#;

/// The entry for the nearest folder decides.
fn is_trusted(places: &Places) -> bool {
    let listed = json_in(&Files.user_folder(places).join("trustedFolders.json"));
    let reach = |(folder, level): (&String, &Value)| {
        let reach =
            if level == "TRUST_PARENT" { Path::new(folder).parent()? } else { Path::new(folder) };
        places.project.starts_with(reach).then(|| (folder.len(), level != "DO_NOT_TRUST"))
    };
    let nearest = listed.as_object().into_iter().flatten().filter_map(reach).max();
    nearest.is_some_and(|(_, is_trusted)| is_trusted)
}

pub struct Files;

impl Registration for Files {
    fn user_folder(&self, places: &Places) -> PathBuf {
        folder_from("GEMINI_CLI_HOME", "", places).join(".gemini")
    }

    fn settings_file(&self, places: &Places, is_users: bool) -> PathBuf {
        let folder =
            if is_users { self.user_folder(places) } else { places.project.join(".gemini") };
        folder.join("settings.json")
    }

    fn standby(&self, places: &Places) -> Option<Standby> {
        let extension = self.user_folder(places).join("extensions/hookhost");
        let manifest = (extension.join("gemini-extension.json"), EXTENSION_MANIFEST);
        Some(Standby { file: extension.join("hooks/hooks.json"), manifest: Some(manifest) })
    }

    fn controls(&self, _: &Places) -> Vec<PathBuf> {
        vec!["/etc/gemini-cli".into()]
    }

    fn obstacles(&self, places: &Places, has_standby: bool) -> Vec<Diagnostic> {
        let files = [true, false].map(|is_users| self.settings_file(places, is_users));
        let [users, projects] = files.each_ref().map(|file| json_in(file));
        let mut obstacles = Vec::new();
        for (file, settings) in files.iter().zip([&users, &projects]) {
            let config = &settings["hooksConfig"];
            if config["enabled"] == false || config["disabled"].to_string().contains("hookhost") {
                let message =
                    format!("`hooksConfig` in {} switches hookhost off", places.show(file));
                let fix = "remove `enabled` or `disabled` from it";
                obstacles.push(Diagnostic::error("hooks-disabled", message).fix(fix));
            }
        }
        // The user's own hooks and extensions run wherever the client starts.
        if users["hooks"].to_string().contains("hookhost run") || has_standby {
            return obstacles;
        }
        if places.start != places.project {
            let message = format!(
                "Gemini CLI does not load {} when it starts in a subfolder",
                places.show(&files[1])
            );
            let fix =
                "start it in the project's root, or run `hookhost init --client gemini --user`";
            obstacles.push(Diagnostic::error("settings-not-loaded", message).fix(fix));
        }
        if users["security"]["folderTrust"]["enabled"] != false && !is_trusted(places) {
            let message = "Gemini CLI runs a project's hooks only once you trust the folder, and `--skip-trust` leaves them out";
            let fix = "start `gemini` here, and trust the folder when it asks";
            obstacles.push(Diagnostic::error("untrusted-folder", message).fix(fix));
        }
        obstacles
    }
}
