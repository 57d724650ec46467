//! Infers the effect of a function call in a one-liner from the function's name.

use super::program::Program;
use super::tokens::Language;
use super::tokens::Token::{self, Mark, Name, Text};
use crate::Action::{ChangePermissions, Delete, Move, Read, Write};
use crate::files::Files;
use crate::new_shell::in_new_shell;
use crate::shell::Shell;
use crate::value::EMPTY;
use crate::{Invocation, OldContent, Value, is_one_of};

#[rustfmt::skip]
const DELETES_TREE: &[&str] = &[
    "rmtree", "remove_tree", "rm_rf", "rm_r", "remove_dir", "remove_entry", "rimraf", "rimrafSync",
    "removeSync", "emptyDirSync",
];
const DELETES: &[&str] =
    &["unlink", "unlinkSync", "rm", "rm_f", "rmSync", "rmdir", "rmdirSync", "removedirs"];
#[rustfmt::skip]
const REPLACES: &[&str] = &[
    "writeFile", "writeFileSync", "createWriteStream", "truncateSync", "write_text", "write_bytes",
];
const ADDS: &[&str] =
    &["appendFile", "appendFileSync", "mkdirSync", "makedirs", "mkdir", "mkdir_p", "touch"];
const COPIES: &[&str] =
    &["copy", "copy2", "copyfile", "copytree", "copyFile", "copyFileSync", "cpSync", "cp", "cp_r"];
#[rustfmt::skip]
const SHELLS_OUT: &[&str] = &[
    "system", "popen", "execSync", "getoutput", "getstatusoutput", "spawn", "spawnSync", "execFile",
    "execFileSync", "check_call", "check_output", "Popen", "capture2", "capture3", "exec",
];
/// The modules in which a generic name such as `remove` or `write` is a file operation.
const FILE_MODULES: &[&str] = &["os", "shutil", "File", "IO", "FileUtils", "Deno", "Bun", "fs"];
#[rustfmt::skip]
const READS: &[&str] = &[
    "read_text", "read_bytes", "readFile", "readFileSync", "createReadStream", "readTextFile",
    "readTextFileSync",
];
/// The length of `"w+b"`. A longer string is not treated as a mode of `open`.
const LONGEST_MODE: usize = 3;

/// `receiver.name(arguments)`, where the receiver may be missing.
struct FunctionCall<'a> {
    program: &'a Program<'a>,
    name: &'a str,
    follows_dot: bool,
    receiver: &'a [Token<'a>],
    arguments: Vec<&'a [Token<'a>]>,
}

impl<'a> FunctionCall<'a> {
    fn is_on(&self, modules: &[&str]) -> bool {
        matches!(self.receiver, [.., Name(module)] if is_one_of(module, modules))
    }

    fn argument(&self, index: usize) -> Value {
        self.arguments.get(index).map(|tokens| self.program.value(tokens)).unwrap_or_default()
    }

    fn mentions(&self, name: &str) -> bool {
        self.arguments.iter().any(|tokens| tokens.contains(&Name(name)))
    }

    /// Whether the path is the receiver, as in `Path("x").unlink()`.
    fn is_method_of_path(&self) -> bool {
        self.program.language == Language::Python
            && !self.receiver.is_empty()
            && !self.is_on(&["os", "shutil", "io", "codecs", "gzip"])
    }

    fn path(&self) -> Value {
        if self.is_method_of_path() { self.program.value(self.receiver) } else { self.argument(0) }
    }

    /// The path that the call deletes, and whether recursively. `None` for other functions.
    fn deletion(&self) -> Option<(&[Token<'a>], bool)> {
        let first = self.arguments.first().copied().unwrap_or_default();
        if is_one_of(self.name, DELETES_TREE) {
            return Some((first, true));
        }
        let deletes = is_one_of(self.name, DELETES)
            || (self.is_on(FILE_MODULES) && matches!(self.name, "remove" | "delete"));
        let path = if self.is_method_of_path() { self.receiver } else { first };
        deletes.then(|| (path, self.mentions("recursive")))
    }

    fn has_mode(&self, letters: &[char]) -> bool {
        let is_write_mode = |token: &Token| match token {
            Text { text, .. } => text.len() <= LONGEST_MODE && text.contains(letters),
            _ => false,
        };
        let mode = self.arguments.get(usize::from(!self.is_method_of_path()));
        mode.is_some_and(|tokens| tokens.iter().any(is_write_mode))
    }

    /// Whether the call evaluates text as code in the same language.
    fn evaluates(&self) -> bool {
        self.name == "eval" || (self.name == "exec" && self.program.language == Language::Python)
    }

    fn shells_out(&self) -> bool {
        // A regex also has `exec`, and a regex literal is not recognised as a receiver.
        let is_on_regex = (self.receiver.is_empty() && self.follows_dot)
            || self.is_on(&["re", "regex", "pattern", "RegExp"]);
        match self.name {
            "exec" if is_on_regex => false,
            "run" | "call" => self.receiver.is_empty() || self.is_on(&["subprocess", "sp"]),
            name => is_one_of(name, SHELLS_OUT),
        }
    }
}

/// Follows the call of the function `name`, which is the token at `at`.
pub fn function_call(
    shell: &mut Shell,
    program: &Program,
    name: &str,
    at: usize,
    call: &Invocation,
) {
    let Some(arguments) = program.arguments(at + 1) else { return };
    let follows_dot = program.tokens[..at].last() == Some(&Mark('.'));
    let function =
        FunctionCall { program, name, follows_dot, receiver: program.receiver(at), arguments };
    if function.evaluates() {
        let fetches = ["urlopen", "requests", "fetch"].iter().any(|name| function.mentions(name));
        if fetches || (function.mentions("stdin") && call.stdin.has_download()) {
            shell.analysis.download_runners.push(call.program.clone());
        }
    } else if function.shells_out() {
        let words = program.command_words(&function.arguments);
        match &words[..] {
            [line] => in_new_shell(shell, call, line, Vec::new()),
            _ => shell.subshell(|shell| shell.call(words, &EMPTY)),
        };
    } else if let Some((path, is_recursive)) = function.deletion() {
        // Only deletions expand loop variables. A loop that edits tends to skip most files.
        for path in program.values(path) {
            shell.access(Delete, &path, is_recursive, None);
        }
    } else {
        note_function_files(shell, &function);
    }
}

fn note_function_files(shell: &mut Shell, function: &FunctionCall) {
    let name = function.name;
    let is_perl = function.program.language == Language::Perl;
    let is_on_files = function.is_on(FILE_MODULES);
    let mut does =
        |action, path: Value, is_recursive| shell.access(action, &path, is_recursive, None);
    match name {
        _ if is_one_of(name, READS) => does(Read, function.path(), false),
        "read" | "readlines" | "foreach" if function.is_on(&["File", "IO"]) => {
            does(Read, function.argument(0), false)
        }
        _ if is_one_of(name, ADDS) => does(Write, function.path(), false),
        // A one-liner that writes a file has usually read it first, so shell counts as an edit.
        _ if is_one_of(name, REPLACES) || (is_on_files && name.starts_with("write")) => {
            shell.overwrite(&function.path(), OldContent::Edited, None)
        }
        "chmod" | "chmodSync" if !is_perl => does(ChangePermissions, function.path(), false),
        _ if matches!(name, "renameSync" | "mv")
            || (is_on_files && matches!(name, "rename" | "move" | "replace")) =>
        {
            let (source, destination) = (function.argument(0), function.argument(1));
            shell.access(Move, &source, true, Some(&destination));
            shell.overwrite(&destination, OldContent::Replaced, Some(&source));
        }
        _ if is_one_of(name, COPIES) => {
            shell.overwrite(&function.argument(1), OldContent::Replaced, None)
        }
        "open" | "openSync" if is_perl => {
            // Perl takes the mode and the path as one argument or as two.
            let spec = function.argument(1) + &function.argument(2);
            let action = if spec.starts_with(['>', '+']) { Write } else { Read };
            does(action, spec.part(spec.trim_start_matches(['>', '<', '+', ' '])), false);
        }
        "open" | "openSync" if function.has_mode(&['w']) => {
            shell.overwrite(&function.path(), OldContent::Edited, None)
        }
        "open" | "openSync" => {
            let action = if function.has_mode(&['a', 'x', '+']) { Write } else { Read };
            does(action, function.path(), false);
        }
        _ => {}
    }
}
