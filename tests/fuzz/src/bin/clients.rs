//! Each client reads any payload or says why not, and can answer what it has read.
#![no_main]

use hookhost_clients as clients;
use hookhost_event::answer::Answer;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let home = std::path::Path::new("/nonexistent");
    for name in clients::names().map(Some).into_iter().chain([None]) {
        let (client, payload) = clients::read(input, name, None);
        match payload {
            Ok(payload) => {
                let _ = clients::call::of(&payload, &home.join("app"), home);
                let (tool, input) = (payload.tool_name(), payload.field("tool_input"));
                let _ =
                    client.event_before(tool.unwrap_or_default(), input.unwrap_or_default(), "/");
                assert_eq!(client.protocol.encode(&Answer::default(), &payload).status, 0);
            }
            Err(unreadable) => assert!(!unreadable.cause.is_empty()),
        }
    }
});
