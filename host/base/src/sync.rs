//! Mutex locking that ignores poisoning by a panicked thread.

use std::sync::Mutex;

pub fn lock<T>(mutex: &Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
