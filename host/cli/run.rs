//! `hookhost run`. Whatever happens, it gives a valid answer or none, and exits 0 unless the
//! event takes a deny only as exit status 2.

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::{Arc, LazyLock};

use hookhost_base::limits::{MOVE_TIME, PAYLOAD_BYTES};
use hookhost_clients as clients;
use hookhost_clients::{Client, Unreadable};
use hookhost_dispatch as dispatch;
use hookhost_dispatch::Mode;
use hookhost_event::catalog::SESSION_START;
use hookhost_event::{Answer, Payload};
use hookhost_policy::Policies;
use hookhost_repo::Places;
use hookhost_sandbox::RunContext;
use hookhost_setup::{approve, standby};
use hookhost_store::logs::{Level, Logs};
use hookhost_store::projects;
use hookhost_store::repeats::{self, Arrival, Route};
use hookhost_store::session::{self, Session};
use hookhost_store::snapshots::{self, Store};

#[derive(Default, clap::Args)]
pub struct Args {
    /// Use this policy alone, as trusted
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// With --policy: let nothing in a user's or a project's settings widen it
    #[arg(long)]
    managed: bool,
    /// The agent that calls [default: the one that the payload seems to be from]
    #[arg(long, value_name = "NAME", value_parser = clients::names())]
    client: Option<String>,
    /// Answer only in a repository where `init` has been run for this client
    #[arg(long)]
    standby: bool,
    /// The event, for a payload that has no `hook_event_name`
    #[arg(long, value_name = "NAME")]
    event: Option<String>,
    #[arg(skip)]
    ignored: Vec<String>,
}

impl Args {
    /// A flag from a newer hookhost in a shared settings file must not switch the guards off.
    pub fn parse_leniently(arguments: &[OsString]) -> Self {
        let mut args = Self::default();
        let mut arguments = arguments.iter();
        while let Some(argument) = arguments.next() {
            let argument = argument.to_string_lossy();
            let (flag, attached) =
                argument.split_once('=').map_or((&*argument, None), |(f, v)| (f, Some(v)));
            let mut value = || attached.map(OsString::from).or_else(|| arguments.next().cloned());
            match flag {
                "--policy" => args.policy = value().map(PathBuf::from),
                "--managed" => args.managed = true,
                clients::STANDBY_FLAG => args.standby = true,
                "--client" => match value().map(|name| name.to_string_lossy().into_owned()) {
                    Some(name) if clients::named(&name).is_some() => args.client = Some(name),
                    unknown => {
                        args.ignored.push(format!("--client {}", unknown.unwrap_or_default()))
                    }
                },
                "--event" => args.event = value().map(|name| name.to_string_lossy().into_owned()),
                _ => args.ignored.push(flag.to_owned()),
            }
        }
        args
    }

    fn route(&self) -> Route {
        match self.client {
            _ if self.standby => Route::Standby,
            Some(_) => Route::Own,
            None => Route::Borrowed,
        }
    }
}

pub fn run(args: &Args) -> ExitCode {
    let mut input = Vec::with_capacity(4096);
    // What was read before an error is no whole payload, and is reported as that.
    let _ = io::stdin().lock().take(PAYLOAD_BYTES + 1).read_to_end(&mut input);
    let client = args
        .client
        .as_deref()
        .and_then(clients::named)
        .unwrap_or_else(|| clients::recognise(&input));
    let payload = client.decode(input, args.event.as_deref());
    let (event, can_prompt) = match &payload {
        Ok(payload) => (Some(payload.event.clone()), client.can_prompt(payload)),
        Err(unreadable) => (unreadable.event.clone(), unreadable.can_prompt),
    };
    let answered = payload.as_ref().ok().cloned().unwrap_or_else(|| {
        let mut bare = Payload::of(&serde_json::json!({"hook_event_name": event}));
        bare.is_older_shape = args.event.is_some();
        bare
    });
    let answer =
        catch_unwind(AssertUnwindSafe(|| answer(client, payload, args))).unwrap_or_else(|_| {
            let cause = "hookhost panicked; please report this".into();
            answer(client, Err(Unreadable { event: event.clone(), cause, can_prompt }), args)
        });
    let reply = client.encode(&answer, &answered);
    // If the client has gone, there is nobody left to tell.
    if let Some(text) = reply.stderr {
        let _ = writeln!(io::stderr(), "{text}");
    }
    if let Some(text) = reply.stdout {
        let _ = writeln!(io::stdout(), "{text}");
    }
    ExitCode::from(reply.status)
}

/// A session whose worktree has been removed ends in the main checkout.
fn places_of(client: &dyn Client, payload: Option<&Payload>) -> Places {
    let start = payload.and_then(|payload| client.start_folder(payload));
    let places = Places::find_from(start, payload.and_then(Payload::cwd));
    let is_lost = places.repository.is_none() && !places.start.exists();
    let noted =
        payload.filter(|_| is_lost).and_then(|p| Session::of(&places, p).noted_main_checkout());
    noted.map_or_else(|| places.clone(), |checkout| places.starting_in(&checkout))
}

fn answer(
    client: &'static dyn Client,
    payload: Result<Payload, Unreadable>,
    args: &Args,
) -> Answer {
    let mut places = places_of(client, payload.as_ref().ok());
    if args.standby && !places.set_up_marker(client.name()).exists() {
        return Answer::default();
    }
    let gathered = projects::settle(&mut places, true, Some(MOVE_TIME));
    let mut context = RunContext {
        client,
        logs: Logs::Stored(places.state()),
        is_managed: args.managed,
        ..RunContext::detached(&places, Vec::new())
    };
    if let Err(error) = gathered {
        context.logs.error("hookhost", Level::Error, &format!("{error:#}"));
    }
    if !args.ignored.is_empty() {
        let message = format!("`run` ignored what it does not know: {}", args.ignored.join(" "));
        context.logs.error("hookhost", Level::Warning, &message);
    }
    let payload = match payload {
        Ok(payload) => client.complete(payload, &places),
        Err(Unreadable { event, cause, can_prompt }) => {
            let (mut answer, event) =
                (Answer::default(), event.as_deref().unwrap_or("unknown event"));
            dispatch::cannot_judge(event, &cause, &context).iter().for_each(|ask| answer.add(ask));
            if !can_prompt {
                answer.deny_in_place_of_asking();
            }
            return answer;
        }
    };
    context.session = Session::of(&places, &payload);
    let arrival = context.session.folder().filter(|_| client.repeats_itself()).map(|session| {
        let registrations = || client.registrations(&payload.event, &places);
        repeats::arrive(session, &payload, args.policy.as_deref(), args.route(), registrations)
    });
    let claim = match arrival.unwrap_or(Arrival::First(None)) {
        Arrival::First(claim) => claim,
        Arrival::Repeat(stop) => {
            let mut answer = Answer::default();
            stop.iter().for_each(|stop| answer.add(stop));
            return answer;
        }
    };
    let mut policies = Policies::load(&places, args.policy.as_deref());
    keep_up(&mut policies, &payload, &context);
    // Finding a script's files takes many look-ups, and only a call that writes needs them.
    let (in_force, here) = (Policies(policies.0.clone()), places.clone());
    context.policy_files = LazyLock::new(Box::new(move || in_force.files(&here)));
    let context = Arc::new(context);
    let mut outcome = dispatch::dispatch(&payload, &policies, &context, Mode::Live);
    dispatch::tell(&mut outcome, &payload, &policies, &context);
    for implied in client.implied_events(&payload, &places) {
        // The client has not asked, so there is nobody to take an answer.
        dispatch::dispatch(&implied, &policies, &context, Mode::Live);
    }
    if let Some(claim) = claim {
        claim.settle(outcome.redacted_stop(&payload, &policies, &context));
    }
    let answer = std::mem::take(&mut outcome.answer);
    // Exiting frees these faster than dropping them does.
    std::mem::forget((outcome, policies));
    answer
}

/// Keeps what is stored in step with the checkout. A failure changes no verdict.
fn keep_up(policies: &mut Policies, payload: &Payload, context: &RunContext) {
    let (places, is_start) = (&context.places, payload.event == SESSION_START);
    let adopted = approve::adopt(policies, places);
    let approved = adopted.map_or(Ok(()), |policy| approve::approve(&policy, places));
    for error in
        [approved, standby::restore(is_start, policies, places)].into_iter().filter_map(Result::err)
    {
        context.logs.error("hookhost", Level::Error, &format!("{error:#}"));
    }
    if is_start {
        session::clear_old(places);
        context.approvals().clear_old();
        // Snapshots expire even once no hook takes new ones.
        snapshots::expire_if_due(&Store::of(places), 0);
    }
}
