//! One checked `[[hook]]` or `[command.NAME]`.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use hookhost_base::limits::{
    DEFAULT_MEMORY_BYTES, DEFAULT_QUOTA_BYTES, DEFAULT_TIMEOUT, PROGRAM_TIMEOUT,
};
use hookhost_base::{Source, Span};
use hookhost_event::catalog::POST_TOOL_USE;
use hookhost_event::{Kind, LiftedBy, Matcher, Subject};

use crate::grants::{Grant, Pattern};
use crate::guest::Guest;
use crate::origin::{Place, Scope};
use crate::programs::CommandPattern;

#[derive(Clone, Debug)]
pub struct Hook {
    /// The hook's name in logs and messages.
    pub name: String,
    /// The events on which the hook runs. A command has none.
    pub on: Vec<String>,
    pub matcher: Matcher,
    pub when: Option<Condition>,
    pub once: bool,
    pub program: Program,
    pub rights: Rights,
    pub may: Vec<Kind>,
    /// The answer if the hook fails: `ask`, `deny`, `replace`, or none.
    pub on_error: Option<Kind>,
    /// A command has no timeout.
    pub timeout: Option<Duration>,
    /// What `--all` does to a command. If None, the flag is passed to the guest.
    pub all: Option<AllProjects>,
    pub scope: Scope,
    /// The folder of the file that defines the hook. `{policy}` stands for this folder.
    pub folder: PathBuf,
    pub is_from_preset: bool,
    /// The base file that defines the hook or names its preset, if inherited through `extends`.
    pub inherited_from: Option<Arc<Source>>,
    /// Each script file that is missing from the checkout, and the path of its approved copy.
    pub approved_copies: Vec<(PathBuf, PathBuf)>,
    /// Where each key's value is in the policy. The empty key is the hook's header.
    pub spans: Vec<(&'static str, Span)>,
    /// Where each string in a key's list is.
    pub item_spans: Vec<(&'static str, String, Span)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AllProjects {
    /// One run, in which `{state}` stands for every project's state.
    Together,
    /// One run in each project that has state, under that project's policy.
    Each,
    /// As `Each`, and also in each project that a client's past sessions name.
    Discover,
}

impl AllProjects {
    pub const NAMES: [&str; 3] = ["together", "each", "discover"];

    pub fn named(name: &str) -> Option<Self> {
        [Self::Together, Self::Each, Self::Discover].into_iter().find(|all| all.name() == name)
    }

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }
}

#[derive(Clone, Debug)]
pub enum Program {
    Guest(Arc<Guest>),
    Script(Script),
}

/// A program that runs as the client's own hooks do. It has all of the user's rights, unless its
/// hook has `confine = true`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Script {
    Shell(String),
    Exec(Vec<String>),
}

/// The rights of a hook's guest. Each field has a row in [the table of keys](super::keys).
#[derive(Clone, Debug)]
pub struct Rights {
    pub files: Vec<(Grant, Pattern)>,
    pub except: Vec<Pattern>,
    pub env: Vec<String>,
    pub repo: bool,
    pub keep: Vec<Pattern>,
    pub records: bool,
    pub run: Vec<CommandPattern>,
    pub network: bool,
    /// If None, a guest's programs are confined, and a script is not.
    pub confine: Option<bool>,
    pub notify: bool,
    pub through: Option<Arc<Guest>>,
    pub memory: u64,
    pub quota: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Condition {
    pub skills: Vec<String>,
    pub agents: Vec<String>,
    /// Whether a skill counts until the session ends, and not just until the next prompt.
    pub whole_session: bool,
}

impl Default for Rights {
    fn default() -> Self {
        Self {
            files: Vec::new(),
            except: Vec::new(),
            env: Vec::new(),
            repo: false,
            keep: Vec::new(),
            records: false,
            run: Vec::new(),
            network: false,
            confine: None,
            notify: false,
            through: None,
            memory: DEFAULT_MEMORY_BYTES,
            quota: DEFAULT_QUOTA_BYTES,
        }
    }
}

impl Rights {
    /// A command may write without limit, unless it has a `quota`.
    pub const COMMAND_QUOTA: u64 = u64::MAX;

    pub fn grant(&mut self, grant: Grant, patterns: Vec<Pattern>) {
        // A subcommand may repeat the grants of its command.
        let is_new = |pattern: &Pattern| {
            !self.files.iter().any(|(given, known)| *given == grant && known.text == pattern.text)
        };
        let new: Vec<_> = patterns.into_iter().filter(is_new).collect();
        self.files.extend(new.into_iter().map(|pattern| (grant, pattern)));
    }

    /// In `env`, `*` stands for every variable.
    pub fn sees_variable(&self, name: &str) -> bool {
        self.env.iter().any(|granted| granted == name || granted == "*")
    }

    pub fn takes_snapshots(&self) -> bool {
        !self.keep.is_empty()
    }

    pub fn writes(&self) -> bool {
        self.files.iter().any(|(grant, _)| grant.writes())
    }
}

impl Script {
    /// A line is split at white space, without its comment lines.
    pub fn words(&self) -> Vec<&str> {
        match self {
            Self::Shell(line) => {
                let code = line.lines().filter(|line| !line.trim_start().starts_with('#'));
                code.flat_map(str::split_whitespace).collect()
            }
            Self::Exec(words) => words.iter().map(String::as_str).collect(),
        }
    }

    pub fn has_usual_extension(file: &Path) -> bool {
        let usual =
            ["sh", "bash", "zsh", "js", "mjs", "cjs", "ts", "mts", "py", "rb", "pl", "php", "cmd"];
        file.extension().is_some_and(|extension| usual.iter().any(|known| extension == *known))
    }
}

impl Hook {
    /// A longer name is clipped.
    pub const NAME_CHARS: usize = 64;

    /// A hook on no event, with no grants and the default effects.
    pub fn new(name: &str, program: Program, scope: Scope, folder: &Path) -> Self {
        Self {
            name: name.to_owned(),
            on: Vec::new(),
            matcher: Matcher::default(),
            when: None,
            once: false,
            program,
            rights: Rights::default(),
            may: Kind::DEFAULT.to_vec(),
            on_error: None,
            timeout: Some(DEFAULT_TIMEOUT),
            all: None,
            scope,
            folder: folder.to_owned(),
            is_from_preset: false,
            inherited_from: None,
            approved_copies: Vec::new(),
            spans: Vec::new(),
            item_spans: Vec::new(),
        }
    }

    /// A hook with no name and an empty script, for the parser to fill in.
    pub(super) fn blank(scope: Scope, folder: &Path) -> Self {
        Self::new("", Program::Script(Script::Exec(Vec::new())), scope, folder)
    }

    /// A hook that runs `guest` with nothing granted.
    pub fn bare(guest: &Arc<Guest>, folder: &Path) -> Self {
        Self::new(&guest.name, Program::Guest(Arc::clone(guest)), Scope::Given, folder)
    }

    pub fn guest(&self) -> Option<&Arc<Guest>> {
        match &self.program {
            Program::Guest(guest) => Some(guest),
            Program::Script(_) => None,
        }
    }

    pub fn runs_guest(&self, name: &str) -> bool {
        self.guest().is_some_and(|guest| guest.name == name)
    }

    pub fn runs_a_builtin(&self) -> bool {
        self.guest().is_some_and(|guest| guest.builtin().is_some())
    }

    /// The hook's guest and its filter.
    pub fn guests(&self) -> impl Iterator<Item = &Arc<Guest>> {
        self.guest().into_iter().chain(&self.rights.through)
    }

    /// The same hook, with `change` applied to each of its guests.
    pub fn with_guests(&self, change: impl Fn(&Arc<Guest>) -> Arc<Guest>) -> Self {
        let mut hook = self.clone();
        hook.rights.through = hook.rights.through.as_ref().map(&change);
        if let Some(guest) = hook.guest() {
            hook.program = Program::Guest(change(guest));
        }
        hook
    }

    /// A policy named on the command line may be an administrator's, so its denials are final.
    pub fn can_be_lifted(&self, subject: &Subject) -> bool {
        subject.lifted_by != LiftedBy::Nothing
            && !(self.scope == Scope::Given && subject.kind == Kind::Deny)
    }

    /// While its config awaits approval, a preset's hook runs without config, unless it may allow.
    pub fn runs_before_approval(&self) -> bool {
        self.is_from_preset && !self.may.contains(&Kind::Allow)
    }

    /// hookhost writes a preset's messages, so the model may relay them if the client shows no
    /// messages. Relaying another hook's messages would give that hook the `context` effect.
    pub fn is_relayed(&self, kind: Kind) -> bool {
        self.is_from_preset && kind == Kind::Message
    }

    /// Whether the hook takes the value of every secret out of the output of the tools it matches.
    pub fn masks_output(&self) -> bool {
        let reads_everything =
            |(grant, pattern): &(Grant, Pattern)| *grant == Grant::Read && pattern.text == "/**";
        self.guest().and_then(|guest| guest.builtin()).is_some_and(|builtin| builtin.is_filter)
            && self.runs_on(POST_TOOL_USE)
            && self.may.contains(&Kind::Replace)
            && (self.when.is_none() && !self.once)
            && (self.rights.files.iter().any(reads_everything) && self.rights.except.is_empty())
            && self.rights.sees_variable("*")
    }

    pub fn is_script(&self) -> bool {
        self.guest().is_none()
    }

    /// Whether native code runs: the hook's script, or the programs of its guest.
    pub fn runs_programs(&self) -> bool {
        self.is_script() || !self.rights.run.is_empty()
    }

    pub fn confines_programs(&self) -> bool {
        self.rights.confine.unwrap_or(!self.is_script())
    }

    /// Whether all that the hook runs is held to its grants.
    pub fn is_sandboxed(&self) -> bool {
        !self.runs_programs() || self.confines_programs()
    }

    /// Whether running the hook can do more than give an answer.
    pub fn has_side_effects(&self) -> bool {
        self.runs_programs() || self.rights.writes() || self.rights.notify
    }

    pub fn default_timeout(&self) -> Duration {
        if self.rights.run.is_empty() { DEFAULT_TIMEOUT } else { PROGRAM_TIMEOUT }
    }

    pub fn is_command(&self) -> bool {
        self.on.is_empty()
    }

    /// The word after `hookhost`. A subcommand's name has a second word.
    pub fn command_word(&self) -> &str {
        self.name.split(' ').next().unwrap_or_default()
    }

    pub fn runs_on(&self, event: &str) -> bool {
        self.on.iter().any(|name| name == event)
    }

    /// The position of the item `text` in the list under `key`.
    pub fn item_place(&self, key: &str, text: &str) -> Place {
        let item = self.item_spans.iter().find(|(name, item, _)| *name == key && item == text);
        item.map_or_else(
            || self.place(key),
            |(.., span)| Place { base: self.inherited_from.clone(), span: span.clone() },
        )
    }

    /// The position of the value of `key`, or of the header if the hook has no such key.
    pub fn place(&self, key: &str) -> Place {
        let find = |key: &str| self.spans.iter().find(|(name, _)| *name == key);
        let span = find(key).or_else(|| find("")).map(|(_, span)| span.clone()).unwrap_or_default();
        Place { base: self.inherited_from.clone(), span }
    }
}

impl Condition {
    /// The active skill or agent that satisfies the condition, in words.
    pub fn met_by(&self, skills: &[String], agent: Option<&str>) -> Option<String> {
        let skill = skills.iter().find(|active| self.skills.iter().any(|s| same_name(s, active)));
        let agent = agent.filter(|active| self.agents.iter().any(|name| same_name(name, active)));
        skill.map(|name| format!("skill {name}")).or(agent.map(|name| format!("agent {name}")))
    }
}

/// The client reports a plugin's skill with or without its `plugin:` prefix, as it was called.
fn same_name(wanted: &str, active: &str) -> bool {
    let is_short_for =
        |short: &str, long: &str| long.split_once(':').is_some_and(|(_, n)| n == short);
    wanted == active || is_short_for(wanted, active) || is_short_for(active, wanted)
}
