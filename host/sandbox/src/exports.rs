//! The calls that the rest of the host makes to a guest's exports.

use std::sync::Arc;
use std::time::{Duration, Instant};

use hookhost_base::limits::DEFAULT_TIMEOUT;
use hookhost_base::{Deadline, Diagnostic, Failure, FailureKind};
use hookhost_event::Payload;
use hookhost_policy::grants::{Grant, Pattern, Variables};
use hookhost_policy::{Code, Guest, Hook, Policy, builtin};
use serde_json::Value;
use wasmtime::component::{ComponentNamedList, Lift, Lower};

use crate::bindings::types::{self, Check, Fault};
use crate::bindings::{self, shell};
use crate::cache::Compiled;
use crate::context::RunContext;
use crate::filter::FilterGuest;
use crate::handled::Handled;
use crate::instance::Instance;
use crate::sandbox::Sandbox;
use crate::state::{State, Terminal};
use crate::surface::{self, Role};
use crate::watchdog::{self, Job};

impl Sandbox {
    /// Loads a hook's guests, starts its clock, and sets up its filter.
    fn prepare(
        &self,
        hook: &Arc<Hook>,
        context: &Arc<RunContext>,
        variables: Variables,
        deadline: &Deadline,
    ) -> Result<(Compiled, State), Failure> {
        let guest = hook.guest().ok_or_else(|| Failure::unusable("it is a script"))?;
        let compiled = self.load(guest)?;
        let filter = hook
            .rights
            .through
            .as_ref()
            .map(|filter| Ok((filter, self.load(filter)?)))
            .transpose()?;
        deadline.start(hook.timeout);

        let mut state = State::new(hook, guest, context, variables, deadline);
        if let Some((filter, compiled)) = filter {
            let mut bare = Hook::bare(filter, &hook.folder);
            bare.rights.memory = hook.rights.memory;
            let variables = Variables::new(&context.places, &hook.folder, Some(Vec::new()));
            let instance = self.instantiate(
                &compiled,
                State::new(&Arc::new(bare), filter, context, variables, deadline),
            )?;
            state.filter = Some(Box::new(FilterGuest::new(instance, &hook.name)));
        }
        Ok((compiled, state))
    }

    /// Gives an event to a hook's guest.
    pub fn handle(
        &self,
        hook: &Arc<Hook>,
        context: &Arc<RunContext>,
        payload: &Payload,
        deadline: &Deadline,
    ) -> Handled {
        let handle = || {
            let folders = context.client.transcript_folders(payload);
            let variables = Variables::new(&context.places, &hook.folder, Some(folders));
            let (compiled, mut state) = self.prepare(hook, context, variables, deadline)?;
            let visible = match &mut state.filter {
                Some(filter) => payload.with_filtered_json(&filter.payload(payload.json())?),
                None => payload.clone(),
            };
            let json = visible.json().to_owned();
            state.payload = Some(visible);
            if surface::is_wasi_command(&compiled) {
                let output = self.run_wasi_command(&compiled, state, json);
                return Ok(output.map_or_else(
                    |handled| *handled,
                    |output| Handled::from_script(&payload.event, &output),
                ));
            }
            let mut instance = self.instantiate(&compiled, state)?;
            let answer: Result<Result<Vec<types::Effect>, String>, Failure> =
                instance.call("handler", "handle", (bindings::event(payload, json),));
            let handled = match answer {
                Ok(Ok(effects)) => Handled {
                    effects: effects.into_iter().map(Into::into).collect(),
                    ..Handled::default()
                },
                Ok(Err(message)) => Handled::failed(Failure::new(FailureKind::Error, message)),
                Err(failure) => Handled::failed(failure),
            };
            let state = instance.store.data_mut();
            Ok(Handled {
                printed: state.wasi.printed(),
                subjects: std::mem::take(&mut state.subjects),
                ..handled
            })
        };
        handle().unwrap_or_else(Handled::failed)
    }

    /// The call as a guest that may read every script would see it, with its parsed line.
    pub fn describe_call(
        self: &Arc<Self>,
        context: &Arc<RunContext>,
        payload: &Payload,
    ) -> Result<Value, Failure> {
        self.with_reader(context, payload, |state| {
            let mut call = state.call_as_json().map_err(Failure::unusable)?;
            if let (Value::Object(call), Ok(Value::Object(line))) =
                (&mut call, state.line_as_json())
            {
                call.extend(line);
            }
            Ok(call)
        })
    }

    /// The programs that a call's shell line would run, as far as they can be seen.
    pub fn commands_in(
        self: &Arc<Self>,
        context: &Arc<RunContext>,
        payload: &Payload,
    ) -> Result<Vec<shell::Command>, Failure> {
        self.with_reader(context, payload, |state| {
            Ok(match shell::Host::current(state).map_err(Failure::unusable)? {
                Some(shell::Line::Known(parsed)) => parsed.commands,
                Some(shell::Line::Unknown(doubt)) => doubt.seen.commands,
                None => Vec::new(),
            })
        })
    }

    /// Works with the imports of a guest that may read every file.
    fn with_reader<T: Send + 'static>(
        self: &Arc<Self>,
        context: &Arc<RunContext>,
        payload: &Payload,
        work: fn(&mut State) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let reader = Arc::new(Guest::new("shell", Code::Builtin(&builtin::GUARDS)));
        let mut hook = Hook::bare(&reader, &context.places.project);
        hook.rights.grant(Grant::Read, Vec::from_iter(Pattern::parse("/**")));
        let payload = payload.clone();
        self.with_instance(hook, context, move |instance| {
            let state = instance.store.data_mut();
            state.payload = Some(payload);
            work(state)
        })
    }

    /// Runs `hookhost NAME ARGUMENTS...` on this thread. Its stdout goes to `captured`, if given.
    pub fn run_command(
        &self,
        command: &Arc<Hook>,
        context: &Arc<RunContext>,
        arguments: Vec<String>,
        variables: Variables,
        captured: Option<&mut Vec<u8>>,
    ) -> Result<u8, Failure> {
        let (compiled, mut state) =
            self.prepare(command, context, variables, &Deadline::default())?;
        state.terminal =
            Some(Terminal { captured: captured.is_some().then(Vec::new), ..Terminal::default() });
        let mut instance = self.instantiate(&compiled, state)?;
        let status: Result<Result<u8, String>, Failure> =
            instance.call("command", "run", (command.name.clone(), arguments));
        let terminal = instance.store.into_data().terminal.unwrap_or_default();
        if let Some(captured) = captured {
            *captured = terminal.captured.unwrap_or_default();
        }
        if terminal.reader_has_gone { Ok(0) } else { status?.map_err(Failure::of_command) }
    }

    /// The grammar of a built-in command, as JSON.
    pub fn describe_command(
        &self,
        command: &Arc<Hook>,
        context: &Arc<RunContext>,
    ) -> Result<Vec<u8>, Failure> {
        let variables = Variables::new(&context.places, &command.folder, Some(Vec::new()));
        let mut grammar = Vec::new();
        self.run_command(
            command,
            context,
            vec!["--describe-command".into()],
            variables,
            Some(&mut grammar),
        )?;
        Ok(grammar)
    }

    /// Passes text that is about to be logged through a filter guest.
    pub fn filter_text(
        self: &Arc<Self>,
        filter: &Arc<Guest>,
        context: &Arc<RunContext>,
        text: &str,
    ) -> Result<String, Failure> {
        let arguments = (text.as_bytes().to_vec(), false);
        // A whole log can take longer than a hook's usual time.
        let timeout = DEFAULT_TIMEOUT * (1 + (text.len() >> 20) as u32);
        let hook = Hook { timeout: Some(timeout), ..Hook::bare(filter, &context.places.project) };
        let filtered: Result<types::Filtered, String> =
            self.ask(hook, context, ("filter", "apply"), arguments)?;
        let filtered = filtered.map_err(|message| Failure::new(FailureKind::Error, message))?;
        Ok(String::from_utf8_lossy(&filtered.lines).into_owned())
    }

    pub fn check_config(
        self: &Arc<Self>,
        guest: &Arc<Guest>,
        context: &Arc<RunContext>,
        events: Vec<String>,
    ) -> Result<Vec<Fault>, Failure> {
        let hook = Hook::bare(guest, &context.places.project);
        self.ask(hook, context, ("checker", "check-config"), (events,))
    }

    /// What a guest's checker finds wrong with the config that `policy` gives it.
    pub fn config_faults(
        self: &Arc<Self>,
        policy: &Policy,
        guest: &Arc<Guest>,
        context: &Arc<RunContext>,
    ) -> Vec<Diagnostic> {
        let hooks = policy.hooks.iter().filter(|hook| hook.runs_guest(&guest.name));
        let events: Vec<String> = hooks.flat_map(|hook| hook.on.clone()).collect();
        let problem = |path: &[String], message: &str, fix: &str| {
            let message = format!("`{}` rejects its config: {message}", guest.name);
            policy.error("bad-config", guest.config_place(path), message).fix(fix)
        };
        match self.check_config(guest, context, events) {
            Ok(faults) => faults
                .iter()
                .map(|fault| problem(&fault.path, &fault.message, &fault.fix))
                .collect(),
            Err(failure) => {
                vec![problem(&[], &failure.message, "correct the config, or the guest's checker")]
            }
        }
    }

    /// Runs with `hook`'s grants, cut down to reading unless the guest is to repair.
    pub fn check_health(
        self: &Arc<Self>,
        hook: &Hook,
        context: &Arc<RunContext>,
        repair: bool,
    ) -> Result<Vec<Check>, Failure> {
        let mut hook = Hook { timeout: Some(Duration::from_secs(3600)), ..hook.clone() };
        hook.rights.quota = if repair { u64::MAX } else { 0 };
        self.ask(hook, context, ("checker", "check-health"), (repair,))
    }

    pub fn examples(
        self: &Arc<Self>,
        guest: &Arc<Guest>,
        context: &Arc<RunContext>,
    ) -> Result<String, Failure> {
        self.ask(Hook::bare(guest, &context.places.project), context, ("checker", "examples"), ())
    }

    pub fn config_to_allow(
        self: &Arc<Self>,
        guest: &Arc<Guest>,
        context: &Arc<RunContext>,
        rule: &str,
    ) -> Result<Option<String>, Failure> {
        self.ask(
            Hook::bare(guest, &context.places.project),
            context,
            ("checker", "config-to-allow"),
            (rule.to_owned(),),
        )
    }

    /// Whether the guest's export for `role` has the types that the WIT gives it.
    pub fn check_fit(
        self: &Arc<Self>,
        guest: &Arc<Guest>,
        context: &Arc<RunContext>,
        role: Role,
    ) -> Result<(), Failure> {
        self.with_instance(Hook::bare(guest, &context.places.project), context, move |instance| {
            let interface = role.interface();
            match role {
                Role::Handler => instance
                    .function::<(types::Event,), Result<Vec<types::Effect>, String>>(
                        &interface, "handle",
                    )
                    .map(drop),
                Role::Filter => instance
                    .function::<(Vec<u8>, bool), Result<types::Filtered, String>>(
                        &interface, "apply",
                    )
                    .map(drop),
                Role::Command => instance
                    .function::<(String, Vec<String>), Result<u8, String>>(&interface, "run")
                    .map(drop),
                Role::Checker => instance
                    .function::<(Vec<String>,), Vec<Fault>>(&interface, "check-config")
                    .map(drop),
            }
        })
    }

    fn ask<Arguments, Returned>(
        self: &Arc<Self>,
        hook: Hook,
        context: &Arc<RunContext>,
        (interface, function): (&'static str, &'static str),
        arguments: Arguments,
    ) -> Result<Returned, Failure>
    where
        Arguments: ComponentNamedList + Lower + 'static,
        (Returned,): ComponentNamedList + Lift,
        Returned: Send + 'static,
    {
        self.with_instance(hook, context, move |instance| {
            instance.call(interface, function, arguments)
        })
    }

    /// Works on a fresh instance, under the watchdog.
    fn with_instance<T: Send + 'static>(
        self: &Arc<Self>,
        hook: Hook,
        context: &Arc<RunContext>,
        work: impl FnOnce(&mut Instance) -> Result<T, Failure> + Send + 'static,
    ) -> Result<T, Failure> {
        let hook = Arc::new(hook);
        let give_up = Instant::now() + hookhost_policy::registration::time_budget([&hook]);
        let (sandbox, context) = (Arc::clone(self), Arc::clone(context));
        let work = Box::new(move |deadline: &Deadline| {
            let variables = Variables::new(&context.places, &hook.folder, None);
            let (compiled, state) = sandbox.prepare(&hook, &context, variables, deadline)?;
            work(&mut sandbox.instantiate(&compiled, state)?)
        });
        watchdog::supervise(Some(&self.engine), vec![Job { work, in_parallel: false }], give_up)
            .remove(0)?
    }
}
