//! Walks the syntax tree as a shell would. Each step returns its output.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use shuck_ast::{
    Assignment, AssignmentValue, BinaryOp, BuiltinCommand, Command, DeclClause, DeclOperand,
    FunctionDef, Redirect, RedirectKind, RedirectTarget, SimpleCommand, Stmt, StmtTerminator,
};

use crate::parse::parse;
use crate::secrets::{Traces, is_secret_variable, with_marks, without_marks};
use crate::{
    Access, Action, Analysis, Disk, Environment, Invocation, Machine, OldContent, Origin, Step,
    UNKNOWN, paths,
};

const MOST_STEPS: usize = 50_000;
/// The budget for all text that is produced and passed around.
const MOST_BYTES: usize = 96 << 20;
const MOST_DEPTH: usize = 24;
/// The limit on loop iterations, earlier values of a variable, and new symlinks followed.
pub const MOST_ROUNDS: usize = 16;
/// The cost, in budget bytes, of parsing one byte.
pub const PARSING_COST: usize = 8;
/// The cost, in budget bytes, of copying one entry of a scope.
const ENTRY_COST: usize = 64;
/// The cost, in budget bytes, of a word beyond its text.
const WORD_COST: usize = 32;

/// The shell state that a subshell copies and cannot change for its parent.
#[derive(Clone, Default)]
pub struct Scope {
    pub cwd: String,
    pub previous_folder: Option<String>,
    pub pushed_folders: Vec<String>,
    /// The possible values of each variable. For an array, these are its elements.
    pub variables: BTreeMap<String, Rc<[String]>>,
    pub positional: Vec<String>,
    pub exported: Vec<(String, String)>,
    /// Functions and aliases, as source text.
    pub functions: BTreeMap<String, Rc<str>>,
    pub machine: Machine,
    /// The working folder if the last `cd` failed or was skipped. The enclosing list consumes it.
    pub folder_if_cd_failed: Option<String>,
    pub follows_failed_cd: bool,
    /// `set -e`
    pub exits_on_error: bool,
    /// Whether `set -e` takes effect. It does not inside a condition. Claude Code runs the whole
    /// line as a condition, so `set -e` works only in a shell that the line starts.
    pub heeds_set_e: bool,
    /// A script has certainly reached an `exit`.
    pub has_exited: bool,
}

/// The predicted exit status of the last command.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Status {
    Success,
    Failure,
    /// The command is a test that could go either way.
    Undecided,
    /// The command is meant to succeed, but may fail.
    #[default]
    Unknown,
}

impl Status {
    pub fn of_test(outcome: Option<bool>) -> Self {
        outcome.map_or(Self::Undecided, |holds| if holds { Self::Success } else { Self::Failure })
    }

    fn negated(self) -> Self {
        match self {
            Self::Success => Self::Failure,
            Self::Failure => Self::Success,
            Self::Undecided | Self::Unknown => Self::Undecided,
        }
    }
}

#[derive(Default)]
pub struct Interpreter {
    pub analysis: Analysis,
    pub scope: Scope,
    /// The content of files that the command line itself writes.
    pub written: BTreeMap<String, String>,
    /// The files in `written` that also keep their content from the disk.
    pub partly_written: BTreeSet<String>,
    /// The targets of the symlinks that the line creates.
    pub links: BTreeMap<String, String>,
    pub traps: Vec<String>,
    pub traces: Traces,
    pub needs_success_from: Option<usize>,
    /// Whether the current command might not run, so that an assignment only adds a possibility.
    pub is_conditional: bool,
    /// Given the current state of the disk, the current command would not run.
    pub is_ruled_out: bool,
    pub status: Status,
    pub origin: Origin,
    pub disk: Disk,
    pub is_exact: bool,
    /// The `order` of the innermost invocation that is being followed.
    running: Option<usize>,
    /// Running counts of `exit`s and similar builtins, lists followed twice, and scripts read.
    pub exits: usize,
    pub forks: usize,
    pub scripts_read: usize,
    pub script_depth: usize,
    steps: usize,
    bytes: usize,
    depth: usize,
    pub project: String,
}

impl Interpreter {
    pub fn new(environment: &Environment) -> Self {
        let mut interpreter =
            Self { disk: environment.disk, is_exact: environment.is_exact, ..Self::default() };
        interpreter.scope.cwd.clone_from(&environment.cwd);
        let estimates = [("TMPDIR", "/tmp"), ("RANDOM", "1"), ("$", "1")];
        let estimates = estimates.into_iter().filter(|_| !environment.is_exact);
        let known = estimates.chain([("HOME", &*environment.home)]);
        interpreter.project.clone_from(&environment.project);
        let of_project =
            environment.project_variables.iter().map(|name| (&**name, &*environment.project));
        for (name, value) in known.chain(of_project) {
            interpreter.set(name, vec![value.to_owned()]);
        }
        interpreter
    }

    /// Charges one step and `bytes` to the budget. Returns false once the budget is spent.
    pub fn afford(&mut self, bytes: usize) -> bool {
        self.steps += 1;
        self.afford_bytes(bytes)
    }

    pub fn afford_bytes(&mut self, bytes: usize) -> bool {
        self.bytes = self.bytes.saturating_add(bytes);
        let is_affordable = self.steps < MOST_STEPS && self.bytes < MOST_BYTES;
        self.analysis.is_incomplete |= !is_affordable;
        is_affordable
    }

    /// Runs `work` on a separate budget, so that exhausting it does not affect the line.
    pub fn on_allowance(&mut self, steps: usize, bytes: usize, work: impl FnOnce(&mut Self)) {
        let outer = (self.steps, self.bytes, self.analysis.is_incomplete);
        self.steps = self.steps.max(MOST_STEPS - steps);
        self.bytes = self.bytes.max(MOST_BYTES - bytes);
        work(self);
        (self.steps, self.bytes, self.analysis.is_incomplete) = outer;
    }

    pub fn is_in_script(&self) -> bool {
        self.origin != Origin::Line
    }

    /// An approximation that is good enough for a guard. In exact mode it is unknown.
    pub fn estimate(&self, value: &str) -> String {
        if self.is_exact { UNKNOWN.into() } else { value.into() }
    }

    /// The possible values of a variable. In exact mode, several values become unknown.
    pub fn one_of(&self, values: &[String]) -> Rc<[String]> {
        if self.is_exact && values.len() > 1 { [UNKNOWN.into()].into() } else { values.into() }
    }

    pub fn step(&self) -> Step {
        let order = self.analysis.invocations.len() + self.analysis.accesses.len();
        Step {
            order,
            origin: self.origin,
            follows_failed_cd: self.scope.follows_failed_cd,
            is_ruled_out: self.is_ruled_out,
            needs_success_from: self.needs_success_from,
            within: self.running,
        }
    }

    /// Runs `work` under the recursion limit.
    pub fn nested(&mut self, work: impl FnOnce(&mut Self) -> String) -> String {
        if self.depth >= MOST_DEPTH {
            self.analysis.is_incomplete = true;
            return UNKNOWN.into();
        }
        self.depth += 1;
        let printed = work(self);
        self.depth -= 1;
        printed
    }

    pub fn script(&mut self, source: &str, stdin: &str) -> String {
        if !self.afford(PARSING_COST * source.len()) {
            return UNKNOWN.into();
        }
        self.nested(|this| {
            let parsed = parse(source);
            this.analysis.is_incomplete |= parsed.is_cut_short;
            let printed = this.statements(&parsed.statements, source, stdin);
            let unparsed = parsed.unparsed.filter(|_| !this.is_in_script());
            printed + &unparsed.map(|rest| this.guess(rest)).unwrap_or_default()
        })
    }

    pub fn subshell<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        self.afford(
            ENTRY_COST
                * (self.scope.variables.len()
                    + self.scope.functions.len()
                    + self.scope.positional.len()),
        );
        let outer = self.scope.clone();
        let outer_traps = std::mem::take(&mut self.traps);
        let result = work(self);
        self.run_traps();
        (self.scope, self.traps) = (outer, outer_traps);
        result
    }

    /// A trap sees the variables as they are at the end.
    pub fn run_traps(&mut self) {
        while let Some(trap) = self.traps.pop() {
            self.script(&trap, "");
        }
    }

    pub fn set(&mut self, name: &str, mut values: Vec<String>) {
        // A secret variable that a script sets is treated like one inherited from the environment.
        if self.is_in_script() && is_secret_variable(name) {
            return drop(self.scope.variables.remove(name));
        }
        if let Some(earlier) = self
            .scope
            .variables
            .get(name)
            .filter(|_| self.is_conditional && !self.is_in_script() && !self.is_exact)
        {
            let kept: Vec<String> = earlier
                .iter()
                .filter(|value| !values.contains(value))
                .take(MOST_ROUNDS)
                .cloned()
                .collect();
            values.extend(kept);
        }
        self.scope.variables.insert(name.to_owned(), values.into());
    }

    pub fn access(
        &mut self,
        action: Action,
        path: &str,
        is_recursive: bool,
        counterpart: Option<&str>,
    ) {
        self.note(Access::new(action, path.into(), is_recursive), counterpart);
    }

    /// Records a write, with its effect on the old content.
    pub fn overwrite(&mut self, path: &str, old_content: OldContent, source: Option<&str>) {
        self.note(Access { old_content, ..Access::new(Action::Write, path.into(), false) }, source);
    }

    pub fn note(&mut self, access: Access, counterpart: Option<&str>) {
        let path = &without_marks(&access.path);
        if !path.is_empty() && path != "-" && self.afford(self.scope.cwd.len() + path.len()) {
            let absolute = |path| without_marks(&paths::join(&self.scope.cwd, path));
            self.analysis.accesses.push(Access {
                path: self.through_links(absolute(path), access.action),
                counterpart: counterpart.map(absolute),
                machine: self.scope.machine,
                step: self.step(),
                ..access
            });
        }
    }

    fn through_links(&self, path: String, action: Action) -> String {
        let plain = if self.links.is_empty() { return path } else { paths::normalize(&path) };
        let spares_link = matches!(action, Action::Delete | Action::Move) && !path.ends_with('/');
        let follow = |(link, target): (&String, &String)| {
            let rest =
                paths::beneath(&plain, link).filter(|rest| !rest.is_empty() || !spares_link)?;
            Some(if rest.is_empty() { target.clone() } else { format!("{target}/{rest}") })
        };
        self.links.iter().take(MOST_ROUNDS).find_map(follow).unwrap_or(path)
    }

    pub fn statement(&mut self, statement: &Stmt, source: &str, stdin: &str) -> String {
        if self.scope.has_exited || !self.afford(0) {
            return String::new();
        }
        let run = |this: &mut Self| this.redirected(statement, source, stdin);
        match statement.terminator {
            Some(StmtTerminator::Background(_)) => self.subshell(run),
            _ if statement.negated => self.tested(run),
            _ => run(self),
        }
    }

    fn redirected(&mut self, statement: &Stmt, source: &str, stdin: &str) -> String {
        let (mut input, mut outputs) = (None, Vec::new());
        for redirect in &statement.redirects {
            self.redirect(redirect, source, &mut input, &mut outputs);
        }
        let printed = self.command(&statement.command, source, input.as_deref().unwrap_or(stdin));
        if statement.negated {
            self.status = self.status.negated();
        }
        self.afford(printed.len());
        for (file, appends) in &outputs {
            self.trace_into_file(file, &printed);
            self.remember(file.clone(), &printed, *appends);
        }
        if outputs.is_empty() { printed } else { String::new() }
    }

    fn redirect(
        &mut self,
        redirect: &Redirect,
        source: &str,
        input: &mut Option<String>,
        outputs: &mut Vec<(String, bool)>,
    ) {
        let word = match &redirect.target {
            RedirectTarget::Heredoc(heredoc) => {
                return *input = Some(self.heredoc(&heredoc.body, source));
            }
            RedirectTarget::Word(word) => word,
        };
        for target in self.values(word, source) {
            let is_descriptor = target.chars().all(|c| c.is_ascii_digit() || c == '-');
            match redirect.kind {
                RedirectKind::HereString => *input = Some(target + "\n"),
                RedirectKind::Input => {
                    let first_access = self.analysis.accesses.len();
                    self.access(Action::Read, &target, false, None);
                    *input = Some(with_marks(
                        &self.content_of(&target),
                        &self.trace_files(first_access),
                    ));
                }
                RedirectKind::DupInput | RedirectKind::DupOutput if is_descriptor => {}
                kind => {
                    let keeps = matches!(kind, RedirectKind::Append | RedirectKind::ReadWrite)
                        || source
                            .get(redirect.span.start.offset()..)
                            .is_some_and(|text| text.starts_with("&>>"));
                    self.overwrite(
                        &target,
                        if keeps { OldContent::Stays } else { OldContent::Replaced },
                        None,
                    );
                    if redirect.fd.is_none_or(|descriptor| descriptor == 1) {
                        outputs.push((self.file_key(&target), keeps));
                    }
                }
            }
        }
    }

    fn command(&mut self, command: &Command, source: &str, stdin: &str) -> String {
        match command {
            Command::Simple(simple) => self.simple_command(simple, source, stdin),
            Command::Decl(declaration) => self.declare(declaration, source),
            Command::Binary(binary) if matches!(binary.op, BinaryOp::Pipe | BinaryOp::PipeAll) => {
                let piped = self.subshell(|this| this.statement(&binary.left, source, stdin));
                self.subshell(|this| this.statement(&binary.right, source, &piped))
            }
            Command::Binary(binary) if binary.op == BinaryOp::Or => {
                self.or(&binary.left, &binary.right, source, stdin)
            }
            Command::Binary(binary) => self.and(&binary.left, &binary.right, source, stdin),
            Command::Compound(compound) => self.compound(compound, source, stdin),
            Command::Function(function) => self.define_function(function, source),
            Command::AnonymousFunction(function) => self.statement(&function.body, source, stdin),
            Command::Builtin(builtin) => {
                let code = match builtin {
                    BuiltinCommand::Exit(exit) => &exit.code,
                    BuiltinCommand::Return(exit) => &exit.code,
                    _ => &None,
                };
                self.arguments(code, source);
                self.exits += 1;
                self.scope.has_exited =
                    self.origin == Origin::Script && matches!(builtin, BuiltinCommand::Exit(_));
                String::new()
            }
        }
    }

    fn simple_command(&mut self, simple: &SimpleCommand, source: &str, stdin: &str) -> String {
        let words = self.arguments([&simple.name].into_iter().chain(&simple.args), source);
        if words.is_empty() {
            self.status = Status::Success;
            simple.assignments.iter().for_each(|assignment| drop(self.assign(assignment, source)));
            return String::new();
        }
        // `IFS= read` must run in this shell, since it sets variables for later commands.
        if simple.assignments.is_empty() || words[0] == "read" {
            return self.call(words, stdin);
        }
        // `NAME=value command` sets the variable for that command alone.
        self.subshell(|this| {
            for assignment in &simple.assignments {
                let assigned = this.assign(assignment, source);
                this.scope.exported.push(assigned);
            }
            this.call(words, stdin)
        })
    }

    fn declare(&mut self, declaration: &DeclClause, source: &str) -> String {
        let mut printed = String::new();
        let is_flag = |operand: &DeclOperand| matches!(operand, DeclOperand::Flag(_));
        let has_flag = |letters: &[char]| {
            declaration.operands.iter().any(|operand| matches!(operand, DeclOperand::Flag(word) if word.render(source).contains(letters)))
        };
        if declaration.operands.iter().all(is_flag)
            && !has_flag(&['f', 'F'])
            && declaration.variant != "local"
        {
            return self.environment();
        }
        for operand in &declaration.operands {
            match operand {
                DeclOperand::Assignment(assignment) => {
                    let assigned = self.assign(assignment, source);
                    if declaration.variant == "export" {
                        self.scope.exported.push(assigned);
                    }
                }
                DeclOperand::Flag(word) | DeclOperand::Dynamic(word) => {
                    drop(self.values(word, source))
                }
                DeclOperand::Name(name) if has_flag(&['p']) => {
                    printed.extend(self.expanded(name.name.as_str()))
                }
                DeclOperand::Name(_) => {}
            }
        }
        printed
    }

    fn define_function(&mut self, function: &FunctionDef, source: &str) -> String {
        let body: Rc<str> = source
            .get(function.body.span.start.offset()..function.body.span.end.offset())
            .unwrap_or_default()
            .into();
        for name in function.header.entries.iter().filter_map(|entry| entry.static_name.as_ref()) {
            self.scope.functions.insert(name.to_string(), Rc::clone(&body));
        }
        String::new()
    }

    fn assign(&mut self, assignment: &Assignment, source: &str) -> (String, String) {
        let name = assignment.target.name.as_str();
        let earlier = self
            .scope
            .variables
            .get(name)
            .filter(|_| assignment.append)
            .cloned()
            .unwrap_or_default();
        let values = match &assignment.value {
            AssignmentValue::Scalar(word) => {
                let start = earlier.first().map_or("", String::as_str);
                self.values(word, source).iter().map(|value| format!("{start}{value}")).collect()
            }
            AssignmentValue::Compound(array) => {
                let words = array.elements.iter().map(|element| &element.value().word);
                [earlier.to_vec(), self.arguments(words, source)].concat()
            }
        };
        let first = values.first().cloned().unwrap_or_default();
        self.set(name, values);
        (name.to_owned(), first)
    }

    /// Runs a simple command whose words are expanded already.
    pub fn call(&mut self, mut words: Vec<String>, stdin: &str) -> String {
        let size = words.iter().map(|word| word.len() + WORD_COST).sum::<usize>()
            + stdin.len()
            + ENTRY_COST * self.scope.exported.len();
        if words.is_empty() || !self.afford(size) {
            return String::new();
        }
        let command = words.remove(0);
        // The function is removed while it runs, so recursion ends and `git() { git ...; }` works.
        if let Some(body) = self.scope.functions.remove(&command) {
            let outer = std::mem::replace(&mut self.scope.positional, words);
            let printed = self.script(&body, stdin);
            self.scope.positional = outer;
            self.scope.functions.insert(command, body);
            return printed;
        }
        let invocation = Invocation {
            program: paths::name(&command).trim_end_matches(".exe").to_owned(),
            arguments: words,
            cwd: self.scope.cwd.clone(),
            stdin: stdin.to_owned(),
            env: self.scope.exported.clone(),
            machine: self.scope.machine,
            step: self.step(),
        };
        self.analysis.invocations.push(unmarked(&invocation));
        self.trace_arguments(&invocation);
        let outer = self.running.replace(invocation.step.order);
        let printed = self.nested(|this| {
            this.look_into(&command, &invocation);
            this.status = Status::Unknown;
            (this.run_builtin(&invocation))
                .or_else(|| this.run_code(&command, &invocation))
                .or_else(|| this.run_wrapped(&invocation))
                .unwrap_or_else(|| {
                    this.status = this.status_of(&invocation);
                    let first_access = this.analysis.accesses.len();
                    this.note_files(&invocation);
                    let printed = this.output(&invocation);
                    this.trace_output(&invocation, first_access, printed)
                })
        });
        self.running = outer;
        printed
    }
}

fn unmarked(call: &Invocation) -> Invocation {
    Invocation {
        program: without_marks(&call.program),
        arguments: call.arguments.iter().map(|word| without_marks(word)).collect(),
        cwd: without_marks(&call.cwd),
        stdin: without_marks(&call.stdin),
        env: call.env.iter().map(|(name, value)| (name.clone(), without_marks(value))).collect(),
        machine: call.machine,
        step: call.step,
    }
}
