//! The `infrastructure` pack: destructive subcommands of tools, and database statements.

mod commands;
mod form;
pub mod mcp;
mod statements;
mod tools;

use hookhost_guard_core::{Finding, Rule};
use hookhost_shell::options::{Grammar, Options, Tool};
use hookhost_shell::{Invocation, Value, is_one_of};

use self::commands::COMMAND_RULES;
use self::form::Form;

/// How many operands a finding quotes.
const QUOTED_OPERANDS: usize = 4;

pub fn rules() -> Vec<&'static Rule> {
    COMMAND_RULES.iter().map(|row| &row.rule).chain(statements::RULES).collect()
}

pub fn check(call: &Invocation, findings: &mut Vec<Finding>) {
    let mut found = |rule, target| findings.push(Finding::new(rule, target, call.cwd.clone()));
    statements::check(call, &mut found);

    let Some(tool) = tool_of(&call.program) else { return };
    // In `cargo +nightly publish`, the first word picks a toolchain.
    let toolchains = call.arguments.iter().take_while(|word| word.starts_with('+')).count();
    let options =
        Grammar::exact(&[]).of(tool).without_dashed_values().parse(&call.arguments[toolchains..]);
    if let Some((rule, _)) = first_fit(tool, &options) {
        let operands = options.operands.into_iter().take(QUOTED_OPERANDS);
        found(rule, Value::join([&call.program].into_iter().chain(operands), " "));
    }
}

fn forms() -> impl Iterator<Item = (&'static Rule, &'static Form)> {
    COMMAND_RULES.iter().flat_map(|row| row.forms.iter().map(|form| (&row.rule, form)))
}

fn tool_of(program: &str) -> Option<&'static Tool> {
    forms().map(|(_, form)| form.tool).find(|tool| is_one_of(program, tool.programs))
}

fn first_fit(tool: &Tool, options: &Options) -> Option<(&'static Rule, &'static Form)> {
    let asks_for_help =
        options.has(&["--help", "-help"]) || options.texts().last() == Some(&"help");
    if asks_for_help || options.has(tool.dry_runs) {
        return None;
    }
    let readings: Vec<Vec<&str>> = options.readings().collect();
    let fits = |form: &Form| readings.iter().any(|operands| form.fits(operands, options));
    forms().find(|(_, form)| std::ptr::eq(form.tool, tool) && fits(form))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::examples;

    #[test]
    fn each_form_is_the_first_to_fit_its_example() {
        for (rule, form) in forms() {
            examples::assert_fires(form.example, rule);
            let call = examples::call(form.example);
            let fit =
                first_fit(form.tool, &Grammar::exact(&[]).of(form.tool).parse(&call.arguments));
            assert!(fit.is_some_and(|(_, first)| std::ptr::eq(first, form)), "{}", form.example);
        }
    }

    /// An example covers only one alternative of a form, and a malformed one would never match.
    #[test]
    fn each_form_is_well_formed() {
        forms().for_each(|(_, form)| form.assert_well_formed());
    }

    #[test]
    fn no_program_belongs_to_two_tools() {
        for (_, form) in forms() {
            for program in form.tool.programs {
                assert!(std::ptr::eq(tool_of(program).unwrap(), form.tool), "{program}");
            }
        }
    }
}
