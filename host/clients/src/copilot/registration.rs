//! Copilot's hook files, and the reasons why Copilot silently skips a hook.

use std::path::PathBuf;

use hookhost_base::Diagnostic;
use hookhost_repo::Places;

use crate::registration::{Registration, Standby, folder_from};
use crate::settings::json_in;

pub struct Files;

impl Registration for Files {
    fn user_folder(&self, places: &Places) -> PathBuf {
        folder_from("COPILOT_HOME", ".copilot", places)
    }

    fn settings_file(&self, places: &Places, is_users: bool) -> PathBuf {
        let folder =
            if is_users { self.user_folder(places) } else { places.project.join(".github") };
        folder.join("hooks/hookhost.json")
    }

    fn standby(&self, places: &Places) -> Option<Standby> {
        let file = self.user_folder(places).join("hooks/hookhost-standby.json");
        Some(Standby { file, manifest: None })
    }

    fn controls(&self, _: &Places) -> Vec<PathBuf> {
        vec!["/etc/github-copilot".into()]
    }

    fn obstacles(&self, places: &Places, has_standby: bool) -> Vec<Diagnostic> {
        let mut obstacles = Vec::new();
        let in_project = [
            ".claude/settings.json",
            ".claude/settings.local.json",
            ".github/copilot/settings.json",
            ".github/copilot/settings.local.json",
        ];
        let own = ["settings.json", "config.json"].map(|name| self.user_folder(places).join(name));
        let hook_files = [true, false].map(|is_users| self.settings_file(places, is_users));
        for file in
            in_project.map(|name| places.project.join(name)).iter().chain(&own).chain(&hook_files)
        {
            if json_in(file)["disableAllHooks"] == true {
                let message = format!("{} switches Copilot's hooks off", places.show(file));
                obstacles.push(
                    Diagnostic::error("hooks-disabled", message).fix("remove `disableAllHooks`"),
                );
            }
        }
        let config = json_in(&self.user_folder(places).join("config.json"));
        let mut trusted = ["trustedFolders", "trusted_folders"]
            .iter()
            .flat_map(|key| config[key].as_array())
            .flatten();
        let is_trusted = trusted
            .any(|folder| folder.as_str().is_some_and(|folder| places.project.starts_with(folder)));
        // The user's own hooks need no trust.
        if !is_trusted && !hook_files[0].exists() && !has_standby {
            let message =
                "Copilot runs a project's hooks only once you trust the folder, even with --yolo";
            let fix =
                "start `copilot` here and have it remember the folder, or pass --trust-folder";
            obstacles.push(Diagnostic::error("untrusted-folder", message).fix(fix));
        }
        obstacles
    }
}
