//! Follows the code that a line runs from disk: shell scripts, package scripts and make recipes.
//! Nothing is executed, and code past a limit is silently skipped.

mod make;
mod package;

use crate::interpreter::Interpreter;
use crate::paths::beneath;
use crate::scripts::starts_with_set_e;
use crate::{Invocation, Machine, Origin, is_known};

const LARGEST_SCRIPT: u64 = 64 << 10;
/// The limit on script nesting. A script that runs a script has a depth of two.
const DEEPEST: usize = 4;
const MOST_FILES: usize = 32;
/// The budget for one script, including everything that it runs.
const STEPS: usize = 5_000;
const BYTES: usize = 4 << 20;
/// Programs in these folders are recognised by name only, and never read as scripts.
const SYSTEM_FOLDERS: [&str; 4] = ["/usr", "/bin", "/sbin", "/opt/homebrew"];

impl Interpreter {
    /// Follows the script or recipe that `call` runs. `command` is its first word, as typed.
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
        // A script's functions are dropped, since they could shadow commands on the line.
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

    /// Skips a file that the line has replaced, whose content is followed as part of the line.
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
            // Drop the script's download runners: they have no origin, and installers often fetch.
            self.analysis.download_runners.truncate(runners);
        } else {
            work(self);
        }
        self.script_depth -= 1;
        self.origin = origin;
    }
}
