//! Programs that pack and unpack files.

use crate::Action::{Delete, Read, Write};
use crate::interpreter::Interpreter;
use crate::options::Grammar;
use crate::{Invocation, OldContent, paths};

pub fn tar(shell: &mut Interpreter, call: &Invocation) {
    let mut arguments = call.arguments.clone();
    if let Some(first) = arguments.first_mut().filter(|first| !first.starts_with('-')) {
        // In `tar cfz FILE`, the letters come without a dash and in any order.
        *first =
            format!("-{}{}", first.replace('f', ""), if first.contains('f') { "f" } else { "" });
    }
    let options = Grammar::gnu(&[
        "-f",
        "--file",
        "-C",
        "--directory",
        "--exclude",
        "-X",
        "-T",
        "--strip-components",
    ])
    .parse(&arguments);
    let folder = options.value(&["-C", "--directory"]).unwrap_or(".");
    if options.has(&["-x", "--extract"]) && !options.has(&["-O", "--to-stdout"]) {
        shell.overwrite(folder, OldContent::AtRisk, None);
    } else if options.has(&["-c", "--create", "-r", "--append", "-u", "--update"]) {
        let creates = options.has(&["-c", "--create"]);
        shell.overwrite_each(
            &options.values(&["-f", "--file"]),
            if creates { OldContent::Replaced } else { OldContent::Stays },
        );
        for member in &options.operands {
            let path = paths::join(folder, member);
            shell.access(Read, &path, true, None);
            if options.has(&["--remove-files"]) {
                shell.access(Delete, &path, true, None);
            }
        }
    }
}

pub fn zip(shell: &mut Interpreter, call: &Invocation) {
    let options = Grammar::exact(&["-x", "-i", "-P"]).parse(&call.arguments);
    shell.access_each(Write, &[options.operand(0)], false);
    // Every word after `-x` is a pattern to leave out.
    let before_exclusions = call
        .arguments
        .iter()
        .take_while(|word| *word != "-x")
        .filter(|word| !word.starts_with('-'))
        .count();
    shell.access_each(Read, options.operands.get(1..before_exclusions).unwrap_or_default(), true);
}

pub fn unzip(shell: &mut Interpreter, call: &Invocation) {
    let options = Grammar::exact(&["-d", "-P", "-x"]).parse(&call.arguments);
    if !options.has(&["-l", "-t", "-p", "-v"]) {
        shell.overwrite(options.value(&["-d"]).unwrap_or("."), OldContent::AtRisk, None);
    }
}

pub fn compress(shell: &mut Interpreter, call: &Invocation) {
    let options = Grammar::gnu(&["-o", "-S", "-T"]).parse(&call.arguments);
    let action = if options.has(&["-c", "--stdout", "-l", "-t"]) { Read } else { Write };
    shell.access_each(action, &options.operands, false);
}
