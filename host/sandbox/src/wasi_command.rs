//! A guest that is a plain WASI command, and answers as a script does.

use hookhost_base::limits::OUTPUT_BYTES;
use hookhost_base::process::Output;
use hookhost_base::{Failure, FailureKind};

use crate::cache::Compiled;
use crate::handled::Handled;
use crate::instance::Instance;
use crate::runtime::Runtime;
use crate::state::State;
use crate::surface::WASI_RUN;

/// Runs a guest as a classic hook: the payload on stdin, the answer on stdout.
pub fn run(
    compiled: &Compiled,
    mut state: State,
    event: &str,
    payload: String,
) -> Result<Handled, Failure> {
    state.wasi.stdin = payload + "\n";
    let (ended, store) = match compiled {
        Compiled::Module(module) => {
            let runtime = Runtime::get()?;
            let linked = runtime.link_module(module)?;
            let mut store = runtime.new_store(state);
            let ended = (linked.instantiate(&mut store))
                .and_then(|instance| {
                    instance.get_typed_func::<(), ()>(&mut store, "_start")?.call(&mut store, ())
                })
                .inspect_err(|error| store.data_mut().wasi.note_exit(error));
            (ended.map(|()| 0).map_err(|error| store.data().explain(&error)), store)
        }
        Compiled::Component(_) => {
            let mut instance = Instance::start(compiled, state)?;
            let ended = instance.call_export::<(), Result<(), ()>>(WASI_RUN, "run", ());
            (ended.map(|result| i32::from(result.is_err())), instance.store)
        }
    };
    let wasi = &store.data().wasi;
    let (stdout, stderr) = (wasi.stdout.contents().to_vec(), wasi.stderr.contents().to_vec());
    if stdout.len() >= OUTPUT_BYTES {
        let limit = bytesize::ByteSize(OUTPUT_BYTES as u64);
        let message = format!("it printed more than the limit of {limit}");
        return Err(Failure::new(FailureKind::Error, message));
    }
    Ok(match wasi.exit_status.map_or(ended, Ok) {
        Ok(status) => Handled::from_script(event, &Output { status: Some(status), stdout, stderr }),
        Err(failure) => Handled { printed: wasi.printed(), ..Handled::failed(failure) },
    })
}
