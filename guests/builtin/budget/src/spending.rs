//! What a session has cost so far. Each event reads only what its transcripts have gained.

use std::collections::{BTreeMap, BTreeSet};

use hookhost_sdk::{Event, Found, Result, files, host, time};
use hookhost_transcript::archives::text_of;
use hookhost_transcript::client_files::{self, NESTING, file_name};
use hookhost_transcript::prices::{Prices, Rates};
use hookhost_transcript::{Bill, Charge, Json, Meter, Metered, Record, Translator, lines};
use serde::{Deserialize, Serialize};

use crate::counted::Counted;
use crate::days::Days;

const BATCH_BYTES: u32 = 1 << 20;
/// A reply that goes on is among the last few of its transcript.
const REPLIES_KEPT: usize = 3;
/// Only so many transcripts keep even those, so that a session with many subagents stays small.
const TRANSCRIPTS_FOLLOWED: usize = 32;
/// Further charges with no price keep the cautious one.
const MOST_UNPRICED: usize = 64;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Spending {
    pub dollars: f64,
    /// These count at [`Rates::CAUTIOUS`] until their models get a price.
    pub unpriced: Bill,
    pub has_replies: bool,
    pub has_counts: bool,
    /// A fork's replies from before this time are its origin's.
    forked_at: Option<String>,
    counted: Counted,
    /// By the file's name, which stays when a session changes folder, or else by the subagent's id.
    places: BTreeMap<String, Place>,
}

/// How far one transcript has been read.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Place {
    offset: u64,
    /// The time of the last reply that was counted.
    newest: Option<String>,
    #[serde(skip_serializing_if = "Meter::is_empty")]
    meter: Meter,
    #[serde(skip_serializing_if = "Translator::is_fresh")]
    translator: Translator,
}

struct Reading<'a> {
    spending: &'a mut Spending,
    prices: &'a Prices,
    now: String,
    stop_at_ms: Option<u64>,
    days: &'a mut Days,
}

impl Spending {
    /// Adds what is new to the session and to `days`. If time runs out, the next event goes on.
    pub fn read_on(
        &mut self,
        event: &Event,
        id: &str,
        prices: &Prices,
        days: &mut Days,
    ) -> Result<()> {
        let (payload, now) = (Json(&event.payload).fields(), time::format(time::now()));
        if event.name == "SessionStart" && payload.text("source").is_some_and(|it| it == "fork") {
            self.forked_at.get_or_insert_with(|| now.clone());
        }
        let stop_at_ms = host::time_left_ms().map(|left| host::now_ms() + left / 3);
        let mut reading = Reading { spending: self, prices, now, stop_at_ms, days };
        for charge in std::mem::take(&mut reading.spending.unpriced.0) {
            reading.charge(Rates::CAUTIOUS.cost_of(charge.counts), charge);
        }
        for path in transcripts_of(event, id)? {
            reading.at(file_name(&path), |reading, place| reading.file(&path, place))?;
        }
        if payload.has("transcript_records") {
            reading.at(event.agent_id.as_deref().unwrap_or(id), |reading, place| {
                let records = payload.get("transcript_records").items();
                records.iter().for_each(|record| reading.line(record.0, place));
                Ok(())
            })?;
        }
        let mut places = Vec::from_iter(self.places.values_mut());
        places.sort_by(|a, b| b.newest.cmp(&a.newest));
        for (rank, place) in places.into_iter().enumerate() {
            place.meter.truncate(if rank < TRANSCRIPTS_FOLLOWED { REPLIES_KEPT } else { 0 });
        }
        Ok(())
    }
}

impl Reading<'_> {
    fn at(
        &mut self,
        name: &str,
        read: impl FnOnce(&mut Self, &mut Place) -> Result<()>,
    ) -> Result<()> {
        let mut place = self.spending.places.remove(name).unwrap_or_default();
        read(self, &mut place)?;
        self.spending.places.insert(name.into(), place);
        Ok(())
    }

    fn file(&mut self, path: &str, place: &mut Place) -> Result<()> {
        let Some(size) = files::stat(path).found()?.map(|found| found.size) else { return Ok(()) };
        // A transcript that has been replaced is read again, and its old replies are repeats.
        let goes_on =
            |offset| offset == 0 || files::read_at(path, offset - 1, 1).is_ok_and(|it| it == b"\n");
        if size != place.offset && !goes_on(place.offset) {
            (place.offset, place.translator) = Default::default();
        }
        while place.offset < size && self.stop_at_ms.is_none_or(|stop| host::now_ms() < stop) {
            let batch = files::read_lines(path, place.offset, BATCH_BYTES).needed()?;
            if batch.next_offset == place.offset {
                break;
            }
            lines(&batch.data).for_each(|line| self.line(&text_of(line), place));
            place.offset = batch.next_offset;
        }
        Ok(())
    }

    fn line(&mut self, line: &str, place: &mut Place) {
        let mut translator = std::mem::take(&mut place.translator);
        translator.each_in(line, |record| self.record(record, place));
        place.translator = translator;
    }

    fn record(&mut self, record: &Record, place: &mut Place) {
        if !record.is("assistant") {
            return;
        }
        let time = record.time();
        if time.is_some() && time < self.spending.forked_at {
            return;
        }
        self.spending.has_replies = true;
        let has_counts = record.usage() != Metered::default() || !record.side_usage().is_empty();
        if !has_counts || !self.spending.counted.is_new(record, &place.newest) {
            return;
        }
        let (charges, _) = place.meter.add(record, Some(time.as_ref().unwrap_or(&self.now)));
        for charge in charges.into_iter().filter(|charge| charge.counts != Metered::default()) {
            self.charge(0.0, charge);
            self.spending.has_counts = true;
            place.newest.clone_from(&time);
        }
    }

    /// Counts a charge, for which `counted` dollars have been counted before.
    fn charge(&mut self, counted: f64, charge: Charge) {
        let priced = self.prices.cost_of(&charge).ok();
        let dollars = priced.unwrap_or(Rates::CAUTIOUS.cost_of(charge.counts)) - counted;
        self.spending.dollars += dollars;
        self.days.add(charge.day.clone(), dollars);
        if priced.is_none() && self.spending.unpriced.0.len() < MOST_UNPRICED {
            self.spending.unpriced.add(charge);
        }
    }
}

/// The session's transcript, and those of its subagents.
fn transcripts_of(event: &Event, id: &str) -> Result<BTreeSet<String>> {
    let mut paths = BTreeSet::from_iter(event.agent_transcript_path.clone());
    if let Some(main) = &event.transcript_path {
        let main = client_files::real_path(main)?;
        let folder = format!("{}/subagents", main.trim_end_matches(".jsonl"));
        let nested = client_files::files_in(&folder, NESTING)?.into_iter();
        paths.extend(nested.filter(|path| client_files::task_id_in(path).is_some()));
        paths.extend(client_files::subagents_beside(&main, id)?.into_iter().map(|(_, path)| path));
        paths.insert(main);
    }
    Ok(paths)
}
