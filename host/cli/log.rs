//! `hookhost log`

use std::process::ExitCode;

use chrono::{DateTime, Utc};
use hookhost_base::text::{clip, commas};
use hookhost_repo::Places;
use hookhost_store::exports::{Export, Mark};
use hookhost_store::journal::{self, Entry, HookEntry};
use hookhost_store::projects::{self, Project};
use hookhost_store::stops::{Stop, Stops};
use serde_json::{Value, json};

use crate::print::println;
use crate::{otlp, output, print};

pub const NOT_LOGGED: &str = "(not logged, since it could not be redacted)";
const COMMAND_CHARS_IN_A_TABLE: usize = 100;

#[derive(clap::Args)]
pub struct Args {
    /// List the calls that were asked about or denied, with their commands and what became of them
    #[arg(long, conflicts_with = "failed")]
    stopped: bool,
    /// Of every project that hookhost has seen
    #[arg(long)]
    all: bool,
    /// Only this event
    #[arg(long, value_name = "NAME")]
    event: Option<String>,
    /// Only this tool
    #[arg(long, value_name = "NAME")]
    tool: Option<String>,
    /// Only the session whose id starts so
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Only events that reached this guest or script
    #[arg(long, visible_alias = "guest", value_name = "NAME")]
    hook: Option<String>,
    #[arg(long, value_parser = ["deny", "ask", "allow", "none"])]
    verdict: Option<String>,
    /// Only events on which a hook failed
    #[arg(long)]
    failed: bool,
    /// A date or time such as 2026-03-04, `yesterday`, or a time ago such as 2h
    #[arg(long, value_name = "WHEN", value_parser = moment)]
    since: Option<DateTime<Utc>>,
    /// Only what no earlier `--new` with the same filters has written
    #[arg(long, conflicts_with = "limit")]
    new: bool,
    /// How many of the newest to show; 0 for all [default: 50 as a table, or else all]
    #[arg(long, short = 'n', value_name = "COUNT")]
    limit: Option<usize>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    Csv,
    /// OpenTelemetry log records, as the Collector's `otlpjsonfile` receiver reads them
    Otlp,
}

pub fn moment(text: &str) -> Result<DateTime<Utc>, String> {
    hookhost_common::moment::parse(text, Utc::now())
}

/// The fields of a decision or a stop that the filters test.
struct Facts<'a> {
    time: &'a str,
    session: Option<&'a str>,
    event: &'a str,
    tool: Option<&'a str>,
    verdict: &'a str,
    /// Each hook, and whether it failed.
    hooks: Vec<(&'a str, bool)>,
}

trait Record: Sized {
    const HEADING: [&str; 7];
    /// What OpenTelemetry calls records of this kind.
    const EVENT_NAME: &str;

    fn read(project: &Project, places: &Places) -> Vec<Self>;
    fn facts(&self) -> Facts<'_>;
    fn mark(&self) -> Mark;
    fn row(&self, format: Format) -> Vec<String>;
    fn json(&self) -> Value;
}

impl Args {
    /// The filters that choose the same records whenever they are used.
    fn selection<R: Record>(&self) -> String {
        let Self { event, tool, session, hook, verdict, failed, .. } = self;
        json!([R::EVENT_NAME, event, tool, session, hook, verdict, failed]).to_string()
    }

    fn selects(&self, facts: &Facts) -> bool {
        let is = |wanted: &Option<String>, actual: Option<&str>| {
            wanted.as_ref().is_none_or(|wanted| {
                actual.is_some_and(|actual| actual.eq_ignore_ascii_case(wanted))
            })
        };
        let is_of_session = |id: &str| facts.session.is_some_and(|session| session.starts_with(id));
        let is_wanted =
            |&(hook, failed): &(&str, bool)| is(&self.hook, Some(hook)) && (!self.failed || failed);
        let is_since = |since: DateTime<Utc>| {
            facts.time.parse().is_ok_and(|time: DateTime<Utc>| time >= since)
        };
        is(&self.event, Some(facts.event))
            && is(&self.tool, facts.tool)
            && is(&self.verdict, Some(facts.verdict))
            && self.session.as_deref().is_none_or(is_of_session)
            && facts.hooks.iter().any(is_wanted)
            && self.since.is_none_or(is_since)
    }
}

pub fn run(args: &Args, places: &Places) -> anyhow::Result<ExitCode> {
    let (projects, mut faults) = match args.all {
        true => projects::all(places),
        false => (vec![Project::here(places)], Vec::new()),
    };
    if args.stopped {
        let nothing =
            if args.all { "No stop matches." } else { "No stop in this project matches." };
        show::<Stop>(&projects, args, nothing, places, &mut faults)?;
    } else {
        let place = if args.all { "any project".into() } else { places.show(&places.state()) };
        let nothing = format!("No decision in {place} matches.");
        show::<Entry>(&projects, args, &nothing, places, &mut faults)?;
    }
    Ok(output::exit_code(!output::passed_over(&faults)))
}

fn show<R: Record>(
    projects: &[Project],
    args: &Args,
    nothing: &str,
    places: &Places,
    faults: &mut Vec<String>,
) -> anyhow::Result<()> {
    let (mut records, mut exports) = (Vec::<(&Project, R)>::new(), Vec::new());
    for project in projects {
        let open = || Export::open(&project.without_checkout(places), &args.selection::<R>());
        let export = match args.new.then(open).transpose() {
            Ok(export) => export,
            Err(error) => {
                faults.push(format!("nothing was written for {}: {error}", project.path.display()));
                continue;
            }
        };
        let mut selected = R::read(project, places);
        if let Some(export) = export {
            selected.drain(..export.written_of(&selected, R::mark));
            exports.extend(selected.last().map(|last| (project, export, last.mark())));
        }
        selected.retain(|record| args.selects(&record.facts()));
        records.extend(selected.into_iter().map(|record| (project, record)));
    }
    if args.all {
        records.sort_by(|(_, a), (_, b)| a.facts().time.cmp(b.facts().time));
    }
    let limit = args
        .limit
        .or((args.format == Format::Text && !args.new).then_some(50))
        .filter(|limit| *limit > 0);
    let records = &records[limit.map_or(0, |limit| records.len().saturating_sub(limit))..];
    let with_project = |project: &str, mut row: Vec<String>| {
        row.splice(..0, args.all.then(|| project.into()));
        row
    };
    let heading = with_project("PROJECT", R::HEADING.map(String::from).to_vec());
    let rows = records.iter().map(|(project, record)| {
        with_project(&project.path.to_string_lossy(), record.row(args.format))
    });
    let rows = [heading].into_iter().chain(rows);
    let as_json = |(project, record): &(&Project, R)| {
        let mut json = record.json();
        if args.all || args.format == Format::Otlp {
            json["project"] = project.path.to_string_lossy().into();
        }
        json
    };
    match args.format {
        Format::Json => output::json(&records.iter().map(as_json).collect()),
        Format::Csv => output::csv(rows)?,
        Format::Otlp => {
            let records = records.iter().map(|record| (record.0, as_json(record))).collect();
            for project in otlp::print(R::EVENT_NAME, records, places) {
                exports.retain(|(its, ..)| its.state != project.state);
                faults.push(format!(
                    "nothing was written for {}, because the sanitizer failed; run `hookhost validate` there to see why",
                    project.path.display()
                ));
            }
        }
        Format::Text if records.is_empty() => println!("{nothing}"),
        Format::Text => output::table(rows),
    }
    for (_, export, last) in exports.iter().filter(|_| print::is_delivered()) {
        let failure = export.advance_to(last).err();
        faults.extend(failure.map(|error| {
            format!(
                "cannot write {}, so these records will come again: {error}",
                export.file.display()
            )
        }));
    }
    Ok(())
}

pub fn short_time(time: &str) -> String {
    time.replace('T', " ").chars().take(19).collect()
}

fn short_session(session: Option<&str>, format: Format) -> String {
    match format {
        Format::Text => session.unwrap_or("-").chars().take(8).collect(),
        Format::Json | Format::Csv | Format::Otlp => session.unwrap_or_default().into(),
    }
}

impl Record for Entry {
    const HEADING: [&str; 7] = ["TIME (UTC)", "SESSION", "EVENT", "TOOL", "VERDICT", "MS", "HOOKS"];
    const EVENT_NAME: &str = "hookhost.decision";

    fn read(project: &Project, _: &Places) -> Vec<Self> {
        journal::read(&project.state)
    }

    fn facts(&self) -> Facts<'_> {
        Facts {
            time: &self.time,
            session: self.session.as_deref(),
            event: &self.event,
            tool: self.tool.as_deref(),
            verdict: &self.verdict,
            hooks: self.hooks.iter().map(|hook| (&*hook.hook, hook.failed)).collect(),
        }
    }

    fn mark(&self) -> Mark {
        let durations = Vec::from_iter(self.hooks.iter().map(|hook| hook.duration_ms));
        Mark {
            time: self.time.clone(),
            id: json!([self.session, self.event, durations]).to_string(),
        }
    }

    fn row(&self, format: Format) -> Vec<String> {
        vec![
            short_time(&self.time),
            short_session(self.session.as_deref(), format),
            self.event.clone(),
            self.tool.clone().unwrap_or(if format == Format::Text { "-" } else { "" }.into()),
            self.verdict.clone(),
            format!("{:.1}", self.hooks.iter().map(|hook| hook.duration_ms).sum::<f64>()),
            commas(self.hooks.iter().map(summary)),
        ]
    }

    fn json(&self) -> Value {
        json!(self)
    }
}

fn summary(hook: &HookEntry) -> String {
    let mut notes: Vec<String> =
        hook.because.iter().map(|because| format!("for {because}")).collect();
    if hook.outcome != "ok" {
        notes.push(hook.outcome.clone());
    }
    notes.extend(hook.effects.iter().cloned());
    notes.extend(hook.dropped.iter().map(|effect| format!("{effect} dropped")));
    notes.extend(hook.rules.iter().cloned());
    notes.extend(hook.approved.iter().map(|rule| format!("{rule} approved")));
    if notes.is_empty() {
        hook.hook.clone()
    } else {
        format!("{} ({})", hook.hook, notes.join(" "))
    }
}

impl Record for Stop {
    const HEADING: [&str; 7] =
        ["ID", "TIME (UTC)", "SESSION", "VERDICT", "RULE", "OUTCOME", "COMMAND"];
    const EVENT_NAME: &str = "hookhost.stop";

    fn read(project: &Project, places: &Places) -> Vec<Self> {
        Stops::of(&project.without_checkout(places)).read_with_trials()
    }

    fn facts(&self) -> Facts<'_> {
        Facts {
            time: &self.time,
            session: self.session.as_deref(),
            event: &self.event,
            tool: self.tool.as_deref(),
            verdict: &self.verdict,
            hooks: self.objections.iter().map(|objection| (&*objection.hook, false)).collect(),
        }
    }

    fn mark(&self) -> Mark {
        Mark { time: self.time.clone(), id: format!("{} {}", self.id, self.is_trial) }
    }

    fn row(&self, format: Format) -> Vec<String> {
        let command = self.command.as_deref().unwrap_or(NOT_LOGGED);
        vec![
            self.id.clone(),
            short_time(&self.time),
            short_session(self.session.as_deref(), format),
            self.verdict.clone(),
            commas(self.rules()),
            self.outcome().into(),
            if format == Format::Text {
                clip(command, COMMAND_CHARS_IN_A_TABLE)
            } else {
                command.into()
            },
        ]
    }

    fn json(&self) -> Value {
        let objections = (self.objections.iter())
            .map(|one| json!({"hook": one.hook, "policy": one.policy, "rule": one.rule, "target": one.target}));
        json!({
            "id": self.id,
            "time": self.time,
            "session": self.session,
            "event": self.event,
            "tool": self.tool,
            "verdict": self.verdict,
            "rules": self.rules(),
            "outcome": self.outcome(),
            "command": self.command,
            "policy_digest": self.policy_digest,
            "objections": objections.collect::<Vec<_>>(),
        })
    }
}
