//! The `git` pack: lost work, rewritten shared history, destroyed recovery data, skipped hooks.

mod hooks;
mod local;
mod made_safe;
mod push;
mod rules;

use hookhost_guard_core::{Finding, Rule, Workspace, disk};
use hookhost_loss::Loss;
use hookhost_shell::git::Git;
use hookhost_shell::options::Options;
use hookhost_shell::{Invocation, Machine, Value};

use crate::approvals;
use crate::loss_policy::LossPolicy;

pub use self::rules::RULES;

/// How many operands a finding quotes.
const QUOTED_OPERANDS: usize = 3;

/// Judges the last of `calls`.
pub fn check(
    calls: &[Invocation],
    loss: Option<&Loss>,
    loss_policy: &LossPolicy,
    workspace: &Workspace,
    findings: &mut Vec<Finding>,
) {
    let Some((call, earlier)) = calls.split_last() else { return };
    let git = match call.program.as_str() {
        "git" | "hub" => Git::of(call),
        "bfg" | "git-filter-repo" => Git {
            subcommand: "filter-repo".into(),
            arguments: call.arguments.clone(),
            ..Git::of(call)
        },
        _ => return,
    };
    let options = git.options();
    if options.has(&["-h", "--help"]) {
        return;
    }
    let cwd = git.cwd.normalized();
    // A clone in a temp folder exists for experiments.
    let is_scratch = || {
        let real = disk::real(&cwd);
        call.machine == Machine::Local && !git.is_redirected && workspace.is_scratch(&real)
    };
    let holds_no_work = || call.machine == Machine::Throwaway || is_scratch();
    let finding = |rule| Finding::new(rule, quote(&git, &options) + ", in " + &cwd, cwd.clone());

    let by_text =
        local::broken_rule(&git, &options).filter(|_| !made_safe::by(earlier, call, &git));
    if (by_text.is_some() || loss.is_some()) && !holds_no_work() {
        let found = match loss {
            Some(loss) => {
                loss_policy.judge(loss, by_text, rule_for_loss_by(&git.subcommand, loss), finding)
            }
            None => by_text.map(finding),
        };
        findings.extend(
            found.map(|found| approvals::for_loss(approvals::for_command(found, calls), loss)),
        );
    }
    if let Some(rule) = push::broken_rule(&git, &options) {
        findings.push(approvals::for_push(
            approvals::for_command(finding(rule), calls),
            call,
            &git,
        ));
    }
    if hooks::are_skipped(call, &git, &options) && (git.subcommand == "push" || !holds_no_work()) {
        let is_plain =
            call.machine == Machine::Local && !git.is_redirected && git.subcommand != "config";
        let found = finding(&rules::SKIP_HOOKS);
        findings.push(if is_plain {
            approvals::for_repository(found, workspace)
        } else {
            approvals::for_command(found, calls)
        });
    }
}

/// The rule for a command that looks harmless but loses work, such as `git checkout -B`.
fn rule_for_loss_by(subcommand: &str, loss: &Loss) -> &'static Rule {
    match subcommand {
        "clean" => &rules::CLEAN,
        "worktree" => &rules::WORKTREE_REMOVE,
        _ if loss.files.is_empty() => &rules::BRANCH_DELETE,
        _ => &rules::DISCARD,
    }
}

fn quote(git: &Git, options: &Options) -> Value {
    let mut words = vec![&git.subcommand];
    // A commit's operands may be words of its message.
    if git.subcommand != "commit" {
        words.extend(options.operands.iter().take(QUOTED_OPERANDS));
    }
    Value::from("git ") + Value::join(words, " ")
}
