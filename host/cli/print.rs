//! Printing that never panics. A closed pipe is ignored. Other errors are reported once, at exit.

use std::fmt::Arguments;
use std::io::{self, Write};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

static FAILURE: OnceLock<io::Error> = OnceLock::new();
static HAS_LOST_READER: AtomicBool = AtomicBool::new(false);

/// The first error in writing to stdout.
pub fn failure() -> Option<&'static io::Error> {
    FAILURE.get()
}

/// Whether all that was printed has reached its reader.
pub fn is_delivered() -> bool {
    FAILURE.get().is_none() && !HAS_LOST_READER.load(Ordering::Relaxed)
}

pub fn to_stdout(text: Arguments) {
    let mut stdout = anstream::stdout().lock();
    match stdout.write_fmt(text).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => drop(FAILURE.set(error)),
        Err(_) => HAS_LOST_READER.store(true, Ordering::Relaxed),
        Ok(()) => {}
    }
}

/// If stderr fails, there is nowhere left to say so.
pub fn to_stderr(text: Arguments) {
    let _ = anstream::stderr().write_fmt(text);
}

macro_rules! out_line {
    () => { $crate::print::to_stdout(format_args!("\n")) };
    ($($text:tt)*) => { $crate::print::to_stdout(format_args!("{}\n", format_args!($($text)*))) };
}

macro_rules! error_line {
    ($($text:tt)*) => { $crate::print::to_stderr(format_args!("{}\n", format_args!($($text)*))) };
}

pub(crate) use {error_line as eprintln, out_line as println};
