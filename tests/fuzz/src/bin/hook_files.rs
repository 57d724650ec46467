//! Each client reads any settings file, and finds hookhost in one that it has registered it in.
#![no_main]

use std::path::Path;
use std::time::Duration;

use hookhost_base::Source;
use hookhost_clients::{ALL, EntryOptions, Need, Needs};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let source = |text: &str| Source::new(Path::new("/nonexistent/settings.json"), text);
    let need = Need { timeout: Duration::from_secs(30), ..Need::default() };
    let needs = Needs::from([("PreToolUse".into(), need)]);
    for format in ALL.map(|client| client.format) {
        format.events_in(&source(text));
        let _ = format.unregister(&source(text));
        if let Ok(registered) = format.register(&source(text), &needs, &EntryOptions::default()) {
            let events = format.events_in(&source(&registered));
            assert!(events.contains_key("PreToolUse"), "{registered}");
        }
    }
});
