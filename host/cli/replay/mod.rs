//! `hookhost replay`

mod judge;
mod summary;

use std::io::{self, BufRead, BufReader};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::anyhow;
use chrono::{DateTime, Utc};
use hookhost_policy::builtin::PAST_CALLS;
use hookhost_repo::Places;
use hookhost_store::projects;

use self::judge::Judge;
use self::summary::Summary;
use crate::job::Job;
use crate::output::{self, Format};

/// The calls that are held in memory at a time: this many, or this many bytes.
const BATCH_CALLS: usize = 1024;
const BATCH_BYTES: usize = 8 << 20;

#[derive(clap::Args)]
pub struct Args {
    /// Try this policy alone, and compare it with the policies in force
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// A date or time such as 2026-03-04, `yesterday`, or a time ago such as 30d
    #[arg(long, value_name = "WHEN", value_parser = crate::log::moment)]
    since: Option<DateTime<Utc>>,
    /// Of every project that hookhost has seen
    #[arg(long)]
    all: bool,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(args: &Args, places: &Places) -> anyhow::Result<ExitCode> {
    // A policy that cannot be used is refused before anything is printed.
    let here = Judge::new(places, args.policy.as_deref())?;
    let (mut summary, mut faults) =
        (Summary::start(args.format, args.policy.is_some()), Vec::new());
    if args.all {
        let known;
        (known, faults) = projects::all(places);
        for project in known {
            let judge = Judge::new(&project.places(places), args.policy.as_deref());
            let replayed = judge.and_then(|judge| replay(&judge, args, &mut summary));
            faults.extend(
                replayed.err().map(|error| format!("{}: {error:#}", project.path.display())),
            );
        }
    } else {
        faults.extend(replay(&here, args, &mut summary).err().map(|error| format!("{error:#}")));
    }
    summary.finish();
    Ok(output::exit_code(!output::passed_over(&faults)))
}

/// The archive is read on another thread, which also shows the progress.
fn replay(judge: &Judge, args: &Args, summary: &mut Summary) -> anyhow::Result<()> {
    let [name, subcommand] = PAST_CALLS.map(String::from);
    let since = args.since.map(|since| format!("--since={}", since.to_rfc3339()));
    let job = Job { name, arguments: [subcommand].into_iter().chain(since).collect() };
    let (calls, sink) = io::pipe()?;
    std::thread::scope(|scope| {
        let reading = scope.spawn(|| job.run(judge.places(), None, Some(Box::new(sink))));
        let mut lines = BufReader::new(calls).lines();
        loop {
            let (mut batch, mut bytes) = (Vec::new(), 0);
            while batch.len() < BATCH_CALLS && bytes < BATCH_BYTES {
                let Some(line) = lines.next().transpose()? else { break };
                bytes += line.len();
                batch.push(line);
            }
            if batch.is_empty() {
                break;
            }
            judge.each(&batch).into_iter().for_each(|judged| summary.add(judged));
        }
        match reading.join().map_err(|_| anyhow!("hookhost panicked; please report this"))?? {
            0 => Ok(()),
            _ => Err(anyhow!("some archives could not be read, and their calls are left out")),
        }
    })
}
