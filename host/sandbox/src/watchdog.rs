//! Runs hooks on other threads, so that this one can always answer in time.
//!
//! Guest code is stopped by epochs. A host call, such as a WASI sleep, cannot be stopped: its
//! thread is abandoned, and a new one takes the remaining jobs.

use std::collections::VecDeque;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use hookhost_base::limits::THREAD_STACK_BYTES;
use hookhost_base::{Deadline, Failure, FailureKind, lock};

use crate::runtime;

const TICK: Duration = Duration::from_millis(10);

type Work<T> = Box<dyn FnOnce(&Deadline) -> T + Send>;
type Task = Box<dyn FnOnce() + Send>;
type Queue<T> = Arc<Mutex<VecDeque<(usize, Deadline, Work<T>)>>>;

pub struct Job<T> {
    pub work: Work<T>,
    /// Other jobs share one thread, since starting a thread costs more than most guests take.
    pub in_parallel: bool,
}

/// Runs one job under the watchdog.
pub fn within<T: Send + 'static>(
    time: Duration,
    work: impl FnOnce(&Deadline) -> T + Send + 'static,
) -> Result<T, Failure> {
    supervise(vec![Job { work: Box::new(work), in_parallel: false }], Instant::now() + time)
        .remove(0)
}

/// Returns each job's result, in the order given. A job still running at `give_up` fails.
pub fn supervise<T: Send + 'static>(
    jobs: Vec<Job<T>>,
    give_up: Instant,
) -> Vec<Result<T, Failure>> {
    let (sender, receiver) = mpsc::channel();
    let shared_queue = Queue::default();
    let mut watched = Vec::new();
    for (index, job) in jobs.into_iter().enumerate() {
        let queue = if job.in_parallel { Queue::default() } else { Arc::clone(&shared_queue) };
        let deadline = Deadline::default();
        lock(&queue).push_back((index, deadline.clone(), job.work));
        if job.in_parallel {
            start_thread(&queue, &sender);
        }
        watched.push((deadline, queue));
    }
    if !lock(&shared_queue).is_empty() {
        start_thread(&shared_queue, &sender);
    }

    let mut results: Vec<Option<Result<T, Failure>>> = watched.iter().map(|_| None).collect();
    while results.iter().any(Option::is_none) && Instant::now() < give_up {
        if let Ok((index, result)) = receiver.recv_timeout(TICK) {
            results[index].get_or_insert(result);
        }
        for ((deadline, queue), result) in watched.iter().zip(&mut results) {
            if result.is_none() && deadline.is_past_grace() {
                *result = Some(Err(Failure::timeout(deadline.timeout())));
                start_thread(queue, &sender);
            } else if result.is_none() && deadline.has_passed() {
                runtime::tick();
            }
        }
    }
    lock(&shared_queue).clear();
    let unfinished = || {
        let message = "the event ran out of time; if a guest was still being compiled, \
                       `hookhost validate` does that ahead of time";
        Err(Failure::new(FailureKind::Timeout, message))
    };
    results.into_iter().map(|result| result.unwrap_or_else(unfinished)).collect()
}

fn start_thread<T: Send + 'static>(
    queue: &Queue<T>,
    results: &Sender<(usize, Result<T, Failure>)>,
) {
    if lock(queue).is_empty() {
        return;
    }
    let (own_queue, own_results) = (Arc::clone(queue), results.clone());
    let started = on_another_thread(Box::new(move || {
        let next = || lock(&own_queue).pop_front();
        while let Some((index, deadline, work)) = next() {
            let result = catch_unwind(AssertUnwindSafe(|| work(&deadline))).map_err(|_| {
                Failure::new(FailureKind::Trap, "hookhost panicked; please report this")
            });
            let _ = own_results.send((index, result));
        }
    }));
    if let Err(error) = started {
        for (index, ..) in lock(queue).drain(..) {
            let failure =
                Failure::new(FailureKind::Memory, format!("cannot start a thread: {error}"));
            let _ = results.send((index, Err(failure)));
        }
    }
}

/// A thread that has finished waits for another task, since wasmtime sets each new thread up.
fn on_another_thread(task: Task) -> io::Result<()> {
    static IDLE: Mutex<Vec<Sender<Task>>> = Mutex::new(Vec::new());
    let idle = lock(&IDLE).pop();
    if let Some(thread) = idle {
        return thread.send(task).map_err(|_| io::ErrorKind::BrokenPipe.into());
    }
    let work = move || {
        let (sender, further_tasks) = mpsc::channel();
        for task in [task].into_iter().chain(further_tasks) {
            task();
            lock(&IDLE).push(sender.clone());
        }
    };
    thread::Builder::new().stack_size(THREAD_STACK_BYTES).spawn(work).map(drop)
}
