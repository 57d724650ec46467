//! Which paths each program reads, writes and deletes.

mod archives;
mod keys;
mod managing;
mod network;
mod table;
mod text;

pub use self::network::{CURL, WGET};
use self::table::{FILE_PROGRAMS, Paths};
pub use self::text::{APPENDING, GREP, QUIET_SEARCH};
use crate::interpreter::Interpreter;
use crate::{Action, Invocation, OldContent, is_one_of};

impl Interpreter {
    /// Records what `call` would do to files.
    pub fn note_files(&mut self, call: &Invocation) {
        let mut before_dashes = call.arguments.iter().take_while(|word| *word != "--");
        if before_dashes.any(|word| is_one_of(word, &["--help", "--version"])) {
            return;
        }
        for row in FILE_PROGRAMS.iter().filter(|row| is_one_of(&call.program, row.programs)) {
            self.note_paths(&row.paths, call);
        }
    }

    fn note_paths(&mut self, paths: &Paths, call: &Invocation) {
        match paths {
            Paths::Operands(action, grammar) => {
                self.access_each(*action, &grammar.parse(&call.arguments).operands, false);
            }
            Paths::Overwrites(old_content, grammar) => {
                self.overwrite_each(&grammar.parse(&call.arguments).operands, *old_content);
            }
            Paths::NotedBy(note) => note(self, call),
        }
    }

    pub fn overwrite_each(&mut self, paths: &[&str], old_content: OldContent) {
        for path in paths {
            self.overwrite(path, old_content, None);
        }
    }

    pub fn access_each(&mut self, action: Action, paths: &[&str], is_recursive: bool) {
        for path in paths {
            self.access(action, path, is_recursive, None);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::examples::{self, CWD};
    use crate::paths;

    #[test]
    fn each_row_finds_the_paths_in_its_example() {
        for row in FILE_PROGRAMS {
            let (line, expected) = row.example;
            let call = &examples::analysis(line).invocations[0];
            assert!(is_one_of(&call.program, row.programs), "{line}");

            let mut shell = Interpreter::default();
            shell.scope.cwd = CWD.into();
            shell.note_paths(&row.paths, call);
            let accesses = shell.analysis.accesses.iter();
            let found: Vec<_> = accesses.map(|one| (one.action, paths::name(&one.path))).collect();
            assert_eq!(found, expected, "{line}");
        }
    }
}
