//! `hookhost allow`

use anyhow::{Context, bail, ensure};
use hookhost_base::limits::PASS_TIME;
use hookhost_base::text::{commas, one_line};
use hookhost_clients as clients;
use hookhost_event::LiftedBy;
use hookhost_repo::Places;
use hookhost_setup::exception::Exception;
use hookhost_store::approvals::Approvals;
use hookhost_store::logs::Logs;
use hookhost_store::stops::{Resolution, Stop, Stops};

use crate::log::{NOT_LOGGED, short_time};
use crate::output;
use crate::print::println;

#[derive(clap::Args)]
pub struct Args {
    /// Stops' ids, from their reasons or from `hookhost log --stopped` [default: the last stop]
    #[arg(value_name = "ID")]
    ids: Vec<String>,
    /// Allow the same rule on the same target for the rest of that session
    #[arg(long, conflicts_with = "always")]
    session: bool,
    /// Write the narrowest exception into your own policy, for this project
    #[arg(long)]
    pub always: bool,
    /// Do not ask first
    #[arg(long, short)]
    yes: bool,
}

pub fn run(args: &Args, places: &Places) -> anyhow::Result<()> {
    if let Some(client) = clients::ALL.iter().find(|client| client.has_started_this_process()) {
        bail!(
            "only the user lifts a stop, and this runs under `{}`; run it in a terminal of your own",
            client.name
        );
    }
    let stops = Stops::of(places);
    // A wrong id allows none of the others.
    let mut chosen = Vec::<Stop>::new();
    for id in args.ids.iter().map(|id| Some(id.as_str())).chain(args.ids.is_empty().then_some(None))
    {
        let stop = choose(&stops, id, places)?;
        if args.ids.len() > 1 {
            require_liftable(&stop).with_context(|| format!("the stop {}", stop.id))?;
        }
        if chosen.iter().all(|earlier| earlier.id != stop.id) {
            chosen.push(stop);
        }
    }
    chosen.iter().try_for_each(|stop| lift(stop, args, &stops, places))
}

fn lift(stop: &Stop, args: &Args, stops: &Stops, places: &Places) -> anyhow::Result<()> {
    let rules = commas(stop.rules());
    println!("Stop {}, {} UTC, by {}:", stop.id, short_time(&stop.time), one_line(&rules));
    println!("  {}", output::bold(one_line(stop.command.as_deref().unwrap_or(NOT_LOGGED))));
    require_liftable(stop)?;

    let (resolution, done) = if args.always {
        always(stop, args.yes, places)?;
        (Resolution::AllowedAlways, "Allowed from now on.")
    } else if args.session || stop.is_to_every_call() {
        for_the_session(stop, args.yes, places)?;
        (Resolution::AllowedForSession, "Allowed for the rest of that session.")
    } else {
        once(stop, args.yes, places)?;
        (Resolution::AllowedOnce, "Allowed once.")
    };
    Logs::Stored(places.state())
        .audit("hookhost", &format!("the stop {}, by {rules}: {done}", stop.id));
    if let Err(error) = stops.record_resolution(&stop.id, resolution) {
        output::warn(format!("cannot note this in {}: {error}", places.show(&stops.log.path)));
    }
    println!("{done} Tell the agent to try again.");
    Ok(())
}

fn choose(stops: &Stops, id: Option<&str>, places: &Places) -> anyhow::Result<Stop> {
    let mut all = stops.read();
    let Some(id) = id.map(|id| id.trim().to_lowercase()) else {
        ensure!(
            !stops.ends_in_damage(),
            "the end of {} is damaged, so the last stop is not known; name one from `hookhost log --stopped`",
            places.show(&stops.log.path)
        );
        return all
            .pop()
            .with_context(|| format!("no call has been stopped in {}", places.project.display()));
    };
    all.retain(|stop| !id.is_empty() && stop.id.starts_with(&id));
    let hint = "`hookhost log --stopped` lists them";
    let stop =
        all.pop().with_context(|| format!("no stop in this project has the id `{id}`; {hint}"))?;
    ensure!(all.iter().all(|other| other.id == stop.id), "several stops start with `{id}`; {hint}");
    Ok(stop)
}

/// The ids and commands of the newest stops that can be lifted.
pub fn newest_stops(count: usize, places: &Places) -> Vec<(String, String)> {
    let stops = Stops::of(places).read().into_iter().rev();
    let liftable = stops.filter(|stop| require_liftable(stop).is_ok()).take(count);
    liftable.map(|stop| (stop.id, stop.command.unwrap_or(NOT_LOGGED.into()))).collect()
}

fn require_liftable(stop: &Stop) -> anyhow::Result<()> {
    match stop.objections.iter().find(|objection| objection.lifted_by == LiftedBy::Nothing) {
        None => Ok(()),
        Some(objection) if objection.policy.as_deref() == Some("given") => bail!(
            "`{}` denies this under a managed policy, which `run --policy` names; ask whoever keeps that policy",
            objection.name()
        ),
        Some(objection) => bail!(
            "`{}` cannot be lifted; run the command yourself, or name another stop from `hookhost log --stopped`",
            objection.name()
        ),
    }
}

fn once(stop: &Stop, yes: bool, places: &Places) -> anyhow::Result<()> {
    let hours = PASS_TIME.as_secs() / 3600;
    println!(
        "This lets that exact call through once, from the same folder, within {hours} hours,\nunless other work is at stake by then."
    );
    let lasting = || stop.objections.iter().filter(|objection| objection.is_to_every_call);
    for objection in lasting() {
        println!("It also lifts {} for the rest of that session.", one_line(objection.name()));
    }
    output::confirm("Allow it?", yes)?;
    let approvals = Approvals::of(places);
    let subjects = stop.objections.iter().map(|objection| objection.of_subject.clone()).collect();
    let lasting: Vec<_> = lasting().map(|objection| objection.of_subject.clone()).collect();
    (stop.session.iter())
        .try_for_each(|session| approvals.approve(session, &lasting, &stop.id))
        .and_then(|()| approvals.give_pass(stop.call.clone(), &stop.id, subjects))
        .with_context(|| cannot_write(&approvals))
}

fn for_the_session(stop: &Stop, yes: bool, places: &Places) -> anyhow::Result<()> {
    let session =
        stop.session.as_ref().context("that call belonged to no session; leave out --session")?;
    println!("For the rest of the session {}, this allows:", one_line(session));
    let mut lines: Vec<String> = (stop.objections.iter())
        .map(|one| {
            format!("{} on {}", one.name(), one.target.as_deref().unwrap_or("that exact call"))
        })
        .collect();
    lines.dedup();
    lines.iter().for_each(|line| println!("  {}", one_line(line)));
    output::confirm("Allow it?", yes)?;
    let approvals = Approvals::of(places);
    let subjects: Vec<_> =
        stop.objections.iter().map(|objection| objection.of_subject.clone()).collect();
    approvals.approve(session, &subjects, &stop.id).with_context(|| cannot_write(&approvals))
}

fn always(stop: &Stop, yes: bool, places: &Places) -> anyhow::Result<()> {
    let exception = Exception::for_stop(stop, places)?;
    println!("This changes your policy:");
    output::diff(&places.show(&exception.source.path), &exception.source.text, &exception.text);
    output::confirm("Write it?", yes)?;
    exception.source.save(&exception.text)
}

fn cannot_write(approvals: &Approvals) -> String {
    format!("nothing was allowed, because {} cannot be written", approvals.folder.display())
}
