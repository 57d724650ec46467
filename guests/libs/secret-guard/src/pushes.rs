//! The secrets that a push would publish, whichever program has committed them.

use hookhost_guard_core::Finding;
use hookhost_sdk::repo::{self, Addition};
use hookhost_shell::git::{self, Git};
use hookhost_shell::{Analysis, Path, is_one_of};

use crate::commits::{is_out_of_reach, local_git_calls};
use crate::inspector::{Guesses, Inspector, new_names};
use crate::rules::{PUSH, finding};

/// These can put the commits that they name on the branch that a later step pushes.
#[rustfmt::skip]
const MOVE_BRANCHES: &[&str] =
    &["switch", "checkout", "merge", "rebase", "cherry-pick", "reset", "branch", "tag"];

pub fn findings(analysis: &Analysis, inspector: &Inspector) -> Vec<Finding> {
    let (steps, calls) = local_git_calls(analysis);
    let is_a_push =
        |git: &Git| git.subcommand == "push" && git.cwd.is_known() && !git::is_dry(&git.options());
    let mut findings = Vec::new();
    for (index, push) in calls.iter().enumerate().filter(|(_, git)| is_a_push(git)) {
        let found = match repo::unpushed(&push.cwd, &tips_of(push, &calls[..index])) {
            Ok(additions) => additions.iter().filter_map(|one| check(one, inspector)).collect(),
            Err(cause) if is_out_of_reach(&cause) => {
                let place = format!("that cannot be checked: {cause}");
                let unchecked = finding(&PUSH, vec!["commits".into()], &place, &push.cwd);
                let instead = Some("Ask the user.".into());
                Vec::from_iter(unchecked.map(|finding| Finding { instead, ..finding }))
            }
            // There is no git or no repository, so the push fails too.
            Err(_) => Vec::new(),
        };
        findings.extend(found.into_iter().map(|finding| Finding { step: steps[index], ..finding }));
    }
    findings
}

/// The revisions that a push sends. One that is not known until the line runs stands for HEAD.
fn tips_of(push: &Git, earlier: &[Git]) -> Vec<String> {
    let options = push.options();
    if options.has(&["-d", "--delete"]) {
        return Vec::new();
    }
    let mut tips = Vec::new();
    for refspec in options.operands_from(1) {
        let source = refspec.trim_start_matches('+').split(':').next().unwrap_or_default();
        tips.push(match source {
            _ if !refspec.is_known() => "HEAD",
            _ if source.contains('*') || refspec.as_str() == ":" => "--branches",
            _ => source,
        });
    }
    tips.extend(options.has(&["--all", "--branches", "--mirror"]).then_some("--branches"));
    tips.extend(options.has(&["--tags", "--mirror"]).then_some("--tags"));
    let exists = |tip: &str| repo::resolve(&push.cwd, tip) != Ok(None);
    // The line may make the named branch or a tag first, out of HEAD.
    let is_missing = |tip: &&str| !tip.is_empty() && !tip.starts_with('-') && !exists(tip);
    let makes_a_tag = earlier.iter().any(|git| git.subcommand == "tag");
    if tips.is_empty() || tips.iter().any(is_missing) || makes_a_tag {
        tips.push("HEAD");
    }
    for call in earlier.iter().filter(|git| is_one_of(&git.subcommand, MOVE_BRANCHES)) {
        // After a lone switch to a branch in the same folder, HEAD is that branch.
        if let ([_], [branch]) = (earlier, &call.arguments[..])
            && is_one_of(&call.subcommand, &["switch", "checkout"])
            && call.cwd == push.cwd
            && branch.is_known()
            && exists(branch)
        {
            tips.retain(|tip| *tip != "HEAD");
        }
        let words = call.arguments.iter().filter(|word| word.is_known() && !word.starts_with('-'));
        tips.extend(words.map(|word| word.as_str()));
    }
    tips.into_iter().filter(|tip| !tip.is_empty()).map(String::from).collect()
}

fn check(Addition { commit, path, text }: &Addition, inspector: &Inspector) -> Option<Finding> {
    let file = Path::literal(path);
    let place = format!("in {}, commit {commit:.8}", inspector.show(&file));
    if text.is_empty() {
        let names =
            Vec::from_iter(inspector.is_secret_by_name(&file).then(|| "the content".into()));
        return finding(&PUSH, names, &place, &file);
    }
    let found = inspector.secrets_in_file(&file, text, Guesses::None);
    if found.is_empty() {
        return None;
    }
    let before = repo::text_in(&file, &format!("{commit}^")).ok().flatten().unwrap_or_default();
    finding(&PUSH, new_names(found, text, &before), &place, &file)
}
