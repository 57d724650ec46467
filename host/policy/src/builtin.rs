//! The guests and presets that come with hookhost. This is the one file of the host that names a
//! guest: all other code goes by the properties here.

#[derive(Debug)]
pub struct Builtin {
    pub name: &'static str,
    /// Its file in `guests/dist`.
    pub component: &'static str,
    /// Whether other hooks rely on it to keep secrets from them. Its config then needs trust.
    pub is_filter: bool,
    /// Whether it takes turns with its component's other guests on one instance, which keeps the
    /// analysis of the call.
    pub shares_analysis: bool,
    /// Whether it must weigh all files of a patch together.
    pub sees_whole_calls: bool,
    /// Whether it should see every shell line that runs.
    pub guards_the_shell: bool,
    /// Whether some hooks run it with no grants, though it imports files.
    pub files_are_optional: bool,
    /// The keys of its config that a project can make stricter with no approval. A guest that has
    /// any only objects and talks, so two versions of it can run side by side.
    pub tightened_by: &'static [(&'static str, Tightening)],
    /// The keys of a `[[rule]]` in its config that work only if the hook has some right.
    pub rules_need: &'static [(&'static str, Need)],
    /// The keys of its config that a project's store remembers, whatever a later policy says.
    pub retention_key: Option<&'static str>,
    pub patterns_key: Option<&'static str>,
    /// What it stores, as `init` says it.
    pub stores: Option<&'static str>,
}

#[derive(Clone, Copy, Debug)]
pub enum Need {
    Repo,
    Stat,
}

/// Which change to a key of config lets nothing more through.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tightening {
    MoreItems,
    FewerItems,
    /// An item goes from this list to the one that is named.
    MovedTo(&'static str),
    /// A table of switches that are on unless they are false.
    FewerSwitchedOff,
    /// More or wider `[[rule]]` tables, in any wording.
    MoreRules,
}

/// More under `ask` is not stricter, since listing a rule there can turn its denial into a question.
const GUARD_KEYS: &[(&str, Tightening)] = &[
    ("deny", Tightening::MoreItems),
    ("ask", Tightening::MovedTo("deny")),
    ("secrets", Tightening::MoreItems),
    ("allow", Tightening::FewerItems),
    ("folders", Tightening::FewerItems),
    ("packs", Tightening::FewerSwitchedOff),
];
const RULES_KEYS: &[(&str, Tightening)] = &[("rule", Tightening::MoreRules)];

const fn guest(name: &'static str, component: &'static str) -> Builtin {
    Builtin {
        name,
        component,
        is_filter: false,
        shares_analysis: false,
        sees_whole_calls: false,
        guards_the_shell: false,
        files_are_optional: false,
        tightened_by: &[],
        rules_need: &[],
        retention_key: None,
        patterns_key: None,
        stores: None,
    }
}

const fn analyser(name: &'static str) -> Builtin {
    Builtin { shares_analysis: true, sees_whole_calls: true, ..guest(name, "guards") }
}

/// Serves the `shell` import.
pub static SHELL_PARSER: Builtin = analyser("shell");

pub static GUESTS: [Builtin; 9] = [
    Builtin { guards_the_shell: true, tightened_by: GUARD_KEYS, ..analyser("command-guard") },
    Builtin { guards_the_shell: true, tightened_by: GUARD_KEYS, ..analyser("path-guard") },
    analyser("undo"),
    Builtin {
        files_are_optional: true,
        tightened_by: RULES_KEYS,
        rules_need: &[("branch", Need::Repo), ("path", Need::Stat)],
        sees_whole_calls: false,
        ..analyser("rules")
    },
    Builtin {
        is_filter: true,
        files_are_optional: true,
        patterns_key: Some("patterns"),
        ..guest("sanitizer", "sanitizer")
    },
    Builtin { stores: Some("which skills were used"), ..guest("skill-tracker", "skill-tracker") },
    Builtin {
        retention_key: Some("retention_months"),
        stores: Some("each session's transcript, with secrets redacted"),
        ..guest("archiver", "archiver")
    },
    analyser("approve-reads"),
    guest("secrets", "sanitizer"),
];

pub const DEFAULT_PRESET: &str = "default";
/// These run no guard, and go beside another preset.
pub const ADD_ON_PRESETS: [&str; 2] = ["approve-reads", "secrets"];

pub const PRESETS: [(&str, &str); 7] = [
    (DEFAULT_PRESET, include_str!("../presets/default.toml")),
    ("guards", include_str!("../presets/guards.toml")),
    ("observe", include_str!("../presets/observe.toml")),
    ("strict", include_str!("../presets/strict.toml")),
    ("approve-reads", include_str!("../presets/approve-reads.toml")),
    ("secrets", include_str!("../presets/secrets.toml")),
    ("none", include_str!("../presets/none.toml")),
];

pub const COMMANDS: &str = include_str!("../presets/commands.toml");
/// Their lines in `hookhost --help`.
pub const COMMAND_SUMMARIES: [(&str, &str); 3] = [
    ("archive", "Search, read and maintain the archived sessions"),
    ("skills", "Show which skills get used"),
    ("sanitize", "Redact secrets from files or stdin"),
];
