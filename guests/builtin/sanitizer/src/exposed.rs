//! Tells the user which credentials have reached the model, so that they can be replaced.

use std::collections::BTreeSet;

use hookhost_sdk::{Effect, EffectKind, Event, log, place};
use hookhost_secrets::{Known, Scanner, content_of, sources, text_at};

const MOST_NAMED: usize = 12;

pub fn by_output(tool: &str, labels: &BTreeSet<String>, known: &Known) -> Effect {
    let with_place = |label: &String| match known.place_of(label) {
        Some(path) => format!("{label} (from {})", show(path)),
        None => label.clone(),
    };
    notice(
        labels.iter().map(with_place).collect(),
        &format!("in an output of {tool} that the client lets no hook mask"),
    )
}

/// The client sends a file that a prompt names with `@`, and no hook sees it.
pub fn by_attachments(prompt: &str, event: &Event, scanner: &Scanner) -> Option<Effect> {
    let words = prompt.split_whitespace().filter_map(|word| word.strip_prefix('@'));
    let words = words.map(|word| word.trim_end_matches([',', '.', '?', '!', ':', ')']));
    let mut names = Vec::new();
    for path in sources::named(words, &[event.cwd.clone().unwrap_or_else(|| place("project"))]) {
        let Some((text, class)) = text_at(&path).ok().zip(sources::class_at(&path)) else {
            continue;
        };
        let secrets = content_of(&path, &text, class, scanner).secrets;
        names
            .extend(secrets.iter().map(|secret| format!("{} (from {})", secret.name, show(&path))));
    }
    names.dedup();
    (!names.is_empty()).then(|| {
        notice(names, "in a file that this prompt attaches with `@`, which no hook can mask")
    })
}

fn show(path: &str) -> String {
    let beneath = |variable| path.strip_prefix(&(place(variable) + "/"));
    let in_home = || beneath("home").map(|rest| format!("~/{rest}"));
    beneath("project").map(String::from).or_else(in_home).unwrap_or_else(|| path.into())
}

fn notice(names: Vec<String>, how: &str) -> Effect {
    let more = if names.len() > MOST_NAMED {
        format!(" and {} more", names.len() - MOST_NAMED)
    } else {
        String::new()
    };
    let names = names[..names.len().min(MOST_NAMED)].join(", ") + &more;
    log::audit(&format!("reached the model {how}: {names}"));
    let words = format!(
        "A credential has reached the model, {how}: {names}. Replace it where it was issued."
    );
    Effect::new(EffectKind::Message, words).by_rule("sanitizer.exposed")
}
