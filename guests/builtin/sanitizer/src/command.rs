//! `hookhost sanitize`

use clap::Parser;
use hookhost_sdk::{Found, Result, cli, files, terminal};
use serde_json::json;

use crate::parallel::{PART_BYTES, Pipeline};
use hookhost_secrets::Scanner;

const LONGEST_LINE: usize = 64 << 20;

/// Redacts secrets from JSON lines or plain text, and writes the result to stdout
#[derive(Parser)]
struct Args {
    /// `-` is stdin
    #[arg(value_name = "FILE", default_value = "-")]
    files: Vec<String>,
    /// Only report where secrets are, and exit 1 if there are any
    #[arg(long)]
    check: bool,
    /// The form of the report
    #[arg(long, value_enum, default_value = "text", requires = "check")]
    format: cli::Format,
}

pub fn run(arguments: &[String]) -> Result<u8> {
    cli::run("hookhost sanitize", arguments, |args: Args| {
        let mut sanitizer = Scanner::from_config()?;
        let mut findings = Vec::new();
        for file in &args.files {
            sanitizer.restart();
            let mut pipeline = Pipeline::default();
            let read = for_each_batch(file, |lines, first_line| {
                if !args.check {
                    return pipeline.redact(&mut sanitizer, lines);
                }
                sanitizer.lines(lines, |index, find| {
                    findings.push((file.clone(), first_line + index, find.kind, find.provider));
                });
                Ok(())
            });
            // The lines before an input error are still written.
            pipeline.flush()?;
            read?;
        }
        if args.format == cli::Format::Json {
            let findings = findings.iter().map(|(file, line, kind, provider)| json!({"file": file, "line": line, "kind": kind, "provider": provider}));
            cli::print_json(&findings.collect::<Vec<_>>())?;
        } else {
            for (file, line, kind, provider) in &findings {
                let provider = provider.map(|name| format!(" ({name})")).unwrap_or_default();
                cli::print(format!(
                    "{}:{line}: {}{provider}",
                    cli::one_line(file, usize::MAX),
                    kind.name()
                ))?;
            }
        }
        Ok(u8::from(!findings.is_empty()))
    })
}

/// Gives `work` whole lines as they arrive, with the number of the first.
fn for_each_batch(file: &str, mut work: impl FnMut(&[u8], usize) -> Result<()>) -> Result<()> {
    let (mut pending, mut offset, mut line_number) = (Vec::new(), 0, 1);
    let is_stdin = matches!(file, "-" | "/dev/stdin");
    if file.starts_with("/dev/fd/") {
        return Err(format!("{file} is no regular file; pipe its text to stdin instead").into());
    }
    let name = if is_stdin { "stdin" } else { file };
    loop {
        let chunk = if is_stdin {
            terminal::read_stdin(PART_BYTES)?
        } else {
            files::read_at(file, offset, PART_BYTES).needed()?
        };
        if let Some((form, cure)) = unreadable_form(&chunk).filter(|_| offset == 0) {
            return Err(
                format!("{name} is {form}, in which secrets would be missed; {cure}").into()
            );
        }
        offset += chunk.len() as u64;
        let line_goes_on = memchr::memchr(b'\n', &chunk).unwrap_or(chunk.len());
        if pending.len() + line_goes_on > LONGEST_LINE {
            return Err(format!(
                "{name}:{line_number}: the line is longer than the limit of 64 MiB; split it"
            )
            .into());
        }
        if chunk.is_empty() {
            return work(&pending, line_number);
        }
        let whole = memchr::memrchr(b'\n', &chunk).map_or(0, |newline| newline + 1);
        if whole > 0 {
            pending.extend_from_slice(&chunk[..whole]);
            work(&pending, line_number)?;
            line_number += memchr::memchr_iter(b'\n', &chunk).count();
            pending.clear();
        }
        pending.extend_from_slice(&chunk[whole..]);
    }
}

fn unreadable_form(start: &[u8]) -> Option<(&'static str, &'static str)> {
    match start {
        [0xff, 0xfe, _, 0, ..] | [0xfe, 0xff, 0, ..] => Some(("UTF-16", "save it as UTF-8")),
        [0x1f, 0x8b, ..] => Some(("gzip", "pipe it through `gzip -dc` first")),
        _ => None,
    }
}
