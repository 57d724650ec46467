//! Fires the examples in the rule tables. An example is only analysed, and never run.

use hookhost_guard_core::{Rule, Surroundings};
use hookhost_sdk::testing::{self, with_host};
use hookhost_shell::{Analysis, Environment, Invocation, analyze};

use crate::{Config, findings_in};

const HOME: &str = "/home/example";
const PROJECT: &str = "/home/example/app";

fn analysis(example: &str) -> Analysis {
    analyze(
        example,
        &Environment {
            cwd: PROJECT.into(),
            home: HOME.into(),
            project: PROJECT.into(),
            ..Environment::default()
        },
    )
}

/// The last program that an example would run.
#[track_caller]
pub fn call(example: &str) -> Invocation {
    analysis(example).invocations.pop().expect("the example is a command")
}

/// Fails unless the example breaks this rule and no other.
#[track_caller]
pub fn assert_fires(example: &str, rule: &Rule) {
    with_host(|host| {
        host.variables.insert("home".into(), vec![HOME.into()]);
        host.variables.insert("project".into(), vec![PROJECT.into()]);
    });
    let surroundings = Surroundings::survey(&testing::event("{}"));
    let findings = findings_in(&analysis(example), &Config::default(), &surroundings);
    let fired: Vec<&str> = findings.iter().map(|finding| finding.rule.id).collect();
    assert_eq!(fired, [rule.id], "the example `{example}`");
}
