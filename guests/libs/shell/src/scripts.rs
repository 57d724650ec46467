//! Programs that run text as code: shells, `eval`, `source` and interpreters.

use crate::flags::Flags;
use crate::interpreter::{Interpreter, PARSING_COST};
use crate::one_liners::Language;
use crate::options::Grammar;
use crate::secrets::{is_mark, with_marks};
use crate::{
    Action, DOWNLOADED, Invocation, Machine, OldContent, UNKNOWN, is_known, is_one_of, paths,
};

const SHELLS: &[&str] = &["sh", "bash", "zsh", "dash", "ash", "ksh", "mksh", "fish", "csh", "tcsh"];

/// Whether a script starts with `set -e` in force. `None` if it is not a shell script.
pub fn starts_with_set_e(script: &str) -> Option<bool> {
    // A file with no `#!` line is run as a shell script.
    let first_line = script.lines().next().and_then(|line| line.strip_prefix("#!"));
    let mut words = first_line.unwrap_or("sh").split_whitespace();
    let is_for_a_shell = words.any(|word| is_one_of(paths::name(word), SHELLS));
    is_for_a_shell.then(|| Flags::of(&words.map(Into::into).collect::<Vec<_>>()).is_on('e'))
}

impl Interpreter {
    /// Follows the code that `call` runs, and returns what it prints. `None` if no code can be
    /// seen. `command` is the first word of the call, as it was typed.
    pub fn run_code(&mut self, command: &str, call: &Invocation) -> Option<String> {
        let program = call.program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        match program {
            "eval" => Some(self.shell_code(call, &call.arguments.join(" "))),
            // Trimming the version leaves nothing of `.`, which is the other name of `source`.
            "source" | "" if !call.program.starts_with(|c: char| c.is_ascii_digit()) => {
                let file = call.arguments.first()?;
                self.source_from_disk(file, call);
                let code = self.script_file(file, call);
                Some(self.shell_code(call, &code))
            }
            _ if is_one_of(program, SHELLS) => Some(self.shell(call)),
            "pwsh" | "powershell" => Some(self.start_powershell(call)),
            "python" | "pypy" => self.python(call),
            "node" | "nodejs" | "bun" | "deno" | "tsx" | "ts-node" => self.javascript(call),
            "perl" => Some(self.perl_or_ruby(call, Language::Perl)),
            "ruby" => Some(self.perl_or_ruby(call, Language::Ruby)),
            "php" | "lua" | "Rscript" | "osascript" => {
                self.other_interpreter(call);
                None
            }
            _ if command.contains(DOWNLOADED) => Some(self.shell_code(call, command)),
            _ if command.contains('/') => self.written_script(command, call),
            _ => None,
        }
    }

    /// The language is not understood, so only a download that runs as code is noticed.
    fn other_interpreter(&mut self, call: &Invocation) {
        let options = Grammar::exact(&["-r", "-e", "-d"]).options_first().parse(&call.arguments);
        let file = if options.before_dashes == Some(0) { "-" } else { options.operand(0) };
        let code =
            options.value(&["-r", "-e"]).map_or_else(|| self.script_file(file, call), Into::into);
        self.note_download(call, &code);
    }

    /// Follows a script that this very command line wrote or fetched.
    fn written_script(&mut self, command: &str, call: &Invocation) -> Option<String> {
        let code = self.written.get(&self.file_key(command))?.clone();
        let exits_on_error = starts_with_set_e(&code)?;
        Some(self.start_shell(call, &code, call.arguments.clone(), exits_on_error))
    }

    fn script_file(&self, path: &str, call: &Invocation) -> String {
        if is_one_of(path, &["-", "/dev/stdin", "/dev/fd/0"]) || path.is_empty() {
            call.stdin.clone()
        } else {
            self.written_to(path)
        }
    }

    pub fn note_download(&mut self, call: &Invocation, code: &str) {
        // Inside a longer text, a download is more likely a value than the code itself.
        let is_code = |line: &str| {
            line.trim_start_matches(|c| matches!(c, ' ' | '\t' | UNKNOWN) || is_mark(c))
                .starts_with(DOWNLOADED)
        };
        if code.lines().any(is_code) && call.machine != Machine::Throwaway {
            self.analysis.download_runners.push(call.program.replace(DOWNLOADED, "the shell"));
        }
    }

    fn shell_code(&mut self, call: &Invocation, code: &str) -> String {
        self.note_download(call, code);
        if code.chars().all(|c| matches!(c, UNKNOWN | DOWNLOADED | '\n') || is_mark(c)) {
            return UNKNOWN.into();
        }
        // The code may be stdin itself, and must not be fed to itself again.
        self.script(code, if code == call.stdin { "" } else { &call.stdin })
    }

    pub fn in_new_shell(
        &mut self,
        call: &Invocation,
        code: &str,
        positional: Vec<String>,
    ) -> String {
        self.start_shell(call, code, positional, false)
    }

    pub fn start_shell(
        &mut self,
        call: &Invocation,
        code: &str,
        positional: Vec<String>,
        exits_on_error: bool,
    ) -> String {
        self.subshell(|this| {
            this.scope.positional = positional;
            (this.scope.exits_on_error, this.scope.heeds_set_e) = (exits_on_error, true);
            this.shell_code(call, code)
        })
    }

    fn shell(&mut self, call: &Invocation) -> String {
        let flags = Flags::of(&call.arguments);
        let (code, positional) = if flags.is_on('n') || flags.has_long(&["--version", "--help"]) {
            return UNKNOWN.into();
        } else if flags.switch('c').is_some() || flags.has_long(&["--command"]) {
            (flags.operand(0).to_owned(), flags.rest(2))
        } else if flags.is_on('s') {
            (call.stdin.clone(), flags.rest(0))
        } else {
            self.run_from_disk(flags.operand(0), flags.rest(1), flags.is_on('e'), call);
            (self.script_file(flags.operand(0), call), flags.rest(1))
        };
        self.start_shell(call, &code, positional, flags.is_on('e'))
    }

    fn interpret(&mut self, call: &Invocation, language: Language, code: &str) -> String {
        self.note_download(call, code);
        let marks = match self.afford(PARSING_COST * code.len()) {
            true => self.one_liner(language, code, call),
            false => String::new(),
        };
        with_marks(&if is_known(&call.stdin) { UNKNOWN.into() } else { self.output(call) }, &marks)
    }

    fn python(&mut self, call: &Invocation) -> Option<String> {
        // Whatever follows `-m MODULE` belongs to the module.
        if let Some(at) = call
            .arguments
            .iter()
            .take_while(|word| word.starts_with('-'))
            .position(|word| word == "-m")
        {
            return Some(self.call(call.arguments[at + 1..].to_vec(), &call.stdin));
        }
        let options = Grammar::exact(&["-c", "-W", "-X"]).options_first().parse(&call.arguments);
        let code = options
            .value(&["-c"])
            .map_or_else(|| self.script_file(options.operand(0), call), Into::into);
        // Without visible code, as in `python manage.py flush`, the runner table handles the call.
        (code != UNKNOWN.to_string() && !options.has(&["-V", "--version"]))
            .then(|| self.interpret(call, Language::Python, &code))
    }

    fn javascript(&mut self, call: &Invocation) -> Option<String> {
        let options =
            Grammar::exact(&["-e", "--eval", "-r", "--require", "--import", "--input-type"])
                .options_first()
                .parse(&call.arguments);
        let code = match (options.value(&["-e", "--eval"]), options.operand(0)) {
            (Some(code), _) => code.to_owned(),
            (None, code) if options.has(&["-p", "--print"]) => format!("console.log({code})"),
            (None, "eval") => call.arguments.last()?.clone(),
            (None, "run") => self.script_file(call.arguments.last()?, call),
            (None, file) => self.script_file(file, call),
        };
        let runs_a_url =
            call.program == "deno" && options.operands.iter().any(|word| word.starts_with("http"));
        let code = if runs_a_url { DOWNLOADED.into() } else { code };
        (code != UNKNOWN.to_string()).then(|| self.interpret(call, Language::JavaScript, &code))
    }

    fn perl_or_ruby(&mut self, call: &Invocation, language: Language) -> String {
        let grammar = Grammar::exact(&["-e", "-E", "-I", "-r"])
            .with_attached(&["-i", "-M", "-m", "-F", "-x"])
            .options_first();
        let options = grammar.parse(&call.arguments);
        let inline = options.values(&["-e", "-E"]);
        let code = if inline.is_empty() {
            self.script_file(options.operand(0), call)
        } else {
            inline.join("\n")
        };
        for file in options.operands_from(usize::from(inline.is_empty())) {
            if options.has(&["-i"]) {
                self.overwrite(file, OldContent::Edited, None);
            } else if options.has(&["-n", "-p"]) {
                self.access(Action::Read, file, false, None);
            }
        }
        self.interpret(call, language, &code)
    }
}
