//! `archive show`

use hookhost_sdk::{Result, cli};
use hookhost_transcript::clients::CLIENTS;
use hookhost_transcript::damage;

use super::conversation::{Conversation, Kind, heading_of};
use super::stores::Stores;
use super::{html, list};
use crate::index;

/// How much of a tool's input and output the text form shows without `--full`.
const FOLDED_LINES: usize = 12;

#[derive(clap::Args)]
pub struct Args {
    /// A session's or a subagent's id, or the start of one
    id: String,
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// In text, do not shorten tool calls and their results
    #[arg(long)]
    full: bool,
    /// Look for the id among this client's sessions only
    #[arg(long, value_name = "NAME", value_parser = CLIENTS)]
    client: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Text,
    #[value(alias = "md")]
    Markdown,
    Html,
    Json,
}

pub fn run(stores: &Stores, args: &Args) -> Result<()> {
    let mut entries = stores.entries();
    entries.retain(|entry| args.client.as_ref().is_none_or(|client| entry.client == *client));
    let entry = list::find(&entries, &args.id)?;
    let store = stores.enter(entry);
    let meta = index::read_meta(store, &entry.archive_path)?;
    let shown = Conversation::read(meta.ok_or("the archive has just been removed")?);
    match args.format {
        Format::Json => cli::print_json(&shown),
        Format::Text => print_text(&shown, args.full),
        Format::Markdown => print_markdown(&shown),
        Format::Html => {
            let meta = |path: &String| damage::tolerate(path, index::read_meta(store, path))?;
            let subagents = shown.meta.subagents.iter().filter_map(meta).map(Conversation::read);
            html::print(&shown, &subagents.collect::<Vec<_>>())
        }
    }
}

fn print_text(shown: &Conversation, is_full: bool) -> Result<()> {
    cli::print(cli::bold(&cli::one_line(shown.title(), 200)))?;
    cli::print(cli::one_line(&shown.facts(), 400))?;
    for turn in &shown.turns {
        let time = turn.timestamp.as_ref().and_then(|time| time.get(11..19)).unwrap_or_default();
        let is_whole = is_full || matches!(turn.kind, Kind::Prompt | Kind::Reply);
        let indented = |text: &str, indent: &str| {
            let most = if is_whole { usize::MAX } else { FOLDED_LINES };
            let more = text.lines().count().saturating_sub(most);
            let more = (more > 0).then(|| format!("[{more} more lines; --full shows them]"));
            let lines = text.lines().take(most).map(cli::printable).chain(more);
            lines.map(|line| format!("\n{indent}{line}")).collect::<String>()
        };
        let (text, result) =
            (indented(&turn.text, "  "), turn.result.as_deref().unwrap_or_default());
        cli::print(format!(
            "\n{} {time}{text}{}",
            cli::bold(&heading_of(turn)),
            indented(result, "  | ")
        ))?;
    }
    Ok(())
}

fn print_markdown(shown: &Conversation) -> Result<()> {
    cli::print(format!("# {}\n\n{}", escaped(shown.title()), escaped(&shown.facts())))?;
    for turn in &shown.turns {
        let level = if matches!(turn.kind, Kind::Prompt | Kind::Reply) { "##" } else { "###" };
        // Prose is Markdown already, but it is fenced if it could load or hide content.
        let is_inert = !["<", "](", "]:", "```", "~~~"].iter().any(|mark| turn.text.contains(mark));
        let is_prose = is_inert && turn.kind != Kind::Tool;
        let text = if is_prose { cli::printable(&turn.text) } else { fenced(&turn.text) };
        cli::print(format!("\n{level} {}\n\n{text}", escaped(&heading_of(turn))))?;
        turn.result.iter().try_for_each(|result| cli::print(format!("\n{}", fenced(result))))?;
    }
    Ok(())
}

fn fenced(text: &str) -> String {
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or_default();
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}\n{}\n{fence}", cli::printable(text).trim_end())
}

fn escaped(text: &str) -> String {
    let text = cli::one_line(text, 400).replace('&', "&amp;").replace('<', "&lt;");
    text.chars()
        .flat_map(|c| "\\`*_[]".contains(c).then_some('\\').into_iter().chain([c]))
        .collect()
}
