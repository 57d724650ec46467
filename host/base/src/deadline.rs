//! A time limit that several threads can look at.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// How long after its deadline a job gets to notice and say so itself.
const GRACE: Duration = Duration::from_millis(250);

/// A job's time limit. It starts once the guests are loaded, so compiling never counts.
#[derive(Clone, Default)]
pub struct Deadline(Arc<Mutex<Option<(Instant, Duration)>>>);

impl Deadline {
    pub fn after(timeout: Duration) -> Self {
        Self(Arc::new(Some((Instant::now(), timeout)).into()))
    }

    fn clock(&self) -> MutexGuard<'_, Option<(Instant, Duration)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn start(&self, timeout: Option<Duration>) {
        if let Some(timeout) = timeout {
            self.clock().get_or_insert_with(|| (Instant::now(), timeout));
        }
    }

    /// Stops the clock for the work.
    pub fn paused<T>(&self, work: impl FnOnce() -> T) -> T {
        let (clock, paused_at) = (self.clock().take(), Instant::now());
        let result = work();
        *self.clock() = clock.map(|(start, timeout)| (start + paused_at.elapsed(), timeout));
        result
    }

    pub fn timeout(&self) -> Option<Duration> {
        self.clock().map(|(_, timeout)| timeout)
    }

    pub fn remaining(&self) -> Option<Duration> {
        self.clock().map(|(start, timeout)| timeout.saturating_sub(start.elapsed()))
    }

    pub fn has_passed(&self) -> bool {
        self.remaining() == Some(Duration::ZERO)
    }

    pub fn is_long_past(&self) -> bool {
        self.clock().is_some_and(|(start, timeout)| start.elapsed() > timeout + GRACE)
    }
}
