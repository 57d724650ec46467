//! The skills and commands that the client would offer here.

use hookhost_sdk::files::{self, FileKind};
use hookhost_sdk::place;
use serde::Serialize;
use serde_json::Value;

#[derive(Serialize)]
pub struct Installed {
    pub name: String,
    /// `project`, `user` or `plugin`.
    pub scope: &'static str,
    pub path: String,
}

pub fn all() -> Vec<Installed> {
    let mut all = under(&format!("{}/.claude", place("project")), "project", "");
    all.extend(under(&place("claude"), "user", ""));
    for (plugin, folder) in plugins() {
        all.extend(under(&folder, "plugin", &format!("{plugin}:")));
    }
    all.sort_by(|a, b| a.name.cmp(&b.name));
    all.dedup_by(|a, b| a.name == b.name);
    all
}

fn under(root: &str, scope: &'static str, prefix: &str) -> Vec<Installed> {
    let mut found = Vec::new();
    for entry in list(&format!("{root}/skills")) {
        let path = format!("{root}/skills/{}/SKILL.md", entry.name);
        // A symlink can lead outside the grant, so it is assumed to be a skill without a check.
        if entry.kind == FileKind::Symlink
            || (entry.kind == FileKind::Folder && files::stat(&path).is_ok())
        {
            found.push(Installed { name: format!("{prefix}{}", entry.name), scope, path });
        }
    }
    let mut folders = vec![(format!("{root}/commands"), prefix.to_owned())];
    while let Some((folder, prefix)) = folders.pop() {
        for entry in list(&folder) {
            let path = format!("{folder}/{}", entry.name);
            match entry.name.strip_suffix(".md") {
                _ if entry.kind == FileKind::Folder => {
                    folders.push((path, format!("{prefix}{}:", entry.name)))
                }
                Some(name) => {
                    found.push(Installed { name: format!("{prefix}{name}"), scope, path })
                }
                None => {}
            }
        }
    }
    found
}

/// Each plugin's name and folder. The client lists one installation, or several, for each.
fn plugins() -> Vec<(String, String)> {
    let text = files::read_text(&format!("{}/plugins/installed_plugins.json", place("claude")));
    let listed: Value = serde_json::from_str(&text.unwrap_or_default()).unwrap_or_default();
    let mut plugins = Vec::new();
    for (id, installations) in listed["plugins"].as_object().into_iter().flatten() {
        let name = id.split('@').next().unwrap_or(id);
        let installations =
            installations.as_array().map_or(std::slice::from_ref(installations), |all| all);
        let applies =
            |one: &&Value| one["projectPath"].as_str().is_none_or(|path| path == place("project"));
        let folders =
            installations.iter().filter(applies).filter_map(|one| one["installPath"].as_str());
        plugins.extend(folders.map(|folder| (name.to_owned(), folder.to_owned())));
    }
    plugins
}

fn list(folder: &str) -> Vec<files::Entry> {
    files::list_folder(folder).unwrap_or_default()
}
