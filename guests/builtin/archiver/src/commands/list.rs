//! `archive list`, and the filters that other commands share with it.

use std::borrow::Cow;

use hookhost_sdk::{Result, cli, time, timeline};
use hookhost_transcript::clients::{CLAUDE, CLIENTS};
use hookhost_transcript::damage;
use unicode_normalization::UnicodeNormalization;

use super::counts;
use super::output::{Output, minute_of};
use super::stores::Stores;
use super::touched::{self, Touched, is_same_commit};
use crate::entry::Entry;
use crate::index;
use crate::meta::Meta;
use crate::seen::Seen;
use crate::store::Store;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    /// How many to show; 0 for all
    #[arg(long, short = 'n', value_name = "COUNT", default_value = "0")]
    limit: usize,
    #[command(flatten)]
    output: Output,
}

#[derive(clap::Args)]
pub struct Selection {
    /// From this date (2026-03-04) or age (7d) on
    #[arg(long, value_name = "WHEN", value_parser = time::parse_since)]
    since: Option<String>,
    /// Up to this date or age
    #[arg(long, value_name = "WHEN", value_parser = time::parse_until)]
    until: Option<String>,
    /// Only those active on this day
    #[arg(long, value_name = "YYYY-MM-DD")]
    date: Option<chrono::NaiveDate>,
    /// Only those that used this skill
    #[arg(long, value_name = "NAME")]
    skill: Option<String>,
    /// Only those with this branch, language or configured tag
    #[arg(long)]
    tag: Option<String>,
    /// Only subagents of this type, and the sessions that ran one
    #[arg(long, value_name = "TYPE")]
    agent: Option<String>,
    /// Only those that changed a file whose path holds this, with any tool
    #[arg(long, value_name = "PATH")]
    file: Option<String>,
    /// Only those that made this commit
    #[arg(long, value_name = "REVISION", value_parser = touched::parse_commit)]
    commit: Option<String>,
    /// Only the session whose id starts so, and its subagents
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Only this client's
    #[arg(long, value_name = "NAME", value_parser = CLIENTS)]
    client: Option<String>,
}

impl Selection {
    /// The entries that pass the filters, newest first.
    pub fn entries(&self, stores: &Stores) -> Vec<Entry> {
        let changers = self
            .file
            .as_ref()
            .map(|_| Touched::find(stores, |step| Ok(self.is_among(&step.files))));
        let committers = self.commit.as_ref().map(|id| {
            let is_it = |commit: &timeline::Commit| is_same_commit(&commit.id, id);
            Touched::find(stores, |step| Ok(timeline::commits(&step.id)?.iter().any(is_it)))
        });
        let mut entries = stores.entries();
        for id in changers.iter().chain(&committers).flat_map(|it| it.without_archive(&entries)) {
            let id = cli::one_line(id, 200);
            cli::note(format!("note: {id} matches, and has no archive; see `hookhost undo list`"));
        }
        // Origins come first, so that a fork does not get the commits that it repeats.
        let mut seen = Seen::default();
        entries.retain(|entry| {
            let is_in = |found: &Option<Touched>| found.as_ref().is_some_and(|it| it.has(entry));
            let store = stores.enter(entry);
            let has_committed = |id: &String| {
                let announced = counts::unseen_part(store, entry, &mut seen).commits.made;
                is_in(&committers) || announced.iter().any(|(short, _)| is_same_commit(short, id))
            };
            self.fits_entry(entry)
                && self.commit.as_ref().is_none_or(has_committed)
                && damage::tolerate(
                    &entry.archive_path,
                    self.fits_meta(store, entry, is_in(&changers)),
                ) == Some(true)
        });
        entries.reverse();
        entries
    }

    /// Whether one of these paths is the file that was asked for.
    fn is_among<'a>(&self, paths: impl IntoIterator<Item = &'a String>) -> bool {
        let wanted = composed(self.file.as_deref().unwrap_or_default().trim_start_matches("./"));
        paths.into_iter().any(|path| composed(path).contains(&*wanted))
    }

    /// Whether a day is within the dates asked for.
    pub fn covers(&self, day: &str) -> bool {
        self.overlaps(day, &format!("{day}T23:59:59.999Z"))
    }

    pub fn covers_moment(&self, time: &str) -> bool {
        self.overlaps(time, time)
    }

    fn overlaps(&self, start: &str, end: &str) -> bool {
        let days = time::day_of(start)..=time::day_of(end);
        self.since.as_deref().is_none_or(|since| end >= since)
            && self.until.as_deref().is_none_or(|until| start <= until)
            && self.date.is_none_or(|date| days.contains(&date.to_string().as_str()))
    }

    fn fits_entry(&self, entry: &Entry) -> bool {
        self.overlaps(&entry.started_at, &entry.ended_at)
            && self.skill.as_ref().is_none_or(|skill| has_name(&entry.skills_used, skill))
            && self.client.as_ref().is_none_or(|client| entry.client == *client)
            && self.tag.as_ref().is_none_or(|tag| entry.tags.contains(tag))
            && self.session.as_ref().is_none_or(|id| entry.resume_id().starts_with(id))
    }

    fn fits_meta(&self, store: &Store, entry: &Entry, has_changed_it: bool) -> Result<bool> {
        let fits = |meta: Meta| {
            let agents = meta.agents_invoked.iter().chain(&meta.agent_type);
            self.agent.as_ref().is_none_or(|agent| has_name(agents, agent))
                && (has_changed_it
                    || self.file.is_none()
                    || self.is_among(meta.files_modified.iter()))
        };
        let is_asked = self.agent.is_some() || self.file.is_some();
        Ok(!is_asked || index::read_meta(store, &entry.archive_path)?.is_some_and(fits))
    }
}

/// A plugin's skills and agents match with or without their `plugin:` prefix.
fn has_name<'a>(names: impl IntoIterator<Item = &'a String>, wanted: &str) -> bool {
    let is_short_for =
        |short: &str, long: &str| long.split_once(':').is_some_and(|(_, n)| n == short);
    names
        .into_iter()
        .any(|name| name == wanted || is_short_for(wanted, name) || is_short_for(name, wanted))
}

/// The archive that an id, or the start of one, stands for.
pub fn find<'a>(entries: &'a [Entry], id: &str) -> Result<&'a Entry> {
    const MOST_LISTED: usize = 20;
    let is_whole = entries.iter().any(|entry| entry.id == id);
    let fits = |entry: &&Entry| if is_whole { entry.id == id } else { entry.id.starts_with(id) };
    let several = match entries.iter().filter(fits).collect::<Vec<_>>()[..] {
        [entry] => return Ok(entry),
        [] => {
            return Err(format!(
                "no archive has the id `{id}`; `hookhost archive list` shows them, and --all reaches other projects'"
            )
            .into());
        }
        ref several => several.to_vec(),
    };
    for entry in several.iter().take(MOST_LISTED) {
        let place = entry.project.as_deref().unwrap_or(&entry.client);
        let words = [&entry.id, &minute_of(&entry.started_at), place, entry.title()];
        cli::note(format!("  {}", words.map(|word| cli::one_line(word, 200)).join("  ")));
    }
    let advice =
        if is_whole { "run this in the one's project, without --all" } else { "give more of it" };
    Err(format!("{} ids start with `{id}`; {advice}", several.len()).into())
}

pub fn run(stores: &Stores, args: &Args) -> Result<()> {
    let mut entries = args.selection.entries(stores);
    if args.limit > 0 {
        entries.truncate(args.limit);
    }
    args.output.print(&entries, |entries| {
        if entries.is_empty() {
            return cli::print("No archive matches. `hookhost archive import` adds past sessions.");
        }
        // The client column is left out if every entry is Claude Code's.
        let has_others = entries.iter().any(|entry| entry.client != CLAUDE);
        let row = |entry: &Entry| {
            let agent = entry.agent_type.clone().unwrap_or("-".into());
            let mut row = vec![minute_of(&entry.started_at), entry.id.clone()];
            row.extend(entry.project.clone());
            row.extend(has_others.then(|| entry.client.clone()));
            row.extend([agent, entry.message_count.to_string(), entry.title().into()]);
            row
        };
        let mut headings =
            vec!["STARTED (UTC)", "ID", "PROJECT", "CLIENT", "AGENT", "MESSAGES", "SUMMARY"];
        headings.retain(|heading| stores.are_several() || *heading != "PROJECT");
        headings.retain(|heading| has_others || *heading != "CLIENT");
        cli::print_table(&headings, entries.iter().map(row))
    })
}

/// Normalizes to NFC. An accented letter can be one character or two, as in macOS file names.
pub fn composed(text: &str) -> Cow<'_, str> {
    let is_composed = text.is_ascii() || unicode_normalization::is_nfc(text);
    if is_composed { text.into() } else { text.nfc().collect::<String>().into() }
}
