//! Shows long output through the user's pager, as git does.

use std::io::{self, IsTerminal, Write};
use std::process::{Command, Stdio};

use anstream::AutoStream;
use hookhost_base::{disk, platform};

use crate::print;

/// Prints the text itself if stdout is no terminal, or there is no pager.
pub fn show(text: &str) {
    let usual = || disk::find_program("less").map(|_| "less".into());
    let pager = std::env::var("PAGER").ok().or_else(usual).filter(|pager| !pager.is_empty());
    if pager.filter(|_| io::stdout().is_terminal()).is_none_or(|pager| page(&pager, text).is_err())
    {
        print::to_stdout(format_args!("{text}"));
    }
}

fn page(pager: &str, text: &str) -> io::Result<()> {
    let mut command = Command::new(platform::SHELL);
    // With these options, `less` shows colours, and leaves at once if the text fits the screen.
    command.args(["-c", pager]).env("LESS", std::env::var_os("LESS").unwrap_or("FRX".into()));
    let mut child = command.stdin(Stdio::piped()).spawn()?;
    let mut bytes = AutoStream::new(Vec::new(), AutoStream::choice(&io::stdout()));
    bytes.write_all(text.as_bytes())?;
    // The user may leave the pager before it has read everything.
    let _ = child.stdin.take().map(|mut input| input.write_all(&bytes.into_inner()));
    match child.wait()?.code() {
        Some(126 | 127) => Err(io::ErrorKind::NotFound.into()),
        _ => Ok(()),
    }
}
