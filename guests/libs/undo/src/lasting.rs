//! What a command does beyond this machine's files, which an undo says that it cannot take back.

use hookhost_shell::command::Command;
use hookhost_shell::{Invocation, Machine, is_one_of};

/// Programs, the subcommands with which they act, and what that is. With no subcommands, any use.
#[rustfmt::skip]
const EFFECTS: &[(&[&str], &[&str], &str)] = &[
    (&["git", "docker", "podman"], &["push"], "a push"),
    (&["npm", "pnpm", "yarn", "cargo", "uv", "poetry", "twine", "gem"], &["publish", "upload", "push"], "a published package"),
    (&["gh", "glab"], &["create", "merge", "close", "comment", "review", "edit", "delete"], "a change on the forge"),
    (&["kubectl", "helm", "terraform", "tofu", "pulumi", "vercel", "wrangler", "fly"],
        &["apply", "create", "delete", "deploy", "destroy", "install", "uninstall", "up", "upgrade"], "a change to a deployment"),
    (&["psql", "mysql", "mariadb", "mongosh", "redis-cli", "createdb", "dropdb"], &[], "any change in a database server"),
];

pub fn effect_of(call: &Invocation) -> Option<String> {
    if call.machine == Machine::Remote {
        return Some("what ran on another machine, or in a container".into());
    }
    let (_, verbs, words) =
        EFFECTS.iter().find(|(programs, ..)| is_one_of(&call.program, programs))?;
    let depth = if is_one_of(&call.program, &["gh", "glab"]) { 2 } else { 1 };
    let acts = verbs.is_empty()
        || Command::of(call).operands.iter().take(depth).any(|word| is_one_of(word, verbs));
    (acts && !call.has_argument(&["--dry-run"])).then(|| format!("{words} by {}", call.program))
}
