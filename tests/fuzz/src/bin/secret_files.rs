//! Any text can be read as a file of secrets, as a tool's output and as git's patches.
#![no_main]

use hookhost_sdk::testing;
use hookhost_secrets::file_names::FileClass::{Bare, Config, Dotenv, Opaque, Secrets};
use hookhost_secrets::{Call, Known, Scanner, content_of};
use serde_json::json;

libfuzzer_sys::fuzz_target!(|text: &str| {
    testing::with_host(|host| {
        host.variables = [("project", "/nonexistent/app"), ("home", "/nonexistent")]
            .map(|(name, path)| (name.into(), vec![path.into()]))
            .into();
    });
    let scanner = Scanner::default();
    for class in [Dotenv, Secrets, Config, Opaque, Bare] {
        let content = content_of("/nonexistent/app/secret", text, class, &scanner);
        assert!(content.secrets.iter().all(|secret| secret.value.len() >= 4));
    }

    let payload = json!({"hook_event_name": "PostToolUse", "tool_response": {"stdout": text}});
    let event = testing::event(&payload.to_string());
    let known = Known::for_call(&Call::of(&event).unwrap(), &scanner);
    assert!(known.find(text).into_iter().all(|find| text.get(find.range).is_some()));

    let additions = hookhost_repo::unpushed::parse(text.as_bytes(), "/nonexistent".as_ref());
    assert!(additions.iter().map(|one| one.text.len()).sum::<usize>() <= text.len());
});
