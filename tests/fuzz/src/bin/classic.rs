//! Whatever a script prints, the client accepts the answer, and no repair makes it an approval.
#![no_main]

use hookhost_clients as clients;
use hookhost_event::Event;
use hookhost_event::answer::{self, Answer};
use hookhost_sandbox::script_output::{self, Output, VOIDS_THE_ANSWER};

libfuzzer_sys::fuzz_target!(|stdout: &[u8]| {
    let client = clients::DEFAULT;
    let output = Output { status: Some(0), stdout: stdout.into(), stderr: Vec::new() };
    for event in Event::names() {
        let call = br#"{"tool_name": "Bash", "tool_input": {}, "tool_response": {}}"#;
        let mut payload = clients::read(call, None, Some(event)).1.unwrap();
        payload.is_older_shape = false;
        let reading = script_output::read(event, &output);
        let mut merged = Answer::default();
        let admitted = reading.effects.iter().filter(|e| answer::check(e, &payload).is_ok());
        admitted.for_each(|effect| merged.add(effect));
        if merged.verdict_name() == "allow" {
            assert!(!reading.repairs.iter().any(|repair| VOIDS_THE_ANSWER.contains(&repair.id)));
        }
        claude_protocol::accepted(
            event,
            &client.protocol.encode(&merged, &payload).stdout.unwrap_or_default(),
        );
    }
});
