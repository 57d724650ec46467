//! Sanitizing keeps the lines and their JSON whole, and a second pass changes nothing.
#![no_main]

use serde_json::{Value, json};

fn sanitize(text: &[u8]) -> Vec<u8> {
    hookhost_secrets::Scanner::default().lines(text, |_, _| ())
}

fn check(text: &[u8]) {
    let lines = |text| <[u8]>::split(text, |&byte| byte == b'\n');
    let holds_json = |line| matches!(serde_json::from_slice(line), Ok(Value::Object(_)));
    let once = sanitize(text);
    assert_eq!(lines(text).count(), lines(&once).count());
    for (before, after) in lines(text).zip(lines(&once)) {
        assert!(!holds_json(before) || holds_json(after), "{}", after.escape_ascii());
    }
    assert_eq!(once.escape_ascii().to_string(), sanitize(&once).escape_ascii().to_string());
}

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    check(text);
    check(json!({"text": String::from_utf8_lossy(text)}).to_string().as_bytes());
});
