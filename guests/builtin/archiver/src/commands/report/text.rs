//! The report for a terminal.

use hookhost_sdk::Result;
use hookhost_sdk::cli::{self, one_line};

use super::session::{File, Session, sum_of};
use super::whole::Report;
use super::work;
use crate::commands::counts;

/// How many files, commits, losses or stops a block names. The other formats name them all.
const MOST_NAMED: usize = 12;
const LAST_WORDS_LINES: usize = 8;
const WIDTH: usize = 200;

pub fn print(report: &Report) -> Result<()> {
    cli::print(report.headline())?;
    if report.sessions.is_empty() {
        return Ok(());
    }
    report.sessions.iter().try_for_each(|session| cli::print(block(session, &report.since)))?;
    let caveats = counts::caveats(&report.cost).into_iter().map(|it| one_line(&it, 5 * WIDTH));
    cli::print(format!("\n{}", Vec::from_iter(caveats).join("\n")))
}

fn block(session: &Session, since: &str) -> String {
    let facts = Vec::from_iter(session.facts().iter().map(|fact| one_line(fact, WIDTH)));
    let mut text =
        format!("\n{}\n  {}", cli::bold(&one_line(session.title(), WIDTH)), facts.join(", "));
    let mut add = |label: &str, lines: Vec<String>| {
        for (index, line) in lines.iter().enumerate() {
            text += format!("\n  {:9}  {line}", if index == 0 { label } else { "" }).trim_end();
        }
    };
    // A command is never cut, since it is there to be copied.
    let whole = |command: &str| cli::bold(&cli::printable(command).replace('\n', "\\n"));
    for loss in session.losses.iter().take(MOST_NAMED) {
        let what =
            format!("{}, by `{}`", one_line(&loss.in_words(), WIDTH), one_line(&loss.call, WIDTH));
        add("lost", vec![what, whole(&loss.answer)]);
    }
    add("lost", Vec::from_iter(more_than_named(session.losses.len())));
    for stop in session.stops.iter().rev().take(MOST_NAMED).rev() {
        let what = format!(
            "`{}`, by {}",
            one_line(&stop.call, WIDTH),
            one_line(&stop.rules.join(", "), WIDTH)
        );
        add(
            stop.label(),
            vec![what, stop.answer.as_deref().map_or(stop.why_unanswerable().into(), whole)],
        );
    }
    add("stopped", Vec::from_iter(more_than_named(session.stops.len())));
    if !session.files.is_empty() || session.missing.is_empty() {
        add("changed", file_lines(&session.files));
    }
    let commits = session
        .commits
        .iter()
        .map(|it| format!("{:.8} {}{}", it.id, one_line(&it.subject, WIDTH), it.remarks()));
    add(
        "committed",
        commits.take(MOST_NAMED).chain(more_than_named(session.commits.len())).collect(),
    );
    add("lasting", session.lasting.iter().map(|words| one_line(words, WIDTH)).collect());
    add("note", session.notes(since));
    let said =
        session.last_words.iter().flat_map(|it| it.lines()).filter(|it| !it.trim().is_empty());
    // The mark keeps the agent's words from passing for lines of the report.
    let mut said: Vec<String> =
        said.map(|line| format!("> {}", one_line(line, 3 * WIDTH))).collect();
    if said.len() > LAST_WORDS_LINES {
        said.truncate(LAST_WORDS_LINES);
        let id = shlex::try_quote(&session.id).unwrap_or_default();
        let show = work::command(&format!("archive show {id}"), session);
        said.push(format!("The rest: {}", whole(&show)));
    }
    add("said", said);
    text
}

/// The sum, and then the files with the most lines changed.
fn file_lines(files: &[File]) -> Vec<String> {
    if files.is_empty() {
        return vec!["nothing".into()];
    }
    let mut named = Vec::from_iter(files);
    named.sort_by_key(|it| {
        std::cmp::Reverse(it.lines_added.unwrap_or(0) + it.lines_removed.unwrap_or(0))
    });
    named.truncate(MOST_NAMED);
    named.sort_by_key(|file| &file.path);
    let width = named.iter().map(|file| file.lines().len()).max().unwrap_or_default();
    let line = |file: &File| {
        let is_plain = ["changed", "edited"].contains(&file.action) && !file.is_shared;
        let notes = if is_plain {
            String::new()
        } else {
            format!(" ({})", one_line(&file.remarks(), WIDTH))
        };
        let gap = if width > 0 { "  " } else { "" };
        format!("{:width$}{gap}{}{notes}", file.lines(), one_line(&file.path, WIDTH))
    };
    let lines = named.into_iter().map(line).chain(more_than_named(files.len()));
    (files.len() > 1).then(|| sum_of(files)).into_iter().chain(lines).collect()
}

fn more_than_named(count: usize) -> Option<String> {
    (count > MOST_NAMED)
        .then(|| format!("and {} more, which --format html shows", count - MOST_NAMED))
}
