//! Follows `make TARGET` for plain rules and variables, not functions, includes or pattern rules.

use std::collections::{BTreeMap, BTreeSet};

use super::follow::{in_script, read_from_disk};
use crate::files::Files;
use crate::flow::maybe_run;
use crate::new_shell::in_new_shell;
use crate::options::Grammar;
use crate::shell::Shell;
use crate::{Entry, Invocation, Value};

#[rustfmt::skip]
const MAKE: Grammar = Grammar::gnu(&[
    "-C", "--directory", "-f", "--file", "--makefile", "-I", "-o", "-W",
]).with_attached(&["-j", "-l"]);
const RUNS_NOTHING: &[&str] = &[
    "-n",
    "--dry-run",
    "--just-print",
    "-q",
    "--question",
    "-t",
    "--touch",
    "--help",
    "--version",
];
const NAMES: [&str; 3] = ["GNUmakefile", "makefile", "Makefile"];
/// The most variables that one expansion looks up.
const MOST_LOOKUPS: usize = 256;
const DEEPEST_PREREQUISITE: usize = 16;
/// An expansion that grows past this is unknown.
const LONGEST_EXPANSION: usize = 16 << 10;

#[derive(Default)]
struct Makefile {
    variables: BTreeMap<String, Value>,
    /// Variables from the command line, which override the file's.
    given: BTreeMap<String, Value>,
    rules: BTreeMap<Value, Rule>,
    first_target: Option<Value>,
}

#[derive(Clone, Default)]
struct Rule {
    prerequisites: Vec<Value>,
    /// Each recipe line, and whether it is inside a conditional.
    recipe: Vec<(Value, bool)>,
}

pub fn make(shell: &mut Shell, call: &Invocation) {
    let options = MAKE.parse(&call.arguments);
    if options.has(RUNS_NOTHING) {
        return;
    }
    shell.subshell(|shell| {
        for folder in options.values(&["-C", "--directory"]) {
            shell.change_folder(folder);
        }
        let usual =
            || NAMES.map(Value::from).into_iter().find(|name| shell.entry_at(name) == Entry::File);
        let file = options.value(&["-f", "--file", "--makefile"]).cloned().or_else(usual);
        let Some(text) = file.and_then(|file| read_from_disk(shell, &file)) else { return };

        let mut makefile = Makefile::default();

        let built_in = [
            ("MAKE", "make".into()),
            ("RM", "rm -f".into()),
            ("CURDIR", shell.variable("PWD")),
            ("PWD", shell.variable("PWD")),
            ("HOME", shell.variable("HOME")),
        ];
        makefile.variables = built_in.map(|(name, value)| (name.into(), value)).into();
        makefile.variables.extend(call.env.iter().cloned());
        let mut goals = Vec::new();
        // A number is the value of `-j`.
        for word in options.operands.iter().filter(|word| word.parse::<u32>().is_err()) {
            match word.split_at_first('=') {
                Some((name, value)) => drop(makefile.given.insert(name.to_string(), value)),
                None => goals.push(Value::from(*word)),
            }
        }
        makefile.read(&text);
        if goals.is_empty() {
            let default = makefile.variables.get(".DEFAULT_GOAL");
            goals.extend(default.or(makefile.first_target.as_ref()).cloned());
        }
        let mut done = BTreeSet::new();
        in_script(shell, |shell| {
            goals.iter().for_each(|goal| make_target(shell, &makefile, goal, &mut done, 0, call))
        });
    });
}

fn make_target(
    shell: &mut Shell,
    makefile: &Makefile,
    target: &Value,
    done: &mut BTreeSet<Value>,
    depth: usize,
    call: &Invocation,
) {
    let Some(rule) = makefile.rules.get(target) else { return };
    if depth > DEEPEST_PREREQUISITE || !done.insert(target.to_owned()) || !shell.budget.charge(0) {
        return;
    }
    for prerequisite in &rule.prerequisites {
        make_target(shell, makefile, prerequisite, done, depth + 1, call);
    }
    let is_phony =
        makefile.rules.get(&".PHONY".into()).is_some_and(|it| it.prerequisites.contains(target));
    let may_be_up_to_date = !is_phony && shell.entry_at(target) != Entry::Missing;
    let mut lines = rule.recipe.clone();
    if makefile.rules.contains_key(&".ONESHELL".into()) {
        let joined = Value::join(lines.iter().map(|(line, _)| line), "\n");
        lines = vec![(joined, lines.iter().any(|(_, is_conditional)| *is_conditional))];
    }
    for (line, is_conditional) in lines {
        let line = makefile.expand(&line, Some((target, rule)), &mut 0);
        let run = |shell: &mut Shell, line: &Value| {
            in_new_shell(
                shell,
                call,
                &line.part(line.trim_start_matches(['@', '-', '+', ' ', '\t'])),
                Vec::new(),
            )
        };
        if is_conditional || may_be_up_to_date {
            maybe_run(shell, [&line], run)
        } else {
            run(shell, &line)
        };
    }
}

impl Makefile {
    fn read(&mut self, text: &str) {
        let (mut targets, mut conditionals, mut is_in_define) = (Vec::new(), 0_usize, false);
        for line in text.replace("\\\n", " ").lines() {
            let directive =
                line.split([' ', '\t', '(']).find(|word| !word.is_empty()).unwrap_or_default();
            match directive {
                "endef" => is_in_define = false,
                _ if is_in_define => {}
                _ if line.starts_with('\t') && !targets.is_empty() => {
                    self.add_to_recipes(&targets, line, conditionals > 0)
                }
                "define" => is_in_define = true,
                "ifeq" | "ifneq" | "ifdef" | "ifndef" => conditionals += 1,
                "endif" => conditionals = conditionals.saturating_sub(1),
                _ => {
                    let code = line.split('#').next().unwrap_or_default();
                    if let Some(new_targets) = self.read_statement(code, conditionals > 0) {
                        targets = new_targets;
                    }
                }
            }
        }
    }

    /// Reads an assignment or the head of a rule. Returns the targets whose recipe may follow.
    fn read_statement(&mut self, code: &str, is_conditional: bool) -> Option<Vec<Value>> {
        let at = code.find([':', '='])?;
        if code[at..].trim_start_matches(':').starts_with('=') {
            let (left, value) = code.split_once('=')?;
            self.assign(left, value.trim(), is_conditional);
            return Some(Vec::new());
        }
        let rest = code[at..].trim_start_matches(':');
        let (prerequisites, recipe) = rest.split_once(';').unwrap_or((rest, ""));
        let words = |text: &str| {
            self.expand(&Value::literal(text), None, &mut 0)
                .parts(str::split_whitespace)
                .collect::<Vec<_>>()
        };
        let targets = words(&code[..at]);
        // `TARGET: NAME = VALUE` gives a variable a value that depends on the target.
        if let Some((left, _)) = prerequisites.split_once('=') {
            self.assign(left, "", true);
            return Some(Vec::new());
        }
        let prerequisites = words(prerequisites);
        for target in targets.iter().take(MOST_LOOKUPS) {
            if !target.starts_with('.') && !target.contains('%') {
                self.first_target.get_or_insert_with(|| target.clone());
            }
            let rule = self.rules.entry(target.clone()).or_default();
            rule.prerequisites.extend(prerequisites.iter().take(MOST_LOOKUPS).cloned());
        }
        self.add_to_recipes(&targets, recipe, is_conditional);
        Some(targets)
    }

    /// `left` is the text before the `=`, such as `export NAME ?`.
    fn assign(&mut self, left: &str, value: &str, is_conditional: bool) {
        let value = Value::literal(value);
        let bare = left.trim_end_matches([':', '?', '+', '!']);
        let name = bare.split_whitespace().last().unwrap_or_default().to_owned();
        let value = match (&left[bare.len()..], self.variables.get(&name)) {
            ("?", Some(_)) => return,
            ("!", _) => Value::unknown(),
            _ if is_conditional => Value::unknown(),
            ("+", Some(earlier)) => earlier.clone() + " " + value,
            (":" | "::", _) => self.expand(&value, None, &mut 0).replaced("$", "$$"),
            _ => value,
        };
        self.variables.insert(name, value);
    }

    fn add_to_recipes(&mut self, targets: &[Value], line: &str, is_conditional: bool) {
        for target in targets.iter().take(DEEPEST_PREREQUISITE).filter(|_| !line.trim().is_empty())
        {
            let rule = self.rules.entry(target.clone()).or_default();
            rule.recipe.push((Value::literal(line), is_conditional));
        }
    }

    /// A variable that the file does not set may come from the environment, and is unknown.
    fn expand(&self, text: &Value, making: Option<(&Value, &Rule)>, lookups: &mut usize) -> Value {
        let (mut expanded, mut rest) = (Value::default(), text.as_str());
        while let Some((before, after)) = rest.split_once('$') {
            let (name, later) = reference_in(after);
            *lookups += 1;
            if *lookups > MOST_LOOKUPS || expanded.len() > LONGEST_EXPANSION {
                return Value::unknown();
            }
            expanded += text.part(before);
            expanded += match (name, making) {
                ("$", _) => "$".into(),
                ("@", Some((target, _))) => target.into(),
                ("<", Some((_, rule))) => rule.prerequisites.first().cloned().unwrap_or_default(),
                ("^", Some((_, rule))) => Value::join(&rule.prerequisites, " "),
                _ => match self.given.get(name).or(self.variables.get(name)) {
                    Some(value) => self.expand(value, making, lookups),
                    None => Value::unknown(),
                },
            };
            rest = later;
        }
        expanded + text.part(rest)
    }
}

/// Splits the text after a `$` into the variable's name and the remainder.
fn reference_in(text: &str) -> (&str, &str) {
    if !text.starts_with(['(', '{']) {
        return text.split_at(text.chars().next().map_or(0, char::len_utf8));
    }
    let mut depth = 0;
    let end = text.find(|character| {
        depth +=
            i32::from(matches!(character, '(' | '{')) - i32::from(matches!(character, ')' | '}'));
        depth == 0
    });
    end.map_or(("", ""), |end| (&text[1..end], &text[end + 1..]))
}
