//! Collects the errors of files that a run had to skip. A damaged file does not stop the run, and
//! is reported at the end.

use std::cell::RefCell;
use std::collections::BTreeMap;

use hookhost_sdk::{Result, log, terminal};

thread_local!(static CAUSES: RefCell<BTreeMap<String, String>> = const { RefCell::new(BTreeMap::new()) });

/// Unwraps the result of work on the file at `path`. An error is recorded, and gives None.
pub fn tolerate<T>(path: &str, result: Result<T>) -> Option<T> {
    let keep = |cause: String| {
        let named = if cause.contains(path) { cause } else { format!("{path}: {cause}") };
        let project =
            crate::projects::current_name().map(|name| format!("{name}: ")).unwrap_or_default();
        CAUSES.with_borrow_mut(|causes| {
            causes.entry(format!("{project}{path}")).or_insert(project + &named);
        });
    };
    result.map_err(|error| keep(error.to_string())).ok()
}

/// Takes the errors recorded since the last call, by path.
pub fn take() -> BTreeMap<String, String> {
    CAUSES.take()
}

/// Ends a command: prints the skipped files, and makes the status nonzero if there are any.
pub fn end_command(status: Result<u8>) -> Result<u8> {
    let causes = take();
    for cause in causes.values() {
        let cause: String = cause.chars().filter(|c| !c.is_control()).collect();
        terminal::write_stderr(format!("error: {cause}\n").as_bytes());
    }
    if causes.is_empty() {
        return status;
    }
    terminal::write_stderr(b"All else was done. Restore what is named, or make it accessible.\n");
    status.map(|status| status.max(1))
}

/// Ends an event: logs the skipped files.
pub fn end_event() {
    take().values().for_each(|cause| log::write(log::Level::Error, cause));
}
