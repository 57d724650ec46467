//! Programs that copy, move and remove files, or change their permissions.

use crate::Action::{Delete, Move, Read, Restrict, Write};
use crate::interpreter::Interpreter;
use crate::options::Grammar;
use crate::{Access, Entry, Invocation, OldContent, paths};

#[rustfmt::skip]
const COPY: Grammar = Grammar::gnu(&[
    "-t", "--target-directory", "-S", "--suffix", "-m", "--mode", "-o", "--owner", "-g", "--group",
]);

pub fn remove(shell: &mut Interpreter, call: &Invocation) {
    let options = Grammar::gnu(&[]).parse(&call.arguments);
    let is_recursive = call.program == "rimraf" || options.has(&["-r", "-R", "--recursive"]);
    shell.access_each(Delete, &options.operands, is_recursive);
}

pub fn make_folders(shell: &mut Interpreter, call: &Invocation) {
    for folder in Grammar::gnu(&["-m", "--mode"]).parse(&call.arguments).operands {
        shell.note(Access { makes_folder: true, ..Access::new(Write, folder.into(), false) }, None);
    }
}

pub fn change_permissions(shell: &mut Interpreter, call: &Invocation) {
    // A mode such as `-x` looks like an option.
    let is_mode = |word: &str| {
        word.len() > 1
            && word
                .strip_prefix('-')
                .is_some_and(|mode| mode.chars().all(|c| "rwxXsti".contains(c)))
    };
    let arguments: Vec<String> = call
        .arguments
        .iter()
        .map(|word| if is_mode(word) { "mode".into() } else { word.clone() })
        .collect();
    let options = Grammar::gnu(&["--from"]).parse(&arguments);
    let has_no_mode =
        options.has(&["--reference"]) || (call.program == "setfacl" && options.has(&["-b", "-k"]));
    shell.access_each(
        Restrict,
        options.operands_from(usize::from(!has_no_mode)),
        options.has(&["-R", "--recursive"]),
    );
}

/// `cp`, `mv`, `ln` and `install`.
pub fn copy(shell: &mut Interpreter, call: &Invocation) {
    let (program, options) = (call.program.as_str(), COPY.parse(&call.arguments));
    let (destination, sources) =
        match (options.value(&["-t", "--target-directory"]), options.operands.split_last()) {
            _ if program == "install" && options.has(&["-d", "--directory"]) => {
                return shell.access_each(Write, &options.operands, false);
            }
            (Some(folder), _) => (folder, &options.operands[..]),
            (None, Some((only, []))) if program == "ln" => (".", std::slice::from_ref(only)),
            (None, Some((last, sources))) => (*last, sources),
            (None, None) => return,
        };
    let spares_files = options.has(&["-n", "--no-clobber", "-b", "--backup"])
        || (program == "ln" && !options.has(&["-f", "--force"]));
    let old_content = if spares_files { OldContent::Stays } else { OldContent::Replaced };
    let merges = program == "cp" && options.has(&["-T", "--no-target-directory"]);
    for source in sources {
        match program {
            "mv" => shell.access(Move, source, true, Some(destination)),
            "ln" => {}
            _ => shell.access(
                Read,
                source,
                options.has(&["-r", "-R", "-a", "--recursive", "--archive"]),
                Some(destination),
            ),
        }
        let is_merged = merges && shell.entry_at(source) == Entry::Folder;
        let copied = if is_merged { format!("{source}/.") } else { (*source).to_owned() };
        shell.overwrite(destination, old_content, Some(&copied));
        if program == "ln" && options.has(&["-s", "--symbolic"]) {
            let is_folder = destination.ends_with(['/', '.']) || sources.len() > 1;
            let name = if is_folder { paths::name(source) } else { "" };
            remember_link(shell, &format!("{destination}/{name}"), source);
        }
        carry_content(shell, source, destination);
    }
}

/// A later command on the line may use the link, which is not on disk yet.
fn remember_link(shell: &mut Interpreter, link: &str, target: &str) {
    let link = shell.file_key(link);
    let target = paths::join(paths::parent(&link), target);
    shell.links.insert(link, target);
}

/// A copy of a script that the line wrote or fetched has the same content.
fn carry_content(shell: &mut Interpreter, source: &str, destination: &str) {
    if let Some(content) = shell.written.get(&shell.file_key(source)).cloned()
        && shell.afford(content.len())
    {
        shell.remember(shell.file_key(destination), &content, false);
    }
}

pub fn dd(shell: &mut Interpreter, call: &Invocation) {
    for word in &call.arguments {
        match word.split_once('=') {
            Some(("if", path)) => shell.access(Read, path, false, None),
            Some(("of", path)) => shell.overwrite(path, OldContent::Replaced, None),
            _ => {}
        }
    }
}
