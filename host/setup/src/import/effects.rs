//! The effects that an imported script needs. Hooks that may change the payload run one at a time,
//! so `rewrite` and `replace` are left out where a script plainly does not use them.

use std::path::Path;

use hookhost_base::Source;
use hookhost_checks::lint::{CommandLine, Entry};
use hookhost_event::{Event, Kind};
use walkdir::WalkDir;

const FIELDS: [&str; 3] = ["updatedInput", "updatedToolOutput", "updatedMCPToolOutput"];
/// Programs that never compose an answer themselves.
#[rustfmt::skip]
const PLAIN_PROGRAMS: [&str; 19] = [
    "echo", "printf", "cat", "jq", "grep", "test", "[", "true", "exit", "sleep", "date", "git",
    "tee", "touch", "mkdir", "afplay", "osascript", "notify-send", "say",
];
const KEYWORDS: [&str; 6] = ["if", "then", "elif", "else", "fi", "!"];
const MOST_FILES_READ: usize = 2_000;

pub fn of(entry: &Entry, line: &CommandLine) -> Vec<Kind> {
    let event = Event::named(entry.event());
    let is_needed = |kind: &Kind| match kind {
        _ if !event.carries(*kind) => false,
        Kind::Rewrite | Kind::Replace => may_change_the_payload(entry, line),
        // The client never ran a flat entry, and a repair never produces an approval.
        Kind::Allow => entry.position.handler.is_some(),
        _ => true,
    };
    Kind::ALL.into_iter().filter(is_needed).collect()
}

fn may_change_the_payload(entry: &Entry, line: &CommandLine) -> bool {
    let text = line.text();
    let script_may = |script: &Path| !script.is_file() || nearby_file_mentions_field(script, entry);
    let mut others = programs_in(&text).skip(usize::from(line.path().is_some()));
    others.any(|program| !PLAIN_PROGRAMS.contains(&program))
        || mentions_a_field(&text)
        || line.path().is_some_and(script_may)
}

/// Also splits inside quotes, which at worst gives a hook an effect that it does not need.
fn programs_in(line: &str) -> impl Iterator<Item = &str> {
    let is_program = |word: &&str| !KEYWORDS.contains(word) && word.parse::<u8>().is_err();
    let commands = line.split([';', '&', '|', '\n', '(', '`']);
    commands.filter_map(move |command| command.split_whitespace().find(is_program))
}

fn mentions_a_field(text: &str) -> bool {
    FIELDS.iter().any(|field| text.contains(field))
}

/// Whether the script, or a nearby file that may build its answer, mentions one of [`FIELDS`].
fn nearby_file_mentions_field(script: &Path, entry: &Entry) -> bool {
    let mentions =
        |path: &Path| Source::read(path).is_ok_and(|source| mentions_a_field(&source.text));
    let Ok(own) = Source::read(script) else { return true };
    let is_code = |line: &&str| !line.trim_start().starts_with(['#', '/', '*']);
    let signs = ["./", "import ", "source ", ".sh", ".js", ".mjs", ".ts", ".py"];
    let mut code = own.text.lines().filter(is_code);
    let reaches_out =
        code.any(|line| signs.iter().any(|sign| line.replace(".json", "").contains(sign)));
    // A compiled program's output cannot be predicted.
    if mentions_a_field(&own.text) || own.text.contains('\0') {
        return true;
    }
    let around = entry.file.plugin.as_deref().or(script.parent()).filter(|_| reaches_out);
    let Some(around) = around else { return false };
    let walk = WalkDir::new(around).into_iter().filter_entry(|entry| entry.file_name() != ".git");
    // A folder with too many files to read is assumed to mention a field.
    walk.flatten().enumerate().any(|(count, entry)| {
        let is_prose = entry.path().extension().is_some_and(|extension| extension == "md");
        count + 1 >= MOST_FILES_READ || (!is_prose && mentions(entry.path()))
    })
}
