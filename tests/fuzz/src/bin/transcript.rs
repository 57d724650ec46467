//! Any line can be read as a record, or else is none, and any run of lines has a cost.
#![no_main]

use hookhost_transcript::archives::text_of;
use hookhost_transcript::prices::{Cost, Prices};
use hookhost_transcript::{Meter, Record, Translator, clients};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let text = text_of(input);
    clients::origin(&text);
    clients::Export::parse(&text);
    if Record::parse(&text).is_none() {
        assert!(!matches!(serde_json::from_str(&text), Ok(serde_json::Value::Object(_))));
    }
    let (mut translator, mut meter, mut cost) =
        (Translator::default(), Meter::default(), Cost::default());
    // The second round meets the state that the first has left.
    for line in text.lines().chain(text.lines()) {
        translator.each_in(line, |record| {
            let (charges, _) = meter.add(record, record.time().as_deref());
            charges.iter().for_each(|charge| _ = cost.add(charge, &Prices::default()));
            let _ = (record.title(), record.agent_id(), record.answering_agent());
            for step in record.steps() {
                let _ = (step.text(), step.skill());
            }
        });
    }
    assert!(cost.known.is_finite() && cost.known >= 0.0);
});
