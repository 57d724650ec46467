//! `lint --run`: runs scripts on sample payloads, and judges what they print.

use std::path::Path;
use std::time::Duration;
use std::{fs, io};

use hookhost_base::limits::OUTPUT_BYTES;
use hookhost_base::{Deadline, Diagnostic, Failure, FailureKind, Severity, process, text};
use hookhost_clients::claude::samples;
use hookhost_event::{Kind, Matcher};
use hookhost_policy::Script;
use hookhost_policy::grants::Variables;
use hookhost_repo::Places;
use hookhost_sandbox::script;
use hookhost_sandbox::script_output::{self, Output, Reading};

use super::answers::{blanket_allow, dropped_text, halt_for_refusal, is_prose, of_repairs, says};
use super::discover::Origin;
use super::entries::Entry;

const LONGEST_RUN: Duration = Duration::from_secs(10);
const MOST_FILES_COPIED: usize = 2_000;
const BAD_INPUTS: [(&str, &str); 3] =
    [("empty input", ""), ("`{}`", "{}\n"), ("broken JSON", "{\"tool_name\": \n")];

pub fn check(entry: &Entry, real: &Places) -> io::Result<Vec<Diagnostic>> {
    let Some(line) = entry.line_to_check() else {
        return Ok(Vec::new());
    };
    let scratch = tempfile::tempdir()?;
    let places = real.in_scratch(scratch.path())?;
    copy_scripts(entry, real, &places.project)?;
    let transcript = places.project.join("transcript.jsonl");
    fs::write(&transcript, "")?;

    let matcher = Matcher::parse(entry.matcher()).unwrap_or_default();
    let samples = samples::selected_by(entry.event(), &matcher, &places.project, &transcript);
    let inputs =
        samples.iter().map(|sample| ("a sample payload", format!("{}\n", sample.json()), true));
    let inputs = inputs.chain(BAD_INPUTS.map(|(name, input)| (name, input.into(), false)));

    let (mut diagnostics, mut approvals) = (Vec::<Diagnostic>::new(), 0);
    for (name, input, is_valid) in inputs {
        let output = run_script(entry, &line.script, &input, &places);
        let has_hung = output.is_err();
        let found = match output {
            Err(failure) => judge_failure(entry, failure, is_valid),
            Ok(output) => {
                let reading = script_output::read(entry.event(), &output);
                if is_valid && says(&reading, Kind::Allow) {
                    approvals += 1;
                }
                judge_output(entry, &output, reading, is_valid)
            }
        };
        for mut diagnostic in found {
            if diagnostics.iter().all(|earlier| earlier.id != diagnostic.id) {
                diagnostic.message = format!("on {name}: {}", diagnostic.message);
                diagnostics.push(diagnostic);
            }
        }
        if has_hung {
            break;
        }
    }
    if approvals == samples.len() {
        diagnostics.push(blanket_allow());
    }
    Ok(diagnostics.into_iter().map(|diagnostic| entry.locate("command", diagnostic)).collect())
}

fn run_script(
    entry: &Entry,
    script: &Script,
    input: &str,
    places: &Places,
) -> Result<Output, Failure> {
    let script = entry.under_its_shell(script);
    let plugin_root = entry.file.plugin_root().map(Path::to_owned).unwrap_or_default();
    let variables = [
        ("CLAUDE_PROJECT_DIR", places.project.clone()),
        ("CLAUDE_PLUGIN_ROOT", plugin_root),
        ("CLAUDE_PLUGIN_DATA", places.home.clone()),
    ];
    let mut command = script::command(
        &script,
        &Variables::without_transcripts(places, entry.file.folder()),
        &variables,
    );
    command.current_dir(&places.project).env_remove("CLAUDE_ENV_FILE");
    let deadline = Deadline::after(entry.timeout().min(LONGEST_RUN));
    process::run(command, input.as_bytes(), OUTPUT_BYTES, &deadline)
}

fn judge_failure(entry: &Entry, failure: Failure, is_valid: bool) -> Vec<Diagnostic> {
    if failure.kind == FailureKind::Timeout && entry.timeout() > LONGEST_RUN {
        return vec![slow()];
    }
    judge_run(&Reading { failure: Some(failure.message), ..Reading::default() }, is_valid)
}

fn judge_output(
    entry: &Entry,
    output: &Output,
    mut reading: Reading,
    is_valid: bool,
) -> Vec<Diagnostic> {
    // hookhost repairs the answers of a policy's scripts, so their authors need not.
    if entry.file.origin == Origin::Policy {
        reading.repairs.clear();
    }
    let mut found = judge_run(&reading, is_valid);
    found.extend(halt_for_refusal(entry.event(), &reading));
    if is_valid && reading.failure.is_none() && is_prose(output, &reading) {
        found.extend(dropped_text(entry.event()));
    }
    found
}

fn slow() -> Diagnostic {
    let message = format!("it was still running after {} s", LONGEST_RUN.as_secs());
    let fix = "make it quicker, or set `\"async\": true`";
    Diagnostic::warning("slow-script", message)
        .consequence("the user waits that long on each event")
        .fix(fix)
}

fn judge_run(reading: &Reading, is_valid: bool) -> Vec<Diagnostic> {
    let mut diagnostics = of_repairs(reading);
    let (severity, id) = if is_valid {
        (Severity::Error, "script-fails")
    } else {
        (Severity::Warning, "fails-on-bad-input")
    };
    if let Some(cause) = &reading.failure {
        let message = format!("it failed: {}", text::clip(cause, 400));
        diagnostics.push(
            Diagnostic::new(severity, id, message)
                .consequence("the client reports an error, and goes on without the hook")
                .fix("handle this input, and exit 0"),
        );
    }
    if !is_valid && says(reading, Kind::Allow) {
        diagnostics.push(blanket_allow());
    }
    diagnostics
}

/// Copies the project's scripts and their sibling files, so that they can find each other.
fn copy_scripts(entry: &Entry, real: &Places, scratch: &Path) -> io::Result<()> {
    let Some(project) = entry.file.project(real) else { return Ok(()) };
    let scripts = entry.line.iter().filter_map(|line| line.path());
    let around =
        scripts.map(|script| script.parent().filter(|folder| *folder != project).unwrap_or(script));
    let mut pending: Vec<_> =
        [project.join(".claude/hooks")].into_iter().chain(around.map(Path::to_owned)).collect();
    for _ in 0..MOST_FILES_COPIED {
        let Some(path) = pending.pop() else { break };
        let Ok(copy) = path.strip_prefix(project).map(|inside| scratch.join(inside)) else {
            continue;
        };
        if copy.exists() && !copy.is_dir()
            || copy.components().any(|step| step == std::path::Component::ParentDir)
        {
            continue;
        }
        copy.parent().map_or(Ok(()), fs::create_dir_all)?;
        if path.ends_with("node_modules") || path.ends_with(".venv") {
            let _ = hookhost_base::platform::link(&path, &copy);
        } else if path.is_file() {
            fs::copy(&path, &copy)?;
        } else if !path.is_symlink() && !path.ends_with("worktrees") {
            pending.extend(
                fs::read_dir(&path).into_iter().flatten().flatten().map(|entry| entry.path()),
            );
        }
    }
    Ok(())
}
