//! Hooks that parse, and will not do what their author expects.

use std::sync::Arc;

use hookhost_base::Diagnostic;
use hookhost_base::text::commas;
use hookhost_event::catalog::{
    Decision, POST_TOOL_BATCH, POST_TOOL_USE, PRE_SKILL_SHELL_COMMAND, PRE_TOOL_USE,
    WORKTREE_CREATE,
};
use hookhost_event::{Event, Kind};
use hookhost_policy::grants::{Area, Grant, Pattern, Variables};
use hookhost_policy::protected::Protected;
use hookhost_policy::trust::Trust;
use hookhost_policy::{Hook, Place, Policy, Scope};
use hookhost_repo::Places;

pub fn review(policy: &Policy, places: &Places, reserved: &[String]) -> Vec<Diagnostic> {
    let trust = Trust::of(places);
    let protected = Protected::new(places, &Vec::from_iter(policy.files().cloned()));
    let mut problems = Vec::new();
    for hook in policy.hooks_and_commands() {
        if !trust.permits(hook) {
            let configured =
                hook.guests().find(|guest| hook.is_from_preset && !guest.config.is_empty());
            let place = configured.map_or_else(|| hook.place(""), |guest| guest.config_place(&[]));
            let meanwhile =
                if hook.runs_before_approval() { "runs without its config" } else { "is skipped" };
            let message = format!("`{}` awaits trust, and {meanwhile} until then", hook.name);
            let fix = "review it with `hookhost trust`";
            problems.push(policy.warning("untrusted", place, message).fix(fix));
        }
        if !hook.is_from_preset {
            problems.extend(event_problems(policy, hook));
            problems.extend(grant_problems(policy, hook, places, &protected));
        }
    }
    problems.extend(duplicates(policy));
    problems.extend(unguarded_inline_commands(policy));
    problems.extend(enforced_trials(policy));
    for command in policy.commands.iter().filter(|command| reserved.contains(&command.name)) {
        let message =
            format!("`hookhost {}` is built in, so this command never runs", command.name);
        let fix = "give it another name";
        problems.push(policy.warning("hidden-command", command.place(""), message).fix(fix));
    }
    if matches!(policy.scope, Scope::User | Scope::Project) {
        problems.extend(super::registration::review(policy, places));
    }
    problems
}

fn event_problems(policy: &Policy, hook: &Hook) -> Vec<Diagnostic> {
    let warn =
        |id, key, message: String, fix: &str| policy.warning(id, hook.place(key), message).fix(fix);
    let mut problems = Vec::new();
    let events: Vec<&'static Event> =
        hook.on.iter().filter_map(|name| Event::known(name)).collect();
    let tested = |event: &'static Event| {
        if event.name == POST_TOOL_BATCH { Event::named(POST_TOOL_USE) } else { event }
    };
    for (message, fix) in events.iter().filter_map(|event| hook.matcher.doubt(tested(event))) {
        problems.push(warn("doubtful-matcher", "matcher", message, &fix));
    }
    let is_usable =
        |kind: &Kind| events.is_empty() || events.iter().any(|event| event.carries(*kind));
    if hook.spans.iter().any(|(key, _)| *key == "may") {
        for kind in hook.may.iter().filter(|kind| !is_usable(kind)) {
            let message = format!("{} cannot carry `{kind}`", commas(&hook.on));
            let place = hook.item_place("may", kind.name());
            let fix = "take it out of `may`";
            problems.push(policy.warning("unusable-effect", place, message).fix(fix));
        }
    }
    let is_gate = |event: &&&Event| event.decision == Decision::ExitStatus;
    if let Some(gate) = events.iter().find(is_gate)
        && hook.is_script()
        && !hook.may.is_empty()
        && !hook.may.contains(&Kind::Deny)
    {
        let message = format!("without `deny`, this script cannot block {} by exit 2", gate.name);
        let fix = "if it is meant to, add `deny` to `may`";
        problems.push(warn("disarmed-gate", "may", message, fix));
    }
    if let Some(kind) = hook.on_error.filter(|kind| !is_usable(kind)) {
        let message =
            format!("{} cannot carry `{kind}`, so a failure is only logged", commas(&hook.on));
        problems.push(warn("unusable-effect", "on_error", message, "remove `on_error`"));
    }
    if hook.runs_on(WORKTREE_CREATE) {
        let message =
            "a hook on WorktreeCreate has to make the worktree, so `init` does not register it"
                .into();
        let problem =
            policy.warning("worktree-create", hook.item_place("on", WORKTREE_CREATE), message);
        problems.push(problem.fix("keep that hook in the client's settings"));
    }
    problems
}

fn grant_problems(
    policy: &Policy,
    hook: &Hook,
    places: &Places,
    protected: &Protected,
) -> Vec<Diagnostic> {
    let variables = Variables::without_transcripts(places, &hook.folder);
    let mut problems = Vec::new();
    for (grant, pattern) in &hook.rights.files {
        let place = hook.item_place(grant.name(), &pattern.text);
        let is_aimed_at_protected = |area: &Area| {
            protected.covers(&area.base)
                || (!pattern.text.contains("**") && protected.has_a_file_in(area))
        };
        if grant.writes() && pattern.areas(&variables).iter().any(is_aimed_at_protected) {
            let message = format!("`{}` is protected: no guest can write there", pattern.text);
            let fix = "give the guest a folder of its own, such as `{state}/NAME/**`";
            problems.push(policy.error("protected-path", place, message).fix(fix));
        // A formatter has to be able to write anywhere in the project.
        } else if is_very_broad(*grant, pattern)
            && !(hook.runs_programs() && pattern.variable == Some("project"))
        {
            let message = format!("`{}` on `{}` is a very broad grant", grant.name(), pattern.text);
            let fix = "name the folders that the guest needs";
            problems.push(policy.warning("broad-grant", place, message).fix(fix));
        } else if pattern.variable == Some("args") && !hook.is_command() {
            let message = "`{args}` is empty in a hook".into();
            let fix = "use it in a `[command.NAME]`";
            problems.push(policy.warning("unused-grant", place, message).fix(fix));
        }
    }
    problems
}

/// A guard that runs only on PreToolUse misses a skill's inline commands.
fn unguarded_inline_commands(policy: &Policy) -> Vec<Diagnostic> {
    let is_covered = |name: &str| {
        policy
            .hooks
            .iter()
            .any(|hook| hook.runs_guest(name) && hook.runs_on(PRE_SKILL_SHELL_COMMAND))
    };
    let misses_them = |hook: &&Arc<Hook>| {
        let builtin = hook.guest().and_then(|guest| guest.builtin());
        let is_a_guard =
            builtin.is_some_and(|guest| guest.guards_the_shell && !is_covered(guest.name));
        is_a_guard && hook.runs_on(PRE_TOOL_USE) && hook.matcher.matches("Bash")
    };
    let problem = |hook: &Arc<Hook>| {
        let message = format!("`{}` does not see a skill's inline commands", hook.name);
        let fix = format!("add `{PRE_SKILL_SHELL_COMMAND}` to `on`, and run `hookhost init`");
        policy.warning("unguarded-inline-commands", hook.place("on"), message).fix(fix)
    };
    policy.hooks.iter().filter(misses_them).map(problem).collect()
}

/// All hooks of a guest share its config, so a hook that only logs keeps no rule from the others.
fn enforced_trials(policy: &Policy) -> Vec<Diagnostic> {
    let problem = |trial: &Arc<Hook>| {
        let guest = trial.guest().filter(|_| trial.may.is_empty() && !trial.has_side_effects())?;
        let overlaps = |hook: &Hook| {
            hook.on.iter().any(|event| trial.runs_on(event))
                && (hook.matcher.includes(&trial.matcher) || trial.matcher.includes(&hook.matcher))
        };
        let enforces = |hook: &&Arc<Hook>| hook.runs_guest(&guest.name) && !hook.may.is_empty();
        policy.hooks.iter().filter(enforces).find(|hook| overlaps(hook))?;
        let message = format!(
            "this is no trial: another hook runs `{}` with the same config, and enforces it",
            guest.name
        );
        let fix = "remove this hook; to try one rule out, give the rule `trial = true`";
        Some(policy.warning("enforced-trial", trial.place("may"), message).fix(fix))
    };
    policy.hooks.iter().filter_map(problem).collect()
}

fn is_very_broad(grant: Grant, pattern: &Pattern) -> bool {
    pattern.is_unbounded()
        && match pattern.variable {
            _ if grant == Grant::Stat => false,
            None | Some("home" | "claude") => true,
            Some(_) => grant.writes() && pattern.variable != Some("args"),
        }
}

fn duplicates(policy: &Policy) -> Vec<Diagnostic> {
    let identities: Vec<String> = policy.hooks.iter().map(|hook| hook.identity()).collect();
    let mut problems = Vec::new();
    for (index, hook) in policy.hooks.iter().enumerate().filter(|(_, hook)| !hook.is_from_preset) {
        let same = policy.hooks[..index].iter().zip(&identities).find(|(earlier, identity)| {
            **identity == identities[index]
                && (&earlier.matcher.text, &earlier.when) == (&hook.matcher.text, &hook.when)
                && hook.on.iter().any(|event| earlier.runs_on(event))
        });
        let Some((earlier, _)) = same else { continue };
        let whence = if earlier.is_from_preset {
            "the preset".into()
        } else {
            let Place { base, span } = earlier.place("");
            let (line, _) = base.as_ref().unwrap_or(&policy.source).position(span.start);
            let file = base.map(|base| format!(" of {}", base.path.display())).unwrap_or_default();
            format!("line {line}{file}")
        };
        let message = format!("this repeats a hook from {whence}, and runs only once");
        problems.push(policy.warning("duplicate-hook", hook.place(""), message).fix("remove it"));
    }
    problems
}
