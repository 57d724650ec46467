//! One instance of a guest.

use hookhost_base::{Failure, lock};
use wasmtime::Store;
use wasmtime::component::{self, ComponentNamedList, Lift, Lower};

use crate::bindings::{PACKAGE, VERSION};
use crate::cache::Compiled;
use crate::runtime::Runtime;
use crate::state::State;

pub struct Instance {
    pub store: Store<State>,
    instance: component::Instance,
    has_trapped: bool,
}

impl Instance {
    /// Starts a fresh instance, or reuses one that an earlier guest [left](Self::leave) if both
    /// guests share the call's analysis. All rights are in `state`, so no right carries over.
    pub fn start(compiled: &Compiled, mut state: State) -> Result<Self, Failure> {
        let Compiled::Component(component) = compiled else {
            return Err(Failure::unusable(
                "it is a plain WASI command, which can only answer events",
            ));
        };
        let run = state.run.as_ref().filter(|_| state.guest.shares_analysis());
        let has_same_limit =
            |(store, _): &mut (Store<State>, _)| store.data().memory.limit == state.memory.limit;
        if let Some((mut store, instance)) =
            run.and_then(|run| lock(&run.shared.idle).take_if(has_same_limit))
        {
            std::mem::swap(&mut state.memory, &mut store.data_mut().memory);
            *store.data_mut() = state;
            return Ok(Self { store, instance, has_trapped: false });
        }
        let runtime = Runtime::get()?;
        let (linked, mut store) = (runtime.link(component)?, runtime.new_store(state));
        let instance =
            linked.instantiate(&mut store).map_err(|error| store.data().explain(&error))?;
        Ok(Self { store, instance, has_trapped: false })
    }

    /// Leaves the instance to the next guest that shares the analysis, unless it has trapped.
    pub fn leave(mut self) {
        let state = self.store.data_mut();
        if let Some(run) =
            state.run.take().filter(|_| state.guest.shares_analysis() && !self.has_trapped)
        {
            *lock(&run.shared.idle) = Some((self.store, self.instance));
        }
    }

    /// Calls a function of one of hookhost's interfaces.
    pub fn call<Arguments, Returned>(
        &mut self,
        interface: &str,
        function: &str,
        arguments: Arguments,
    ) -> Result<Returned, Failure>
    where
        Arguments: ComponentNamedList + Lower,
        (Returned,): ComponentNamedList + Lift,
    {
        self.call_export(&format!("{PACKAGE}/{interface}@{VERSION}"), function, arguments)
    }

    pub fn call_export<Arguments, Returned>(
        &mut self,
        interface: &str,
        function: &str,
        arguments: Arguments,
    ) -> Result<Returned, Failure>
    where
        Arguments: ComponentNamedList + Lower,
        (Returned,): ComponentNamedList + Lift,
    {
        let function = self.function::<Arguments, Returned>(interface, function)?;
        let returned = function.call(&mut self.store, arguments);
        returned.map(|(returned,)| returned).map_err(|error| {
            self.has_trapped = true;
            self.store.data_mut().wasi.note_exit(&error);
            self.store.data().explain(&error)
        })
    }

    pub fn function<Arguments, Returned>(
        &mut self,
        interface: &str,
        name: &str,
    ) -> Result<component::TypedFunc<Arguments, (Returned,)>, Failure>
    where
        Arguments: ComponentNamedList + Lower,
        (Returned,): ComponentNamedList + Lift,
    {
        let Self { store, instance, .. } = self;
        let index = (instance.get_export_index(&mut *store, None, interface))
            .and_then(|exported| instance.get_export_index(&mut *store, Some(&exported), name))
            .ok_or_else(|| {
                Failure::unusable(format!("it does not export `{name}` in `{interface}`"))
                    .with_fix("`hookhost guest inspect` shows what it has")
            })?;
        instance.get_typed_func(store, index).map_err(|error| {
            Failure::unusable(format!("its `{name}` does not fit `{interface}` ({error:#})"))
                .with_fix("build it against hookhost's WIT")
        })
    }
}
