//! Threads that filter the parts of a command's input in parallel.

use std::sync::LazyLock;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

use hookhost_base::Failure;
use hookhost_base::limits::THREAD_STACK_BYTES;

use crate::bindings::types::Filtered;
use crate::filter::Filter;

/// Limits memory use, since each worker has its own guest memory.
const MOST_WORKERS: usize = 3;
/// With its next part queued, a worker need not wait for the command.
const PARTS_PER_WORKER: usize = 2;

/// Zero on a single core, where a worker gains nothing.
static WORKER_COUNT: LazyLock<usize> =
    LazyLock::new(|| match thread::available_parallelism().map_or(1, usize::from) {
        1 => 0,
        cores => cores.min(MOST_WORKERS),
    });

/// Workers take parts round-robin, so the results can be collected in order.
#[derive(Default)]
pub struct Workers {
    running: Vec<Worker>,
    parts_started: usize,
    parts_finished: usize,
}

/// Dropping a worker ends its thread.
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

impl Workers {
    pub fn capacity() -> usize {
        *WORKER_COUNT * PARTS_PER_WORKER
    }

    pub fn under_way(&self) -> usize {
        self.parts_started - self.parts_finished
    }

    /// Calls `new_filter` if the worker for this part has not started yet.
    pub fn start(
        &mut self,
        part: Vec<u8>,
        new_filter: impl FnOnce() -> Result<Box<dyn Filter>, Failure>,
    ) -> Result<(), String> {
        let turn = self.parts_started % *WORKER_COUNT;
        if turn == self.running.len() {
            self.running.push(Worker::spawn(new_filter().map_err(|failure| failure.message)?)?);
        }
        self.running[turn].parts.send(part).map_err(|_| Worker::DIED)?;
        self.parts_started += 1;
        Ok(())
    }

    pub fn finish(&mut self) -> Result<Filtered, String> {
        if self.under_way() == 0 {
            return Err("no part is under way; start one first".into());
        }
        let turn = self.parts_finished % *WORKER_COUNT;
        self.parts_finished += 1;
        let result = self.running[turn].results.recv().map_err(|_| Worker::DIED)?;
        result.map_err(|failure| failure.message)
    }
}
