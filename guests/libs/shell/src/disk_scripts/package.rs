//! Follows `npm run NAME`, and its equivalents in pnpm, yarn and bun.

use super::follow::{in_script, read_from_disk};
use crate::files::Files;
use crate::new_shell::in_new_shell;
use crate::options::{Grammar, Spellings};
use crate::shell::Shell;
use crate::tools::NPM;
use crate::{Entry, Invocation, Path, Value, is_one_of};

const FOLDER_OPTIONS: Spellings = &["--prefix", "-C", "--dir", "--cwd"];
/// With these options, the script belongs to another package, or nothing runs.
const ELSEWHERE: Spellings =
    &["-w", "--workspace", "--workspaces", "-F", "--filter", "-r", "--recursive", "--help"];
/// The only scripts that npm runs without `run`.
const NPM_SHORTCUTS: &[&str] = &["test", "start", "stop", "restart"];
/// pnpm, yarn and bun run any script without `run`, unless its name is a built-in command.
const OWN_COMMANDS: &[&str] =
    &["install", "add", "remove", "update", "publish", "pack", "link", "init", "exec"];

pub fn package_script(shell: &mut Shell, call: &Invocation) {
    let options = Grammar::exact(&["-w", "--workspace"]).of(&NPM).parse(&call.arguments);
    let (name, arguments) = match (call.program.as_str(), options.operand(0).as_str()) {
        (_, "run" | "run-script") => (options.operand(1).as_str(), options.rest(2)),
        ("npm", "t") => ("test", options.rest(1)),
        ("npm", name) if !is_one_of(name, NPM_SHORTCUTS) => return,
        ("bun", "test" | "build") => return,
        (_, name) if is_one_of(name, OWN_COMMANDS) => return,
        (_, name) => (name, options.rest(1)),
    };
    if name.is_empty() || options.has(ELSEWHERE) {
        return;
    }
    let start = shell.resolve(options.value(FOLDER_OPTIONS).unwrap_or(&".".into()));
    let Some((folder, package)) = package_around(shell, start) else { return };
    let script = |name: &str| package["scripts"][name].as_str().map(Value::literal);
    let Some(main) = script(name) else { return };
    let main = if arguments.is_empty() { main } else { main + " \"$@\"" };
    let around = |prefix: &str| {
        script(&format!("{prefix}{name}")).filter(|_| !options.has(&["--ignore-scripts"]))
    };
    in_script(shell, |shell| {
        for line in [around("pre"), Some(main), around("post")].into_iter().flatten() {
            shell.subshell(|shell| {
                shell.change_folder(&folder);
                in_new_shell(shell, call, &line, arguments.clone());
            });
        }
    });
}

/// The nearest `package.json`, with its folder.
fn package_around(shell: &mut Shell, mut folder: Path) -> Option<(Path, serde_json::Value)> {
    while shell.entry_at(&folder.join("package.json")) == Entry::Missing {
        folder =
            Some(folder.parent()).filter(|parent| parent.is_absolute() && *parent != folder)?;
    }
    let text = read_from_disk(shell, &folder.join("package.json"))?;
    Some((folder, serde_json::from_str(&text).ok()?))
}
