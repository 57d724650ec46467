//! Gives an event to hooks, and collects their requests.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Instant;

use hookhost_base::{Deadline, Failure, FailureKind, lock};
use hookhost_event::Payload;
use hookhost_policy::builtin::SHELL_PARSER;
use hookhost_policy::grants::{Grant, Pattern, Variables};
use hookhost_policy::registration::time_budget;
use hookhost_policy::{Guest, Hook, Program};
use hookhost_repo::{Git, ask_in};
use serde_json::Value;

use crate::access::may_keep;
use crate::bindings::{self, shell, types};
use crate::facts::Facts;
use crate::handled::Handled;
use crate::imports::shell::PARSER;
use crate::instance::Instance;
use crate::stand_ins::Mode;
use crate::state::{Requested, Run, Shared, State};
use crate::watchdog::{self, Job};
use crate::{script, surface, wasi_command};

impl Run {
    /// `hooks` must list every hook that will run.
    pub fn new<'a>(
        facts: &Arc<Facts>,
        shared: Arc<Shared>,
        hooks: impl Iterator<Item = &'a Arc<Hook>>,
    ) -> Arc<Self> {
        let snapshot_hooks = hooks.filter(|hook| hook.rights.takes_snapshots()).cloned().collect();
        let (lines, instances) = Default::default();
        Arc::new(Self { facts: Arc::clone(facts), shared, snapshot_hooks, lines, instances })
    }

    /// Runs hooks on other threads, and returns the requests that each has made by `give_up`.
    pub fn hooks(
        self: &Arc<Self>,
        hooks: &[&Arc<Hook>],
        payload: &Payload,
        give_up: Instant,
    ) -> Vec<Handled> {
        let requests: Vec<Requested> = hooks.iter().map(|_| Requested::default()).collect();
        let jobs =
            hooks.iter().zip(&requests).map(|(hook, request)| self.job(hook, payload, request));
        let results =
            watchdog::supervise(jobs.collect(), give_up).into_iter().zip(hooks).zip(&requests);
        let handled = results.map(|((result, hook), request)| {
            let duration = hook.timeout.unwrap_or_default();
            let handled =
                result.unwrap_or_else(|failure| Handled { duration, ..Handled::failed(failure) });
            Handled { snapshot: lock(request).take(), ..handled }
        });
        handled.collect()
    }

    fn job(
        self: &Arc<Self>,
        hook: &Arc<Hook>,
        payload: &Payload,
        request: &Requested,
    ) -> Job<Handled> {
        // A preset's writing guests share no file and wait on the disk, so they run in parallel.
        let in_parallel = hook.is_script() || (hook.is_from_preset && hook.rights.writes());
        let (run, hook, payload, request) =
            (Arc::clone(self), Arc::clone(hook), payload.clone(), Arc::clone(request));
        let work = Box::new(move |deadline: &Deadline| {
            let start = Instant::now();
            let handle = |payload: &Payload| match &hook.program {
                Program::Script(script) => {
                    script::handle(script, &hook, &run.facts, payload, deadline)
                }
                Program::Guest(_) => {
                    run.guest(&hook, payload, &request, deadline).unwrap_or_else(Handled::failed)
                }
            };
            let builtin = hook.guest().and_then(|guest| guest.builtin());
            let takes_parts = builtin.is_none_or(|builtin| !builtin.sees_whole_calls);
            let is_taken = |part: &&Payload| takes_parts && part.is_selected_by(&hook.matcher);
            let parts = payload.parts.iter().filter(is_taken);
            let handled =
                parts.map(&handle).reduce(Handled::and).unwrap_or_else(|| handle(&payload));
            Handled { duration: start.elapsed(), ..handled }
        });
        Job { work, in_parallel }
    }

    fn guest(
        self: &Arc<Self>,
        hook: &Arc<Hook>,
        payload: &Payload,
        request: &Requested,
        deadline: &Deadline,
    ) -> Result<Handled, Failure> {
        let sandbox = &self.facts.sandbox;
        if hook.runs_programs() && hook.confines_programs() && matches!(sandbox.mode, Mode::Real) {
            // The search takes about as long as the guest does to start. Without a thread, it comes later.
            let sandbox = Arc::clone(sandbox);
            let _ = std::thread::Builder::new().spawn(move || _ = sandbox.installations());
        }
        let variables = self.facts.variables_of(hook, payload);
        let (compiled, mut state) = sandbox.prepare(hook, variables, Some(self), deadline)?;
        let visible = match &mut state.filter {
            Some(filter) => payload.with_filtered_json(&filter.payload(payload.json())?),
            None => payload.clone(),
        };
        let json = visible.json().to_owned();
        (state.payload, state.snapshot) = (Some(visible), Arc::clone(request));
        if surface::is_wasi_command(&compiled) {
            return wasi_command::run(&compiled, state, &payload.event, json);
        }
        let mut instance = Instance::start(&compiled, state)?;
        let answer: Result<Result<Vec<types::Effect>, String>, Failure> =
            instance.call("handler", "handle", (bindings::event(payload, json),));
        let mut handled = match answer {
            Ok(Ok(effects)) => Handled {
                effects: effects.into_iter().map(Into::into).collect(),
                ..Handled::default()
            },
            Ok(Err(message)) => Handled::failed(Failure::new(FailureKind::Error, message)),
            Err(failure) => Handled::failed(failure),
        };
        let state = instance.store.data_mut();
        (handled.printed, handled.subjects) =
            (state.wasi.printed(), std::mem::take(&mut state.subjects));
        handled.asked = std::mem::take(&mut state.asked);
        state.values.release();
        state.filter = None;
        instance.leave();
        Ok(handled)
    }

    /// A test for whether any hook on this event may have a file saved.
    pub fn may_keep(&self) -> impl Fn(&Path) -> bool + use<> {
        may_keep(&self.snapshot_hooks, self.facts.places())
    }

    /// Runs one of the host's own git queries, which shares git's answers with the guests.
    pub fn ask_git<T>(
        &self,
        root: &Path,
        question: impl FnOnce(Git) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        ask_in(root, |git| question(Git { answers: &self.shared.git, ..git }))
    }

    /// The call and its parsed line, as seen by a guest that may read every script.
    pub fn describe_call(self: &Arc<Self>) -> Result<Value, Failure> {
        self.with_reader(|state| {
            let mut call = state.call_as_json()?;
            if let (Value::Object(call), Ok(Value::Object(line))) =
                (&mut call, state.line_as_json())
            {
                call.extend(line);
            }
            Ok(call)
        })
    }

    /// The programs that the call's shell line would run, as far as the parser can tell.
    pub fn commands(self: &Arc<Self>) -> Result<Vec<shell::Command>, Failure> {
        self.with_reader(|state| {
            Ok(match shell::Host::current(state)? {
                Some(shell::Line::Known(parsed)) => parsed.commands,
                Some(shell::Line::Unknown(doubt)) => doubt.seen.commands,
                None => Vec::new(),
            })
        })
    }

    /// Works with the imports of a guest that may read every file.
    fn with_reader<T: Send + 'static>(
        self: &Arc<Self>,
        work: fn(&mut State) -> Result<T, String>,
    ) -> Result<T, Failure> {
        let (run, places) = (Arc::clone(self), self.facts.places());
        let mut hook = Hook::bare(&Arc::new(Guest::of(&SHELL_PARSER)), &places.project);
        hook.rights.grant(Grant::Read, Vec::from_iter(Pattern::parse("/**")));
        let (hook, variables) = (Arc::new(hook), Variables::new(places, &places.project, None));
        watchdog::within(time_budget([&hook]), move |deadline| {
            let (_, state) = run.facts.sandbox.prepare(&hook, variables, Some(&run), deadline)?;
            work(&mut State { payload: Some(run.facts.payload.clone()), ..state })
                .map_err(Failure::unusable)
        })?
    }

    /// How many instances the hooks have used, and how many lines the `shell` import has cached.
    pub fn instances_and_lines(&self) -> (usize, usize) {
        (self.instances.load(Ordering::Relaxed), lock(&self.lines).len())
    }

    /// How often the shared instance has analysed a shell line.
    pub fn analyses(self: &Arc<Self>) -> Result<u32, Failure> {
        self.with_reader(|state| {
            let counted = state.with_parser(|parser| parser.call_export(PARSER, "analyses", ()));
            counted.map_err(|failure| failure.message)
        })
    }
}
