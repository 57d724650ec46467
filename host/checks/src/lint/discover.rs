//! Finds the files that can hold hooks, and works out each file's role for the client.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use hookhost_base::disk::real_path_or_given;
use hookhost_base::text::without_lone_surrogates;
use hookhost_base::{Diagnostic, Source};
use hookhost_clients as clients;
use hookhost_clients::Settings;
use hookhost_policy::Script;
use hookhost_repo::Places;
use hookhost_repo::places::POLICY_FILE;
use walkdir::{DirEntry, WalkDir};

use super::tree::Node;
use super::{front_matter, script_hooks};

const DEEPEST: usize = 8;
const NOT_SEARCHED: [&str; 5] = ["node_modules", "target", "vendor", "worktrees", "__pycache__"];
/// The subfolders of the client's own folder that the user is not meant to edit.
const CLIENTS_OWN: [&str; 2] = ["plugins", "projects"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    Settings,
    /// A plugin's `hooks.json` or manifest.
    Plugin,
    /// Holds the names that the skill can be called by.
    Skill(Vec<String>),
    Agent(Vec<String>),
    /// A hookhost policy, for its script hooks.
    Policy,
}

#[derive(Debug)]
pub struct HookFile {
    pub source: Arc<Source>,
    pub root: Node,
    pub origin: Origin,
    /// Absolute, and free of symlinks but for the file itself.
    pub path: PathBuf,
    /// The plugin that the file belongs to.
    pub plugin: Option<PathBuf>,
    /// The `.claude` folder that holds the file, unless the file is a plugin's.
    pub config_folder: Option<PathBuf>,
    /// The user named this file itself, not a folder that contains it.
    pub is_named: bool,
}

/// The given paths, or else the project's path (`.` if that is the current folder).
pub fn paths_or_project(paths: &[PathBuf], places: &Places) -> Vec<PathBuf> {
    let is_here = std::env::current_dir().is_ok_and(|here| here == places.project);
    let project = if is_here { ".".into() } else { places.project.clone() };
    if paths.is_empty() { vec![project] } else { paths.to_vec() }
}

/// The files with hooks at or beneath `paths`, and a diagnostic for each unreadable file.
pub fn discover(paths: &[PathBuf], places: &Places) -> (Vec<Arc<HookFile>>, Vec<Diagnostic>) {
    let mut candidates = Vec::new();
    for path in paths {
        if path.is_dir() {
            candidates.extend(search(path, places))
        } else {
            candidates.push(path.clone())
        }
    }
    let (mut files, mut problems, mut seen) = (Vec::new(), Vec::new(), Vec::new());
    let named_by_manifests: Vec<PathBuf> =
        candidates.iter().flat_map(|path| named_in_manifest(path)).collect();
    for path in candidates.into_iter().chain(named_by_manifests) {
        let real = real_path_or_given(&path);
        if !seen.contains(&real) {
            seen.push(real);
            match HookFile::read(&path, paths.contains(&path), places) {
                Ok(file) => files.extend(file.map(Arc::new)),
                Err(problem) => problems.push(problem),
            }
        }
    }
    (files, problems)
}

/// The hook files that a plugin's manifest names.
fn named_in_manifest(path: &Path) -> Vec<PathBuf> {
    let manifest = Some(path).filter(|path| path.ends_with(".claude-plugin/plugin.json"));
    let root = manifest.and_then(|path| Node::from_json(&Source::read(path).ok()?.text));
    let Some(hooks) = root.as_ref().and_then(|root| root.get("hooks")) else { return Vec::new() };
    let names = hooks.one_or_many().iter().filter_map(Node::text);
    let plugin = path.ancestors().nth(2).unwrap_or(path);
    names.map(|name| plugin.join(name.trim_start_matches("./"))).collect()
}

/// The files beneath `folder` that can hold hooks.
fn search(folder: &Path, places: &Places) -> Vec<PathBuf> {
    let real_parent =
        |entry: &DirEntry| real_path_or_given(entry.path().parent().unwrap_or(folder));
    let is_searched = |entry: &DirEntry| {
        let (name, parent) = (entry.file_name().to_string_lossy(), real_parent(entry));
        let is_skipped = NOT_SEARCHED.contains(&&*name)
            || (name.starts_with('.') && ![".claude", ".claude-plugin"].contains(&&*name))
            || (parent == places.claude && CLIENTS_OWN.contains(&&*name));
        // Skills are often linked in. Other links could lead anywhere.
        let is_followed =
            !entry.path_is_symlink() || parent.ends_with("skills") || name == ".claude";
        !is_skipped && is_followed
    };
    let walk = WalkDir::new(folder).follow_links(true).min_depth(1).max_depth(DEEPEST + 1);
    let entries = walk.sort_by_file_name().into_iter();
    let entries = entries.filter_entry(|entry| !entry.file_type().is_dir() || is_searched(entry));
    let holds_hooks = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.file_type().is_file()
            && [".json", ".md", ".toml"].iter().any(|end| name.ends_with(end))
            && can_hold_hooks(&real_parent(entry), &name, entry.depth() - 1, places)
    };
    let paths = entries.flatten().filter(holds_hooks).map(DirEntry::into_path);
    paths.map(|path| path.strip_prefix(".").map_or(path.clone(), Path::to_owned)).collect()
}

fn can_hold_hooks(folder: &Path, name: &str, depth: usize, places: &Places) -> bool {
    let is_under = |parent: &str| folder.iter().rev().take(3).any(|step| step == parent);
    let is_config = folder.ends_with(".claude") || folder == places.claude;
    let is_settings = name.ends_with("settings.json") || name.ends_with("settings.local.json");
    (is_settings && (is_config || depth == 0))
        || (name.ends_with("hooks.json") && (folder.ends_with("hooks") || depth == 0))
        || (name == POLICY_FILE && (is_config || folder.ends_with("hooks")))
        || (name == "plugin.json" && folder.ends_with(".claude-plugin"))
        || (name.ends_with("SKILL.md") || name.ends_with(".agent.md"))
        || (name.ends_with(".md") && (is_under("agents") || is_under("commands")))
}

impl HookFile {
    fn read(given: &Path, is_named: bool, places: &Places) -> Result<Option<Self>, Diagnostic> {
        let source = Source::read(given).map_err(|error| Diagnostic::unreadable(given, &error))?;
        let name = given.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let absolute = std::path::absolute(given).unwrap_or(given.into());
        let is_markdown = name.ends_with(".md");
        let root = if is_markdown {
            front_matter::read(&source)?
        } else if name.ends_with(".toml") {
            script_hooks::read(&source, places)
        } else if Script::has_usual_extension(given) || source.text.starts_with("#!") {
            let message = "this is a script, and names no hooks".into();
            let fix = "give the settings file or the plugin that runs it, and it is checked too";
            return Err(source.error("not-a-hook-file", 0..0, message).fix(fix));
        } else if let Some(client) = clients::other_owner_of(&absolute, places) {
            let message =
                format!("this file is for {}, and only Claude Code's can be read", client.name);
            return Err(source.error("another-client", 0..0, message).fix(
                "leave it out; to move a hook, write it into the policy with Claude Code's names",
            ));
        } else {
            Settings::parse(Arc::clone(&source))?;
            Node::from_json(&without_lone_surrogates(&source.text))
        };
        let Some(root) = root else { return Ok(None) };

        let is_config = |folder: &&Path| {
            folder.ends_with(".claude") || real_path_or_given(folder) == places.claude
        };
        let is_plugin = |folder: &&Path| {
            folder.join(".claude-plugin").is_dir() || folder.join("hooks/hooks.json").is_file()
        };
        let owner =
            absolute.ancestors().skip(1).find(|folder| is_config(folder) || is_plugin(folder));
        let config_folder = owner.filter(is_config).map(real_path_or_given);
        let plugin = owner.filter(|folder| !is_config(folder)).map(real_path_or_given);
        let path = real_path_or_given(absolute.parent().unwrap_or(&absolute)).join(&name);

        let origin = match is_markdown {
            true => markdown_origin(&absolute, owner, &root, plugin.as_deref()),
            false if name.ends_with(".toml") => Origin::Policy,
            false if name.ends_with("hooks.json") || name == "plugin.json" => Origin::Plugin,
            false if plugin.is_some() && !name.contains("settings") => Origin::Plugin,
            false => Origin::Settings,
        };
        let plugin = plugin.filter(|_| origin != Origin::Settings);
        Ok(Some(Self { source, root, origin, path, plugin, config_folder, is_named }))
    }

    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    pub fn is_markdown(&self) -> bool {
        matches!(self.origin, Origin::Skill(_) | Origin::Agent(_))
    }

    /// The value of `${CLAUDE_PLUGIN_ROOT}`, if it is known.
    pub fn plugin_root(&self) -> Option<&Path> {
        let is_own_skill = matches!(self.origin, Origin::Skill(_)) && self.config_folder.is_some();
        self.plugin.as_deref().or(is_own_skill.then(|| self.folder()))
    }

    /// The value of `${CLAUDE_PROJECT_DIR}`, if that value is always the same for this file.
    pub fn project(&self, places: &Places) -> Option<&Path> {
        self.config_folder.as_deref().filter(|folder| *folder != places.claude)?.parent()
    }
}

fn markdown_origin(
    path: &Path,
    owner: Option<&Path>,
    root: &Node,
    plugin: Option<&Path>,
) -> Origin {
    let name_of = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let (file, folder) = (name_of(path), name_of(path.parent().unwrap_or(path)));
    let shelf = owner.and_then(|owner| path.strip_prefix(owner).ok()?.iter().next());
    let is_among_agents = shelf.map_or(folder == "agents", |shelf| shelf == "agents");
    let is_agent = !file.ends_with("SKILL.md") && (file.ends_with(".agent.md") || is_among_agents);
    let has_own_folder = file == "SKILL.md";
    let by_place = if has_own_folder { folder } else { file.trim_end_matches(".md").to_owned() };
    let declared = root.get("name").and_then(Node::text).map(String::from);

    // An agent goes by its declared name. A skill also goes by its folder's name.
    let mut names: Vec<String> = declared.clone().into_iter().collect();
    if (declared.is_none() || has_own_folder) && Some(&by_place) != declared.as_ref() {
        names.push(by_place);
    }
    let manifest =
        plugin.and_then(|plugin| Source::read(&plugin.join(".claude-plugin/plugin.json")).ok());
    let manifest = manifest.and_then(|source| Node::from_json(&source.text));
    if let Some(prefix) = manifest.as_ref().and_then(|manifest| manifest.get("name")?.text()) {
        for name in names.iter_mut().filter(|name| !name.contains(':')) {
            *name = format!("{prefix}:{name}");
        }
    }
    if is_agent { Origin::Agent(names) } else { Origin::Skill(names) }
}
