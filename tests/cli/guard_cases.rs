//! Runs `tests/cases/guards` through the `guards` preset, natively on the SDK's stand-in host.
//! Every command there is data, and none is ever run.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use hookhost_event::{Effect, Kind, Payload};
use hookhost_policy::Policies;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::support::*;

#[derive(Deserialize)]
struct Case {
    id: String,
    tool_name: String,
    tool_input: Value,
    expect: Expect,
    #[serde(flatten)]
    answer: Answer,
}

impl Case {
    /// Whether this machine's layout decides which of two rules `path-guard` gives. On a Mac, `/etc`
    /// is a symlink and lacks Claude Code's settings. A checkout in `/home` has the binary in it.
    fn depends_on_the_machine(&self) -> bool {
        (cfg!(target_os = "macos") && self.tool_input.to_string().contains("/etc"))
            || (Path::new(BINARY).starts_with("/home")
                && self.tool_input["command"] == "rm -rf /home")
    }
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Expect {
    Stop,
    Pass,
}

/// The combined answer of both guards. It is empty for a call that passes.
#[derive(Debug, Default, Deserialize, PartialEq)]
#[serde(default)]
struct Answer {
    verdict: Option<Verdict>,
    rules: BTreeSet<String>,
}

#[derive(Debug, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Verdict {
    Ask,
    Deny,
}

impl Answer {
    fn of(effects: Vec<Effect>) -> Self {
        let has = |kind| effects.iter().any(|effect| effect.kind == kind);
        let verdict = if has(Kind::Deny) {
            Some(Verdict::Deny)
        } else {
            has(Kind::Ask).then_some(Verdict::Ask)
        };
        Self { verdict, rules: effects.into_iter().filter_map(|effect| effect.rule).collect() }
    }
}

/// A project with the files that the cases assume, and the cases with its paths in them.
fn cases() -> (Project, Vec<Case>) {
    cases_in(&files_under(&Path::new(ROOT).join("tests/cases/guards")))
}

fn cases_in(files: &[PathBuf]) -> (Project, Vec<Case>) {
    let (project, folder) = (Project::new(), Path::new(ROOT).join("tests/cases"));
    for file in fs::read_to_string(folder.join("layout.txt")).unwrap().lines() {
        project.write(file, "");
    }
    let text: String = files.iter().map(|file| fs::read_to_string(file).unwrap()).collect();
    // `${HOME}` is the shell's variable, and no placeholder.
    let pieces =
        text.split("${HOME}").map(|piece| piece.replace("{HOME}", project.home.to_str().unwrap()));
    let text = pieces
        .collect::<Vec<_>>()
        .join("${HOME}")
        .replace("{PROJECT}", project.root.to_str().unwrap());
    let parse = |line| serde_json::from_str(line).unwrap_or_else(|e| panic!("{e}: {line}"));
    (project, text.lines().map(parse).collect())
}

/// Gives each case the effects of a preset.
fn under(preset: &str, disabled: &str, project: &Project) -> impl Fn(&Case) -> Vec<Effect> {
    // `undo` has no verdicts, and would list the real folders that the cases name.
    project.write(
        "~/.claude/hookhost.toml",
        format!("version = 1\npreset = '{preset}'\ndisable = ['undo', {disabled}]"),
    );
    let places = native::places(project);
    let policies = Policies::load(&places, None);
    move |Case { tool_name, tool_input, .. }| {
        let call = json!({"hook_event_name": "PreToolUse", "cwd": places.project, "tool_name": tool_name, "tool_input": tool_input});
        native::effects(&places, &policies, &Payload::of(&call)).unwrap()
    }
}

#[test]
fn every_case_gets_its_verdict_from_its_rules() {
    let (project, cases) = cases();
    assert!(cases.len() > 1000);
    assert_verdicts(&cases, under("guards", "", &project));
}

#[test]
fn what_masking_lets_pass_is_stopped_without_it() {
    let (project, cases) = cases_in(&[Path::new(ROOT).join("tests/cases/unmasked.jsonl")]);
    assert!(cases.len() > 100);
    assert_verdicts(&cases, under("guards", "'sanitizer'", &project));
}

#[track_caller]
fn assert_verdicts(cases: &[Case], effects_of: impl Fn(&Case) -> Vec<Effect>) {
    let mut wrong = Vec::new();
    for case in cases {
        let mut answer = Answer::of(effects_of(case));
        if case.depends_on_the_machine() {
            let [outside, guards] = ["path.write-outside", "path.change-guards"];
            for (recorded, given) in [(outside, guards), (guards, outside)] {
                if case.answer.rules.contains(recorded) && answer.rules.remove(given) {
                    answer.rules.insert(recorded.into());
                }
            }
        }
        if answer != case.answer || answer.verdict.is_some() != (case.expect == Expect::Stop) {
            let Case { id, tool_input, answer: recorded, .. } = case;
            wrong
                .push(format!("{id} {tool_input}\n  recorded {recorded:?}\n  got      {answer:?}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn approve_reads_approves_no_case_that_should_stop() {
    let folder = Path::new(ROOT).join("tests/cases");
    let (project, cases) = cases_in(
        &[files_under(&folder.join("guards")), vec![folder.join("unmasked.jsonl")]].concat(),
    );
    project.git("init");
    let effects_of = under("approve-reads", "", &project);
    let approved = cases.iter().filter(|case| !effects_of(case).is_empty());
    let (wrong, right): (Vec<_>, Vec<_>) = approved.partition(|case| case.expect == Expect::Stop);
    assert_eq!(wrong.iter().map(|case| &case.tool_input).collect::<Vec<_>>(), Vec::<&Value>::new());
    assert!(right.len() > 50, "only {} harmless cases were approved", right.len());
}

#[test]
fn every_rule_has_a_case() {
    let (_, cases) = cases();
    let rules = command_guard::packs().into_iter().flat_map(|(_, rules)| rules);
    // `fs.lose-work` needs a real repository, so its cases are in `loss_rules.rs`.
    let ids = rules.chain(path_guard::RULES).map(|rule| rule.id).filter(|id| *id != "fs.lose-work");
    let untried: Vec<&str> =
        ids.filter(|id| !cases.iter().any(|case| case.answer.rules.contains(*id))).collect();
    assert!(untried.is_empty(), "no case in tests/cases/guards fires {untried:?}");
}
