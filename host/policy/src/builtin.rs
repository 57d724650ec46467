//! The guests and presets embedded in the binary.

#[derive(Debug)]
pub struct Builtin {
    pub name: &'static str,
    pub component: &'static [u8],
    /// Recorded by `guests/build`, so that no event has to hash the component.
    sha256_line: &'static str,
    /// Whether other hooks rely on it to keep secrets from them. Its config then needs trust.
    pub is_filter: bool,
    /// Whether it has `stat` on every path, as the guards' preset has it, without a hook saying so.
    /// Hooks written for release 1.0 do not say so, and would miss a path behind a symlink.
    pub follows_symlinks: bool,
    /// Whether a policy's own guest can have its name, as one could in release 1.0.
    pub yields_its_name: bool,
    /// Whether it must weigh all files of a patch together.
    pub sees_whole_calls: bool,
    /// The keys of its config that a project can make stricter with no approval. A guest that has
    /// any only objects and talks, so two versions of it can run side by side.
    pub tightened_by: &'static [(&'static str, Tightening)],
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

pub const ARCHIVER: &str = "archiver";
pub const SANITIZER: &str = "sanitizer";
/// The two keys of config that a store [remembers](hookhost_store::safeguards).
pub const RETENTION_KEY: &str = "retention_months";
pub const PATTERNS_KEY: &str = "patterns";

impl Builtin {
    pub fn sha256(&self) -> &'static str {
        self.sha256_line.trim_end()
    }
}

macro_rules! embed {
    ($name:literal) => {
        Builtin {
            name: $name,
            component: include_bytes!(concat!("../../../guests/dist/", $name, ".wasm")),
            sha256_line: include_str!(concat!("../../../guests/dist/", $name, ".sha256")),
            is_filter: false,
            follows_symlinks: false,
            yields_its_name: false,
            sees_whole_calls: false,
            tightened_by: &[],
        }
    };
}

/// It serves the `shell` import too.
pub static GUARDS: Builtin = Builtin { sees_whole_calls: true, ..embed!("guards") };
static REDACTOR: Builtin = embed!("sanitizer");

pub static GUESTS: [Builtin; 9] = [
    Builtin { name: "command-guard", tightened_by: GUARD_KEYS, ..GUARDS },
    Builtin { name: "path-guard", tightened_by: GUARD_KEYS, ..GUARDS },
    Builtin { name: "undo", yields_its_name: true, ..GUARDS },
    Builtin { follows_symlinks: true, tightened_by: RULES_KEYS, ..embed!("rules") },
    Builtin { is_filter: true, ..REDACTOR },
    embed!("skill-tracker"),
    embed!("archiver"),
    Builtin { name: "approve-reads", yields_its_name: true, ..GUARDS },
    Builtin { name: "secrets", yields_its_name: true, ..REDACTOR },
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
