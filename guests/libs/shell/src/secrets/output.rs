//! The secrets in a program's output.

use super::filters::{self, FilterEffect};
use super::printers;
use super::sinks::sink_of;
use crate::outlet::{Disclosed, Input, Sink};
use crate::shell::Shell;
use crate::value::Taints;
use crate::{Action, Invocation, Machine, Step, Value};

/// About how many times larger the tracker's record of a taint is than the taint.
const CONTENT_COST: usize = 10;

/// The taints of the files read by the accesses from `first_access` on.
pub fn trace_files(shell: &mut Shell, first_access: usize) -> Taints {
    let mut taints = Taints::new();
    for (index, access) in shell.analysis.accesses.iter().enumerate().skip(first_access) {
        if access.action == Action::Read && access.counterpart.is_none() {
            let written = shell.written.files.get(&access.path.normalized());
            taints.extend(written.into_iter().flat_map(Value::taints));
            taints.push(shell.secrets.add_file(index, &access.path, access.step));
        }
    }
    taints
}

/// Adjusts a program's output for the secrets that it fetches, passes on or filters out.
pub fn trace_output(
    shell: &mut Shell,
    call: &Invocation,
    first_access: usize,
    printed: Value,
) -> Value {
    if let Some(words) = printers::secret_printed_by(call) {
        let (machine, step) = (shell.scope.machine, shell.step());
        return Value::tainted(shell.secrets.add_other(Disclosed::Program(words), machine, step))
            + "\n";
    }
    if filters::queries_environment(call) {
        return shell.all_variables();
    }
    let effect = || FilterEffect::of(call).ok_or_else(|| sink_of(call));
    trace_through(shell, call, first_access, printed, effect)
}

/// Marks the output of `command` if it is a script, run by itself or by its interpreter.
pub fn trace_script(shell: &mut Shell, command: &Value, printed: Value) -> Value {
    if ![".py", ".js", ".mjs", ".cjs"].iter().any(|ending| command.ends_with(ending)) {
        return printed;
    }
    // Whether the script itself fails cannot be told, so only what follows it counts.
    let (source, step) =
        (Disclosed::Script(shell.resolve(command)), Step { within: None, ..shell.step() });
    printed.with_taints(shell.secrets.add_other(source, shell.scope.machine, step))
}

/// Passes a program's stdin and files through it. `effect` gives what the program does to them as a
/// filter, or else where it puts them.
pub fn trace_through(
    shell: &mut Shell,
    call: &Invocation,
    first_access: usize,
    printed: Value,
    effect: impl FnOnce() -> Result<FilterEffect, Option<Sink>>,
) -> Value {
    let incoming = [call.stdin.taints(), trace_files(shell, first_access)].concat();
    if incoming.is_empty() {
        return printed;
    }
    let effect = match effect() {
        Ok(effect) => effect,
        Err(sink) => {
            shell.secrets.absorb(&incoming);
            sink.inspect(|sink| shell.secrets.send(&incoming, sink));
            return printed;
        }
    };
    shell.budget.charge(size_of_val(&*incoming) * CONTENT_COST);
    let passed = shell.secrets.filter(incoming, &effect, call.step.order);
    for access in &shell.analysis.accesses[first_access..] {
        match (access.action, shell.flow.deciders.last_mut()) {
            (Action::Write, _) => shell.secrets.note_write(&access.path.normalized(), &passed),
            (Action::Read, Some(decider)) if access.machine == Machine::Local => decider
                .inputs
                .push(Input { path: access.path.clone(), may_be_folder: access.is_recursive }),
            _ => {}
        }
    }
    printed.without_taints().with_taints(passed)
}
