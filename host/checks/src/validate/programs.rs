//! Hooks whose programs will not run, or will get less than their grants.

use std::cell::LazyCell;
use std::path::Path;

use hookhost_base::Diagnostic;
use hookhost_policy::grants::{Grant, Variables};
use hookhost_policy::{Hook, Policy};
use hookhost_sandbox::{Sandbox, locate_listed, unstartable_file};

pub fn review(policy: &Policy, sandbox: &Sandbox) -> Vec<Diagnostic> {
    let (mut problems, places) = (Vec::new(), &sandbox.places);
    let confinement = LazyCell::new(|| sandbox.try_confinement());
    for hook in policy.hooks_and_commands().filter(|hook| hook.runs_programs()) {
        let variables = Variables::without_transcripts(places, &hook.folder);
        for listed in &hook.rights.run {
            let program = variables.fill_in(&listed.words[0]);
            if let Err(failure) = locate_listed(Path::new(&program), &variables, places) {
                let (cause, fix) = failure.cause_and_fix();
                let problem = policy.warning(
                    "missing-program",
                    hook.place("run"),
                    format!("`{program}` cannot run: {cause}"),
                );
                problems.push(problem.fix(fix.unwrap_or_default()));
            }
        }
        if !hook.confines_programs() {
            continue;
        }
        let place = hook.place(if hook.is_script() { "confine" } else { "run" });
        problems.extend(match &*confinement {
            Ok(None) => None,
            Ok(Some(lack)) => {
                let problem = policy.warning("partly-confined", place, (*lack).into());
                Some(problem.fix("run only programs that you trust that far"))
            }
            Err(failure) => {
                let (cause, fix) = failure.cause_and_fix();
                let problem =
                    policy.warning("cannot-confine", place, format!("this will not run: {cause}"));
                Some(problem.fix(fix.unwrap_or_default()))
            }
        });
        problems.extend(narrowed_grants(policy, hook, sandbox));
    }
    problems
}

fn narrowed_grants(policy: &Policy, hook: &Hook, sandbox: &Sandbox) -> Vec<Diagnostic> {
    let warn = |key, message: &str, fix: &str| {
        policy.warning("narrowed-grant", hook.place(key), message.into()).fix(fix)
    };
    let mut problems = Vec::new();
    if hook.rights.files.iter().any(|(grant, _)| *grant == Grant::Append) {
        let message =
            "a program gets nothing from `append`, since the kernel cannot hold it to that";
        problems.push(warn("append", message, "if a program needs the file, grant `write`"));
    }
    if let Some(file) = unstartable_file(sandbox, hook) {
        let key = if hook.rights.except.is_empty() { "read" } else { "except" };
        let message = format!(
            "a program can read {}, but cannot start it, since no grant has all of its folder",
            sandbox.places.show(&file)
        );
        problems.push(warn(
            key,
            &message,
            "if it must, grant its whole folder, and keep `**` out of `except`",
        ));
    }
    problems
}
