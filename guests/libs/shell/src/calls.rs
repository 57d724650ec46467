//! Runs one simple command: a function, a builtin, code, a wrapper or a plain program.

use crate::budget::ENTRY_COST;
use crate::deciders::Decider;
use crate::disk_scripts::{executable, make, package_script};
use crate::scope::Status;
use crate::shell::Shell;
use crate::{
    Invocation, Path, Value, builtins, conditions, files, outputs, runners, scripts, secrets,
};

/// The cost, in budget bytes, of a word beyond its text.
const WORD_COST: usize = 32;

pub fn call(shell: &mut Shell, mut words: Vec<Value>, stdin: &Value) -> Value {
    let size = words.iter().map(|word| word.size() + WORD_COST).sum::<usize>()
        + stdin.size()
        + ENTRY_COST * shell.scope.exported.len();
    if words.is_empty() || !shell.budget.charge(size) {
        return Value::default();
    }
    let command = words.remove(0);
    // The function is removed while it runs, so recursion ends and `git() { git ...; }` works.
    if let Some(body) = shell.scope.functions.remove(&command) {
        let outer = std::mem::replace(&mut shell.scope.positional, words);
        let printed = shell.script(&body, stdin);
        shell.scope.positional = outer;
        shell.scope.functions.insert(command, body);
        return printed;
    }
    let name = Path::new(&command).name();
    let call = Invocation {
        program: name.part(name.trim_end_matches(".exe")),
        arguments: words,
        cwd: shell.scope.cwd.clone(),
        stdin: stdin.clone(),
        env: shell.scope.exported.clone(),
        machine: shell.scope.machine,
        step: shell.step(),
    };
    shell.analysis.invocations.push(call.clone());
    shell.secrets.note_arguments(&call);
    // A trace prints each command with its arguments.
    if shell.scope.traces_commands {
        call.arguments
            .iter()
            .for_each(|word| shell.secrets.note_write(&Path::new("/dev/stderr"), &word.taints()));
    }
    let outer = shell.flow.running.replace(call.step.order);
    let printed = shell.nested(|shell| follow(shell, &command, &call));
    shell.flow.running = outer;
    printed
}

/// `command` is the call's first word, as it was typed.
fn follow(shell: &mut Shell, command: &Value, call: &Invocation) -> Value {
    match call.program.as_str() {
        "npm" | "pnpm" | "yarn" | "bun" => package_script(shell, call),
        "make" | "gmake" => make(shell, call),
        _ if command.contains('/') => executable(shell, command, call),
        _ => {}
    }
    (shell.flow.status, shell.flow.deciders) = (Status::Unknown, vec![Decider::of(call)]);
    let followed = (builtins::run_builtin(shell, call))
        .or_else(|| scripts::run_code(shell, command, call))
        .or_else(|| runners::run_wrapped(shell, call));
    followed.unwrap_or_else(|| {
        shell.flow.status = conditions::status_of(shell, call);
        let first_access = shell.analysis.accesses.len();
        scripts::run_awk(shell, call);
        files::note_files(shell, call);
        let printed = outputs::output(shell, call);
        let printed = secrets::output::trace_output(shell, call, first_access, printed);
        secrets::output::trace_script(shell, command, printed)
    })
}
