//! Finds a project's sessions in a period, in whichever of the stores knows them.

use std::collections::BTreeMap;

use hookhost_sdk::time::{self, day_of};
use hookhost_sdk::{Result, records, timeline};
use hookhost_transcript::projects::Project;
use hookhost_transcript::{damage, prices};

use super::session::{Commit, File, Missing, Session, Stop};
use super::{secret_files, work};
use crate::archive::size_of;
use crate::checkpoint::Checkpoint;
use crate::commands::counts;
use crate::digest::Digest;
use crate::entry::Entry;
use crate::names::ConversationId;
use crate::seen::Seen;
use crate::store::Store;
use crate::{index, watch};

pub struct Period<'a> {
    pub since: &'a str,
    pub wants_diffs: bool,
}

/// What the stores hold about one session.
#[derive(Default)]
struct Traces {
    /// Its own archive, and those of its subagents.
    archives: Vec<(Entry, Digest)>,
    turns: Vec<timeline::Turn>,
    stops: Vec<records::Stop>,
    events: Option<records::ActiveSession>,
}

impl Period<'_> {
    pub fn sessions_in(&self, project: &Project) -> Result<Vec<Session>> {
        project.enter_on_host()?;
        let store = Store::open()?;
        let mut sessions = Vec::new();
        for (id, traces) in self.traces(&store)? {
            let is_removed = || size_of(&ConversationId::session(&id).tombstone());
            let is_recent = |(entry, _): &(Entry, Digest)| {
                *entry.ended_at >= *self.since && entry.message_count > 0
            };
            let is_active = traces.archives.iter().any(is_recent)
                || !traces.turns.is_empty()
                || !traces.stops.is_empty();
            if is_active || (traces.events.is_some() && is_removed()?.is_none()) {
                let mut session =
                    Session { id, project: project.name.clone(), ..Session::default() };
                self.fill_in(&mut session, traces, &store)?;
                session.shorten_paths();
                session.redact()?;
                sessions.push(session);
            }
        }
        Ok(sessions)
    }

    /// A store that cannot be read counts as damage, and the others are still shown.
    fn traces(&self, store: &Store) -> Result<BTreeMap<String, Traces>> {
        // A session that is still at work, or was killed, has more than its archive.
        if !watch::all().is_empty() && store.lock("index").is_ok() {
            watch::catch_up(store, "");
        }
        let (mut all, mut seen) = (BTreeMap::<String, Traces>::new(), Seen::default());
        // Costs go by whole days, so a fork's origin counts even if it ended before the period.
        for entry in index::ended_since(store, day_of(self.since)) {
            let digest = counts::unseen_part(store, &entry, &mut seen);
            all.entry(entry.resume_id().into()).or_default().archives.push((entry, digest));
        }
        let since_ms =
            time::parse(self.since).unwrap_or_default().timestamp_millis().cast_unsigned();
        let turns = tolerated("timeline", timeline::turns(since_ms));
        if self.wants_diffs && !turns.is_empty() {
            secret_files::mask_earlier_values(&turns)?;
        }
        for turn in turns {
            if let Some(id) = turn.session.clone() {
                all.entry(id).or_default().turns.push(turn);
            }
        }
        for stop in tolerated("stops", records::open_stops(since_ms)) {
            if let Some(id) = stop.session.clone() {
                all.entry(id).or_default().stops.push(stop);
            }
        }
        for events in tolerated("decisions", records::sessions(since_ms)) {
            let traces = all.entry(events.id.clone()).or_default();
            traces.events = Some(events);
        }
        Ok(all)
    }

    fn fill_in(&self, session: &mut Session, traces: Traces, store: &Store) -> Result<()> {
        let Traces { mut archives, turns, stops, events } = traces;
        if archives.iter().all(|(entry, _)| entry.agent_type.is_some()) {
            archives.extend(earlier_archive(&session.id, store)?);
        }
        let moments = turns
            .iter()
            .flat_map(|it| it.steps.iter().map(|step| step.time_ms).chain([it.time_ms]));
        let moments = moments.chain(stops.iter().map(|stop| stop.time_ms));
        let moments = moments.chain(events.iter().flat_map(|it| [it.first_ms, it.last_ms]));
        let archived = archives.iter().flat_map(|(it, _)| [&it.started_at, &it.ended_at]);
        let times = Vec::from_iter(
            moments.map(time::from_ms).chain(archived.filter_map(|it| time::parse(it))),
        );
        let [start, end] =
            [times.iter().min(), times.iter().max()].map(|it| it.copied().unwrap_or_default());
        (session.started_at, session.ended_at) = (time::format(start), time::format(end));
        session.duration_seconds = (end - start).num_seconds();

        session.client = events.map(|events| events.client);
        session.task = turns.iter().find_map(|turn| turn.prompt.clone());
        session.stops = stops.into_iter().map(|stop| open_stop(stop, session)).collect();
        archives.iter().for_each(|(entry, digest)| {
            self.add_archive(session, entry, digest, &store.config.prices)
        });
        let own = archives.iter().find(|(entry, _)| entry.agent_type.is_none());
        if own.is_none() {
            session.missing.push(Missing::Archive);
            session
                .cost
                .uncounted_clients
                .insert(session.client.clone().unwrap_or("an unknown client".into()));
        }
        if let Some(first) = turns.first() {
            let watched_from = time::format(time::from_ms(first.time_ms));
            let mut days =
                session.cost_usd_by_day.keys().filter(|day| ***day > *day_of(self.since));
            let began_unwatched = days.next().is_some_and(|day| **day < *day_of(&watched_from));
            session.missing.extend(began_unwatched.then_some(Missing::StartOfTimeline));
            return work::add(session, &turns, self.wants_diffs);
        }
        session.missing.push(Missing::Timeline);
        add_hearsay(session, &archives);
        if let Some((entry, _)) = own.filter(|_| self.wants_diffs) {
            session.turns = work::turns_in_archive(&entry.archive_path, self.since);
        }
        Ok(())
    }

    fn add_archive(
        &self,
        session: &mut Session,
        entry: &Entry,
        digest: &Digest,
        prices: &prices::Prices,
    ) {
        session.cost.join(&counts::gap_in(entry, digest));
        for charge in digest.bill.0.iter().filter(|charge| *charge.day >= *day_of(self.since)) {
            let dollars = session.cost.add(charge, prices);
            if dollars > 0.0 {
                let day = session.cost_usd_by_day.entry(charge.day.clone()).or_default();
                *day.entry(charge.model.clone()).or_default() += dollars;
            }
        }
        session.client = Some(entry.client.clone());
        if entry.agent_type.is_some() {
            session.subagents += 1;
            return;
        }
        session.task =
            Some(entry.title().to_owned()).filter(|it| !it.is_empty()).or(session.task.take());
        (session.worktree, session.last_words) = (digest.folder.clone(), digest.last_words.clone());
    }
}

fn tolerated<T>(store: &str, read: Result<Vec<T>, String>) -> Vec<T> {
    damage::tolerate(store, read.map_err(Into::into)).unwrap_or_default()
}

/// The archive of a session that has gained no line in the period's days.
fn earlier_archive(id: &str, store: &Store) -> Result<Option<(Entry, Digest)>> {
    let checkpoint = Checkpoint::read(&ConversationId::session(id))?;
    let Some(path) = checkpoint.and_then(|it| it.archive_path) else { return Ok(None) };
    let entry = index::read_meta(store, &path)?.map(Entry::from);
    let with_digest = |entry| {
        let digest = counts::unseen_part(store, &entry, &mut Seen::default());
        (entry, digest)
    };
    Ok(entry.map(with_digest))
}

/// What the transcripts say was changed and committed.
fn add_hearsay(session: &mut Session, archives: &[(Entry, Digest)]) {
    let digests = || archives.iter().map(|(_, digest)| digest);
    let paths = std::collections::BTreeSet::from_iter(digests().flat_map(|it| it.files.iter()));
    let file = |path: &String| File { path: path.clone(), action: "edited", ..File::default() };
    session.files = paths.into_iter().map(file).collect();
    let commits = digests().flat_map(|digest| digest.commits.made.iter().cloned());
    session.commits =
        commits.map(|(id, subject)| Commit { id, subject, ..Commit::default() }).collect();
}

fn open_stop(stop: records::Stop, session: &Session) -> Stop {
    let can_be_lifted = stop.can_be_lifted && stop.outcome != "overruled";
    Stop {
        answer: can_be_lifted.then(|| work::command(&format!("allow {}", stop.id), session)),
        id: stop.id,
        call: stop.command.unwrap_or("(not logged, since it could not be redacted)".into()),
        rules: stop.rules,
        outcome: stop.outcome,
    }
}
