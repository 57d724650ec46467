//! Any line can be read as a record, or else is none.
#![no_main]

use hookhost_transcript::Record;
use hookhost_transcript::archives::text_of;

libfuzzer_sys::fuzz_target!(|line: &[u8]| {
    let text = text_of(line);
    hookhost_transcript::clients::origin(&text);
    let Some(record) = Record::parse(&text) else {
        assert!(!matches!(serde_json::from_str(&text), Ok(serde_json::Value::Object(_))));
        return;
    };
    let mut usage = record.usage();
    usage.add(record.usage());
    let _ = (record.time(), record.title(), record.reply_id(), record.model());
    let _ = (record.agent_id(), record.answering_agent());
    for step in record.steps() {
        let _ = (step.text(), step.skill());
    }
});
