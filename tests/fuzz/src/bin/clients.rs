//! Each client reads any payload or says why not, and can answer what it has read.
#![no_main]

use hookhost_clients as clients;
use hookhost_event::answer::Answer;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let home = std::path::Path::new("/nonexistent");
    let places = hookhost_repo::Places::new(
        home.into(),
        home.join(".claude"),
        home.into(),
        &home.join("app"),
    );
    clients::recognise(input);
    for client in clients::ALL {
        match client.decode(input.to_vec(), None) {
            Ok(payload) => {
                let _ = (client.call(&payload, &places), client.can_prompt(&payload));
                assert_eq!(client.encode(&Answer::default(), &payload).status, 0);
            }
            Err(unreadable) => assert!(!unreadable.cause.is_empty()),
        }
    }
});
