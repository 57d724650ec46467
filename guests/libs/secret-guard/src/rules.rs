//! The rules of `secrets`.

use hookhost_guard_core::{Finding, Rule, ask, deny};
use hookhost_shell::{Path, Value};

/// A reason names this many secrets at most.
const MOST_NAMES: usize = 4;

pub static WRITE: Rule = ask(
    "secrets.write",
    "put a credential into a file that git does not ignore",
    "Put it in an ignored file such as `.env`, and read it from there.",
);
pub static COMMIT: Rule = ask(
    "secrets.commit",
    "commit a credential",
    "Leave that file out of the commit and add it to `.gitignore`, or move the value to a file that is ignored.",
);
pub static PUSH: Rule = ask(
    "secrets.push",
    "push a commit that holds a credential",
    "Take it out of that commit, and then push in a call of its own. A later commit that deletes it is not enough.",
);
pub static PUBLISH: Rule = ask(
    "secrets.publish",
    "put a credential into a message, an issue or an upload",
    "Name the credential, and leave its value out.",
);
pub static PRINT: Rule = ask(
    "secrets.print",
    "print a credential where it cannot be masked",
    "Leave the lines that hold it out, or ask the user.",
);
pub static MARKER: Rule = deny(
    "sanitizer.marker",
    "write a redaction marker over a secret that was masked for you, and lose the real value",
    "Edit around that line, and leave it as it is.",
);

pub static RULES: [&Rule; 6] = [&WRITE, &COMMIT, &PUSH, &PUBLISH, &PRINT, &MARKER];

/// None if no secret is named. `place` says where they are or would go, as in `into a.py`.
pub fn finding(
    rule: &'static Rule,
    mut names: Vec<String>,
    place: &str,
    path: &Path,
) -> Option<Finding> {
    names.sort();
    names.dedup();
    let more = if names.len() > MOST_NAMES { " and more" } else { "" };
    names.truncate(MOST_NAMES);
    let target = Value::literal(format!("{}{more} {place}", names.join(", ")));
    (!names.is_empty()).then(|| Finding { target, ..Finding::on_path(rule, path) })
}
