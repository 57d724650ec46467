//! Programs that search, edit or convert text.

use crate::Action::Read;
use crate::interpreter::Interpreter;
use crate::one_liners::Language;
use crate::options::{Grammar, Spellings};
use crate::{Invocation, OldContent};

#[rustfmt::skip]
pub const GREP: Grammar = Grammar::exact(&[
    "-e", "--regexp", "-f", "--file", "-m", "--max-count", "-A", "-B", "-C", "--context",
    "--include", "--exclude", "--exclude-dir", "-g", "--glob", "-t", "--type", "-T", "-d",
    "--after-context", "--before-context", "--type-not", "--max-depth", "--iglob", "--sort", "--threads",
]);
/// With these options, a search shows none of a file's content.
#[rustfmt::skip]
pub const QUIET_SEARCH: &[&str] = &[
    "-q", "--quiet", "-l", "--files-with-matches", "--files-without-match", "-c", "--count",
    "--files",
];
/// The options that make `tee` and `sponge` append.
pub const APPENDING: Spellings = &["-a", "--append"];
const JQ: Grammar = Grammar::exact(&["--arg", "--argjson", "--indent", "-f", "-o", "-p"]);

pub fn search(shell: &mut Interpreter, call: &Invocation) {
    let (program, options) = (call.program.as_str(), GREP.parse(&call.arguments));
    // To ripgrep, `-L` means following symlinks.
    if options.has(QUIET_SEARCH) || (program != "rg" && options.has(&["-L"])) {
        return;
    }
    let is_recursive = !program.ends_with("grep") || options.has(&["-r", "-R", "--recursive"]);
    let first_is_pattern = !options.has(&["-e", "--regexp", "-f", "--file"]);
    let files = options.operands_from(usize::from(first_is_pattern));
    shell.access_each(Read, files, is_recursive);
    for glob in
        options.values(&["--include", "-g", "--glob"]).iter().filter(|glob| !glob.starts_with('!'))
    {
        shell.access(Read, &format!("{}/**/{glob}", files.first().unwrap_or(&".")), false, None);
    }
}

pub fn diff(shell: &mut Interpreter, call: &Invocation) {
    let options = Grammar::gnu(&["-x", "--exclude", "-U", "-I", "--label"]).parse(&call.arguments);
    if !options.has(&["-q", "--brief"]) {
        shell.access_each(Read, &options.operands, false);
    }
}

pub fn sed(shell: &mut Interpreter, call: &Invocation) {
    const SCRIPT: Spellings = &["-e", "--expression", "-f", "--file"];
    let options = Grammar::gnu(SCRIPT).with_attached(&["-i", "-I"]).parse(&call.arguments);
    // On macOS, `-i` takes a separate value, as in `-i ''`.
    let operands = options.operands.iter().copied().filter(|word| !word.is_empty());
    let first_is_script = !options.has(SCRIPT);
    let files: Vec<&str> = operands.skip(usize::from(first_is_script)).collect();
    read_or_edit(shell, &files, options.has(&["-i", "-I", "--in-place"]));
}

fn read_or_edit(shell: &mut Interpreter, files: &[&str], is_in_place: bool) {
    if is_in_place {
        shell.overwrite_each(files, OldContent::Edited);
    } else {
        shell.access_each(Read, files, false);
    }
}

pub fn tee(shell: &mut Interpreter, call: &Invocation) {
    let options = Grammar::gnu(&[]).parse(&call.arguments);
    let appends = options.has(APPENDING);
    shell.overwrite_each(
        &options.operands,
        if appends { OldContent::Stays } else { OldContent::Replaced },
    );
}

pub fn awk(shell: &mut Interpreter, call: &Invocation) {
    let options = Grammar::exact(&["-F", "-v", "-f", "-i"]).parse(&call.arguments);
    // awk's `system(...)` looks like Python's, so the Python reader handles it.
    if options.operand(0).contains("system") && !options.has(&["-f"]) {
        shell.one_liner(Language::Python, options.operand(0), call);
    }
    let files = options.operands_from(usize::from(!options.has(&["-f"])));
    read_or_edit(shell, files, options.value(&["-i"]) == Some("inplace"));
}

/// `jq` and `yq`. A lone operand may be a file, since `yq` needs no filter.
pub fn query(shell: &mut Interpreter, call: &Invocation) {
    let options = JQ.parse(&call.arguments);
    let first_is_filter = options.operands.len() > 1;
    let files = options.operands_from(usize::from(first_is_filter));
    read_or_edit(shell, files, options.has(&["-i", "--inplace", "--in-place"]));
}

/// `sd PATTERN REPLACEMENT FILE...` always edits in place.
pub fn sd(shell: &mut Interpreter, call: &Invocation) {
    read_or_edit(shell, JQ.parse(&call.arguments).operands_from(2), true);
}

pub fn patch(shell: &mut Interpreter, call: &Invocation) {
    let options =
        Grammar::gnu(&["-p", "-i", "--input", "-d", "--directory", "-o"]).parse(&call.arguments);
    let target =
        options.operands.first().copied().or(options.value(&["-d", "--directory"])).unwrap_or(".");
    if !options.has(&["--dry-run"]) {
        shell.overwrite(target, OldContent::Edited, None);
    }
}

/// For a program that writes to the file that `-o` names.
pub fn output_option(shell: &mut Interpreter, call: &Invocation) {
    const OUTPUT: Spellings = &["-o", "--output"];
    // Overwriting a compiler's output loses nothing, since it can be rebuilt.
    let is_data = matches!(call.program.as_str(), "sort" | "pandoc");
    // To a compiler, `-count` and `-fno-common` are single options.
    let grammar = if is_data { Grammar::exact(OUTPUT) } else { Grammar::single_dash(OUTPUT) };
    let outputs = grammar.parse(&call.arguments).values(OUTPUT);
    shell.overwrite_each(&outputs, if is_data { OldContent::Replaced } else { OldContent::Stays });
}
