//! Follows `npm run NAME`, and its equivalents in pnpm, yarn and bun.

use crate::interpreter::Interpreter;
use crate::options::{Grammar, Spellings};
use crate::{Entry, Invocation, is_one_of, paths};

const FOLDER_OPTIONS: Spellings = &["--prefix", "-C", "--dir", "--cwd"];
#[rustfmt::skip]
const VALUED: Spellings = &["--prefix", "-C", "--dir", "--cwd", "-w", "--workspace", "-F", "--filter"];
/// With these options, the script belongs to another package, or nothing runs.
const ELSEWHERE: Spellings =
    &["-w", "--workspace", "--workspaces", "-F", "--filter", "-r", "--recursive", "--help"];
/// The only scripts that npm runs without `run`.
const NPM_SHORTCUTS: &[&str] = &["test", "start", "stop", "restart"];
/// pnpm, yarn and bun run any script without `run`, unless its name is a built-in command.
const OWN_COMMANDS: &[&str] =
    &["install", "add", "remove", "update", "publish", "pack", "link", "init", "exec"];

impl Interpreter {
    pub(super) fn package_script(&mut self, call: &Invocation) {
        let options = Grammar::exact(VALUED).parse(&call.arguments);
        let (name, arguments) = match (call.program.as_str(), options.operand(0)) {
            (_, "run" | "run-script") => (options.operand(1), options.rest(2)),
            ("npm", "t") => ("test", options.rest(1)),
            ("npm", name) if !is_one_of(name, NPM_SHORTCUTS) => return,
            ("bun", "test" | "build") => return,
            (_, name) if is_one_of(name, OWN_COMMANDS) => return,
            (_, name) => (name, options.rest(1)),
        };
        if name.is_empty() || options.has(ELSEWHERE) {
            return;
        }
        let start = self.file_key(options.value(FOLDER_OPTIONS).unwrap_or("."));
        let Some((folder, package)) = self.package_around(&start) else { return };
        let script = |name: &str| package["scripts"][name].as_str().map(str::to_owned);
        let Some(main) = script(name) else { return };
        let main = if arguments.is_empty() { main } else { format!("{main} \"$@\"") };
        let around = |prefix: &str| {
            script(&format!("{prefix}{name}")).filter(|_| !options.has(&["--ignore-scripts"]))
        };
        self.in_script(|this| {
            for line in [around("pre"), Some(main), around("post")].into_iter().flatten() {
                this.subshell(|this| {
                    this.change_folder(&folder);
                    this.in_new_shell(call, &line, arguments.clone());
                });
            }
        });
    }

    /// The nearest `package.json`, with its folder.
    fn package_around(&mut self, start: &str) -> Option<(String, serde_json::Value)> {
        let mut folder = start;
        while self.entry_at(&format!("{folder}/package.json")) == Entry::Missing {
            folder = Some(paths::parent(folder))
                .filter(|parent| parent.starts_with('/') && *parent != folder)?;
        }
        let text = self.read_from_disk(&format!("{folder}/package.json"))?;
        Some((folder.to_owned(), serde_json::from_str(&text).ok()?))
    }
}
