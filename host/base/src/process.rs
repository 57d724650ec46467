//! Runs a program within limits on its time and its output.

use std::io::{self, ErrorKind, Read, Write};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use crate::deadline::Deadline;
use crate::failure::{Failure, FailureKind};
use crate::platform;

pub struct Output {
    /// None if a signal ended the process.
    pub status: Option<i32>,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

/// Feeds `input` to a command and collects up to `most_bytes` of each stream. At the deadline, its
/// whole process group is ended.
pub fn run(
    command: Command,
    input: &[u8],
    most_bytes: usize,
    deadline: &Deadline,
) -> Result<Output, Failure> {
    run_into(command, input, Stdio::piped(), most_bytes, deadline)
}

/// [`run`], with another destination for stdout.
pub fn run_into(
    command: Command,
    input: &[u8],
    stdout: Stdio,
    most_bytes: usize,
    deadline: &Deadline,
) -> Result<Output, Failure> {
    finish(start(command, stdout)?, input, most_bytes, deadline, Leftovers::Stay)
}

/// What becomes of the processes that a program leaves running when it exits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Leftovers {
    Stay,
    End,
}

/// The first half of [`run`].
pub fn start(mut command: Command, stdout: Stdio) -> Result<Child, Failure> {
    command.stdin(Stdio::piped()).stdout(stdout).stderr(Stdio::piped());
    platform::in_own_process_group(&mut command).spawn().map_err(|error| {
        Failure::unusable(format!("cannot start {}: {error}", command.get_program().display()))
    })
}

/// The second half of [`run`].
pub fn finish(
    mut child: Child,
    input: &[u8],
    most_bytes: usize,
    deadline: &Deadline,
    leftovers: Leftovers,
) -> Result<Output, Failure> {
    let printed = pump_io(&mut child, input, most_bytes, deadline);
    if printed.is_err() || leftovers == Leftovers::End {
        platform::kill_process_group(&child);
    }
    match printed.and_then(|printed| Ok((child.wait()?, printed))) {
        Ok((status, [stdout, stderr])) => Ok(Output { status: status.code(), stdout, stderr }),
        Err(error) => {
            let _ = child.wait();
            Err(match error.kind() {
                ErrorKind::TimedOut => Failure::timeout(deadline.timeout()),
                _ => Failure::new(FailureKind::Error, error),
            })
        }
    }
}

/// Returns stdout and stderr once the child has exited. The child is not waited for.
fn pump_io(
    child: &mut Child,
    mut input: &[u8],
    most_bytes: usize,
    deadline: &Deadline,
) -> io::Result<[Vec<u8>; 2]> {
    let mut stdin = child.stdin.take();
    let mut streams = platform::take_output_pipes(child).map(|pipe| (pipe, Vec::new()));
    stdin.iter().try_for_each(platform::set_nonblocking)?;
    streams.iter().flat_map(|(pipe, _)| pipe).try_for_each(platform::set_nonblocking)?;

    let mut pause = Duration::from_micros(50);
    loop {
        // Check for exit before reading, so that all of the child's output is read. A process
        // that the child left running may hold the pipes open long after the child exits.
        let has_exited = platform::has_exited(child)?;
        match stdin.as_mut().map(|pipe| pipe.write(input)) {
            Some(Ok(written)) if written < input.len() => input = &input[written..],
            Some(Err(error)) if error.kind() == ErrorKind::WouldBlock => {}
            // All input is written, or the child has closed its stdin.
            _ => stdin = None,
        }
        for (pipe, data) in &mut streams {
            let room = (most_bytes + 1 - data.len()) as u64;
            match pipe.as_mut().map(|pipe| pipe.take(room).read_to_end(data)) {
                _ if data.len() > most_bytes => {
                    let limit = bytesize::ByteSize(most_bytes as u64);
                    return Err(io::Error::other(format!(
                        "it printed more than the limit of {limit}"
                    )));
                }
                Some(Err(error)) if error.kind() == ErrorKind::WouldBlock => {}
                _ => *pipe = None,
            }
        }
        if has_exited {
            return Ok(streams.map(|(_, data)| data));
        }
        if deadline.has_passed() {
            return Err(ErrorKind::TimedOut.into());
        }
        let open: Vec<_> = streams.iter().flat_map(|(pipe, _)| pipe).collect();
        let wait = if open.is_empty() {
            // A child that has closed its pipes is about to exit.
            pause = (pause * 2).min(Duration::from_millis(10));
            pause
        } else {
            Duration::from_millis(20)
        };
        platform::wait_for_pipes(&open, stdin.as_ref(), wait);
    }
}
