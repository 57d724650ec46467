//! The calls that the rest of the host makes to a guest's exports.

use std::io::Write;
use std::sync::Arc;
use std::time::Duration;

use hookhost_base::limits::DEFAULT_TIMEOUT;
use hookhost_base::{Deadline, Diagnostic, Failure, FailureKind, MemoryOutput};
use hookhost_policy::grants::Variables;
use hookhost_policy::registration::time_budget;
use hookhost_policy::{Guest, Hook, Policy};
use wasmtime::component::{ComponentNamedList, Lift, Lower};

use crate::bindings::types::{self, Check, Fault};
use crate::cache::{Compiled, Where};
use crate::filter_guest::FilterGuest;
use crate::instance::Instance;
use crate::runtime::Runtime;
use crate::sandbox::Sandbox;
use crate::state::{Run, State, Terminal};
use crate::surface::Role;
use crate::watchdog;

impl Sandbox {
    /// Loads a hook's guests, starts its clock, and sets up its filter.
    pub(crate) fn prepare(
        self: &Arc<Self>,
        hook: &Arc<Hook>,
        variables: Variables,
        run: Option<&Arc<Run>>,
        deadline: &Deadline,
    ) -> Result<(Compiled, State), Failure> {
        let load = |guest: &Guest| Runtime::get()?.load(guest, &self.places, Where::InOwnProcess);
        let guest = hook.guest().ok_or_else(|| Failure::unusable("it is a script"))?;
        let whole = hook.is_command().then(|| guest.with_commands()).flatten();
        let compiled = load(whole.as_ref().unwrap_or(guest))?;
        let filter =
            hook.rights.through.as_ref().map(|filter| Ok((filter, load(filter)?))).transpose()?;
        deadline.start(hook.timeout);
        let mut state = State::new(hook, guest, self, run, variables, deadline);
        if let Some((filter, compiled)) = filter {
            let own = state.helper(filter, |rights| self.grant_to_filter(filter, rights));
            let instance = Instance::start(&compiled, own)?;
            state.filter = Some(Box::new(FilterGuest::new(instance, &hook.name)));
        }
        Ok((compiled, state))
    }

    /// Runs `hookhost NAME ARGUMENTS...` on this thread. Its stdout goes to `captured`, if given.
    pub fn run_command(
        self: &Arc<Self>,
        command: &Arc<Hook>,
        arguments: Vec<String>,
        variables: Variables,
        captured: Option<Box<dyn Write + Send>>,
    ) -> Result<u8, Failure> {
        let (compiled, mut state) = self.prepare(command, variables, None, &Deadline::default())?;
        state.terminal = Some(Terminal { captured, ..Terminal::default() });
        let mut instance = Instance::start(&compiled, state)?;
        let status: Result<Result<u8, String>, Failure> =
            instance.call("command", "run", (command.command_word(), arguments));
        let terminal = instance.store.into_data().terminal.unwrap_or_default();
        if terminal.reader_has_gone { Ok(0) } else { status?.map_err(Failure::of_command) }
    }

    /// The grammar of a built-in command, as JSON.
    pub fn describe_command(self: &Arc<Self>, command: &Arc<Hook>) -> Result<Vec<u8>, Failure> {
        let variables = Variables::without_transcripts(&self.places, &command.folder);
        let grammar = MemoryOutput::default();
        let arguments = vec!["--describe-command".into()];
        self.run_command(command, arguments, variables, Some(Box::new(grammar.clone())))?;
        Ok(grammar.take())
    }

    /// Passes text that is about to be logged through a filter guest.
    pub fn filter_text(
        self: &Arc<Self>,
        filter: &Arc<Guest>,
        text: &str,
    ) -> Result<String, Failure> {
        let arguments = (text.as_bytes().to_vec(), false);
        // A whole log can take longer than a hook's usual time.
        let timeout = DEFAULT_TIMEOUT * (1 + (text.len() >> 20) as u32);
        let mut hook = Hook { timeout: Some(timeout), ..self.bare_hook(filter) };
        self.grant_to_filter(filter, &mut hook.rights);
        let filtered: Result<types::Filtered, String> =
            self.ask(hook, ("filter", "apply"), arguments)?;
        let filtered = filtered.map_err(|message| Failure::new(FailureKind::Error, message))?;
        Ok(String::from_utf8_lossy(&filtered.lines).into_owned())
    }

    pub fn check_config(
        self: &Arc<Self>,
        guest: &Arc<Guest>,
        events: Vec<String>,
    ) -> Result<Vec<Fault>, Failure> {
        self.ask(self.bare_hook(guest), ("checker", "check-config"), (events,))
    }

    /// The faults that a guest's checker finds in the guest's config in `policy`.
    pub fn config_faults(self: &Arc<Self>, policy: &Policy, guest: &Arc<Guest>) -> Vec<Diagnostic> {
        let hooks = policy.hooks.iter().filter(|hook| hook.runs_guest(&guest.name));
        let events: Vec<String> = hooks.flat_map(|hook| hook.on.clone()).collect();
        let faults = self.check_config(guest, events).unwrap_or_else(|failure| {
            let fix = "correct the config, or the guest's checker".into();
            vec![Fault { path: Vec::new(), message: failure.message, fix }]
        });
        let problem = |Fault { path, message, fix }| {
            let message = format!("`{}` rejects its config: {message}", guest.name);
            policy.error("bad-config", guest.config_place(&path), message).fix(fix)
        };
        faults.into_iter().map(problem).collect()
    }

    /// Runs the health check with `hook`'s grants, read-only unless `repair` is set.
    pub fn check_health(
        self: &Arc<Self>,
        hook: &Hook,
        repair: bool,
    ) -> Result<Vec<Check>, Failure> {
        let mut hook = Hook { timeout: Some(Duration::from_secs(3600)), ..hook.clone() };
        hook.rights.quota = if repair { u64::MAX } else { 0 };
        hook.rights.run.retain(|_| repair);
        self.ask(hook, ("checker", "check-health"), (repair,))
    }

    pub fn examples(self: &Arc<Self>, guest: &Arc<Guest>) -> Result<String, Failure> {
        self.ask(self.bare_hook(guest), ("checker", "examples"), ())
    }

    pub fn config_to_allow(
        self: &Arc<Self>,
        guest: &Arc<Guest>,
        rule: &str,
    ) -> Result<Option<String>, Failure> {
        self.ask(self.bare_hook(guest), ("checker", "config-to-allow"), (rule.to_owned(),))
    }

    /// Whether the guest's export for `role` has the types that the WIT gives it.
    pub fn check_fit(self: &Arc<Self>, guest: &Arc<Guest>, role: Role) -> Result<(), Failure> {
        self.with_instance(self.bare_hook(guest), move |instance| {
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

    fn bare_hook(&self, guest: &Arc<Guest>) -> Hook {
        Hook::bare(guest, &self.places.project)
    }

    fn ask<Arguments, Returned>(
        self: &Arc<Self>,
        hook: Hook,
        (interface, function): (&'static str, &'static str),
        arguments: Arguments,
    ) -> Result<Returned, Failure>
    where
        Arguments: ComponentNamedList + Lower + 'static,
        (Returned,): ComponentNamedList + Lift,
        Returned: Send + 'static,
    {
        self.with_instance(hook, move |instance| instance.call(interface, function, arguments))
    }

    /// Works on a fresh instance, under the watchdog.
    fn with_instance<T: Send + 'static>(
        self: &Arc<Self>,
        hook: Hook,
        work: impl FnOnce(&mut Instance) -> Result<T, Failure> + Send + 'static,
    ) -> Result<T, Failure> {
        let (hook, sandbox) = (Arc::new(hook), Arc::clone(self));
        watchdog::within(time_budget([&hook]), move |deadline| {
            let variables = Variables::new(&sandbox.places, &hook.folder, None);
            let (compiled, state) = sandbox.prepare(&hook, variables, None, deadline)?;
            work(&mut Instance::start(&compiled, state)?)
        })?
    }
}
