//! `hookhost run`. Whatever happens, the command gives a valid answer or none, and exits 0 unless
//! the event takes a deny only as exit status 2.

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use hookhost_base::limits::PAYLOAD_BYTES;
use hookhost_clients as clients;
use hookhost_clients::{Client, Unreadable};
use hookhost_dispatch as dispatch;
use hookhost_event::{Answer, Payload};
use hookhost_policy::Policies;
use hookhost_repo::Places;
use hookhost_sandbox::{Facts, Sandbox};
use hookhost_setup::approve;
use hookhost_store::logs::{Level, Logs};
use hookhost_store::projects;
use hookhost_store::repeats::{self, Route, RunKind};
use hookhost_store::session::Session;

use crate::upkeep;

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
    // A read error leaves an incomplete payload, which is then reported as unreadable.
    let _ = io::stdin().lock().take(PAYLOAD_BYTES + 1).read_to_end(&mut input);
    let (client, payload) = clients::read(&input, args.client.as_deref(), args.event.as_deref());
    let answered = payload.as_ref().unwrap_or_else(|unreadable| &unreadable.guess).clone();
    let answer =
        catch_unwind(AssertUnwindSafe(|| answer(client, payload, args))).unwrap_or_else(|_| {
            let cause = "hookhost panicked; please report this".into();
            answer(client, Err(Unreadable { guess: answered.clone(), cause }.into()), args)
        });

    let reply = client.protocol.encode(&answer, &answered);
    // Write errors are ignored, since they mean that the client has gone.
    if let Some(text) = reply.stderr {
        let _ = writeln!(io::stderr(), "{text}");
    }
    if let Some(text) = reply.stdout {
        let _ = writeln!(io::stdout(), "{text}");
    }
    ExitCode::from(reply.status)
}

/// A session whose worktree has been removed ends in the main checkout.
fn places_of(client: &Client, payload: Option<&Payload>) -> Places {
    let start = payload.and_then(|payload| client.protocol.start_folder(payload));
    let start = start.filter(|folder| folder.is_absolute() && folder.is_dir());
    let places = Places::find_from(start, payload.and_then(Payload::cwd));
    let is_lost = places.repository.is_none() && !places.start.exists();
    let noted =
        payload.filter(|_| is_lost).and_then(|p| Session::of(&places, p).noted_main_checkout());
    noted.map_or_else(|| places.clone(), |checkout| places.starting_in(&checkout))
}

fn answer(
    client: &'static Client,
    payload: Result<Payload, Box<Unreadable>>,
    args: &Args,
) -> Answer {
    let mut places = places_of(client, payload.as_ref().ok());
    if args.standby && !places.set_up_marker(client.name).exists() {
        return Answer::default();
    }
    let moved = upkeep::find_state(payload.as_ref().ok(), &mut places);
    let logs = Logs::Stored(places.state());
    moved.unwrap_or_else(|error| logs.failure(format!("{error:#}")));
    if !args.ignored.is_empty() {
        let message = format!("`run` ignored what it does not know: {}", args.ignored.join(" "));
        logs.error("hookhost", Level::Warning, &message);
    }
    let payload = match payload {
        Ok(payload) => client.history.complete(payload, &places),
        Err(unreadable) => {
            let is_masked = || {
                Policies::load(&places, args.policy.as_deref())
                    .hooks()
                    .any(|hook| hook.masks_output())
            };
            // Loading the policies may be what has panicked.
            let is_masked = || catch_unwind(AssertUnwindSafe(is_masked)).unwrap_or(true);
            return dispatch::refuse(&unreadable, client, &logs, is_masked);
        }
    };

    let mut policies = Policies::load(&places, args.policy.as_deref());
    let adopted = approve::adopt(&mut policies, &places);
    let mut sandbox = Sandbox::new(&places, policies, logs);
    sandbox.is_managed = args.managed;
    let facts = Facts::new(&Arc::new(sandbox), client, payload);
    let claim = match arrive(&facts, args) {
        RunKind::First(claim) => claim,
        RunKind::Repeat(stop) => {
            let mut answer = Answer::default();
            stop.iter().for_each(|stop| answer.add(stop));
            return answer;
        }
    };

    upkeep::before(&facts);
    let answer = dispatch::answer(&facts, true);
    for implied in client.protocol.implied_events(&facts.payload, &places) {
        // The client did not send this event, so the answer is discarded.
        dispatch::answer(&Facts::new(&facts.sandbox, client, implied), false);
    }
    if let Some(claim) = claim {
        let stop =
            answer.verdict.as_ref().filter(|(kind, _)| kind.objects() && facts.payload.is_gate());
        claim.settle(
            stop.map(|(kind, reason)| (*kind, facts.sandbox.redact(reason).unwrap_or_default())),
        );
    }
    projects::record(&places, true);
    if let Some(Err(error)) = adopted.map(|policy| approve::approve(&policy, &places)) {
        facts.sandbox.logs.failure(format!("{error:#}"));
    }
    answer
}

/// Detects a repeat run. Claude Code merges identical commands, but other clients run each.
fn arrive(facts: &Facts, args: &Args) -> RunKind {
    let Facts { client, payload, session, .. } = facts;
    let Some(session) = session.folder().filter(|_| !client.is_claude_code()) else {
        return RunKind::First(None);
    };
    let registrations = || client.registrations(&payload.event, facts.places());
    repeats::arrive(session, payload, args.policy.as_deref(), args.route(), registrations)
}
