//! A conversation as one page that loads nothing and runs nothing.

use hookhost_sdk::{Result, cli};

use super::conversation::{Conversation, Kind, Turn, heading_of};
use super::edits::Edit;
use super::markup::{self, escaped};
use super::output::minute_of;

const HEAD: &str = r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">"#;

/// A longer diff, or a longer prompt or reply, starts folded.
const UNFOLDED_DIFF_LINES: usize = 40;
const UNFOLDED_TEXT_LINES: usize = 120;
/// A subagent that is deeper than this is shown at the end.
const DEEPEST: usize = 16;

/// A subagent, and its number in the outline.
type Numbered<'a> = (usize, &'a Conversation);

/// Starts a page, whose own rules are `style`.
pub fn print_head(title: &str, facts: &str, style: &str) -> Result<()> {
    let (common, title, facts) = (include_str!("page.css"), escaped(title), escaped(facts));
    cli::print(format!("{HEAD}\n<title>{title}</title>\n<style>\n{common}{style}</style>"))?;
    cli::print(format!("<header><h1>{title}</h1><p class=\"facts\">{facts}</p></header>"))
}

pub fn print(main: &Conversation, subagents: &[Conversation]) -> Result<()> {
    print_head(main.title(), &main.facts(), "")?;
    cli::print("<nav aria-label=\"Prompts\"><h2>Prompts</h2><ol>")?;
    for (index, turn) in main.turns.iter().enumerate().filter(|(_, turn)| turn.kind == Kind::Prompt)
    {
        cli::print(format!("<li><a href=\"#turn-{index}\">{}</a>", excerpt(&turn.text, 80)))?;
    }
    cli::print("</ol>")?;
    if !subagents.is_empty() {
        cli::print("<h2>Subagents</h2><ol>")?;
        for (number, subagent) in (1..).zip(subagents) {
            let title = excerpt(subagent.title(), 80);
            cli::print(format!("<li><a href=\"#subagent-{number}\">{title}</a>"))?;
        }
        cli::print("</ol>")?;
    }
    cli::print("</nav>\n<main>")?;

    let mut unshown: Vec<Numbered> = (1..).zip(subagents).collect();
    unshown.reverse();
    print_turns(main, &mut unshown, 0)?;
    // The remaining subagents were not shown under a call that started them.
    while let Some(subagent) = unshown.pop() {
        print_subagent(subagent, &mut unshown, 1)?;
    }
    cli::print("</main>\n</html>")
}

fn print_turns(shown: &Conversation, unshown: &mut Vec<Numbered>, depth: usize) -> Result<()> {
    for (index, turn) in shown.turns.iter().enumerate() {
        match turn.kind {
            Kind::Prompt if depth == 0 => {
                cli::print(message(turn, &format!("class=\"prompt\" id=\"turn-{index}\"")))?
            }
            Kind::Prompt => cli::print(message(turn, "class=\"prompt\""))?,
            Kind::Reply => cli::print(message(turn, "class=\"reply\""))?,
            Kind::Thinking | Kind::Tool | Kind::Note => cli::print(step(turn))?,
        }
        if !turn.failed {
            turn.edits.iter().try_for_each(|change| cli::print(edit(change)))?;
        }
        let is_started =
            |(_, subagent): &Numbered| turn.subagent.as_deref() == Some(subagent.meta.id());
        if let Some(index) = unshown.iter().position(is_started).filter(|_| depth < DEEPEST) {
            print_subagent(unshown.remove(index), unshown, depth + 1)?;
        }
    }
    Ok(())
}

fn print_subagent(
    (number, subagent): Numbered,
    unshown: &mut Vec<Numbered>,
    depth: usize,
) -> Result<()> {
    let kind = escaped(subagent.meta.agent_type.as_deref().unwrap_or_default());
    let (title, facts) = (excerpt(subagent.title(), 100), escaped(&subagent.facts()));
    cli::print(format!(
        "<section id=\"subagent-{number}\"><details class=\"subagent\"><summary><b>Subagent {kind}</b> {title}</summary><p class=\"facts\">{facts}</p>"
    ))?;
    print_turns(subagent, unshown, depth)?;
    cli::print("</details></section>")
}

fn message(turn: &Turn, attributes: &str) -> String {
    let time = escaped(&minute_of(turn.timestamp.as_deref().unwrap_or_default()));
    let mut body = markup::markdown(&turn.text);
    let lines = turn.text.lines().count();
    if lines > UNFOLDED_TEXT_LINES {
        let gist = excerpt(&turn.text, 100);
        body = format!("<details><summary><b>{lines} lines</b> {gist}</summary>{body}</details>");
    }
    format!(
        "<article {attributes}><header>{} <time>{time}</time></header>{body}</article>",
        escaped(&heading_of(turn))
    )
}

fn step(turn: &Turn) -> String {
    let class = if turn.failed { " class=\"failed\"" } else { "" };
    let (heading, gist) = (escaped(&heading_of(turn)), excerpt(gist_of(turn), 100));
    let result = turn.result.as_deref().map(|result| format!("<pre>{}</pre>", escaped(result)));
    let result = result.unwrap_or_default();
    format!(
        "<details{class}><summary><b>{heading}</b> {gist}</summary><pre>{}</pre>{result}</details>",
        escaped(&turn.text)
    )
}

/// Escaped text on one line of at most `width` columns.
pub fn excerpt(text: &str, width: usize) -> String {
    escaped(&cli::one_line(text, width))
}

/// The most informative argument of a call, for its summary line.
fn gist_of(turn: &Turn) -> &str {
    let telling = ["command: ", "pattern: ", "file_path: ", "url: ", "skill: ", "description: "];
    let value_of = |key: &str| turn.text.lines().find_map(|line| line.strip_prefix(key));
    telling.into_iter().filter(|_| turn.kind == Kind::Tool).find_map(value_of).unwrap_or(&turn.text)
}

fn edit(edit: &Edit) -> String {
    let (added, removed) = edit.counts();
    folded_diff(&format!("<b>+{added} −{removed}</b> {}", excerpt(&edit.path, 200)), &edit.diff)
}

/// `summary` is HTML.
pub fn folded_diff(summary: &str, diff: &str) -> String {
    let open = if diff.lines().count() <= UNFOLDED_DIFF_LINES { " open" } else { "" };
    format!(
        "<details class=\"edit\"{open}><summary>{summary}</summary><pre class=\"diff\">{}</pre></details>",
        markup::diff(diff)
    )
}
