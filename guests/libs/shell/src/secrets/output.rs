//! The secrets in a program's output.

use super::filters::{self, FilterEffect, Shape};
use super::printers;
use crate::shell::Shell;
use crate::value::Taints;
use crate::{Action, Invocation, Value};

/// The taints of the files read by the accesses from `first_access` on.
pub fn trace_files(shell: &mut Shell, first_access: usize) -> Taints {
    let mut taints = Taints::new();
    for (index, access) in shell.analysis.accesses.iter().enumerate().skip(first_access) {
        if access.action == Action::Read && access.counterpart.is_none() {
            let written = shell.written.files.get(&access.path.normalized());
            taints.extend(written.into_iter().flat_map(Value::taints));
            taints.push(shell.secrets.add_file(index, &access.path));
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
    let incoming = [call.stdin.taints(), trace_files(shell, first_access)].concat();
    if let Some(what) = printers::secret_printed_by(call) {
        return Value::tainted(shell.secrets.add_printed(what, Shape::Opaque, shell.scope.machine))
            + "\n";
    }
    if filters::queries_environment(call) {
        return shell.all_variables();
    }
    if incoming.is_empty() {
        return printed;
    }
    let Some(effect) = FilterEffect::of(call) else {
        match printers::takes_a_secret(call) {
            true => shell.secrets.absorb(&incoming),
            false => shell.secrets.send(&incoming),
        }
        return printed;
    };
    for access in
        shell.analysis.accesses[first_access..].iter().filter(|it| it.action == Action::Write)
    {
        shell.secrets.note_write(&access.path.normalized(), &incoming, &shell.environment.project);
    }
    printed.without_taints().with_taints(shell.secrets.filter(incoming, &effect))
}
