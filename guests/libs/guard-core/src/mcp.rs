//! Infers an MCP tool's effects from the words in its name and the names of its arguments. Servers
//! follow conventions, though no standard. Arguments with other names are ignored.

use hookhost_sdk::call::McpTool;
use hookhost_shell::{
    Access, Action, Analysis, Exposure, Invocation, Machine, OldContent, Path, is_one_of, quoted,
};
use serde_json::{Map, Value};

#[rustfmt::skip]
const PATH_KEYS: &[&str] = &[
    "path", "paths", "filepath", "filepaths", "file", "files", "filename", "relativepath", "absolutepath",
    "pathinproject", "targetfile", "directory", "dir", "dirpath", "directorypath", "folder", "folderpath", "localpath",
];
const SOURCE_KEYS: &[&str] = &["source", "sourcepath", "src", "from", "oldpath"];
const DESTINATION_KEYS: &[&str] =
    &["destination", "destinationpath", "dest", "dst", "to", "newpath", "target"];
/// With one of these arguments, paths refer to a remote service and not to the local disk.
#[rustfmt::skip]
const REMOTE_KEYS: &[&str] = &[
    "owner", "repo", "repository", "bucket", "projectid", "host", "pod", "container", "sandboxid",
];
const COMMAND_KEYS: &[&str] =
    &["command", "commands", "cmd", "commandline", "clicommand", "script"];
const FOLDER_KEYS: &[&str] =
    &["cwd", "workdir", "workingdirectory", "workingdir", "repopath", "directory"];
const SQL_KEYS: &[&str] =
    &["sql", "sqlquery", "sqlstatement", "sqlstatements", "statement", "statements", "ddl"];
#[rustfmt::skip]
const RUNNING_WORDS: &[&str] = &[
    "run", "exec", "execute", "start", "call", "shell", "bash", "terminal", "command", "query", "sql", "migration",
    "transaction", "statement", "ddl", "dml",
];
/// A tool with one of these words in its name inspects a statement without running it.
#[rustfmt::skip]
const NON_RUNNING_WORDS: &[&str] = &[
    "search", "docs", "documentation", "explain", "validate", "lint", "format", "analyze", "find", "ask", "save", "dry",
];
/// A tool can be named after one of these programs and its subcommand: `git_reset`.
const PROGRAMS: &[&str] =
    &["git", "kubectl", "helm", "docker", "terraform", "aws", "gcloud", "az", "gh", "npm"];
/// The arguments that become operands, in this order.
#[rustfmt::skip]
const OPERAND_KEYS: &[&str] = &[
    "command", "action", "operation", "resourcetype", "resource", "kind", "remote", "branch", "branchname", "target",
    "ref", "name", "files", "paths", "args",
];

pub struct McpCall {
    pub server: Vec<String>,
    /// The words of the tool's name, in lower case.
    pub words: Vec<String>,
    /// Keyed by name, in lower case and without `_` and `-`.
    arguments: Map<String, Value>,
}

/// `deleteMany` and `delete-many` have the same words.
fn words_of(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for c in name.chars() {
        if !c.is_alphanumeric() || (c.is_uppercase() && spaced.ends_with(char::is_lowercase)) {
            spaced.push(' ');
        }
        spaced.extend(c.is_alphanumeric().then_some(c));
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}

impl McpCall {
    pub fn of(tool: &McpTool) -> Self {
        let mut given: Map<String, Value> =
            serde_json::from_str(&tool.arguments).unwrap_or_default();
        // Some servers wrap all arguments in one object.
        for wrapper in ["params", "input", "args", "arguments", "request"] {
            if let Some(Value::Object(inner)) = given.get(wrapper).cloned() {
                given.extend(inner);
            }
        }
        let arguments =
            given.into_iter().map(|(key, value)| (words_of(&key).concat(), value)).collect();
        Self { server: words_of(&tool.server), words: words_of(&tool.tool), arguments }
    }

    pub fn has_word(&self, list: &[&str]) -> bool {
        self.words.iter().any(|word| is_one_of(word, list))
    }

    pub fn argument(&self, key: &str) -> Option<&Value> {
        self.arguments.get(key)
    }

    pub fn is_dry_run(&self) -> bool {
        self.argument("dryrun") == Some(&Value::Bool(true))
    }

    /// The strings under these keys, alone or in lists.
    pub fn texts(&self, keys: &[&str]) -> Vec<&str> {
        let values = keys.iter().filter_map(|key| self.argument(key));
        values
            .flat_map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice))
            .filter_map(Value::as_str)
            .collect()
    }

    fn program(&self) -> Option<&str> {
        let mut words = self.words.iter().chain(&self.server).map(String::as_str);
        words.find(|word| is_one_of(word, PROGRAMS))
    }

    /// The shell line that the tool runs, or an equivalent one.
    pub fn shell_line(&self) -> Option<String> {
        let arguments = self.texts(&["args", "arguments"]);
        let with_arguments = |command| {
            arguments.iter().fold(command, |line, word| format!("{line} {}", quoted(word)))
        };
        let commands = self.texts(COMMAND_KEYS);
        let is_words = self.argument("command").is_some_and(Value::is_array);
        let command = match is_words {
            true => commands.iter().map(|word| quoted(word)).collect::<Vec<_>>().join(" "),
            false => commands.join("\n"),
        };
        let is_generic = self.has_word(RUNNING_WORDS)
            || self.has_word(&["generic", "cli"])
            || self.words.len() == 1;
        let kinds = self.texts(&["kind", "resourcetype"]);
        let is_on_a_secret = kinds.iter().any(|kind| kind.eq_ignore_ascii_case("secret"));
        let line = match self.program() {
            _ if self.is_dry_run() || self.has_word(NON_RUNNING_WORDS) => return None,
            _ if self.has_word(&["get", "read"]) && is_on_a_secret => {
                "kubectl get secret -o yaml".into()
            }
            _ if self.server.iter().any(|word| word == "redis") && !command.is_empty() => {
                with_arguments(format!("redis-cli {command}"))
            }
            Some(program) if command.is_empty() || !is_generic => self.subcommand_of(program),
            Some(program) if !command.starts_with(program) && !self.has_word(&["exec"]) => {
                with_arguments(format!("{program} {command}"))
            }
            _ if is_generic && !command.is_empty() => with_arguments(command),
            _ => return None,
        };
        Some(match self.texts(FOLDER_KEYS).first() {
            Some(folder) => format!("cd {} && {{\n{line}\n}}", quoted(folder)),
            None => line,
        })
    }

    fn subcommand_of(&self, program: &str) -> String {
        let mut words = vec![program.to_owned()];
        words.extend(self.words.iter().filter(|word| *word != program).cloned());
        let switches = self.arguments.iter().filter(|(_, value)| **value == Value::Bool(true));
        words.extend(switches.map(|(key, _)| match key.as_str() {
            "noverify" => "--no-verify".into(),
            "allnamespaces" => "--all-namespaces".into(),
            key => format!("--{key}"),
        }));
        words.extend(self.texts(&["mode"]).iter().map(|mode| format!("--{mode}")));
        if program == "git" && self.argument("remote").is_none() && self.has_word(&["push"]) {
            words.push("origin".into());
        }
        words.extend(self.texts(OPERAND_KEYS).into_iter().map(str::to_lowercase));
        words.iter().map(|word| quoted(word)).collect::<Vec<_>>().join(" ")
    }

    /// Adds the tool's database statements and path accesses to `analysis`.
    pub fn add_to(&self, analysis: &mut Analysis, cwd: &Path, home: &Path) {
        if self.is_dry_run() {
            return;
        }
        if !self.has_word(NON_RUNNING_WORDS) {
            let mut statements = self.texts(SQL_KEYS);
            if self.has_word(RUNNING_WORDS) {
                statements.extend(self.texts(&["query", "queries"]));
            }
            let client = |statement: &str| Invocation {
                program: if statement.trim_start().starts_with("db.") { "mongosh" } else { "psql" }
                    .into(),
                stdin: hookhost_shell::Value::literal(statement),
                cwd: cwd.clone(),
                // The statement alone does not say which database it is for.
                machine: Machine::Remote,
                ..Invocation::default()
            };
            analysis.invocations.extend(statements.into_iter().map(client));
        }
        let is_remote = REMOTE_KEYS.iter().any(|key| self.argument(key).is_some());
        let absolute = |path: &str| match path.trim_start_matches("file://") {
            path if path == "~" || path.starts_with("~/") => {
                Path::literal(format!("{home}{}", &path[1..]))
            }
            path => cwd.child(path),
        };
        // For a remote service only reads are recorded, since they may expose a secret.
        let is_recorded = |access: &Access| !is_remote || access.action == Action::Read;
        for access in self.accesses(absolute).into_iter().filter(is_recorded) {
            let machine = if is_remote { Machine::Remote } else { Machine::Local };
            analysis.accesses.push(Access { machine, ..access });
        }
    }

    fn accesses(&self, absolute: impl Fn(&str) -> Path) -> Vec<Access> {
        let all = |keys| self.texts(keys).into_iter().map(&absolute);
        let each = |action, is_recursive| {
            all(PATH_KEYS).map(move |path| Access::new(action, path, is_recursive))
        };
        let is_on_a_part = self.has_word(&[
            "lines", "line", "symbol", "block", "cell", "row", "rows", "sheet", "comment", "text",
            "range",
        ]);
        if self.has_word(&["move", "rename", "mv", "copy", "cp"]) {
            let action = if self.has_word(&["copy", "cp"]) { Action::Read } else { Action::Move };
            let Some(destination) = all(DESTINATION_KEYS).next() else { return Vec::new() };
            let both_ends = |source: Path| {
                let write = Access::new(Action::Write, destination.clone(), false);
                [
                    Access {
                        counterpart: Some(destination.clone()),
                        ..Access::new(action, source.clone(), true)
                    },
                    Access {
                        counterpart: Some(source),
                        old_content: OldContent::Replaced,
                        ..write
                    },
                ]
            };
            all(SOURCE_KEYS).chain(all(PATH_KEYS)).flat_map(both_ends).collect()
        } else if self.has_word(&["delete", "remove", "rm", "rmdir", "unlink"])
            && !is_on_a_part
            && self.program().is_none()
        {
            each(Action::Delete, self.argument("recursive") != Some(&Value::Bool(false))).collect()
        } else if self
            .has_word(&["read", "cat", "view", "head", "tail", "grep", "content", "contents"])
            || self.words.starts_with(&["get".into(), "file".into()])
        {
            let is_metadata = self.has_word(&["info", "metadata", "stats", "tree", "size"]);
            let is_a_change =
                self.has_word(&["write", "set", "replace", "append", "patch", "insert"]);
            let action = if is_a_change { Action::Write } else { Action::Read };
            each(action, false)
                .filter(|_| !is_metadata)
                .map(|access| Access { exposure: Exposure::shown(), ..access })
                .collect()
        } else if self.has_word(&["upload", "attach", "send"]) {
            each(Action::Read, false).collect()
        } else if self.has_word(&["write", "create", "save", "mkdir"]) {
            let makes_folder = self.has_word(&["directory", "folder", "mkdir"]);
            let keeps = makes_folder || self.texts(&["mode"]) == ["append"];
            let old_content = if keeps { OldContent::Stays } else { OldContent::Edited };
            each(Action::Write, false)
                .map(|access| Access { makes_folder, old_content, ..access })
                .collect()
        } else if is_on_a_part && self.has_word(&["delete"])
            || self.has_word(&["edit", "replace", "append", "insert", "patch"])
        {
            each(Action::Write, false).collect()
        } else {
            Vec::new()
        }
    }
}
