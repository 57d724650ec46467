//! `hookhost lint`

use std::collections::BTreeSet;
use std::io::{self, Read};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, ensure};
use hookhost_base::limits::OUTPUT_BYTES;
use hookhost_base::text::{self, counted};
use hookhost_base::{Diagnostic, Source};
use hookhost_checks::lint::{self, answers, sample_run};
use hookhost_event::Event;
use hookhost_repo::Places;
use serde_json::{Value, json};

use crate::output;
use crate::print::println;

#[derive(clap::Args)]
pub struct Args {
    /// Settings files, plugins, skills and agents, or folders of them [default: this project]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Check one answer to this event, read from stdin
    #[arg(long, value_name = "EVENT", conflicts_with_all = ["paths", "run"])]
    answer: Option<String>,
    /// Also run each script, with all your rights, on sample payloads in a scratch project
    #[arg(long)]
    run: bool,
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Sarif,
}

pub fn run(args: &Args, places: &Places) -> anyhow::Result<ExitCode> {
    let (problems, summary) = match &args.answer {
        Some(event) => check_answer(event)?,
        None => check_files(args, places)?,
    };
    match args.format {
        Format::Text => println!("{summary}: {}", output::problems(&problems)),
        Format::Json => output::json(
            &json!({"findings": problems.iter().map(Diagnostic::to_json).collect::<Value>()}),
        ),
        Format::Sarif => output::json(&sarif(&problems)),
    }
    Ok(output::exit_code(!problems.iter().any(Diagnostic::is_error)))
}

fn check_answer(event: &str) -> anyhow::Result<(Vec<Diagnostic>, String)> {
    ensure!(
        Event::known(event).is_some(),
        "unknown event `{event}`; {}",
        text::suggest(event, Event::names())
    );
    let mut answer = Vec::new();
    io::stdin()
        .take(OUTPUT_BYTES as u64 + 1)
        .read_to_end(&mut answer)
        .context("cannot read stdin")?;
    ensure!(
        answer.len() <= OUTPUT_BYTES,
        "the answer is larger than the limit of {}",
        bytesize::ByteSize(OUTPUT_BYTES as u64)
    );
    let (reading, problems) =
        answers::check_answer(event, &Source::new("stdin", &String::from_utf8_lossy(&answer)));
    let effects = text::commas(reading.effects.iter().map(|effect| effect.kind));
    Ok((
        problems,
        format!("Read as {}", if effects.is_empty() { "no objection" } else { &effects }),
    ))
}

fn check_files(args: &Args, places: &Places) -> anyhow::Result<(Vec<Diagnostic>, String)> {
    let mut report = lint::check(&lint::paths_or_project(&args.paths, places), places);
    if args.run {
        for entry in &report.entries {
            let ran = output::spinning("Running scripts", || sample_run::check(entry, places));
            report.diagnostics.extend(ran.context("cannot set up a scratch project")?);
        }
    }
    report.sort();
    let (hooks, files) =
        (counted(report.entries.len(), "hook"), counted(report.file_count, "file"));
    Ok((report.diagnostics, format!("{hooks} in {files}")))
}

fn sarif(problems: &[Diagnostic]) -> Value {
    const IN_A_PATH: &percent_encoding::AsciiSet =
        &percent_encoding::NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
    let here = std::env::current_dir().unwrap_or_default();
    let result = |problem: &Diagnostic| {
        let (line, column) = problem.source.position(problem.span.start);
        let path = problem.source.path.strip_prefix(&here).unwrap_or(&problem.source.path);
        let scheme = if path.is_absolute() { "file://" } else { "" };
        let uri = format!(
            "{scheme}{}",
            percent_encoding::percent_encode(path.as_os_str().as_encoded_bytes(), IN_A_PATH)
        );
        let consequence = problem
            .consequence
            .as_ref()
            .map(|effect| format!(": {}", effect.in_words()))
            .unwrap_or_default();
        // In SARIF, a single brace starts a placeholder.
        let text = format!("{}{consequence}. Fix: {}", problem.message, problem.fix);
        json!({
            "ruleId": problem.id,
            "level": problem.severity.name(),
            "message": {"text": text.replace('{', "{{").replace('}', "}}")},
            "locations": [{"physicalLocation": {
                "artifactLocation": {"uri": uri},
                "region": {"startLine": line, "startColumn": column},
            }}],
        })
    };
    let rules: BTreeSet<&str> = problems.iter().map(|problem| problem.id).collect();
    let rules: Value = rules.iter().map(|id| json!({"id": id})).collect();
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "hookhost", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "columnKind": "unicodeCodePoints",
            "results": problems.iter().map(result).collect::<Value>(),
        }],
    })
}
