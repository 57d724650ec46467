//! Files that a run had to pass over. One damaged file costs only itself: the work goes on, and
//! the file is named at the end.

use std::cell::RefCell;
use std::collections::BTreeMap;

use hookhost_sdk::{Result, log, terminal};

thread_local!(static CAUSES: RefCell<BTreeMap<String, String>> = const { RefCell::new(BTreeMap::new()) });

/// The result of work on the file at `path`. A failure is kept for later, and gives None.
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

/// Each path with its cause, since the last call.
pub fn take() -> BTreeMap<String, String> {
    CAUSES.take()
}

/// Ends a command: names what it passed over, which makes it fail.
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

/// Ends an event: logs what it passed over.
pub fn end_event() {
    take().values().for_each(|cause| log::write(log::Level::Error, cause));
}
