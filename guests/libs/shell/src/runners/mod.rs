//! Programs that run another program, such as `sudo`, `npx`, `ssh` and `docker exec`.

mod row;
mod table;

use self::row::{Runner, Subcommand};
use self::table::RUNNERS;
use crate::interpreter::Interpreter;
use crate::options::{Grammar, Options};
use crate::{Invocation, Machine, UNKNOWN, is_one_of, paths};

/// If an unknown option obscures where the command starts, one of these programs marks the start.
#[rustfmt::skip]
const WEIGHTY_PROGRAMS: &[&str] = &[
    "rm", "git", "sh", "bash", "find", "dd", "cat", "env", "printenv", "psql", "mysql", "dropdb", "redis-cli",
    "terraform", "kubectl", "helm", "docker", "aws", "gcloud", "prisma", "rails", "alembic", "rsync",
];

impl Interpreter {
    /// Follows the command that `call` wraps, and returns its output. `None` if there is none.
    pub fn run_wrapped(&mut self, call: &Invocation) -> Option<String> {
        match call.program.as_str() {
            "xargs" | "parallel" => return Some(self.xargs(call)),
            "find" | "gfind" => return Some(self.find(call)).map(|found| self.estimate(&found)),
            "fd" | "fdfind" => return Some(self.fd(call)).map(|found| self.estimate(&found)),
            "git" => return Some(self.git(call)).map(|printed| self.estimate(&printed)),
            _ => {}
        }
        let runner = RUNNERS.iter().find(|runner| is_one_of(&call.program, runner.programs))?;
        let (subcommand, mut command) = find_command(runner, &call.arguments)?;
        // Without `-u`, the operand of these two is a user, and only `-c` gives a command.
        if is_one_of(&call.program, &["su", "runuser"]) && !call.arguments.contains(&"-u".into()) {
            command.clear();
        }
        let own_arguments = &call.arguments[..call.arguments.len() - command.len()];
        let options = Grammar::exact(runner.valued).parse(own_arguments);
        if options.has(runner.inert_options) {
            return Some(UNKNOWN.into());
        }
        Some(self.subshell(|this| {
            if is_throwaway_container(&call.program, subcommand, &options) {
                this.go_remote(Machine::Throwaway);
            } else if runner.machine == Machine::Remote {
                this.go_remote(Machine::Remote);
            }
            this.run_command_of(runner, &options, command, call)
        }))
    }

    fn go_remote(&mut self, machine: Machine) {
        self.scope.machine = machine;
        self.scope.cwd = "/home/remote/work".into();
        self.scope.variables.insert("HOME".into(), ["/home/remote".to_owned()].into());
    }

    fn run_command_of(
        &mut self,
        runner: &Runner,
        options: &Options,
        mut command: Vec<String>,
        call: &Invocation,
    ) -> String {
        if let Some(folder) = options.value(runner.folder_options) {
            self.change_folder(folder);
        }
        let call = &Invocation { machine: self.scope.machine, ..call.clone() };
        if let Some(line) = options.value(runner.shell_options) {
            return self.in_new_shell(call, &format!("{line} {}", command.join(" ")), Vec::new());
        }
        if command.is_empty()
            && (is_one_of(&call.program, &["ssh", "su"]) || options.has(&["-s", "-i"]))
        {
            return self.in_new_shell(call, &call.stdin, Vec::new());
        }
        if call.program == "env" && command.iter().all(|word| word.contains('=')) {
            return if options.has(&["-i", "--ignore-environment"]) {
                UNKNOWN.into()
            } else {
                self.environment()
            };
        }
        if runner.joins {
            return self.in_new_shell(call, &command.join(" "), Vec::new());
        }
        self.take_assignments(&mut command);
        // `mise exec node@22 -- COMMAND` names its tools first.
        if call.program == "mise"
            && let Some(dashes) = command.iter().position(|word| word == "--")
        {
            command.drain(..=dashes);
        }
        // In `npx prisma@5`, the version is not part of the program's name.
        if let Some(package) = command.first_mut().filter(|first| paths::name(first).contains('@'))
        {
            package.truncate(package.rfind('@').unwrap_or_default());
        }
        self.call(command, &call.stdin)
    }

    /// Exports the `NAME=value` words in front of a command, and removes them from it.
    fn take_assignments(&mut self, command: &mut Vec<String>) {
        let is_setup = |word: &&String| {
            *word == "-"
                || word
                    .split_once('=')
                    .is_some_and(|(name, _)| shuck_ast::is_shell_variable_name(name))
        };
        let setup = command.iter().take_while(is_setup).count();
        for word in command.drain(..setup) {
            if let Some((name, value)) = word.split_once('=') {
                self.set(name, vec![value.to_owned()]);
                self.scope.exported.push((name.to_owned(), value.to_owned()));
            }
        }
    }
}

/// The subcommand that the arguments start with, and the words of the command that it runs.
fn find_command(runner: &Runner, arguments: &[String]) -> Option<(Subcommand, Vec<String>)> {
    let grammar = Grammar::exact(runner.valued).options_first();
    runner.subcommands.iter().find_map(|&subcommand| {
        let (mut rest, mut is_in_doubt) = (arguments.to_vec(), false);
        for word in subcommand {
            let mut options = grammar.parse(&rest);
            let mut after_value = Vec::new();
            if options.operand(0) != *word && follows_long_option(&options, &rest) {
                after_value.extend(options.rest(1));
                options = grammar.parse(&after_value);
            }
            if options.operand(0) != *word {
                return None;
            }
            rest = options.rest(1);
        }
        // Options can come before and after each of the runner's own operands.
        for _ in 0..runner.own_operands {
            let options = grammar.parse(&rest);
            is_in_doubt |= follows_long_option(&options, &rest);
            rest = options.rest(1);
        }
        let options = grammar.parse(&rest);
        if is_in_doubt || follows_long_option(&options, &rest) {
            let later = options.rest(1);
            let command = grammar.parse(&later).rest(0);
            let program = command
                .first()
                .map_or("", |line| paths::name(line.split(' ').next().unwrap_or_default()));
            if is_one_of(program, WEIGHTY_PROGRAMS) && !takes_words_as_text(options.operand(0)) {
                return Some((subcommand, command));
            }
        }
        Some((subcommand, options.rest(0)))
    })
}

/// Whether the first operand could be the value of a long option that the table does not list.
fn follows_long_option(options: &Options, arguments: &[String]) -> bool {
    options.may_be_value(0)
        && arguments[arguments.len() - options.operands.len() - 1].starts_with("--")
}

/// Whether `word` is a program that can take another program's name as an ordinary argument.
fn takes_words_as_text(word: &str) -> bool {
    is_one_of(
        word,
        &["echo", "printf", "which", "man", "grep", "rg", "xargs", "apt", "apt-get", "brew"],
    ) || is_one_of(word, WEIGHTY_PROGRAMS)
        || RUNNERS.iter().any(|runner| is_one_of(word, runner.programs))
}

/// Whether the command runs in a new container with no access to existing data.
fn is_throwaway_container(program: &str, subcommand: Subcommand, options: &Options) -> bool {
    is_one_of(program, &["docker", "podman", "nerdctl"])
        && matches!(subcommand, ["run"] | ["container", "run"])
        && !options.has(&["-v", "--volume", "--mount", "--volumes-from", "--privileged"])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::examples;

    #[test]
    fn each_runner_runs_the_command_in_its_example() {
        for Runner { programs, machine, example, .. } in RUNNERS {
            let [outer, inner] = &examples::analysis(example).invocations[..] else {
                panic!("the example of {programs:?} must run one command: `{example}`");
            };
            assert!(is_one_of(&outer.program, programs), "{example}");
            assert_eq!((inner.program.as_str(), inner.machine), ("app", *machine), "{example}");
            assert!(inner.arguments.is_empty(), "{example}");
        }
    }
}
