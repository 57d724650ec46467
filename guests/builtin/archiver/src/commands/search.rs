//! `archive search`. Only lines whose raw bytes could hold a match are decoded.

use std::cell::Cell;
use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use hookhost_sdk::{Result, cli};
use hookhost_transcript::archives::{self, text_of};
use hookhost_transcript::clients::CURSOR;
use hookhost_transcript::{Json, Record, Step, Translator, damage, lines};
use memchr::memmem::Finder;
use regex::{Regex, RegexBuilder};
use regex_syntax::hir::literal::{ExtractKind, Extractor};
use serde::Serialize;

use super::conversation::speaker_of;
use super::list::{Selection, composed};
use super::output::{Output, minute_of};
use super::stores::Stores;
use crate::entry::Entry;

const CASE_BIT: u8 = 0x20;
const CONTEXT_BYTES: usize = 60;
const LONGEST_MATCH_SHOWN: usize = 200;
/// Each prefilter literal costs one more pass over the bytes.
const MOST_CLUES: usize = 8;

#[derive(clap::Args)]
pub struct Args {
    #[arg(required = true, value_name = "TEXT", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    text: Vec<String>,
    /// Find the archives that hold each word of TEXT, in any order
    #[arg(long, short = 'w', visible_alias = "any-order")]
    words: bool,
    /// Read TEXT as a regular expression
    #[arg(long, short = 'e')]
    regex: bool,
    /// Tell upper case from lower
    #[arg(long, short = 's')]
    case_sensitive: bool,
    /// How many snippets to show of each archive
    #[arg(long, value_name = "COUNT", default_value = "3")]
    snippets: usize,
    /// How many archives to show; 0 for all
    #[arg(long, short = 'n', value_name = "COUNT", default_value = "0")]
    limit: usize,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    output: Output,
}

#[derive(Serialize)]
struct Hit {
    #[serde(flatten)]
    entry: Entry,
    resume_id: String,
    match_count: usize,
    matches: Vec<Snippet>,
}

#[derive(Serialize)]
struct Snippet {
    timestamp: Option<String>,
    speaker: String,
    snippet: String,
    #[serde(skip)]
    matched: Range<usize>,
}

struct Query {
    regex: Regex,
    /// Under `--words`, each word's regex, and whether it has matched in the current archive.
    words: Vec<(Regex, Cell<bool>)>,
    /// Prefilter literals: every match holds one. They are case-folded, and never escaped in JSON.
    clues: Option<Vec<Finder<'static>>>,
}

impl Query {
    fn new(args: &Args) -> Result<Self> {
        let text = composed(&args.text.join(" ")).into_owned();
        let parts: Vec<&str> =
            if args.words { text.split_whitespace().collect() } else { vec![&text] };
        if parts.is_empty() {
            return Err("give at least one word".into());
        }
        let pattern_of =
            |part: &str| if args.regex { format!("(?:{part})") } else { regex::escape(part) };
        let compile = |pattern: &str| {
            let regex = RegexBuilder::new(pattern)
                .case_insensitive(!args.case_sensitive)
                .multi_line(true)
                .build();
            regex.map_err(|error| format!("{error}\nCorrect it, or leave out --regex."))
        };
        let patterns: Vec<String> = parts.iter().map(|part| pattern_of(part)).collect();
        let each = patterns
            .iter()
            .filter(|_| patterns.len() > 1)
            .map(|pattern| Ok((compile(pattern)?, Cell::new(false))));
        let clues_of = |part: &&str| {
            if args.regex {
                clues_in(part)
            } else {
                clue_in(part.as_bytes()).map(|clue| vec![clue])
            }
        };
        let clues = parts.iter().map(clues_of).collect::<Option<Vec<_>>>();
        let finders = |clues: Vec<Vec<Vec<u8>>>| {
            clues.concat().iter().map(|clue| Finder::new(clue).into_owned()).collect()
        };
        Ok(Self {
            regex: compile(&patterns.join("|"))?,
            words: each.collect::<Result<_>>()?,
            clues: clues.map(finders),
        })
    }

    fn find<'t>(&self, text: &'t str) -> Option<regex::Match<'t>> {
        let found = self.regex.find(text)?;
        self.words
            .iter()
            .for_each(|(word, is_seen)| is_seen.update(|is_seen| is_seen || word.is_match(text)));
        Some(found)
    }

    /// Whether every word has been seen since the last call.
    fn take_completeness(&self) -> bool {
        self.words.iter().filter(|(_, is_seen)| !is_seen.take()).count() == 0
    }

    /// The lines of a batch that might match, in order.
    fn candidates<'b>(&self, batch: &'b [u8], lowered: &mut Vec<u8>) -> Vec<&'b [u8]> {
        let Some(clues) = &self.clues else { return lines(batch).collect() };
        fold_case(batch, lowered);
        let mut by_start = BTreeMap::new();
        for clue in clues {
            let mut end = 0;
            while let Some(at) = clue.find(&lowered[end..]).map(|offset| end + offset) {
                let start = memchr::memrchr(b'\n', &batch[..at]).map_or(0, |newline| newline + 1);
                end = memchr::memchr(b'\n', &batch[at..]).map_or(batch.len(), |rest| at + rest);
                by_start.insert(start, &batch[start..end]);
            }
        }
        by_start.into_values().collect()
    }
}

/// Folds 16 bytes at a time. Non-letters change too, which only adds candidates.
fn fold_case(text: &[u8], folded: &mut Vec<u8>) {
    folded.clear();
    folded.extend_from_slice(text);
    let (words, rest) = folded.as_chunks_mut();
    for word in words {
        *word = (u128::from_ne_bytes(*word) | u128::from_ne_bytes([CASE_BIT; _])).to_ne_bytes();
    }
    rest.iter_mut().for_each(|byte| *byte |= CASE_BIT);
}

/// The longest part of `literal` that no JSON encoder escapes and that cannot span a step's parts.
fn clue_in(literal: &[u8]) -> Option<Vec<u8>> {
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-.,:;()@#$%*".contains(byte);
    let longest = literal.split(|byte| !is_plain(byte)).max_by_key(|stretch| stretch.len())?;
    (!longest.is_empty()).then(|| longest.iter().map(|byte| byte | CASE_BIT).collect())
}

fn clues_in(pattern: &str) -> Option<Vec<Vec<u8>>> {
    let parsed = regex_syntax::parse(pattern).ok()?;
    let from_end = |kind| {
        let literals = Extractor::new().kind(kind).extract(&parsed);
        let clues = literals.literals()?.iter().map(|literal| clue_in(literal.as_bytes()));
        let mut clues = clues.collect::<Option<Vec<_>>>()?;
        clues.sort();
        clues.dedup();
        (clues.len() <= MOST_CLUES).then_some(clues)
    };
    let choices = [ExtractKind::Prefix, ExtractKind::Suffix].into_iter().filter_map(from_end);
    choices.max_by_key(|clues| clues.iter().map(Vec::len).min())
}

pub fn run(stores: &Stores, args: &Args) -> Result<()> {
    let (query, mut hits, mut lowered) = (Query::new(args)?, Vec::new(), Vec::new());
    for entry in args.selection.entries(stores) {
        let store = stores.enter(&entry);
        let (path, resume_id) = (entry.archive_path.clone(), entry.resume_id().into());
        let mut hit = Hit { entry, resume_id, match_count: 0, matches: Vec::new() };
        let (mut matched_records, mut translator) = (HashSet::new(), Translator::default());
        for file in [path.clone()].into_iter().chain(store.side_files_of(&path)) {
            let searched = archives::read(&file, |batch| {
                for line in query.candidates(batch, &mut lowered) {
                    let line = text_of(line);
                    let snippets = match file == path {
                        true if hit.entry.client == CURSOR => {
                            Vec::from_iter(snippet_in_any_field(&line, &query))
                        }
                        true => snippets_in(&line, &query, &mut translator, &mut matched_records),
                        false => Vec::from_iter(snippet_of(&line, &query, "Result".into(), None)),
                    };
                    hit.match_count += snippets.len();
                    hit.matches
                        .extend(snippets.into_iter().take(args.snippets - hit.matches.len()));
                }
                Ok(())
            });
            damage::tolerate(&file, searched);
        }
        if query.take_completeness() && hit.match_count > 0 {
            if args.output.format == cli::Format::Text {
                print(&hit)?;
            }
            hits.push(hit);
            if hits.len() == args.limit {
                break;
            }
        }
    }
    args.output.print(&hits, |hits| {
        if hits.is_empty() { cli::print("No archive matches.") } else { Ok(()) }
    })
}

fn snippets_in(
    line: &str,
    query: &Query,
    translator: &mut Translator,
    matched_records: &mut HashSet<String>,
) -> Vec<Snippet> {
    let mut snippets = Vec::new();
    if !translator
        .each_in(line, |record| snippets.extend(snippets_of(record, query, matched_records)))
    {
        snippets.extend(snippet_of(line, query, "text".into(), None));
    }
    snippets
}

/// Searches every string of a line whose format is not known.
fn snippet_in_any_field(line: &str, query: &Query) -> Option<Snippet> {
    let strings = Json(line).strings();
    let text = if strings.is_empty() { line.into() } else { strings.join("\n") };
    snippet_of(&text, query, "text".into(), None)
}

fn snippets_of(
    record: &Record,
    query: &Query,
    matched_records: &mut HashSet<String>,
) -> Vec<Snippet> {
    let steps =
        record.steps().into_iter().chain(record.title().map(|(_, title)| Step::Note(title)));
    let found = steps.filter_map(|step| {
        snippet_of(&step.text(), query, speaker_of(&step, record), record.time())
    });
    let snippets: Vec<Snippet> = found.collect();
    let is_new = |snippet: &Snippet| {
        matched_records.insert(format!(
            "{} {}",
            record.text("uuid").unwrap_or_default(),
            snippet.snippet
        ))
    };
    if snippets.first().is_some_and(is_new) { snippets } else { Vec::new() }
}

fn snippet_of(
    text: &str,
    query: &Query,
    speaker: String,
    timestamp: Option<String>,
) -> Option<Snippet> {
    let text = &*composed(text);
    let found = query.find(text)?;
    let shown_end = text.floor_char_boundary(found.end().min(found.start() + LONGEST_MATCH_SHOWN));
    let start = text.floor_char_boundary(found.start().saturating_sub(CONTEXT_BYTES));
    let end = text.ceil_char_boundary(shown_end + CONTEXT_BYTES);
    let cut = |is_cut: bool| if is_cut { "…" } else { "" };
    let before = format!("{}{}", cut(start > 0), &text[start..found.start()]);
    let snippet = format!("{before}{}{}", &text[found.start()..end], cut(end < text.len()));
    let matched = before.len()..before.len() + shown_end - found.start();
    Some(Snippet { timestamp, speaker, snippet, matched })
}

fn print(hit: &Hit) -> Result<()> {
    let (entry, flat) = (&hit.entry, |text: &str| cli::printable(text).replace(['\n', '\t'], " "));
    let agent = entry.agent_type.as_ref().map(|name| format!("  (subagent {name} {})", entry.id));
    let title = format!("{}{}", cli::one_line(entry.title(), 60), flat(&agent.unwrap_or_default()));
    let project = entry.project.as_ref().map(|name| flat(name) + "  ").unwrap_or_default();
    cli::print(format!(
        "{}  {}  {project}{title}",
        cli::bold(&flat(&hit.resume_id)),
        minute_of(&entry.started_at)
    ))?;
    for Snippet { speaker, snippet, matched, .. } in &hit.matches {
        let (before, after) = (flat(&snippet[..matched.start]), flat(&snippet[matched.end..]));
        let matched = cli::bold(&flat(&snippet[matched.clone()]));
        cli::print(format!("  {}: {before}{matched}{}", flat(speaker), after.trim_end()))?;
    }
    let more = hit.match_count - hit.matches.len();
    cli::print(if more > 0 { format!("  and {more} more\n") } else { String::new() })
}
