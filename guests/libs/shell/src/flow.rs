//! Lists, branches and loops.
//!
//! On the command line every branch is followed, since a line is short and its author means all of
//! it. A script serves many purposes, so a branch is skipped if its condition is known to fail.

use std::collections::BTreeMap;
use std::rc::Rc;

use shuck_ast::{CaseCommand, Command, CompoundCommand, IfCommand, Stmt, StmtSeq, Word};

use crate::interpreter::{Interpreter, MOST_ROUNDS, Status};
use crate::secrets::marks_in;
use crate::{Origin, UNKNOWN, is_known, paths};

/// How many failed `cd`s are followed both ways. Each one doubles the work.
const MOST_FORKS: usize = 3;

impl Interpreter {
    pub fn sequence(&mut self, sequence: &StmtSeq, source: &str, stdin: &str) -> String {
        self.statements(&sequence.stmts, source, stdin)
    }

    /// Runs a list in which each statement starts even if the previous one failed.
    pub fn statements(&mut self, statements: &[Stmt], source: &str, stdin: &str) -> String {
        // In `cd x && { a; b; }`, both run only once the `cd` has worked.
        let outer = self.scope.folder_if_cd_failed.take();
        let mut printed = String::new();
        for (index, statement) in statements.iter().enumerate() {
            if let Some(folder) = self.scope.folder_if_cd_failed.take() {
                self.follow_failed_cd(folder, &statements[index..], source, stdin);
            }
            let is_list = matches!(statement.command, Command::Binary(_));
            let before = (self.is_exact && is_list).then(|| self.variables_now());
            printed += &self.statement(statement, source, stdin);
            // In `a && X=1`, the old value stays if `a` fails.
            if let Some(before) = before {
                self.forget_variables(|name, now| before.get(name).is_some_and(|old| old != now));
            }
            if self.exits_if_it_fails(statement) {
                self.scope.folder_if_cd_failed = None;
            }
        }
        self.scope.folder_if_cd_failed = outer.or(self.scope.folder_if_cd_failed.take());
        printed
    }

    fn exits_if_it_fails(&self, statement: &Stmt) -> bool {
        self.scope.exits_on_error
            && self.scope.heeds_set_e
            && !statement.negated
            && matches!(statement.command, Command::Simple(_))
    }

    /// Runs a command that is used as a condition, where `set -e` does not apply.
    pub fn tested(&mut self, work: impl FnOnce(&mut Self) -> String) -> String {
        let outer = std::mem::replace(&mut self.scope.heeds_set_e, false);
        let printed = work(self);
        self.scope.heeds_set_e = outer;
        printed
    }

    fn variables_now(&mut self) -> BTreeMap<String, Rc<[String]>> {
        self.subshell(|this| std::mem::take(&mut this.scope.variables))
    }

    fn forget_variables(&mut self, is_in_doubt: impl Fn(&String, &Rc<[String]>) -> bool) {
        let doubtful = self.scope.variables.iter_mut().filter(|(name, now)| is_in_doubt(name, now));
        doubtful.for_each(|(_, values)| *values = [UNKNOWN.to_string()].into());
    }

    /// Runs the rest of a list in `folder`, where the shell stays if the `cd` fails.
    fn follow_failed_cd(&mut self, folder: String, rest: &[Stmt], source: &str, stdin: &str) {
        let stay =
            |this: &mut Self| (this.scope.cwd, this.scope.follows_failed_cd) = (folder, true);
        if self.forks >= MOST_FORKS {
            return stay(self);
        }
        self.forks += 1;
        self.subshell(|this| {
            stay(this);
            this.statements(rest, source, stdin)
        });
    }

    /// `left && right`
    pub fn and(&mut self, left: &Stmt, right: &Stmt, source: &str, stdin: &str) -> String {
        let (start, outer) = (self.step().order, self.needs_success_from);
        let mut printed = self.tested(|this| this.statement(left, source, stdin));
        let exited_on_error = self.scope.exits_on_error;
        let (left_status, folder) = (self.status, self.scope.cwd.clone());
        let stranded = self.scope.folder_if_cd_failed.clone();
        if left_status == Status::Failure && self.is_in_script() {
            return printed;
        }
        self.needs_success_from = outer.or(Some(start));
        match left_status {
            Status::Undecided if self.is_in_script() => {
                printed +=
                    &self.perhaps([right], |this, right| this.statement(right, source, stdin));
            }
            _ => {
                printed += &self.ruled_out_if(left_status == Status::Failure, |this| {
                    this.statement(right, source, stdin)
                })
            }
        }
        self.needs_success_from = outer;
        if left_status != Status::Success {
            self.status = left_status;
            self.scope.exits_on_error &= exited_on_error;
            if self.scope.cwd != folder {
                self.scope.folder_if_cd_failed = stranded.or(Some(folder));
            }
        } else if stranded.is_some() {
            self.scope.folder_if_cd_failed = stranded;
        }
        printed
    }

    fn ruled_out_if(
        &mut self,
        is_ruled_out: bool,
        work: impl FnOnce(&mut Self) -> String,
    ) -> String {
        let outer = self.is_ruled_out;
        self.is_ruled_out |= is_ruled_out;
        let printed = work(self);
        self.is_ruled_out = outer;
        printed
    }

    /// `left || right`
    pub fn or(&mut self, left: &Stmt, right: &Stmt, source: &str, stdin: &str) -> String {
        let printed = self.tested(|this| this.statement(left, source, stdin));
        let (left_status, exits) = (self.status, self.exits);
        let stranded = self.scope.folder_if_cd_failed.take();
        let run_right = |this: &mut Self| match left_status {
            Status::Success if this.is_in_script() => String::new(),
            Status::Failure if this.is_in_script() => this.statement(right, source, stdin),
            _ => this.ruled_out_if(left_status == Status::Success, |this| {
                this.perhaps([right], |this, right| this.statement(right, source, stdin))
            }),
        };
        let fallback = match stranded {
            None => run_right(self),
            Some(folder) => {
                let (fallback, folder) = self.subshell(|this| {
                    this.scope.cwd = folder;
                    (run_right(this), this.scope.cwd.clone())
                });
                self.scope.folder_if_cd_failed = (self.exits == exits).then_some(folder);
                fallback
            }
        };
        if left_status != Status::Failure {
            self.status = left_status;
        }
        // A fallback's output is usually a placeholder, as in `$(cmd || echo none)`.
        match marks_in(&fallback) {
            _ if printed.is_empty() => fallback,
            marks if marks.is_empty() => printed,
            marks => format!("{printed}{UNKNOWN}{marks}"),
        }
    }

    fn choose(&mut self, choice: &IfCommand, source: &str, stdin: &str) -> String {
        let later = choice.elif_branches.iter().map(|(test, body)| (test, body));
        let mut tests = [(&choice.condition, &choice.then_branch)].into_iter().chain(later);
        let mut printed = String::new();
        while let Some((test, body)) = tests.next() {
            printed += &self.tested(|this| this.sequence(test, source, stdin));
            let stranded = self.scope.folder_if_cd_failed.take();
            match self.status {
                Status::Success if self.is_in_script() => {
                    return printed + &self.sequence(body, source, stdin);
                }
                Status::Failure if self.is_in_script() => continue,
                _ => {}
            }
            let mut branches = vec![(None, Some(body))];
            branches.extend(tests.map(|(test, body)| (Some(test), Some(body))));
            branches.push((None, choice.else_branch.as_ref()));
            let (exits, status) = (self.exits, self.status);
            let numbered = branches.into_iter().enumerate();
            printed += &self.perhaps(numbered, |this, (index, (test, body))| {
                let is_ruled_out =
                    status == if index == 0 { Status::Failure } else { Status::Success };
                let run = |this: &mut Self, part: Option<&StmtSeq>| {
                    part.map(|part| this.sequence(part, source, stdin)).unwrap_or_default()
                };
                this.ruled_out_if(is_ruled_out, |this| {
                    this.tested(|this| run(this, test)) + &run(this, body)
                })
            });
            self.scope.folder_if_cd_failed = stranded.filter(|_| self.exits == exits);
            return printed;
        }
        printed.extend(choice.else_branch.iter().map(|body| self.sequence(body, source, stdin)));
        printed
    }

    fn case(&mut self, case: &CaseCommand, source: &str, stdin: &str) -> String {
        let values = self.values(&case.word, source);
        let globs = |item: &shuck_ast::CaseItem| {
            item.patterns
                .iter()
                .map(|pattern| pattern.render(source).replace(['"', '\''], ""))
                .collect::<Vec<_>>()
        };
        let is_plain =
            || case.cases.iter().flat_map(globs).all(|glob| !glob.contains(['$', '`', '(']));
        match &values[..] {
            [value] if self.is_in_script() && is_known(value) && is_plain() => {
                let fits = |glob: &String| {
                    paths::matches(&glob.replace('/', "\0"), &value.replace('/', "\0"))
                };
                let item = case.cases.iter().find(|item| globs(item).iter().any(fits));
                item.map(|item| self.sequence(&item.body, source, stdin)).unwrap_or_default()
            }
            _ => self.run_branches(case.cases.iter().map(|item| vec![&item.body]), source, stdin),
        }
    }

    /// Runs a loop's body once. In a script, the body counts as a branch that may not run.
    fn repeat(&mut self, condition: &StmtSeq, body: &StmtSeq, source: &str, stdin: &str) -> String {
        let printed = self.tested(|this| this.sequence(condition, source, stdin));
        if !self.is_in_script() {
            return printed + &self.sequence(body, source, "");
        }
        // Later iterations see other arguments, as in a loop that parses options.
        self.scope.positional = vec![UNKNOWN.into(); 2];
        printed + &self.run_branches([vec![body]], source, "")
    }

    fn run_branches<'a>(
        &mut self,
        branches: impl IntoIterator<Item = Vec<&'a StmtSeq>>,
        source: &str,
        stdin: &str,
    ) -> String {
        self.perhaps(branches, |this, parts| {
            parts.iter().map(|part| this.sequence(part, source, stdin)).collect()
        })
    }

    /// Runs branches that may not be taken. A `cd` in a branch makes the working folder unknown. In
    /// a script, each variable that a branch sets becomes unknown too.
    pub fn perhaps<Branch>(
        &mut self,
        branches: impl IntoIterator<Item = Branch>,
        mut run: impl FnMut(&mut Self, Branch) -> String,
    ) -> String {
        let outer = (std::mem::replace(&mut self.is_conditional, true), self.origin);
        let variables = (self.is_in_script() || self.is_exact).then(|| self.variables_now());
        if self.is_in_script() {
            self.origin = Origin::ScriptBranch;
        }
        let (start, mut may_have_moved) = (self.scope.cwd.clone(), false);
        let stranded = self.scope.folder_if_cd_failed.take();
        let mut printed = String::new();
        for branch in branches {
            let exited_on_error = self.scope.exits_on_error;
            printed += &run(self, branch);
            self.scope.exits_on_error &= exited_on_error;
            may_have_moved |= self.scope.cwd != start;
            self.scope.cwd.clone_from(&start);
            self.scope.folder_if_cd_failed = None;
            if let Some(before) = &variables {
                self.forget_variables(|name, now| before.get(name) != Some(now));
            }
        }
        if may_have_moved {
            self.scope.cwd = UNKNOWN.into();
        }
        (self.is_conditional, self.origin) = outer;
        (self.scope.folder_if_cd_failed, self.status) = (stranded, Status::Unknown);
        printed
    }

    pub fn compound(&mut self, compound: &CompoundCommand, source: &str, stdin: &str) -> String {
        match compound {
            CompoundCommand::Subshell(body) => {
                self.subshell(|this| this.sequence(body, source, stdin))
            }
            CompoundCommand::BraceGroup(body) => self.sequence(body, source, stdin),
            CompoundCommand::If(choice) => self.choose(choice, source, stdin),
            CompoundCommand::Case(case) => self.case(case, source, stdin),
            CompoundCommand::While(repeat) => {
                self.repeat(&repeat.condition, &repeat.body, source, stdin)
            }
            CompoundCommand::Until(repeat) => {
                self.repeat(&repeat.condition, &repeat.body, source, stdin)
            }
            CompoundCommand::For(each) => {
                let name = each.targets.first().and_then(|target| target.name.as_ref());
                self.for_loop(
                    name.map_or("", |name| name.as_str()),
                    each.words.as_deref(),
                    &each.body,
                    source,
                )
            }
            CompoundCommand::Foreach(each) => {
                self.for_loop(each.variable.as_str(), Some(&each.words), &each.body, source)
            }
            CompoundCommand::Select(each) => {
                self.for_loop(each.variable.as_str(), Some(&each.words), &each.body, source)
            }
            CompoundCommand::ArithmeticFor(repeat) => self.sequence(&repeat.body, source, stdin),
            CompoundCommand::Repeat(repeat) => self.sequence(&repeat.body, source, stdin),
            CompoundCommand::Always(always) => {
                self.run_branches([vec![&always.body, &always.always_body]], source, stdin)
            }
            CompoundCommand::Time(timed) => {
                timed.command.as_ref().map(|c| self.statement(c, source, stdin)).unwrap_or_default()
            }
            CompoundCommand::Coproc(coprocess) => self.statement(&coprocess.body, source, ""),
            CompoundCommand::Conditional(test) => {
                self.status = Status::of_test(self.conditional(&test.expression, source));
                String::new()
            }
            CompoundCommand::Arithmetic(sum) => {
                sum.expr_ast.iter().for_each(|expression| self.arithmetic(expression, source));
                self.status = Status::Undecided;
                String::new()
            }
        }
    }

    fn for_loop(
        &mut self,
        name: &str,
        words: Option<&[Word]>,
        body: &StmtSeq,
        source: &str,
    ) -> String {
        let items = match words {
            Some(words) => self.arguments(words, source),
            None => self.scope.positional.clone(),
        };
        // A long list is run in batches. The loop variable may be any item of the batch.
        let rounds = items.chunks(items.len().div_ceil(MOST_ROUNDS).max(1));
        let round = |values: &[String]| {
            self.scope.variables.insert(name.to_owned(), self.one_of(values));
            self.sequence(body, source, "")
        };
        rounds.map(round).collect()
    }
}
