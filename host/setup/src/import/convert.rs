//! Converts an entry in the client's files to the policy hook that its author meant.

use std::path::Path;

use hookhost_base::Source;
use hookhost_checks::lint::{self, CommandLine, Entry, Origin};
use hookhost_event::catalog::WORKTREE_CREATE;
use hookhost_event::{Event, Kind, Matcher};
use hookhost_policy::{Condition, Hook, Program, Scope, Script, programs};

use super::effects;

/// An error gives the reason why the entry cannot be moved.
pub fn hook_for(entry: &Entry, policy_folder: &Path, whole_session: bool) -> Result<Hook, String> {
    let line = movable_line(entry)?;
    if let Some(fault) = lint::why_broken(entry) {
        return Err(format!("{}; {}, and import it again", fault.message, fault.fix));
    }
    let matcher = Matcher::parse(entry.matcher()).map_err(|_| "its matcher is no valid regex")?;
    let when = match &entry.file.origin {
        Origin::Skill(names) => {
            Some(Condition { skills: names.clone(), whole_session, ..Condition::default() })
        }
        Origin::Agent(names) => Some(Condition { agents: names.clone(), ..Condition::default() }),
        Origin::Settings | Origin::Plugin | Origin::Policy => None,
    };
    let script = entry.under_its_shell(&with_own_folder(entry, line, policy_folder));
    Ok(Hook {
        on: vec![entry.event().into()],
        matcher,
        when,
        once: entry.value("once") == true
            || entry.group.get("once").is_some_and(|once| once.to_json() == true),
        may: effects::of(entry, line),
        on_error: (entry.value("onFailure") == "block").then_some(Kind::Deny),
        timeout: Some(entry.timeout()),
        ..Hook::new("", Program::Script(script), Scope::Given, policy_folder)
    })
}

fn movable_line(entry: &Entry) -> Result<&CommandLine, String> {
    let Some(line) = &entry.line else {
        return Err(match entry.value("type").as_str() {
            Some(kind @ ("prompt" | "agent" | "http" | "mcp_tool")) => {
                format!("only the client can run `{kind}` hooks")
            }
            _ => "it is malformed; `hookhost lint` says how".into(),
        });
    };
    let is_placeholder =
        |name: &&str| line.text().replace("${", "").contains(&format!("{{{name}}}"));
    let is_misspelt = Event::known(entry.event()).is_none()
        && hookhost_base::text::closest(entry.event(), Event::names()).is_some();
    let obstacles = [
        (
            entry.value("async") == true || entry.value("asyncRewake") == true,
            "it is async, and hookhost waits for its hooks",
        ),
        (
            entry.event() == WORKTREE_CREATE,
            "a hook on WorktreeCreate takes over the client's own work",
        ),
        (
            entry.handler.get("if").or(entry.group.get("if")).is_some(),
            "a policy has nothing like `if`",
        ),
        (entry.value("shell") == "powershell", "it needs PowerShell"),
        (is_misspelt, "its event is misspelt; `hookhost lint` says how"),
        (
            programs::VARIABLES.iter().any(is_placeholder),
            "its command holds text that a policy would take for a variable",
        ),
    ];
    obstacles.iter().find(|(applies, _)| *applies).map_or(Ok(line), |(_, why)| Err((*why).into()))
}

/// Passes a skill's folder to its script, since the client will no longer set those variables.
fn with_own_folder(entry: &Entry, line: &CommandLine, policy_folder: &Path) -> Script {
    let (file, mut script) = (&entry.file, line.script.clone());
    if !matches!(file.origin, Origin::Skill(_)) {
        return script;
    }
    let shared = policy_folder
        .ancestors()
        .find(|folder| file.folder().starts_with(folder))
        .unwrap_or(Path::new("/"));
    let up = "/..".repeat(policy_folder.components().count() - shared.components().count());
    let folder = format!(
        "{{policy}}{up}/{}",
        file.folder().strip_prefix(shared).unwrap_or(file.folder()).display()
    );

    let text = line.path().and_then(|path| Source::read(path).ok());
    let variables = ["CLAUDE_SKILL_DIR"]
        .into_iter()
        .chain(file.plugin.is_none().then_some("CLAUDE_PLUGIN_ROOT"));
    for variable in variables.filter(|name| {
        line.text().contains(name) || text.as_ref().is_some_and(|source| source.text.contains(name))
    }) {
        match &mut script {
            Script::Shell(line) => {
                let quoted: String = folder
                    .chars()
                    .flat_map(|c| "\"$`\\".contains(c).then_some('\\').into_iter().chain([c]))
                    .collect();
                *line = format!("export {variable}=\"{quoted}\"; {line}");
            }
            Script::Exec(words) => {
                words
                    .iter_mut()
                    .for_each(|word| *word = word.replace(&format!("${{{variable}}}"), &folder));
                words.splice(..0, ["env".into(), format!("{variable}={folder}")]);
            }
        }
    }
    script
}

/// A key that is equal for two spellings of one command, unless each gets its own skill folder.
fn spelling_of(entry: &Entry, hook: &Hook) -> String {
    match (&entry.line, &hook.program) {
        (Some(line), Program::Script(script)) if *script == line.script => line.normalised(),
        _ => hook.identity(),
    }
}

/// Adds a hook to the list, or widens a listed hook that differs only in condition and timeout.
pub fn merge(hooks: &mut Vec<(String, Hook)>, entry: &Entry, new: Hook) {
    let spelling = spelling_of(entry, &new);
    let is_same = |(known, old): &&mut (String, Hook)| {
        (known, &old.on, old.once, &old.may, old.on_error)
            == (&spelling, &new.on, new.once, &new.may, new.on_error)
            && (old.matcher.text == new.matcher.text
                || (old.matcher.matches_everything() && new.matcher.matches_everything()))
    };
    let Some((_, old)) = hooks.iter_mut().find(is_same) else { return hooks.push((spelling, new)) };
    old.timeout = old.timeout.max(new.timeout);
    old.when = old.when.take().zip(new.when).map(|(mut when, more)| {
        for (names, more) in [(&mut when.skills, more.skills), (&mut when.agents, more.agents)] {
            let new_names: Vec<String> =
                more.into_iter().filter(|name| !names.contains(name)).collect();
            names.extend(new_names);
        }
        Condition { whole_session: when.whole_session || more.whole_session, ..when }
    });
}
