//! The process's single engine, which loads guests and links their imports.

use std::collections::HashMap;
use std::sync::{Mutex, OnceLock};

use hookhost_base::limits::{GUEST_STACK_BYTES, MIB};
use hookhost_base::{Failure, lock, platform};
use hookhost_policy::Guest;
use hookhost_repo::Places;
use wasmtime::{Config, Engine, Module, Store, UpdateDeadline, WasmBacktraceDetails, component};

use crate::cache::{self, Cache, Compiled, Where};
use crate::imports::json;
use crate::linking::LazyLinker;
use crate::state::State;

static RUNTIME: OnceLock<Result<Runtime, Failure>> = OnceLock::new();

pub struct Runtime {
    pub engine: Engine,
    loaded: Mutex<HashMap<String, Compiled>>,
    linker: Mutex<LazyLinker>,
}

/// Makes all running guests check their deadlines.
pub fn tick() {
    RUNTIME.get().into_iter().flatten().for_each(|runtime| runtime.engine.increment_epoch());
}

impl Runtime {
    /// Starts the engine on first use, so that an event with no guest skips that cost.
    pub fn get() -> Result<&'static Self, Failure> {
        let start = || {
            let engine = Engine::new(&engine_config()).map_err(Failure::unusable)?;
            let linker = LazyLinker::new(&engine).into();
            Ok(Self { engine, loaded: Mutex::default(), linker })
        };
        RUNTIME.get_or_init(start).as_ref().map_err(Failure::clone)
    }

    pub fn load(&self, guest: &Guest, places: &Places, place: Where) -> Result<Compiled, Failure> {
        let digest = cache::digest(guest, &places.cache)?;
        if let Some(compiled) = lock(&self.loaded).get(digest) {
            return Ok(compiled.clone());
        }
        let compiled = Cache::new(&places.cache, &self.engine).load(guest, &self.engine, place)?;
        lock(&self.loaded).insert(digest.to_owned(), compiled.clone());
        Ok(compiled)
    }

    pub fn new_store(&self, state: State) -> Store<State> {
        if let Some(run) = &state.run {
            run.instances.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
        }
        let mut store = Store::new(&self.engine, state);
        store.limiter(|state| &mut state.memory);
        // All guests share the engine's epoch, so a tick may be meant for another guest.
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

    pub fn link(
        &self,
        component: &component::Component,
    ) -> Result<component::InstancePre<State>, Failure> {
        lock(&self.linker).link(component)
    }

    pub fn link_module(&self, module: &Module) -> Result<wasmtime::InstancePre<State>, Failure> {
        if module.get_export("_start").is_none() {
            return Err(Failure::unusable(
                "it is a core module with no `_start`: build it as a WASI command, or wrap it as a \
                 component with `wasm-tools component new`",
            ));
        }
        let mut linker = wasmtime::Linker::new(&self.engine);
        let linked = wasmtime_wasi::p1::add_to_linker_sync(&mut linker, State::wasi_context)
            .and_then(|()| json::add_to_linker(&mut linker))
            .and_then(|()| linker.instantiate_pre(module));
        linked.map_err(|error| {
            Failure::unusable(format!("it needs more than WASI preview 1 ({error:#})"))
                .with_fix("build it without that import")
        })
    }
}

fn engine_config() -> Config {
    let mut config = Config::new();
    config.epoch_interruption(true).max_wasm_stack(GUEST_STACK_BYTES);
    // This data would be loaded or registered on every event, and serves only stack traces.
    config.native_unwind_info(false).generate_address_map(false);
    config.wasm_backtrace_max_frames(None).wasm_backtrace_details(WasmBacktraceDetails::Disable);
    if platform::address_space_is_limited() {
        // The usual 4 GiB per memory would not fit. This costs explicit bounds checks.
        config.memory_reservation(64 * MIB).memory_guard_size(64 << 10);
        config.memory_reservation_for_growth(32 * MIB);
    }
    config
}
