//! One fresh instance of a guest.

use hookhost_base::Failure;
use wasmtime::Store;
use wasmtime::component::{self, ComponentNamedList, Lift, Lower};

use crate::bindings::{PACKAGE, VERSION};
use crate::state::State;

pub struct Instance {
    pub store: Store<State>,
    pub instance: component::Instance,
}

impl Instance {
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
        let Self { store, instance } = self;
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
