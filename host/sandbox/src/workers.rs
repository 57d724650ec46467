//! The `workers` import.

use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, LazyLock};
use std::thread;

use hookhost_base::Failure;
use hookhost_policy::Hook;

use crate::bindings::types::Filtered;
use crate::bindings::workers as wit;
use crate::filter::FilterGuest;
use crate::state::{Filter, State};
use crate::watchdog::THREAD_STACK_BYTES;

/// Each has a memory of its own.
const MOST_WORKERS: usize = 3;
/// With its next part at hand, a worker need not wait for the command.
const PARTS_PER_WORKER: usize = 2;

/// One core gains nothing from a worker.
static WORKER_COUNT: LazyLock<usize> =
    LazyLock::new(|| match thread::available_parallelism().map_or(1, usize::from) {
        1 => 0,
        cores => cores.min(MOST_WORKERS),
    });

/// They take the parts in turn, so the results can be collected in turn.
#[derive(Default)]
pub struct Workers {
    running: Vec<Worker>,
    parts_started: usize,
    parts_finished: usize,
}

/// Its thread ends when this is dropped.
struct Worker {
    parts: Sender<Vec<u8>>,
    results: Receiver<Result<Filtered, Failure>>,
}

impl Worker {
    const DIED: &str = "hookhost panicked; please report this";

    fn spawn(mut filter: Box<dyn Filter>) -> Result<Self, String> {
        let (parts, inbox) = mpsc::channel::<Vec<u8>>();
        let (outbox, results) = mpsc::channel();
        let work =
            move || inbox.iter().try_for_each(|part| outbox.send(filter.apply(&part, false)));
        thread::Builder::new()
            .stack_size(THREAD_STACK_BYTES)
            .spawn(work)
            .map_err(|error| format!("cannot start a thread: {error}"))?;
        Ok(Self { parts, results })
    }
}

impl wit::Host for State {
    fn capacity(&mut self) -> u32 {
        self.terminal.as_ref().map_or(0, |_| (*WORKER_COUNT * PARTS_PER_WORKER) as u32)
    }

    fn start(&mut self, part: Vec<u8>) -> Result<(), String> {
        let under_way = self.workers.parts_started - self.workers.parts_finished;
        if under_way >= self.capacity() as usize {
            return Err("no more than `capacity` parts can be under way; finish one first".into());
        }
        let turn = self.workers.parts_started % *WORKER_COUNT;
        if turn == self.workers.running.len() {
            let filter = self.own_filter().map_err(|failure| failure.message)?;
            self.workers.running.push(Worker::spawn(filter)?);
        }
        self.workers.running[turn].parts.send(part).map_err(|_| Worker::DIED)?;
        self.workers.parts_started += 1;
        Ok(())
    }

    fn finish(&mut self) -> Result<Filtered, String> {
        if self.workers.parts_finished == self.workers.parts_started {
            return Err("no part is under way; start one first".into());
        }
        let turn = self.workers.parts_finished % *WORKER_COUNT;
        self.workers.parts_finished += 1;
        let result = self.workers.running[turn].results.recv().map_err(|_| Worker::DIED)?;
        result.map_err(|failure| failure.message)
    }
}

impl State {
    fn own_filter(&self) -> Result<Box<dyn Filter>, Failure> {
        let sandbox =
            self.sandbox.upgrade().ok_or_else(|| Failure::unusable("the command has ended"))?;
        let mut hook = Hook::bare(&self.guest, &self.hook.folder);
        hook.rights.memory = self.hook.rights.memory;
        let state = State::new(
            &Arc::new(hook),
            &self.guest,
            &self.context,
            self.variables.clone(),
            &self.deadline,
        );
        let instance = sandbox.instantiate(&sandbox.load(&self.guest)?, state)?;
        Ok(Box::new(FilterGuest::new(instance, &self.hook.name)))
    }
}
