//! The report as one page that loads nothing and runs nothing.

use hookhost_sdk::{Result, cli};

use super::charts;
use super::session::{File, Session, Turn, sum_of};
use super::whole::Report;
use crate::commands::counts;
use crate::commands::html::{excerpt, folded_diff, print_head};
use crate::commands::markup::{escaped, markdown};
use crate::commands::output::minute_of;

/// How many of a turn's files are shown with their diffs.
const MOST_DIFFS: usize = 100;
/// A longer list of files starts folded.
const UNFOLDED_FILES: usize = 12;

pub fn print(report: &Report) -> Result<()> {
    print_head("What the agents did", &report.headline(), include_str!("report.css"))?;
    cli::print("<main>")?;
    if !report.sessions.is_empty() {
        cli::print(needs(&report.sessions))?;
        cli::print(format!(
            "<section><h2>Sessions, in UTC</h2>{}</section>",
            charts::time_axis(report)
        ))?;
        let caveats = escaped(&counts::caveats(&report.cost).join(" "));
        cli::print(format!(
            "<section><h2>Cost by day and model</h2>{}<p class=\"facts\">{caveats}</p></section>",
            charts::costs(&report.sessions)
        ))?;
    }
    for (index, session) in report.sessions.iter().enumerate() {
        cli::print(block(index, session, &report.since))?;
        session.turns.iter().try_for_each(|it| cli::print(turn(it)))?;
        if let Some(words) = &session.last_words {
            cli::print(format!(
                "<article class=\"last\"><header>Last words</header>{}</article>",
                markdown(words)
            ))?;
        }
        cli::print("</section>")?;
    }
    cli::print("</main>\n</html>")
}

fn code(text: &str) -> String {
    format!("<code>{}</code>", excerpt(text, 400))
}

/// The losses and the stops of all sessions.
fn needs(sessions: &[Session]) -> String {
    let answer = |command: &str| format!("<code class=\"answer\">{}</code>", escaped(command));
    let mut html = String::new();
    for (index, session) in sessions.iter().enumerate().filter(|(_, it)| it.needs_the_user()) {
        html += &format!(
            "<h3><a href=\"#session-{index}\">{}</a></h3><dl>",
            excerpt(session.title(), 100)
        );
        for loss in &session.losses {
            let (files, call) = (escaped(&loss.in_words()), code(&loss.call));
            html += &format!("<dt>lost<dd>{files}, by {call}<br>{}", answer(&loss.answer));
        }
        for stop in &session.stops {
            let next = stop.answer.as_deref().map_or(stop.why_unanswerable().into(), answer);
            let (call, rules) = (code(&stop.call), escaped(&stop.rules.join(", ")));
            html += &format!("<dt>{}<dd>{call}, by {rules}<br>{next}", stop.label());
        }
        html += "</dl>";
    }
    if html.is_empty() {
        html
    } else {
        format!("<section class=\"needs\"><h2>Needs you</h2>{html}</section>")
    }
}

/// Opens the session's section.
fn block(index: usize, session: &Session, since: &str) -> String {
    let (title, facts) = (excerpt(session.title(), 200), escaped(&session.facts().join(" · ")));
    let mut html = format!(
        "<section class=\"session\" id=\"session-{index}\"><h2>{title}</h2><p class=\"facts\">{facts}</p><dl>"
    );
    let mut add = |label: &str, lines: Vec<String>| {
        if !lines.is_empty() {
            html += &format!("<dt>{label}<dd>{}", lines.join("<br>"));
        }
    };
    let files = Vec::from_iter(session.files.iter().map(file_line)).join("<br>");
    let (sum, open) =
        (sum_of(&session.files), if session.files.len() <= UNFOLDED_FILES { " open" } else { "" });
    add(
        "changed",
        match session.files.is_empty() {
            true => Vec::from_iter(session.missing.is_empty().then(|| "nothing".into())),
            false => vec![format!("<details{open}><summary>{sum}</summary>{files}</details>")],
        },
    );
    let commits = session.commits.iter().map(|it| {
        format!("{} {}{}", code(&format!("{:.8}", it.id)), excerpt(&it.subject, 200), it.remarks())
    });
    add("committed", commits.collect());
    add("lasting", session.lasting.iter().map(|words| excerpt(words, 200)).collect());
    add("note", session.notes(since).iter().map(|note| escaped(note)).collect());
    html + "</dl>"
}

fn file_line(file: &File) -> String {
    let (lines, path) = (file.lines().replace('-', "−"), excerpt(&file.path, 400));
    format!("<b>{lines}</b> {path} <span class=\"facts\">{}</span>", excerpt(&file.remarks(), 400))
}

fn turn(turn: &Turn) -> String {
    let id = turn.id.iter().map(|id| format!(" · turn {id}"));
    let outcome = match (turn.is_undone, turn.files.is_empty()) {
        (true, _) => " · taken back",
        (false, true) if turn.id.is_some() => " · changed no file",
        _ => "",
    };
    let facts = escaped(&(minute_of(&turn.time) + &id.collect::<String>() + outcome));
    let prompt = turn
        .prompt
        .as_deref()
        .map_or("<p class=\"facts\">Not recorded in this period.</p>".into(), markdown);
    let file = |(index, file): (usize, &File)| match file
        .diff
        .as_ref()
        .filter(|it| index < MOST_DIFFS && !it.is_empty())
    {
        Some(diff) => folded_diff(&file_line(file), diff),
        None => format!(
            "<p class=\"undiffed\">{} <span class=\"facts\">(no diff is shown)</span></p>",
            file_line(file)
        ),
    };
    let files: String = turn.files.iter().enumerate().map(file).collect();
    format!(
        "<article class=\"prompt\"><header>Prompt <time>{facts}</time></header>{prompt}</article>{files}"
    )
}
