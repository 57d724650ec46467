//! Programs that search, edit or convert text.

use super::record::Files;
use crate::Action::Read;
use crate::options::{Grammar, Spellings};
use crate::value::EMPTY;
use crate::{Invocation, OldContent, Value, is_one_of};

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
pub const SED_SCRIPT: Spellings = &["-e", "--expression", "-f", "--file"];
pub const SED: Grammar = Grammar::gnu(SED_SCRIPT).with_attached(&["-i", "-I"]);
pub const AWK: Grammar = Grammar::exact(&["-F", "-v", "-f", "-i"]);
pub const HEAD: Grammar = Grammar::gnu(&["-n", "-c", "--lines", "--bytes"]);
pub const CUT: Grammar =
    Grammar::gnu(&["-d", "--delimiter", "-f", "--fields", "-c", "--characters", "-b", "--bytes"]);
pub const JQ: Grammar = Grammar::exact(&["--arg", "--argjson", "--indent", "-f", "-o", "-p"]);

pub fn search(files: &mut dyn Files, call: &Invocation) {
    let (program, options) = (call.program.as_str(), GREP.parse(&call.arguments));
    // To ripgrep, `-L` means following symlinks.
    if options.has(QUIET_SEARCH) || (program != "rg" && options.has(&["-L"])) {
        return;
    }
    let is_recursive = !program.ends_with("grep") || options.has(&["-r", "-R", "--recursive"]);
    let first_is_pattern = !options.has(&["-e", "--regexp", "-f", "--file"]);
    let inputs = options.operands_from(usize::from(first_is_pattern));
    files.access_each(Read, inputs, is_recursive);
    if inputs.is_empty() && is_recursive && (call.stdin.is_empty() || program.ends_with("grep")) {
        files.access(Read, &".".into(), true, None);
    }
    for glob in
        options.values(&["--include", "-g", "--glob"]).iter().filter(|glob| !glob.starts_with('!'))
    {
        let folder = inputs.first().map_or(".".into(), |&first| first.clone());
        files.access(Read, &(folder + "/**/" + *glob), false, None);
    }
}

pub fn diff(files: &mut dyn Files, call: &Invocation) {
    let options = Grammar::gnu(&["-x", "--exclude", "-U", "-I", "--label"]).parse(&call.arguments);
    if !options.has(&["-q", "--brief"]) {
        files.access_each(Read, &options.operands, false);
    }
}

pub fn sed(files: &mut dyn Files, call: &Invocation) {
    let options = SED.parse(&call.arguments);
    // On macOS, `-i` takes a separate value, as in `-i ''`.
    let operands = options.operands.iter().copied().filter(|word| !word.is_empty());
    let first_is_script = !options.has(SED_SCRIPT);
    let inputs: Vec<&Value> = operands.skip(usize::from(first_is_script)).collect();
    read_or_edit(files, &inputs, options.has(&["-i", "-I", "--in-place"]));
}

fn read_or_edit(files: &mut dyn Files, inputs: &[&Value], is_in_place: bool) {
    if is_in_place {
        files.overwrite_each(inputs, OldContent::Edited);
    } else {
        files.access_each(Read, inputs, false);
    }
}

pub fn tee(files: &mut dyn Files, call: &Invocation) {
    let options = Grammar::gnu(&[]).parse(&call.arguments);
    let appends = options.has(APPENDING);
    files.overwrite_each(
        &options.operands,
        if appends { OldContent::Stays } else { OldContent::Replaced },
    );
}

pub fn awk(files: &mut dyn Files, call: &Invocation) {
    let options = AWK.parse(&call.arguments);
    let inputs = options.operands_from(usize::from(!options.has(&["-f"])));
    read_or_edit(files, inputs, options.text(&["-i"]) == Some("inplace"));
}

/// `jq` and `yq`. A lone operand may be a file, since `yq` needs no filter.
pub fn query(files: &mut dyn Files, call: &Invocation) {
    let arguments = jq_arguments(call);
    let options = JQ.parse(&arguments);
    let first_is_filter = options.operands.len() > 1;
    let inputs = options.operands_from(usize::from(first_is_filter));
    read_or_edit(files, inputs, options.has(&["-i", "--inplace", "--in-place"]));
}

/// `--arg NAME VALUE` takes two words. Without the name, it is an ordinary option.
pub fn jq_arguments(call: &Invocation) -> Vec<Value> {
    let pairs = [&EMPTY].into_iter().chain(&call.arguments).zip(&call.arguments);
    pairs
        .filter(|(option, _)| !is_one_of(option, &["--arg", "--argjson"]))
        .map(|(_, word)| word.clone())
        .collect()
}

/// `sd PATTERN REPLACEMENT FILE...` always edits in place.
pub fn sd(files: &mut dyn Files, call: &Invocation) {
    read_or_edit(files, JQ.parse(&call.arguments).operands_from(2), true);
}

pub fn patch(files: &mut dyn Files, call: &Invocation) {
    let options =
        Grammar::gnu(&["-p", "-i", "--input", "-d", "--directory", "-o"]).parse(&call.arguments);
    let target = options.operands.first().copied().or(options.value(&["-d", "--directory"]));
    if !options.has(&["--dry-run"]) {
        files.overwrite(target.unwrap_or(&".".into()), OldContent::Edited, None);
    }
}

/// For a program that writes to the file that `-o` names.
pub fn output_option(files: &mut dyn Files, call: &Invocation) {
    const OUTPUT: Spellings = &["-o", "--output"];
    // Overwriting a compiler's output loses nothing, since it can be rebuilt.
    let is_data = matches!(call.program.as_str(), "sort" | "pandoc");
    // To a compiler, `-count` and `-fno-common` are single options.
    let grammar = if is_data { Grammar::exact(OUTPUT) } else { Grammar::single_dash(OUTPUT) };
    let options = grammar.parse(&call.arguments);
    files.overwrite_each(
        &options.values(OUTPUT),
        if is_data { OldContent::Replaced } else { OldContent::Stays },
    );
}
