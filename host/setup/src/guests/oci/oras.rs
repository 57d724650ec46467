//! One call of the `oras` program.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, anyhow, ensure};
use hookhost_base::limits::REGISTRY_TIME;
use hookhost_base::{Deadline, disk, process, text};

use super::reference::Reference;

const COMPLAINT_CHARS: usize = 500;

/// Runs `oras ACTION... REFERENCE REST...` in `folder`, and returns what it prints.
pub fn call(
    action: &[&str],
    reference: &Reference,
    rest: &[&str],
    folder: &Path,
    most_bytes: usize,
) -> anyhow::Result<Vec<u8>> {
    let oras = disk::find_program("oras").context(
        "a registry is reached through `oras`, which is not on PATH; install it, as with `brew install oras` or from conda-forge",
    )?;
    let mut command = Command::new(std::path::absolute(oras)?);
    command.current_dir(folder).args(action);
    command.args(reference.is_on_loopback().then_some("--plain-http"));
    command.arg(reference.for_oras()).args(rest);
    let output = process::run(command, &[], most_bytes, &Deadline::after(REGISTRY_TIME))
        .map_err(|failure| anyhow!("`oras` failed: {}", failure.message))?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(
        output.status == Some(0),
        "`oras` says: {}",
        text::one_line(&text::clip(complaint.trim(), COMPLAINT_CHARS))
    );
    Ok(output.stdout)
}
