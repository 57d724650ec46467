//! Programs that make and read keys.

use super::record::Files;
use crate::Action::{Read, Write};
use crate::options::Grammar;
use crate::{Invocation, is_one_of};

pub fn openssl(files: &mut dyn Files, call: &Invocation) {
    let options = Grammar::single_dash(&["-in", "-out", "-keyout"]).parse(&call.arguments);
    files.access_each(Write, &options.values(&["-out", "-keyout"]), false);
    let shows_only_public = options.has(&["-pubout", "-out"])
        || (options.has(&["-noout"]) && !options.has(&["-text"]))
        || is_one_of(options.operand(0), &["x509", "req"]);
    if !shows_only_public {
        files.access_each(Read, &options.values(&["-in"]), false);
    }
}

pub fn ssh_keygen(files: &mut dyn Files, call: &Invocation) {
    let options =
        Grammar::exact(&["-f", "-t", "-b", "-C", "-N", "-F", "-R"]).parse(&call.arguments);
    let only_looks = options.has(&["-l", "-y", "-F", "-e"]);
    if !only_looks {
        files.access_each(Write, &options.values(&["-f"]), false);
    }
}
