//! Programs that pack and unpack files.

use super::record::Files;
use crate::Action::{Delete, Read, Write};
use crate::options::Grammar;
use crate::{Invocation, OldContent, Path, Value};

const TAR_VALUED: &[&str] =
    &["-f", "--file", "-C", "--directory", "--exclude", "-X", "-T", "--strip-components"];

pub fn tar(files: &mut dyn Files, call: &Invocation) {
    let mut arguments = call.arguments.clone();
    if let Some(first) = arguments.first_mut().filter(|first| !first.starts_with('-')) {
        // In `tar cfz FILE`, the letters come without a dash and in any order.
        *first =
            Value::from("-") + first.replaced("f", "") + if first.contains('f') { "f" } else { "" };
    }
    let options = Grammar::gnu(TAR_VALUED).parse(&arguments);
    let folder = options.value(&["-C", "--directory"]).map_or(".".into(), Value::from);
    if options.has(&["-x", "--extract"]) && !options.has(&["-O", "--to-stdout"]) {
        files.overwrite(&folder, OldContent::AtRisk, None);
    } else if options.has(&["-c", "--create", "-r", "--append", "-u", "--update"]) {
        let creates = options.has(&["-c", "--create"]);
        files.overwrite_each(
            &options.values(&["-f", "--file"]),
            if creates { OldContent::Replaced } else { OldContent::Stays },
        );
        for member in &options.operands {
            let path = Path::new(&folder).join(*member);
            files.access(Read, &path, true, None);
            if options.has(&["--remove-files"]) {
                files.access(Delete, &path, true, None);
            }
        }
    }
}

pub fn zip(files: &mut dyn Files, call: &Invocation) {
    let options = Grammar::exact(&["-x", "-i", "-P"]).parse(&call.arguments);
    files.access_each(Write, &[options.operand(0)], false);
    // Every word after `-x` is a pattern to leave out.
    let included = call.arguments.iter().take_while(|word| *word != "-x");
    let before_exclusions = included.filter(|word| !word.starts_with('-')).count();
    files.access_each(Read, options.operands.get(1..before_exclusions).unwrap_or_default(), true);
}

pub fn unzip(files: &mut dyn Files, call: &Invocation) {
    let options = Grammar::exact(&["-d", "-P", "-x"]).parse(&call.arguments);
    if !options.has(&["-l", "-t", "-p", "-v"]) {
        files.overwrite(options.value(&["-d"]).unwrap_or(&".".into()), OldContent::AtRisk, None);
    }
}

pub fn compress(files: &mut dyn Files, call: &Invocation) {
    let options = Grammar::gnu(&["-o", "-S", "-T"]).parse(&call.arguments);
    let action = if options.has(&["-c", "--stdout", "-l", "-t"]) { Read } else { Write };
    files.access_each(action, &options.operands, false);
}
