//! Mods: plugins that run inside the client. A mod that handles `tool.check` can allow a call that
//! a hook has denied.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use hookhost_base::disk;
use hookhost_base::limits::READ_BYTES;
use hookhost_repo::Places;
use serde_json::Value;
use walkdir::WalkDir;

use super::settings::files_at_start;
use crate::settings::json_in;

const OVERRULING_EVENT: &str = "tool.check";
/// `cache/MARKETPLACE/PLUGIN/VERSION`
const DEEPEST_PLUGIN: usize = 4;
const SOURCE_EXTENSIONS: [&str; 8] = ["js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx"];

pub struct Mod {
    pub name: String,
    pub folder: PathBuf,
}

/// The mods loaded here that could overrule a deny. Mods named by `--plugin-dir` are not found.
pub fn able_to_overrule(places: &Places) -> Vec<Mod> {
    let mods =
        plugin_folders(places).into_iter().filter(|folder| can_overrule(folder)).map(|folder| {
            let manifest = json_in(&folder.join(".claude-plugin/plugin.json"));
            let by_folder =
                || folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
            Mod { name: manifest["name"].as_str().map_or_else(by_folder, Into::into), folder }
        });
    mods.filter(|found| !is_switched_off(&found.name, places)).collect()
}

fn plugin_folders(places: &Places) -> BTreeSet<PathBuf> {
    let plugins = places.claude.join("plugins");
    let listed = json_in(&plugins.join("installed_plugins.json"));
    let installs = listed["plugins"].as_object().into_iter().flat_map(|all| all.values());
    let installs =
        installs.flat_map(|one| one.as_array().map_or(std::slice::from_ref(one), |list| list));
    let installed =
        installs.filter_map(|install| install["installPath"].as_str()).map(PathBuf::from);

    let roots = [
        (plugins.clone(), DEEPEST_PLUGIN),
        (places.claude.join("skills"), 1),
        (places.start.join(".claude/skills"), 1),
    ];
    let found = roots.into_iter().flat_map(|(root, depth)| {
        let walk = WalkDir::new(root).follow_links(true).max_depth(depth).into_iter();
        // `marketplaces` holds available plugins, not installed plugins.
        walk.filter_entry(|entry| entry.file_name() != "marketplaces").flatten()
    });
    installed.chain(found.map(walkdir::DirEntry::into_path)).collect()
}

/// A module can import the plugin's other files, so all of them are searched.
fn can_overrule(plugin: &Path) -> bool {
    let has_modules = |modules: &Value| !modules.is_null() && *modules != serde_json::json!([]);
    let handles_it = |file: &Path| {
        file.extension().is_some_and(|end| SOURCE_EXTENSIONS.iter().any(|known| end == *known))
            && disk::read(file, READ_BYTES).map_or(true, |source| {
                memchr::memmem::find(&source, OVERRULING_EVENT.as_bytes()).is_some()
            })
    };
    has_modules(&json_in(&plugin.join("hooks/hooks.json"))["modules"])
        && WalkDir::new(plugin).into_iter().flatten().any(|entry| handles_it(entry.path()))
}

/// The last settings file that names the plugin decides.
fn is_switched_off(name: &str, places: &Places) -> bool {
    let switch_in = |file: &PathBuf| {
        let switches = json_in(file)["enabledPlugins"].as_object()?.clone();
        let mut own =
            switches.into_iter().filter(|(id, _)| id.split('@').next() == Some(name)).peekable();
        own.peek()?;
        Some(own.all(|(_, is_on)| is_on == false))
    };
    files_at_start(places).iter().rev().find_map(switch_in).unwrap_or_default()
}
