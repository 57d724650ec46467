//! Fires the examples in the rule tables. An example is only analysed, and never run.

use std::rc::Rc;

use hookhost_guard_core::{Rule, Workspace};
use hookhost_sdk::testing::{self, with_host};
use hookhost_shell::{Analysis, Disk, Environment, Invocation, Path, analyze};

use crate::{Config, findings_by_loss, findings_by_words};

/// Paths are resolved on the real disk, where `/home` may be a symlink, as on a Mac.
const HOME: &str = "/Users/example";
const PROJECT: &str = "/Users/example/app";

fn analysis(example: &str) -> Rc<Analysis> {
    let (cwd, home) = (Path::new(PROJECT), Path::new(HOME));
    let environment = Environment { project: cwd.clone(), cwd, home, ..Environment::default() };
    analyze(example, &environment, Disk::default())
}

/// The last program that an example would run.
#[track_caller]
pub fn call(example: &str) -> Invocation {
    analysis(example).invocations.last().cloned().expect("the example is a command")
}

/// Fails unless the example breaks this rule and no other.
#[track_caller]
pub fn assert_fires(example: &str, rule: &Rule) {
    with_host(|host| {
        host.variables.insert("home".into(), vec![HOME.into()]);
        host.variables.insert("project".into(), vec![PROJECT.into()]);
    });
    let workspace = Workspace::of(&testing::event("{}"));
    let (analysis, config) = (analysis(example), Config::default());
    let mut findings = findings_by_loss(&analysis, &config, &workspace);
    findings.extend(findings_by_words(&testing::event("{}"), &analysis, &config, &workspace));
    let fired: Vec<&str> = findings.iter().map(|finding| finding.rule.id).collect();
    assert_eq!(fired, [rule.id], "the example `{example}`");
}
