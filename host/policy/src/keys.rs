//! The one table of a hook's keys and rights. The parser, the schema, the descriptions, `guest
//! inspect` and trust all read it.
//!
//! The table destructures [`Hook`] and [`Rights`] field by field, so a field that has no row does
//! not compile. [`Approval`] has no default, so every row says whether it needs approval.

#![deny(unused_variables)]

use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;

use hookhost_base::limits::{DEFAULT_MEMORY_BYTES, DEFAULT_QUOTA_BYTES};
use hookhost_base::text;
use hookhost_event::Kind;

use self::Approval::{Exempt, NeededIf, NotNeeded};
use crate::grants::{Grant, Pattern};
use crate::hook::{AllProjects, Condition, Hook, Program, Rights, Script};
use crate::origin::Scope;
use crate::programs::CommandPattern;
use crate::reader::Item;
use crate::values::ValueReader;

/// One key of a `[[hook]]` or `[command.NAME]`, with the value that one hook gives it.
pub struct Key<'a> {
    pub name: &'static str,
    /// The description that editors show, through the schema.
    pub help: &'static str,
    pub group: Group,
    pub setting: Setting<'a>,
    pub approval: Approval,
    /// What the key lets a guest do with its imports.
    pub unlocks: &'static [Ability],
    /// Stores the key's value in a hook. A bad value is reported, and leaves the default.
    pub read: fn(&mut ValueReader, &Item, &mut Hook),
}

/// What a key is about. A hook is written out in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Group {
    /// When the hook runs.
    Trigger,
    /// What the hook runs.
    Program,
    /// What the guest can access. The user sees each of these keys before approving the hook.
    Access,
    /// The filter on the guest's input.
    Filter,
    /// Keys that only a command takes.
    Command,
    /// The hook's allowed effects, failure answer and timeout.
    Answer,
    /// The guest's memory and write limits.
    Budget,
}

/// A key's type and value. An empty list, `None` and `false` stand for the key's default.
#[derive(Clone, Copy)]
pub enum Setting<'a> {
    Flag(bool),
    /// A flag whose default depends on the hook.
    Switch(Option<bool>),
    Commands(&'a [CommandPattern]),
    Text(Option<&'a str>),
    Names(&'a [String]),
    Patterns(&'a [Pattern]),
    /// All of a hook's patterns. Only those with this grant belong to the key.
    Files(Grant, &'a [(Grant, Pattern)]),
    Size {
        bytes: u64,
        default: u64,
    },
    Duration(Option<Duration>),
    Events(&'a [String]),
    Condition(Option<&'a Condition>),
    Script(Option<&'a Script>),
    Effects(Option<&'a [Kind]>),
    OnError(Option<Kind>),
}

/// How a key in a project's policy affects the user's approval.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Approval {
    /// If true, the hook waits for approval. A change to the key ends an approval.
    NeededIf(bool),
    /// The key needs no approval by itself. A change to it still ends an approval.
    NotNeeded,
    /// The key needs no approval, and can change without ending one.
    Exempt,
}

/// Something that a guest could do, as `guest inspect` words it.
pub struct Ability {
    pub words: &'static str,
    /// Whether importing this function of this interface gives the ability. hookhost's own
    /// interfaces come without their package. The first ability that matches counts.
    pub comes_with: fn(interface: &str, function: &str) -> bool,
}

impl Key<'_> {
    pub fn is_for_hooks(&self) -> bool {
        self.group != Group::Command
    }

    /// Whether the kernel can hold a script to the key.
    pub fn is_for_confined_scripts(&self) -> bool {
        ["read", "write", "except", "env", "network"].contains(&self.name)
    }

    /// Whether a `[command.NAME]` takes the key. A script takes none of these unless it is confined.
    pub fn is_for_guests(&self) -> bool {
        match self.group {
            Group::Access | Group::Filter | Group::Command | Group::Budget => true,
            Group::Program => self.name == "guest",
            Group::Trigger | Group::Answer => false,
        }
    }

    fn help(self, help: &'static str) -> Self {
        Self { help, ..self }
    }

    fn unlocking(self, unlocks: &'static [Ability]) -> Self {
        Self { unlocks, ..self }
    }

    fn read_by(self, read: fn(&mut ValueReader, &Item, &mut Hook)) -> Self {
        Self { read, ..self }
    }
}

fn key<'a>(name: &'static str, group: Group, setting: Setting<'a>, approval: Approval) -> Key<'a> {
    Key { name, help: "", group, setting, approval, unlocks: &[], read: |_, _, _| {} }
}

/// The table with blank values, for callers that have no hook.
pub fn all() -> impl Iterator<Item = &'static Key<'static>> + Clone {
    static BLANK: LazyLock<Hook> = LazyLock::new(|| Hook::blank(Scope::Default, Path::new("")));
    static KEYS: LazyLock<Vec<Key>> = LazyLock::new(|| of(&BLANK).collect());
    KEYS.iter()
}

/// The table, with the values of `hook`.
pub fn of(hook: &Hook) -> impl Iterator<Item = Key<'_>> {
    let Hook {
        name: _,
        on,
        matcher,
        when,
        once,
        program,
        rights,
        may,
        on_error,
        timeout,
        all,
        // These say where the hook came from. No key sets them.
        scope: _,
        folder: _,
        is_from_preset: _,
        inherited_from: _,
        approved_copies: _,
        spans: _,
        item_spans: _,
    } = hook;
    let (guest, script) = match program {
        Program::Guest(guest) => (Some(guest.name.as_str()), None),
        Program::Script(script) => (None, Some(script)),
    };
    let matcher = (!matcher.matches_everything()).then_some(matcher.text.as_str());
    let has_default_effects = *may == Kind::DEFAULT || hook.is_command();
    let effects = (!has_default_effects).then_some(may.as_slice());
    let has_further_effects = may.iter().any(|kind| !Kind::DEFAULT.contains(kind));
    let timeout = timeout.filter(|timeout| *timeout != hook.default_timeout());
    let keys = [
        // A command runs on no event, and has access to the user's terminal.
        key("on", Group::Trigger, Setting::Events(on), NeededIf(hook.is_command()))
            .help("The events on which it runs.")
            .read_by(|values, item, hook| hook.on = values.events(item)),
        key("matcher", Group::Trigger, Setting::Text(matcher), NotNeeded)
            .help("Names or a regex, as in the client's settings.")
            .read_by(|values, item, hook| hook.matcher = values.matcher(item).unwrap_or_default()),
        // A hook has exactly one of `guest` and `command`, so the parser reads the two together.
        key("guest", Group::Program, Setting::Text(guest), NotNeeded).help("The guest to run."),
        key("command", Group::Program, Setting::Script(script), NeededIf(script.is_some()))
            .help("A script to run instead. It is not sandboxed without `confine = true`."),
        // The name is never written out: hooks that differ only in name are the same hook.
        key("name", Group::Program, Setting::Text(None), Exempt)
            .help("What logs call it.")
            .read_by(|values, item, hook| {
                hook.name =
                    text::clip(values.reader.string(item).unwrap_or_default(), Hook::NAME_CHARS);
            }),
        key("when", Group::Trigger, Setting::Condition(when.as_ref()), NotNeeded)
            .help("Runs it only while a skill or agent is active.")
            .read_by(|values, item, hook| hook.when = values.condition(item)),
        key("once", Group::Trigger, Setting::Flag(*once), NotNeeded)
            .help("Runs it once per session.")
            .read_by(|values, item, hook| hook.once = values.reader.flag(item).unwrap_or_default()),
        key("may", Group::Answer, Setting::Effects(effects), NeededIf(has_further_effects))
            .help("The effects it can have.")
            .read_by(|values, item, hook| hook.may = values.effects(item)),
        key("on_error", Group::Answer, Setting::OnError(*on_error), Exempt)
            .help("The answer if it fails.")
            .read_by(|values, item, hook| hook.on_error = values.on_error(item)),
        key("timeout", Group::Answer, Setting::Duration(timeout), Exempt)
            .help("Such as 500ms. The default is 2s, or 1m with `run`.")
            .read_by(|values, item, hook| {
                hook.timeout = values.reader.duration(item).or(hook.timeout)
            }),
        key("all", Group::Command, Setting::Text(all.map(AllProjects::name)), NotNeeded)
            .help("What `--all` does: together, each or discover.")
            .read_by(|values, item, hook| {
                let name = values.reader.choice(item, "scope", &AllProjects::NAMES);
                hook.all = name.and_then(AllProjects::named);
            }),
    ];
    keys.into_iter().chain(of_rights(rights, hook))
}

fn of_rights<'a>(rights: &'a Rights, hook: &Hook) -> impl Iterator<Item = Key<'a>> + use<'a> {
    let Rights {
        files,
        except,
        env,
        repo,
        keep,
        records,
        run,
        network,
        confine,
        notify,
        through,
        memory,
        quota,
    } = rights;
    let grants = |grant| files.iter().any(|(given, _)| *given == grant);
    let file_key = |grant: Grant, approval: Approval| {
        key(grant.name(), Group::Access, Setting::Files(grant, files), approval)
    };
    // A built-in guest that only denies, asks or adds text cannot leak what `stat` shows.
    let has_only_default_effects = hook
        .guest()
        .and_then(|guest| guest.builtin())
        .is_some_and(|builtin| !builtin.tightened_by.is_empty());
    let filter = through.as_ref().map(|filter| filter.name.as_str());
    let memory_size = Setting::Size { bytes: *memory, default: DEFAULT_MEMORY_BYTES };
    let default_quota = if hook.is_command() { Rights::COMMAND_QUOTA } else { DEFAULT_QUOTA_BYTES };
    let quota_size = Setting::Size { bytes: *quota, default: default_quota };
    [
        file_key(Grant::Stat, NeededIf(grants(Grant::Stat) && !has_only_default_effects))
            .help("Paths whose existence, kind and size it may see.")
            .unlocking(&[SEE_FILES])
            .read_by(|values, item, hook| hook.rights.grant(Grant::Stat, values.patterns(item))),
        file_key(Grant::Read, NeededIf(grants(Grant::Read)))
            .help("Paths that it may list and read.")
            .unlocking(&[READ_FILES, READ_WASI_FOLDERS])
            .read_by(|values, item, hook| hook.rights.grant(Grant::Read, values.patterns(item))),
        file_key(Grant::Append, NeededIf(grants(Grant::Append)))
            .help("Files that it may create and add to.")
            .unlocking(&[APPEND_TO_FILES])
            .read_by(|values, item, hook| hook.rights.grant(Grant::Append, values.patterns(item))),
        file_key(Grant::Write, NeededIf(grants(Grant::Write)))
            .help("Files that it may read, change and remove.")
            .unlocking(&[CHANGE_FILES])
            .read_by(|values, item, hook| hook.rights.grant(Grant::Write, values.patterns(item))),
        key("except", Group::Access, Setting::Patterns(except), NotNeeded)
            .help("Paths taken out of all its grants.")
            .read_by(|values, item, hook| hook.rights.except = values.patterns(item)),
        key("env", Group::Access, Setting::Names(env), NeededIf(!env.is_empty()))
            .help("Environment variables that it may see. `*` is all of them, API keys included.")
            .unlocking(&[READ_ENV])
            .read_by(|values, item, hook| hook.rights.env = values.names(Some(item))),
        key("repo", Group::Access, Setting::Flag(*repo), NeededIf(*repo))
            .help("Lets it ask git about branches and files.")
            .unlocking(&[ASK_GIT])
            .read_by(|values, item, hook| {
                hook.rights.repo = values.reader.flag(item).unwrap_or_default()
            }),
        key("keep", Group::Access, Setting::Patterns(keep), NeededIf(!keep.is_empty()))
            .help("Paths that it may have saved in a checkpoint.")
            .unlocking(&[KEEP_FILES])
            .read_by(|values, item, hook| hook.rights.keep = values.patterns(item)),
        key("records", Group::Command, Setting::Flag(*records), NeededIf(*records))
            .help("Lets it read hookhost's own logs, redact them again, and erase a session from them.")
            .unlocking(&[EDIT_RECORDS])
            .read_by(|values, item, hook| {
                hook.rights.records = values.reader.flag(item).unwrap_or_default()
            }),
        key("run", Group::Access, Setting::Commands(run), NeededIf(!run.is_empty()))
            .help("Programs that it may start. `*` is one argument that is no option, and `**` any further ones.")
            .unlocking(&[RUN_PROGRAMS])
            .read_by(|values, item, hook| hook.rights.run = values.commands(item)),
        key("network", Group::Access, Setting::Flag(*network), NeededIf(*network))
            .help("Lets its confined programs use the network.")
            .read_by(|values, item, hook| {
                hook.rights.network = values.reader.flag(item).unwrap_or_default()
            }),
        // Whatever this key applies to needs approval by itself.
        key("confine", Group::Access, Setting::Switch(*confine), NotNeeded)
            .help("True holds a script to the hook's grants. False gives a guest's programs all your rights.")
            .read_by(|values, item, hook| hook.rights.confine = values.reader.flag(item)),
        key("notify", Group::Access, Setting::Flag(*notify), NeededIf(*notify))
            .help("Lets it show a notice on the desktop or in the terminal.")
            .unlocking(&[NOTIFY])
            .read_by(|values, item, hook| {
                hook.rights.notify = values.reader.flag(item).unwrap_or_default()
            }),
        key("through", Group::Filter, Setting::Text(filter), NotNeeded)
            .help("A filter guest that sees its input first.")
            .read_by(|values, item, hook| hook.rights.through = values.guest(item)),
        key("memory", Group::Budget, memory_size, NeededIf(*memory > DEFAULT_MEMORY_BYTES))
            .help("Such as 64MiB. The default is 256MiB.")
            .read_by(|values, item, hook| {
                hook.rights.memory = values.reader.size(item).unwrap_or(DEFAULT_MEMORY_BYTES);
            }),
        // A quota matters only with a write grant, and the grant needs approval.
        key("quota", Group::Budget, quota_size, NotNeeded)
            .help("What it may write per event. The default is 128MiB.")
            .read_by(|values, item, hook| {
                hook.rights.quota = values.reader.size(item).unwrap_or(DEFAULT_QUOTA_BYTES);
            }),
    ]
    .into_iter()
}

const SEE_FILES: Ability = Ability {
    words: "see whether files exist, if granted `stat`",
    comes_with: |interface, function| {
        matches!(
            (interface, function),
            ("files", "stat" | "resolve" | "resolve-entry")
                | ("session", "authorship-of" | "work-moved-to")
                | ("snapshots", "would-fit" | "rely-on")
        )
    },
};

const READ_FILES: Ability = Ability {
    words: "read files, if granted `read`",
    comes_with: |interface, function| {
        interface == "files" && (function.starts_with("read") || function == "list-folder")
    },
};

const READ_WASI_FOLDERS: Ability = Ability {
    words: "read whole folders, if granted `read` on `DIR/**`",
    comes_with: |interface, function| {
        interface.starts_with("wasi:filesystem") || function.starts_with("path_")
    },
};

const APPEND_TO_FILES: Ability = Ability {
    words: "add to files, if granted `append`",
    comes_with: |interface, function| (interface, function) == ("files", "append"),
};

const CHANGE_FILES: Ability = Ability {
    words: "change and remove files, if granted `write`",
    comes_with: |interface, _| interface == "files",
};

const ASK_GIT: Ability = Ability {
    words: "see branches, and the names and states of a repository's files, if granted `repo`",
    comes_with: |interface, function| interface == "repo" || function == "own-commits",
};

const KEEP_FILES: Ability = Ability {
    words: "have files saved in a checkpoint that it cannot read, if granted `keep`",
    comes_with: |interface, _| interface == "snapshots",
};

const EDIT_RECORDS: Ability = Ability {
    words: "read hookhost's own logs, redact them again, and erase a session from them, if granted `records`",
    comes_with: |interface, _| interface == "records",
};

const RUN_PROGRAMS: Ability = Ability {
    words: "start programs, if `run` lists them, and reach the network through those, if granted `network`",
    comes_with: |interface, _| interface == "programs",
};

const NOTIFY: Ability = Ability {
    words: "show notices on your desktop, if granted `notify`",
    comes_with: |interface, _| interface == "notices",
};

const READ_ENV: Ability = Ability {
    words: "read environment variables, if `env` names them",
    comes_with: |interface, function| {
        matches!(
            (interface, function),
            ("host", "env" | "environment") | ("wasi:cli/environment", _) | (_, "environ_get")
        )
    },
};
