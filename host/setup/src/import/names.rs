//! Names by which imported hooks can be told apart in the logs.

use hookhost_policy::{Hook, Program, default_name};

/// A name for each of `new`, or None where its usual name is its alone.
pub fn distinct(new: &[&Hook], known: &[&Hook]) -> Vec<Option<String>> {
    let usual = |hook: &Hook| default_name(&hook.program);
    let is_same = |a: &Hook, b: &Hook| matches!((&a.program, &b.program), (Program::Script(a), Program::Script(b)) if a == b);
    let mut given: Vec<(String, &Hook)> =
        known.iter().map(|&hook| (hook.name.clone(), hook)).collect();
    let mut names = Vec::new();
    for &hook in new {
        let is_shared =
            new.iter().any(|other| usual(other) == usual(hook) && !is_same(other, hook));
        let is_taken = |name: &String| {
            given.iter().any(|(taken, other)| taken == name && !is_same(other, hook))
        };
        let longer = with_subcommands(hook);
        let numbered = (2..).map(|number| format!("{longer} {number}"));
        let mut choices =
            (!is_shared).then(|| usual(hook)).into_iter().chain([longer.clone()]).chain(numbered);
        let name = choices.find(|name| !is_taken(name)).unwrap_or_default();
        names.push((name != usual(hook)).then(|| name.clone()));
        given.push((name, hook));
    }
    names
}

/// `npm run lint`. Any word but a short, plain one ends the name, since it could be a secret.
fn with_subcommands(hook: &Hook) -> String {
    let name = default_name(&hook.program);
    let Program::Script(script) = &hook.program else { return name };
    let is_plain = |word: &&str| {
        word.len() <= 20
            && !word.starts_with('-')
            && word.chars().all(|c| c.is_ascii_lowercase() || "-:".contains(c))
    };
    let after = script.words().into_iter().skip_while(|word| !word.contains(&name)).skip(1);
    after.take(3).take_while(is_plain).fold(name.clone(), |name, word| name + " " + word)
}
