//! Programs that make and read keys.

use crate::Action::{Read, Write};
use crate::interpreter::Interpreter;
use crate::options::Grammar;
use crate::{Invocation, is_one_of};

pub fn openssl(shell: &mut Interpreter, call: &Invocation) {
    let options = Grammar::single_dash(&["-in", "-out", "-keyout"]).parse(&call.arguments);
    shell.access_each(Write, &options.values(&["-out", "-keyout"]), false);
    let shows_only_public = options.has(&["-pubout", "-out"])
        || (options.has(&["-noout"]) && !options.has(&["-text"]))
        || is_one_of(options.operand(0), &["x509", "req"]);
    if !shows_only_public {
        shell.access_each(Read, &options.values(&["-in"]), false);
    }
}

pub fn ssh_keygen(shell: &mut Interpreter, call: &Invocation) {
    let options =
        Grammar::exact(&["-f", "-t", "-b", "-C", "-N", "-F", "-R"]).parse(&call.arguments);
    let only_looks = options.has(&["-l", "-y", "-F", "-e"]);
    if !only_looks {
        shell.access_each(Write, &options.values(&["-f"]), false);
    }
}
