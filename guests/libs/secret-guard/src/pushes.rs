//! The secrets that a push would publish, whichever program has committed them.

use hookhost_guard_core::Finding;
use hookhost_sdk::repo::{self, Addition};
use hookhost_shell::git::{self, Git};
use hookhost_shell::{Analysis, Machine, Path};

use crate::inspector::{Guesses, Inspector, new_names};
use crate::rules::{PUSH, finding};

pub fn findings(analysis: &Analysis, inspector: &Inspector) -> Vec<Finding> {
    let mut findings = Vec::new();
    for call in &analysis.invocations {
        let is_local_git = call.program == "git" && call.machine == Machine::Local;
        let Some(push) = is_local_git.then(|| Git::of(call)) else { continue };
        if push.subcommand != "push" || !push.cwd.is_known() || git::is_dry(&push.options()) {
            continue;
        }
        let found = match repo::unpushed(&push.cwd, &tips_of(&push)) {
            Ok(additions) => additions.iter().filter_map(|one| check(one, inspector)).collect(),
            Err(cause) if cause.contains("in time") => {
                let place = format!("that cannot be checked: {cause}");
                let unchecked = finding(&PUSH, vec!["commits".into()], &place, &push.cwd);
                let instead = Some("Ask the user.".into());
                Vec::from_iter(unchecked.map(|finding| Finding { instead, ..finding }))
            }
            Err(_) => Vec::new(),
        };
        findings.extend(found.into_iter().map(|finding| Finding { step: call.step, ..finding }));
    }
    findings
}

/// The revisions that a push sends. One that is not known until the line runs stands for HEAD.
fn tips_of(push: &Git) -> Vec<String> {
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
    // The line may make the named branch first, out of HEAD.
    let is_missing = |tip: &&str| {
        !tip.is_empty() && !tip.starts_with('-') && repo::resolve(&push.cwd, tip) == Ok(None)
    };
    if tips.is_empty() || tips.iter().any(is_missing) {
        tips.push("HEAD");
    }
    tips.into_iter().filter(|tip| !tip.is_empty()).map(String::from).collect()
}

fn check(Addition { commit, path, text }: &Addition, inspector: &Inspector) -> Option<Finding> {
    let file = Path::literal(path);
    let found = inspector.secrets_in_file(&file, text, Guesses::None);
    if found.is_empty() {
        return None;
    }
    let before = repo::text_in(&file, &format!("{commit}^")).ok().flatten().unwrap_or_default();
    let place = format!("in {}, commit {commit:.8}", inspector.show(&file));
    finding(&PUSH, new_names(found, text, &before), &place, &file)
}
