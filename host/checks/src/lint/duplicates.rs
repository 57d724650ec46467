//! Finds scripts that are registered twice.

use hookhost_base::Diagnostic;
use hookhost_event::Matcher;

use super::discover::Origin;
use super::entries::Entry;

pub fn check(entries: &[Entry]) -> Vec<Diagnostic> {
    let key = |entry: &Entry| {
        let command = entry.line_to_check()?.normalised();
        Some((entry.event().to_owned(), command, entry.value("if"), entry.file.plugin.clone()))
    };
    let keys: Vec<_> = entries.iter().map(key).collect();
    let repeats = entries.iter().enumerate().filter_map(|(index, entry)| {
        let is_same = |(other, key): &(&Entry, &Option<_>)| {
            let are_merged_by_hookhost =
                [other, entry].iter().all(|e| e.file.origin == Origin::Policy);
            !are_merged_by_hookhost
                && key.is_some()
                && **key == keys[index]
                && overlap(other.matcher(), entry.matcher())
        };
        let (earlier, _) = entries.iter().zip(&keys).take(index).find(is_same)?;
        let is_merged = [earlier, entry].iter().all(|e| e.file.origin == Origin::Settings)
            || earlier.file.path == entry.file.path;
        let consequence = match is_merged && earlier.value("command") == entry.value("command") {
            true => "the client runs it once, until one copy is edited",
            false => "it runs twice whenever both apply",
        };
        let source = &earlier.file.source;
        let message = format!(
            "this repeats the hook at {}:{}",
            source.path.display(),
            source.position(earlier.span("command").start).0
        );
        let problem = entry.file.source.warning("duplicate-hook", entry.span("command"), message);
        let fix = "keep one, or run `hookhost import`, which merges them";
        Some(problem.consequence(consequence).fix(fix))
    });
    repeats.collect()
}

fn overlap(a: &str, b: &str) -> bool {
    let Ok((a, b)) = Matcher::parse(a).and_then(|a| Ok((a, Matcher::parse(b)?))) else {
        return a == b;
    };
    a.matches_everything()
        || b.matches_everything()
        || a.text == b.text
        || a.names().any(|name| b.matches(name))
        || b.names().any(|name| a.matches(name))
}
