//! A time limit shared between threads.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crate::sync::lock;

/// How long after its deadline a job has to report its own timeout.
const GRACE: Duration = Duration::from_millis(250);

/// A job's time limit. It starts once the guests are loaded, so compiling never counts.
#[derive(Clone, Default)]
pub struct Deadline(Arc<Mutex<Option<(Instant, Duration)>>>);

impl Deadline {
    pub fn after(timeout: Duration) -> Self {
        Self(Arc::new(Some((Instant::now(), timeout)).into()))
    }

    pub fn start(&self, timeout: Option<Duration>) {
        if let Some(timeout) = timeout {
            lock(&self.0).get_or_insert_with(|| (Instant::now(), timeout));
        }
    }

    /// Stops the clock while `work` runs.
    pub fn paused<T>(&self, work: impl FnOnce() -> T) -> T {
        let (clock, paused_at) = (lock(&self.0).take(), Instant::now());
        let result = work();
        *lock(&self.0) = clock.map(|(start, timeout)| (start + paused_at.elapsed(), timeout));
        result
    }

    pub fn timeout(&self) -> Option<Duration> {
        lock(&self.0).map(|(_, timeout)| timeout)
    }

    pub fn remaining(&self) -> Option<Duration> {
        lock(&self.0).map(|(start, timeout)| timeout.saturating_sub(start.elapsed()))
    }

    pub fn has_passed(&self) -> bool {
        self.remaining() == Some(Duration::ZERO)
    }

    pub fn is_past_grace(&self) -> bool {
        lock(&self.0).is_some_and(|(start, timeout)| start.elapsed() > timeout + GRACE)
    }
}
