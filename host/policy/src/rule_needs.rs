//! Rules whose hook lacks a right that they need. A guest's checker cannot see rights.

use hookhost_base::Diagnostic;
use hookhost_event::catalog::GATES;
use serde_json::Value;

use crate::builtin::Need;
use crate::grants::Grant;
use crate::guest::Guest;
use crate::hook::Hook;
use crate::policy::Policy;
use crate::programs::CommandPattern;

impl Policy {
    pub fn unmet_needs(&self, guest: &Guest) -> Vec<Diagnostic> {
        let rules = guest.config.get("rule").and_then(Value::as_array).into_iter().flatten();
        let needs = guest.builtin().map(|builtin| builtin.rules_need).unwrap_or_default();
        let pairs = rules.enumerate().flat_map(|rule| needs.iter().map(move |need| (rule, need)));
        pairs.filter_map(|(rule, need)| self.unmet_need(guest, rule, *need)).collect()
    }

    fn unmet_need(
        &self,
        guest: &Guest,
        (index, rule): (usize, &Value),
        (key, need): (&str, Need),
    ) -> Option<Diagnostic> {
        let keys = [key.to_owned(), format!("unless/{key}")];
        let used = keys.iter().find(|key| rule.pointer(&format!("/{key}")).is_some())?;
        let is_on = |event: &String| match &rule["on"] {
            Value::Null => GATES.contains(&event.as_str()),
            Value::Array(events) => events.iter().any(|on| on == event),
            on => on == event,
        };
        let hooks: Vec<&Hook> = (self.hooks.iter().map(|hook| &**hook))
            .filter(|hook| hook.runs_guest(&guest.name) && hook.on.iter().any(is_on))
            .collect();
        let each_has = |has: fn(&Hook) -> bool| hooks.iter().all(|hook| has(hook));
        // A hook that may not run a rule's program, or show its notice, leaves that to another.
        let one_has =
            |has: &dyn Fn(&Hook) -> bool| hooks.is_empty() || hooks.iter().any(|hook| has(hook));

        let path: Vec<String> = format!("rule/{index}/{used}").split('/').map(Into::into).collect();
        let (place, hook) =
            (guest.config_place(&path), format!("the hook that runs `{}`", guest.name));
        let (problem, line) = match need {
            Need::Repo if !each_has(|hook| hook.rights.repo) => {
                let message = format!("`{key}` needs to ask git, and {hook} may not");
                (self.error("no-repo", place, message), "repo = true".into())
            }
            Need::Stat if !each_has(follows_symlinks) && rule["run"].is_null() => {
                let message = format!(
                    "`{key}` misses a file behind a symlink, since {hook} may not see where paths lead"
                );
                (self.warning("no-stat", place, message), r#"stat = ["/**"]"#.into())
            }
            Need::Notify if !one_has(&|hook| hook.rights.notify) => {
                let message = format!("{hook} may not show notices");
                (self.error("no-notify", place, message), "notify = true".into())
            }
            Need::Run if rule[key].to_string().contains("{file}") && !one_has(&can_read_files) => {
                let message = format!("the program gets a file, and {hook} may read none");
                (self.error("no-read", place, message), r#"read = ["{project}/**"]"#.into())
            }
            Need::Run => {
                let words: Vec<&str> =
                    rule[key].as_array()?.iter().filter_map(Value::as_str).collect();
                let command: Vec<String> =
                    words.iter().map(|word| word.replace("{file}", "/file")).collect();
                let permits = |listed: &CommandPattern| listed.permits(&command, str::to_owned);
                if command.is_empty() || one_has(&|hook| hook.rights.run.iter().any(permits)) {
                    return None;
                }
                let last =
                    if words.iter().any(|word| word.starts_with('-') && word.contains("{file}")) {
                        "; give the file as an argument of its own"
                    } else {
                        ""
                    };
                let message =
                    format!("{hook} may not start this program with these arguments{last}");
                let line = format!("run = [{:?}]", CommandPattern::of_rule(&words).words);
                (self.error("no-run", place, message), line)
            }
            Need::Repo | Need::Stat | Need::Notify => return None,
        };
        Some(problem.fix(format!("add `{line}` to that `[[hook]]`")))
    }
}

fn can_read_files(hook: &Hook) -> bool {
    !hook.confines_programs()
        || hook.rights.files.iter().any(|(grant, _)| grant.includes(Grant::Read))
}

fn follows_symlinks(hook: &Hook) -> bool {
    let mut files = hook.rights.files.iter();
    files.any(|(grant, pattern)| grant.includes(Grant::Stat) && pattern.text == "/**")
}
