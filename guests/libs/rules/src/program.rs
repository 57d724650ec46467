//! A rule's `run`.

use hookhost_sdk::programs::{self, FailureKind};
use hookhost_sdk::{Result, place};

use crate::matching::MatchContext;
use crate::rule::{FILE, Rule};

const VARIABLES: [&str; 4] = ["policy", "project", "state", "home"];

/// Runs the rule's program, once for each file if it takes one. None if no run fails.
pub fn complaint(rule: &Rule, context: &MatchContext) -> Result<Option<String>> {
    let takes_a_file = rule.run.iter().any(|word| word.contains(FILE));
    let files = if takes_a_file { context.files_for(rule)? } else { vec![String::new()] };
    let mut complaints = Vec::new();
    for file in files {
        // The file's name goes in last, so that nothing in it is taken for a variable.
        let filled_in =
            |word: &String| word.split(FILE).map(with_variables).collect::<Vec<_>>().join(&file);
        match programs::complaint(&rule.run.iter().map(filled_in).collect::<Vec<_>>()) {
            Ok(complaint) => complaints.extend(complaint),
            // Another hook of this guest may be the one that runs it. `validate` checks that.
            Err(error) if matches!(error.kind, FailureKind::Denied | FailureKind::NotTried) => {}
            Err(error) => return Err(error.message.into()),
        }
    }
    Ok((!complaints.is_empty()).then(|| complaints.join("\n")))
}

fn with_variables(text: &str) -> String {
    VARIABLES.iter().fold(text.to_owned(), |text, name| {
        let placeholder = format!("{{{name}}}");
        if text.contains(&placeholder) { text.replace(&placeholder, &place(name)) } else { text }
    })
}
