//! The files that a hook runs outside WebAssembly, as far as its command line shows.

use std::fs;
use std::path::{Path, PathBuf};

use hookhost_base::disk::real_path_or_given;
use hookhost_base::platform;
use hookhost_repo::Places;

use crate::grants::Variables;
use crate::hook::{Hook, Program, Script};

const OPERATORS: [char; 8] = [';', '|', '&', '(', ')', '<', '>', '`'];

/// The files that the hook's script runs, or its guest's unconfined programs. They need not exist.
pub fn files_run_by(hook: &Hook, places: &Places) -> Vec<PathBuf> {
    let lines = match &hook.program {
        Program::Guest(_) if hook.confines_programs() => return Vec::new(),
        Program::Guest(_) => {
            hook.rights.run.iter().flat_map(|listed| lines_in(&listed.words)).collect()
        }
        Program::Script(Script::Shell(line)) => vec![line.clone()],
        Program::Script(Script::Exec(words)) => lines_in(words),
    };
    let mut files = Vec::new();
    for command in lines.iter().flat_map(|line| line.split(['\n', ';', '|', '&'])) {
        let words = shlex::split(&command.replace(OPERATORS, " ")).unwrap_or_default();
        for (index, word) in words.iter().filter(|word| !word.starts_with('-')).enumerate() {
            let file = path_of(word, &hook.folder, places);
            let found = fs::metadata(&file).ok().filter(|found| found.is_file());
            // The second word is an interpreter's script, and the first a program's path.
            let is_run = match found {
                Some(found) => platform::is_executable(&found) || (index < 2 && word.contains('/')),
                None => index == 0 && word.contains('/'),
            };
            if (is_run || Script::has_usual_extension(&file)) && !file.is_dir() {
                files.push(file);
            }
        }
    }
    files
}

/// The words as one line, and each word that is a line by itself, as for `sh -c`.
fn lines_in(words: &[String]) -> Vec<String> {
    let quoted = shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default();
    words.iter().filter(|word| word.contains(' ')).cloned().chain([quoted]).collect()
}

/// The hook's script, with each file missing from the checkout replaced by its approved copy.
pub fn with_stand_ins(script: &Script, hook: &Hook, places: &Places) -> Script {
    let copy_for = |word: &str| {
        let file = path_of(word, &hook.folder, places);
        let (_, copy) = hook.approved_copies.iter().find(|(lost, _)| *lost == file)?;
        Some(copy.to_string_lossy().into_owned())
    };
    match script {
        _ if hook.approved_copies.is_empty() => script.clone(),
        Script::Exec(words) => {
            Script::Exec(words.iter().map(|word| copy_for(word).unwrap_or(word.clone())).collect())
        }
        Script::Shell(line) => {
            let ends_a_word = |c: char| c.is_whitespace() || OPERATORS.contains(&c);
            let replaced = line.split_inclusive(ends_a_word).map(|piece| {
                let written = piece.trim_end_matches(ends_a_word);
                let copy = shlex::split(written).and_then(|mut words| copy_for(&words.pop()?));
                match copy.as_deref().map(shlex::try_quote) {
                    Some(Ok(quoted)) => format!("{quoted}{}", &piece[written.len()..]),
                    _ => piece.to_owned(),
                }
            });
            Script::Shell(replaced.collect())
        }
    }
}

fn path_of(word: &str, policy_folder: &Path, places: &Places) -> PathBuf {
    let variables = Variables::without_transcripts(places, policy_folder);
    let (first, rest) = word.split_once('/').unwrap_or(("", word));
    let root = match first.trim_start_matches('$').trim_matches(['{', '}']) {
        "~" | "HOME" => Some(places.home.clone()),
        "CLAUDE_PROJECT_DIR" => Some(places.start.clone()),
        name if first.starts_with('{') && crate::programs::VARIABLES.contains(&name) => {
            variables.get(name).pop()
        }
        _ => None,
    };
    real_path_or_given(&root.map_or_else(|| places.start.join(word), |root| root.join(rest)))
}
