//! File grants: their kinds, their patterns, and the variables that patterns start with.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use glob::MatchOptions;
use hookhost_base::platform::without_case;
use hookhost_base::{disk, text};
use hookhost_clients as clients;
use hookhost_repo::Places;

use crate::programs;

pub const VARIABLES: [&str; 9] = [
    "project",
    "state",
    "transcripts",
    "histories",
    "args",
    "home",
    "policy",
    "claude",
    "worktrees",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Grant {
    Stat,
    Read,
    Append,
    Write,
}

impl Grant {
    pub fn name(self) -> &'static str {
        match self {
            Self::Stat => "stat",
            Self::Read => "read",
            Self::Append => "append",
            Self::Write => "write",
        }
    }

    pub fn includes(self, needed: Self) -> bool {
        self == needed || self == Self::Write || (self, needed) == (Self::Read, Self::Stat)
    }

    pub fn writes(self) -> bool {
        matches!(self, Self::Append | Self::Write)
    }
}

/// `{variable}/fixed/folders/glob`. Only the last part is ever read as a glob, so brackets in the
/// name of a project's folder stay plain characters.
#[derive(Clone, Debug)]
pub struct Pattern {
    pub text: String,
    /// None for a pattern that starts at `/`.
    pub variable: Option<&'static str>,
    fixed: PathBuf,
    tail: Tail,
}

#[derive(Clone, Debug)]
enum Tail {
    Nothing,
    /// `**`: the folder itself and all beneath it.
    Everything,
    Glob(glob::Pattern),
}

impl Pattern {
    /// An error is a message and its fix.
    pub fn parse(text: &str) -> Result<Self, (String, String)> {
        let (start, rest) = text.split_once('/').unwrap_or((text, ""));
        let variable = match start.strip_prefix('{').and_then(|name| name.strip_suffix('}')) {
            Some(name) => {
                Some(*VARIABLES.iter().find(|known| **known == name).ok_or_else(|| {
                    (format!("unknown variable `{start}`"), text::suggest(name, VARIABLES))
                })?)
            }
            None if text.starts_with('/') => None,
            None => {
                let better = match start {
                    "~" | "$HOME" => format!("{{home}}/{rest}"),
                    _ => format!("{{project}}/{}", text.trim_start_matches("./")),
                };
                let message = "a pattern must start with a variable and `/`, or with `/`";
                return Err((message.into(), format!("did you mean `{better}`?")));
            }
        };
        let steps: Vec<&str> = rest.split('/').filter(|step| !["", "."].contains(step)).collect();
        if steps.contains(&"..") {
            let fix = "name the folder from `{home}` or `/`";
            return Err(("a pattern cannot hold `..`".into(), fix.into()));
        }
        if rest.contains(['{', '}']) {
            let fix = "a variable can only come first; for `{a,b}`, write one pattern for each";
            return Err(("braces stand inside the pattern".into(), fix.into()));
        }
        let fixed_steps = steps.iter().take_while(|step| !step.contains(['*', '?', '['])).count();
        let tail = match steps[fixed_steps..].join("/").as_str() {
            "" => Tail::Nothing,
            "**" => Tail::Everything,
            glob => Tail::Glob(glob::Pattern::new(glob).map_err(|error| {
                let fix = "use `*`, `?`, `[a-z]`, and `**` as a whole step: `src/**/*.rs`";
                (format!("bad glob: {}", error.msg), fix.to_owned())
            })?),
        };
        Ok(Self { text: text.into(), variable, fixed: steps[..fixed_steps].iter().collect(), tail })
    }

    pub fn is_whole_folder(&self) -> bool {
        matches!(self.tail, Tail::Everything)
    }

    /// Whether the pattern has `**`, and no fixed folder after its variable.
    pub fn is_unbounded(&self) -> bool {
        self.fixed.as_os_str().is_empty() && self.text.contains("**")
    }

    /// One area for each folder that the variable stands for.
    pub fn areas(&self, variables: &Variables) -> Vec<Area> {
        let roots = self.variable.map_or_else(|| vec!["/".into()], |name| variables.get(name));
        let area = |root: PathBuf| {
            let base = root.components().chain(self.fixed.components()).collect();
            Area { root, base, tail: self.tail.clone() }
        };
        roots.into_iter().map(area).collect()
    }
}

/// A pattern with its variable filled in.
#[derive(Clone, Debug)]
pub struct Area {
    /// The folder that the variable stands for. Files are opened beneath this folder.
    pub root: PathBuf,
    /// The root, joined with the pattern's fixed components.
    pub base: PathBuf,
    tail: Tail,
}

impl Area {
    pub fn is_whole_folder(&self) -> bool {
        matches!(self.tail, Tail::Everything)
    }

    /// What follows the base, unless that is nothing or `**`.
    pub fn glob(&self) -> Option<&str> {
        match &self.tail {
            Tail::Glob(glob) => Some(glob.as_str()),
            Tail::Nothing | Tail::Everything => None,
        }
    }

    pub fn contains(&self, real_path: &Path) -> bool {
        let Ok(rest) = real_path.strip_prefix(&self.base) else { return false };
        let by_steps = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
        match &self.tail {
            Tail::Nothing => rest.as_os_str().is_empty(),
            Tail::Everything => true,
            Tail::Glob(_) if rest.as_os_str().is_empty() => false,
            Tail::Glob(glob) => glob.matches_with(&rest.to_string_lossy(), by_steps),
        }
    }

    /// The same area, for paths that have passed through [`without_case`].
    pub fn without_case(self) -> Self {
        let tail = match self.tail {
            Tail::Glob(glob) => {
                Tail::Glob(glob::Pattern::new(&glob.as_str().to_ascii_lowercase()).unwrap_or(glob))
            }
            tail => tail,
        };
        Self { base: without_case(&self.base), tail, ..self }
    }

    /// Whether a search for the area's files has to enter `folder`.
    pub fn reaches_into(&self, folder: &Path) -> bool {
        let Ok(rest) = folder.strip_prefix(&self.base) else { return false };
        match &self.tail {
            Tail::Nothing => false,
            Tail::Everything => true,
            Tail::Glob(glob) => {
                let depth = glob.as_str().matches('/').count();
                glob.as_str().contains("**") || rest.components().count() <= depth
            }
        }
    }
}

/// The values of the variables, for one hook on one event.
#[derive(Clone)]
pub struct Variables {
    places: Places,
    checkout: Option<PathBuf>,
    policy: PathBuf,
    pub args: Vec<PathBuf>,
    /// Under `--all`, each project and its state folder. `{state}` then stands for all the states.
    pub projects: Option<Vec<(PathBuf, PathBuf)>>,
    session_folders: Option<Vec<PathBuf>>,
    transcripts: OnceLock<Vec<PathBuf>>,
}

impl Variables {
    /// With no `session_folders`, `{transcripts}` stands for all of the project's transcripts.
    pub fn new(places: &Places, policy: &Path, session_folders: Option<Vec<PathBuf>>) -> Self {
        Self {
            places: places.clone(),
            checkout: None,
            policy: policy.to_owned(),
            args: Vec::new(),
            projects: None,
            session_folders,
            transcripts: OnceLock::new(),
        }
    }

    pub fn without_transcripts(places: &Places, policy: &Path) -> Self {
        Self::new(places, policy, Some(Vec::new()))
    }

    /// Makes `{project}` stand for another worktree of the repository.
    pub fn in_checkout(self, checkout: PathBuf) -> Self {
        Self { checkout: Some(checkout), ..self }
    }

    pub fn project(&self) -> &Path {
        self.checkout.as_ref().unwrap_or(&self.places.project)
    }

    /// Replaces the variables in one word of a command line.
    pub fn fill_in(&self, word: &str) -> String {
        programs::VARIABLES.iter().fold(word.to_owned(), |word, name| {
            let placeholder = format!("{{{name}}}");
            let path = word.contains(&placeholder).then(|| self.get(name).pop()).flatten();
            path.map_or(word.clone(), |path| word.replace(&placeholder, &path.to_string_lossy()))
        })
    }

    /// The snapshot folder, with symlinks resolved. Every file call is checked against this path.
    pub fn snapshots(&self) -> PathBuf {
        let folder = self.places.snapshots();
        disk::real_path_from(&self.places.claude, &folder).unwrap_or(folder)
    }

    pub fn get(&self, name: &str) -> Vec<PathBuf> {
        let places = &self.places;
        match name {
            "project" => vec![self.project().into()],
            "state" => match &self.projects {
                Some(projects) => projects.iter().map(|(_, state)| state.clone()).collect(),
                None => vec![places.state()],
            },
            "projects" => self.projects.iter().flatten().map(|(path, _)| path.clone()).collect(),
            "home" => vec![places.home.clone()],
            "claude" => vec![places.claude.clone()],
            "policy" => vec![self.policy.clone()],
            "worktrees" => places.worktrees(),
            "git" => Vec::from_iter(places.git_folder()),
            "snapshots" => vec![self.snapshots()],
            "approvals" => places.approval_folders().into(),
            "restored" => Vec::from_iter(clients::restorable(places)),
            "past-transcripts" => clients::ALL
                .iter()
                .flat_map(|client| client.history.past_transcripts(places))
                .collect(),
            "stray-transcripts" => {
                clients::ALL.iter().flat_map(|client| client.history.strays(places)).collect()
            }
            "args" => self.args.clone(),
            "histories" => {
                let folders = clients::ALL.iter().flat_map(|client| client.history.folders(places));
                folders
                    .map(|folder| disk::real_path_from(&places.home, &folder).unwrap_or(folder))
                    .collect()
            }
            "transcripts" => self.transcripts.get_or_init(|| self.find_transcripts()).clone(),
            _ => Vec::new(),
        }
    }

    fn find_transcripts(&self) -> Vec<PathBuf> {
        let of_project = || clients::DEFAULT.history.past_transcripts(&self.places);
        let folders = self.session_folders.clone().unwrap_or_else(of_project);
        folders.iter().map(|folder| disk::real_path_or_given(folder)).collect()
    }
}
