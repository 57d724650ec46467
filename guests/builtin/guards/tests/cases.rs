//! Runs `tests/cases/guards` through both guards, natively on the SDK's stand-in host.
//! Every command there is data, and none is ever run.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use hookhost_sdk::testing::{self, with_host};
use hookhost_sdk::{Effect, EffectKind, Event};
use serde::Deserialize;
use serde_json::{Value, json};

const CASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../tests/cases/guards");
/// The files that the cases assume. A path starts at the project, or with `~/` at the home folder.
const LAYOUT: &str = include_str!("layout.txt");

#[derive(Deserialize)]
struct Case {
    id: String,
    tool_name: String,
    tool_input: Value,
    expect: Expect,
    #[serde(flatten)]
    answer: Answer,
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
        let verdict = if has(EffectKind::Deny) {
            Some(Verdict::Deny)
        } else {
            has(EffectKind::Ask).then_some(Verdict::Ask)
        };
        Self { verdict, rules: effects.into_iter().filter_map(|effect| effect.rule).collect() }
    }
}

/// A scratch home folder with a project in it, which the stand-in host points at.
struct Workspace {
    _scratch: tempfile::TempDir,
    home: String,
    project: String,
}

impl Workspace {
    fn new() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let home = format!("{}/home", scratch.path().canonicalize().unwrap().display());
        let project = format!("{home}/code/app");
        let absolute = |path: &str| match path.strip_prefix("~/") {
            Some(rest) => format!("{home}/{rest}"),
            None => format!("{project}/{path}"),
        };
        fs::create_dir_all(absolute(".git")).unwrap();
        for file in LAYOUT.lines().map(absolute) {
            fs::create_dir_all(Path::new(&file).parent().unwrap()).unwrap();
            fs::write(file, "").unwrap();
        }
        let protected = ["~/.claude/hookhost", "~/.claude.json", "~/.cache/hookhost"];
        let variables = [
            ("project", vec![project.clone()]),
            ("worktrees", vec![project.clone()]),
            ("state", vec![absolute(".claude-state")]),
            ("home", vec![home.clone()]),
            ("claude", vec![absolute("~/.claude")]),
            ("snapshots", vec![absolute("~/.claude/hookhost/snapshots")]),
            ("approvals", vec![absolute("~/.claude/hookhost/approvals")]),
            ("protected", protected.map(absolute).into()),
        ];
        with_host(|host| host.variables = variables.map(|(name, to)| (name.into(), to)).into());
        Self { _scratch: scratch, home, project }
    }

    fn cases(&self) -> Vec<Case> {
        let files = fs::read_dir(CASES).unwrap().map(|entry| entry.unwrap().path());
        let text: String = files.map(|file| fs::read_to_string(file).unwrap()).collect();
        // `${HOME}` is a shell variable, not the `{HOME}` placeholder.
        let pieces = text.split("${HOME}").map(|piece| piece.replace("{HOME}", &self.home));
        let text = pieces.collect::<Vec<_>>().join("${HOME}").replace("{PROJECT}", &self.project);
        let parse = |line| serde_json::from_str(line).unwrap_or_else(|e| panic!("{e}: {line}"));
        text.lines().map(parse).collect()
    }

    fn event(&self, case: &Case) -> Event {
        let payload = json!({
            "hook_event_name": "PreToolUse",
            "cwd": self.project,
            "tool_name": case.tool_name,
            "tool_input": case.tool_input,
        });
        testing::event(&payload.to_string())
    }

    fn answer(&self, case: &Case) -> Answer {
        let event = self.event(case);
        let mut effects = command_guard::handle(&event).unwrap();
        effects.extend(path_guard::handle(&event).unwrap());
        Answer::of(effects)
    }
}

#[test]
fn every_case_gets_its_verdict_from_its_rules() {
    let workspace = Workspace::new();
    let cases = workspace.cases();
    assert!(cases.len() > 1000);
    let mut wrong = Vec::new();
    for case in &cases {
        let answer = workspace.answer(case);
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
    let workspace = Workspace::new();
    with_host(|host| host.checkout = Some(Default::default()));
    fs::write(format!("{}/.git/config", workspace.project), "").unwrap();
    with_host(|host| {
        host.variables.insert("git".into(), vec![format!("{}/.git", workspace.project)])
    });
    let is_approved =
        |case: &&Case| !approve_reads::handle(&workspace.event(case)).unwrap().is_empty();
    let cases = workspace.cases();
    let (wrong, right): (Vec<_>, Vec<_>) =
        cases.iter().filter(is_approved).partition(|case| case.expect == Expect::Stop);
    assert_eq!(wrong.iter().map(|case| &case.tool_input).collect::<Vec<_>>(), Vec::<&Value>::new());
    assert!(right.len() > 50, "only {} harmless cases were approved", right.len());
}

#[test]
fn every_rule_has_a_case() {
    let cases = Workspace::new().cases();
    let rules = command_guard::packs().into_iter().flat_map(|(_, rules)| rules);
    // `fs.lose-work` needs a real repository, so its cases are in `tests/cli/loss.rs`.
    let ids = rules.chain(path_guard::RULES).map(|rule| rule.id).filter(|id| *id != "fs.lose-work");
    let untried: Vec<&str> =
        ids.filter(|id| !cases.iter().any(|case| case.answer.rules.contains(*id))).collect();
    assert!(untried.is_empty(), "no case in tests/cases/guards fires {untried:?}");
}
