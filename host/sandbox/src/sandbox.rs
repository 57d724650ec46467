//! The engine: it loads guests, links their imports, and makes instances of them.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError, Weak};

use hookhost_base::limits::MIB;
use hookhost_base::{Failure, platform};
use hookhost_policy::Guest;
use hookhost_repo::Places;
use wasmtime::component::{self, HasSelf, Linker};
use wasmtime::{Config, Engine, Module, Store, UpdateDeadline, WasmBacktraceDetails};

use crate::bindings::Imports;
use crate::cache::{self, Cache, Compiled};
use crate::instance::Instance;
use crate::state::State;
use crate::{json_imports, linking, watchdog};

pub struct Sandbox {
    pub engine: Engine,
    this: Weak<Self>,
    cache: Cache,
    loaded: Mutex<HashMap<String, Compiled>>,
    linker: OnceLock<Linker<State>>,
    /// Apart, because defining WASI costs more than most guests take to run.
    linker_with_wasi: OnceLock<Linker<State>>,
}

impl Sandbox {
    pub fn new(places: &Places) -> anyhow::Result<Arc<Self>> {
        let engine = Engine::new(&engine_config())?;
        let cache = Cache::new(&places.cache, &engine);
        let (loaded, linker, linker_with_wasi) = Default::default();
        Ok(Arc::new_cyclic(|this| Self {
            this: Weak::clone(this),
            engine,
            cache,
            loaded,
            linker,
            linker_with_wasi,
        }))
    }

    /// Makes sure that a guest is in the compile cache.
    pub fn compile(&self, guest: &Guest) -> Result<(), Failure> {
        self.cache.load(guest, &self.engine, cache::Where::Here).map(drop)
    }

    pub fn is_compiled(&self, guest: &Guest) -> bool {
        self.cache.holds(guest, &self.engine)
    }

    pub(super) fn load(&self, guest: &Guest) -> Result<Compiled, Failure> {
        let loaded = || self.loaded.lock().unwrap_or_else(PoisonError::into_inner);
        let digest = self.cache.digest(guest)?;
        if let Some(compiled) = loaded().get(digest) {
            return Ok(compiled.clone());
        }
        let compiled = self.cache.load(guest, &self.engine, cache::Where::InOwnProcess)?;
        loaded().insert(digest.to_owned(), compiled.clone());
        Ok(compiled)
    }

    pub(super) fn new_store(&self, state: State) -> Store<State> {
        let mut store =
            Store::new(&self.engine, State { sandbox: Weak::clone(&self.this), ..state });
        store.limiter(|state| &mut state.memory);
        // The epoch is the engine's, so a tick may be meant for another guest.
        store.epoch_deadline_callback(|store| {
            Ok(if store.data().deadline.has_passed() {
                UpdateDeadline::Interrupt
            } else {
                UpdateDeadline::Continue(1)
            })
        });
        store.set_epoch_deadline(1);
        store
    }

    pub(super) fn link(
        &self,
        component: &component::Component,
    ) -> Result<component::InstancePre<State>, Failure> {
        let uses_wasi = linking::imports_wasi(component);
        let cell = if uses_wasi { &self.linker_with_wasi } else { &self.linker };
        let linker = cell.get_or_init(|| {
            let mut linker = Linker::new(&self.engine);
            let mut defined = Imports::add_to_linker::<_, HasSelf<_>>(&mut linker, |state| state);
            if uses_wasi {
                defined = defined.and_then(|()| wasmtime_wasi::p2::add_to_linker_sync(&mut linker));
            }
            defined.expect("each import is defined once");
            linker
        });
        linker
            .instantiate_pre(component)
            .map_err(|error| linking::explain_link_error(component, &error))
    }

    pub(super) fn instantiate(
        &self,
        compiled: &Compiled,
        state: State,
    ) -> Result<Instance, Failure> {
        let Compiled::Component(component) = compiled else {
            return Err(Failure::unusable(
                "it is a plain WASI command, which can only answer events",
            ));
        };
        let linked = self.link(component)?;
        let mut store = self.new_store(state);
        let instance =
            linked.instantiate(&mut store).map_err(|error| store.data().explain(&error))?;
        Ok(Instance { store, instance })
    }

    pub(super) fn link_module(
        &self,
        module: &Module,
    ) -> Result<wasmtime::InstancePre<State>, Failure> {
        if module.get_export("_start").is_none() {
            return Err(Failure::unusable(
                "it is a core module with no `_start`: build it as a WASI command, or wrap it as a \
                 component with `wasm-tools component new`",
            ));
        }
        let mut linker = wasmtime::Linker::new(&self.engine);
        let linked = wasmtime_wasi::p1::add_to_linker_sync(&mut linker, State::wasi_context)
            .and_then(|()| json_imports::add_to_linker(&mut linker))
            .and_then(|()| linker.instantiate_pre(module));
        linked.map_err(|error| {
            Failure::unusable(format!("it needs more than WASI preview 1 ({error:#})"))
                .with_fix("build it without that import")
        })
    }
}

fn engine_config() -> Config {
    let mut config = Config::new();
    config.epoch_interruption(true).max_wasm_stack(watchdog::GUEST_STACK_BYTES);
    // Each of these is loaded or registered on every event, to serve only a stack trace.
    config.native_unwind_info(false).generate_address_map(false);
    config.wasm_backtrace_max_frames(None).wasm_backtrace_details(WasmBacktraceDetails::Disable);
    if platform::address_space_is_limited() {
        // The usual 4 GiB per memory would not fit. This costs explicit bounds checks.
        config.memory_reservation(64 * MIB).memory_guard_size(64 << 10);
        config.memory_reservation_for_growth(32 * MIB);
    }
    config
}
