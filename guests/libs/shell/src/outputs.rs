//! Predicts a program's output, as far as a later command could depend on it.

use crate::files::{APPENDING, CURL, GREP, WGET};
use crate::find::glob_of_regex;
use crate::interpreter::Interpreter;
use crate::options::{Grammar, Options};
use crate::{DOWNLOADED, FRESH_TEMP, Invocation, UNKNOWN, is_known, is_one_of, paths};

/// Programs whose output is computed exactly, not estimated.
const FAITHFUL: &[&str] = &[
    "echo", "printf", "pwd", "dirname", "basename", "cat", "tee", "true", "false", ":", "test", "[",
];

impl Interpreter {
    /// Returns the output of `call`, and records the content that it would write to files.
    pub fn output(&mut self, call: &Invocation) -> String {
        let operand = || plain_options(call).operand(0);
        let program = call.program.as_str();
        if self.is_exact && !is_one_of(program, FAITHFUL) {
            return line(&UNKNOWN.to_string());
        }
        match program {
            "echo" => echo(&call.arguments),
            "printf" => self.printf(&call.arguments),
            "pwd" => line(&call.cwd),
            "mktemp" => mktemp(call),
            "dirname" => line(paths::parent(operand())),
            "basename" => line(paths::name(operand())),
            "realpath" | "readlink" => line(&self.file_key(operand())),
            // Their output ends up in file names, where any plain word will do.
            "date" | "whoami" | "uuidgen" | "seq" | "nproc" => line("1"),
            "which" => line(&format!("/usr/bin/{}", operand())),
            "true" | "false" | ":" | "test" | "[" | "sleep" | "mkdir" => String::new(),
            "ls" => ls(call),
            "cat" if !plain_options(call).operands.is_empty() => self.cat(call),
            "tee" | "sponge" => self.tee(call),
            "cat" | "sort" | "uniq" | "tac" | "head" | "tail" | "pv" if !call.stdin.is_empty() => {
                call.stdin.clone()
            }
            "grep" | "egrep" | "rg" if is_known(&call.stdin) && !call.stdin.is_empty() => {
                grep(call)
            }
            "curl" | "wget" | "fetch" | "http" | "https" | "xh" | "aria2c" => self.download(call),
            // These compute a value from their input; they do not pass code on.
            "jq" | "yq" | "wc" | "sha256sum" | "shasum" | "md5sum" => line(&UNKNOWN.to_string()),
            _ if call.stdin.contains(DOWNLOADED) => line(&DOWNLOADED.to_string()),
            _ => line(&UNKNOWN.to_string()),
        }
    }

    fn cat(&mut self, call: &Invocation) -> String {
        let files = plain_options(call).operands;
        let size = |file: &&str| {
            self.written.get(&self.file_key(file)).map_or(call.stdin.len(), String::len)
        };
        self.afford(files.iter().map(size).sum());
        let content = |file: &&str| {
            if *file == "-" { call.stdin.clone() } else { self.content_of(file) }
        };
        if self.analysis.is_incomplete {
            UNKNOWN.into()
        } else {
            files.iter().map(content).collect()
        }
    }

    fn tee(&mut self, call: &Invocation) -> String {
        let options = plain_options(call);
        for file in &options.operands {
            if self.afford(call.stdin.len()) {
                self.remember(self.file_key(file), &call.stdin, options.has(APPENDING));
            }
        }
        call.stdin.clone()
    }

    fn download(&mut self, call: &Invocation) -> String {
        let is_wget = call.program == "wget";
        let options = if is_wget { WGET } else { CURL }.parse(&call.arguments);
        let url = options.operands.first().copied().unwrap_or_default();
        let named = if is_wget {
            options.value(&["-O", "--output-document"])
        } else {
            options.value(&["-o", "--output"])
        };
        let by_url = (is_wget || options.has(&["-O", "--remote-name"]))
            .then(|| paths::name(url.split('?').next().unwrap_or(url)));
        match named.or(by_url).filter(|file| !is_one_of(file, &["-", "/dev/stdout"])) {
            Some(file) => {
                self.remember(self.file_key(file), &DOWNLOADED.to_string(), false);
                String::new()
            }
            None => DOWNLOADED.into(),
        }
    }

    fn printf(&mut self, arguments: &[String]) -> String {
        let Some((format, values)) = arguments.split_first() else { return String::new() };
        let format = format.replace("\\n", "\n").replace("\\0", "\n");
        let (mut printed, mut values) = (String::new(), values.iter());
        // The format is used again for as long as there are values.
        while self.afford(format.len()) {
            let mut pieces = format.split('%');
            printed += pieces.next().unwrap_or_default();
            for piece in pieces {
                printed += values.next().map_or("", String::as_str);
                printed += piece
                    .split_once(|c: char| c.is_ascii_alphabetic())
                    .map_or("", |(_, rest)| rest);
            }
            if values.len() == 0 || !format.contains('%') {
                break;
            }
        }
        printed
    }
}

fn line(text: &str) -> String {
    format!("{text}\n")
}

/// The arguments of a program none of whose options takes a value.
fn plain_options(call: &Invocation) -> Options<'_> {
    Grammar::gnu(&[]).parse(&call.arguments)
}

fn echo(arguments: &[String]) -> String {
    let flags = arguments
        .iter()
        .take_while(|word| is_one_of(word, &["-n", "-e", "-E", "-ne", "-en"]))
        .count();
    line(&arguments[flags..].join(" ").replace("\\n", "\n"))
}

fn mktemp(call: &Invocation) -> String {
    let options = Grammar::gnu(&["-p", "--suffix"]).parse(&call.arguments);
    let template = options.operand(0);
    let folder = options
        .value(&["-p", "--tmpdir"])
        .or(template.contains('/').then(|| paths::parent(template)));
    line(&folder.map_or(FRESH_TEMP.into(), |folder| format!("{folder}/tmp.mktemp")))
}

fn ls(call: &Invocation) -> String {
    let options = plain_options(call);
    let listed = |path: &&str| {
        if options.has(&["-d"]) || paths::is_glob(path) {
            line(path)
        } else {
            line(&format!("{path}/*"))
        }
    };
    if options.operands.is_empty() {
        line("*")
    } else {
        options.operands.iter().map(listed).collect()
    }
}

/// Filtering a listing by a name narrows each `*` in it to that name.
fn grep(call: &Invocation) -> String {
    let options = GREP.parse(&call.arguments);
    let narrowed = |entry: &str| match entry.strip_suffix('*') {
        Some(folder) if !options.has(&["-v"]) => {
            line(&format!("{folder}{}", glob_of_regex(options.operand(0))))
        }
        _ => line(entry),
    };
    call.stdin.lines().map(narrowed).collect()
}
