//! What an imported script needs, as far as its text shows. Hooks that may change the payload run
//! one at a time, so `rewrite` and `replace` are left out where a script plainly does not use them.

use std::path::Path;

use hookhost_base::Source;
use hookhost_checks::lint::{CommandLine, Entry};
use hookhost_event::{Event, Kind};
use walkdir::WalkDir;

const FIELDS: [&str; 3] = ["updatedInput", "updatedToolOutput", "updatedMCPToolOutput"];
/// Programs that never compose an answer themselves.
#[rustfmt::skip]
const PLAIN_PROGRAMS: &[&str] = &[
    "echo", "printf", "cat", "jq", "grep", "test", "[", "[[", "true", "false", ":", "exit", "sleep",
    "date", "git", "tee", "touch", "mkdir", "cd", "read", "export", "head", "tail", "cut", "tr", "wc",
    "basename", "dirname", "rm", "cp", "mv", "afplay", "paplay", "osascript", "notify-send",
    "terminal-notifier", "say", "prettier", "eslint", "biome", "tsc", "stylelint", "markdownlint",
    "jest", "vitest", "ruff", "black", "isort", "flake8", "mypy", "pyright", "pytest", "rustfmt",
    "gofmt", "goimports", "golangci-lint", "clang-format", "shfmt", "shellcheck", "rubocop", "dprint",
];
/// The word after one of these names the program.
#[rustfmt::skip]
const LEAD_INS: &[&str] = &[
    "if", "then", "elif", "else", "fi", "!", "while", "do", "done", "{", "}", "xargs", "exec", "npx",
    "bunx", "uvx", "uv", "poetry", "pnpm", "yarn", "npm", "run", "cargo", "go",
];
/// As a package's script or a toolchain's subcommand, each of these only checks or formats.
const CHORES: [&str; 8] = ["lint", "format", "fmt", "typecheck", "check", "clippy", "vet", "build"];
/// A script that holds one of these reaches beyond the project, or changes the repository.
#[rustfmt::skip]
const SIGNS_OF_MORE: [&str; 18] = [
    "curl", "wget", "http", "ssh", "socket", "gh ", "git ", "docker", "uvx", "~/", "HOME", "home", "/tmp",
    "notif", "osascript", "play", "say ", "CLAUDE_ENV_FILE",
];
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
    !runs_only_plain_programs(line)
        || mentions_a_field(&text)
        || line.path().is_some_and(script_may)
}

/// Whether the command and its script can be read, and hold nothing that confinement would break.
pub fn seems_local(entry: &Entry) -> bool {
    let Some(line) = &entry.line else { return false };
    let script = line.path().map(|path| Source::read(path).map(|source| source.text.clone()));
    let Ok(script) = script.transpose() else { return false };
    let text = line.text() + script.as_deref().unwrap_or_default();
    runs_only_plain_programs(line)
        && !text.contains('\0')
        && !SIGNS_OF_MORE.iter().any(|sign| text.contains(sign))
}

/// Whether each program is a plain one, but for the script that the line starts with.
fn runs_only_plain_programs(line: &CommandLine) -> bool {
    let text = without_quoted_text(&line.text());
    let is_program = |word: &&str| {
        !LEAD_INS.contains(word)
            && word.parse::<u8>().is_err()
            && !word.starts_with('-')
            && !word.contains('=')
    };
    let commands = text.split([';', '&', '|', '\n', '(', '`']);
    let programs = commands.filter_map(|command| command.split_whitespace().find(is_program));
    let mut others = programs.skip(usize::from(line.path().is_some()));
    others.all(|program| {
        let program = program.trim_end_matches([')', '"']).trim_start_matches("node_modules/.bin/");
        PLAIN_PROGRAMS.contains(&program) || CHORES.contains(&program)
    })
}

/// A placeholder stands for each text in single quotes, such as a filter of jq's.
fn without_quoted_text(line: &str) -> String {
    let parts: Vec<&str> = line.split('\'').collect();
    // An apostrophe within double quotes opens nothing, so such a line stays as it is.
    let is_outside_double_quotes = |part: &&str| part.matches('"').count().is_multiple_of(2);
    if !parts.iter().step_by(2).all(is_outside_double_quotes) {
        return line.into();
    }
    parts.into_iter().step_by(2).collect::<Vec<_>>().join("TEXT")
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
