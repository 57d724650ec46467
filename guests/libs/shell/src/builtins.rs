//! Shell builtins that affect later commands.

use crate::flags::Flags;
use crate::interpreter::{Interpreter, Status};
use crate::options::Grammar;
use crate::secrets::marks_in;
use crate::{Entry, Invocation, UNKNOWN, is_known, paths};

/// How many lines of its input `read` takes as the possible values of a variable.
const MOST_LINES_READ: usize = 64;

impl Interpreter {
    /// Applies `call` to the shell's state. `None` if it is not one of these builtins.
    pub fn run_builtin(&mut self, call: &Invocation) -> Option<String> {
        let options = || Grammar::exact(&[]).options_first().parse(&call.arguments);
        match call.program.as_str() {
            "cd" | "pushd" | "chdir" => {
                let folder = match options().operands.first() {
                    None => self.variable("HOME").concat(),
                    Some(&"-") => self.variable("OLDPWD").concat(),
                    Some(folder) => (*folder).to_owned(),
                };
                if call.program == "pushd" {
                    self.scope.pushed_folders.push(self.scope.cwd.clone());
                }
                self.try_to_enter(&folder);
            }
            "popd" => {
                let folder = self.scope.pushed_folders.pop().unwrap_or(UNKNOWN.into());
                self.enter(folder);
            }
            "trap" => self.traps.extend(options().operands.first().map(|&code| code.into())),
            "alias" => {
                for (name, text) in call.arguments.iter().filter_map(|word| word.split_once('=')) {
                    self.scope.functions.insert(name.into(), format!("{text} \"$@\"").into());
                }
            }
            "unset" => {
                options().operands.iter().for_each(|name| self.set(name, vec![String::new()]))
            }
            "set" if call.arguments.is_empty() => return Some(self.environment()),
            "printenv" if options().operands.is_empty() => return Some(self.environment()),
            "printenv" => {
                return Some(
                    options()
                        .operands
                        .iter()
                        .flat_map(|name| self.expanded(name))
                        .map(|value| value + "\n")
                        .collect(),
                );
            }
            "set" => self.set_flags(&Flags::of(&call.arguments)),
            "shift" => drop(self.scope.positional.drain(..self.scope.positional.len().min(1))),
            "read" | "mapfile" | "readarray" => self.read(call),
            _ => return None,
        }
        Some(String::new())
    }

    fn set_flags(&mut self, flags: &Flags) {
        // An unknown word could be `+e`.
        let is_in_doubt = !flags.has_dashes && !is_known(flags.operand(0));
        self.scope.exits_on_error =
            !is_in_doubt && flags.switch('e').unwrap_or(self.scope.exits_on_error);
        if flags.has_dashes || !flags.operands.is_empty() {
            self.scope.positional = flags.rest(0);
        }
    }

    fn read(&mut self, call: &Invocation) {
        let names =
            Grammar::exact(&["-d", "-n", "-N", "-p", "-u", "-i"]).parse(&call.arguments).operands;
        let lines: Vec<String> = call.stdin.lines().take(MOST_LINES_READ).map(Into::into).collect();
        let is_whole_line = names.len() == 1 && !lines.is_empty();
        self.traces.absorb(&call.stdin);
        for (index, &name) in names.iter().enumerate() {
            // In `IFS== read name value`, only the later fields can hold a secret.
            let marks = if index == 0 { String::new() } else { marks_in(&call.stdin) };
            let values =
                if is_whole_line { lines.clone() } else { vec![format!("{UNKNOWN}{marks}")] };
            self.scope.variables.insert(name.into(), self.one_of(&values));
        }
    }

    /// The line may still create a missing folder, so both outcomes of the `cd` are followed.
    fn try_to_enter(&mut self, folder: &str) {
        match self.entry_at(folder) {
            // In `if [ -d x ]; then cd x; ...`, the `cd` works whenever it runs.
            Entry::Missing | Entry::File if !self.is_ruled_out => {
                self.scope.folder_if_cd_failed.get_or_insert(self.scope.cwd.clone());
            }
            _ => self.status = Status::Success,
        }
        self.change_folder(folder);
    }

    pub fn change_folder(&mut self, folder: &str) {
        let folder = paths::normalize(&paths::join(&self.scope.cwd, folder));
        self.afford(folder.len());
        self.enter(folder);
    }

    fn enter(&mut self, folder: String) {
        self.scope.previous_folder = Some(std::mem::replace(&mut self.scope.cwd, folder));
    }
}
