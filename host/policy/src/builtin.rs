//! The guests and presets that come with hookhost. This is the one file of the host that names a
//! guest: all other code uses the properties here.

#[derive(Debug)]
pub struct Builtin {
    pub name: &'static str,
    /// Its file in `guests/dist`.
    pub component: &'static str,
    /// The same guest with its commands, if those are too large to compile and load for an event.
    pub with_commands: Option<&'static Builtin>,
    /// Whether other hooks rely on this guest to redact their input. Its config then needs trust.
    pub is_filter: bool,
    /// Whether the guest shares one instance with the other guests of its component. The instance
    /// caches the analysis of the call.
    pub shares_analysis: bool,
    /// Whether the guest must see all files of a patch together.
    pub sees_whole_calls: bool,
    /// Whether the guest should see every shell line that runs.
    pub guards_the_shell: bool,
    /// Whether some hooks run the guest with no grants, though it imports `files`.
    pub files_are_optional: bool,
    /// Whether the user's preset runs the guest in every project, even with `fallback`.
    pub ignores_fallback: bool,
    /// The config keys that a project can make stricter without approval. A guest with such keys
    /// only denies, asks or adds text, so two versions of the guest can run side by side.
    pub tightened_by: &'static [(&'static str, Tightening)],
    /// The keys of a `[[rule]]` in its config that work only if the hook has some right.
    pub rules_need: &'static [(&'static str, Need)],
    /// The config keys whose values a project's store remembers, whatever a later policy says.
    pub retention_key: Option<&'static str>,
    pub patterns_key: Option<&'static str>,
    /// What the guest stores, in the words that `init` prints.
    pub stores: Option<&'static str>,
}

#[derive(Clone, Copy, Debug)]
pub enum Need {
    Repo,
    Stat,
    Run,
    Notify,
}

/// Which change to a config key is at least as strict as the old value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tightening {
    MoreItems,
    FewerItems,
    /// An item moves from this list to the named list.
    MovedTo(&'static str),
    /// A table of switches that are on unless they are false.
    FewerSwitchedOff,
    /// More or wider `[[rule]]` tables, in any wording.
    MoreRules,
    /// A limit is set, or set lower.
    Lower,
}

/// Adding to `ask` is not stricter, since listing a rule there can turn its deny into an ask.
const GUARD_KEYS: &[(&str, Tightening)] = &[
    ("deny", Tightening::MoreItems),
    ("ask", Tightening::MovedTo("deny")),
    ("secrets", Tightening::MoreItems),
    ("allow", Tightening::FewerItems),
    ("folders", Tightening::FewerItems),
    ("packs", Tightening::FewerSwitchedOff),
];
const BUDGET_KEYS: &[(&str, Tightening)] =
    &[("session_usd", Tightening::Lower), ("day_usd", Tightening::Lower)];
const RULES_KEYS: &[(&str, Tightening)] = &[("rule", Tightening::MoreRules)];

const fn guest(name: &'static str, component: &'static str) -> Builtin {
    Builtin {
        name,
        component,
        with_commands: None,
        is_filter: false,
        shares_analysis: false,
        sees_whole_calls: false,
        guards_the_shell: false,
        files_are_optional: false,
        ignores_fallback: false,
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

pub static GUESTS: [Builtin; 10] = [
    Builtin { guards_the_shell: true, tightened_by: GUARD_KEYS, ..analyser("command-guard") },
    Builtin { guards_the_shell: true, tightened_by: GUARD_KEYS, ..analyser("path-guard") },
    analyser("undo"),
    Builtin {
        files_are_optional: true,
        tightened_by: RULES_KEYS,
        rules_need: &[
            ("branch", Need::Repo),
            ("path", Need::Stat),
            ("run", Need::Run),
            ("notify", Need::Notify),
        ],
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
        with_commands: Some(&guest("archiver", "archiver-commands")),
        retention_key: Some("retention_months"),
        stores: Some("each session's transcript, with secrets redacted"),
        ..guest("archiver", "archiver")
    },
    analyser("approve-reads"),
    Builtin { sees_whole_calls: false, ..analyser("secrets") },
    Builtin { ignores_fallback: true, tightened_by: BUDGET_KEYS, ..guest("budget", "budget") },
];

pub const DEFAULT_PRESET: &str = "default";
/// These presets run no guard, and are combined with another preset.
pub const ADD_ON_PRESETS: [&str; 3] = ["approve-reads", "secrets", "budget"];

pub const PRESETS: [(&str, &str); 8] = [
    (DEFAULT_PRESET, include_str!("../presets/default.toml")),
    ("guards", include_str!("../presets/guards.toml")),
    ("observe", include_str!("../presets/observe.toml")),
    ("strict", include_str!("../presets/strict.toml")),
    ("approve-reads", include_str!("../presets/approve-reads.toml")),
    ("secrets", include_str!("../presets/secrets.toml")),
    ("budget", include_str!("../presets/budget.toml")),
    ("none", include_str!("../presets/none.toml")),
];

pub const COMMANDS: &str = include_str!("../presets/commands.toml");
/// The command that prints past tool calls, for `replay`.
pub const PAST_CALLS: [&str; 2] = ["archive", "calls"];
/// The command that prints each session's cost, for `log --format otlp`.
pub const SESSION_COSTS: [&str; 4] = ["archive", "stats", "--by=session", "--format=json"];
/// The built-in commands' lines in `hookhost --help`.
pub const COMMAND_SUMMARIES: [(&str, &str); 4] = [
    ("report", "Show what the agents did, and what it cost"),
    ("archive", "Search, read and maintain the archived sessions"),
    ("skills", "Show which skills get used"),
    ("sanitize", "Redact secrets from files or stdin"),
];
