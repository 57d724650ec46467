//! Printing that never panics. A closed pipe is ignored. Other errors are reported once, at exit.

use std::fmt::Arguments;
use std::io::{self, Write};
use std::sync::OnceLock;

static FAILURE: OnceLock<io::Error> = OnceLock::new();

/// The first error in writing to stdout.
pub fn failure() -> Option<&'static io::Error> {
    FAILURE.get()
}

pub fn to_stdout(text: Arguments) {
    let mut stdout = anstream::stdout().lock();
    match stdout.write_fmt(text).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => drop(FAILURE.set(error)),
        _ => {}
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
