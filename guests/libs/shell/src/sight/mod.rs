//! Sight into what a line runs from the disk: shell scripts, a package's scripts and recipes.
//! Nothing is run to find out, and what is past a limit simply goes unseen.

mod make;
mod package;

use crate::interpreter::Interpreter;
use crate::paths::beneath;
use crate::scripts::starts_with_set_e;
use crate::{Invocation, Machine, Origin, is_known};

const LARGEST_SCRIPT: u64 = 64 << 10;
/// A script that runs a script has a depth of two.
const DEEPEST: usize = 4;
const MOST_FILES: usize = 32;
/// What following one script may cost, with all that it runs.
const STEPS: usize = 5_000;
const BYTES: usize = 4 << 20;
/// The programs there are the system's, and are known by their names if at all.
const SYSTEM_FOLDERS: [&str; 4] = ["/usr", "/bin", "/sbin", "/opt/homebrew"];

impl Interpreter {
    /// `command` is the first word of the call, as it was typed.
    pub fn look_into(&mut self, command: &str, call: &Invocation) {
        match call.program.as_str() {
            "npm" | "pnpm" | "yarn" | "bun" => self.package_script(call),
            "make" | "gmake" => self.make(call),
            _ if command.contains('/') => self.executable(command, call),
            _ => {}
        }
    }

    /// `sh FILE`
    pub fn run_from_disk(
        &mut self,
        file: &str,
        arguments: Vec<String>,
        exits_on_error: bool,
        call: &Invocation,
    ) {
        if let Some(code) = self.read_from_disk(file) {
            self.run_script(file, &code, arguments, exits_on_error, call);
        }
    }

    /// `source FILE`
    pub fn source_from_disk(&mut self, file: &str, call: &Invocation) {
        let Some(code) = self.read_from_disk(file) else { return };
        // What a script defines is not followed on the line, where it could hide a command.
        let functions = (!self.is_in_script()).then(|| self.scope.functions.clone());
        self.in_script(|this| {
            this.set("BASH_SOURCE", vec![file.into()]);
            this.script(&code, &call.stdin);
        });
        if let Some(functions) = functions {
            (self.scope.functions, self.scope.has_exited) = (functions, false);
        }
    }

    fn executable(&mut self, file: &str, call: &Invocation) {
        if SYSTEM_FOLDERS.iter().any(|folder| beneath(file, folder).is_some()) {
            return;
        }
        let Some(code) = self.read_from_disk(file) else { return };
        if let Some(exits_on_error) = starts_with_set_e(&code) {
            self.run_script(file, &code, call.arguments.clone(), exits_on_error, call);
        }
    }

    fn run_script(
        &mut self,
        file: &str,
        code: &str,
        arguments: Vec<String>,
        exits_on_error: bool,
        call: &Invocation,
    ) {
        self.in_script(|this| {
            this.subshell(|this| {
                this.scope.functions.clear();
                this.set("0", vec![file.into()]);
                this.set("BASH_SOURCE", vec![file.into()]);
                this.start_shell(call, code, arguments, exits_on_error);
            });
        });
    }

    /// What the line itself writes into a file is followed as a part of the line.
    fn read_from_disk(&mut self, file: &str) -> Option<String> {
        let path = self.file_key(file);
        let is_in_sight = self.scope.machine == Machine::Local
            && self.script_depth < DEEPEST
            && self.scripts_read < MOST_FILES
            && is_known(&path)
            && !self.is_replaced(&path);
        let text = is_in_sight.then(|| (self.disk.text)(&path, LARGEST_SCRIPT))??;
        self.scripts_read += 1;
        (!text.contains('\0')).then(|| text.trim_start_matches('\u{feff}').replace("\r\n", "\n"))
    }

    fn in_script(&mut self, work: impl FnOnce(&mut Self)) {
        let (origin, runners) = (self.origin, self.analysis.download_runners.len());
        self.script_depth += 1;
        if origin == Origin::Line {
            self.origin = Origin::Script;
            self.on_allowance(STEPS, BYTES, work);
            // These carry no origin, and a project's own installer may well fetch what it needs.
            self.analysis.download_runners.truncate(runners);
        } else {
            work(self);
        }
        self.script_depth -= 1;
        self.origin = origin;
    }
}
